"""A study's tabs, by what a person wants to do, and the pages under each."""

from dataclasses import dataclass

from django import template
from django.http import HttpRequest
from django.urls import reverse

from ..models import Study
from .reading import Reader

register = template.Library()

Tabs = dict[str, dict[str, str]]
"""Under each tab, the routes of its pages by their names. The tab opens the first."""

RATERS = {
    "Progress": "study-raters",
    "Agreement": "study-agreement",
    "Flags": "study-flags",
    "Judge": "study-judge",
}
RATERS_ELSEWHERE = {"Raters": "study-raters", "Agreement": "study-agreement", "Judge": "study-judge"}
SHARE = {"Export": "study-exports", "For publication": "study-report"}
MANAGE = {"Members and actions": "study-manage", "Log": "study-log"}
REPEAT = {"Repeat with new outputs": "study-repeat"}
DRAFT: Tabs = {
    "Launch": {"Launch": "study-setup"},
    "Preview": {"Preview": "study-try-out"},
    "Settings": {
        "General": "study-settings",
        "Calibration": "study-calibration",
        "Attention checks": "study-attention-checks",
    },
    "Manage": MANAGE | {"For publication": "study-report"},
}
BLIND: Tabs = {"Overview": {"Overview": "study"}, "Raters": RATERS, "Share": SHARE, "Manage": MANAGE | REPEAT}
READING: Tabs = {
    "Results": {"Results": "study-results"},
    "Cases": {"Each case": "study-cases", "Slices": "study-slices"},
}
UNBLINDED: Tabs = READING | {
    "Results": READING["Results"] | REPEAT,
    "Raters": RATERS,
    "Share": {"Link": "study-share"} | SHARE,
    "Manage": MANAGE | {"Overview": "study"},
}


@dataclass(frozen=True)
class Link:
    name: str
    address: str
    current: bool


def _tabs_of(study: Study, reader: Reader | None) -> Tabs:
    if reader and not reader.coordinates:
        return READING if study.is_unblinded else {}
    if study.rated_elsewhere:
        return UNBLINDED | {"Raters": RATERS_ELSEWHERE, "Manage": MANAGE}
    return DRAFT if study.is_draft else UNBLINDED if study.is_unblinded else BLIND


@register.inclusion_tag("studies/_tabs.html")
def study_tabs(request: HttpRequest, study: Study, reader: Reader | None) -> dict[str, list[Link]]:
    def link(name: str, route: str) -> Link:
        shared = reader and reader.token and reader.address(route.removeprefix("study-"))
        address = shared or reverse(route, args=[study.slug])
        # Every page's address lies under the overview's, or under that of a link's results.
        beneath = route not in ("study", "study-results") and request.path.startswith(f"{address}/")
        return Link(name, address, request.path == address or beneath)

    tabs, beside = [], []
    for name, routes in _tabs_of(study, reader).items():
        pages = [link(*page) for page in routes.items()]
        tabs.append(Link(name, pages[0].address, any(page.current for page in pages)))
        if tabs[-1].current and len(pages) > 1:
            beside = pages
    return {"tabs": tabs, "pages": beside}
