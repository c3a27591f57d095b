"""A declared prompt template names the system of each output that raters see with its system prompt."""

import pytest

from evaluations.analysis.closing import close
from evaluations.core.records import OutputRow
from evaluations.protocol.lifecycle import abandon
from evaluations.suites import cases_of
from runs.exposure import exposures
from runs.publishing.reports.declaring import declare
from runs.studies.drafts import clone, replace_outputs
from runs.studies.importing import import_outputs
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.builders import make_draft
from tests.bundling import bundled, unpacked

pytestmark = pytest.mark.django_db

TOLD = {"old": "You are a pirate.", "new": "You are a butler."}


@pytest.fixture
def draft(by, colleague):
    rows = [
        OutputRow(f"TC-00{n}", name, f"Answer {n}{s}", asides=[{"before": 0, "role": "system", "text": told}])
        for n in (1, 2)
        for s, (name, told) in enumerate(TOLD.items())
    ]
    study = make_draft(cases=2, rows=rows, cleaning={"keep": ["system_prompts"]})
    declare(study, "old", {"prompt_template": TOLD["old"]}, by=by)
    add_member(study, colleague, "coordinator", by=by)
    return study


def test_a_draft_shows_no_declared_fact_while_its_clone_is_blind(draft, by, colleague, client):
    def shown_to(person):
        client.force_login(person)
        return TOLD["old"] in client.get(f"/studies/{draft.slug}/report/declare?system=old").text

    launch(blind := clone(draft, by=by), by=by)
    assert any(TOLD["old"] in text for text in blind.cases.values_list("items__text", flat=True))
    assert (exposures(colleague, blind), shown_to(colleague), shown_to(by)) == ([], False, True)
    abandon(blind, by=by)
    assert shown_to(colleague)


def test_declaring_a_fact_again_does_not_confirm_a_guess_at_it(draft, by, colleague):
    launch(draft, by=by)
    api = Api(colleague)

    def reply_to(guess):
        path = f"/studies/{clone(draft, by=colleague).slug}/declare"
        return api.post(path, {"system": "old", "facts": {"prompt_template": guess}}, status=409)

    assert reply_to(TOLD["old"]) == reply_to(TOLD["new"]) == reply_to("")
    assert declare(draft, "old", {"temperature": "0"}, by=colleague) == 1
    assert declare(draft, "old", {"prompt_template": "Another."}, by=by) == 1


def test_a_clone_with_other_files_does_not_publish_a_blind_studys_declared_facts(draft, by, colleague):
    launch(draft, by=by)
    copy, cases = clone(draft, by=colleague), cases_of(draft.suite)
    rows = [OutputRow(case.case_id, name, f"Filler of {name}") for case in cases for name in TOLD]
    run = import_outputs(cases, rows, cases_name="cases.csv", outputs_name="filler.csv", by=colleague)
    replace_outputs(copy, run, baseline="", by=colleague)
    launch(copy, by=colleague)
    close(copy, by=colleague)
    unblind(copy, by=colleague, override="A test.")
    systems = unpacked(bundled(copy))["systems.json"].decode()
    assert exposures(colleague, draft) == [] and '"old"' in systems and TOLD["old"] not in systems
