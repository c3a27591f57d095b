import pytest

from evaluations.accounts import add_person
from evaluations.analysis.results import results_of
from evaluations.core.errors import Refused
from evaluations.models import Item, Study
from evaluations.rubrics import store_rubric
from runs.studies.drafts import change_draft, clone, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.withholding import draft_for
from tests.builders import RUBRIC
from tests.bundling import bundled, failures, finish, unpacked

CUT_OFF = """case_id,system,output,finish_reason
TC-001,a,1a,stop
TC-001,b,1b,stop
TC-002,a,2a,stop
TC-002,b,Put them in a,length
"""


def test_an_imported_reply_that_was_cut_off_counts_as_missing_until_it_is_accepted(create, by):
    with pytest.raises(Refused, match=r'"TC-002": the output of "b" is cut off.*accept_incomplete'):
        create(outputs=CUT_OFF)
    dropped = create("missing_outputs: drop", outputs=CUT_OFF)
    assert (dropped.cases, dropped.outputs) == (1, 2)
    accepted = create("accept_incomplete: true", outputs=CUT_OFF, slug="second")
    assert "1 output will be rated though cut off, broken off or refused." in accepted.notes
    launch(Study.objects.get(slug="second"), by=by)
    assert Item.objects.filter(text="Put them in a").exists()


def test_a_measure_that_the_first_rubric_lacked_reaches_the_results_of_the_next_and_no_other_is_published(
    create, by
):
    rows = [
        f"TC-00{n},{s},Answer {n} of quality {q},{10 * q + n},987654"
        for n in (1, 2)
        for q, s in enumerate("ab")
    ]
    create(outputs="\n".join(["case_id,system,output,Minutes,salary", *rows]))
    study = Study.objects.get()
    change_draft(study, settings_of(study), store_rubric(RUBRIC, by=by))
    launch(study, by=by)
    finish(study)
    means = results_of(study).measures["minutes"].systems
    assert {name: summary.mean for name, summary in means.items()} == {"a": 1.5, "b": 11.5}
    bundle = bundled(study)
    assert failures(bundle) == {}
    assert not any(b"salary" in content for content in unpacked(bundle).values())


def test_a_clone_does_not_tell_a_colleague_whose_accepted_output_was_cut_off(create, by):
    create("accept_incomplete: true", outputs=CUT_OFF)
    study, colleague = Study.objects.get(), add_person("colleague", by=by)
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    copy = clone(study, by=colleague)
    change_draft(copy, settings_of(copy).model_copy(update={"accept_incomplete": False}), copy.rubric_version)
    draft = draft_for(copy, colleague)
    assert [blocker.kind for blocker in draft.blockers()] == ["exposure"]
    assert draft.counts()["outputs"] == 4
