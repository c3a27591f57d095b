from collections import Counter, defaultdict
from contextlib import suppress
from random import Random

import pytest

from evaluations.analysis.agreement import progress
from evaluations.analysis.closing import close
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.models import Assignment, Rating
from evaluations.protocol import amendments
from evaluations.protocol.log import broken_at
from evaluations.protocol.seats import invite
from runs.studies.launch import launch
from runs.studies.preview import preview
from runs.studies.unblinding import unblind
from tests.builders import PAIRWISE, RUBRIC, Rater, answers, make_study

from ...builders import make_draft


def invited(study, by):
    return [Rater(study, invitation) for invitation in invite(study, by=by)]


def assert_whole(study):
    """Each live unit has exactly its ratings planned, cases are held whole, and the seats' counters are true."""
    study.refresh_from_db()
    counting = Assignment.objects.filter(seat__study=study, excluded="")
    holders = defaultdict(lambda: defaultdict(set))
    for case, unit, seat in counting.filter(unit__reference__isnull=True).values_list(
        "unit__case", "unit", "seat"
    ):
        holders[case][unit].add(seat)
    assert len(holders) == study.cases.filter(withdrawn=False, case__isnull=False).count()
    for units in holders.values():
        (seats,) = {frozenset(seats) for seats in units.values()}
        assert len(seats) == study.ratings_per_output
    for seat in study.seats.all():
        own = counting.filter(seat=seat)
        assert (seat.done, seat.total) == (own.filter(revision__gt=0).count(), own.count())
        assert seat.finished or not seat.retired


def test_a_quitters_open_work_is_handed_on_and_their_ratings_stay(by):
    study, (quitter, *others) = make_study()
    quitter.rate(5)  # One case whole, and three half done.
    seat = amendments.reassign(study, quitter.name, by=by)
    assert (seat.pseudonym, seat.total, quitter.next().status_code) == ("r04", 6, 401)
    for rater in [*others, *invited(study, by)]:
        rater.rate()
    kept = Rating.objects.filter(assignment__seat__pseudonym="r01")
    assert Counter(kept.values_list("assignment__excluded", flat=True)) == {"": 2, "replaced": 3}
    assert (progress(study).ratings, progress(study).planned) == (24, 24)
    assert_whole(study)


def test_work_goes_to_an_existing_seat_only_if_it_has_none_of_those_cases(by):
    study, _ = make_study(ratings_per_output=1, raters=2)
    assert amendments.reassign(study, "r01", to="r02", by=by).total == 8
    assert_whole(study)
    study, _ = make_study()
    with pytest.raises(Refused, match="r02 already has 4 of these 4 cases"):
        amendments.reassign(study, "r01", to="r02", by=by)
    assert study.seats.filter(retired=False).count() == 3


def test_an_added_rater_evens_the_loads_and_takes_nothing_that_is_begun_or_on_screen(by):
    study, raters = make_study(cases=16)
    raters[0].rate(3)
    on_screen = [rater.next().json()["assignment"] for rater in raters]
    amendments.add_rater(study, by=by)
    assert [seat.total for seat in study.seats.all()] == [24] * 4
    assert [rater.next().json()["assignment"] for rater in raters] == on_screen
    assert not Assignment.objects.exclude(excluded="").exists()
    assert_whole(study)


@pytest.mark.parametrize(("raters", "added"), [(3, 2), (6, 0)])
def test_raising_the_ratings_adds_seats_only_where_needed(by, raters, added):
    study, _ = make_study(raters=raters)
    assert len(amendments.raise_ratings(study, 5, by=by)) == added
    assert progress(study).planned == 40
    assert_whole(study)
    for ratings in (5, 26):
        with pytest.raises(Refused, match="Give 6 to 25"):
            amendments.raise_ratings(study, ratings, by=by)


def test_a_withdrawn_case_leaves_the_plan_and_the_figures_but_keeps_its_ratings(by):
    study, (early, *late) = make_study()
    early.rate()
    amendments.withdraw_case(study, "TC-002", by=by, reason="Garbled.")
    assert [len(rater.rate()) for rater in late] == [6, 6]
    assert_whole(study)
    close(study, by=by)
    unblind(study, by=by)
    assert Rating.objects.filter(assignment__excluded="withdrawn").count() == 2
    assert {d["systems"]["new"]["cases"] for d in results_json(study)["dimensions"].values()} == {3}


@pytest.mark.parametrize("case_id", ["質問\u30001", "پرسش\u200cها"])
def test_a_case_whose_id_has_a_wide_space_or_a_joiner_can_be_previewed_and_withdrawn(by, case_id):
    study = make_draft(cases=2)
    study.suite.cases.filter(case_id="TC-002").update(case_id=case_id)
    assert "Question 2?" in str(preview(study, by, case_id, html=False).work.as_json())
    launch(study, by=by)
    amendments.withdraw_case(study, case_id, by=by)
    assert study.withdrawn_ids == [case_id]


def test_an_unknown_case_or_rater_is_named(by):
    study, _ = make_study()
    with pytest.raises(Refused, match='no case "TC-099"'):
        amendments.withdraw_case(study, "TC-099", by=by)
    with pytest.raises(Refused, match=r'no rater "r09"\. Its raters are r01, r02 and r03'):
        amendments.reassign(study, "r09", by=by)


def test_excluding_a_rater_reopens_their_work_and_results_show_both_ways(by):
    study, (careless, *careful) = make_study(cases=2)
    careless.rate(judge=lambda texts: answers(depth=0, cited=False, fluency=1))  # 1 point
    for rater in careful:
        rater.rate(judge=lambda texts: answers(depth=4, cited=True, fluency=4))  # 9 points
    close(study, by=by)
    with pytest.raises(Refused, match="Give a reason"):
        amendments.exclude_rater(study, careless.name, by=by, reason=" ")
    amendments.exclude_rater(study, careless.name, by=by, reason="Same answer throughout.")
    invited(study, by)[0].rate(judge=lambda texts: answers(depth=4, cited=True, fluency=4))
    close(study, by=by)
    unblind(study, by=by, override="All ratings are equal.")
    found = results_json(study)
    assert found["dimensions"]["total"]["systems"]["new"]["mean"] == 9
    assert found["alternatives"]["with_excluded_raters"]["systems"]["new"]["mean"] == (1 + 3 * 9) / 4
    assert Rating.objects.count() == 16
    with pytest.raises(Refused, match="unblinded"):
        amendments.exclude_rater(study, careful[0].name, by=by, reason="I dislike the result.")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_any_run_of_amendments_keeps_the_plan_whole_and_loses_no_rating(by, seed):
    chance = Random(seed)
    study, raters = make_study(
        cases=6, systems="xyz", raters=4, ratings_per_output=2, rubric=[RUBRIC, PAIRWISE][seed % 2]
    )
    given = 0
    for _ in range(10):
        given += sum(len(rater.rate(chance.randrange(6))) for rater in raters if rater.seat)
        who, to = chance.choice(raters).name, chance.choice(["", chance.choice(raters).name])
        with suppress(Refused):
            match chance.randrange(5):
                case 0:
                    amendments.add_rater(study, by=by)
                case 1:
                    amendments.reassign(study, who, to=to, by=by)
                case 2:
                    amendments.exclude_rater(study, who, to=to, by=by, reason="Chance.")
                case 3:
                    amendments.raise_ratings(study, study.ratings_per_output + 1, by=by)
                case 4:
                    amendments.withdraw_case(study, f"TC-00{chance.randint(1, 6)}", by=by)
        raters += invited(study, by)
        assert_whole(study)
    assert (Rating.objects.count(), broken_at(study)) == (given, None)
