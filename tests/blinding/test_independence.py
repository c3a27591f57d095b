"""Over many secrets, ids, row order and position say nothing of the system or of the import's order."""

import secrets
from collections import Counter
from random import Random

import pytest
from django.db import transaction
from scipy.stats import binomtest

from evaluations.core.canonical import Keyed
from evaluations.core.protocol import units
from evaluations.models import Assignment, Item, Place, Study, Unit
from runs.studies.launch import launch
from tests.builders import PAIRWISE, RUBRIC, make_draft, make_study
from tests.exported import rows

LAUNCHES = 80


def coin_flips(study):
    """Things that a rater, an export or a glance at the database shows, each of which should be a fair coin."""
    items = {(int(i.text.split()[1]), int(i.text[-1])): i for i in Item.objects.select_related("case")}
    is_new = {item.pk: system for (_, system), item in items.items()}
    for field in ("pk", "key"):
        ahead = {case: getattr(items[case, 0], field) < getattr(items[case, 1], field) for case in (1, 2)}
        yield f"item {field} by system", ahead[1]
        yield f"item {field} alike in two cases", ahead[1] == ahead[2]
        yield f"item {field} by import order", getattr(items[1, 0], field) < getattr(items[2, 0], field)
        yield (
            f"case {field} by import order",
            getattr(items[1, 0].case, field) < getattr(items[2, 0].case, field),
        )
        unit = Unit.objects.order_by(field).first()
        yield f"lowest unit {field} by system", is_new[unit.items[0].pk]
        yield (
            f"lowest unit {field} by import order",
            unit.case_id in (items[1, 0].case_id, items[2, 0].case_id),
        )
        if field == "pk":
            yield "lowest place pk by system", is_new[Place.objects.order_by(field).first().item_id]
        assignment = Assignment.objects.order_by(field).first()
        yield f"lowest assignment {field} by system", is_new[assignment.unit.items[0].pk]
    for seat in study.seats.all():
        shown = [
            is_new[a.unit.items[int(a.order[0])].pk]
            for a in seat.assignments.select_related("unit").order_by("position")
        ]
        yield from ((f"position {n} of {seat} by system", system) for n, system in enumerate(shown))


def unfair(by, monkeypatch, **options):
    draft, heads = make_draft(**options, ratings_per_output=2), Counter()
    chance = Random(1)
    monkeypatch.setattr(secrets, "token_bytes", chance.randbytes)
    for _ in range(LAUNCHES):
        with transaction.atomic():
            study = Study.objects.get(pk=draft.pk)
            launch(study, by=by)
            heads.update({name: int(flip) for name, flip in coin_flips(study)})
            transaction.set_rollback(True)
    return [name for name, count in heads.items() if binomtest(count, LAUNCHES).pvalue < 0.01 / len(heads)]


@pytest.mark.parametrize("design", ["rubric", "pairwise", "side_by_side"])
def test_nothing_visible_follows_the_system_or_the_import(by, monkeypatch, design):
    assert unfair(by, monkeypatch, design=design, rubric=PAIRWISE if design == "pairwise" else RUBRIC) == []


def test_planted_ids_that_ignore_the_secret_are_caught(by, monkeypatch):
    honest = units.item_key
    monkeypatch.setattr(
        "runs.studies.launch.item_key", lambda secret, case, slot: honest(Keyed.from_seed(42), case, slot)
    )
    assert "item key by system" in unfair(by, monkeypatch)


def export_follows_the_side(monkeypatch):
    """Of a rater who always chooses the left one."""
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)
    study, (rater, *_) = make_study(rubric=PAIRWISE, cases=30)
    rater.rate(judge=lambda texts: {"winner": "a"})
    votes = rows(study, "preferences.csv")
    flips = (
        [vote["winner"] == "a" for vote in votes],
        [vote[f"item_{vote['winner']}"][-1] == "1" for vote in votes],
    )
    return any(binomtest(sum(heads), len(heads)).pvalue < 0.001 for heads in flips)


def test_a_blind_exports_votes_say_nothing_of_their_sides(db, monkeypatch):
    assert not export_follows_the_side(monkeypatch)


def test_planted_votes_by_side_are_caught(db, monkeypatch):
    monkeypatch.setattr(
        "evaluations.analysis.rating_tables.in_unit_order", lambda rubric, answers, order: answers
    )
    assert export_follows_the_side(monkeypatch)
