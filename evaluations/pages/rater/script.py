"""The rating page's scripts as one response, which spares a slow connection a round trip for each."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import sha256

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from ...core.content.needs import NEEDS
from ...core.rubrics.kinds import QUESTION_KINDS
from ...core.rubrics.rubric import Rubric
from ..content import content_files

GRADED, OPTIONS, SETS, LOOKS = "graded", "options", "sets", "looks"
PARTS = (*QUESTION_KINDS, GRADED, OPTIONS, SETS, LOOKS)
"""Beside the kinds: graded preferences; optional, conditional and inapplicable questions; outputs side by side;
the ending of a study that may stop early."""
AFTER_PANEL = (
    "keys",
    "memory",
    "server",
    "sets/layout",
    "sets/sending",
    "page",
    "progress",
    "items",
    "rounds",
    "flow",
)
_FOR_READERS = re.compile(rb"(?m)^ *(//.*\n|/\*\*.*\*/\n)?")
"""Indentation and whole lines of comment, which are a sixth of the script even when it is compressed."""


def parts_in(rubric: Rubric, side_by_side: bool) -> tuple[str, ...]:
    further = {
        GRADED: rubric.graded,
        OPTIONS: not all(question.always_answered for question in rubric.asked),
        SETS: side_by_side,
    }
    return _in_order([*(question.kind for question in rubric.asked), *filter(further.get, further)])


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    wanted = set(names)
    return tuple(part for part in PARTS if part in wanted)


@cache
def _widget(part: str) -> tuple[str, ...]:
    """Its script, and then any in a folder of its name."""
    further = (settings.STATICFILES_DIRS[0] / "js/rating/kinds" / part).glob("*.js")
    return f"kinds/{part}", *sorted(f"kinds/{part}/{path.stem}" for path in further)


def panel_scripts(parts: Sequence[str]) -> list[str]:
    """The static files that bring questions to life."""
    widgets = [name for part in parts if part not in (OPTIONS, SETS, LOOKS) for name in _widget(part)]
    names = (
        ["widgets", *widgets, "panel"]
        + ([OPTIONS] if OPTIONS in parts else [])
        + (["sets/answers"] if SETS in parts else [])
    )
    return [f"js/rating/{name}.js" for name in names]


@cache
def _bundle(kinds: tuple[str, ...], needs: tuple[str, ...]) -> tuple[bytes, str]:
    """The script, and its version."""
    later = (name for name in AFTER_PANEL if SETS in kinds or not name.startswith("sets/"))
    paths = ["js/rating/texts.js", *panel_scripts(kinds), *(f"js/rating/{name}.js" for name in later)]
    # The last script starts the page.
    paths[-1:-1] = content_files("js", needs) + (["js/rating/looks.js"] if LOOKS in kinds else [])
    source = b"\n".join((settings.STATICFILES_DIRS[0] / path).read_bytes() for path in paths)
    source = _FOR_READERS.sub(b"", source)
    return source, sha256(source).hexdigest()[:12]


def _scripted(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(need for need in NEEDS if need in names and content_files("js", [need]))


def script_url(rubric: Rubric, side_by_side: bool, needs: Sequence[str] = (), *, looks: bool = False) -> str:
    """Its `v` names the parts that it holds, and then its version."""
    kinds, needs = parts_in(rubric, side_by_side) + ((LOOKS,) if looks else ()), _scripted(needs)
    return f"{reverse('rating-script')}?v={'.'.join([*kinds, *needs, _bundle(kinds, needs)[1]])}"


@require_safe
@gzip_page
def rating_script(request: HttpRequest) -> HttpResponse:
    *kinds, wanted = request.GET.get("v", "").split(".")
    source, version = _bundle(_in_order(kinds), _scripted(kinds))
    caching = "max-age=31536000, immutable" if wanted == version else "no-cache"
    return HttpResponse(source, "text/javascript; charset=utf-8", headers={"Cache-Control": caching})
