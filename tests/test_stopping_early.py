"""A study that may stop early, from its plan to its verified bundle."""

import io
import random
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from unittest.mock import Mock

import pytest
from django.test import Client
from django.utils import timezone

from evaluations.accounts import api_token
from evaluations.analysis import closing
from evaluations.analysis.closing import close
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.core.protocol.chain import event_hash
from evaluations.models import Rating, Seat, Study
from evaluations.protocol import amendments
from evaluations.protocol.lifecycle import receipt, reopen
from evaluations.protocol.seats import invite
from evaluations.rating import crowd, work
from evaluations.steps.base import perform
from evaluations.steps.lifecycle import Close
from runs.models import Job
from runs.publishing.bundles.replicating import replicate
from runs.publishing.reports.publication import departures
from runs.publishing.reports.study_record import StudyRecord
from runs.studies import looks
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.unblinding import unblind, unblinding_blockers
from tests import media_studies, side_by_side
from tests.builders import PAIRWISE, RUBRIC, Rater, by_quality, make_draft, make_study, work_here
from tests.bundling import bundled, edited, failures, full_choices, guess_all, packed, read, unpacked
from tests.evaluations.rating.test_races import together
from tests.runs.publishing.bundles.test_amended_studies import one_step
from tests.stopping import case_of, early_study, in_committed_order, looked, mixed, rate_up_to

pytestmark = pytest.mark.django_db
CROWD = {"consent": "I agree.", "completion_code": "CODE-7"}
CHECK = {"prompt": "Sure?", "output": "Check 0 of 1", "output_b": "Check 0 of 0", "answers": {"winner": "a"}}


def queue_of(rater):
    """The numbers of the cases that are still to come, in order. An attention check is 0."""
    waiting = rater.seat.assignments.filter(revision=0).order_by("turn")
    return [case_of([assignment.unit.items[0].text]) for assignment in waiting]


def look_api(study, by, method="post"):
    client = Client(headers={"Authorization": f"Bearer {api_token(by)}"})
    return getattr(client, method)(f"/api/v1/studies/{study.slug}/look")


def verified_results(study, by, override=""):
    unblind(study, by=by, override=override)
    assert failures(bundled(study), commitment=study.commitment, receipt=receipt(study)) == {}
    return results_json(study)


def test_a_seat_meets_a_check_and_all_of_a_looks_cases_before_the_next_look_whatever_it_skips():
    _, (rater, _) = early_study(attention_checks=[CHECK, CHECK])
    order, queue = in_committed_order(50), queue_of(rater)
    parts = [sorted(queue[start:end]) for start, end in ((0, 21), (21, 32), (32, 42), (42, 52))]
    assert parts == [
        sorted(part) for part in ([0, *order[:20]], [0, *order[20:30]], order[30:40], order[40:])
    ]

    skipped = rater.next().json()["assignment"]
    assert rater.api.post(f"/api/v1/assignments/{skipped}/skip").json() == {"assignment": skipped}
    assert queue_of(rater) == [*queue[1:21], queue[0], *queue[21:]]
    rater.rate(20)
    assert rater.api.post(f"/api/v1/assignments/{skipped}/skip").json()["still_next"]
    assert rater.next().json()["assignment"] == skipped
    assert (
        rater.api.get(f"/api/v1/studies/{rater.study.slug}/desk").json()["marks"] == "s" + "r" * 20 + "o" * 31
    )


@pytest.mark.parametrize(
    ("options", "judge"),
    [
        ({}, by_quality),
        ({"rubric": RUBRIC, "primary": "evidence"}, by_quality),
        (
            {
                "rubric": side_by_side.BOTH,
                "primary": "order",
                "design": "side_by_side",
                "systems": side_by_side.SYSTEMS,
            },
            side_by_side.careful(),
        ),
    ],
    ids=["pairwise", "rubric", "side by side"],
)
@pytest.mark.slow
def test_a_clear_winner_stops_the_study_at_the_first_look_and_what_came_before_is_kept(by, options, judge):
    study, (quick, slow) = early_study(**options)
    ahead = rate_up_to(30, [quick], judge)
    *_, last = keys = slow.rate(len(ahead) * 2 // 3 - 1, judge)
    assert not Job.objects.exists()
    assert look_api(study, by).json()["next"] == {
        "look": 1,
        "cases": 20,
        "complete": 19,
        "waiting_for": [{"rater": "r02", "ratings": 1}],
    }
    keys += slow.rate(2, judge)
    late = slow.next().json()["assignment"]
    assert Job.objects.count() == 1
    work_here()

    assert look_api(study, by).json() == {
        "decision": "stop",
        "looks": 1,
        "planned": [20, 30, 40, 50],
        "next": None,
    }
    for refused in (slow.put(late, flag="Late."), slow.put(last, flag="Revised."), slow.next()):
        assert refused.status_code == 409
        assert refused.json().items() >= {"code": "stopped", "stage": "closed", "stopped": True}.items()
    assert Rating.objects.count() == len(ahead + keys)
    study.refresh_from_db()
    assert perform(Close(study=study), by=by).receipt == receipt(study)
    assert unblinding_blockers(study) == [] and departures(StudyRecord(study)) == []
    assert (
        verified_results(study, by)["stopping"].items()
        >= {"look": 1, "cases": 20, "reason": "winner"}.items()
    )


@pytest.mark.slow
def test_looks_that_are_due_together_are_each_taken_on_their_own_cases_and_the_last_closes(by):
    study, raters = early_study()
    rate_up_to(50, raters, mixed)
    assert looked(study) == [(20, "continue"), (30, "continue"), (40, "continue"), (50, "stop")]
    assert study.state == "closed"


@pytest.mark.database
@pytest.mark.slow
def test_a_look_is_taken_once_and_the_next_one_uses_the_revisions_since(by):
    study, raters = early_study()
    rate_up_to(20, raters, mixed)
    assert looked(study) == [(20, "continue")]
    for rater in raters:
        for assignment in rater.seat.assignments.filter(revision=1):
            shown = rater.api.get(f"/api/v1/assignments/{assignment.key}").json()["outputs"]
            rater.put(assignment.key, answers=by_quality([output["text"] for output in shown]))
    assert looked(study) == [(20, "continue")]
    rate_up_to(30, raters, mixed)
    assert looked(study) == [(20, "continue"), (30, "stop")]
    verified_results(study, by)

    def rechained(change):
        def forge(steps):
            change(next(step for step in steps if step["kind"] == "look")["data"])
            for previous, step in pairwise(steps):
                step["previous"] = previous["hash"]
                step["hash"] = event_hash(step)

        forged = edited(files, "log.jsonl", forge)
        steps = read(forged, "log.jsonl")
        hashes = {"head": steps[-1]["hash"], "receipt": steps[-2]["hash"]}
        return failures(packed(edited(forged, "manifest.json", lambda manifest: manifest.update(hashes))))

    files = unpacked(bundled(study))
    assert read(files, "plan.json")["looks"] == [20, 30, 40, 50]
    assert rechained(lambda look: look.update(decision="stop")) == {
        "looks": 'Look 1, at step 4, must say "continue" on the ratings as they then stood.'
    }
    assert rechained(lambda look: look.update(cases=21)) == {
        "looks": "Look 1, at step 4, is not the one that was planned."
    }
    earlier = edited(files, "ratings.jsonl", lambda rows: [row.pop("after_look", 0) for row in rows])
    assert failures(packed(earlier)) == {"looks": "Look 1, at step 4, was taken on other ratings."}


def test_a_flag_is_an_answer_and_withdrawing_the_awaited_case_calls_for_the_look(by):
    study, (first, second) = early_study()
    first.put(first.next().json()["assignment"], flag="Cut off.")
    rate_up_to(20, [first])
    second.rate(19)
    assert not Job.objects.exists()
    amendments.withdraw_case(study, f"TC-{queue_of(second)[0]:03d}", by=by)
    work_here()
    # The withdrawn case keeps its place, which leaves too few to settle anything.
    assert [look.stop for look in study.looks.all()] == [False]


@pytest.mark.parametrize("rubric", [PAIRWISE, RUBRIC], ids=["pairwise", "rubric"])
def test_a_study_whose_every_item_is_flagged_goes_on_to_its_last_look(by, rubric):
    study, (rater,) = early_study(cases=25, rubric=rubric, ratings_per_output=1, baseline="old", margin=0.1)
    for assignment in rater.seat.assignments.all():
        work.rate(rater.seat, assignment.key, work.Submission(flag="Blank."))
    assert looked(study) == [(20, "continue"), (25, "stop")]
    assert verified_results(study, by, "Nothing was rated.")["stopping"]["ratings_saved"] == 0


@pytest.mark.database
def test_a_worker_that_dies_while_it_closes_leaves_no_look_behind_and_the_next_rating_calls_again(
    monkeypatch,
):
    study, raters = early_study()
    rate_up_to(20, raters)
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(closing, "progress", Mock(side_effect=MemoryError))
        work_here()
    assert not study.looks.exists() and not study.events.filter(kind="look").exists()
    Job.objects.update(state="failed")
    raters[0].rate(1)
    work_here()
    assert study.stopped_at == 1


def test_work_that_is_handed_on_or_shared_comes_in_the_order_of_the_looks(by):
    study, (quitter, stayer) = early_study(ratings_per_output=1, raters=2)
    order = in_committed_order(50)
    rate_up_to(30, [stayer])
    added = amendments.add_rater(study, by=by)
    assert {assignment.look for assignment in added.assignments.all()} == {1, 2, 3, 4}
    amendments.reassign(study, quitter.name, to=stayer.name, by=by)
    looks_to_come = [max(order.index(case) // 10, 1) for case in queue_of(stayer)]
    assert looks_to_come == sorted(looks_to_come) and looks_to_come[0] == 1


@pytest.mark.database
@pytest.mark.slow
def test_reopening_after_a_stop_repairs_its_cases_and_adds_none(by):
    study, (honest, careless) = early_study(attention_checks=[CHECK] * 3)
    rate_up_to(20, [honest])
    rate_up_to(30, [careless])
    assert looked(study) == [(20, "stop")]
    amendments.exclude_rater(study, careless.name, by=by, reason="Careless.")
    (replacement,) = [Rater(study, each) for each in invite(study, by=by)]
    assert queue_of(honest) == []
    assert sorted(queue_of(replacement)) == sorted([0, 0, 0, *in_committed_order(50)[:20]])
    replacement.rate(judge=lambda texts: by_quality(texts[::-1]))
    assert looked(study) == [(20, "stop")] and study.state == "rating"
    close(study, by=by)
    results = verified_results(study, by, "They disagree.")
    assert results["dimensions"]["winner"]["pairs"][0]["winner"] is None
    # Of the honest rater's 50 cases, 30 lay beyond the stop. The other had rated all but 20.
    assert (results["stopping"]["reason"], results["stopping"]["ratings_saved"]) == ("winner", 50)


@pytest.mark.slow
def test_closing_by_hand_leaves_a_last_look_at_the_complete_cases(by):
    study, (first, second) = early_study()
    rate_up_to(30, [first], mixed)
    second.rate(26, mixed)
    assert looked(study) == [(20, "continue")]
    close(study, by=by)
    assert look_api(study, by).json()["decision"] == "continue"
    assert verified_results(study, by)["stopping"].items() >= {"cases": 26, "reason": "by_hand"}.items()
    again = replicate(io.BytesIO(bundled(study)), "study.zip", by=by)
    assert Study.objects.get(slug=again.study.slug).blind_settings.stopping == "early"


@pytest.mark.database
@pytest.mark.slow
def test_a_crowd_fills_the_first_look_first_and_all_get_their_code_and_may_guess_after_the_stop(by, client):
    described = {"sample": 2, "descriptions": {"old": "One way", "new": "Another"}}
    study = make_draft(
        cases=50,
        rubric=PAIRWISE,
        ratings_per_output=2,
        raters=10,
        stopping="early",
        crowd=CROWD,
        guesses=described,
    )
    launch(study, by=by)
    link = crowd.issue_open_link(study, by=by)
    crowd.seat_participant(study, "idler")
    Seat.objects.filter(name="idler").update(active_at=timezone.now() - timedelta(hours=2))
    people = [Rater(study, crowd.seat_participant(study, f"p{n}")) for n in range(5)]
    assert [person.name for person in people] == ["r11", "r02", "r03", "r04", "r05"]
    for person in people[:4]:
        person.rate()
    people[4].rate(3)
    late = people[4].next().json()["assignment"]
    assert looked(study) == [(20, "stop")]

    ending = people[4].put(late, answers={"winner": "a"}).json()
    assert (ending["stage"], ending["completion"]["code"]) == ("guessing", "CODE-7")
    assert "CODE-7" in client.get(link, {"PROLIFIC_PID": "p4"}).text
    assert client.get(link, {"PROLIFIC_PID": "newcomer"}).status_code == 409
    guess_all(study)
    assert people[4].seat.guesses.count() == 2
    desk = people[4].api.get(f"/api/v1/studies/{study.slug}/desk").json()
    assert (desk["stage"], desk["completion"]["code"], desk.get("upcoming")) == ("closed", "CODE-7", None)
    assert verified_results(study, by)["blinding"]
    assert set(failures(packed(edited(unpacked(bundled(study)), "guesses.jsonl", list.pop)))) >= {"guesses"}


def test_after_a_stop_a_rater_gets_the_image_to_guess_at_and_no_other(by, tmp_path):
    guesses = {"descriptions": dict(zip(media_studies.SYSTEMS, "ab", strict=False))}
    study = media_studies.media_draft(
        tmp_path, stopping="early", ratings_per_output=1, raters=1, guesses=guesses
    )
    launch(study, by=by)
    (rater,) = [Rater(study, each) for each in invite(study, by=by)]
    rated = rater.next().json()["outputs"][0]["parts"][0]["url"]
    rater.rate(judge=lambda texts: {"light": 3})
    assert looked(study) == [(2, "stop")]
    guess = rater.api.get(f"/api/v1/studies/{study.slug}/guesses").json()["outputs"][0]["parts"][0]["url"]
    assert [rater.api.get(url).status_code for url in (guess, rated)] == [200, 404]


def test_a_clone_has_the_looks_of_its_own_cases(by):
    study, _ = early_study()
    amendments.withdraw_case(study, "TC-001", by=by)
    copy = clone(study, by=by)
    assert look_api(copy, by).json()["detail"] == f'Study "{copy.slug}" has no looks until it is launched.'
    launch(copy, by=by)
    assert look_api(copy, by, "get").json()["planned"] == [20, 30, 40, 49]
    assert "was not set to stop early" in look_api(make_study()[0], by).json()["detail"]


def test_a_look_is_taken_again_if_the_study_is_amended_under_it(by, monkeypatch):
    study, raters = early_study()
    rate_up_to(20, raters)
    honest = looks.standing_at

    def while_a_case_is_withdrawn(look):
        standing = honest(look)
        with suppress(Refused):
            amendments.withdraw_case(study, f"TC-{in_committed_order(50)[0]:03d}", by=by)
        return standing

    monkeypatch.setattr(looks, "standing_at", while_a_case_is_withdrawn)
    assert looked(study) == [(20, "continue")]


@pytest.mark.django_db(transaction=True)
@pytest.mark.database
@pytest.mark.slow
def test_two_workers_take_one_look_and_each_rating_that_races_the_stop_is_kept_or_refused(by):
    study, raters = early_study()
    before = rate_up_to(20, raters)

    def go_on(rater):
        seat, acknowledged = rater.seat, 0
        with suppress(Refused):
            for assignment in list(seat.assignments.filter(revision=0).order_by("turn")):
                acknowledged += work.rate(seat, assignment.key, work.Submission({"winner": "tie"}))
        return acknowledged

    def worker():
        looked(Study.objects.get(pk=study.pk))
        return 0

    acknowledged = together(worker, worker, *(lambda rater=rater: go_on(rater) for rater in raters))
    assert looked(study) == [(20, "stop")]
    assert Rating.objects.count() == len(before) + sum(acknowledged)
    verified_results(study, by, "Ties.")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_study_verifies_after_any_run_of_repairs_between_its_looks_and_after_its_stop(by, seed):
    chance, in_pairs = random.Random(seed), bool(seed % 2)
    choices = full_choices(in_pairs, ("old", "new"))
    for optional in ("calibration", "adjudication", *["crowd"] * (seed < 2)):
        del choices[optional]
    study = make_draft(cases=34, seed=seed, ratings_per_output=1, raters=3, stopping="early", **choices)
    launch(study, by=by)
    for _ in range(4):
        for _ in range(6):
            with suppress(Refused):
                one_step(study, chance, by)
        for seat in study.seats.filter(retired=False).select_related("study"):
            taken = study.looks.count()
            while (screen := work.next_screen(seat)) and seat.assignments.get(
                key=screen.key
            ).look <= taken + 1:
                given = by_quality([output[0].text for output in screen.outputs])
                work.rate(seat, screen.key, work.Submission(given))
        looked(study)
        if study.state == "closed":
            reopen(study, by=by)
    assert study.stopped_at
    close(study, by=by)
    verified_results(study, by, "A test.")
