import re

from playwright.sync_api import expect

from evaluations.core.canonical import content_hash
from evaluations.models import RubricVersion
from evaluations.rubrics import default_rubric, default_version, store_rubric
from tests.browsing import assert_accessible, sign_in
from tests.builders import RUBRIC, answers

expect.set_options(timeout=30_000)


def press(scope, name):
    """Presses a button of the editor and waits for the server's reply."""
    scope.get_by_role("button", name=re.compile(f"^{name}")).click()
    expect(getattr(scope, "page", scope).locator("#editor[aria-busy]")).to_have_count(0)


def dimension(page, number):
    return page.get_by_role("region", name=f"Dimension {number}")


def test_a_rubric_is_built_in_the_form_beside_its_preview(page):
    sign_in(page)
    page.get_by_role("link", name="Rubrics").click()
    assert_accessible(page)
    page.get_by_role("link", name="New rubric").click()
    page.wait_for_load_state()
    preview = page.locator("#part-preview")

    press(page, "Count")
    expect(dimension(page, 1).get_by_label("Name")).to_be_focused()
    page.keyboard.type("Risks named")
    expect(dimension(page, 1).get_by_label("Key")).to_have_attribute("placeholder", "risks_named")
    expect(dimension(page, 1).get_by_label("Points, band 1")).to_have_count(0)
    for count in range(3):
        press(page, "Add a band")
        for label in ("From count", "Points"):
            dimension(page, 1).get_by_label(f"{label}, band {count + 1}").fill(str(count))
    dimension(page, 1).get_by_label("Points, band 3").fill("many")
    press(page, "Save")
    expect(page.locator(".problem-list li")).to_have_count(3)
    expect(dimension(page, 1).get_by_label("Points, band 3")).to_have_value("many")
    expect(dimension(page, 1).get_by_label("Points, band 3")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("link", name="Give the rubric a name.").click()
    page.keyboard.type("safety")
    dimension(page, 1).get_by_label("Question").fill("How many <b>risks</b>?")
    dimension(page, 1).get_by_label("Points, band 3").fill("4")
    expect(preview).to_contain_text("How many <b>risks</b>?")
    expect(preview).to_contain_text("2+ → 4")

    press(page, "Checklist")
    page.keyboard.type("Tone")
    page.get_by_label("Question of item 1").fill("Is it polite?")
    dimension(page, 2).get_by_text("Examples").click()
    press(page, "Add a yes example")
    page.keyboard.type("Thank you.")
    press(page, "Scale")
    page.keyboard.type("Clarity")
    press(page, "Add a label")
    page.keyboard.type("5")
    page.keyboard.press("Tab")
    page.keyboard.type("Plain")
    press(page, "Move dimension 3 up")
    expect(preview.locator(".rubric h2")).to_have_text(["Risks named", "Clarity", "Tone"])
    press(page, "Remove dimension 1")
    expect(preview).not_to_contain_text("Risks named")
    press(page, "Undo the removal")
    expect(preview).to_contain_text("Risks named")
    assert_accessible(page)

    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved as safety 1.")
    assert RubricVersion.objects.get(name="safety").definition["dimensions"] == [
        {
            "key": "risks_named",
            "name": "Risks named",
            "kind": "count",
            "question": "How many <b>risks</b>?",
            "bands": {"0": 0, "1": 1, "2": 4},
        },
        {"key": "clarity", "name": "Clarity", "kind": "scale", "min": 1, "max": 5, "labels": {"5": "Plain"}},
        {
            "key": "tone",
            "name": "Tone",
            "kind": "checklist",
            "items": [{"key": "polite", "question": "Is it polite?", "yes_examples": ["Thank you."]}],
        },
    ]
    assert_accessible(page)
    page.get_by_role("link", name="The rater’s view").click()
    page.get_by_role("radio", name="Yes").check()
    expect(page.locator("[data-total]")).to_have_text("1")
    assert_accessible(page)

    page.get_by_role("link", name="Dimensions and guide").click()
    page.get_by_role("button", name="Delete this version").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("Deleted safety 1.")


def test_a_frozen_version_is_edited_into_a_new_one_and_the_changes_are_read(page):
    sign_in(page)
    page.goto(f"/rubrics/{default_version().pk}/edit")
    expect(page.get_by_label("Version", exact=True)).to_have_value("1.1")
    dimension(page, 1).get_by_label("Points, band 4").fill("6")
    press(page, "Remove dimension 5")
    expect(page.locator("#part-examples")).to_contain_text("no longer fit")
    press(page, "Remove their answers")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Changes since 1.0").click()

    changes = page.locator(".change-list li")
    expect(changes).to_contain_text(
        ['The count "Actionability" was removed.', "6+ → 6", "0–17", "given other answers or reasons"]
    )
    expect(changes.filter(has_text="scores not comparable")).to_have_count(3)
    assert_accessible(page)
    assert default_version().content_hash == content_hash(default_rubric().as_json())


def test_a_file_keeps_its_comments_and_its_hash_through_the_form(page, settings):
    path = settings.EXAMPLES_DIR / "rubric.yaml"
    sign_in(page)
    page.goto("/rubrics/new?yaml")
    page.get_by_label("The rubric in YAML").fill("name: [")
    expect(page.locator(".problem-list")).to_contain_text("line 1")
    assert_accessible(page)
    page.get_by_label("Or load a file").set_input_files(path)
    expect(page.locator("#part-status")).to_contain_text("total 0–20")
    press(page, "Form")
    press(page, "YAML")
    expect(page.get_by_label("The rubric in YAML")).to_have_value(path.read_text())
    press(page, "Form")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url(f"**/rubrics/{default_version().pk}")


def test_typing_survives_a_lost_connection_and_a_slow_reply(page, by):
    version = store_rubric(RUBRIC, by=by)
    sign_in(page)
    page.goto(f"/rubrics/{version.pk}/edit")
    page.context.set_offline(True)
    page.get_by_label("Description").fill("\nFirst line\n")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)

    held = []
    page.route("**/rubrics/new", lambda route: held.append(route), times=1)
    with page.expect_request("**/rubrics/new"):
        page.get_by_role("button", name="Move dimension 2 up").click()
    page.get_by_label("Who wrote the guide").fill("Typed meanwhile")
    held[0].continue_()
    expect(dimension(page, 1).get_by_label("Name")).to_have_value("Evidence")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    version.refresh_from_db()
    assert (version.rubric.description, version.rubric.guide_credit) == ("\nFirst line\n", "Typed meanwhile")


def test_a_scored_example_is_written_changed_and_removed_without_yaml(page, by):
    version = store_rubric(RUBRIC, by=by)
    sign_in(page)
    page.goto(f"/rubrics/{version.pk}/edit")
    form = page.locator("#editor")
    for prompt in ("Unwanted?", "Why?"):
        press(page, "Add a scored example")
        expect(form.get_by_label("Prompt", exact=True)).to_be_focused()
        page.keyboard.type(prompt)
        form.get_by_label("Output", exact=True).fill("Because.")
        form.get_by_role("textbox", name="How many factors?").fill("4")
        form.get_by_role("radiogroup", name="Cited?").get_by_label("Yes").check()
        form.get_by_role("radiogroup", name="Weighed?").get_by_label("No").check()
        form.get_by_role("radio", name="3").check()
        press(page, "Keep this example")
    press(page, "Remove example 1")
    press(page, "Edit example 1")
    expect(form.locator(".total")).to_have_text("Total 8 / 12")
    form.get_by_text("Reasons").click()
    form.get_by_label("Why, for “Cited?”").fill("It names a survey.")
    assert_accessible(page)
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url(f"**/rubrics/{version.pk}")
    reasons = {"evidence.cited": "It names a survey."}
    assert RubricVersion.objects.get(pk=version.pk).definition["examples"] == [
        {"prompt": "Why?", "output": "Because.", "answers": answers(), "reasons": reasons}
    ]
