"""The plan's exact balances are equations. Nothing that a blind study shows may supply their terms."""

import json
import secrets
from collections import Counter, defaultdict
from itertools import chain, permutations, product
from random import Random
from statistics import fmean

import pytest

from evaluations.accounts import add_person
from evaluations.analysis import evidence, rating_tables
from evaluations.analysis.closing import close
from evaluations.analysis.quality import rater_reports
from evaluations.core.content.parts import plain_text
from evaluations.core.protocol import events, plan
from evaluations.core.reading.source import Source
from evaluations.core.records import OutputRow
from evaluations.core.results.of_tables import table_agreement
from evaluations.core.tables.judgements import read_judgements
from evaluations.models import Unit
from evaluations.protocol.amendments import reassign, withdraw_case
from evaluations.rating import work
from runs.jobs.waiting import wait
from runs.judging import passes
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.roles import add_member, take_seat
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.builders import PAIRWISE, RUBRIC, Rater, answers, make_draft, make_study, status
from tests.exported import exported, rows
from tests.judging import make_judge

CASES, RATERS = 8, 12


@pytest.fixture(autouse=True)
def one_secret(db, monkeypatch):
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)


def sortings(firsts):
    """Each way to sort the cases' outputs into two systems under which every rater had each first equally often."""
    cases = sorted({case for own in firsts.values() for case in own})
    return [
        signs
        for signs in product([1], *[[1, -1]] * (len(cases) - 1))
        if not any(
            sum(sign * own[case] for sign, case in zip(signs, cases, strict=True)) for own in firsts.values()
        )
    ]


def new_wins_six(texts):
    new_is_left, new_wins = texts[0].endswith("1"), int(texts[0].split()[1]) <= 6
    return {"winner": "a" if new_is_left == new_wins else "b"}


def voted_study():
    study, raters = make_study(rubric=PAIRWISE, cases=CASES, ratings_per_output=RATERS)
    for rater in raters:
        rater.rate(judge=new_wins_six)
    return study


def margins(study):
    """Those that the blind export leaves possible, to someone who takes its `item_a` or `winner` for a side."""
    by_item, by_winner, votes = defaultdict(dict), defaultdict(dict), defaultdict(int)
    for row in rows(study, "preferences.csv"):
        item, winner = 1 if row["item_a"].endswith("-1") else -1, 1 if row["winner"] == "a" else -1
        by_item[row["rater"]][row["case_id"]], by_winner[row["rater"]][row["case_id"]] = item, winner
        votes[row["case_id"]] += item * winner
    return [
        {
            abs(sum(sign * votes[case] for sign, case in zip(signs, sorted(votes), strict=True)))
            for signs in ways
        }
        for ways in ([*sortings(by_item)], [*sortings(by_winner)])
    ]


@pytest.mark.parametrize("format", plan.FORMATS)
def test_the_blind_export_does_not_give_the_margin_and_still_gives_the_agreement(by, monkeypatch, format):
    monkeypatch.setitem(plan.make_plan.__kwdefaults__, "format", format)
    study = voted_study()
    close(study, by=by)
    assert {row["item_a"][-2:] + row["item_b"][-2:] for row in rows(study, "preferences.csv")} == {"-1-2"}
    assert {(6 - 2) * RATERS} not in margins(study)
    table = read_judgements(Source("preferences.csv", exported(study, "preferences.csv")))
    assert table_agreement(table)["winner"].alpha == 1


def test_votes_by_side_are_caught_giving_the_margin(monkeypatch):
    study = voted_study()
    orders = evidence.study_ratings(study).order_by("assignment__unit__case", "assignment__seat")
    sides = iter(orders.values_list("assignment__order", flat=True))
    honest = rating_tables.blind_sides
    monkeypatch.setattr(rating_tables, "in_unit_order", lambda rubric, answers, order: answers)
    monkeypatch.setattr(rating_tables, "blind_sides", lambda unit, order: honest(unit, next(sides)))
    assert margins(study)[0] == {(6 - 2) * RATERS}


def test_how_often_a_careful_rater_chose_a_side_is_told_only_after_unblinding(by):
    study, (lazy, *careful) = make_study(rubric=PAIRWISE, cases=CASES, ratings_per_output=4)
    lazy.rate(judge=lambda texts: {"winner": "a"})
    for rater in careful:
        rater.rate()

    def shares():
        return [report.as_json()["straight_lining"] for report in rater_reports(study)]

    assert shares() == [1, None, None, None]
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    assert shares() == [1, 0.5, 0.5, 0.5]


def half_way():
    """Each rater has rated the first output of every case."""
    study, raters = make_study(cases=CASES, ratings_per_output=RATERS)
    for rater in raters:
        rater.rate(CASES)
    return study, raters


@pytest.mark.database
def test_half_done_cases_stay_out_of_exports_and_figures_until_the_study_closes(by, coordinator):
    study, raters = half_way()
    raters[0].rate(1)

    def counts():
        agreement = status(study)["agreement"]["dimensions"]["total"]
        items = sum(report.quality.items for report in rater_reports(study) if report.quality)
        return len(rows(study, "scores.csv")), items, agreement["ratings"]

    assert counts() == (2, 2, 2)
    assert "once they have finished that case" in coordinator.get(f"/studies/{study.slug}/export").text
    close(study, by=by)
    assert counts() == (CASES * RATERS + 1,) * 3
    assert study.events.last().data["alpha"]["total"] == "1.0"


def test_half_done_cases_are_caught_sorting_the_outputs_into_their_systems(monkeypatch):
    study, _ = half_way()
    monkeypatch.setattr(evidence, "held_back", lambda study: set())
    seen, firsts = {}, defaultdict(dict)
    for row in rows(study, "scores.csv"):
        one = seen.setdefault(row["case_id"], row["item_id"])
        firsts[row["rater"]][row["case_id"]] = 1 if row["item_id"] == one else -1
    assert len(sortings(firsts)) == 1


def test_an_adjudicator_is_not_shown_who_has_half_done_a_case(by):
    study, (first, second, *others) = make_study(cases=CASES, ratings_per_output=RATERS, adjudication={})
    first.rate(judge=lambda texts: answers(depth=0, cited=False, fluency=1))
    second.rate(judge=lambda texts: answers(depth=6, weighed=True, fluency=5))
    for rater in others:
        rater.rate(CASES)
    adjudicator = add_person("adjudicator", by=by)
    add_member(study, adjudicator, "adjudicator", by=by)
    api, path = Api(adjudicator), f"/studies/{study.slug}/disputes"

    def raters():
        disputes = (api.get(f"{path}/{dispute['unit']}") for dispute in api.all(path))
        return {rating["who"] for dispute in disputes for rating in dispute["ratings"]}

    assert raters() == {first.name, second.name}
    close(study, by=by)
    assert len(raters()) == RATERS


def test_the_seats_of_many_clones_sort_the_outputs_as_the_protocol_admits(by):
    study, colleague, firsts = make_draft(cases=CASES), add_person("colleague", by=by), defaultdict(dict)
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)

    def note(texts):
        firsts[copy.slug].setdefault(texts[0].split()[1], 1 if texts[0].endswith("1") else -1)
        return answers()

    for _ in range(RATERS):
        copy = clone(study, by=colleague)
        launch(copy, by=colleague)
        Rater(copy, take_seat(copy, colleague)).rate(judge=note)
    assert len(sortings(firsts)) == 1 and not study.every(events.Exposed)


def test_attention_checks_do_not_count_as_cases_that_would_let_half_done_ones_be_shown():
    checks = [{"prompt": f"Check {n}?", "output": "Plain.", "answers": answers()} for n in range(13)]
    study, (rater, *_) = make_study(cases=CASES, ratings_per_output=5, attention_checks=checks)
    while not evidence.study_ratings(study).exists():
        rater.rate(1, judge=lambda texts: answers())
    assert rows(study, "scores.csv") == []


def test_with_more_systems_fewer_seats_are_enough_to_hold_half_done_cases_back():
    study, (rater, *_) = make_study(cases=8, systems="abcd", ratings_per_output=4)
    rater.rate(1, judge=lambda texts: answers())
    assert rows(study, "scores.csv") == []
    rater.rate(judge=lambda texts: answers())
    assert len(rows(study, "scores.csv")) == 32


def pair_sortings(table):
    """The ways to sort each case's three pairs under which every rater had each kind first equally often."""
    pairs, firsts = defaultdict(list), defaultdict(dict)
    for row in table:
        own = pairs[row["case_id"]]
        own += {row["item_id"]}.difference(own)
        firsts[row["rater"]][row["case_id"]] = own.index(row["item_id"])
    ways = product([(0, 1, 2)], *[list(permutations(range(3)))] * (len(pairs) - 1))
    return [
        kinds
        for kinds in (dict(zip(pairs, way, strict=True)) for way in ways)
        if all(
            max(Counter(kinds[case][first] for case, first in own.items()).values()) == 2
            for own in firsts.values()
        )
    ]


def test_half_done_cases_of_three_systems_in_pairs_are_held_back_since_they_sort_the_pairs(monkeypatch):
    study, raters = make_study(rubric=PAIRWISE, systems="abc", cases=6, ratings_per_output=3)
    for rater in raters:
        rater.rate(6)
    assert rows(study, "preferences.csv") == []
    monkeypatch.setattr(evidence, "held_back", lambda study: set())
    assert 0 < len(pair_sortings(rows(study, "preferences.csv"))) < 6**5 / 100


@pytest.mark.parametrize(("raters", "cases", "shown"), [(4, 4, 1), (5, 20, 0), (19, 81, 1), (20, 81, 0)])
def test_half_done_cases_are_shown_only_where_the_seats_are_few(raters, cases, shown):
    study, (rater, *_) = make_study(cases=cases, raters=raters, ratings_per_output=1)
    rater.rate(1)
    assert len(rows(study, "scores.csv")) == shown


def test_half_done_cases_are_held_back_where_those_that_lack_an_output_give_equations_of_their_own(
    monkeypatch,
):
    given = [
        OutputRow(f"TC-{case:03d}", system, f"Answer {case} of {system}")
        for case in range(1, 67)
        for system in ("abc" if case > 6 else "ab")
    ]
    study, raters = make_study(cases=66, rows=given, ratings_per_output=8, missing_outputs="keep")
    for seat in (rater.seat for rater in raters):
        uneven = seat.assignments.filter(unit__case__case__case_id__lte="TC-006").order_by("-position")
        for first in dict(uneven.values_list("unit__case", "key")).values():
            _, case, _, system = plain_text(work.find_screen(seat, first).outputs[0]).split()
            wins = (system == "b") == (int(case) <= 5)
            work.rate(seat, first, work.Submission(answers(fluency=2 + wins)))
    shown = rows(study, "scores.csv")
    monkeypatch.setattr(evidence, "held_back", lambda study: set())
    seen, firsts = {}, defaultdict(dict)
    for row in rows(study, "scores.csv"):
        one = seen.setdefault(row["case_id"], row["item_id"])
        firsts[row["rater"]][row["case_id"]] = 1 if row["item_id"] == one else -1
    score = {row["item_id"]: int(row["fluency"]) for row in rows(study, "scores.csv")}
    leads = [1 if score[seen[case]] == 3 else -1 for case in sorted(seen)]
    assert {abs(sum(map(int.__mul__, signs, leads))) for signs in sortings(firsts)} == {5 - 1}
    assert shown == []


def test_handing_work_to_another_seat_does_not_release_half_done_cases(by):
    study, (first, *_) = make_study(cases=5, raters=5, ratings_per_output=1)
    first.rate(1)
    reassign(study, "r04", to="r05", by=by)
    assert rows(study, "scores.csv") == []


@pytest.mark.database
def test_half_done_cases_that_were_handed_on_or_withdrawn_are_exported_only_after_unblinding(by):
    study, (quitter, steady, *_) = make_study(cases=CASES, ratings_per_output=5)
    quitter.rate(CASES)
    steady.rate()
    reassign(study, quitter.name, by=by)
    withdraw_case(study, "TC-001", by=by)
    close(study, by=by)
    assert Counter(row["rater"] for row in rows(study, "scores.csv")) == {steady.name: 2 * CASES}
    unblind(study, by=by, override="A test.")
    assert Counter(row["rater"] for row in rows(study, "scores.csv"))[quitter.name] == CASES


@pytest.mark.django_db(transaction=True)
@pytest.mark.database
def test_the_order_of_a_judges_calls_does_not_put_a_text_to_the_blind_exports_rows(model, by):
    study, _ = make_study(rubric=PAIRWISE, cases=20)
    model.answer = lambda body: json.dumps({"answers": {"winner": "a"}, "reasons": {"winner": "So."}})
    judging = passes.start(make_judge(rubric=study.rubric), study, by=by)
    wait(judging.batch)
    asked = [job.payload["subject"] for job in judging.batch.jobs.order_by("pk")]
    exported = list(Unit.objects.filter(case__study=study).order_by("key").values_list("pk", flat=True))
    assert sorted(asked) == sorted(exported) and sum(map(int.__eq__, asked, exported)) < 12
    firsts = (job.calls.earliest("pk").request["messages"][-1]["content"] for job in judging.batch.jobs.all())
    assert {text.index("of quality 0") < text.index("of quality 1") for text in firsts} == {True}


@pytest.mark.parametrize(
    ("rubric", "outputs"),
    [
        (RUBRIC, lambda case: ["old 1", "old 2", "old 3", "new 1"]),
        (RUBRIC, lambda case: ["old 1", "new 1"][: 1 + (case < 12)]),
        (RUBRIC, lambda case: ["old 1", "new 1", "rare 1"][: 2 + (case < 12)]),
        (PAIRWISE, lambda case: ["old 1", "new 1", "rare 1"][: 2 + (case < 12)]),
        (PAIRWISE, lambda case: ["old 1", "old 2", "new 1", "new 2", "rare 1"]),
    ],
    ids=["more trials", "missing outputs", "a rare system", "a rare system in pairs", "more trials in pairs"],
)
def test_where_an_output_comes_in_its_case_does_not_say_whose_it_is_though_systems_have_unequal_shares(
    rubric, outputs
):
    given = [
        OutputRow(f"TC-{case + 1:03d}", output.split()[0], f"{case} {output}", int(output[-1]))
        for case in range(24)
        for output in outputs(case)
    ]
    _, raters = make_study(rubric=rubric, cases=24, rows=given, missing_outputs="keep")
    seen = defaultdict(list)
    for rater in raters:
        for position in range(1, rater.seat.total + 1):
            texts = [plain_text(output).split() for output in work.screen_at(rater.seat, position).outputs]
            if outputs(int(texts[0][0])) == outputs(0):
                seen[rater.name, texts[0][0]].append(frozenset(text[1] for text in texts))
    chance = Counter(chain.from_iterable(seen.values()))
    for place in zip(*seen.values(), strict=True):
        for systems, times in chance.items():
            assert place.count(systems) / len(place) == pytest.approx(times / chance.total(), abs=0.09)


@pytest.mark.parametrize(
    ("pairs", "outputs"),
    [
        (2, lambda case: ["old 1", "new 1", "rare 1"][: 2 + (case < 12)]),
        (3, lambda case: ["old 1", "old 2", "new 1", "new 2", "rare 1"]),
    ],
    ids=["missing outputs", "fewer trials"],
)
def test_the_text_that_recurs_in_a_cases_few_pairs_is_not_that_of_the_system_with_fewer_outputs(
    pairs, outputs
):
    given = [
        OutputRow(f"TC-{case + 1:03d}", output.split()[0], f"{case} {output}", int(output[-1]))
        for case in range(24)
        for output in outputs(case)
    ]
    _, (rater, *_) = make_study(rubric=PAIRWISE, cases=24, rows=given, missing_outputs="keep", pairs=pairs)
    screens = (work.screen_at(rater.seat, position) for position in range(1, rater.seat.total + 1))
    met = Counter(plain_text(output) for screen in screens for output in screen.outputs)
    recurring = Counter(text.split()[1] for text, times in met.items() if times > 1)
    assert recurring["rare"] / recurring.total() == pytest.approx(1 / 3, abs=0.09)


def test_the_times_of_half_done_cases_tell_which_system_wins_as_the_protocol_admits():
    """The longer system takes longer to read. With few seats, each row shows as soon as it is given."""
    study, (rater, *_) = make_study(cases=20, text=lambda case, new: f"{'Long. ' * 50 * new}{case} {new}")
    seat, chance, before, shown, totals = rater.seat, Random(1), 0, set(), defaultdict(list)
    while screen := work.next_screen(seat):
        new = plain_text(screen.outputs[0]).endswith("1")
        seconds = chance.uniform(10, 20) + 30 * new
        work.rate(seat, screen.key, work.Submission(answers(fluency=2 + 2 * new), seconds=seconds))
        [row] = [row for row in rows(study, "scores.csv") if row["item_id"] not in shown]
        median = rater_reports(study)[0].quality.median_seconds
        totals[median > before].append(int(row["fluency"]))
        before, shown = median, shown | {row["item_id"]}
    assert fmean(totals[True]) - fmean(totals[False]) == pytest.approx(2, abs=0.5)
