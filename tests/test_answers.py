"""Choices, texts, plain counts and the common options, through a whole study. The ratings are simulated."""

import csv
import io

import pytest

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.analysis.disputes import disputes
from evaluations.analysis.exports import export_blocks, exports
from evaluations.analysis.quality import rater_reports
from evaluations.analysis.results import results_json
from evaluations.core import agreement, compare, read_ratings
from evaluations.core.errors import Refused
from evaluations.models import Adjudication, Rating, Role
from evaluations.rating import calibration
from runs.publishing.bundles.replicating import replicate
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests.answering import BAD, FAITHFUL, FAULTS, FIX, GOOD, INVENTED, QUALITY, VERDICT, item, rubric_of
from tests.api_client import Api
from tests.builders import make_draft, make_study
from tests.bundling import bundled, failures, finish
from tests.judging import audited, judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401

pytestmark = pytest.mark.django_db


def careful(texts):
    """The old system invents one claim more than the case's number, and its quality does not apply in even cases."""
    if texts[0] == item({})["output"]:
        return BAD
    case = int(texts[0].split()[1])
    if texts[0].endswith("1"):
        return GOOD | {"invented": case % 2}
    return BAD | {"invented": case + 1, "quality": 20 + case if case % 2 else "n/a"}


def exported(study, name):
    return b"".join(export_blocks(study, name)).decode("utf-8-sig")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_they_go_from_calibration_to_a_verified_bundle_and_its_replication(by, coordinator, model):  # noqa: F811
    references = {"calibration": {"items": [item(BAD)]}, "attention_checks": [item(BAD)]}
    study, raters = make_study(
        rubric=FAITHFUL, cases=8, baseline="old", primary="invented", ratings_per_output=2, **references
    )
    for rater in raters:
        url = f"/api/v1/studies/{study.slug}/calibration/0"
        feedback = rater.api.put(url, {"answers": BAD | {"fix": "Other words."}}, "application/json").json()
        assert [one["key"] for one in feedback["questions"]] == ["verdict", "faults", "invented", "quality"]
        assert feedback["passed"]
    refusal = raters[0].put(raters[0].next().json()["assignment"], answers=GOOD | {"faults": ["tone"]})
    assert (refusal.status_code, list(refusal.json()["fields"]), Rating.objects.count()) == (
        400,
        ["faults"],
        0,
    )
    for rater in raters:
        rater.rate(judge=careful)
    assert [(each.checks_passed, each.checks_seen) for each in rater_reports(study)] == [(1, 1)] * 2
    close(study, by=by)

    assert agreement(read_ratings(rows(exported(study, "ratings.csv"))))["invented"].alpha == 1
    assert not [name for name in exports(study) if "Cite it" in exported(study, name)]
    for path in ("", "/agreement", "/raters", "/raters/r01", "/log", "/report"):
        reply = coordinator.get(f"/studies/{study.slug}{path}")
        assert reply.status_code == 200 and "Cite it" not in reply.text

    model.answer = lambda body: says({"faults": None, "fix": None} | careful(outputs_in(body)))
    judging = judged(make_judge(FAITHFUL), study)
    assert sum("faults" in score.answers for score in judging.scores.all()) == 8
    unblind(study, by=by, override="The ratings are simulated.")

    dimensions = results_json(study)["dimensions"]
    (pair,) = dimensions["invented"]["pairs"]
    assert (pair["difference"], pair["winner"]) == (pytest.approx(0.5 - 5.5), "new")
    assert dimensions["quality"]["systems"]["old"]["mean"] == pytest.approx((21 + 23 + 25 + 27) / 4)
    assert dimensions["quality"]["not_applicable"] == {"old": 0.5, "new": 0}
    assert dimensions["verdict"]["pairs"][0]["difference"] == pytest.approx(1.5)
    assert (dimensions["minutes"]["better"], dimensions["minutes"]["pairs"][0]["winner"]) == ("lower", "old")
    ratings = rows(exported(study, "ratings.csv"))
    assert {row["answer"] for row in ratings if row["dimension"] == "fix"} == {"'=Cite it."}
    for table in (ratings, rows(exported(study, "scores.csv"))):
        (again,) = compare(read_ratings(table), baseline="old").as_json()["dimensions"]["invented"]["pairs"]
        assert (again["difference"], again["winner"]) == (pytest.approx(-5), "new")
    for path in ("results", "cases", "judge", "report/document", "report/registration"):
        assert coordinator.get(f"/studies/{study.slug}/{path}").status_code == 200
    assert "Cite it" in coordinator.get(f"/judges/judgings/{judging.key}/scores.csv").getvalue().decode()
    case = coordinator.get(f"/studies/{study.slug}/cases/{study.cases.get(case__case_id='TC-002').key}").text
    assert all(said in case for said in ("=Cite it.", "Invention", "Not applicable", ">0.5"))

    bundle = bundled(study)
    assert not failures(bundle)
    repeated = replicate(io.BytesIO(bundle), "study.zip", by=by).study
    launch(repeated, by=by)
    for seat in repeated.seats.all():
        calibration.answer_step(seat, 0, BAD)
    finding = results_json(finish(repeated, careful))["replication"]["findings"][0]
    assert (finding["dimension"], finding["status"]) == ("invented", "held")


@pytest.mark.django_db(transaction=True)
def test_a_judges_score_totals_only_what_counts_and_is_audited(by, model):  # noqa: F811
    model.answer = lambda _: says(BAD)
    make_judge(FAITHFUL)
    score = Api(by).post(
        "/score", {"judge": "critic", "prompt": "Is it so?", "output": "No.", "public": True}
    )
    assert (score["total"], score["composite"], score["metrics"]) == (
        0.5,
        25,
        {"verdict": 0.5, "invented": 3},
    )
    model.answer = lambda _: says(GOOD | {"faults": None, "fix": None})
    (row,) = audited().replays.values_list("row", flat=True)
    assert row["replayed"] - row["sealed"] == 75
    # The three questions outside the total each changed wholly, which is more.
    assert row["delta"] == 100
    assert row["metric_deltas"] == {"verdict": 1.5, "invented": -3, "faults": 100, "quality": 100}


@pytest.mark.parametrize(
    ("primary", "other", "distance"),
    [("quality", GOOD | {"quality": "n/a"}, 0), ("verdict", BAD, 1.5), ("verdict.partly", BAD, 1)],
)
def test_raters_who_differ_on_an_option_or_on_whether_a_question_applies_get_a_ruling(
    by, client, primary, other, distance
):
    study, (one, two) = make_study(
        rubric=FAITHFUL, cases=2, ratings_per_output=2, primary=primary, adjudication={}
    )
    one.rate(judge=lambda _: GOOD)
    two.rate(judge=lambda texts: other if texts[0].endswith("1") else GOOD)
    arbiter = add_member(study, add_person("arbiter", by=by), Role.ADJUDICATOR, by=by).person
    client.force_login(arbiter)
    assert [each["distance"] for each in Api(arbiter).all(f"/studies/{study.slug}/disputes")] == [
        distance
    ] * 2
    url = f"/studies/{study.slug}/adjudicate/{disputes(study)[0].unit}"
    assert "Not applicable</td>" in client.get(url).text
    fields = {
        "verdict": "partly",
        "faults.invention": "on",
        "invented": "3",
        "quality.n/a": "on",
        "fix": "=Cite it.",
    }
    client.post(url, {f"answer.{name}": value for name, value in fields.items()})
    assert Adjudication.objects.get().answers == BAD
    close(study, by=by)
    blind = exported(study, "adjudications.csv")
    assert "invention" in blind and "Cite it" not in blind


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"primary": "faults.tone"}, "is asked only after certain answers"),
        ({"primary": "fix"}, "has no figure"),
        (
            {
                "rubric": rubric_of(QUALITY | {"optional": True}, FIX),
                "attention_checks": [item({"fix": "So."})],
            },
            "no answer that can be marked",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_launch(settings, cause):
    with pytest.raises(Refused, match=cause):
        make_draft(**{"rubric": FAITHFUL, **settings})


def test_a_checklist_that_does_not_apply_is_marked_item_by_item_with_its_one_reason():
    checks = {"key": "checks", "kind": "checklist", "items": [{"key": "cited", "question": "Cited?"}]}
    practice = item({"checks": "n/a"}, reasons={"checks": "It claims nothing."})
    study, (rater, *_) = make_study(
        rubric=rubric_of(checks | {"not_applicable": True}), calibration={"items": [practice]}
    )
    sent = {"answers": {"checks": {"cited": False}}}
    (marked,) = Api(rater.token).put(f"/studies/{study.slug}/calibration/0", sent)["questions"]
    assert (marked["reference"], marked["correct"], marked["reason"]) == ("n/a", False, "It claims nothing.")


def test_a_choice_without_points_is_decided_by_its_first_option():
    plain = VERDICT | {"options": ["supported", "partly", "unsupported"]}
    study, _ = make_study(rubric=rubric_of(plain, FAULTS, INVENTED, QUALITY, FIX), cases=3, baseline="old")
    results = results_json(finish(study, careful))
    assert (
        results["primary"] == "verdict.supported" and not {"total", "verdict"} & results["dimensions"].keys()
    )
    assert results["dimensions"]["verdict.supported"]["pairs"][0]["difference"] == 1
    assert not failures(bundled(study))
