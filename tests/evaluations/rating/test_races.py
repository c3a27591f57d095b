"""Real threads on real connections. SQLite hides most of these races, so CI also runs them on PostgreSQL."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.models import Rating, Seat, Study
from evaluations.protocol import amendments, seats
from evaluations.protocol.lifecycle import reopen
from evaluations.protocol.log import broken_at
from evaluations.rating import work
from evaluations.rating.crowd import seat_participant
from evaluations.steps.attachments import Attachments
from runs import exposure
from runs.same_texts import runs_of
from runs.steps import uploads
from runs.studies import unblinding
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.roles import add_member
from tests.builders import RUBRIC, answers, make_draft, make_study

pytestmark = pytest.mark.django_db(transaction=True)


def together(*jobs):
    """Start all at one moment. A refusal is returned, not raised."""
    start = threading.Barrier(len(jobs))

    def run(job):
        try:
            connection.ensure_connection()
            start.wait()
            return job()
        except Refused as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def refusals(outcomes):
    return sum(isinstance(outcome, Refused) for outcome in outcomes)


def test_twenty_raters_at_once_give_every_output_exactly_its_ratings():
    _, raters = make_study(cases=20, raters=20)

    def work_through(rater):
        while (response := rater.next()).status_code == 200:
            assert rater.put(response.json()["assignment"], answers=answers()).status_code == 200
        return response.status_code

    assert together(*(lambda rater=rater: work_through(rater) for rater in raters)) == [204] * 20
    per_output = Counter(Rating.objects.values_list("assignment__unit", flat=True))
    assert (len(per_output), set(per_output.values())) == (40, {3})


@pytest.mark.quick
def test_a_burst_of_the_same_rating_is_stored_once():
    rater = make_study()[1][0]
    seat, key = rater.seat, rater.next().json()["assignment"]
    assert together(*[lambda: work.rate(seat, key, work.Submission(answers(), revision=0))] * 8) == [1] * 8
    assert (Rating.objects.count(), rater.seat.done) == (1, 1)


def test_of_two_tabs_at_once_one_wins_and_the_other_is_told():
    rater = make_study()[1][0]
    seat, key = rater.seat, rater.next().json()["assignment"]
    tabs = (lambda n=n: work.rate(seat, key, work.Submission(answers(depth=n), revision=0)) for n in (1, 2))
    assert (refusals(together(*tabs)), Rating.objects.count()) == (1, 1)


def test_no_rating_slips_in_after_close(by):
    study, raters = make_study(cases=10)
    for _ in range(20):
        waiting = [(rater.seat, rater.next().json()["assignment"]) for rater in raters]
        rating = (
            lambda seat=seat, key=key: work.rate(seat, key, work.Submission(answers()))
            for seat, key in waiting
        )
        together(lambda: close(Study.objects.get(pk=study.pk), by=by), *rating)
        assert study.events.filter(kind="closed").last().data["ratings"] == Rating.objects.count()
        reopen(study, by=by)
    assert broken_at(study) is None


def test_a_rating_that_races_a_reassignment_is_kept_or_refused_never_lost(by):
    study, (quitter, *_) = make_study()
    seat, key = quitter.seat, quitter.next().json()["assignment"]

    def rate():
        try:
            return work.rate(seat, key, work.Submission(answers()))
        except work.NotTheirs:
            return 0

    acknowledged, new_seat = together(rate, lambda: amendments.reassign(study, quitter.name, by=by))
    assert (Rating.objects.count(), new_seat.total) == (acknowledged, 8)


def test_a_double_click_on_launch_or_invite_takes_the_step_once(by):
    draft = make_draft()
    assert refusals(together(*[lambda: launch(Study.objects.get(pk=draft.pk), by=by)] * 2)) == 1
    assert sorted(map(len, together(*[lambda: seats.invite(draft, by=by)] * 2))) == [0, 3]
    assert Seat.objects.count() == 3


def test_a_crowd_that_arrives_at_once_gets_one_seat_each(by):
    study = make_draft(raters=4, crowd={"consent": "I agree."})
    launch(study, by=by)
    outcomes = together(*(lambda n=n: seat_participant(study, f"p{n}") for n in range(7)))
    assert sorted(o.rater for o in outcomes if not isinstance(o, Refused)) == ["r01", "r02", "r03", "r04"]


def test_two_studies_of_the_same_texts_are_unblinded_at_once(by, monkeypatch):
    first = make_study()[0]
    second = clone(first, by=by)
    launch(second, by=by)
    for study in (first, second):
        close(study, by=by)
    both_inside, move = threading.Barrier(2), unblinding.move

    def move_when_both_hold_their_lock(study, state):
        with suppress(threading.BrokenBarrierError):
            both_inside.wait(timeout=1)
        move(study, state)

    monkeypatch.setattr(unblinding, "move", move_when_both_hold_their_lock)
    steps = [partial(unblinding.unblind, study, by=by, override="A test.") for study in (first, second)]
    assert together(*steps) == [None, None]
    assert [(study.state, broken_at(study)) for study in Study.objects.all()] == [("unblinded", None)] * 2


@pytest.mark.parametrize("steps", ["two join", "one joins both", "two launches"])
def test_two_studies_that_share_a_system_are_joined_or_launched_at_once(by, monkeypatch, steps):
    # Two launches with one rubric would take turns at freezing it. With two designs, the first joining would expose.
    drafts = [
        make_draft(rubric=rubric, text=lambda case, new, n=n: f"Answer {case} {new * n}")
        for n, rubric in enumerate((RUBRIC, RUBRIC.model_copy(update={"name": "other"})), 1)
    ]
    people = [add_person(name, by=by) for name in ("one", "other")[: 1 + (steps == "two join")]]
    if steps == "two launches":
        for draft in drafts:
            add_member(draft, people[0], "coordinator", by=by)
        calls = [partial(launch, draft, by=by) for draft in drafts]
    else:
        for draft, person in zip(drafts, people[::-1] * 2, strict=False):
            launch(draft, by=by)
            if steps == "two join":
                add_member(draft, person, "coordinator", by=by)
        calls = [
            partial(add_member, d, p, "coordinator", by=by) for d, p in zip(drafts, people * 2, strict=False)
        ]
    both_inside, alike = threading.Barrier(2), exposure.studies_with_same_texts

    def compare_when_both_hold_their_lock(*arguments):
        studies = alike(*arguments)
        if connection.vendor == "postgresql" and connection.in_atomic_block:
            list(studies)
            with suppress(threading.BrokenBarrierError):
                both_inside.wait(timeout=0.5)
        return studies

    monkeypatch.setattr(exposure, "studies_with_same_texts", compare_when_both_hold_their_lock)
    assert not [outcome for outcome in together(*calls) if isinstance(outcome, Exception)]
    for study in drafts:
        logged = [event.how for event in study.every(events.Exposed)]
        assert (logged, broken_at(study)) == ([exposure.IN_TWO_STUDIES] * len(people), None)


def test_a_drafts_files_are_replaced_while_someone_joins_it(by, monkeypatch):
    def text(case, system):
        return f"Answer {case} {system}"

    draft, (blind, _) = make_draft(text=text), make_study(text=text)
    colleague, replace = add_person("colleague", by=by), uploads.replace_outputs
    stored, file = threading.Event(), SimpleUploadedFile("o.csv", b"case_id,old,new\nTC-001,Answer 1 0,No.\n")

    def replace_once_the_other_has_begun(*arguments, **named):
        stored.set()
        time.sleep(0.3)
        return replace(*arguments, **named)

    monkeypatch.setattr(uploads, "replace_outputs", replace_once_the_other_has_begun)
    step = uploads.ReplaceFiles(draft=draft.pk, files=Attachments([("outputs", [file])]))
    outcomes = together(
        partial(step.run, by), lambda: stored.wait(5) and add_member(draft, colleague, "coordinator", by=by)
    )
    assert not [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    assert runs_of(draft).get().label == "o.csv" and draft.members.count() == 2
    assert (len(blind.every(events.Exposed)), broken_at(blind)) == (1, None)
