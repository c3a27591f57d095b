"""A study of guessed answers is launched before the blind one. It goes on saying who else has its texts."""

import pytest

from evaluations.accounts import add_person
from evaluations.core.protocol import events
from evaluations.core.records import CaseRow, OutputRow
from evaluations.suites import cases_of, store_suite
from runs.exposure import COULD_CHOOSE, IN_A_DELETED_RUN, IN_TWO_STUDIES, expose, exposures
from runs.generation.lifecycle import READING, start_run
from runs.jobs.waiting import wait
from runs.models import LoggedExposure
from runs.studies.drafts import clone
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.test_ended_study_oracles import draft_of
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)
FIRST_ANSWERS = {"prod": "Yes.", "v2": "No."}
EITHER_GUESS = pytest.mark.parametrize("guess", FIRST_ANSWERS.values())


@pytest.fixture
def answering(model):
    """Makes a run with this answer to the first of three cases. Its other answers are its own."""
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in range(3)])

    def run_of(name, first, by, rest=None):
        model.answer = lambda body: first if "Question 0" in str(body) else rest or f"By {name}."
        stages = [{"id": "answer", "prompt": "{{ case.prompt }}"}]
        system = store_system(System(name=name, version="1", model=name, stages=stages), by=by)
        wait((run := start_run(system, suite, by=by)).batch)
        return run

    return run_of


def launched(slug, runs, by):
    """Where another study holds one of its texts, only someone who has seen the labels can."""
    study = draft_of(slug, runs, by)
    Api(by).post(f"/studies/{slug}/labelled")
    launch(study, by=by)
    return study


@EITHER_GUESS
def test_whoever_launched_a_guess_at_a_text_before_the_blind_study_is_logged(guess, answering, by, colleague):
    """The earlier study's log says whether the one run that somebody reads has the guess."""
    own = [answering("parrot", guess, colleague), answering("filler", "Perhaps.", colleague)]
    launch(earlier := draft_of("earlier", own, colleague), by=colleague)
    prod, v2 = (answering(name, first, by) for name, first in FIRST_ANSWERS.items())
    blind = launched("blind", [prod, v2], by)
    expose(add_person("reader", by=by), [prod], READING)

    assert (READING in str(Api(colleague).all("/studies/earlier/log"))) == (guess == "Yes.")
    assert exposures(colleague, blind) == [COULD_CHOOSE]
    assert COULD_CHOOSE in [event.how for event in blind.every(events.ExposedOutside)]
    assert exposures(colleague, earlier) == []


@EITHER_GUESS
def test_so_is_whoever_abandoned_it_and_has_retried_its_run_since(guess, answering, by, colleague, model):
    """A newcomer's exposure says whether their study has all of the parrot's texts."""
    parrot = answering("parrot", guess, colleague, rest=error(400, "Not now."))
    launch(draft_of("earlier", [parrot, answering("filler", "Perhaps.", colleague)], colleague), by=colleague)
    (api := Api(colleague)).post("/studies/earlier/abandon", {})
    api.post(f"/runs/{parrot}/retry", {}, status=202)
    wait(parrot.batch)
    prod, v2 = (answering(name, first, by) for name, first in FIRST_ANSWERS.items())
    blind = launched("blind", [prod, v2], by)
    theirs = launched("theirs", [prod, answering("v3", "Hardly.", by)], by)
    add_member(theirs, add_person("newcomer", by=by), "coordinator", by=by)

    added = api.post("/studies/earlier/members", {"username": "newcomer"}, status=201)
    assert (IN_TWO_STUDIES in added["exposures"]) == (guess == "Yes.")
    assert exposures(colleague, blind) == [COULD_CHOOSE]


def test_an_earlier_study_of_other_texts_or_of_the_same_runs_exposes_nobody(answering, by, colleague):
    runs = [answering(name, first, by) for name, first in FIRST_ANSWERS.items()]
    own = [answering(name, "Perhaps.", colleague) for name in ("one", "other")]
    launch(draft_of("unrelated", own, colleague), by=colleague)
    add_member(earlier := draft_of("earlier", runs, by), colleague, "coordinator", by=by)
    launch(earlier, by=by)
    Api(by).post("/studies/earlier/abandon", {})
    assert exposures(colleague, launched("blind", runs, by)) == []


@EITHER_GUESS
@pytest.mark.usefixtures("author_unlogged")
def test_a_later_launch_does_not_say_whether_it_has_a_text_that_a_retry_repeated(
    guess, answering, by, colleague, model
):
    """The owner rates. Whoever is logged in the next study gets the exact tokens of its new run."""
    prod, v2 = (answering(name, first, colleague) for name, first in FIRST_ANSWERS.items())
    blind = launched("blind", [prod, v2], colleague)
    parrot = answering("parrot", error(400, "Not now."), by)
    launch(draft_of("earlier", [parrot, answering("filler", "Perhaps.", by)], by), by=by)
    (api := Api(by)).post("/studies/earlier/abandon", {})
    model.answer = lambda body: guess
    api.post(f"/runs/{parrot}/retry", {}, status=202)
    assert wait(parrot.batch).done == 3
    v3 = answering("v3", "Hardly. " * 41, colleague)
    later = launched("later", [prod, v3], colleague)

    v3.batch.refresh_from_db()
    [tokens] = [row["tokens"] for row in api.all("/spending") if row["id"] == v3.key]
    assert exposures(by, blind) == []
    assert tokens != v3.batch.input_tokens + v3.batch.output_tokens
    assert exposures(by, later) == []


@EITHER_GUESS
@pytest.mark.usefixtures("author_unlogged")
def test_a_deleted_study_does_not_say_whether_it_had_a_text_that_a_model_repeated(
    guess, answering, by, colleague
):
    """The parrot's other answers stand in a second run too, which no blind hides."""
    probe = [
        answering("marked", "Perhaps.", colleague, rest="A mark."),
        answering("filler", "So.", colleague),
    ]
    answers = FIRST_ANSWERS | {"v3": "Hardly."}
    for slug, systems in (("blind", ("prod", "v2")), ("other", ("prod", "v3"))):
        rows = [OutputRow("TC-0", name, f"{answers[name]} Signed.") for name in systems]
        upload = import_outputs(cases_of(probe[0].suite), rows, cases_name="a", outputs_name="b", by=by)
        launch(draft_of(slug, [upload], by, cleaning={"remove": [" Signed."]}), by=by)
    answering("parrot", guess, colleague, rest="A mark.")
    Api(by).delete("/studies/other", status=204)
    draft_of("probe", probe, colleague)

    added = Api(colleague).post("/studies/probe/members", {"username": by.username}, status=201)
    assert not LoggedExposure.objects.filter(person=colleague)
    assert added["exposures"] == []


def test_deleting_a_cleaned_text_does_not_undo_having_read_it(answering, by, colleague):
    """Not even between two studies of it, and though the second has it uncleaned."""
    runs = [answering(name, f"{first} Signed.", by) for name, first in FIRST_ANSWERS.items()]
    launch(draft_of("cleaned", runs, by, cleaning={"remove": [" Signed."]}), by=by)
    expose(colleague, [parrot := answering("parrot", "Yes.", colleague)], READING)
    Api(by).post("/studies/cleaned/abandon", {})
    Api(colleague).delete(f"/runs/{parrot}", status=204)
    assert exposures(colleague, launched("uncleaned", runs, by)) == [IN_A_DELETED_RUN]


@EITHER_GUESS
@pytest.mark.parametrize("way", [COULD_CHOOSE, IN_TWO_STUDIES])
@pytest.mark.usefixtures("author_unlogged")
def test_a_newcomers_exposure_does_not_say_where_a_repeated_text_had_them_logged(
    way, guess, answering, by, colleague, model
):
    """They read the parrot's run before it had the guess. Only the baseline's text logs them in the other study."""
    prod, v2 = (answering(name, first, by) for name, first in FIRST_ANSWERS.items())
    add_member(blind := draft_of("blind", [prod, v2], by), colleague, "coordinator", by=by)
    launch(blind, by=by)
    shown = {"sample": 2} if way == COULD_CHOOSE else {}
    other = draft_of("other", [prod, answering("v3", "Hardly.", by)], by, **shown)
    newcomer = add_person("newcomer", by=by)
    add_member(other, newcomer, "coordinator" if way == IN_TWO_STUDIES else "viewer", by=by)
    Api(by).post("/studies/other/labelled")
    launch(other, by=by)
    expose(newcomer, [parrot := answering("parrot", error(400, "Not now."), colleague)], READING)
    model.answer = lambda body: guess
    (api := Api(colleague)).post(f"/runs/{parrot}/retry", {}, status=202)
    assert wait(parrot.batch).done == 3

    added = api.post("/studies/blind/members", {"username": "newcomer"}, status=201)
    assert not LoggedExposure.objects.filter(person=colleague)
    assert way in added["exposures"]


@EITHER_GUESS
@pytest.mark.parametrize("launched_as", ["earlier", "copy"])
def test_whoever_left_their_guess_to_a_colleague_is_logged(launched_as, guess, answering, by, colleague):
    """The next study of the series logs whether an earlier one had its baseline's text, or another."""
    own = [answering("parrot", guess, colleague), answering("filler", "Perhaps.", colleague)]
    earlier = draft_of("earlier", own, colleague, series="weekly", baseline="parrot")
    add_member(earlier, by, "coordinator", by=colleague)
    Api(colleague).delete("/studies/earlier/members/c1", status=204)
    launch(earlier if launched_as == "earlier" else clone(earlier, by=by, slug="copy"), by=by)
    for step in ("close", "unblind"):
        Api(by).post(f"/studies/{launched_as}/{step}", {"override": "A test."})
    runs = [answering(name, first, by) for name, first in FIRST_ANSWERS.items()]
    blind = draft_of("blind", runs, by, series="weekly", baseline="prod")
    add_member(blind, colleague, "coordinator", by=by)
    launch(blind, by=by)

    kinds = [entry["kind"] for entry in Api(colleague).all("/studies/blind/log")]
    assert ("baseline_known" in kinds) == (guess == "Yes.")
    assert exposures(colleague, blind) == [COULD_CHOOSE]


def test_guesses_find_the_next_studys_baseline_as_the_protocol_admits(answering, by, colleague):
    """One is made before the first study's launch, and a wrong one during its blind."""
    early = answering("early", "Yes.", colleague)
    prod, v2 = (answering(name, first, by) for name, first in FIRST_ANSWERS.items())
    launched("first", [prod, answering("v1", "Hardly.", by)], by)
    wrong = answering("wrong", "No.", colleague)
    words = [Api(colleague).get(f"/runs/{run}")["figures"]["words"]["mean"] for run in (early, wrong)]
    launched("next", [prod, v2], by)
    assert [mean is None for mean in words] == [True, False]
    assert not LoggedExposure.objects.filter(person=colleague)
