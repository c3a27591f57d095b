"""Studies whose cases bring their own criteria. The texts are model-written, and the ratings simulated."""

import io
import json
from statistics import fmean

import pytest
from jsonschema import validate
from playwright.sync_api import expect
from scipy import stats

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.analysis.disputes import disputes
from evaluations.analysis.exports import export_blocks, exports
from evaluations.analysis.results import results_json
from evaluations.core import agreement, compare
from evaluations.core.errors import Refused
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.sets import as_sent
from evaluations.models import Adjudication, Role, Study
from evaluations.protocol.seats import invite
from runs.publishing.bundles.replicating import replicate
from runs.studies.drafts import settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests.api_client import Api, api  # noqa: F401
from tests.browsing import assert_accessible, sign_in
from tests.builders import Rater, make_draft, make_study
from tests.bundling import bundled, failures, packed, unpacked
from tests.evaluations.pages.rater.driving import answer, at, begin, form, go_on, stored
from tests.judging import audited, judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401
from tests.test_kinds import table

ASKING = {"key": "met", "kind": "checklist", "items_from": "criteria"}
RUBRIC = Rubric.model_validate({"name": "own", "dimensions": [ASKING | {"not_applicable": True}]})
# Each weight is a multiple of 1.001, so that it can be searched for and the shares stay round.
CRITERIA = {
    "drug": [
        {"question": "Names the drug", "points": 5.005},
        {"question": "Says when to call", "points": 3.003},
        {"question": "Gives a dose", "points": -4.004},
    ],
    "tone": "- Is short\n- Is kind",
    "law": "Cites the law (7.007 points)\nNames the court (2.002 points)\nInvents a case (-6.006 points)",
}
PRACTICE = {
    "prompt": "Practice?",
    "output": "practice",
    "criteria": "Greets (9.009 points)\nSwears (-8.008 points)",
    "answers": {"met": {"c1": True, "c2": False}},
    "reasons": {"met.c2": "It is polite."},
}
WEIGHTS = [f"{n}.00{n}" for n in range(2, 10)]
GIVEN = {
    "drug old": ("nny", -0.5),
    "drug new": ("yny", 0.125),
    "tone old": ("yn", 0.5),
    "tone new": ("yy", 1),
    "law old": ("nxy", -6 / 7),
    "law new": ("ynn", 7 / 9),
    "practice": ("yn", 1),
}
"""By text, the keys that a careful rater presses and their value."""
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


def met(keys):
    return {"met": {f"c{n}": {"y": True, "n": False, "x": "n/a"}[key] for n, key in enumerate(keys, 1)}}


def careful(texts):
    return met(GIVEN[texts[0]][0])


def launched(api, by, **settings):  # noqa: F811
    rows = [
        {"case_id": case, "prompt": "Well?", "criteria": cell, "old": f"{case} old", "new": f"{case} new"}
        for case, cell in CRITERIA.items()
    ]
    body = {"slug": "own", "outputs": rows, "baseline": "old", "ratings_per_output": 2, "simulated": True}
    rubric = RUBRIC.as_json() | {"examples": [PRACTICE]}
    api.post("/studies", body | {"rubric": rubric} | settings, status=201)
    launch(study := Study.objects.get(), by=by)
    return study, [Rater(study, invitation) for invitation in invite(study, by=by)]


def test_raters_get_no_points_and_blind_tables_no_criteria(api, by):  # noqa: F811
    extras = {"calibration": {"items": [PRACTICE]}, "attention_checks": [PRACTICE], "adjudication": {}}
    study, raters = launched(api, by, **extras)
    received, asked, careless = [], {}, {("r02", "law new"): "nnn", ("r02", "practice"): "ny"}
    for rater in raters:
        own = Api(rater.token)
        received += [own.get("/studies/own"), own.get("/studies/own/calibration")]
        received.append(own.put("/studies/own/calibration/0", {"answers": met("yn")}))
        received.append(rater.api.get(rater.url, follow=True).text)
        for _ in range(7):
            received.append(work := own.post("/studies/own/next"))
            asked[text := work["outputs"][0]["text"]] = work["criteria"]
            keys = careless.get((rater.name, text), GIVEN[text][0])
            unfit = rater.put(work["assignment"], answers=met(keys + "y"))
            assert list(unfit.json()["fields"]) == [f"met.c{len(keys) + 1}"]
            received.append(rater.put(work["assignment"], answers=met(keys)).json())
    assert asked["tone old"] == {
        "met": [{"key": "c1", "question": "Is short"}, {"key": "c2", "question": "Is kind"}]
    }
    assert [rater["checks_passed"] for rater in api.all("/studies/own/raters")] == [1, 0]
    arbiter = Api(add_member(study, add_person("arbiter", by=by), Role.ADJUDICATOR, by=by).person)
    (dispute,) = arbiter.all("/studies/own/disputes")
    received.append(arbiter.get(f"/studies/own/disputes/{dispute['unit']}"))
    arbiter.put(f"/studies/own/disputes/{dispute['unit']}/ruling", {"answers": met("ynn")})
    assert all(text in str(received) for text in ("Invents a case", "Swears"))
    assert [weight for weight in WEIGHTS if weight in str(received)] == []

    close(study, by=by)
    blind = "".join(b"".join(export_blocks(study, name)).decode() for name in exports(study))
    assert [word for word in ("met.c1", "Gives a dose", "Is short", *WEIGHTS) if word in blind] == []
    assert {row["answer"] for row in table(study, "ratings.csv") if row["dimension"] == "met"} == {""}
    unblind(study, by=by, override="The ratings are simulated.")
    rows = [row for row in table(study, "criteria.csv") if (row["case_id"], row["rater"]) == ("law", "r01")]
    assert [(row["question"], row["points"], row["answer"]) for row in rows if row["system"] == "old"] == [
        ("Cites the law", "7.007", "no"),
        ("Names the court", "2.002", "n/a"),
        ("Invents a case", "-6.006", "yes"),
    ]


def test_results_follow_the_weights_in_the_study_its_export_and_its_bundle(api, by, coordinator, tmp_path):  # noqa: F811
    study, raters = launched(api, by)
    for rater in raters:
        rater.rate(judge=careful)
    close(study, by=by)
    unblind(study, by=by, override="The ratings are simulated.")
    old, new = ([GIVEN[f"{case} {system}"][1] for case in CRITERIA] for system in ("old", "new"))
    expected = (fmean(new) - fmean(old), *stats.ttest_rel(new, old).confidence_interval())
    (exported := tmp_path / "ratings.csv").write_bytes(b"".join(export_blocks(study, "ratings.csv")))
    for results in (results_json(study), compare(exported, baseline="old").as_json()):
        (pair,) = results["dimensions"]["met"]["pairs"]
        assert (pair["difference"], pair["low"], pair["high"]) == pytest.approx(expected)
        means = {name: system["mean"] for name, system in results["dimensions"]["met"]["systems"].items()}
        assert fmean(old) < 0 and means == pytest.approx({"old": 0, "new": fmean(new)})
    assert agreement(exported)["met"].alpha == 1

    case = coordinator.get(f"/studies/own/cases/{study.cases.get(case__case_id='drug').key}")
    lines = {name: [value for _, value in values] for _, name, values in case.context["outputs"][0]["lines"]}
    assert (lines["Met"], lines["Gives a dose (-4.004)"]) == (["-50%", "-50%"], ["Yes", "Yes"])

    bundle = bundled(study)
    assert not failures(bundle)
    reweighed = {name: data.replace(b"7.007", b"1.001") for name, data in unpacked(bundle).items()}
    assert "suite" in str(failures(packed(reweighed)))
    again = replicate(io.BytesIO(bundle), "own.zip", by=by).study
    launch(again, by=by)
    assert Rater(again, invite(again, by=by)[0]).next().json()["criteria"]["met"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_judge_is_asked_the_criteria_without_their_points(api, by, model, settings, tmp_path):  # noqa: F811
    settings.AUDIT_DIR = tmp_path
    study, _ = launched(api, by)
    model.answer = lambda body: says(careful(outputs_in(body)), met="It reads so.")
    scores = judged(make_judge(study.rubric), study, public=True).scores.all()
    values = {score.task["outputs"][0]: score.metrics["met"] for score in scores}
    assert values == pytest.approx({text: value for text, (_, value) in GIVEN.items() if text != "practice"})
    for request in model.requests:
        validate(json.loads(model.answer(request)), request["response_format"]["json_schema"]["schema"])
    assert "c1: Is short\\nc2: Is kind" in str(model.requests)
    assert [weight for weight in WEIGHTS if weight in str(model.requests)] == []

    asking = {"judge": "critic", "prompt": "Well?", "output": "drug new"}
    assert "no criteria" in api.post("/score", asking, status=400)["fields"]["columns"]
    scored = api.post("/score", asking | {"criteria": CRITERIA["drug"], "public": True})
    assert (scored["metrics"]["met"], scored["total"]) == (pytest.approx(0.125), None)
    sent = len(model.requests)
    audited()
    assert model.requests[sent:] and all(again in model.requests[:sent] for again in model.requests[sent:])


def test_cases_and_practice_items_without_criteria_are_refused_by_name(by):
    study = make_draft(rubric=RUBRIC, columns=lambda n: {"criteria": "Is short" * (n % 2)})
    with pytest.raises(Refused, match='"TC-002" and "TC-004": it has no criteria'):
        launch(study, by=by)
    bare = {key: value for key, value in PRACTICE.items() if key not in ("criteria", "reasons")}
    with pytest.raises(Refused, match=r"1.*has no criteria"):
        make_draft(rubric=RUBRIC, attention_checks=[bare])


def test_criteria_are_practised_answered_and_ruled_on_by_keyboard(page, api, by):  # noqa: F811
    study, (first, second) = launched(
        api, by, calibration={"items": [PRACTICE], "pass_mark": 0.5}, adjudication={"distance": 0.6}
    )
    begin(page, first)
    at(page, "Practice item 1 of 1")
    page.keyboard.type("yyg")
    go_on(page)
    expect(page.locator(".feedback.wrong")).to_have_text("✗ The reference is No. It is polite.")
    page.locator(".guide summary").click()
    expect(page.locator(".guide")).to_contain_text("Swears No")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Start rating").focus()
    go_on(page)
    texts = []
    for number in (1, 2, 3, 4, 5, 6):
        at(page, f"Item {number} of 6")
        texts.append(page.locator("#work .output .prose").inner_text().strip())
        keys = GIVEN[texts[-1]][0]
        expect(page.locator("#work .question")).to_have_count(len(keys))
        assert form(page) == {}
        if texts[-1] == "law old":
            page.keyboard.type(keys[:2])
            page.reload()
            assert form(page) == {"met.c1": "false", "met.c2": "n/a"}
            assert_accessible(page)
            keys = keys[2:]
        page.keyboard.type(keys)
        go_on(page)
    assert [rating.answers for rating in stored(page, 6)] == [careful([text]) for text in texts]

    Api(second.token).put("/studies/own/calibration/0", {"answers": met("yn")})
    other = {"tone new": met("yn"), "law new": met("nnn")}  # Apart by a half, and by 7/9.
    second.rate(judge=lambda texts: other.get(texts[0]) or careful(texts))
    (dispute,) = disputes(study)
    sign_in(page, add_member(study, add_person("arbiter", by=by), Role.ADJUDICATOR, by=by).person)
    page.goto(f"/studies/own/adjudicate/{dispute.unit}")
    expect(page.locator(".differs th")).to_have_text(["Cites the law differ"])
    assert [weight for weight in WEIGHTS if weight in page.content()] == []
    answer(page, "yxn")
    at(page, "1 of 1 disagreement settled")
    assert Adjudication.objects.get().answers == met("yxn")


def test_the_criteria_of_outputs_side_by_side_are_answered_by_touch(page, new_page):
    criteria = "Is <b>short</b>\nيذكر المصدر (2 points)"
    _, (rater, *_) = make_study(
        rubric=RUBRIC, design="side_by_side", cases=2, columns=lambda _: {"criteria": criteria}
    )
    phone = new_page(**PHONE)
    phone.goto(rater.url)
    phone.get_by_role("button", name="Begin").tap()
    a, b = (phone.locator(f"[data-place={place}]") for place in "ab")
    a.get_by_role("radiogroup", name="Is <b>short</b>").get_by_label("Yes").tap()
    b.get_by_label("Not applicable: Met").tap()
    phone.reload()
    a.get_by_role("radiogroup", name="يذكر المصدر").get_by_label("Not applicable").tap()
    assert_accessible(phone)
    phone.get_by_role("button", name="Save and next").tap()
    assert as_sent(stored(phone, 1)[0].answers)["each"] == {"a": met("yx"), "b": {"met": "n/a"}}


def test_an_attention_check_is_given_its_criteria_in_the_page(page):
    study = make_draft(rubric=RUBRIC, columns=lambda _: {"criteria": "Is short"})
    sign_in(page)
    page.goto(f"/studies/{study.slug}/setup")
    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_role("link", name="Attention checks").click()
    page.get_by_label("Prompt", exact=True).fill("Practice?")
    page.get_by_label("Output", exact=True).fill("Hello.")
    page.get_by_label("Its own “criteria”").fill(PRACTICE["criteria"])
    page.get_by_role("button", name="Ask these criteria below").click()
    page.get_by_role("radiogroup", name="Greets").get_by_label("Yes").check()
    page.get_by_role("radiogroup", name="Swears").get_by_label("No", exact=True).check()
    page.get_by_role("button", name="Add the attention check").click()
    expect(page.get_by_text("The attention check is saved.")).to_be_visible()
    (check,) = settings_of(study).attention_checks
    assert (check.columns, check.answers) == ({"criteria": PRACTICE["criteria"]}, met("yn"))
