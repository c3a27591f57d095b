"""A system prompt or reasoning belongs to one system. Neither may name it by way of a case, a form or a text's length."""

import json

import pytest
from django.urls import reverse

from evaluations.accounts import add_person
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow
from evaluations.core.tables.study import read_study_tables
from evaluations.models import Study
from evaluations.suites import store_suite
from runs.exposure import exposures
from runs.studies.launch import launch
from runs.studies.roles import add_member
from tests.api_client import Api
from tests.blinding.colleagues import generated_runs
from tests.builders import make_draft


@pytest.mark.django_db
@pytest.mark.parametrize("system", ["plain", "eager"])
def test_a_short_answer_counts_beside_kept_reasoning_whether_or_not_cleaning_changed_it(by, system):
    def turn(answer):
        return [{"role": "assistant", "reasoning_content": "Let me see. " * 30, "content": answer}]

    rows = [
        {"case_id": "C1", "prompt": "Question 1?", "system": name, "output": turn(f"{tell}As {len(tell)}.")}
        for name, tell in (("plain", ""), ("eager", "Sure! "))
    ]
    cleaning = {"remove": ["^Sure! "], "keep": ["reasoning"]}
    Api(by).post("/studies", {"slug": "ours", "outputs": rows, "cleaning": cleaning}, status=201)
    launch(study := Study.objects.get(slug="ours"), by=by)
    shown, rater = {"plain": "As 0.", "eager": "As 6."}[system], add_person("rater", by=by)
    assert study.cases.filter(items__text__endswith=f"Let me see.\n\nAssistant: {shown}").exists()
    make_draft(by=rater, cases=2, text=lambda case, second: shown if case == 2 else "No.")
    assert exposures(rater, study) == []
    make_draft(by=rater, cases=1, text=lambda case, second: shown if second else "No.")
    assert exposures(rater, study) == ["uploaded the outputs"]


@pytest.mark.django_db(transaction=True)
def test_a_drafts_forms_do_not_say_which_run_came_with_reasoning(by, colleague, model, client):
    model.answer = lambda body: f"{'<think>Well.</think>' * (body['model'] == 'thinker')}{body['model']}"
    suite = store_suite("cases.csv", [CaseRow(f"TC-{n}", f"Question {n}?") for n in (0, 1)])
    runs = [run.key for run in generated_runs(["thinker", "plain"], suite, by)]
    Api(by).post("/studies", {"slug": "ours", "runs": runs, "cleaning": {"keep": ["reasoning"]}}, status=201)
    add_member(study := Study.objects.get(slug="ours"), colleague, "coordinator", by=by)
    launch(study, by=by)
    [filler], offered = generated_runs(["filler"], suite, colleague), []
    client.force_login(colleague)
    for run in runs:
        Api(colleague).post("/studies", {"slug": run, "runs": [run, filler.key]}, status=201)
        pages = (
            client.get(reverse(page, args=[run])).text for page in ("study-settings", "study-calibration")
        )
        offered.append(
            [
                words in page
                for words, page in zip(("id_keep_reasoning", "For a conversation"), pages, strict=True)
            ]
        )
    assert offered == [[True, True]] * 2 and exposures(colleague, study) == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("author_unlogged")
def test_a_model_that_repeats_an_answer_does_not_say_whether_cleaning_took_a_turn_from_it(
    by, colleague, model
):
    def turns(answer, *more):
        return [{"role": "assistant", "reasoning_content": "Well.", "content": answer}, *more]

    outputs = {"plain": turns("As one."), "chatty": turns("As two.", {"role": "user", "content": "[END]"})}
    rows = [{"case_id": f"TC-{n}", "prompt": f"Question {n}?"} for n in (0, 1)]
    rows = [row | {"system": name, "output": own} for row in rows for name, own in outputs.items()]
    cleaning = {"remove": [r"\[END\]"], "keep": ["reasoning"]}
    Api(by).post("/studies", {"slug": "ours", "outputs": rows, "cleaning": cleaning}, status=201)
    launch(study := Study.objects.get(slug="ours"), by=by)
    shown = set(study.cases.values_list("items__text", flat=True))
    assert shown == {f"Reasoning: Well.\n\nAssistant: As {word}." for word in ("one", "two")}
    model.answer = lambda body: f"As {body['model']}."
    parrots = generated_runs(["one", "two", "three"], study.suite, colleague)
    lengths = [Api(colleague).get(f"/runs/{run.key}")["figures"]["words"]["mean"] for run in parrots]
    assert exposures(colleague, study) == [] and lengths == [None, None, 2]


CALL = {"role": "assistant", "tool_calls": [{"id": "call_a1", "function": {"name": "f", "arguments": "{}"}}]}


def said(role, text):
    return {"role": role, "content": text}


@pytest.mark.django_db
@pytest.mark.parametrize(
    "turns",
    [
        [said("assistant", "One."), said("user", "[END]"), said("assistant", "Two.")],
        [said("assistant", "[END]"), said("user", "Go on."), said("assistant", "Two.")],
        [CALL, said("tool", '[END]{"b":1}'), said("assistant", "Two.")],
        [CALL, said("tool", "Found."), said("assistant", "Two. [END]")],
    ],
)
def test_uploading_a_conversation_as_raters_get_it_is_an_exposure_whatever_cleaning_left(by, turns):
    def upload(person, slug, output, other, **settings):
        case = {"case_id": "C1", "prompt": "Question 1?"}
        rows = [case | {"system": "agent", "output": output}, case | {"system": "plain", "output": other}]
        Api(person).post("/studies", {"slug": slug, "outputs": rows, **settings}, status=201)
        return Study.objects.get(slug=slug)

    launch(study := upload(by, "ours", turns, "Yes.", cleaning={"remove": [r"\[END\]"]}), by=by)
    shown = study.cases.get().items.get(parts__isnull=False).parts
    upload(rater := add_person("rater", by=by), "theirs", shown, "No.")
    assert exposures(rater, study) == ["uploaded the outputs"]


@pytest.mark.django_db
@pytest.mark.parametrize("before", [[], [said("system", "Be brief.")]])
def test_the_one_answer_that_cleaning_leaves_of_a_conversation_is_shown_as_a_plain_one(by, before):
    outputs = {
        "plain": [*before, said("assistant", "As one.")],
        "chatty": [*before, said("assistant", "As two."), said("user", "[END]")],
    }
    rows = [
        {"case_id": "C1", "prompt": "Why?", "system": name, "output": own} for name, own in outputs.items()
    ]
    Api(by).post(
        "/studies", {"slug": "ours", "outputs": rows, "cleaning": {"remove": [r"\[END\]"]}}, status=201
    )
    launch(study := Study.objects.get(slug="ours"), by=by)
    assert sorted(study.cases.get().items.values_list("text", "parts")) == [
        ("As one.", None),
        ("As two.", None),
    ]


@pytest.mark.django_db
def test_a_system_prompt_that_one_log_has_twice_is_shown_once(by):
    turns = [CALL, said("tool", "Found."), said("assistant", "Done.")]
    once = {"messages": [said("system", "Be brief."), *turns]}
    outputs = {"once": once, "twice": once | {"system": "Be brief."}}
    rows = [
        {"case_id": "C1", "prompt": "Why?", "system": name, "output": own} for name, own in outputs.items()
    ]
    Api(by).post("/studies", {"slug": "ours", "outputs": rows}, status=201)
    launch(study := Study.objects.get(slug="ours"), by=by)
    assert [item.text.count("Be brief.") for item in study.cases.get().items.all()] == [1, 1]


@pytest.mark.django_db
@pytest.mark.parametrize(("other_in", "shown"), [("C2 C4", []), ("C4", []), ("", ["C3", "C4"])])
def test_a_lone_conversation_gets_no_system_prompt_where_they_differ_elsewhere(by, other_in, shown):
    told = {
        "steady": {"C1": "Be brief.", "C2": "Be brief.", "C3": "Be brief."},
        "routed": {case: "Write code." if case in other_in else "Be brief." for case in ("C1", "C2", "C4")},
    }
    turns = [CALL, said("tool", "Found."), said("assistant", "Done.")]
    rows = [
        {"case_id": case, "prompt": f"{case}?", "system": name, "output": [said("system", text), *turns]}
        for name, own in told.items()
        for case, text in own.items()
    ]
    Api(by).post("/studies", {"slug": "ours", "outputs": rows, "missing_outputs": "keep"}, status=201)
    launch(study := Study.objects.get(slug="ours"), by=by)
    with_one = study.cases.filter(items__text__startswith="System: ").values_list("case__case_id", flat=True)
    assert sorted(set(with_one) - {"C2"}) == ["C1", *shown]


def lines(name, rows):
    return Source(name, "\n".join(map(json.dumps, rows)).encode())


def asked(told, case):
    return [{"role": "system", "content": told}, {"role": "user", "content": f"Question {case}?"}]


def chats(system, told, cases):
    answer = {"role": "assistant", "content": "Yes."}
    return [
        lines(f"{system}.jsonl", ({"case_id": f"C{n}", "messages": [*asked(told, n), answer]} for n in cases))
    ]


def batch(system, told, cases):
    reply = {"body": {"model": system, "choices": [{"message": {"content": "Yes."}}]}}
    requests = ({"custom_id": f"C{n}", "body": {"model": system, "messages": asked(told, n)}} for n in cases)
    replies = ({"custom_id": f"C{n}", "response": reply} for n in cases)
    return [lines(f"{system}-in.jsonl", requests), lines(f"{system}-out.jsonl", replies)]


@pytest.mark.parametrize("files", [chats, batch])
@pytest.mark.parametrize(("other", "lead"), [("Be bold.", ""), ("Be brief.", "System: Be brief.\n\n")])
def test_a_case_that_a_system_lacks_gets_no_system_prompt_that_differs_elsewhere(files, other, lead):
    outputs = [*files("old", "Be brief.", [1, 2]), *files("twin", "Be brief.", [1, 2, 3])]
    cases = read_study_tables(None, outputs + files("new", other, [1, 4])).cases
    assert [case.prompt for case in cases] == [f"{lead}User: Question {n}?" for n in (1, 2, 3, 4)]


def test_a_question_that_is_asked_twice_gets_no_system_prompt_that_only_one_system_had():
    answer = {"role": "assistant", "content": "Yes."}
    rows = [
        {"system": name, "trial": trial, "messages": [*asked(f"You are {name}. Try {trial}.", 1), answer]}
        for name in ("old", "new")
        for trial in (1, 2)
    ]
    tables = read_study_tables(None, [lines("chats.jsonl", rows)])
    assert [case.prompt for case in tables.cases] == ["User: Question 1?"]
    assert len(tables.outputs) == 4


def test_a_batch_of_few_cases_leaves_no_system_prompt_in_a_case_that_a_system_lacks():
    outputs = [*batch("old", "Be brief.", [1, 2, 3, 4]), *batch("twin", "Be brief.", [1, 4])]
    cases = read_study_tables(None, outputs + batch("new", "Be bold.", [1, 2, 3])).cases
    assert [case.prompt for case in cases] == [f"User: Question {n}?" for n in (1, 2, 3, 4)]
