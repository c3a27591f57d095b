"""The scores that recur in two studies' blind exports are a shared system's, so coordinating both is an exposure."""

import pytest

from evaluations.accounts import add_person
from evaluations.analysis.closing import close
from evaluations.core.records import OutputRow
from evaluations.protocol.lifecycle import abandon
from evaluations.protocol.members import remove_member
from evaluations.protocol.seats import invite
from runs.exposure import IN_TWO_STUDIES, exposures
from runs.studies.drafts import clone
from runs.studies.launch import launch
from runs.studies.roles import add_member
from runs.studies.unblinding import unblind
from tests.api_client import Api
from tests.builders import Rater, answers, make_draft
from tests.exported import rows

pytestmark = pytest.mark.django_db


def of_qualities(colleague, by, cases, *qualities, joining="before the launch", edited=0):
    """A blind study of a file of its own, with a system for each quality. One case's texts may be edited."""
    study = make_draft(
        cases=cases,
        text=lambda case, system: f"{'Reply' if case == edited else 'Answer'} {case} {qualities[system]}",
    )
    steps = [lambda: add_member(study, colleague, "coordinator", by=by), lambda: launch(study, by=by)]
    for step in steps if joining == "before the launch" else steps[::-1]:
        step()
    return study


@pytest.mark.parametrize("joining", ["before the launch", "later", "after leaving the first"])
def test_coordinating_two_studies_that_share_one_system_is_an_exposure_since_its_scores_recur(by, joining):
    colleague = add_person("colleague", by=by)
    first = of_qualities(colleague, by, 4, 2, 5)
    if joining == "after leaving the first":
        remove_member(first, "c2", by=by)
    second, scores = of_qualities(colleague, by, 6, 2, 1, joining=joining), []
    for study in (first, second):
        assert [e.data["how"] for e in study.events.filter(kind="exposed", actor="c2")] == [IN_TWO_STUDIES]
        Rater(study, invite(study, by=by)[0]).rate(judge=lambda texts: answers(fluency=int(texts[0][-1])))
        scores.append({int(row["fluency"]) for row in rows(study, "scores.csv")})
    assert (scores[0] & scores[1], scores[0] - scores[1]) == ({2}, {5})


def test_coordinating_a_study_with_its_pilot_and_its_clone_is_no_exposure(by):
    colleague = add_person("colleague", by=by)
    studies = [of_qualities(colleague, by, cases, 2, 5) for cases in (2, 6)]
    launch(clone(studies[1], by=colleague), by=colleague)
    assert [exposures(colleague, study) for study in studies] == [[], []]


def scores_of(study, by):
    Rater(study, invite(study, by=by)[0]).rate(judge=lambda texts: answers(fluency=int(texts[0][-1])))
    return {int(row["fluency"]) for row in rows(study, "scores.csv")}


@pytest.mark.parametrize("differing", ["a text", "cases"])
def test_a_system_counts_as_shared_though_neither_study_has_all_its_texts(by, differing):
    colleague = add_person("colleague", by=by)
    first = of_qualities(colleague, by, 6, 2, 5)
    if differing == "a text":
        second = of_qualities(colleague, by, 6, 2, 1, edited=3)
    else:
        later = [OutputRow(f"TC-{n:03d}", f"s{q}", f"Answer {n} {q}") for n in range(2, 8) for q in (2, 1)]
        second = make_draft(cases=7, rows=later, missing_outputs="drop")
        add_member(second, colleague, "coordinator", by=by)
        launch(second, by=by)
    assert scores_of(first, by) - scores_of(second, by) == {5}
    for study in (first, second):
        assert [e.data["how"] for e in study.events.filter(kind="exposed", actor="c2")] == [IN_TWO_STUDIES]


@pytest.mark.parametrize("ending", ["abandoned", "abandoned before joining", "unblinded after leaving"])
def test_the_scores_of_a_study_that_has_ended_recur_in_a_blind_one_all_the_same(by, ending):
    colleague = add_person("colleague", by=by)
    first = make_draft(text=lambda case, system: f"Answer {case} {(2, 5)[system]}")
    launch(first, by=by)
    if ending != "abandoned before joining":
        add_member(first, colleague, "coordinator", by=by)
    earlier = scores_of(first, by)
    if ending == "unblinded after leaving":
        remove_member(first, "c2", by=by)
        close(first, by=by)
        unblind(first, by=by, override="A test.")
    else:
        abandon(first, by=by)
    second = of_qualities(colleague, by, 4, 2, 1)
    if ending == "abandoned before joining":
        add_member(first, colleague, "coordinator", by=by)
        assert {int(row["fluency"]) for row in rows(first, "scores.csv")} == earlier
    assert scores_of(second, by) - earlier == {1}
    assert [e.data["how"] for e in second.events.filter(kind="exposed", actor="c2")] == [IN_TWO_STUDIES]


def test_one_answer_that_two_systems_happen_to_share_is_no_exposure(by):
    colleague = add_person("colleague", by=by)
    first = of_qualities(colleague, by, 6, 2, 5)
    second = make_draft(cases=6, text=lambda case, new: f"Answer {case} {2 if case == new else 3 + new}")
    add_member(second, colleague, "coordinator", by=by)
    launch(second, by=by)
    assert exposures(colleague, first) == exposures(colleague, second) == []


@pytest.mark.parametrize("tells", [("Sure! ", ""), ("", "Sure! "), ("Sure! ", "Well! ")])
def test_a_system_counts_as_shared_where_its_texts_are_the_same_only_once_cleaned(by, tells):
    colleague, studies = add_person("colleague", by=by), []
    for tell, qualities in zip(tells, [(2, 5), (2, 1)], strict=True):
        study = make_draft(
            text=lambda case, system, t=tell, q=qualities: f"{t}Answer {case} {q[system]}",
            cleaning={"remove": [r"^\w+! "]},
        )
        add_member(study, colleague, "coordinator", by=by)
        launch(study, by=by)
        studies.append(study)
    assert scores_of(studies[0], by) - scores_of(studies[1], by) == {5}
    for study in studies:
        assert [e.data["how"] for e in study.events.filter(kind="exposed", actor="c2")] == [IN_TWO_STUDIES]


def test_coordinating_only_the_other_study_gives_the_shared_systems_lengths_as_the_protocol_admits(by):
    def launched(words, other):
        study = make_draft(text=lambda case, new: f"{other * new}{words}-{case} " * (90 if new else words))
        launch(study, by=by)
        return study

    def minutes(words):
        rated, coordinated = launched(words, "x"), launched(words, "y")
        add_member(coordinated, rater := add_person(f"rater-{words}", by=by), "coordinator", by=by)
        [load, *_] = Api(rater).get(f"/studies/{clone(coordinated, by=rater)}/plan")["loads"]
        assert exposures(rater, rated) == []
        return load["minutes"]

    assert minutes(900) > 5 * minutes(20)
