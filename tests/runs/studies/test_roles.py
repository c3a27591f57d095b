import pytest

from evaluations.accounts import add_person
from evaluations.analysis.results import caveats
from evaluations.core.errors import Refused
from evaluations.core.records import CaseRow, OutputRow
from evaluations.models import Study
from evaluations.protocol.members import remove_member
from evaluations.protocol.seats import seat_holder
from runs.exposure import expose, exposures
from runs.same_texts import runs_of
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from tests.builders import make_draft


def same_texts(case, system):
    return f"Text {case} {system}"


@pytest.fixture
def study(by):
    study = make_draft(adjudication={}, text=same_texts)
    launch(study, by=by)
    return study


@pytest.fixture
def colleague(by):
    return add_person("colleague", by=by)


@pytest.mark.parametrize("role", ["rater", "adjudicator"])
def test_the_uploader_takes_part_only_with_a_reason_that_is_shown(study, by, role):
    def join(override):
        if role == "rater":
            return take_seat(study, by, override=override)
        return add_member(study, by, role, by=by, override=override)

    with pytest.raises(Refused, match="owner uploaded the outputs"):
        join("")
    assert (study.members.count(), study.seats.filter(invited=True).count()) == (1, 0)
    join("We are only two.")
    assert "We are only two." in caveats(study)[0]


def test_whoever_looks_at_the_labels_loses_their_seat_until_an_override(study, by, colleague):
    add_member(study, colleague, "coordinator", by=by)
    token = take_seat(study, colleague).token
    expose(colleague, runs_of(study), "read a trace")
    assert seat_holder(token) is None
    assert [(e.kind, e.actor) for e in study.events.all()][-2:] == [
        ("exposed", "c2"),
        ("link_revoked", "blindeval"),
    ]
    with pytest.raises(Refused, match="read a trace"):
        take_seat(study, colleague)
    token = take_seat(study, colleague, override="It was one trace.").token
    expose(colleague, runs_of(study), "replayed the run")
    assert seat_holder(token).pseudonym == "r01"


def test_uploading_the_same_texts_elsewhere_exposes_an_adjudicator(study, by, colleague):
    add_member(study, colleague, "adjudicator", by=by)
    make_draft(by=colleague)
    assert exposures(colleague, study) == []
    make_draft(by=colleague, text=same_texts)
    assert exposures(colleague, study) == ["uploaded the outputs"]
    assert study not in Study.objects.visible_to(colleague, "adjudicator")


def test_nobody_both_rates_and_adjudicates(study, by, colleague):
    take_seat(study, colleague)
    with pytest.raises(Refused, match="own ratings"):
        add_member(study, colleague, "adjudicator", by=by)


def test_removing_someone_by_their_name_gives_the_pseudonyms(study, by, colleague):
    add_member(study, colleague, "viewer", by=by)
    with pytest.raises(Refused, match=rf"Choose from c1 \({by}\) and v1 \({colleague}\)"):
        remove_member(study, colleague.username, by=by)


def test_the_last_coordinator_stays_and_a_pseudonym_is_never_reused(study, by, colleague):
    with pytest.raises(Refused, match="needs a coordinator"):
        remove_member(study, "c1", by=by)
    add_member(study, colleague, "coordinator", by=by)
    remove_member(study, "c1", by=by)
    assert not Study.objects.visible_to(by).exists()
    assert add_member(study, add_person("third", by=by), "coordinator", by=colleague).pseudonym == "c3"


@pytest.mark.parametrize(
    ("text", "exposed"), [("42", False), ("A long answer. " * 20, True)], ids=["short", "long"]
)
def test_under_another_prompt_only_a_long_text_is_the_same_text(by, colleague, text, exposed):
    study = make_draft(text=lambda case, system: text)
    rows = [OutputRow("1", system, text) for system in "ab"]
    import_outputs([CaseRow("1", "Unrelated?")], rows, cases_name="c.csv", outputs_name="o.csv", by=colleague)
    assert bool(exposures(colleague, study)) == exposed
