"""Studies with error spans, from the raters' API to the results, exports and bundle."""

import csv
import io
import json
from collections import Counter, defaultdict

import pytest
from django.utils.html import strip_tags

from evaluations.accounts import add_person
from evaluations.analysis.agreement import study_agreement
from evaluations.analysis.exports import exports
from evaluations.analysis.quality import rater_reports
from evaluations.analysis.results import results_json
from evaluations.core import compare
from evaluations.core.errors import Refused
from evaluations.core.records import OutputRow
from evaluations.core.results.of_tables import table_comparison
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.sets import joined
from evaluations.models import Rating
from evaluations.rating import calibration
from runs.judging.results import score_table
from runs.models import Key
from runs.publishing.bundles.replicating import replicate
from runs.studies.launch import launch
from runs.studies.roles import add_member
from tests.api_client import Api
from tests.builders import make_draft, make_study
from tests.bundling import bundled, edited, failures, packed, unpacked
from tests.exported import exported, finish, rows, table
from tests.judging import judged, make_judge, outputs_in, says
from tests.mock_model import model  # noqa: F401
from tests.public_data import data_set, expected

ERRORS = {
    "key": "errors",
    "kind": "spans",
    "categories": ["accuracy/omission", "accuracy/wrong", "fluency/punctuation"],
    "severities": {"minor": 1, "major": 5},
    "weights": {"fluency/punctuation": {"minor": 0.1}},
}
FAULTS = {"=<b>wrong": ("accuracy/wrong", "major"), "!!": ("fluency/punctuation", "minor")}
LEFT_OUT = {"start": None, "end": None, "category": "accuracy/omission", "severity": "minor"}


def marking(*dimensions, **more):
    return Rubric.model_validate({"name": "marking", "dimensions": dimensions, **more})


def text(case, system):
    """The old system makes both faults, and the new one only the lighter, in every second case."""
    return f"😀 Answer {case} is {'=<b>wrong here!!' if system == 0 else 'right' + '!!' * (case % 2)}"


def faults_in(output):
    return [
        {"start": at, "end": at + len(fault), "category": category, "severity": severity}
        for fault, (category, severity) in FAULTS.items()
        if (at := output.find(fault)) >= 0
    ]


def body(outputs, marks=faults_in):
    each = {place: {"errors": marks(output)} for place, output in zip("ab", outputs, strict=False)}
    return {"answers": each["a"]} if len(outputs) == 1 else {"answers": {}, "each": each}


def answering(marks=faults_in):
    return lambda outputs: joined(**body(outputs, marks))


def reference(design, prompt):
    outputs = [text(8, 0), text(9, 1)][: 2 if design == "side_by_side" else 1]
    return {"prompt": prompt, **body(outputs)} | (
        {"outputs": outputs} if outputs[1:] else {"output": outputs[0]}
    )


def mqm_study():
    """Each seat sends what one of an output's three translators marked."""

    def read(name):
        with (data_set("mqm") / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    ids = {row["case_id"]: f"TC-{n:03d}" for n, row in enumerate(read("cases.csv"), 1)}
    given, categories = defaultdict(dict), set()
    for row in read("spans.csv"):
        spans = given[ids[row["case_id"]], row["system"]].setdefault(row["rater"], [])
        if row["severity"] != "No-error":
            offsets = {end: int(row[end]) if row[end] else None for end in ("start", "end")}
            spans.append(offsets | {"category": row["category"], "severity": row["severity"]})
            categories.add(row["category"])
    weights = {"Fluency/Punctuation": {"Minor": 0.1}, "Non-translation!": {"Minor": 25, "Major": 25}}
    errors = ERRORS | {
        "categories": sorted(categories),
        "severities": {"Minor": 1, "Major": 5},
        "weights": weights,
    }
    outputs = [OutputRow(ids[row["case_id"]], row["system"], row["output"]) for row in read("outputs.csv")]
    study, raters = make_study(rubric=marking(errors), cases=len(ids), rows=outputs)
    # Some translations are the same to the letter, so only the key tells whose marks belong to an item.
    path = ("item__places__unit__assignments__key", "output__case__case_id", "system")
    origins = {key: (case, system) for key, case, system in Key.objects.values_list(*path)}
    for seat, rater in enumerate(raters):
        for key in rater.seat.assignments.order_by("position").values_list("key", flat=True):
            assert rater.next().json()["assignment"] == key
            reply = rater.put(key, answers={"errors": list(given[origins[key]].values())[seat]})
            assert reply.status_code == 200, reply.json()
    return study


@pytest.mark.slow
def test_translators_spans_give_the_published_penalties(by, coordinator):
    study, wanted = mqm_study(), expected("mqm")
    finish(study, by)
    results = results_json(study)
    errors = results["dimensions"]["errors"]
    penalties = {name: system["mean"] for name, system in errors["systems"].items()}
    assert penalties == pytest.approx(wanted["mean_penalty"], abs=1e-6)
    page = coordinator.get(f"/studies/{study.slug}/results").text
    first = sorted(penalties, key=lambda name: page.index(f'<th scope="row">{name}'))
    assert first == ["ONLINE-W", "refA", "ONLINE-Y", "NLLB_MBR_BLEU"]
    tallies = {
        name: system["all"]["marks"] | {"No-error": system["unmarked"]}
        for name, system in results["spans"]["errors"].items()
    }
    assert tallies == wanted["errors_by_severity"]
    assert len(rows(study, "spans.csv")) == wanted["counts"]["rows"] - wanted["counts"]["no_error_rows"]
    assert failures(bundled(study)) == {}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("design", ["rubric", "side_by_side"])
@pytest.mark.slow
def test_spans_go_through_a_whole_study(design, by, coordinator, model):  # noqa: F811
    def careless(output):
        return [LEFT_OUT] * 9 if "Answer 1 is =" in output or "Answer 8" in output else faults_in(output)

    rubric = marking(ERRORS, examples=[reference(design, "Example?")])
    study, raters = make_study(
        design=design,
        rubric=rubric,
        text=text,
        baseline="old",
        calibration={"items": [reference(design, "Practice?")]},
        attention_checks=[reference(design, "Reading?")],
        adjudication={"distance": 2, "results": "adjudicated"},
    )
    for rater in raters:
        step = calibration.current_step(rater.seat)
        calibration.answer_step(rater.seat, step.number, step.item.reference)

    work = raters[0].next().json()
    outputs = [output["text"] for output in work["outputs"]]
    for unfit in ({"start": 0, "end": len(outputs[0]) + 1}, {"category": "style"}):
        sent = body(outputs, lambda output, unfit=unfit: [LEFT_OUT | unfit] * (output == outputs[0]))
        refusal = raters[0].put(work["assignment"], **sent)
        assert refusal.status_code == 400 and not Rating.objects.exists()
        assert list(refusal.json()["fields"]) == ["errors" if design == "rubric" else "each.a.errors"]

    for rater, marks in zip(raters, [faults_in, faults_in, careless], strict=True):
        rater.rate(judge=answering(marks))
    assert [any("attention check" in c for c in r.concerns) for r in rater_reports(study)] == [
        False,
        False,
        True,
    ]

    add_member(study, arbiter := add_person("arbiter", by=by), "adjudicator", by=by)
    api, path = Api(arbiter), f"/studies/{study.slug}/disputes"
    (dispute,) = api.all(path)
    assert dispute["distance"] == 3.9
    outputs = [output["text"] for output in api.get(f"{path}/{dispute['unit']}")["outputs"]]
    api.put(f"{path}/{dispute['unit']}/ruling", body(outputs))

    # While blind, nothing that a coordinator can fetch depends on where a mark lies.
    blind = {name: exported(study, name) for name in exports(study)}
    assert "spans.csv" not in blind and not any(
        b"wrong here" in data or b"=<b>" in data for data in blind.values()
    )
    kept = list(Rating.objects.all())
    for rating in Rating.objects.all():
        rating.answers = json.loads(json.dumps(rating.answers).replace('"start": 14', '"start": 15'))
        rating.save()
    assert [r.answers for r in Rating.objects.all()] != [r.answers for r in kept]
    assert {name: exported(study, name) for name in blind} == blind
    Rating.objects.bulk_update(kept, ["answers"])

    def quoting(request):
        (output,) = outputs_in(request)
        quotes = [{"quote": q, "category": c, "severity": s} for q, (c, s) in FAULTS.items() if q in output]
        return says({"errors": quotes})

    model.answer = quoting
    judging = judged(make_judge(rubric), study)
    finish(study, by)

    for page in ("", "/raters", "/raters/r03", "/agreement", "/results", "/cases", "/judge", "/report"):
        assert coordinator.get(f"/studies/{study.slug}{page}").status_code == 200, page
    results = results_json(study)
    (pair,) = results["dimensions"]["errors"]["pairs"]
    assert (pair["difference"], pair["winner"]) == (pytest.approx(0.05 - 5.1), "new")
    assert results["spans"]["errors"]["new"] == {
        "ratings": 12,
        "unmarked": 6,
        "all": {"marks": {"minor": 6}, "weight": pytest.approx(0.05)},
        "categories": {"fluency/punctuation": {"marks": {"minor": 6}, "weight": pytest.approx(0.05)}},
    }
    assert results["spans"]["errors"]["old"]["all"]["marks"] == {"major": 12, "minor": 12}
    compared = table_comparison(table(study, "ratings.csv"), baseline="old").dimensions["errors"]
    assert compared.pairs[0].difference == pytest.approx(0.05 - (11 * 5.1 + 9) / 12)

    spans = rows(study, "spans.csv")
    assert ",".join(spans[0]).startswith("case_id,system,rater,dimension,start,end,text,category,severity,")
    assert Counter((row["system"], row["start"], row["text"], row["weight"]) for row in spans) == {
        ("old", "14", "'=<b>wrong", "5"): 11,
        ("old", "28", "!!", "0.1"): 11,
        ("old", "", "", "1"): 9,
        ("new", "19", "!!", "0.1"): 6,
    }
    ruled = [
        (row["case_id"], row["text"]) for row in rows(study, "ruled_spans.csv") if row["system"] == "old"
    ]
    assert ruled == [("TC-001", "'=<b>wrong"), ("TC-001", "!!")]
    columns, scores = score_table(judging, by=by)
    scores = [dict(zip(columns, row, strict=True)) for row in scores]
    assert compare(scores, baseline="old").dimensions["errors"].pairs[0].winner == "new"
    assert sum("“=<b>wrong” (accuracy/wrong, major); “!!”" in str(row) for row in scores) == 4

    page = coordinator.get(f"/studies/{study.slug}/cases/{study.cases.get(case__case_id='TC-001').key}").text
    assert '<mark class="shade3">=&lt;b&gt;wrong</mark>' in page and "<b>wrong" not in page
    said = " ".join(strip_tags(page).split())
    assert "r02 (not counted) accuracy/wrong, major Ruling by" in said and "Something left out r03" in said

    data = bundled(study)
    files = unpacked(data)
    assert failures(data) == {} and b"12 <bdi>major</bdi>" in files["report.html"]
    assert "accuracy/wrong, major" in files["documents/rubric-guide.md"].decode()
    fewer = edited(files, "results.json", lambda given: given["spans"]["errors"]["old"].update(unmarked=1))
    assert "spans/errors/old/unmarked" in str(failures(packed(fewer)))
    launch(copy := replicate(io.BytesIO(data), "b.zip", by=by).study, by=by)
    assert copy.rubric.as_json() == rubric.as_json()


def test_agreement_on_words_is_exact_only_once_unblinded(by):
    plain = marking({"key": "errors", "kind": "spans"})
    study, raters = make_study(
        rubric=plain, cases=1, text=lambda *_: "the cat sat on the mat", ratings_per_output=2
    )
    for rater, places in zip(raters, [[(4, 11)], [(5, 7), (19, 22)]], strict=True):
        spans = [{"start": start, "end": end} for start, end in places]
        rater.rate(judge=lambda _, spans=spans: {"errors": spans})
    # 8 of 24 labels are marks, and the raters differ on 4 of 12 words.
    alpha = 1 - 23 * 4 / (8 * 16)
    assert study_agreement(study)["errors"].second.alpha == round(alpha, 2) != alpha
    finish(study, by)
    assert study_agreement(study)["errors"].second.alpha == pytest.approx(alpha)


def test_a_check_whose_marks_cleaning_would_move_stops_the_launch(by):
    outputs = ["So!! It is **bold**\n", "It is **bold**!! So"]
    checks = [{"prompt": "?", "output": output, **body([output])} for output in outputs]
    draft = make_draft(rubric=marking(ERRORS), attention_checks=checks, cleaning={"flatten": True})
    with pytest.raises(Refused, match="marks of attention check 2\\. Write"):
        launch(draft, by=by)
