from pathlib import Path

import pytest

from evaluations.accounts import add_person
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.models import RubricVersion
from evaluations.rubrics import default_version
from runs.judging.access import judge_named
from runs.judging.definition import add_from_file
from runs.models import Judge
from tests.builders import make_draft
from tests.judging import make_judge

EXAMPLES = Path(__file__).parents[3] / "examples"


def added(text, by):
    return add_from_file(Source("judge.yaml", text.encode()), lambda n: Source.from_path(EXAMPLES / n), by=by)


def test_the_example_judge_scores_the_default_rubric(by):
    assert added((EXAMPLES / "judge.yaml").read_text(), by).rubric_version == default_version()


def test_a_change_is_a_new_version_and_so_is_changing_it_back(by):
    assert [make_judge(model=model).version for model in "aaba"] == [1, 1, 2, 3]
    assert [judge_named(by, name).definition["model"] for name in ("critic", "critic@2")] == ["a", "b"]


def test_a_judge_takes_a_studys_rubric_and_freezes_it(by):
    study = make_draft()
    assert not study.rubric_version.frozen
    assert added(f"{{name: j, model: m, study: {study}}}", by).rubric_version == study.rubric_version
    assert RubricVersion.objects.get(pk=study.rubric_version_id).frozen


def test_another_persons_judge_cannot_be_named(by):
    make_judge()
    with pytest.raises(Refused, match="no judge"):
        judge_named(add_person("other", by=by), "critic")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{name: j, modle: m}", 'Write "model"'),
        ("{name: j@1, model: m}", "cannot hold @"),
        ("{name: j, model: m, rubric: none.yaml}", "no such file"),
        ("{name: j, model: m, rubric: rubric.yaml, question: Which}", "only one of"),
        ("{name: j, model: m, parameters: {response_format: {type: text}}}", "rubric decides"),
        ("{name: j, model: m, parameters: {extra: {base_url: x}}}", "only from the environment"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_stored(by, text, said):
    with pytest.raises(Refused, match=said):
        added(text, by)
    assert not Judge.objects.exists()
