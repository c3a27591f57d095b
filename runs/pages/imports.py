"""The page that makes a finished study from ratings that were given elsewhere."""

from collections.abc import Mapping

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluations.core.errors import Refused
from evaluations.core.tables.layout import IGNORE, names_in
from evaluations.core.tables.media import MediaColumns
from evaluations.core.tables.rated.reading import Rated, RatedFiles
from evaluations.gallery import gallery
from evaluations.pages.access import form_page, me, posted, uploads
from evaluations.pages.waiting import make_study
from evaluations.rubrics import visible_rubrics

from ..steps.imports import ImportFromForm
from ..studies.importing import Upload
from .files import column_choices, corrections, media_columns
from .goals import rubric_in_form
from .settings_fields import settings_from
from .shown_columns import answered, offers, samples_in, shown_in

PLACE = ("case", "system", "dimension")
"""What a survey's column may name. The form has a field for each, called `case:FILE:COLUMN` and so on."""
MOST_IN_A_ROW = 4
ROLES = {
    IGNORE: "not used",
    "case_id": "the case’s id",
    "prompt": "the prompt",
    "system": "the system",
    "output": "the output",
    "trial": "the trial",
    "rater": "the rater",
    "dimension": "which question",
    "value": "the answer",
    "rank": "the rank, with 1 for the best",
    "system_a": "the first system of a pair",
    "system_b": "the second system of a pair",
    "output_a": "the first output of a pair",
    "output_b": "the second output of a pair",
    "winner": "which of the pair won",
    "comment": "the rater’s comment",
    "seconds": "the seconds taken",
    "domain": "the case’s domain",
    "extra": "kept, to slice by",
    "excluded": "whether to leave the row out",
}


def _mapping(request: HttpRequest) -> dict[str, str]:
    mapping = corrections(request)
    for column in (key.removeprefix("case:") for key in request.POST if key.startswith("case:")):
        parts = {part: name for part in PLACE if (name := posted(request, f"{part}:{column}"))}
        mapping[column] = (
            ",".join(f"{part}:{name}" for part, name in parts.items()) if "case" in parts else IGNORE
        )
    return mapping


def _step(request: HttpRequest, title: str) -> ImportFromForm:
    chosen, fields = posted(request, "rubric"), request.POST.dict()
    settings = {name: value for name in ("baseline", "primary", "margin") if (value := posted(request, name))}
    return ImportFromForm(
        files=uploads(request),
        settings=settings_from(
            settings | {"title": title, "media": media_columns(request) or (), "show": shown_in(fields)}
        ),
        rubric=rubric_in_form(me(request), chosen).pk if chosen.isdecimal() else None,
        gallery="" if chosen.isdecimal() else chosen,
        columns=_mapping(request),
        lower_is_better=request.POST.getlist("lower"),
    )


def _choices(column: str, role: str, width: int) -> dict[str, str]:
    name = column.strip()
    stem = name.rstrip("0123456789").removesuffix("_a").removesuffix("_b").rstrip("_ .-") or name
    roles = ROLES | {
        f"dimension:{name}": f"answers to “{name}”",
        f"rater:{name}": f"answers of the rater “{name}”",
        f"system:{name}": f"ratings of the system “{name}”",
        f"case:{name}": f"ratings of the case “{name}”",
    }
    for number in range(1, min(width // 2, MOST_IN_A_ROW) + 1):
        of = f"output {number} of the row"
        roles |= {
            f"system#{number}": f"{of}: its system",
            f"output#{number}": f"{of}: its text",
            f"dimension:{stem}#{number}": f"{of}: answers to “{stem}”",
        }
    return roles if role in roles else roles | {role: role.replace("_", " ")}


def _rating_columns(
    roles: Mapping[str, Mapping[str, str]], request: HttpRequest
) -> dict[str, list[dict[str, object]]]:
    """Each file's columns with the roles that they could have. One that rates a single case has its names instead."""

    def entry(file: str, column: str, role: str) -> dict[str, object]:
        names = names_in(role)
        if "case" in names or f"case:{file}:{column}" in request.POST:
            return {"name": column, "names": {part: names.get(part, "") for part in PLACE}}
        return {"name": column, "role": role, "roles": _choices(column, role, len(roles[file]))}

    return {file: [entry(file, *each) for each in own.items()] for file, own in roles.items()}


def _found_in(rated: Rated, files: RatedFiles, request: HttpRequest) -> dict[str, object]:
    rubric = rated.rubric
    return {
        "rated": rated,
        "notes": [note for note in rated.tables.notes if note not in files.media.hints],
        "systems": rated.systems,
        "outcomes": rubric.primaries.values(),
        "directions": [] if files.rubric else [question for question in rubric.asked if question.outcomes()],
        "lower": request.POST.getlist("lower"),
        "offers": offers(samples_in(rated.tables), answered(request.POST.dict())),
    }


def _preview(request: HttpRequest) -> HttpResponse:
    """What the files hold, or all that is wrong with them. Nothing is stored."""
    media = MediaColumns(media_columns(request) or (), earlier=True)
    context: dict[str, object] = {
        "given": request.POST,
        "baseline": posted(request, "baseline"),
        "media": media,
    }
    files, rated = RatedFiles([]), None
    try:
        files, _ = _step(request, "Preview").rated_files(me(request), media)
        rated = files.read("preview", checking_lower=False)
        context |= _found_in(rated, files, request)
    except Refused as refusal:
        context["problems"] = refusal.on_page
    others = Upload(files.cases, [*files.outputs], files.mapping, files.rubric)
    settled = (
        {name: own for name, own in rated.tables.columns.items() if name not in files.roles} if rated else {}
    )
    context["corrected"] = bool(corrections(request))
    columns = _rating_columns(files.roles, request)
    context["surveys"] = [name for name, own in columns.items() if any("names" in each for each in own)]
    context["files"] = columns | column_choices(others, settled)
    return render(request, "setup/_import_preview.html", context)


@login_required
def import_ratings(request: HttpRequest) -> HttpResponse:
    problems: tuple[str, ...] = ()
    if request.method == "POST" and "preview" in request.GET:
        return _preview(request)
    if request.method == "POST":
        try:
            return make_study(request, _step(request, posted(request, "title")))
        except Refused as refusal:
            problems = refusal.on_page
    context = {"gallery": gallery().values(), "rubrics": visible_rubrics(me(request))}
    return form_page(request, "setup/import.html", context, problems)
