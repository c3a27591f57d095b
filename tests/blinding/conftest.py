import pytest

from tests.blinding.colleagues import colleague, runs, study  # noqa: F401
from tests.blinding.tours import tour  # noqa: F401
from tests.mock_model import model  # noqa: F401


@pytest.fixture
def author_unlogged(monkeypatch):
    """As where someone else starts the run. The other guards must then hold alone."""
    monkeypatch.setattr("runs.generation.pipeline.expose_author", lambda output: None)
