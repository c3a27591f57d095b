"""A judge scores every case before launch, and people a random part."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.analysis.results import results_json
from evaluations.core.errors import Refused
from evaluations.core.results.judged import judge_values
from evaluations.core.rubrics.rubric import Rubric
from evaluations.protocol.amendments import withdraw_case
from evaluations.protocol.seats import invite
from runs.jobs.batches import Spending
from runs.jobs.waiting import wait
from runs.judging import passes, people
from runs.judging.prompt import Task
from runs.models import Job, JudgeScore, Judging
from runs.publishing.bundles.replicating import replicate
from runs.publishing.reports.publication import methods_paragraph
from runs.publishing.reports.study_record import StudyRecord
from runs.studies import drafts
from runs.studies.launch import launch
from runs.studies.review import Draft
from runs.studies.unblinding import unblind
from tests import side_by_side
from tests.api_client import Api
from tests.builders import PAIRWISE, Rater, by_quality, make_draft
from tests.bundling import bundled, edited, failures, packed, unpacked
from tests.fewer_ratings import as_people, as_the_judge, helped_draft, scale
from tests.judging import MODEL, judged, make_judge, outputs_in, says
from tests.media_studies import clip, media_draft
from tests.mock_model import model  # noqa: F401
from tests.stopping import in_committed_order

pytestmark = pytest.mark.django_db(transaction=True)
HELP = {"judge_assist": {"judge": "critic", "cases": 30}}


def rated(study, by, answer):
    for invitation in invite(study, by=by):
        Rater(study, invitation).rate(judge=answer)
    close(study, by=by)
    unblind(study, by=by)
    return results_json(study)


def change(study, **choices):
    drafts.change_draft(study, drafts.settings_of(study).model_copy(update=choices), study.rubric_version)


@pytest.mark.slow
def test_the_estimate_of_a_worked_example_stands_beside_peoples_own_and_verifies(model, by, monkeypatch):  # noqa: F811
    monkeypatch.setattr("evalsite.cli.acting.prepare_database", lambda: None)
    model.answer = as_the_judge
    study = helped_draft([2, 1, 1, 0, -1], [2, 0, 1, 1, -1] * 6 + [1, 0] * 45, slug="helped")
    make_judge(scale(2))
    launched = CliRunner().invoke(main, "study launch helped")
    assert launched.exit_code == 0 and "240 calls" in launched.stderr and len(model.requests) == 240
    study.refresh_from_db()
    assert set(study.cases.values_list("case__case_id", flat=True)) == {
        f"TC-{n:03d}" for n in in_committed_order(120)[:30]
    }
    results = rated(study, by, as_people)
    (pair,) = results["dimensions"][study.primary.key]["pairs"]
    assert (pair["difference"], pair["cases"]) == (pytest.approx(0.6), 30)
    assisted = [pair["assisted"][name] for name in ("difference", "low", "high")]
    assert assisted == pytest.approx([0.53942, 0.25969, 0.81916], abs=1e-5)
    # People alone give 0.6 ± 0.3873, and the judge's ± 0.27973 is as narrow as from 1 / 0.52 times their ratings.
    paragraph = methods_paragraph(StudyRecord(study))
    assert "The judge saved 48% of the ratings" in paragraph and MODEL in paragraph

    files = unpacked(data := bundled(study))
    assert failures(data, commitment=study.commitment) == {}

    def kinder(rows):
        for row in rows:
            row["answers"]["points"] = 2 * (row["outputs"][0][0] == "new")

    forged = failures(packed(edited(files, "judged.jsonl", kinder)))
    assert "not what the judge had given at launch" in forged["judge"] and "assisted" in forged["results"]
    picked = edited(files, "plan.json", lambda plan: plan["options"]["judge_assist"].update(cases=31))
    assert "People rated other cases" in failures(packed(picked))["judge"]

    (report,) = people.checks(study).values()
    assert report.primary and report.unmatched
    again = replicate(io.BytesIO(data), "study.zip", by=by)
    assert not Draft(again.study).blockers() and len(Draft(again.study).slots) == 30
    assert "people's part alone" in again.notes[0]


@pytest.mark.parametrize(
    "choices",
    [
        {"rubric": PAIRWISE, "sample": 32},
        {"rubric": side_by_side.BOTH, "design": "side_by_side", "primary": "order"},
        {"rubric": side_by_side.BOTH, "design": "side_by_side", "primary": "quality"},
    ],
)
@pytest.mark.slow
def test_pairs_and_sets_are_helped_and_a_withdrawn_case_counts_nowhere(model, by, choices):  # noqa: F811
    rubric = choices["rubric"]
    study = make_draft(
        cases=choices.get("sample", 31) + 1,
        baseline="old",
        ratings_per_output=1,
        overlap=0,
        **HELP,
        **choices,
    )

    def answer(body):
        texts = outputs_in(body)
        sent = {"answers": by_quality(texts)} if rubric.pairwise else side_by_side.body(texts)
        return says(sent["answers"] if len(texts) > 1 else sent["each"]["a"])

    model.answer = answer
    judging = judged(make_judge(rubric), study)
    assert len(model.requests) == 32 * 2
    launch(study, by=by)
    withdraw_case(study, study.cases.values_list("case__case_id", flat=True)[0], by=by)
    results = rated(study, by, by_quality if rubric.pairwise else side_by_side.careful())
    (pair,) = results["dimensions"][study.primary.key]["pairs"]
    assert (pair["assisted"]["cases"], pair["assisted"]["difference"]) == (
        31,
        1 if study.primary.comparative else 12,
    )
    assert any("People rated only 29 cases" in remark for remark in results["remarks"])
    assert failures(bundled(study)) == {}
    table = csv.DictReader(io.StringIO(Api(by).get(f"/judgings/{judging}/scores.csv").decode("utf-8-sig")))
    assert len({row["case_id"] for row in table}) == 31
    assert people.checks(study)["critic@1"].primary == study.primary.key


@pytest.mark.slow
def test_a_launch_waits_for_scores_of_the_draft_as_it_is_and_then_fixes_them(model, by):  # noqa: F811
    last = f"Answer {in_committed_order(32)[-1]} "
    model.answer = lambda body: "No." if last in outputs_in(body)[0] else as_the_judge(body)
    study, judge, api = helped_draft(slug="helped"), make_judge(scale(2)), Api(by)

    def blocker():
        (only,) = api.get("/studies/helped/draft")["blockers"]
        assert api.post("/studies/helped/launch", status=400)["detail"] == only["message"]
        return only["message"]

    assert "must score every case before the launch" in blocker()
    with pytest.raises(Refused, match='is to have the help of "critic"'):
        passes.start(make_judge(scale(2), name="another"), study, by=by)
    judging = judged(judge, study, spending=Spending(token_budget=1))
    assert "Retry the rest" in blocker()
    passes.retry(judging, by=by, spending=Spending())
    assert "Wait for it" in blocker()
    wait(judging.batch)
    assert "2 failures in 64 tries" in api.get("/studies/helped/draft")["warnings"][-1]
    change(study, instructions="Be kind.")
    assert "earlier scores do not count" in blocker()
    change(study, instructions="", raters=2)
    launch(study, by=by)
    api.post(f"/judgings/{judging}/retry", {}, status=409)

    JudgeScore.objects.filter(pk=judging.scores.first().pk).update(answers={"points": 2})
    close(study, by=by)
    with pytest.raises(Refused, match="scores differ from those at launch"):
        unblind(study, by=by)
    drafts.delete(study)
    assert not JudgeScore.objects.exists() and not Job.objects.exists()


@pytest.mark.parametrize(
    ("question", "answer", "value"),
    [
        ({"kind": "checklist", "items_from": "criteria"}, {"c1": True, "c2": False, "c3": True}, 0.125),
        (
            {"kind": "spans", "cap": 25, "severities": {"major": 5}},
            [{"start": 0, "end": 3, "severity": "major"}],
            5,
        ),
    ],
)
def test_a_judges_answers_are_scored_on_the_case_and_the_text_that_it_got(question, answer, value):
    rubric = Rubric.model_validate(
        {"name": "one", "dimensions": [{"key": "q", "question": "Well?", **question}]}
    )
    criteria = json.dumps([{"question": f"Worth {points}?", "points": points} for points in (5, 3, -4)])
    task = Task("Why?", ["The cat sat."]).of_case(rubric, {"criteria": criteria})
    score = {"case_id": "c", "outputs": [["new", 1]], "task": task.as_json(), "answers": {"q": answer}}
    (row,) = judge_values(rubric, "q", ["c"], [score]).rows
    assert (row.case_id, row.system, row.value) == ("c", "new", value)


@pytest.mark.slow
def test_the_launch_command_spends_no_more_than_it_is_let(model, by, monkeypatch):  # noqa: F811
    monkeypatch.setattr("evalsite.cli.acting.prepare_database", lambda: None)
    monkeypatch.setattr("evalsite.cli.helping_judge._at_a_terminal", lambda: True)
    last = f"Answer {in_committed_order(32)[-1]} "
    model.answer = lambda body: "No." if last in outputs_in(body)[0] else as_the_judge(body)
    study, _ = helped_draft(slug="helped"), make_judge(scale(2))

    def launching(options="", answers=""):
        ended = CliRunner().invoke(main, f"study launch helped {options}", input=answers)
        study.refresh_from_db()
        return ended

    estimate = json.loads(launching("--dry-run --json --input-price 1000000 --output-price 0").stdout)
    assert (estimate["calls"], estimate["cost"]) == (64, estimate["input_tokens"])
    assert launching(answers="n\n").exit_code == 2 and not model.requests

    stopped = launching("--yes --token-budget 1")
    assert (stopped.exit_code, study.state) == (1, "draft") and 0 < len(model.requests) < 64
    assert json.loads(launching("--dry-run --json").stdout)["calls"] == 0
    passes.retry(judging := Judging.objects.get(), by=by, spending=Spending())
    declined = launching(answers="n\n")
    assert (declined.exit_code, study.state) == (1, "draft") and f"judge retry {judging}" in declined.stderr
    assert (launching(answers="y\n").exit_code, study.state) == (0, "rating")

    plain = make_draft(slug="plain")
    assert CliRunner().invoke(main, "study launch plain --dry-run").exit_code == 2
    plain.refresh_from_db()
    assert plain.state == "draft"


def test_an_account_that_may_not_spend_starts_no_judge(model, by):  # noqa: F811
    person = add_person("colleague", by=by)
    helped_draft(slug="helped", by=person)
    make_judge(scale(2), by=person)
    refusal = Api(person).post("/judgings", {"judge": "critic", "study": "helped"}, status=400)
    assert "may not call model providers" in refusal["detail"] and not model.requests


def test_help_that_could_not_be_trusted_is_refused_with_the_reason(by, tmp_path):
    counts = Rubric.model_validate(
        {"name": "counts", "dimensions": [{"key": "n", "kind": "count", "question": "How many?"}]}
    )
    for choices, cause in (
        ({"stopping": "early"}, "cannot also stop early"),
        ({"margin": 0.2}, "no safe test of a margin"),
        ({"judge_assist": {"judge": "critic", "cases": 29}}, "at least 30 cases"),
        ({"rubric": counts}, "needs a primary outcome with bounds"),
    ):
        with pytest.raises(Refused, match=cause):
            helped_draft(**choices)
    for choices, cause in (
        ({"sample": 30}, "they are to rate 30, and the study has 30"),
        ({"rubric": PAIRWISE, "systems": ("old", "new", "newer"), "pairs": 2}, "in about 20 cases"),
    ):
        with pytest.raises(Refused, match=cause):
            launch(helped_draft(**choices), by=by)
    with pytest.raises(Refused, match="this study holds sound"):
        media_draft(tmp_path, output=clip, **HELP)
