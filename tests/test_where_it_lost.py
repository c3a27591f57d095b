"""From a result to its cases: their order, filters and slices, and one case's page. The ratings are simulated."""

# ruff: noqa: F811

import csv
import io

import pytest
from playwright.sync_api import expect

from evaluations.accounts import owner
from evaluations.analysis.closing import close
from evaluations.core.content.word_diff import word_diff
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.stats.plain_answer import how_sure, plain_answer
from evaluations.core.stats.results import DimensionComparison, Pair, Rank, SystemMean
from evaluations.models import StoredResults
from runs.studies.unblinding import unblind
from tests.api_client import api  # noqa: F401
from tests.browsing import assert_accessible, sign_in
from tests.builders import PAIRWISE, finished_study, make_study
from tests.judging import judged, like_the_raters, make_judge
from tests.mock_model import model  # noqa: F401

OLD, NEW = [5, 3, 3, 2, 1, 4], [1, 2, 3, 4, 5, 3]
LANGUAGES = ["de", "DE", "en", "en", "en", "fr"]


def scale(better="higher"):
    quality = {"key": "quality", "kind": "scale", "min": 1, "max": 5, "better": better}
    why = {"key": "why", "kind": "text", "optional": True}
    return Rubric.model_validate({"name": better, "dimensions": [quality, why]})


def rated(rubric=None, marks=(OLD, NEW), **choices):
    """Each text ends in its mark. The second rater differs on new's third case, and writes about it."""
    study, raters = make_study(
        **{"slug": "lost", "cases": 6, "raters": 2, "ratings_per_output": 2, "baseline": "old"} | choices,
        rubric=rubric or scale(),
        text=lambda case, system: (
            f"Über answer {case} is a plain one, {'xyz'[system]} {marks[system][case - 1]}"
        ),
        columns=lambda case: {
            "language": LANGUAGES[case - 1],
            "mail": f"{case}@example.org",
            "size": str(case),
        },
    )

    def judge(texts, doubts=False):
        if len(texts) == 2:
            first, second = (int(text[-1]) for text in texts)
            return {"winner": "tie" if first == second else "ab"[first < second]}
        if doubts and "answer 3" in texts[0] and ", y" in texts[0]:
            return {"quality": 1, "why": "It rambles."}
        return {"quality": int(texts[0][-1])}

    raters[0].rate(judge=judge)
    raters[1].rate(judge=lambda texts: judge(texts, doubts=True))
    close(study, by=owner())
    unblind(study, by=owner(), override="A test.")
    return study


def listed(api, query=""):
    return [(int(row["case_id"][-1]), row["difference"]) for row in api.all(f"/studies/lost/cases?{query}")]


def numbers(api, query):
    return [number for number, _ in listed(api, query)]


def test_where_it_lost_most_comes_first_with_ties_by_id_and_each_filter_narrows_that(api):
    rated()
    assert listed(api) == [(1, -4), (2, -1), (3, -1), (6, -1), (4, 2), (5, 4)]
    assert listed(api, "system=old")[:2] == [(5, -4), (4, -2)]
    for query, wanted in {
        "order=best": [5, 4, 2, 3, 6, 1],
        "order=id": [1, 2, 3, 4, 5, 6],
        "where=language=de": [1, 2],
        "where=domain=domain 0&answer=3": [6],
        "answer=1": [1, 3],
        "disagreement=1": [3],
        "comments=true": [3],
        "search=RAMBLES": [3],
        "search=über ANSWER 4": [4],
        "search=question 5": [5],
        "search=tc-002": [2],
        "search=%25": [],
    }.items():
        assert numbers(api, query) == wanted, query


def test_a_name_that_the_study_lacks_is_refused_with_those_that_it_has(api, coordinator):
    rated()
    for query, known in {
        "system=nwe": '"new"',
        "question=q": '"quality"',
        "where=mail=1@example.org": "language=de",
    }.items():
        (told,) = api.get(f"/studies/lost/cases?{query}", status=400)["fields"].values()
        assert known in told
        page = coordinator.get(f"/studies/lost/cases?{query}&order=best").text
        assert "This study has no" in page and page.index("TC-005") < page.index("TC-001")


def test_where_lower_is_better_the_largest_rise_is_the_worst(api):
    rated(scale("lower"), primary="quality")
    assert listed(api)[:2] == [(5, 4), (4, 2)]
    assert list(api.get("/studies/lost/results?by=language")["by"]["language"]) == ["en", "fr", "de"]


def test_an_option_with_points_goes_by_its_label(api, coordinator):
    options = [{"key": "k1", "label": "Poor", "points": 0}, {"key": "k2", "label": "Fine", "points": 2}]
    verdict = {"key": "verdict", "kind": "choice", "options": options}
    study, raters = make_study(
        slug="lost",
        cases=2,
        baseline="old",
        rubric=Rubric.model_validate({"name": "verdict", "dimensions": [verdict]}),
        text=lambda case, system: f"Answer {case}, {'xy'[system]} {2 - (case == 2 and system)}",
    )
    for rater in raters:
        rater.rate(judge=lambda texts: {"verdict": f"k{texts[0][-1]}"})
    close(study, by=owner())
    unblind(study, by=owner(), override="A test.")
    assert listed(api, "question=verdict&answer=poor") == [(2, -2)]
    page = coordinator.get(f"/studies/lost/cases/{study.cases.get(case__case_id='TC-002').key}").text
    assert "Poor (0)" in page and "Fine (2)" in page


def test_votes_give_each_case_its_lean(api):
    rated(PAIRWISE, design="pairwise")
    assert listed(api) == [(1, -1), (2, -1), (6, -1), (3, 0), (4, 1), (5, 1)]
    assert (numbers(api, "answer=a tie"), numbers(api, "disagreement=1")) == ([3], [])


def test_of_three_systems_each_stands_against_the_baseline_or_else_the_others(api):
    three = {"systems": ("old", "new", "third"), "marks": (OLD, NEW, [2] * 6)}
    rated(**three)
    rows = api.all("/studies/lost/cases")
    assert [tuple(row.values()) for row in rows[:2]] == [("TC-001", "new", -4), ("TC-001", "third", -3)]
    assert len(rows) == 12
    rated(**three, slug="even", baseline="")
    assert api.all("/studies/even/cases?system=new")[0]["difference"] == 1 - (5 + 2) / 2


def test_slices_of_any_column_add_up_to_the_difference(api):
    rated()
    results = api.get("/studies/lost/results?by=Language&by=size&by=mail")
    own = {
        value: (each["cases"], each["pairs"][0]["difference"])
        for value, each in results["by"]["language"].items()
    }
    assert list(own.items()) == [("de", (2, -2.5)), ("fr", (1, -1)), ("en", (3, pytest.approx(5 / 3)))]
    assert results["by"]["size"]["up to 2.25"]["cases"] == 2
    for column in results["by"].values():
        assert sum(each["pairs"][0]["contribution"] for each in column.values()) == pytest.approx(-1 / 6)
    assert "language" in api.get("/studies/lost/results?by=tongue", status=400)["fields"]["by"]
    assert "by" not in api.get("/studies/lost/results")


def test_results_of_an_older_form_get_their_cases_when_they_are_computed_again(api):
    rated()
    before = listed(api)
    StoredResults.objects.update(version=1)
    assert listed(api) == before


def test_the_filtered_cases_are_a_cases_file(api, coordinator):
    rated()
    data = api.get("/studies/lost/cases.csv?where=language=de")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert [(row["case_id"], row["prompt"], row["mail"]) for row in rows] == [
        ("TC-001", "Question 1?", "1@example.org"),
        ("TC-002", "Question 2?", "2@example.org"),
    ]
    assert coordinator.get("/studies/lost/cases.csv?where=language=de").getvalue() == data


@pytest.mark.parametrize("pairwise", [False, True])
@pytest.mark.slow
def test_a_case_shows_what_a_judge_said_of_it_alone(transactional_db, coordinator, model, pairwise):
    model.answer = like_the_raters
    study = finished_study(cases=2, **({"rubric": PAIRWISE, "design": "pairwise"} if pairwise else {}))
    judged(make_judge(study.rubric), study)
    page = coordinator.get(f"/studies/{study.slug}/cases/{study.cases.first().key}").text
    table = page.partition("What model judges said")[2]
    assert table.count("It reads that way.") == 2
    assert table.count("<bdi>new</bdi>") == (2 if pairwise else 0)


def test_a_diff_is_drawn_only_where_texts_are_close():
    assert word_diff("The cat sat on the mat", "The cat lay on the mat today") == [
        ("same", "The cat "),
        ("removed", "sat "),
        ("added", "lay "),
        ("same", "on the mat "),
        ("added", "today "),
    ]
    assert word_diff("The cat sat on the mat", "A dog ran off") == word_diff("The same", "The  same") == []


def compared(*pairs, **more):
    names = dict.fromkeys(name for pair in pairs for name in (pair.b, pair.a))
    return DimensionComparison({name: SystemMean(-n, 9) for n, name in enumerate(names)}, pairs, **more)


def pair(a, b, difference, p, **more):
    reach = abs(difference) * (0.5 if p < 0.05 else 2)
    return Pair(a, b, difference, difference - reach, difference + reach, p, p, **more)


@pytest.mark.parametrize(
    ("comparison", "answer", "sure"),
    [
        (compared(pair("a", "b", 1, 0.0001)), "b is better than a.", "Very sure"),
        (compared(pair("a", "b", 1, 0.0001, fragile=True)), "b is better than a.", "Fairly sure"),
        (compared(pair("a", "b", 0, 1)), "There is no clear winner between b and a.", "in nearly all such"),
        (compared(pair("a", "b", 1, 0.03, better="lower"), baseline="a"), "b is worse than a.", "3 of 100"),
        (
            compared(pair("a", "b", 1, 0.4), baseline="a"),
            "There is no clear winner between b and a.",
            "40 of 100",
        ),
        (
            compared(pair("a", "b", 1, 0.01), pair("a", "c", 1, 0.4), baseline="a"),
            "b is better than a; c is not clearly better or worse than a.",
            "at most 5 of 100",
        ),
        (
            compared(pair("a", "b", 1, 0.01), pair("c", "b", 1, 0.01), pair("a", "c", 1, 0.4)),
            "b is the best of the 3 systems.",
            "Fairly sure",
        ),
        (
            compared(pair("a", "b", 0.1, 0.4, margin="within"), margin=0.5),
            "b is no worse than a, within the margin.",
            "would pass in at most 5 of 100",
        ),
        (
            compared(pair("a", "b", -2, 0.01, margin="worse"), margin=0.5),
            "b is worse than a, by more than the margin.",
            "called worse in at most 5 of 100",
        ),
        (
            compared(pair("a", "b", -0.4, 0.4, margin="inconclusive"), margin=0.5),
            "There are too few cases to say whether b is no worse than a.",
            "Not sure",
        ),
        (
            compared(pair("a", "b", 1, 0.4), pair("a", "c", -1, 0.4), baseline="a"),
            "b and c are not clearly better or worse than a.",
            "could be chance",
        ),
        (
            compared(
                *(pair(a, b, 1, 0.06) for a, b in ("ab", "cb", "ac")),
                ranking=tuple(
                    Rank(name, 0, None, None, ahead_of=ahead)
                    for name, ahead in (("b", ("a", "c")), ("a", ()), ("c", ()))
                ),
            ),
            "b is the best of the 3 systems.",
            "Fairly sure",
        ),
    ],
)
def test_the_answer_is_one_plain_sentence(comparison, answer, sure):
    assert plain_answer(comparison) == answer and sure in how_sure(comparison)


def test_two_clicks_lead_from_the_results_to_the_worst_case_and_keys_go_on_from_there(page):
    rated()
    sign_in(page)
    page.goto("/studies/lost/results")
    expect(page.locator(".answer")).to_have_text("There is no clear winner between old and new.")
    examples = [*(f"Question {n}?" for n in (1, 2, 3, 5, 4)), "domain: domain 1"]
    expect(page.locator(".examples li > a")).to_have_text(examples)
    assert_accessible(page)
    page.get_by_role("link", name="All cases, worst first").click()
    assert_accessible(page)
    page.locator("[data-case]").first.click()
    expect(page.get_by_role("heading", name="TC-001")).to_be_visible()
    expect(page.locator(".changes ins")).to_have_text("y 1")
    assert_accessible(page)

    page.keyboard.press("l")
    page.get_by_label("Kind of case").select_option("language=en")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("status")).to_contain_text("3 cases of 6")
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    for key, shown in (("j", "TC-004"), ("l", "TC-005")):
        expect(page.get_by_role("heading", name=shown)).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press(key)
    expect(page.locator("[data-case]:focus")).to_have_text("TC-005")
    expect(page.get_by_label("Kind of case")).to_have_value("language=en")

    page.get_by_role("link", name="Slices").click()
    assert_accessible(page)
    page.get_by_role("link", name="language: fr").click()
    expect(page.locator("[data-case]")).to_have_text(["TC-006"])
    page.locator("[data-case]").click()
    page.get_by_role("link", name="domain: domain 0").click()
    expect(page.locator("[data-case]")).to_have_text(["TC-002", "TC-006", "TC-004"])


def test_the_commands_list_slice_and_share_the_demo(installation, tmp_path):
    with installation.serving("--demo"):
        slug = "demo-finished"
    results = installation.json("study", "results", slug, "--by", "domain")
    pair = results["dimensions"][results["primary"]]["pairs"][0]
    cases = installation.json("study", "cases", slug, "--system", pair["b"], "--out", tmp_path / "hard.csv")[
        "cases"
    ]
    differences = [case["difference"] for case in cases]
    assert differences == sorted(differences) and sum(differences) / len(cases) == pytest.approx(
        pair["difference"]
    )
    assert sum(each["cases"] for each in results["by"]["domain"].values()) == len(cases)
    assert cases[0]["case_id"] in (tmp_path / "hard.csv").read_text("utf-8-sig")
    assert "stands out" in installation.run("study", "results", slug, "--by", "domain").stdout
    assert "simulated" in installation.run("study", "cases", slug).stdout
    assert "/shared/" in installation.json("study", "share", slug)["url"]
    assert installation.json("study", "share", slug, "--revoke")["url"] is None
