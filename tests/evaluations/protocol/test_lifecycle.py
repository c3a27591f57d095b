import pytest

from evaluations.analysis import closing
from evaluations.analysis.results import results_json
from evaluations.core.errors import Conflict, Refused
from evaluations.models import Rating, Reveal
from evaluations.protocol import lifecycle, seats
from evaluations.protocol.log import broken_at
from runs.studies.launch import launch
from runs.studies.team import NamedRater
from runs.studies.unblinding import unblind
from tests.builders import answers, finished_study, make_study


@pytest.fixture
def closed(by):
    study, raters = make_study()
    for rater in raters:
        rater.rate()
    closing.close(study, by=by)
    return study


def test_every_step_is_logged_in_order_with_agreement_before_unblinding(closed, by):
    receipt = lifecycle.receipt(closed)
    assert receipt == closed.events.last().hash
    unblind(closed, by=by)
    events = list(closed.events.all())
    assert [e.kind for e in events] == ["created", "launched", "invited", "closed", "agreement", "unblinded"]
    assert ({e.actor for e in events}, events[-1].previous) == ({"c1"}, receipt)
    assert events[3].sentence == "Closed with 24 of 24 ratings."


def test_unblinding_is_refused_until_the_study_is_closed_whatever_the_reason(by):
    study, _ = make_study()
    with pytest.raises(Conflict, match="must be in closed"):
        unblind(study, by=by, override="I am curious.")
    assert not Reveal.objects.exists()


def test_below_the_gate_unblinding_takes_a_reason_that_the_results_show(by):
    study, raters = make_study()
    for number, rater in enumerate(raters):
        rater.rate(judge=lambda texts, number=number: answers(fluency=number + 1))
    closing.close(study, by=by)
    for blank in ("", "  "):
        with pytest.raises(Refused, match=r'Agreement on "Total" is -0\.\d+, below the gate of 0\.667'):
            unblind(study, by=by, override=blank)
    assert not Reveal.objects.exists()
    unblind(study, by=by, override="A pilot.")
    assert results_json(study)["caveats"][0].endswith("because: A pilot.")


def test_a_needless_override_is_ignored(closed, by):
    unblind(closed, by=by, override="Just in case.")
    assert results_json(closed)["caveats"] == [] and "Just in case" not in str(closed.events.last().data)


def test_a_rating_changed_behind_the_products_back_stops_unblinding(closed, by):
    Rating.objects.filter(pk=Rating.objects.first().pk).update(comment="Edited")
    with pytest.raises(Refused, match="differ from those at close"):
        unblind(closed, by=by, override="Please.")


@pytest.mark.parametrize(
    "change", [{"actor": "c2"}, {"at": "2020-01-01T00:00:00+00:00"}, {"data": {"raters": []}}]
)
def test_a_changed_event_breaks_the_chain_there(closed, by, change):
    assert broken_at(closed) is None
    closed.events.filter(number=3).update(**change)
    assert broken_at(closed) == 3
    with pytest.raises(Refused, match="altered at step 3"):
        unblind(closed, by=by, override="Please.")


def test_reopening_voids_the_receipt_and_closing_gives_a_new_one(closed, by):
    first = lifecycle.receipt(closed)
    lifecycle.reopen(closed, by=by, reason="One more look.")
    assert lifecycle.receipt(closed) == ""
    assert closing.close(closed, by=by) not in ("", first)


@pytest.mark.parametrize("step", [launch, closing.close, lifecycle.reopen, lifecycle.abandon, unblind])
def test_nothing_follows_unblinded_or_abandoned(closed, by, step):
    lifecycle.abandon(closed, by=by)
    for study in (closed, finished_study()):
        with pytest.raises(Conflict):
            step(study, by=by)


def test_a_reason_and_a_raters_name_may_be_written_in_persian_or_japanese(closed, by):
    reason, name = "دوباره باز می\u200cشود", "山田\u3000太郎"
    with pytest.raises(Refused, match="printable"):
        lifecycle.reopen(closed, by=by, reason="Turned \u202eround.")
    lifecycle.reopen(closed, by=by, reason=reason)
    assert closed.events.last().data["reason"] == reason
    with pytest.raises(Refused, match="printable"):
        seats.rename(closed, "r01", "Two\nlines")
    seats.rename(closed, "r01", name)
    assert closed.seats.get(pseudonym="r01").name == name
    assert NamedRater(name="علی\u200cرضا").name == "علی\u200cرضا"
