"""A study from its YAML file, and the files that it names."""

from collections.abc import Callable, Mapping, Sequence

from django.db import transaction
from pydantic import Field

from evaluations.core.errors import Misfit, Refused, Unfit, overridden
from evaluations.core.protocol.settings import DesignName, design_problem
from evaluations.core.reading.documents import Document, Line, Text, load_yaml, read_document, validated
from evaluations.core.reading.source import Source
from evaluations.core.rubrics.example import Example
from evaluations.core.rubrics.kinds.preference import Steps
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.stages import STORING, stage
from evaluations.core.tables.bookkeeping import is_for_raters
from evaluations.core.tables.media import MediaColumns
from evaluations.gallery import FileOrGallery, FromGallery, gallery_entry
from evaluations.media import keep
from evaluations.models import Person
from evaluations.rubrics import default_rubric, default_version, question_rubric, store_rubric
from evaluations.steps.base import Result

from ..models import Run
from .drafts import create_draft
from .importing import Upload
from .item_media import with_media
from .panes import hiding_note
from .power import power
from .settings import StudySettings
from .withholding import EXPOSURE, draft_for

Opener = Callable[[str], Source]


class StudyFile(StudySettings):
    slug: Line
    title: Text = Field(default="", max_length=200)
    cases: Text = ""
    outputs: Text | tuple[Text, ...] = ()
    runs: tuple[Line, ...] = ()
    columns: dict[Text, Text] = {}
    """The role of a column whose name is not recognised."""
    design: DesignName = "rubric"
    rubric: FileOrGallery = ""
    question: Text | dict[Text, Text] = ""
    steps: Steps = 3


class Items(Document):
    items: tuple[Example, ...]


class Created(Result):
    slug: str
    cases: int
    systems: int
    outputs: int
    notes: list[str]


def read_items(source: Source) -> tuple[Example, ...]:
    return read_document(Items, source.data, source.name).items


def create_from_file(
    source: Source, opener: Opener, *, by: Person, columns: Mapping[str, str] | None = None
) -> Created:
    """All or nothing: a study that could not be launched is refused, so the file can be mended and tried again."""
    where = source.name
    document = load_yaml(source.data, where)
    item_files = _read_item_files(document, opener)
    file = validated(StudyFile, document, where)
    rubric = rubric_named(file, opener, where)
    names = several(file.outputs)
    if bool(names) == bool(file.runs):
        raise Refused(f'{where}: give either "outputs", a file, or "runs", a list of run ids.')
    runs, notes, upload, tables = named_runs(file.runs, by), [], None, None
    if names:
        # Before the transaction, for which raters on SQLite would wait.
        outputs, cases = [opener(name) for name in names], opener(file.cases) if file.cases else None
        roles = {**file.columns, **(columns or {})}
        upload = Upload(
            cases,
            outputs,
            roles,
            rubric or default_rubric(),
            media=MediaColumns(file.media, keep),
            shown=file.shown,
            route_by=file.route_by or "",
        )
        tables = upload.read()
        file = file.model_copy(update={"media": upload.media.setting})
    elif file.media and not any(run.media.exists() or run.suite.media.exists() for run in runs):
        raise Refused(f'{where}: "media" names columns of files, and these runs hold text alone. Remove it.')
    file = _with_item_media(file, item_files, source)
    stage(STORING)
    with transaction.atomic():
        version = store_rubric(rubric, by=by) if rubric else default_version()
        if version.version != version.rubric.version:
            label = version.rubric.version
            notes.append(f"The label {label} of this rubric is taken, so this version is {version}.")
        if upload and tables:
            runs, notes = [upload.store(tables, by=by)], notes + tables.notes
            # The texts leave memory before the draft reads them again.
            del upload, tables, outputs, cases
        settings = file.model_dump(include=set(StudySettings.model_fields))
        # The other designs follow from the rubric, and so follow a change of it.
        settings["design"] = file.design if file.design == "side_by_side" else None
        settings["title"] = file.title.strip() or file.slug
        try:
            study = create_draft(file.slug, StudySettings.model_validate(settings), version, runs, by=by)
            draft = draft_for(study, by)
            # Waiting, or looking at the labelled examples, clears these two. Both need the draft to exist.
            blockers = draft.blockers()
            overridden(blocker for blocker in blockers if blocker.kind not in ("run", EXPOSURE))
            notes += [blocker.message for blocker in blockers if blocker.kind == EXPOSURE]
        except Refused as refusal:
            raise Refused(*(f"{where}: {problem}" for problem in refusal.problems)) from None
        # Those that raters seem to need are among the warnings, unless the file chose others.
        notes += hiding_note(
            [c for c in draft.hidden_columns if file.show is not None or not is_for_raters(c)]
        )
        if file.margin and not blockers:
            notes += filter(None, [power(draft).shortfall])
        if assist := file.judge_assist:
            notes.append(
                f'Before the launch, the judge "{assist.judge}" must score every case, which `blindeval study launch` '
                f"has it do. To see the cost first: blindeval study launch {file.slug} --dry-run"
            )
        return Created(slug=file.slug, **draft.counts(), notes=notes + draft.warnings())


def named_runs(keys: Sequence[str], person: Person) -> list[Run]:
    own = {run.key: run for run in Run.objects.visible_to(person).filter(key__in=keys)}
    if unknown := [key for key in keys if key not in own]:
        causes = (f'you have no run "{key}". The list of runs has the id of each.' for key in unknown)
        raise Unfit(*(Misfit("runs", "Runs", cause) for cause in causes))
    return [own[key] for key in dict.fromkeys(keys)]


def _read_item_files(document: object, opener: Opener) -> dict[str, Source]:
    """Calibration items and attention checks may stand in files of their own. Puts them into the document."""
    sources = {}
    if isinstance(document, dict):
        for holder, key in ((document, "attention_checks"), (document.get("calibration"), "items")):
            if isinstance(holder, dict) and isinstance(holder.get(key), str):
                sources[key] = opener(holder[key])
                holder[key] = read_items(sources[key])
    return sources


def _with_item_media(file: StudyFile, item_files: Mapping[str, Source], own: Source) -> StudyFile:
    """Their paths start from the file in which they stand."""

    def read(items: Sequence[Example], key: str, name: str) -> tuple[Example, ...]:
        source = item_files.get(key, own)
        return with_media(items, file.media, source.folder, f"{source.name}, {name}")

    calibration = file.calibration and file.calibration.model_copy(
        update={"items": read(file.calibration.items, "items", "calibration")}
    )
    checks = read(file.attention_checks, "attention_checks", "attention_checks")
    return file.model_copy(update={"calibration": calibration, "attention_checks": checks})


def rubric_named(file: StudyFile, opener: Opener, where: str, *, any_design: bool = False) -> Rubric | None:
    """None for the one that ships. With `any_design`, the design is to follow from it."""
    pairwise = file.design == "pairwise"
    if file.question and (file.rubric or (file.design == "rubric" and not any_design)):
        raise Refused(f'{where}: "question" goes with design: pairwise, in place of "rubric".')
    if file.question:
        return question_rubric(file.question, file.slug, where, file.steps)
    if "steps" in file.model_fields_set:
        raise Refused(f'{where}: "steps" goes with "question". In a rubric, each preference has its own.')
    if not file.rubric:
        if pairwise:
            raise Refused(f'{where}: a pairwise study needs a "question", such as: Which answer is better?')
        return None
    if isinstance(file.rubric, FromGallery):
        name, rubric = f'"{file.rubric.gallery}"', gallery_entry(file.rubric.gallery, where).rubric
    else:
        source = opener(file.rubric)
        name, rubric = source.name, read_document(Rubric, source.data, source.name)
    if not any_design and (cause := design_problem(rubric, file.design)):
        raise Refused(f"{where}: {name} {cause}")
    return rubric


def several(given: str | tuple[str, ...]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given
