"""Making, changing, cloning and deleting studies."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from django.db import IntegrityError, transaction
from django.db.models import ProtectedError, Q
from django.utils.text import slugify

from evaluations import media
from evaluations.bulk import erase
from evaluations.core.content.cleaning import STORED
from evaluations.core.content.panes import Show
from evaluations.core.errors import Misfit, Refused, Unfit
from evaluations.core.protocol import events
from evaluations.core.reading.problems import quoted
from evaluations.core.wording import listed
from evaluations.models import BLIND, Assignment, Person, Rating, Role, RubricVersion, State, Study, Suite
from evaluations.protocol.log import holding, lock_in_order, record
from evaluations.protocol.members import coordinators, enrol, share
from evaluations.rubrics import hold

from ..exposure import log_earlier_exposures, logging_with, remember_texts
from ..models import Declaration, Judging, Original, Run, Setup
from ..same_texts import runs_of, studies_using, studies_with_same_texts
from .groups import unknown_route
from .item_media import hold_item_media
from .material import system_names, withdrawn_before
from .pane_exposure import labelled_cells
from .panes import hidden_columns, hiding_note, unknown_columns
from .settings import SHORT_NAME, StudySettings

GUESSING_OFF = "Guessing is off, as the systems are others. Describe them in the settings."
WITHOUT_A_RUBRIC = {
    "design": None,
    "primary": "",
    "pairs": "all",
    "calibration": None,
    "attention_checks": (),
    "stopping": None,
    "margin": None,
    "judge_assist": None,
}


def free_slug(title: str) -> str:
    stem = slugify(title)[:50].strip("-_") or "study"
    taken = {"new", *Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True)}
    return next(
        slug for slug in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if slug not in taken
    )


def settings_of(study: Study) -> StudySettings:
    settings, deadline = Setup.objects.values_list("choices", "study__deadline").get(study=study)
    return StudySettings.model_validate(settings | {"deadline": deadline}, context=STORED)


def _apply(
    study: Study, settings: StudySettings, rubric: RubricVersion, runs: Sequence[Run], *, alone: bool = False
) -> None:
    hold(rubric)
    systems = sorted(set(system_names(runs).values()))
    if len(systems) < 2 and not alone:
        named = f'"{systems[0]}"' if systems else "none"
        raise Refused(f"A study compares two or more systems, and the outputs name {named}. Add another's.")
    unknown = unknown_columns(settings.show or (), study.suite, runs).values()
    unrouted = unknown_route(settings.route_by, study.suite, runs)
    if misfits := [*settings.misfits(rubric.rubric, systems), *unknown, *unrouted]:
        raise Unfit(*misfits)
    study.title, study.simulated, study.rubric_version = settings.title, settings.simulated, rubric
    study.settings = settings.blind_settings(rubric.rubric).as_json()
    study.ratings_per_output, study.series = settings.ratings_per_output, settings.series
    study.deadline = settings.deadline


@transaction.atomic
def create_draft(
    slug: str,
    settings: StudySettings,
    rubric: RubricVersion,
    runs: Sequence[Run],
    *,
    by: Person,
    clone_of: Study | None = None,
    alone: bool = False,
) -> Study:
    """With `alone`, one system is enough, as it is for ratings that were given elsewhere."""
    if not re.fullmatch(SHORT_NAME, slug) or slug == "new":
        cause = f'"{slug}" cannot name a study. Use up to 60 letters, digits, - and _, but not "new".'
        raise Unfit(Misfit("slug", "Short name", cause))
    if len({run.suite.content_hash for run in runs}) != 1:
        raise Unfit(Misfit("runs", "Runs", "a study needs runs that were all made on the same cases."))
    sources = _sources(runs, by, clone_of)
    lock_in_order(sources)
    study = Study(slug=slug, suite=runs[0].suite)
    _apply(study, settings, rubric, runs, alone=alone)
    try:
        study.save()
    except IntegrityError:
        cause = f'there is already a study "{slug}". Choose another, or delete that study.'
        raise Unfit(Misfit("slug", "Short name", cause)) from None
    Setup.objects.create(study=study, choices=settings.model_dump(mode="json")).runs.set(runs)
    hold_item_media(study, settings, clone_of)
    enrol(study, by, Role.COORDINATOR)
    record(study, events.Created(), by=by)
    study.sources.set(sources)
    for source in sources:
        with holding(source, *State.values, to="be copied"):
            record(source, events.Copied(slug=slug), by=by)
            for member in coordinators(source):
                if share(study, member.person):
                    log_earlier_exposures(member.person, [study])
    return study


def _sources(runs: Sequence[Run], by: Person, clone_of: Study | None) -> list[Study]:
    """The studies through which someone comes by these runs, and theirs. An unblinded one restricts nothing."""
    cloned = list(runs_of(clone_of)) if clone_of else []
    borrowed = studies_using([run for run in runs if run.author_id != by.pk and run not in cloned])
    direct = [*filter(None, [clone_of]), *Study.objects.visible_to(by).filter(pk__in=borrowed)]
    sources = Study.objects.filter(Q(pk__in=[study.pk for study in direct]) | Q(copies__in=direct))
    return list(sources.exclude(state=State.UNBLINDED).distinct().order_by("pk"))


@contextmanager
def changing_settings(study: Study) -> Iterator[None]:
    """Locks a draft and reads it again, so that no other change comes between."""
    with holding(study, State.DRAFT, to="change its settings"):
        study.refresh_from_db()
        yield


def change_draft(study: Study, settings: StudySettings, rubric: RubricVersion) -> None:
    with changing_settings(study):
        _apply(study, settings, rubric, list(runs_of(study)))
        hold_item_media(study, settings)
        study.save()
        Setup.objects.filter(study=study).update(choices=settings.model_dump(mode="json"))


def why_files_stay(study: Study) -> str:
    if runs_of(study).exclude(mode=Run.Mode.IMPORTED).exists():
        return "This draft's outputs were generated here, so it has no files."
    # Unblinding other texts would show the bundle's findings, and expose nobody to its outputs.
    if Original.objects.filter(study=study).exists():
        return "This draft replicates a bundle, so it keeps its outputs."
    return ""


def replace_outputs(
    study: Study, run: Run, *, baseline: str, by: Person, media: Sequence[str] = (), show: Show | None = None
) -> list[str]:
    """Gives a draft other outputs and cases, and keeps its settings. Returns what could not be kept."""
    with holding(study, State.DRAFT, to="have its files replaced"):
        study.refresh_from_db()
        earlier, suite, settings = list(runs_of(study)), study.suite, settings_of(study)
        if reason := why_files_stay(study):
            raise Refused(f"{reason} Make a new study.")
        systems, lost = set(system_names([run]).values()), []
        guesses = settings.guesses
        if guesses and set(guesses.descriptions) != systems:
            guesses = None
            lost.append(GUESSING_OFF)
        declared = Declaration.objects.filter(study=study)
        # Unblinding other texts would publish them, and expose nobody to the outputs that they describe.
        if declared.exists() and studies_with_same_texts(earlier, Study.objects.filter(state__in=BLIND)):
            declared.delete()
            lost.append(
                "The declared facts are removed, since a blind study holds the outputs that they describe."
            )
        if declared.exclude(system__in=systems).delete()[0]:
            lost.append("The facts that were declared for systems that are gone are removed.")
        of_cases = [name for name in settings.media if name != "output" and run.suite == suite]
        media = tuple(dict.fromkeys([*media, *of_cases]))
        asked, show = show is not None, settings.show if show is None else show
        if show and (gone := unknown_columns(show, run.suite, [run])):
            show = tuple(entry for entry in show if entry.column not in gone)
            lost.append(f"Raters no longer see {listed(map(quoted, gone))}, which the new files do not have.")
        settings, study.suite = (
            settings.model_copy(
                update={"baseline": baseline, "guesses": guesses, "media": media, "show": show}
            ),
            run.suite,
        )
        _apply(study, settings, study.rubric_version, [run])
        study.save()
        # The same texts may now stand under other names.
        Setup.objects.filter(study=study).update(choices=settings.model_dump(mode="json"), tells=None)
        Setup.objects.get(study=study).runs.set([run])
        # They no longer say what they read, and so are withheld during any study's blind.
        Judging.objects.filter(study=study).update(reading="")
        delete_unused(earlier, suite)
    return lost + hiding_note([] if asked else hidden_columns(study, [run]))


def withdrawn_cases(study: Study) -> list[str]:
    return sorted([*withdrawn_before(study), *study.withdrawn_ids])


@transaction.atomic
def clone(
    study: Study, *, by: Person, slug: str = "", rubric: RubricVersion | None = None, all_cases: bool = False
) -> Study:
    """A new draft on the same outputs, with no ratings. It gets a secret of its own at launch."""
    settings = settings_of(study).model_copy(update={"simulated": False, "deadline": None})
    rubric, slug = rubric or study.rubric_version, slug or free_slug(f"{study.slug} copy")
    draft = create_draft(slug, fitted(settings, rubric), rubric, list(runs_of(study)), by=by, clone_of=study)
    if not all_cases:
        Setup.objects.filter(study=draft).update(withdrawn=withdrawn_cases(study))
    for declared in Declaration.objects.filter(study=study):
        Declaration.objects.create(study=draft, system=declared.system, facts=declared.facts)
    return draft


def unfit_for(version: RubricVersion, settings: StudySettings) -> dict[str, str]:
    """The keys and labels of the settings that another rubric has made meaningless."""
    misfits = settings.misfits(version.rubric, [])
    return {misfit.key: misfit.label for misfit in misfits if misfit.key in WITHOUT_A_RUBRIC}


def fitted(settings: StudySettings, version: RubricVersion) -> StudySettings:
    return settings.model_copy(update={key: WITHOUT_A_RUBRIC[key] for key in unfit_for(version, settings)})


def reset_sentence(settings: StudySettings, version: RubricVersion) -> str:
    labels = [f"“{label}”" for label in unfit_for(version, settings).values()]
    return f"Reset, for not fitting the new rubric: {listed(labels)}." if labels else ""


def delete(study: Study) -> None:
    """Remove a study with its ratings, and the imported outputs and cases that nothing else uses."""
    with holding(study, *State.values, to="be deleted", also=logging_with(study, *BLIND)):
        imported, suite = list(runs_of(study).filter(mode=Run.Mode.IMPORTED)), study.suite
        Rating.objects.filter(assignment__seat__study=study).delete()
        erase(Assignment.objects.filter(seat__study=study))
        Study.objects.filter(pk=study.pk).delete()
        delete_unused(imported, suite)


def delete_unused(runs: Sequence[Run], suite: Suite) -> None:
    for run in runs:
        if not run.setups.exists():
            with suppress(ProtectedError), transaction.atomic():
                remember_texts(run, labelled_cells(run))
                run.delete()
    with suppress(ProtectedError), transaction.atomic():
        suite.delete()
    media.sweep_on_commit()
