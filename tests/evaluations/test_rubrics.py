from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from evaluations.accounts import add_person
from evaluations.core.canonical import content_hash
from evaluations.core.errors import Conflict, Refused
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.rubrics.scoring import points
from evaluations.models import Role, RubricVersion, Study
from evaluations.protocol.members import enrol
from evaluations.rubrics import (
    default_rubric,
    default_version,
    delete_version,
    freeze,
    next_label,
    save_edit,
    store_rubric,
    visible_rubrics,
)
from runs.models import Secret
from runs.studies.launch import launch
from tests.builders import RUBRIC, answers, make_draft, make_study


def changed(position, **values):
    document = RUBRIC.as_json()
    document["dimensions"][position] |= values
    return Rubric.model_validate(document)


REBANDED, WIDENED = changed(0, bands={0: 0, 1: 9}), changed(2, max=7)


@pytest.fixture
def other(by):
    return add_person("other", by=by)


def stored(version):
    return RubricVersion.objects.get(pk=version.pk).definition


def together(*steps):
    start = Barrier(len(steps))

    def run(step):
        try:
            start.wait()
            return step()
        except Conflict as conflict:
            return conflict
        finally:
            connection.close()

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(run, steps))


def test_storing_never_overwrites(by):
    labels = [store_rubric(rubric, by=by).version for rubric in (RUBRIC, REBANDED, RUBRIC, WIDENED)]
    assert labels == ["1", "1+2", "1", "1+3"]


def test_the_shipped_rubric_keeps_its_label_and_is_not_copied(by):
    mine = store_rubric(default_rubric().model_copy(update={"description": "Mine"}), by=by)
    assert (mine.version, default_version().version) == ("1.0+2", "1.0")
    assert store_rubric(default_rubric(), by=by) == default_version()


def test_two_people_who_store_the_same_rubric_cannot_change_each_others(by, other):
    first, second = store_rubric(RUBRIC, by=by), store_rubric(RUBRIC, by=other)
    assert second.content_hash == first.content_hash
    assert set(visible_rubrics(other)) == {second, default_version()}
    save_edit(first, WIDENED, by=by)
    delete_version(first, by=by)
    assert stored(second) == RUBRIC.as_json()


def test_a_frozen_version_of_a_shared_study_is_not_copied(by, other):
    study, _ = make_study()
    enrol(study, other, Role.COORDINATOR)
    assert store_rubric(RUBRIC, by=other) == study.rubric_version


@pytest.mark.parametrize(
    ("label", "following"), [("1", "2"), ("1.9", "1.10"), ("v09", "v10"), ("pilot", "pilot-2")]
)
def test_the_next_label_counts_on(db, label, following):
    assert next_label(RUBRIC.model_copy(update={"version": label})) == following


def test_an_unused_version_is_edited_in_place(by):
    version = store_rubric(RUBRIC, by=by)
    assert save_edit(version, WIDENED, by=by).version == version
    version.refresh_from_db()
    assert (version.rubric, version.content_hash) == (WIDENED, content_hash(WIDENED.as_json()))


def test_a_draft_follows_an_edit_only_if_its_answers_still_fit(by):
    version = make_draft().rubric_version
    widened = save_edit(version, WIDENED, by=by)
    assert (widened.version.version, stored(version)) == ("2", RUBRIC.as_json())
    assert save_edit(version, REBANDED, by=by).version == version


def test_a_draft_with_another_member_is_changed_by_neither(by, other):
    study = make_draft()
    enrol(study, other, Role.COORDINATOR)
    labels = [save_edit(study.rubric_version, REBANDED, by=person).version.version for person in (by, other)]
    assert (labels, stored(study.rubric_version)) == (["2", "3"], RUBRIC.as_json())


def test_an_edit_of_what_has_changed_since_overwrites_nothing(by):
    version = store_rubric(RUBRIC, by=by)
    save_edit(version, WIDENED, by=by)
    assert save_edit(version, REBANDED, by=by).version.version == "2"
    assert stored(version) == WIDENED.as_json()


def test_a_rubric_edited_during_a_study_is_a_new_version_and_ratings_keep_theirs(by):
    study, (rater, *_) = make_study()
    (first,) = rater.rate(1, judge=lambda texts: answers(depth=4))
    saved = save_edit(study.rubric_version, changed(0, key="breadth", bands={0: 0, 1: 9}), by=by)

    study = Study.objects.get(pk=study.pk)
    assert (saved.version.version, study.rubric_version.version) == ("2", "1")
    assert points(study.rubric, answers(depth=4))["depth"] == 4
    assert rater.api.get(f"/api/v1/studies/{study.slug}").json()["rubric"] == RUBRIC.for_raters()
    assert rater.put(first, answers=answers(depth=4)).json()["revision"] == 1
    assert rater.put(rater.next().json()["assignment"], answers=answers()).status_code == 200


def test_what_was_edited_since_it_was_read_cannot_be_frozen(by):
    version = store_rubric(RUBRIC, by=by)
    save_edit(version, REBANDED, by=by)
    with pytest.raises(Conflict, match="edited or deleted just now"):
        freeze(version)


@pytest.mark.slow
def test_a_launch_beside_an_edit_commits_to_the_rubric_that_is_stored(transactional_db, by):
    for number in range(4):
        named = {"name": f"race {number}"}
        study = make_draft(rubric=RUBRIC.model_copy(update=named))
        version, edit = study.rubric_version, REBANDED.model_copy(update=named)
        launched, _ = together(
            lambda study=study: launch(study, by=by),
            lambda version=version, edit=edit: save_edit(version, edit, by=by),
        )
        if isinstance(launched, Conflict):
            launch(Study.objects.get(pk=study.pk), by=by)
        assert content_hash(stored(version)) in Secret.objects.get(study=study).plan


def test_rubrics_stored_at_once_each_get_a_label(transactional_db, by):
    steps = [lambda rubric=rubric: store_rubric(rubric, by=by) for rubric in (RUBRIC, REBANDED, WIDENED) * 2]
    assert {version.version for version in together(*steps)} == {"1", "1+2", "1+3"}


def test_only_an_unused_version_of_ones_own_is_deleted(by, other):
    frozen = store_rubric(REBANDED, by=by)
    freeze(frozen)
    for version, reason in (
        (default_version(), "not yours"),
        (store_rubric(WIDENED, by=other), "not yours"),
        (frozen, "frozen"),
        (make_draft().rubric_version, "a study uses it"),
    ):
        with pytest.raises(Refused, match=reason):
            delete_version(version, by=by)
