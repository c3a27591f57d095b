import io
import json
import threading
import zipfile
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from evaluations.accounts import add_person
from runs.generation.lifecycle import replay
from runs.jobs.waiting import wait
from runs.jobs.workers import working
from runs.models import Batch, Exposure, Run, SystemVersion
from runs.pages.generation.urls import urlpatterns
from tests.browsing import assert_accessible, sign_in
from tests.generating import definition, make_run, make_system
from tests.mock_model import Reply, echo, error

pytestmark = pytest.mark.django_db(transaction=True)
expect.set_options(timeout=60_000)


def addresses(run):
    first, second = run.outputs.values_list("pk", flat=True)[:2]
    values = {"run": run.key, "system": run.system_id, "output": first, "other": second}
    return {
        route.name: reverse(route.name, kwargs={name: values[name] for name in route.pattern.converters})
        for route in urlpatterns
    }


@pytest.mark.slow
def test_no_link_shows_an_output_or_a_case_before_the_visitor_agrees_to_be_exposed(model, coordinator):
    model.answer = Reply("MARKED-OUTPUT", finish_reason="length")
    run = make_run()
    routes = addresses(run)
    for address in routes.values():
        shown = coordinator.get(address).content
        assert b"MARKED-OUTPUT" not in shown and b"TC-1" not in shown, address
    assert not Exposure.objects.exists()
    assert b"MARKED-OUTPUT" in coordinator.post(routes["run-trace"], follow=True).content
    assert Exposure.objects.get().run == run
    assert json.loads(coordinator.get(routes["run-trace-file"]).content)["mode"] == "ai_powered"
    packed = zipfile.ZipFile(io.BytesIO(coordinator.get(routes["run-experiment"]).getvalue()))
    assert f"{run}/traces/TC-1/trial_001.json" in packed.namelist()


def test_another_persons_runs_and_systems_do_not_exist(model, client, by):
    routes = addresses(make_run(mode="deterministic"))
    assert {client.get(address).status_code for address in routes.values()} == {302}
    client.force_login(add_person("guest", by=by))
    for route in urlpatterns:
        for response in (client.get(routes[route.name]), client.post(routes[route.name])):
            assert b"two-step" not in response.content
            assert response.status_code in (404, 405) or not route.pattern.converters, route.name


def test_a_deterministic_run_is_marked_on_every_page_that_shows_it(coordinator):
    routes = addresses(make_run(mode="deterministic"))
    coordinator.post(routes["run-outputs"])
    for name in ("runs", "run", "system", "run-outputs", "run-trace", "run-diff"):
        assert b'badge warn">deterministic' in coordinator.get(routes[name]).content, name


def test_a_trace_says_that_its_parameters_were_requested(model, coordinator):
    run = make_run(make_system(parameters={"seed": 4711}), cases=1)
    shown = coordinator.post(reverse("run-trace", args=[run.key, run.outputs.get().pk]), follow=True).text
    assert "4711" in shown.partition("<dt>Requested</dt>")[2].partition("</dd>")[0]


def test_a_system_in_a_form_cannot_read_the_servers_files(coordinator, tmp_path):
    (tmp_path / "private.txt").write_text("Private")
    text = json.dumps(definition(files={"f": str(tmp_path / "private.txt")}))
    response = coordinator.post("/systems/new", {"definition": text})
    assert (response.status_code, b"Upload it too" in response.content) == (400, True)
    assert not SystemVersion.objects.exists()


def test_the_page_says_when_no_worker_is_running(model, coordinator):
    run = make_run(finish=False)
    Batch.objects.update(attended_until=None, queued_at=timezone.now() - timedelta(minutes=1))
    for address in ("/runs", f"/runs/{run}", f"/runs/{run}/progress"):
        assert b"No worker is running" in coordinator.get(address).content


def test_uploaded_traces_are_compared_as_text_and_a_bad_one_is_named(coordinator):
    def upload(name, output):
        entry = {"persona_id": "p", "phase": "Find", "input": "", "output": output}
        trace = {"scenario_id": "s", "workflow_graph": [], "mode": "ai_powered", "entries": [entry]}
        return SimpleUploadedFile(name, json.dumps(trace).encode())

    shown = coordinator.post("/runs/compare", {"a": upload("a", "x <i>"), "b": upload("b", "x y")}).content
    assert b"<del>&lt;i&gt;</del>" in shown and b"<ins>y</ins>" in shown
    refused = coordinator.post("/runs/compare", {"a": upload("a", "x"), "b": upload("bad.json", 5)})
    assert (refused.status_code, b"bad.json, entries, entry 1, output" in refused.content) == (400, True)


def test_from_two_systems_to_a_blind_study_and_a_replay_in_the_browser(model, page, tmp_path):
    (tmp_path / "mine.csv").write_text("case_id,prompt\nA,First?\nB,Second?\n")
    sign_in(page)
    page.goto("/systems/new")
    page.get_by_label("Definition").fill(json.dumps(definition(output="ghost")))
    page.get_by_role("button", name="Save the system").click()
    expect(page.get_by_role("alert")).to_contain_text('no stage "ghost"')
    assert_accessible(page)
    page.get_by_label("Definition").fill(json.dumps(definition()))
    page.get_by_role("button", name="Save the system").click()
    page.goto("/systems/new")
    examples = settings.EXAMPLES_DIR / "systems"
    page.get_by_label("Or upload").set_input_files([examples / "personas.yaml", examples / "scaffold.yaml"])
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_text("4 personas, 5 cross-references")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Start a run").click()
    page.get_by_label("two-step").check()
    page.get_by_label("Or upload cases").set_input_files(tmp_path / "mine.csv")
    page.get_by_label("Trials").fill("2")
    assert_accessible(page)
    page.get_by_role("button", name="Show the estimate").click()
    expect(page.get_by_text("4 outputs from 16 calls")).to_be_visible()
    assert_accessible(page)
    assert not Run.objects.exists()
    with working():
        page.get_by_role("button", name="Start 2 runs").click()
        expect(page.get_by_text("done", exact=True)).to_have_count(2)
        assert_accessible(page)
        page.get_by_role("button", name="Make a blind study").click()
        page.get_by_label("Title").fill("From runs")
        page.get_by_role("button", name="Create the draft").click()
        page.wait_for_url("**/studies/from-runs/**")
        assert not Exposure.objects.exists()

        model.answer = lambda body: echo(body).replace("to:", "about")
        page.goto(f"/runs/{Run.objects.get(label='scaffold')}")
        page.get_by_role("button", name="Replay", exact=True).click()
        page.get_by_role("button", name="Start the replay").click()
        expect(page.get_by_text("Calls", exact=True)).to_be_visible()
        expect(page.get_by_text("0 of 4 traces came out identical")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Read the traces").click()
    assert_accessible(page)
    page.get_by_role("link", name="A, trial 1").click()
    expect(page.get_by_role("heading", name="3. challenge")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="The original").click()
    expect(page.locator("ins").first).to_contain_text("about")
    assert_accessible(page)


def test_a_run_shows_live_progress_and_is_cancelled_and_retried_in_the_browser(model, page, monkeypatch):
    monkeypatch.setenv("BLINDEVAL_PROVIDER_DEFAULT_CONCURRENCY", "1")
    watching, cancelled = threading.Event(), threading.Event()
    model.script(
        lambda body: (watching.wait(90), "Notes")[1],
        Reply("Half", finish_reason="length"),
        error(400, "Not this one."),
        lambda body: (cancelled.wait(90), "Notes")[1],
    )
    sign_in(page)
    with working():
        page.goto(f"/runs/{make_run(cases=4, finish=False)}")
        expect(page.get_by_text("0 of 4 outputs")).to_be_visible()
        page.context.set_offline(True)
        expect(page.get_by_text("The server does not answer")).to_be_visible()
        page.context.set_offline(False)
        watching.set()
        expect(page.get_by_text("1 of 4 outputs, 1 failed")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("stopping")).to_be_visible()
        cancelled.set()
        expect(page.get_by_text("Not this one.")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("button", name="Retry the rest").click()
        expect(page.get_by_text("done", exact=True)).to_be_visible()
    page.get_by_role("button", name="Accept these").click()
    expect(page.get_by_text("1 accepted", exact=True)).to_be_visible()
    assert len(model.requests) == 9


def test_a_form_that_is_sent_twice_starts_one_run_and_one_replay(model, coordinator):
    run = make_run()
    body = {"system": run.system_id, "suite": run.suite_id, "mode": "ai_powered", "trials": 1, "start": ""}
    for address, given in ((reverse("run-new"), body), (reverse("run-replay", args=[run.key]), {})):
        first, second = (coordinator.post(address, given).url for _ in range(2))
        assert first == second != reverse("run", args=[run.key])
    assert Run.objects.count() == 3


def test_a_system_without_gates_shows_no_figure_for_them(model, coordinator):
    gated = make_system(gates=[{"rule": "valid_json"}])
    shown = [coordinator.get(f"/runs/{make_run(system)}").text for system in (gated, make_system())]
    assert ["Gates passed" in text for text in shown] == [True, False]


def test_a_run_with_unusable_outputs_does_not_look_complete(model, coordinator):
    model.answer = Reply("Half", finish_reason="length")
    run = make_run()
    for address in ("/runs", f"/runs/{run}"):
        shown = coordinator.get(address).text
        assert "2 unusable" in shown and 'good">done' not in shown
    coordinator.post(f"/runs/{run}/accept", {"problem": "cut off"})
    assert 'good">done' in coordinator.get(f"/runs/{run}").text


@pytest.mark.slow
def test_a_replay_is_compared_with_its_original_however_many_trials_there_are(coordinator, by):
    original = make_run(cases=1, trials=14, mode="deterministic")
    again = replay(original, by=by)
    wait(again.batch)
    assert f"?run={again}&amp;run={original}" in coordinator.get(f"/runs/{again}").text
    address = reverse("run-trace", args=[again.key, again.outputs.get(trial=1).pk])
    assert "The original" in coordinator.post(address, follow=True).text


def test_a_run_is_deleted_in_the_browser_after_a_question(model, page):
    run = make_run()
    sign_in(page)
    page.goto("/people/spending")
    assert_accessible(page)
    page.goto(f"/runs/{run}")
    page.get_by_role("button", name="Delete the run").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its 2 outputs")
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_text("is deleted.")).to_be_visible()
    assert not Run.objects.exists()
