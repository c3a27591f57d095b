"""Three weekly studies in a browser, and the recipe for CI as the docs have it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from evaluations.core.protocol import events
from evaluations.models import Item, Study
from runs.studies.launch import launch
from tests.browsing import assert_accessible, sign_in
from tests.machine import Installation, wait_for
from tests.media_studies import SYSTEMS, media_draft, picture
from tests.mock_model import model  # noqa: F401
from tests.over_http import rate_all
from tests.series import Returning, as_written, first_week, table

DOCS = Path(__file__).parents[3] / "docs"


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def rate_in_browser(page, link, slug):
    page.goto(link)
    page.wait_for_url(f"**/rate/{slug}*")
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    page.keyboard.press("Enter")
    for done in range(8):
        expect(page.get_by_role("navigation", name="Progress")).to_contain_text(f"{done} of 8")
        page.keyboard.press(re.search(r"worth (\d)", page.locator("#work .texts").inner_text())[1])
        page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Progress")).to_contain_text("8 of 8")


def test_three_weeks_need_no_override_and_their_chart_is_the_calculation_by_hand(page, new_page, by):
    study, (ana, bo) = first_week(title="Support answers")
    sign_in(page)
    anas = new_page()
    for week in (1, 2, 3):
        if week > 1:
            press(page, "Repeat with new outputs", "link")
            file = {"name": "outputs.csv", "mimeType": "text/csv", "buffer": table(week).encode()}
            page.get_by_label("New outputs").set_input_files(file)
            expect(page.locator("#preview")).to_contain_text(f"4 from v{week}")
            if week == 2:
                assert_accessible(page)
            press(page, "Make the draft")
            page.get_by_role("button", name="Launch").first.click()
            expect(page.get_by_role("heading", name="Raters are at work")).to_be_visible()
            study = Study.objects.get(slug=f"week-{week}")
        rate_in_browser(anas, ana.url, study.slug)
        Returning(study, bo).rate(judge=as_written)
        page.goto(f"/studies/{study}")
        press(page, "Close the study")
        press(page, "Unblind…", "link")
        page.get_by_role("button", name="Unblind").first.click()
        page.wait_for_url("**/results")
        assert study.last(events.Unblinded).overridden == {}
        expect(page.get_by_text("The baseline's texts were known")).to_have_count(int(week > 1))

    press(page, "Series bot", "link")
    expect(page.locator(".top [aria-current]")).to_have_text(["Studies"])
    assert_accessible(page)
    # Means of 1 0 2 1, of 2 2 2 3 and of −1 −2 0 −1, each ± 3.18245 sd / 2.
    by_hand = [(1, -0.29923, 2.29923), (2.25, 1.45439, 3.04561), (-1, -2.29923, 0.29923)]
    rows = [" ".join(row.split()) for row in page.locator("tbody tr").all_inner_texts()]
    assert [row.partition("4 cases ")[2] for row in rows] == [
        "v1 No clear difference +1.00 −0.30 to +2.30 –",
        "v2 Better +2.25 +1.45 to +3.05 +1.25 −0.27 to +2.77",
        "v3 No clear difference −1.00 −2.30 to +0.30 −3.25 −4.77 to −1.73",
    ]

    def height(shape, name):
        return float(shape.get_attribute(name))

    zero = height(page.locator(".series .zero"), "y1")
    two = height(page.locator(".series .tick", has_text="+2").locator("line"), "y1")
    for system, figures in zip(page.locator(".series .system").all(), by_hand, strict=True):
        dot, bar = system.locator("circle"), system.locator("line")
        drawn = (height(dot, "cy"), height(bar, "y1"), height(bar, "y2"))
        assert [2 * (y - zero) / (two - zero) for y in drawn] == pytest.approx(figures, abs=0.01)
    expect(page.locator(".series .join")).to_have_count(2)


def test_a_study_of_pictures_is_repeated_from_a_table_and_its_files(page, by, store, tmp_path):
    first = media_draft(tmp_path / "first", baseline=SYSTEMS[0], show=["reference"])
    launch(first, by=by)
    for case in (0, 1):
        (tmp_path / f"{case}.png").write_bytes(picture(case, 5))
    (tmp_path / "next.csv").write_text("case_id,output\nc0,0.png\nc1,1.png\n")
    sign_in(page)
    page.goto(f"/studies/{first}/repeat")
    page.get_by_label("New outputs").set_input_files(tmp_path / "next.csv")
    expect(page.locator("#preview")).to_contain_text("2 from next")
    page.get_by_label("Or a zip of it").set_input_files([tmp_path / "0.png", tmp_path / "1.png"])
    press(page, "Make the draft")
    page.wait_for_url("**/setup")
    launch(second := Study.objects.latest("pk"), by=by)
    before, after = (
        {item.parts[0]["file"] for item in Item.objects.filter(case__study=s)} for s in (first, second)
    )
    assert (len(after), len(before & after)) == (4, 2)


def test_the_recipe_fails_the_build_for_a_candidate_that_is_worse(installation, model, tmp_path):  # noqa: F811
    assert recipe(installation, model, tmp_path, quality=1) == (1, "worse")


def recipe(installation, model, folder, quality):  # noqa: F811
    """Runs the docs' script after a first study. Returns its exit status and the candidate's verdict."""
    home = Installation(installation.home, **model.env)
    model.answer = lambda body: f"A new answer to {body['messages'][-1]['content']} It is worth {quality}"
    cases = range(16)
    study = {"slug": "week-1", "series": "support-bot", "baseline": "prod", "margin": 1.5, "simulated": True}
    study |= {"cases": "cases.csv", "outputs": "outputs.csv", "rubric": "rubric.yaml"}
    files = {
        "cases.csv": "case_id,prompt\n" + "".join(f"c{n},Question {n}?\n" for n in cases),
        "outputs.csv": "case_id,prod,v1\n"
        + "".join(f"c{n},Old {n} is worth 4,New {n} is worth 5\n" for n in cases),
        "rubric.yaml": "name: one\ndimensions: [{key: quality, kind: scale, min: 1, max: 5}]",
        "study.yaml": json.dumps(study | {"ratings_per_output": 1, "overlap": 0}),
        "candidate.yaml": json.dumps(
            {"name": "v2", "model": "m-1", "stages": [{"id": "a", "prompt": "{{ case.prompt }}"}]}
        ),
        "ci.sh": re.search(r"```bash\n(.*?)```", (DOCS / "series.md").read_text(), re.DOTALL)[1],
    }
    for name, content in files.items():
        (folder / name).write_text(content)

    def judge(work):
        return as_written([work["outputs"][0]["text"]])

    with home.serving() as server:
        home.run("study", "create", "study.yaml")
        home.run("study", "launch", "week-1")
        token = home.json("study", "invite", "week-1")["raters"][0]["token"]
        assert home.json("study", "wait", "week-1", "--close", "--minutes", 0, status=1)["state"] == "rating"
        rate_all(server.url, "week-1", token, judge)
        home.run("study", "close", "week-1")
        home.run("study", "unblind", "week-1")
        env = home.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{home.env['PATH']}"}
        log = folder / "ci.log"
        with log.open("w") as out:
            build = subprocess.Popen(["bash", "ci.sh"], cwd=folder, env=env, stdout=out, stderr=out)
        try:
            wait_for(
                lambda: "Waiting for 32 ratings" in log.read_text() or build.poll() is not None, "the launch"
            )
            assert build.poll() is None, log.read_text()
            assert rate_all(server.url, "week-2", token, judge) == 32
            status = build.wait(120)
        finally:
            build.kill()
    latest = home.json("series", "show", "support-bot")["studies"][-1]
    assert (latest["slug"], latest["system"], latest["difference"]) == ("week-2", "v2", quality - 4)
    return status, latest["margin"]
