"""What a case may not take from one system's row, and what a second study's cleaning tells of a shared system."""

import json

import pytest

from evaluations.core.errors import Refused
from evaluations.core.reading.source import Source
from evaluations.core.tables.study import read_study_tables
from evaluations.models import Item, Study
from runs.studies.launch import launch
from tests.api_client import Api
from tests.blinding.test_lookalike_oracles import logged, writing
from tests.builders import make_draft

pytestmark = pytest.mark.django_db(transaction=True)


def rows_of(systems, column, cell="Why {case}{system}", **more):
    return [
        {"prompt": f"Question {case}?", "system": system, "output": f"Answer {case}{system}"}
        | {name: value.format(case=case, system=system) for name, value in ({column: cell} | more).items()}
        for case in range(3)
        for system in systems
    ]


def read(files, **options):
    sources = [Source(f"{n}.json", json.dumps(rows).encode()) for n, rows in enumerate(files)]
    return read_study_tables(None, sources, **options)


def test_raters_do_not_get_the_first_systems_rationale_beside_every_output(by):
    api = Api(by)
    api.post("/studies", {"slug": "ours", "outputs": rows_of("ab", "rationale")}, status=201)
    api.patch("/studies/ours/settings", {"show": ["rationale"]})
    launch(study := Study.objects.get(slug="ours"), by=by)
    assert "Why" not in str(list(study.cases.values("panes", "case__rationale")))
    beside = {item.text: item.panes[0]["parts"][0]["text"] for item in Item.objects.all()}
    assert beside == {f"Answer {case}{system}": f"Why {case}{system}" for case in range(3) for system in "ab"}


@pytest.mark.parametrize("in_cases_file", [True, False])
def test_a_cases_file_keeps_a_lone_outputs_spacing_out_of_the_cases_pane(by, in_cases_file):
    """Without its cell there, the spacing names the lone output's system, as the protocol admits."""
    rows = rows_of("a", "context", "One.\n\nTwo.")[:2] + rows_of("b", "context", "One. Two.")[::2]
    cell = {"context": "One.\nTwo."} if in_cases_file else {}
    cases = [{"prompt": f"Question {case}?", **cell} for case in range(3)]
    settings = {"show": ["context"], "missing_outputs": "keep"}
    Api(by).post("/studies", {"slug": "ours", "cases": cases, "outputs": rows, **settings}, status=201)
    launch(study := Study.objects.get(slug="ours"), by=by)
    shown = [case.panes[0]["parts"][0]["text"] for case in study.cases.order_by("prompt")]
    assert shown == (["One.\nTwo."] * 3 if in_cases_file else ["One.\n\nTwo.", "One.\n\nTwo.", "One. Two."])


@pytest.mark.parametrize("filled_by", "ab")
def test_a_cases_pane_may_not_be_empty_beside_just_one_systems_lone_outputs(by, filled_by):
    a, b = (rows_of(system, "rationale", "Why {case}" * (system == filled_by)) for system in "ab")
    api = Api(by)
    api.post("/studies", {"slug": "ours", "outputs": a[:2] + b[::2], "missing_outputs": "keep"}, status=201)
    api.patch("/studies/ours/settings", {"show": ["rationale"]})
    with pytest.raises(
        Refused, match='which systems a case lacks by whether its column "rationale" is empty'
    ):
        launch(Study.objects.get(slug="ours"), by=by)


@pytest.mark.parametrize("ids", [{}, {"case_id": "C{case}"}])
@pytest.mark.parametrize("column", ["rationale", "provenance", "domain", "note"])
def test_the_cases_are_the_same_whichever_systems_file_comes_first(column, ids):
    mapping = {"note": "extra"} if column == "note" else {}
    one, other = (read([rows_of(s, column, **ids) for s in order], mapping=mapping) for order in ("ab", "ba"))
    assert one.cases == other.cases
    assert one.outputs[0].columns == {column: "Why 0a"}
    assert any(f'"{column}" differs between the rows of a case' in note for note in one.notes)


@pytest.mark.parametrize("later", ["Why {case}", " why  {case}", ""])
def test_a_cell_that_later_rows_repeat_or_leave_out_is_the_cases(later):
    tables = read([rows_of("a", "domain", "Why {case}"), rows_of("b", "domain", later)])
    assert [case.domain for case in tables.cases] == ["Why 0", "Why 1", "Why 2"]


@pytest.mark.usefixtures("author_unlogged")
def test_a_text_as_a_second_study_cleans_it_names_the_shared_system_as_the_protocol_admits(
    by, colleague, model
):
    def text(case, system):
        return f"**Answer {case}** of {system}. " + "More. " * 40

    studies = []
    for systems, cleaning in ((("old", "next"), {}), (("old", "third"), {"flatten": True})):
        draft = make_draft(
            systems=systems, text=lambda case, n, s=systems: text(case, s[n]), cleaning=cleaning
        )
        launch(draft, by=by)
        studies.append(draft)
    runs = {s: writing(text(1, s).replace("**", "").strip(), s, colleague, model) for s in ("old", "next")}
    withheld = {
        s: Api(colleague).get(f"/runs/{run}")["figures"]["words"]["mean"] is None for s, run in runs.items()
    }
    assert (withheld, list(map(logged, studies))) == ({"old": True, "next": False}, [0, 0])


@pytest.mark.parametrize(
    ("text", "cleaning", "warned"),
    [
        ("Answer", {"flatten": True}, True),
        ("Answer", {}, False),
        ("Another answer", {"flatten": True}, False),
    ],
)
def test_launch_warns_where_a_blind_study_cleans_a_shared_text_by_other_rules(by, text, cleaning, warned):
    launch(make_draft(text=lambda case, system: f"Answer {case} of {system}"), by=by)
    second = make_draft(text=lambda case, system: f"{text} {case} of {2 * system}", cleaning=cleaning)
    assert ("other rules" in str(Api(by).get(f"/studies/{second.slug}/draft")["warnings"])) == warned
