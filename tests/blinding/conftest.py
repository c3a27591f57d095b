from tests.blinding.colleagues import colleague, runs, study  # noqa: F401
from tests.blinding.tours import tour  # noqa: F401
from tests.mock_model import model  # noqa: F401
