"""With `missing_outputs: keep`, a case may have one text. Whatever says which system the case lacks says who wrote it."""

import pytest

from evaluations.core.records import OutputRow
from evaluations.models import Study
from evaluations.protocol.amendments import withdraw_case
from runs.exposure import exposures
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.withholding import draft_for
from tests.api_client import Api
from tests.builders import make_draft

pytestmark = pytest.mark.django_db


def uneven_study(slug, author, cells, by, colleague, **choices):
    """The rows go system by system. Case 1 has only the `author`'s output, and case 2 only the other's."""
    rows = [
        {"case_id": f"C{case}", "prompt": f"Question {case}?", "system": system}
        | cells(f"Answer {case} of {system} in {slug}", case, system)
        for system in ("old", "new")
        for case in range(1, 5)
        if case > 2 or (case == 1) == (system == author)
    ]
    Api(by).post(
        "/studies", {"slug": slug, "outputs": rows, "missing_outputs": "keep", **choices}, status=201
    )
    add_member(study := Study.objects.get(slug=slug), colleague, "coordinator", by=by)
    launch(study, by=by)
    return study


def copy_without(case, study, colleague):
    withdraw_case(study, case, by=colleague)
    Api(colleague).post(f"/studies/{study}/clone", {"slug": f"{study}-copy"}, status=201)
    return f"/studies/{study}-copy"


@pytest.mark.parametrize("author", ["old", "new"])
def test_a_clones_recorded_facts_do_not_say_who_wrote_a_lone_text(by, colleague, author):
    """Only the lone texts lack a model. Read from the clone's cases, one system's would all have it."""

    def cells(text, case, system):
        return {"output": text, "model": f"{system}-2024-01-01" if case > 2 else ""}

    study, api = uneven_study("ours", author, cells, by, colleague), Api(colleague)
    copy = copy_without("C2", study, colleague)
    api.post(f"{copy}/launch")
    gaps = {gap["id"]: gap["evidence"] for gap in api.get(f"{copy}/report")["gaps"]}
    assert gaps["model"] == "The model is unknown for outputs of system 1 and system 2."
    for system in ("old", "new"):
        assert api.post(f"{copy}/declare", {"system": system, "facts": {"model": "any"}}) == {"systems": 1}
    assert "(5 outputs)" in api.client.get(f"/api/v1{copy}/registration").text
    assert exposures(colleague, study) == []


def test_a_sampled_clones_warnings_do_not_say_whether_a_lone_text_had_a_system_prompt(by, colleague):
    def cells(text, case, system):
        turns = [("system", "Be brief.")] * (system == "new")
        turns += [("user", f"Question {case}?"), ("assistant", text)]
        return {"output": [{"role": role, "content": content} for role, content in turns]}

    def warnings(author):
        study = uneven_study(f"by-{author}", author, cells, by, colleague, sample=4)
        told = Api(colleague).get(f"{copy_without('C2', study, colleague)}/draft")["warnings"]
        assert exposures(colleague, study) == []
        return [warning.replace(study.slug, "") for warning in told]

    assert warnings("old") == warnings("new")


@pytest.mark.parametrize(("author", "last"), [("old", "C2"), ("new", "C1")])
def test_a_case_that_the_first_system_lacks_comes_last_as_the_protocol_admits(
    by, colleague, client, author, last
):
    study = uneven_study("ours", author, lambda text, *_: {"output": text}, by, colleague)
    Api(colleague).post("/studies/ours/clone", {"slug": "copy"}, status=201)
    client.force_login(colleague)
    assert client.get("/studies/copy/setup").context["page"][-1].case_id == last
    assert exposures(colleague, study) == []


@pytest.mark.parametrize(("rule", "warned"), [("keep", True), ("drop", False)])
def test_launch_warns_that_a_case_which_lacks_an_output_is_less_blind(db, by, rule, warned):
    rows = [
        OutputRow(f"TC-00{n}", system, f"Answer {n} {system}")
        for n in (1, 2, 3)
        for system in ("old", "next")
    ]
    draft = draft_for(make_draft(cases=3, rows=rows[1:], missing_outputs=rule), by)
    assert ("less blind" in str(draft.warnings())) == warned
