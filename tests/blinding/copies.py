"""A colleague's copies of a blind study, which the canary and permutation tests walk."""

from functools import cache

from evaluations.accounts import add_person, api_token
from evaluations.core.content.cleaning import Cleaning
from runs.studies import withholding
from runs.studies.drafts import change_draft, clone, settings_of
from runs.studies.roles import add_member
from tests.blinding.walking import url_table


def copies_by_a_colleague(world):
    """Drafts of a blind study's outputs, by a coordinator who has seen no label but knows one text by sight."""
    colleague = add_person("colleague", by=world.by)
    add_member(world.study, colleague, "coordinator", by=world.by)
    world.people["colleague"], world.tokens["colleague"] = colleague, api_token(colleague)
    one_text = Cleaning(remove=["^Answer 1 of quality 0$"])
    for changes in ({}, {"cleaning": one_text}, {"cleaning": one_text, "missing_outputs": "keep"}):
        copy = clone(world.study, by=colleague)
        change_draft(copy, settings_of(copy).model_copy(update=changes), copy.rubric_version)
        yield copy


@cache
def of_a_study():
    return {pattern.name for pattern in url_table() if "slug" in pattern.pattern.converters}


def open_to_the_unexposed(route, role):
    """The other two log an exposure first."""
    return route in of_a_study() - {"study-labelled", "api-labelled"}


def plant_drafts_that_tell_all(monkeypatch):
    monkeypatch.setattr(withholding, "guarded_draft", lambda study, person: None)
    monkeypatch.setattr(withholding, "has_seen_all", lambda person, runs: True)
