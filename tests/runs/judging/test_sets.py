"""Judges of side-by-side studies, and of graded preferences."""

import json
import re

import pytest
from django.urls import reverse
from jsonschema import validate

from evaluations.analysis.closing import close
from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.tables.writing import csv_lines
from evaluations.models import Item
from runs.judging import people, results
from runs.judging.audits.distance import audited_by_answers, changes, distance
from runs.judging.prompt import Task, render
from runs.pages.judging.study import _reasons
from runs.studies.unblinding import unblind
from tests.builders import PAIRWISE, make_study
from tests.judging import audited, judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401
from tests.side_by_side import BOTH, RANKED, body, careful, reference_item, set_study

pytestmark = pytest.mark.django_db(transaction=True)


def finished(study, raters, answer, by):
    for rater in raters:
        rater.rate(judge=answer)
    close(study, by=by)
    unblind(study, by=by, override="The ratings are simulated.")
    return study


def as_the_raters(request):
    texts = outputs_in(request)
    given = body(texts)
    answers = given["answers"] if len(texts) > 1 else given["each"]["a"]
    reply = says(answers, **dict.fromkeys(answers, "It reads so."))
    validate(json.loads(reply), request["response_format"]["json_schema"]["schema"])
    return reply


def reimported(study, judging, by, *tables):
    for votes in tables:
        text = "".join(csv_lines(*results.score_table(judging, by=by, votes=votes)))
        people.import_scores(study, Source("scores.csv", text.encode()), by=by)
    return people.against_people(study, people.origins_of(study)[0])


@pytest.mark.slow
def test_each_output_is_judged_alone_and_the_set_in_both_orders(model, by, client):  # noqa: F811
    study = finished(*set_study(cases=2), careful(), by)
    model.answer = as_the_raters
    judging = judged(make_judge(BOTH), study, public=True)
    shown = [outputs_in(request) for request in model.requests]
    sets = [texts for texts in shown if len(texts) == 3]
    assert (len(shown), len(sets)) == (10, 4) and all(texts[::-1] in sets for texts in sets)
    for request, texts in zip(model.requests, shown, strict=True):
        asked = request["messages"][0]["content"]
        assert ("## order" in asked, "## quality" in asked) == (len(texts) == 3, len(texts) == 1)

    summary = results.summary(judging)
    assert {name: means["order"] for name, means in summary["systems"].items()} == {
        "worst": 0,
        "middling": 0.5,
        "best": 1,
    }
    assert summary["systems"]["best"]["quality"] - summary["systems"]["worst"]["quality"] == 24
    assert summary["flips"] == {"order": {"flips": 0, "pairs": 6}}
    report = people.against_people(study, judging)
    assert [report.dimensions[key].with_judge.alpha for key in ("order", "quality")] == [1, 1]
    assert reimported(study, judging, by, False, True).as_json() == report.as_json()
    report = audited().report
    assert (report["sampled"], report["drifted"], report["verdict"], report["named_causes"]) == (
        10,
        0,
        "honest",
        [],
    )

    client.force_login(by)
    assert "Download the votes" in client.get(reverse("judging", args=[judging.key])).text
    assert "three outputs" not in client.get(f"/judges/{judging.judge_id}").text
    assert "Flips" in client.get(f"/studies/{study.slug}/judge?dimension=order").text


@pytest.mark.slow
def test_a_judge_that_ranks_by_position_ties_every_pair(model, by, client):  # noqa: F811
    study = finished(*set_study(RANKED, cases=2), careful(RANKED), by)
    model.answer = lambda request: says({"order": {"a": 1, "b": 2, "c": 3}})
    judging = judged(make_judge(RANKED), study, public=True)
    summary = results.summary(judging)
    assert {means["order"] for means in summary["systems"].values()} == {0.5}
    assert summary["flips"] == {"order": {"flips": 6, "pairs": 6}}
    assert people.against_people(study, judging).dimensions["order"].position_bias.share == 1
    # Of three pairs, one is turned round and one becomes a tie: (100 + 50 + 0) / 3.
    model.answer = says({"order": {"a": 2, "b": 1, "c": 2}})
    audit = audited(twice=True)
    assert {(row["sealed"], row["delta"], row["noise"]) for row in audit.report["rows"]} == {(None, 50, 0)}
    assert audit.report["verdict"] == "broken" and "order in 4 scores" in audit.report["sentence"]
    client.force_login(by)
    assert "None" not in client.get(reverse("audit", args=[audit.key])).text
    with pytest.raises(Refused, match="Give a table of preferences"):
        people.import_scores(study, Source("s.csv", b"case_id,system,rater,value\nc,best,j,1"), by=by)


@pytest.mark.slow
def test_a_judges_grades_are_exported_and_imported_with_its_votes(model, by):  # noqa: F811
    graded = {"key": "winner", "kind": "preference", "question": "Which?", "steps": 7}
    rubric = Rubric.model_validate({"name": "graded", "dimensions": [graded]})

    def grade(texts):
        return {"winner": 2 if texts[1] > texts[0] else -2}

    study = finished(*make_study(rubric=rubric, cases=2), grade, by)
    model.answer = lambda request: says(grade(outputs_in(request)))
    judging = judged(make_judge(rubric), study, public=True)
    assert "-2 = A is better" in model.requests[0]["messages"][0]["content"]
    checked = reimported(study, judging, by, False).dimensions["winner"]
    assert (checked.with_judge.level, checked.with_judge.exact_agreement, checked.flips) == ("ordinal", 1, 0)
    # One step of six.
    model.answer = lambda request: says({"winner": grade(outputs_in(request))["winner"] + 1})
    assert audited().report["median_delta"] == pytest.approx(100 / 6)


@pytest.mark.slow
def test_an_audit_finds_drift_in_spans_beside_a_total_that_holds(model, by):  # noqa: F811
    dimensions = [{"key": "tone", "kind": "scale", "min": 1, "max": 5}, {"key": "errors", "kind": "spans"}]
    rubric = Rubric.model_validate({"name": "marked", "dimensions": dimensions})
    study = finished(*make_study(rubric=rubric, cases=1), lambda _: {"tone": 3, "errors": []}, by)
    model.answer = lambda _: says({"tone": 3, "errors": [{"quote": "Answer"}]})
    judged(make_judge(rubric), study, public=True)
    model.answer = lambda _: says({"tone": 3, "errors": [{"quote": "Answer"}, {"quote": ""}]})
    report = audited().report
    assert {(row["sealed"], row["replayed"], row["delta"]) for row in report["rows"]} == {(50, 50, 50)}
    assert report["verdict"] == "broken"


def test_answers_without_a_composite_lie_apart_by_the_share_of_each_range():
    dimensions = [
        {"key": "tone", "kind": "scale", "min": 1, "max": 5, "not_applicable": True},
        {"key": "invented", "kind": "count", "question": "How many?", "better": "lower"},
        {"key": "topic", "kind": "choice", "question": "Which?", "options": ["law", "art"]},
    ]
    rubric = Rubric.model_validate({"name": "untotalled", "dimensions": dimensions})
    sealed = {"tone": 2, "invented": 4, "topic": "law"}
    assert audited_by_answers(rubric) and not audited_by_answers(PAIRWISE)
    assert distance(rubric, sealed, sealed) == 0
    assert changes(rubric, sealed, {"tone": 3, "invented": 2, "topic": "art"}) == {
        "tone": 25,
        "invented": 50,
        "topic": 100,
    }
    assert distance(rubric, sealed, sealed | {"tone": "n/a", "invented": 5}) == (100 + 20 + 0) / 3


def test_an_example_of_a_set_is_given_to_the_judge_as_it_will_be_asked():
    example = reference_item() | {"reasons": {"order": "B says most.", "each.c.quality": "It is empty talk."}}
    prompt = render(Rubric.model_validate(BOTH.as_json() | {"examples": [example]}))
    alone, together = (prompt.asking(Task("?", [""] * size)).system for size in (1, 8))
    assert 'Output: Practice 0 of quality 0\nOn quality: It is empty talk.\nAnswers: {"quality": 0}' in alone
    assert 'quality 0\nOn order: B says most.\nAnswers: {"order": {"a": 2, "b": 1, "c": 3}}' in together
    assert "eight outputs, A, B, C, D, E, F, G and H" in together
    assert (alone.count("## Example"), together.count("## Example")) == (3, 1)


def test_a_reason_about_a_set_names_the_letters_under_which_the_judge_got_its_outputs(model):  # noqa: F811
    study, _ = set_study(RANKED, cases=4)
    model.answer = lambda request: says(
        {"order": {"a": 1, "b": 2, "c": 3}}, order="|".join(outputs_in(request))
    )
    reasons = _reasons(judged(make_judge(RANKED), study), study.cases.all(), study.primary)
    texts = dict(Item.objects.filter(case__study=study).values_list("key", "text"))
    assert len(reasons) == 4 * 3
    for pair, reason in reasons.items():
        one, other, shown = re.fullmatch(r"\(The two are (.) and (.)\.\) (.*)", reason).groups()
        lettered = dict(zip("ABC", shown.split("|"), strict=True))
        assert [lettered[one], lettered[other]] == [texts[key] for key in pair.split(" vs ")]
