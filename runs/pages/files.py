"""The preview of a study's files with their columns, and the page that replaces a draft's files."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluations.core.content.panes import ShownColumn
from evaluations.core.errors import Refused
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.tables.bookkeeping import FOR_RATERS
from evaluations.core.tables.grid import UNNAMED
from evaluations.core.tables.layout import ROLES_BY_KIND
from evaluations.core.tables.media import MediaColumns
from evaluations.core.tables.study import guess_columns
from evaluations.models import Study, Suite
from evaluations.pages.access import drafting, form_page, posted, uploads
from evaluations.pages.waiting import make_study

from ..steps.uploads import ReplaceFiles
from ..studies.drafts import settings_of
from ..studies.importing import Upload
from ..studies.panes import is_among
from .settings_fields import settings_from
from .shown_columns import answered, as_chosen, offers, samples_in, shown_in

COLUMN = "column:"
SAMPLE = 3
MOST_IN_A_ROW = 8
LABELS = {
    "extra:": "the case’s “{}”",
    "extra": "kept with the case",
    "pane": "kept, to show if ticked",
    "ignore": "not used",
    "system:": "outputs of “{}”",
    "measure:": "the measure “{}”",
    "output#": "output {} of the row",
    "system#": "system of output {}",
}


def corrections(request: HttpRequest) -> dict[str, str]:
    return {key.removeprefix(COLUMN): posted(request, key) for key in request.POST if key.startswith(COLUMN)}


def media_columns(request: HttpRequest) -> list[str] | None:
    """None before the preview has asked."""
    return request.POST.getlist("media_column") if "media_asked" in request.POST else None


def _label(role: str) -> str:
    start = next((start for start in LABELS if role.startswith(start)), None)
    return LABELS[start].format(role.removeprefix(start)) if start else role


def _output_roles(column: str, width: int, measures: Sequence[str]) -> list[str]:
    numbers = range(1, min(width // 2, MOST_IN_A_ROW) + 1) if width >= 4 else ()
    return [
        *ROLES_BY_KIND["outputs"],
        f"system:{column.strip()}",
        *(f"measure:{key}" for key in measures),
        *(f"{role}#{number}" for number in numbers for role in ("output", "system")),
    ]


def column_choices(
    upload: Upload, settled: Mapping[str, Mapping[str, str]]
) -> dict[str, list[dict[str, object]]]:
    """For each file, its columns with their roles and the roles that they could have."""
    roles: dict[str, dict[str, str]] = {name: dict(columns) for name, columns in settled.items()}
    for source in [] if settled else filter(None, [upload.cases, *upload.outputs]):
        kind = "cases" if source is upload.cases else "outputs"
        guessed = guess_columns(source, kind, measures=upload.measures, mapping=upload.columns)
        roles.setdefault(source.name, {}).update(guessed)

    # Once one column is corrected, all are sent as they are shown, and one that is "not used" is not kept.
    for source in upload.outputs:
        for column, role in roles.get(source.name, {}).items():
            if (
                role == "ignore"
                and f"{source.name}:{column}" not in upload.columns
                and not UNNAMED.fullmatch(column)
            ):
                roles[source.name][column] = "pane"

    def offered(name: str, column: str) -> Sequence[str]:
        read = [f"extra:{each}" for each in upload.rubric.reads_case] if upload.rubric else []
        if any(source.name == name for source in upload.outputs):
            return [*read, *_output_roles(column, len(roles[name]), upload.measures)]
        return [*read, *ROLES_BY_KIND["cases"]]

    return {
        name: [
            {"name": column, "role": role, "roles": {r: _label(r) for r in (*offered(name, column), role)}}
            for column, role in columns.items()
        ]
        for name, columns in roles.items()
        if columns
    }


def preview_of(
    request: HttpRequest,
    rubric: Rubric | None,
    earlier: Suite | None = None,
    media: Sequence[str] = (),
    show: Sequence[ShownColumn] = (),
    *,
    repeating: bool = False,
) -> HttpResponse:
    """What the files hold, or all that is wrong with them. Nothing is stored."""
    ticked = media_columns(request)
    declared = MediaColumns(media if ticked is None else ticked, earlier=True)
    so_far = answered(request.POST.dict()) or as_chosen(show, ())
    kept = [*FOR_RATERS, *(offer.column for offer in so_far)]
    upload = Upload.of(uploads(request), corrections(request), rubric, earlier, declared, kept)
    upload = dataclasses.replace(upload, repeating=repeating)
    context: dict[str, object] = {"baseline": request.POST.get("baseline"), "corrected": bool(upload.columns)}
    try:
        tables = upload.read()
    except Refused as refusal:
        context |= {"problems": refusal.problems, "files": column_choices(upload, {})}
    else:
        counts = Counter(row.system for row in tables.outputs)
        context |= {"tables": tables, "systems": sorted(counts), "counts": sorted(counts.items())}
        context |= {"cases": tables.cases[:SAMPLE], "outputs": tables.outputs[:SAMPLE]}
        context["notes"] = [note for note in tables.notes if note not in declared.hints]
        read = rubric.reads_case if rubric else ()
        context["offers"] = offers(
            {c: cell for c, cell in samples_in(tables).items() if not is_among(c, read)}, so_far
        )
        context["domains"] = any(case.domain for case in tables.cases)
        context["files"] = column_choices(upload, tables.columns)
    return render(request, "setup/_preview.html", context | {"media": declared, "repeating": repeating})


@drafting
def replace(request: HttpRequest, study: Study) -> HttpResponse:
    problems: Sequence[str] = ()
    if request.method == "POST" and "preview" in request.GET:
        return preview_of(
            request, study.rubric, study.suite, settings_of(study).media, study.blind_settings.show or ()
        )
    if request.method == "POST":
        try:
            files, columns = uploads(request), corrections(request)
            step = ReplaceFiles(
                draft=study.pk,
                baseline=posted(request, "baseline"),
                columns=columns,
                media=media_columns(request),
                show=settings_from({"title": study.title, "show": shown_in(request.POST.dict())}).show,
                files=files,
            )
            return make_study(request, step)
        except Refused as refusal:
            problems = refusal.on_page
    context = {"study": study, "baseline": settings_of(study).baseline}
    return form_page(request, "setup/files.html", context, problems)
