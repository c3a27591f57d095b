"""What cleaning empties leaves no trace on a rater's screen. No rule could remove it, and it would mark one system."""

import json

import pytest

from evaluations.models import Study
from evaluations.protocol.seats import invite
from runs.studies.launch import launch
from tests.api_client import Api
from tests.builders import Rater

pytestmark = pytest.mark.django_db

MARK = "Made by Acme."


def said(role, text):
    return {"role": role, "content": text}


def first_screen(by, marked, unmarked, keep=(), **settings):
    """Both outputs as a rater is sent them. The two systems' rows differ only in what the rule removes."""
    rows = [
        {"case_id": f"C{n}", "prompt": f"Question {n}?", "system": system} | cells(n)
        for n in (1, 2)
        for system, cells in (("marked", marked), ("unmarked", unmarked))
    ]
    settings |= {
        "design": "pairwise",
        "question": "Which is better?",
        "cleaning": {"remove": [MARK], "keep": keep},
    }
    Api(by).post("/studies", {"slug": "ours", "outputs": rows, **settings}, status=201)
    launch(study := Study.objects.get(slug="ours"), by=by)
    rater = Rater(study, invite(study, by=by)[0])
    outputs = rater.api.post("/api/v1/studies/ours/next?html=1").json()["outputs"]
    return [output | {"label": ""} for output in outputs]


@pytest.mark.parametrize(
    ("keep", "turns"),
    [
        ("system_prompts", [said("system", MARK), said("assistant", "Yes.")]),
        ("reasoning", [said("assistant", f"<think>{MARK}</think>Yes.")]),
    ],
)
def test_an_answer_stays_plain_if_cleaning_empties_what_is_kept_before_it(by, keep, turns):
    one, other = first_screen(by, lambda n: {"output": turns}, lambda n: {"output": "Yes."}, [keep])
    assert one == other and one["text"] == "Yes."


@pytest.mark.parametrize("ending", [[MARK], [MARK, MARK]])
def test_a_list_in_a_pane_ends_with_its_last_entry_that_cleaning_leaves(by, ending):
    def cells(*more):
        return lambda n: {"output": "Yes.", "passages": json.dumps([f"Passage {n}", *more])}

    one, other = first_screen(by, cells(*ending), cells(), show=["passages"])
    assert one == other and len(one["panes"][0]["parts"]) == 1
