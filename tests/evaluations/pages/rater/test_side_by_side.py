"""Several outputs on one screen, and the questions that compare them, in Chromium."""

import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from evaluations.analysis.closing import close
from evaluations.analysis.exports import export_blocks
from evaluations.analysis.results import results_of
from evaluations.core.content.parts import plain_text
from evaluations.core.reading.source import Source
from evaluations.core.results.of_tables import table_comparison
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.sets import as_sent, joined
from evaluations.core.tables.judgements import read_judgements
from evaluations.models import Adjudication, Rating, RubricVersion
from evaluations.rating import work
from evaluations.rubrics import store_rubric
from runs.studies.drafts import settings_of
from runs.studies.unblinding import unblind
from tests.browsing import assert_accessible, sign_in
from tests.builders import make_draft, make_study
from tests.bundling import bundled, failures
from tests.evaluations.pages.rater.driving import at, begin, form, go_on, stored
from tests.evaluations.pages.rater.test_adjudicating import adjudicator_of, first_dispute
from tests.side_by_side import BOTH, ORDER, SCORED, body, reference_item, set_study

PARAGRAPH = (
    "The answer weighs what the plan would cost against what it would save, and names its sources. " * 5
)
TONE = {"key": "tone", "kind": "scale", "question": "How fitting is the tone?", "min": 1, "max": 5}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


def long_text(case, system):
    return f"Answer {case}\n\n" + f"{PARAGRAPH}\n\n" * (3 + system % 3) + f"It is of quality {system}"


def rubric_of(*dimensions, **more):
    return Rubric.model_validate({"name": "sample", "dimensions": dimensions, **more})


def test_four_long_outputs_are_scored_and_ranked_by_keyboard(page):
    _, (rater, *_) = set_study(
        systems="wxyz", cases=2, text=long_text, calibration={"items": [reference_item()], "pass_mark": 0.5}
    )
    begin(page, rater)
    at(page, "Practice item 1 of 1")
    page.keyboard.type("12" + "24" + "90" + "312")
    go_on(page)
    expect(page.locator("[data-place=c] .feedback.wrong")).to_have_text(re.compile("The reference is 0"))
    expect(page.locator(".answering .feedback.wrong")).to_contain_text("The reference is B > A > C")
    assert_accessible(page)
    go_on(page)

    at(page, "Item 1 of 2")
    texts = [output.bounding_box() for output in page.locator("#work .output .prose").all()]
    assert len({box["y"] for box in texts}) == 1 and min(box["width"] for box in texts) > 300
    for question in page.locator("#work .question").all():
        expect(question).to_be_in_viewport(ratio=1)
    assert page.locator(".asking").first.bounding_box()["y"] - texts[0]["y"] > 300
    covered_from = page.locator(".asking").first.bounding_box()["y"]
    page.keyboard.press("Space")
    heading = page.get_by_role("heading", name="Output A").bounding_box()
    assert 200 < page.evaluate("scrollY") < covered_from - heading["y"] - heading["height"]
    page.keyboard.type("80" + "35" + "50" + "20" + "14")
    page.keyboard.press("Backspace")
    page.keyboard.type("3")
    page.reload()
    half = {f"each.{place}.quality": n for place, n in zip("abcd", ("80", "35", "50", "20"), strict=True)}
    assert form(page) == half | {"order.a": "1", "order.b": "3"}
    go_on(page)
    expect(page.locator(".missing")).to_have_count(1)
    assert_accessible(page)
    page.keyboard.type("13")
    go_on(page)
    each = {"a": {"quality": 80}, "b": {"quality": 35}, "c": {"quality": 50}, "d": {"quality": 20}}
    sent = {"answers": {"order": {"a": 1, "b": 3, "c": 1, "d": 3}}, "each": each}
    assert as_sent(stored(page, 1)[0].answers) == sent

    at(page, "Item 2 of 2")
    assert form(page) == {}
    page.keyboard.press("[")
    at(page, "Item 1 of 2")
    expect(page.locator("#work [data-standing]")).to_have_text("Rated")
    assert half.items() < form(page).items()
    page.keyboard.type("81")
    expect(page.locator("#work [data-standing]")).to_have_text("Unsaved changes")
    # Another tab changes only an answer about one output.
    each["d"]["quality"] = 21
    assert rater.put(Rating.objects.get().assignment.key, **sent, revision=1).status_code == 200
    go_on(page)
    page.get_by_role("button", name="Show the saved rating").click()
    assert (half | {"each.d.quality": "21"}).items() < form(page).items()


def test_eight_outputs_are_scored_and_ranked_without_ties_by_touch(page, new_page):
    _, (rater, *_) = set_study(rubric_of(TONE, ORDER | {"ties": False}), "stuvwxyz", cases=2, text=long_text)
    phone = new_page(**PHONE)
    phone.goto(rater.url)
    phone.get_by_role("button", name="Begin").tap()
    for place, tone in zip("abcdefgh", "12345123", strict=True):
        phone.locator(f"[name='each.{place}.tone'][value='{tone}']").tap()
    expect(phone.locator(".places .answered")).to_have_count(8)
    phone.get_by_title("Go to output C").tap()
    expect(phone.get_by_role("heading", name="Output C")).to_be_in_viewport()

    def rank(letter, number):
        phone.get_by_role("radiogroup", name=f"Rank of output {letter}").get_by_label(number).tap()

    for letter, number in zip("ABCDEFGH", "87654322", strict=True):
        rank(letter, number)
    phone.get_by_role("button", name="Save and next").tap()
    expect(phone.locator(".missing")).to_contain_text("G and H share ranks")
    assert phone.evaluate("document.documentElement.scrollWidth") == 375
    assert not Rating.objects.exists()
    rank("H", "1")
    phone.get_by_role("button", name="Save and next").tap()
    saved = as_sent(stored(phone, 1)[0].answers)
    assert saved["answers"] == {"order": dict(zip("abcdefgh", range(8, 0, -1), strict=True))}
    assert [own["tone"] for _, own in sorted(saved["each"].items())] == [1, 2, 3, 4, 5, 1, 2, 3]


def test_a_graded_preference_goes_from_the_editor_by_keyboard_and_touch_to_a_bundle(page, new_page, by):
    asked = [
        {"key": key, "kind": "preference", "question": f"Which is {key}?", "steps": steps}
        for key, steps in (("clearer", 3), ("shorter", 3), ("kinder", 5))
    ]
    version = store_rubric(rubric_of(*asked), by=by)
    sign_in(page)
    page.goto(f"/rubrics/{version.pk}/edit")
    page.get_by_label("Steps").first.select_option("7")
    expect(page.locator("#part-preview")).to_contain_text("A is slightly better")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("in 7 steps")
    study, raters = make_study(
        rubric=RubricVersion.objects.get(pk=version.pk).rubric, cases=3, baseline="old"
    )
    rater = raters[0]
    begin(page, rater)
    page.keyboard.type("2t")
    page.reload()
    assert_accessible(page)
    page.keyboard.type("3")
    go_on(page)
    assert stored(page, 1)[0].answers == {"clearer": -2, "shorter": "tie", "kinder": 0}
    phone = new_page(**PHONE)
    phone.goto(rater.url)
    for key, words in (("clearer", "B is slightly better"), ("shorter", "A"), ("kinder", "B is much better")):
        phone.get_by_role("radiogroup", name=key).get_by_role("radio", name=words, exact=True).tap()
    phone.get_by_role("button", name="Save").tap()
    assert stored(phone, 2)[1].answers == {"clearer": 1, "shorter": "a", "kinder": 2}
    phone.close()
    page.close()

    def for_the_new(texts):
        return {"clearer": 2 if texts[1].endswith("1") else -2, "shorter": "tie", "kinder": 0}

    for rating in Rating.objects.all():
        screen = work.screen_at(rater.seat, rating.assignment.position)
        rater.put(
            screen.key, answers=for_the_new([plain_text(output) for output in screen.outputs]), revision=1
        )
    for each in raters:
        each.rate(judge=for_the_new)
    close(study, by=by)
    unblind(study, by=by, override="The ratings are simulated.")
    exported = read_judgements(Source("preferences.csv", b"".join(export_blocks(study, "preferences.csv"))))
    for compared in (
        results_of(study).main,
        table_comparison(exported, baseline="old").dimensions["clearer"],
    ):
        assert compared.pairs[0].difference == pytest.approx(2 / 3)
    assert not failures(bundled(study))


def test_an_adjudicator_rules_on_a_set_whose_outputs_have_criteria_and_conditions(page, by):
    criteria = {"key": "checks", "kind": "checklist", "items_from": "checks"}
    why = {"key": "why", "kind": "text", "question": "Why so low?", "show_if": {"tone": ["1"]}}
    study, raters = set_study(
        rubric_of(TONE, why, criteria, ORDER),
        cases=1,
        columns=lambda _: {"checks": "Is right\nIs short"},
        ratings_per_output=2,
        adjudication={"distance": 2},
    )
    for rater, tone in zip(raters, (2, 5), strict=True):

        def answers(texts, tone=tone):
            own = [
                {"tone": tone if text[-1] == "0" else 3, "checks": {"c1": True, "c2": False}}
                for text in texts
            ]
            return joined(body(texts)["answers"], dict(zip("abc", own, strict=True)))

        rater.rate(judge=answers, comment="A is fine")
    sign_in(page, adjudicator_of(study, by).person)
    page.goto(first_dispute(study))
    expect(page.locator(".given")).to_have_text(["r01: 2r02: 5"])
    expect(page.locator(".output:has(.given)")).to_contain_text("of quality 0")
    expect(page.locator(".remarks")).to_contain_text("A, B, C in this comment are")
    page.keyboard.type("4yn" + "1Rude\nnn")
    page.reload()
    expect(page.get_by_role("textbox", name="Why so low?")).to_have_value("Rude")
    assert_accessible(page)
    page.keyboard.type("5yy" + "231\n")
    expect(page.get_by_text("Every disagreement is settled")).to_be_visible()
    assert as_sent(Adjudication.objects.get().answers) == {
        "answers": {"order": {"a": 2, "b": 3, "c": 1}},
        "each": {
            "a": {"tone": 4, "checks": {"c1": True, "c2": False}},
            "b": {"tone": 1, "why": "Rude", "checks": {"c1": False, "c2": False}},
            "c": {"tone": 5, "checks": {"c1": True, "c2": True}},
        },
    }


def test_an_example_of_a_set_is_written_in_the_editor_and_shown_in_the_guide(page, by):
    version = store_rubric(rubric_of(TONE, ORDER), by=by)
    sign_in(page)
    page.goto(f"/rubrics/{version.pk}/edit")
    expect(page.locator("#part-preview").get_by_role("radiogroup", name="Rank of")).to_have_count(3)
    page.get_by_label("Outputs may share a rank").uncheck()
    page.get_by_role("button", name="Add a scored example").click()
    page.get_by_label("Prompt", exact=True).fill("Greet me.")
    example = page.locator(".example-form")
    example.locator("[name='each.b.tone'][value='5']").check()
    for action, outputs in (("Add an output", 4), ("Remove output D", 3), ("Remove output C", 2)):
        page.get_by_role("button", name=action).click()
        expect(example.get_by_role("radiogroup", name="Rank of")).to_have_count(outputs)
    for letter, text, rank in (("A", "What?", "2"), ("B", "Good morning!", "1")):
        page.get_by_label(f"Output {letter}", exact=True).fill(text)
        example.get_by_role("radiogroup", name=f"Rank of output {letter}").get_by_label(rank).check()
    page.get_by_role("button", name="Keep this example").click()
    expect(page.locator("#refusal")).to_contain_text("“A: How fitting is the tone?”")
    example.locator("[name='each.a.tone'][value='1']").check()
    page.get_by_text("Reasons").click()
    page.get_by_label("Why, for “A: How").fill("It is curt.")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Greet me.").click()
    expect(page.get_by_role("main")).to_contain_text(
        re.compile(r"What\?\s+1\s*Tone It is curt.*B > A", re.DOTALL)
    )
    saved = RubricVersion.objects.get(pk=version.pk).definition
    assert "ties" not in saved["dimensions"][1]
    assert saved["examples"] == [
        {
            "prompt": "Greet me.",
            "outputs": ["What?", "Good morning!"],
            "answers": {"order": {"a": 2, "b": 1}},
            "each": {"a": {"tone": 1}, "b": {"tone": 5}},
            "reasons": {"each.a.tone": "It is curt."},
        }
    ]
    page.get_by_role("link", name=re.compile("rater", re.IGNORECASE)).click()
    page.get_by_role("button", name="Guide to Tone").click()
    page.get_by_text("Greet me.").click()
    expect(page.locator(".guide details p[data-about]:visible")).to_have_text(["Tone 1It is curt.", "Tone 5"])


def test_a_calibration_item_of_a_side_by_side_draft_is_a_set(by, client):
    study = make_draft(design="side_by_side", rubric=SCORED, systems="xyz")
    client.force_login(by)
    url = reverse("study-calibration", args=[study.slug])
    assert "Output C" in client.get(url).text
    typed = {
        "example.prompt": "P",
        "example.outputs.a": "One",
        "example.outputs.b": "Two",
        "each.a.quality": "7",
    }
    assert "Output C" in client.post(url, typed | {"action": "add-output"}).text
    assert "“B: Quality”" in client.post(url, typed).text
    assert client.post(url, typed | {"each.b.quality": "9"}).status_code == 302
    study.refresh_from_db()
    (item,) = settings_of(study).calibration.items
    assert (item.outputs, item.each) == (("One", "Two"), {"a": {"quality": 7}, "b": {"quality": 9}})


@pytest.mark.slow
def test_a_study_of_other_kinds_loads_none_of_it(db, client):
    def loaded(rater):
        html = client.get(rater.url, follow=True).text
        return html + client.get(re.search(r'<script src="([^"]+)"', html)[1]).text

    words = ("side-by-side", "@each", ".rank", ".graded")
    pairs = rubric_of({"key": "winner", "kind": "preference", "question": "Which?"})
    for study in (make_study(cases=2), make_study(cases=2, rubric=pairs)):
        assert [word for word in words if word in loaded(study[1][0])] == []
    assert [word for word in words if word not in loaded(set_study(BOTH, cases=2)[1][0])] == [".graded"]
