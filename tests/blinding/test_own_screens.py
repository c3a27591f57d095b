"""What one rater's own screens tell, beside what any coordinator knows: the seed, and the blind exports."""

import secrets
from collections import defaultdict
from random import Random

import pytest

from evaluations.core.protocol.plan import deal
from tests.side_by_side import RANKED, set_study


@pytest.fixture(autouse=True)
def one_secret(db, monkeypatch):
    monkeypatch.setattr(secrets, "token_bytes", Random(1).randbytes)


def screens_of(rater):
    """Each with its outputs' texts from left to right."""
    for entry in rater.api.get(f"/api/v1/studies/{rater.study.slug}/assignments").json()["results"]:
        item = rater.api.get(f"/api/v1/assignments/{entry['assignment']}").json()
        yield [output["text"] for output in item["outputs"]]


@pytest.mark.parametrize(("systems", "by_chance"), [("ab", 1 / 2), ("abc", 1 / 18)])
def test_the_sets_that_have_the_same_raters_are_not_balanced_among_themselves(systems, by_chance):
    """The seed says which those are. In balance, one recognised output of each would say where the others stand."""
    study, raters = set_study(RANKED, systems, cases=80, raters=8, ratings_per_output=3)
    dealt = deal([f"TC-{n:03d}" for n in range(1, 81)], seed=study.blind_settings.seed, seats=8, ratings=3)
    alike = defaultdict(list)
    for rater in raters:
        for texts in screens_of(rater):
            case = f"TC-{int(texts[0].split()[1]):03d}"
            seats = tuple(seat for seat, own in dealt.items() if case in own)
            alike[rater.name, seats].append([text[-1] for text in texts])
    few = [orders for orders in alike.values() if len(orders) == len(systems)]
    even = [all(len(set(place)) == len(systems) for place in zip(*orders, strict=True)) for orders in few]
    assert len(even) > 20 and sum(even) / len(even) < by_chance + 0.25
