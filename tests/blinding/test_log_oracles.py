"""A launched study's log answers for the texts that it holds, and its digests for the answers. All is simulated."""

from io import BytesIO
from itertools import permutations, product

import pytest

from evaluations.accounts import add_person
from evaluations.analysis import binding
from evaluations.analysis.closing import close
from evaluations.core.bundle.verification import open_bundle, verify
from evaluations.core.protocol import events
from evaluations.core.protocol.chain import digest
from evaluations.core.records import CaseRow
from evaluations.protocol.lifecycle import abandon, reopen
from evaluations.protocol.members import remove_member
from evaluations.protocol.seats import seat_holder
from evaluations.rating.guesses import guess
from evaluations.rubrics import store_rubric
from evaluations.suites import store_suite
from runs.exposure import COULD_CHOOSE, expose, exposures
from runs.generation.lifecycle import READING
from runs.publishing.bundles.writing import write_bundle
from runs.same_texts import runs_of
from runs.studies.drafts import change_draft, clone, create_draft, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.settings import StudySettings
from runs.studies.unblinding import unblind
from tests.blinding.colleagues import SHOWN, generated_runs
from tests.blinding.test_content_oracles import is_logged
from tests.blinding.test_series_oracles import CLEANED_BEFORE, CLEANED_HERE
from tests.builders import PAIRWISE, RUBRIC, make_draft, make_study
from tests.side_by_side import RANKED, careful, set_study

pytestmark = pytest.mark.django_db


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("system", "joining"),
    [("eager", "before the launch"), ("plain", "later"), ("plain", "after it was abandoned")],
)
@pytest.mark.usefixtures("author_unlogged")
def test_whoever_has_a_colleague_launch_a_repeated_text_is_logged(by, colleague, model, system, joining):
    """Its log names the readers of the one run that holds the text."""
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    model.answer = lambda body: SHOWN[body["model"]]
    runs = generated_runs(["plain", "eager"], suite, by)
    blind = create_draft("blind", StudySettings(title="Blind"), store_rubric(RUBRIC, by=by), runs, by=by)
    launch(blind, by=by)
    expose(add_person("reader", by=by), runs[:1], READING)
    model.answer = lambda body: SHOWN[system] if body["model"] == "parrot" else "No."
    runs = generated_runs(["parrot", "filler"], blind.suite, colleague)
    author = by if joining == "later" else colleague
    bait = create_draft("bait", StudySettings(title="Bait"), blind.rubric_version, runs, by=author)
    if joining != "later":
        add_member(bait, by, "coordinator", by=colleague)
    expose(by, runs, "looked at labelled examples")
    if joining == "after it was abandoned":
        remove_member(bait, "c1", by=by)
    launch(bait, by=by)
    if joining == "after it was abandoned":
        abandon(bait, by=by)
    if joining != "before the launch":
        add_member(bait, colleague, "coordinator", by=by)
    assert any(event.how == READING for event in bait.every(events.ExposedOutside)) == (system == "plain")
    assert exposures(colleague, blind) == [blind.last(events.ExposedOutside).how] == [COULD_CHOOSE]


def test_so_is_whoever_has_a_colleague_launch_their_cleaning_rule(by, colleague):
    """The rule marks the texts that they prefer, and a tell says that one system wrote them all."""
    study = make_draft(cases=12, text=lambda case, system: f"**Answer** {case} of quality {system}")
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    seat, copy = take_seat(study, colleague), clone(study, by=colleague)
    marking = settings_of(copy).model_dump() | {"cleaning": {"remove": [r"\*\*Answer\*\* (?=.*1$)"]}}
    change_draft(copy, StudySettings.model_validate(marking), copy.rubric_version)
    launch(copy, by=by)
    assert copy.last(events.Launched).tells != study.last(events.Launched).tells
    assert exposures(colleague, study) and not seat_holder(seat.token)


def test_a_reader_of_one_blind_study_is_exposed_to_a_later_one_that_cleans_its_way_there(by):
    earlier, reader = make_draft(**CLEANED_BEFORE), add_person("reader", by=by)
    launch(earlier, by=by)
    expose(reader, runs_of(earlier), READING)
    launch(later := make_draft(**CLEANED_HERE), by=by)
    assert is_logged(reader, later)


def unblinds_and_verifies(study, by):
    unblind(study, by=by, override="A test.")
    write_bundle(study, file := BytesIO())
    return verify(open_bundle(file, "bundle.zip")).ok


def test_the_digest_of_the_guesses_does_not_say_which_system_a_rater_took_an_output_for(by):
    choices = {"old": "One way", "new": "Another way"}
    study, (rater, *_) = make_study(cases=2, guesses={"sample": 2, "descriptions": choices})
    rater.rate()
    for number in (0, 1):
        guess(rater.seat, number, "One way")
    close(study, by=by)
    # The seed and the blind export say which items were guessed at.
    rows = list(binding.guess_rows(study))
    tried = [
        digest(row | {"choice": choice} for row, choice in zip(rows, made, strict=True))
        for made in product(choices.values(), repeat=2)
    ]
    assert study.last(events.Closed).guesses_digest not in tried
    assert unblinds_and_verifies(study, by)


def test_closing_after_each_vote_does_not_say_on_which_side_an_output_stood(by):
    study, (rater, *_) = make_study(cases=2, rubric=PAIRWISE)
    close(study, by=by)
    reopen(study, by=by)
    rater.rate(1)
    close(study, by=by)
    # All else of one rating is in the blind export, or is one of a few thousand times.
    [row] = binding.rating_rows(study)
    assert study.last(events.Closed).ratings_digest not in [
        digest([row | {"swapped": s}]) for s in (True, False)
    ]
    assert unblinds_and_verifies(study, by)


@pytest.mark.parametrize("design", ["pairwise", "side_by_side"])
def test_nor_does_a_first_close(by, design):
    if design == "pairwise":
        study, (rater, *_) = make_study(cases=2, rubric=PAIRWISE)
        rater.rate(1)
        orders = [{"swapped": swapped} for swapped in (True, False)]
    else:
        study, (rater, *_) = set_study(RANKED, cases=2)
        rater.rate(1, careful(RANKED))
        orders = [{"order": "".join(order)} for order in permutations("012")]
    close(study, by=by)
    [row] = binding.rating_rows(study)
    assert row in (tried := [row | order for order in orders])
    assert study.last(events.Closed).ratings_digest not in [digest([each]) for each in tried]
    assert unblinds_and_verifies(study, by)
