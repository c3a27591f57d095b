"""What a judge of sets, a case's own criteria and unequal trials could tell while a study is blind."""

from collections import defaultdict

import pytest

from evaluations.accounts import add_person
from evaluations.core.errors import Refused
from evaluations.core.records import OutputRow
from evaluations.core.rubrics.rubric import Rubric
from evaluations.rubrics import store_rubric
from runs.exposure import exposures
from runs.jobs.batches import Spending
from runs.judging.estimating import estimate_pass
from runs.judging.status import status_of
from runs.same_texts import runs_of
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.withholding import draft_for
from tests.builders import make_draft, make_study
from tests.exported import rows
from tests.judging import judged, make_judge, outputs_in, says
from tests.side_by_side import RANKED, SCORED, body, careful, set_study


def criteria_from(column, **more):
    question = {"key": "met", "kind": "checklist", "items_from": column, **more}
    return Rubric.model_validate({"name": column, "dimensions": [question]})


def test_the_order_in_which_a_judge_gets_a_set_does_not_put_a_text_to_the_blind_exports_rows(
    transactional_db, model
):
    """In the unit's own order and its reverse, the middle text would be the export's second item."""
    asked = []

    def answer(request):
        asked.append(outputs_in(request))
        return says(body(asked[-1])["answers"])

    model.answer = answer
    twins = [set_study(RANKED, cases=8, text=lambda c, s: f"Answer {c} of quality {s}")[0] for _ in range(2)]
    judge = make_judge(RANKED)
    for study in twins:
        judged(judge, study)
    assert len(asked) == 32 and sorted(asked[:16]) == sorted(asked[16:])


def test_a_judges_failure_does_not_quote_its_ranking(transactional_db, model, by):
    model.answer = lambda request: says({"order": dict(zip(outputs_in(request), (1, 2, 3), strict=True))})
    study, _ = set_study(RANKED, cases=1)
    (failure,) = status_of(judged(make_judge(RANKED), study), by).failures
    assert "The outputs are a to c" in failure.cause and "quality" not in failure.cause


def test_criteria_that_do_not_apply_are_not_counted_out_in_a_blind_export(db):
    study, raters = make_study(
        rubric=criteria_from("criteria", not_applicable=True),
        columns=lambda case: {"criteria": "\n".join(["Is right"] * case)},
    )
    raters[0].rate(judge=lambda texts: {"met": "n/a"})
    assert {row["dimension"] for row in rows(study, "ratings.csv")} == {"met", "met.n/a"}


@pytest.mark.parametrize("ending", ["", " (1969)"], ids=["shown as criteria", "quoted in a refusal"])
def test_a_column_that_holds_a_systems_outputs_is_not_read_as_criteria(db, by, ending):
    def text(case, system):
        return f"Answer {case} of quality {system}{ending}"

    study, _ = make_study(text=text, columns=lambda case: {"human": text(case, 0), "criteria": "Is right"})
    add_member(study, colleague := add_person("colleague", by=by), "coordinator", by=by)
    prying, honest = (
        clone(study, by=colleague, rubric=store_rubric(criteria_from(column), by=colleague))
        for column in ("human", "criteria")
    )
    judge = make_judge(prying.rubric, by=colleague)
    for attempt in (
        lambda: estimate_pass(judge, runs_of(study)[0], Spending()),
        lambda: launch(prying, by=colleague),
    ):
        with pytest.raises(Refused, match='"human" column holds outputs') as refusal:
            attempt()
        assert "quality" not in str(refusal.value)
    assert launch(honest, by=colleague)


@pytest.mark.parametrize("guess", ["", "Sure! "], ids=["as shown", "as written"])
def test_a_column_of_criteria_does_not_say_whether_cleaning_changed_a_text(db, by, guess):
    def text(case, eager):
        return f"{'Sure! ' * eager}Answer {case} of quality {eager}"

    study, _ = make_study(text=text, cleaning={"remove": ["^Sure! "]})
    add_member(study, colleague := add_person("colleague", by=by), "coordinator", by=by)
    told = []
    for eager in (0, 1):
        tried = {"tried": f"{guess}Answer 1 of quality {eager}"}
        own = make_draft(cases=1, by=colleague, rubric=criteria_from("tried"), columns=lambda _, t=tried: t)
        told.append([blocker.kind for blocker in draft_for(own, colleague).blockers()])
    assert told == [[] if guess else ["criteria"]] * 2
    assert not exposures(colleague, study)


@pytest.mark.parametrize("winner", ["old", "new"])
def test_unequal_trials_show_the_winner_in_a_blind_export_and_the_draft_warns_of_it(db, by, winner):
    given = [
        OutputRow(f"TC-00{case}", system, f"Answer {case} {trial} of quality {int(system == winner)}", trial)
        for case in range(1, 5)
        for system, trial in (("old", 1), ("old", 2), ("new", 1))
    ]
    study, raters = set_study(SCORED, rows=given)
    raters[0].rate(judge=careful(SCORED))
    scores = defaultdict(list)
    for row in rows(study, "scores.csv"):
        scores[row["case_id"]].append(int(row["quality"]))
    assert {own.count(max(own)) for own in scores.values()} == {2 if winner == "old" else 1}

    def warned(**options):
        draft = make_draft(design="side_by_side", rubric=SCORED, **options)
        return any("more trials" in warning for warning in draft_for(draft, by).warnings())

    assert warned(rows=given) and not warned()


def test_criteria_confirm_a_guess_that_another_blind_study_shows_uncleaned_as_the_protocol_admits(db, by):
    def text(case, eager):
        return f"{'Sure! ' * eager}Answer {case} of quality {eager}"

    study, _ = make_study(text=text, cleaning={"remove": ["^Sure! "]})
    make_study(text=text)
    rater, told = add_person("rater", by=by), []
    for eager in (0, 1):
        tried = {"tried": f"Sure! Answer 1 of quality {eager}"}
        own = make_draft(cases=1, by=rater, rubric=criteria_from("tried"), columns=lambda _, t=tried: t)
        told.append([blocker.kind for blocker in draft_for(own, rater).blockers()])
    assert told == [[], ["criteria"]] and not exposures(rater, study)
