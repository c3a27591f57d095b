"""A colleague who rates knows the texts by sight. No figure of a named run or system may then pick one out."""

import json
from itertools import count

import pytest

from evaluations.rubrics import store_rubric
from runs.exposure import expose, exposures
from runs.generation.lifecycle import READING, start_run
from runs.jobs.waiting import wait
from runs.judging.audits.sampling import Terms, draw
from runs.models import Batch, Run
from runs.studies.drafts import create_draft, settings_of
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.settings import StudySettings
from runs.systems.definition import System
from runs.systems.versions import store_system
from tests.api_client import Api
from tests.blinding.colleagues import generated_runs
from tests.builders import PAIRWISE, RUBRIC, answers, make_draft
from tests.judging import judged, make_judge
from tests.mock_model import error

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_runs_lengths_are_told_only_after_an_exposure_since_they_add_up_from_known_texts(
    study, runs, by, colleague, client
):
    launch(study, by=by)
    api, path = Api(colleague), f"/runs/{runs[1]}"
    client.force_login(colleague)
    figures, page = api.get(path)["figures"], client.get(path).text
    assert figures["words"] == figures["gates_passed"] == dict.fromkeys(("mean", "sd", "sd_between_trials"))
    assert "Latency in seconds" in page and "Length in words" not in page and "is blind" in page
    api.post(f"{path}/expose", status=204)
    assert api.get(path)["figures"]["words"]["mean"] == (333 + 777) / 2


@pytest.mark.quick
def test_accepting_does_not_say_whose_output_of_a_case_is_cut_off(study, runs, by, colleague):
    launch(study, by=by)
    api = Api(colleague)
    replies = [api.post(f"/runs/{run}/accept", {"case_id": "TC-1"}, status=409) for run in runs]
    assert replies[0] == replies[1] and replies[0]["code"] == "exposure"
    api.post(f"/runs/{runs[1]}/expose", status=204)
    assert api.post(f"/runs/{runs[1]}/accept", {"case_id": "TC-1"}) == {"changed": 1}


def test_reading_times_do_not_say_which_systems_meet_in_a_case(by, colleague):
    """With one case for each rater, a reading time would be the length of that case's pair."""

    def minutes(slug, lengths):
        options = {"rubric": PAIRWISE, "pairs": 1, "cases": 3, "raters": 3, "ratings_per_output": 1}
        study = make_draft(
            slug=slug, systems="abc", text=lambda _, system: f"{slug} " * lengths[system], **options
        )
        add_member(study, colleague, "coordinator", by=by)
        launch(study, by=by)
        api = Api(colleague)
        api.post(f"/studies/{slug}/clone", {"slug": f"{slug}-copy"}, status=201)
        return [load["minutes"] for load in api.get(f"/studies/{slug}-copy/plan")["loads"]]

    assert minutes("one", (10, 20, 60)) == minutes("other", (60, 10, 20))


def test_how_alike_a_replay_came_out_is_told_only_after_an_exposure(study, runs, by, colleague):
    replay = Run.objects.get(key=Api(by).post(f"/runs/{runs[0]}/replay", {}, status=202)["run"])
    wait(replay.batch)
    both = create_draft("both", settings_of(study), study.rubric_version, [runs[0], replay], by=by)
    add_member(both, colleague, "coordinator", by=by)
    launch(both, by=by)
    assert Api(by).get(f"/runs/{replay}")["similarity"]
    told = Api(colleague).get(f"/runs/{replay}")
    assert (told["similarity"], told["word_similarity"]) == (None, None)


def test_drawing_a_runs_seals_for_an_audit_is_an_exposure_since_each_hashes_its_text(
    study, runs, by, colleague, model
):
    model.answer = lambda body: json.dumps({"answers": answers(), "reasons": dict.fromkeys(answers(), "So.")})
    judged(make_judge(by=colleague), runs[0])
    assert exposures(colleague, study) == []
    assert draw(Terms(include_private=True), by=colleague).scores
    assert exposures(colleague, study) == ["audited a judge's scores of them"]


def test_a_blind_studys_run_gets_more_outputs_only_after_an_exposure(runs, by, colleague, model):
    model.answer = lambda body: "Fine." if "Question 0" in str(body) else error(400, "Not now.")
    partial = start_run(runs[0].system, runs[0].suite, by=colleague)
    wait(partial.batch)
    choices = StudySettings.model_validate({"title": "A study", "missing_outputs": "drop"})
    launch(create_draft("ours", choices, store_rubric(RUBRIC, by=by), [partial, runs[1]], by=by), by=by)
    api = Api(colleague)
    expose(colleague, [runs[1]], READING)
    assert api.post(f"/runs/{partial}/retry", {}, status=409)["code"] == "exposure"
    api.post(f"/runs/{partial}/expose", status=204)
    api.post(f"/runs/{partial}/retry", {}, status=202)
    wait(partial.batch)


def test_tokens_are_rounded_for_a_colleague_since_they_add_up_from_known_texts(
    study, runs, by, colleague, model
):
    model.answer = lambda body: json.dumps({"answers": answers(), "reasons": dict.fromkeys(answers(), "So.")})
    judged(make_judge(), runs[0])
    launch(study, by=by)
    spent = {"input_tokens": 1234, "output_tokens": 567, "input_price": 1e6, "output_price": 1e6}
    Batch.objects.update(**spent)

    def told(person):
        run = Api(person).get(f"/runs/{runs[0]}")
        return (
            run["tokens"],
            run["cost"],
            [(each["tokens"], each["cost"]) for each in Api(person).all("/judgings")],
        )

    assert told(by) == ({"input": 1234, "output": 567}, 1801, [])
    assert told(colleague) == ({"input": 1000, "output": 600}, 1600, [])
    expose(by, runs, READING)
    assert told(by)[2] == [(1801, 1801)]


def test_a_replay_that_one_has_read_is_not_compared_with_a_blind_original(
    study, runs, by, colleague, model, client
):
    model.answer = lambda body: "word and other words"
    replay = Run.objects.get(key=Api(by).post(f"/runs/{runs[0]}/replay", {}, status=202)["run"])
    wait(replay.batch)
    other = create_draft("other", settings_of(study), study.rubric_version, [replay, runs[1]], by=by)
    add_member(other, colleague, "coordinator", by=by)
    launch(study, by=by)
    Api(colleague).post(f"/runs/{replay}/expose", status=204)
    assert exposures(colleague, study) == []
    for person, shown in ((colleague, False), (by, True)):
        client.force_login(person)
        assert ("Similarity" in client.get(f"/runs/{replay}/outputs").text) == shown
        assert (Api(person).get(f"/runs/{replay}")["similarity"] is not None) == shown


@pytest.mark.parametrize("status", [400, 404])
def test_a_provider_that_refuses_a_later_stage_does_not_quote_the_output_under_its_systems_name(
    runs, by, colleague, model, client, status
):
    """The first trial is rated. The second has the same answer, and its check fails or stops the run."""
    steps = [{"id": "answer", "prompt": "{{ case.prompt }}"}, {"id": "check", "prompt": "Check it."}]
    system = System(name="checked", version="1", model="checked", stages=steps, output="answer")
    checks = count()

    def answer(body):
        refused = "Check it." in str(body) and next(checks) > 2
        return error(status, "This was flagged: A known answer.") if refused else "A known answer."

    model.answer = answer
    run = start_run(store_system(system, by=by), runs[0].suite, by=by, trials=2)
    assert wait(run.batch).failed == 1
    choices = StudySettings(title="A study", missing_outputs="keep")
    study = create_draft("ours", choices, store_rubric(RUBRIC, by=by), [run, runs[0]], by=by)
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    client.force_login(colleague)

    def told():
        pages = (client.get(f"/runs/{run}{page}") for page in ("", "/progress"))
        return "".join(page.text for page in pages) + str(Api(colleague).get(f"/runs/{run}"))

    assert "The provider" in told() and "A known answer" not in told()
    Api(colleague).post(f"/runs/{run}/expose", status=204)
    assert "A known answer" in told()


def test_a_drafts_counts_do_not_say_which_run_has_a_cases_only_output(runs, by, colleague, model):
    """Each run has one output. Beside a run with the first case's alone, the cases of both would be one or two."""
    answered = {"one": "Question 0", "two": "Question 1", "probe": "Question 0"}
    model.answer = lambda body: f"From {body['model']}." * (answered[body["model"]] in str(body))
    uneven = generated_runs(["one", "two"], runs[0].suite, by)
    [probe] = generated_runs(["probe"], runs[0].suite, colleague)
    choices = StudySettings(title="A study", missing_outputs="keep")
    study = create_draft("ours", choices, store_rubric(RUBRIC, by=by), uneven, by=by)
    add_member(study, colleague, "coordinator", by=by)
    launch(study, by=by)
    api = Api(colleague)

    def counts(run):
        file = {"slug": f"with-{run.label}", "runs": [run.key, probe.key]}
        replies = api.post("/studies", file, status=201), api.get(f"/studies/{file['slug']}/draft")
        return [(reply["cases"], reply["outputs"]) for reply in replies]

    assert counts(uneven[0]) == counts(uneven[1])
    assert exposures(colleague, study) == []


def test_a_traces_address_does_not_say_which_run_has_an_output_of_that_number(
    study, runs, by, colleague, client
):
    """Of two runs at one time, the order in which their calls ended follows the texts' lengths."""
    launch(study, by=by)
    client.force_login(colleague)
    numbers = [run.outputs.first().pk for run in runs]
    for page in ("{}", "{}/trace.json", "{0}/diff/{0}", f"{numbers[0]}/diff/{{}}"):
        replies = [client.get(f"/runs/{runs[0]}/outputs/{page.format(n)}") for n in (*numbers, 10**6)]
        assert len({reply.status_code for reply in replies}) == 1, page
    assert exposures(colleague, study) == []
