"""What a series could tell, or open to, someone who has no part in it. The ratings are simulated."""

import pytest

from evaluations.accounts import add_person
from evaluations.core.content import cleaning
from evaluations.core.protocol import events
from evaluations.core.records import OutputRow
from evaluations.protocol.lifecycle import abandon
from evaluations.protocol.members import remove_member
from runs.exposure import exposures
from runs.same_texts import runs_of
from runs.studies import drafts
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.sharing import share
from tests.api_client import Api
from tests.builders import make_study
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401
from tests.rated_files import text as csv_file
from tests.series import (
    BASELINE,
    Returning,
    as_written,
    finish,
    first_week,
    next_week,
    repeated,
    scale,
    table,
    text,
)
from tests.test_rated_elsewhere import imported

pytestmark = pytest.mark.django_db
SLOW_ON_ONE_TEXT = {"remove": ["(a|aa)+$"]}


@pytest.fixture
def colleague(by):
    return add_person("colleague", by=by)


@pytest.mark.parametrize(
    ("choices", "told"),
    [({}, '"old" is missing'), ({"missing_outputs": "keep", "cleaning": SLOW_ON_ONE_TEXT}, "takes too long")],
)
def test_no_refusal_of_a_repeat_speaks_of_a_blind_run_and_undoes_the_exposure(
    by, colleague, monkeypatch, choices, told
):
    rows = [OutputRow(f"TC-00{n}", "new", f"New {n}") for n in (1, 2, 3, 4)]
    rows += [OutputRow(f"TC-00{n}", "old", "a" * 60 + f" {n}") for n in (1, 2, 3)]
    blind, _ = make_study(rows=rows, missing_outputs="keep")
    add_member(blind, colleague, "coordinator", by=by)
    own, _ = first_week(by=colleague, **choices)
    monkeypatch.setattr(cleaning, "SECONDS_FOR_A_PATTERN", 0.2)
    with_a_known_text = "case_id,system,output\n" + "".join(f"TC-00{n},mine,New 1\n" for n in (1, 2, 3, 4))
    repeat = repeated(own, with_a_known_text, by=colleague, runs=[runs_of(blind)[0].key])
    assert told in repeat.notes[-1]
    assert blind.last(events.Exposed).how == "uploaded the outputs"


def test_whoever_is_told_that_a_repeat_exposed_them_is_logged_whichever_system_stays(by, colleague):
    first, _ = first_week()
    add_member(first, colleague, "coordinator", by=by)
    abandon(first, by=by)
    second, _ = first_week(slug="apart", text=lambda case, system: text(case, 2 * system, BASELINE[case - 1]))
    assert exposures(colleague, second) == []
    other = repeated(first, table(3), by=colleague, baseline="v1")
    assert "logged as exposed" in other.notes[0]
    assert exposures(colleague, second) == ["repeated a study with its baseline's outputs"]


@pytest.mark.django_db(transaction=True)
def test_a_judges_means_of_last_weeks_run_stay_hidden_from_the_unexposed(by, colleague, model):  # noqa: F811
    model.answer = lambda body: says(as_written(outputs_in(body)))
    first, raters = first_week()
    second = next_week(finish(first, raters), 2)
    for study in (second, drafts.clone(first, by=by)):
        add_member(study, colleague, "coordinator", by=by)
    address = f"/judgings/{judged(make_judge(scale()), runs_of(first)[0]).key}"
    assert sorted(Api(by).get(address)["systems"]) == ["prod", "v1"]
    Api(colleague).get(address, status=404)
    assert exposures(colleague, second) == []


def test_a_removed_colleagues_repeat_gets_none_of_the_raters_links(by, colleague):
    first, (ana, bo) = first_week()
    member = add_member(finish(first, [ana, bo]), colleague, "coordinator", by=by)
    theirs = repeated(first, table(2), by=colleague)
    remove_member(first, member.pseudonym, by=by)
    launch(theirs, by=colleague)
    assert [Returning(theirs, rater).seat for rater in (ana, bo)] == [None, None]


def signed(case, system):
    return text(case, system, BASELINE[case - 1]) + " (signed)"


def unsigned(case, system):
    return signed(case, system).removesuffix(" (signed)")


UNSIGNING = {"cleaning": {"remove": [r" \(signed\)"]}}
CLEANED_HERE, CLEANED_BEFORE = {"text": signed, **UNSIGNING}, {"text": unsigned}


@pytest.mark.parametrize(
    ("older", "newer"),
    [(CLEANED_HERE, CLEANED_BEFORE), (CLEANED_BEFORE, CLEANED_HERE)],
    ids=["older", "newer"],
)
def test_an_older_link_is_logged_though_only_cleaning_makes_the_texts_the_same(by, older, newer):
    shown = finish(*first_week(series="", **older))
    share(shown, by=by)
    blind, _ = first_week(slug="blind", series="", **newer)
    assert blind.last(events.Launched).already_unblinded
    assert blind.last(events.SharedElsewhere)


def test_so_are_an_unblinding_and_a_link_that_come_later(by):
    blind, _ = first_week(slug="blind", series="", **CLEANED_BEFORE)
    share(finish(*first_week(series="", **CLEANED_HERE)), by=by)
    assert blind.last(events.UnblindedElsewhere)
    assert blind.last(events.SharedElsewhere)


@pytest.mark.parametrize("recurs", [True, False])
def test_an_import_into_a_series_does_not_pass_a_candidates_cleaned_text_off_as_the_baseline(
    by, tmp_path, recurs
):
    blind, _ = first_week(text=lambda case, system: (unsigned, signed)[system](case, system), **UNSIGNING)
    ratings = csv_file(
        "r.csv",
        "case_id,prompt,system,output,rater,q",
        f'a,Question 1?,prod,"{unsigned(1, 0)}",r,1',
        f'a,Question 1?,v1,"{unsigned(1, 1 if recurs else 7)}",r,2',
    )
    imported(tmp_path, ratings, series="bot", baseline="prod")
    assert blind.last(events.BaselineKnown)
    assert bool(blind.last(events.UnblindedElsewhere)) == recurs
