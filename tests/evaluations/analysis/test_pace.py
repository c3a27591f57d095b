"""When raters will be done, what to pay them, and what waits for a coordinator."""

import csv
import io
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.accounts import add_person
from evaluations.analysis.attention import matters_for
from evaluations.analysis.closing import close
from evaluations.analysis.exports import export_blocks
from evaluations.analysis.pace import Schedule
from evaluations.models import Study
from evaluations.protocol import amendments, lifecycle, seats
from evaluations.rating import crowd, work
from runs.studies.launch import launch
from tests.builders import Rater, finished_study, make_draft, make_study

pytestmark = pytest.mark.django_db
START = datetime(2099, 3, 1, 12, 0, 40, tzinfo=UTC)


@pytest.fixture
def on_day(monkeypatch):
    def move(days):
        monkeypatch.setattr(timezone, "now", lambda: START + timedelta(days=days))

    move(0)
    return move


def test_a_pace_counts_the_days_since_the_first_rating_and_is_set_against_the_deadline(by, on_day):
    study, (ana, bo, cy) = make_study(cases=10, raters=["Ana", "Bo", "Cy"], deadline="2099-03-08")
    assert (
        Schedule(study).sentence
        == "The deadline is 8 Mar 2099. 3 raters have done too little to tell a pace."
    )
    ana.rate(4)
    bo.rate(5)
    on_day(2)
    ana.rate(6)
    cy.rate(2)
    schedule = Schedule(study)
    # Of 20 items, Ana did 10 in two days, and needs two more. Bo did 5, and needs six more.
    assert [(pace.finish, pace.late, pace.last_seen_in_words) for pace in schedule.paces.values()] == [
        (date(2099, 3, 5), False, "Within the hour"),
        (date(2099, 3, 9), True, "2 days ago"),
        (None, False, "Within the hour"),
    ]
    assert schedule.paces["r02"].last_seen == datetime(2099, 3, 1, 12, 0, tzinfo=UTC)
    assert (schedule.late, schedule.expected_finish) == (True, None)
    assert (
        "under way finish on 9 Mar 2099, 1 day after the deadline of 8 Mar 2099. 1 rater" in schedule.sentence
    )
    assert schedule.paces["r02"].reminder.startswith(
        "Hello Bo,\n\nThank you for rating 5 of 20 items in “A study”. You have 15 items left. "
        "Please finish by 8 Mar 2099."
    )
    bo.rate()
    cy.rate()
    schedule = Schedule(study)
    assert (
        schedule.sentence
        == "At their pace so far, the raters finish on 5 Mar 2099, 3 days before the deadline of 8 Mar 2099."
    )
    assert [bool(pace.reminder) for pace in schedule.paces.values()] == [True, False, False]
    on_day(8)
    assert Schedule(study).sentence.startswith("The deadline was 8 Mar 2099, with 10 items still to rate.")
    assert ana.next().status_code == 200
    close(study, by=by)
    assert not Schedule(study).late


def test_a_crowd_has_one_pace_and_gets_no_reminder(by, on_day):
    launch(study := make_draft(raters=3, crowd={"consent": "I agree."}), by=by)
    Rater(study, crowd.seat_participant(study, "p1")).rate(6)
    on_day(1)
    schedule = Schedule(study)
    assert schedule.expected_finish == date(2099, 3, 5)  # 6 of 24 in a day.
    assert not any(pace.reminder for pace in schedule.paces.values())
    assert [matter.message for matter in matters_for(by)] == ["The crowd has no link yet."]


def work_rows(study):
    return list(csv.reader(io.StringIO(b"".join(export_blocks(study, "work.csv")).decode("utf-8-sig"))))


def test_work_counts_all_that_a_rater_did_and_is_exact_only_once_they_are_done(by):
    study, (first, second, third, fourth) = make_study(ratings_per_output=4)
    revised, *_ = first.rate(seconds=20)
    work.rate(first.seat, revised, work.Submission(flag="Garbled", seconds=35))
    second.rate(3, seconds=50)
    third.rate(5, seconds=30)
    fourth.rate(1)
    amendments.reassign(study, "r03", by=by)
    assert work_rows(study) == [
        ["rater", "ratings", "active_minutes", "finished"],
        ["r01", "8", "2.92", "true"],
        ["r02", "3", "2", "false"],
        ["r03", "5", "2.5", "false"],
        ["r04", "1", "", "false"],
        ["r05", "0", "0", "false"],
    ]
    close(study, by=by)
    assert work_rows(Study.objects.get(pk=study.pk))[2] == ["r02", "3", "2.5", "false"]


@pytest.mark.slow
def test_the_home_page_lists_what_waits_the_most_pressing_first_in_the_same_few_queries(by, on_day):
    def queries():
        with CaptureQueriesContext(connection) as asked:
            matters_for(by)
        return len(asked)

    small = {"cases": 2, "ratings_per_output": 2}
    slow, (ana, _, _) = make_study(slug="slow", raters=["Ana", "Bo", "Cy"], deadline="2099-03-04")
    ana.rate(3)
    work.rate(ana.seat, work.next_screen(ana.seat).key, work.Submission(flag="Garbled"))
    seats.revoke(slow, "r03", by=by)
    with_one = queries()
    launch(make_draft(slug="uninvited", **small), by=by)
    for slug in ("rated", "closed"):
        study, raters = make_study(slug=slug, **small)
        for rater in raters:
            rater.rate()
    close(study, by=by)
    make_draft(slug="due", deadline="2099-03-09", **small)
    make_draft(slug="plain-draft", **small)
    finished_study(slug="finished", **small)
    lifecycle.abandon(make_study(slug="abandoned", **small)[0], by=by)
    launch(make_draft(slug="theirs", by=(other := add_person("other", by=by)), **small), by=other)
    busy = make_study(slug="busy", **small)[1]
    on_day(3)
    for rater in busy:
        rater.rate(1)
    matters = matters_for(by)
    assert [(matter.study.slug, matter.kind) for matter in matters] == [
        *(("slow", kind) for kind in ("late", "no_link", "quiet", "flags")),
        *(("uninvited", "invite"), ("rated", "close"), ("closed", "unblind"), ("due", "launch")),
    ]
    assert matters[2].message == "Ana and Bo have rated nothing for 3 days or more."
    assert queries() == with_one
