"""Pages that show stored rubric versions."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from ...core.rubrics.changes import changes_between, range_of, total_range
from ...core.rubrics.writing import as_yaml
from ...gallery import gallery
from ...models import RubricVersion, Study
from ...presenters import text_download
from ...rubrics import delete_version, visible_rubrics, why_kept, why_undeletable
from ..access import me, step
from ..rater.tags import scored


def _version(request: HttpRequest, number: int) -> RubricVersion:
    return get_object_or_404(visible_rubrics(me(request)), pk=number)


@login_required
@require_safe
def rubrics(request: HttpRequest) -> HttpResponse:
    groups: dict[str, list[tuple[RubricVersion, str]]] = {}
    for version in visible_rubrics(me(request)):
        groups.setdefault(version.name, []).append((version, total_range(version.rubric)))
    return render(
        request, "rubrics/list.html", {"groups": list(groups.values()), "gallery": gallery().values()}
    )


@login_required
@require_safe
def rubric(request: HttpRequest, number: int) -> HttpResponse:
    version, person = _version(request, number), me(request)
    shown = version.rubric
    others = list(visible_rubrics(person).filter(name=version.name).exclude(pk=number).defer("definition"))
    ranges = {key: range_of(outcome) for key, outcome in shown.outcomes.items()}
    context = {
        "version": version,
        "rubric": shown,
        "total": total_range(shown),
        "dimensions": [(d, "" if d in shown.of_set.asked else ranges.get(d.key)) for d in shown.dimensions],
        "examples": [(example, scored(example, shown)) for example in shown.examples],
        "others": others,
        "studies": Study.objects.visible_to(person).filter(rubric_version=version),
        "kept": why_kept(version, person),
        "deletable": not why_undeletable(version, person),
    }
    return render(request, "rubrics/rubric.html", context)


@login_required
@require_safe
def raters_view(request: HttpRequest, number: int) -> HttpResponse:
    version = _version(request, number)
    return render(request, "rubrics/raters_view.html", {"version": version, "rubric": version.rubric})


@login_required
@require_safe
def download(request: HttpRequest, number: int) -> HttpResponse:
    version = _version(request, number)
    name = slugify(f"{version.name[:80]}-{version.version[:40]}".replace(".", "-").replace("+", "-"))
    return text_download(as_yaml(version.rubric), f"{name or 'rubric'}.yaml", "application/yaml")


@login_required
@require_safe
def changes(request: HttpRequest, number: int, other: int) -> HttpResponse:
    old, new = _version(request, number), _version(request, other)
    context = {"old": old, "new": new, "comparison": changes_between(old.rubric, new.rubric)}
    return render(request, "rubrics/changes.html", context)


@login_required
@step
def delete(request: HttpRequest, number: int) -> HttpResponse:
    version = _version(request, number)
    delete_version(version, by=me(request))
    messages.success(request, f"Deleted {version}.")
    return redirect("rubrics")
