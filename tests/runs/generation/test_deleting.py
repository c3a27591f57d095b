import pytest

from evaluations.accounts import add_person
from evaluations.core.errors import Refused
from evaluations.models import Case, Suite
from evaluations.rubrics import default_version
from runs.exposure import IN_A_DELETED_RUN, expose, exposures
from runs.generation import lifecycle
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.models import Batch, Call, JudgeScore, Output, Run, SystemVersion
from runs.studies.drafts import create_draft
from runs.studies.settings import StudySettings
from tests.api_client import Api
from tests.builders import answers
from tests.generating import make_run, make_system
from tests.judging import judged, make_judge, says

pytestmark = pytest.mark.django_db(transaction=True)


def draft_of(run, by):
    runs = [run, make_run(make_system(name="other", stages=[{"id": "a", "prompt": "Else"}]))]
    return create_draft("draft", StudySettings(title="T"), default_version(), runs, by=by)


@pytest.mark.slow
def test_a_deleted_run_takes_its_outputs_calls_and_scores_and_the_last_takes_the_cases(model, by):
    doomed, kept = make_run(), make_run()
    model.answer = says(answers())
    judged(make_judge(), doomed)
    Api(add_person("other", by=by)).delete(f"/runs/{doomed}", status=404)
    Api(by).delete(f"/runs/{doomed}", status=204)
    tables = (Run, Batch, Output, Call, JudgeScore, Suite, SystemVersion)
    assert [table.objects.count() for table in tables] == [1, 1, 2, 4, 0, 1, 1]
    lifecycle.delete(kept, by=by)
    assert [table.objects.count() for table in tables] == [0, 0, 0, 0, 0, 0, 1]


@pytest.mark.slow
def test_a_run_that_something_still_needs_is_not_deleted(model, by):
    used, replayed, being_judged = (make_run() for _ in range(3))
    draft_of(used, by)
    wait(lifecycle.replay(replayed, by=by).batch)
    passes.start(make_judge(), being_judged, by=by)
    busy = make_run(finish=False)
    for run, cause in (
        (used, "A study uses"),
        (replayed, "replayed"),
        (being_judged, "judged"),
        (busy, "still"),
    ):
        with pytest.raises(Refused, match=cause):
            lifecycle.delete(run, by=by)
    assert Run.objects.count() == 6


@pytest.mark.parametrize("text", ["Yes", "A long answer. " * 20], ids=["short", "long"])
def test_deleting_a_run_does_not_undo_having_read_its_texts_when_they_are_generated_again(model, by, text):
    model.answer = text
    read = make_run()
    expose(by, [read], lifecycle.READING)
    lifecycle.delete(read, by=by)
    study = draft_of(make_run(), by)
    assert exposures(by, study) == [IN_A_DELETED_RUN]
    assert exposures(add_person("other", by=by), study) == []
    Case.objects.update(prompt="Another question?")
    assert bool(exposures(by, study)) == (text != "Yes")
