"""The checks on a bundle. Each returns what it found to hold, or raises `Failed` with what does not."""

from collections.abc import Callable

from ..contents import Contents
from . import figures, files, log, plan

CHECKS: dict[str, Callable[[Contents], str]] = {
    "manifest": files.manifest,
    "commitment": plan.commitment,
    "rubric": plan.rubric,
    "cases": plan.cases,
    "sample": plan.sample,
    "groups": plan.groups,
    "judge": plan.judge,
    "outputs": plan.outputs,
    "panes": plan.panes,
    "media": plan.media,
    "map": plan.item_map,
    "execution": plan.execution,
    "orders": plan.orders,
    "log": log.log,
    "protocol": log.protocol,
    "ratings": log.ratings,
    "assignments": log.assignments,
    "looks": log.looks,
    "calibration": log.calibration,
    "guesses": log.guesses,
    "adjudications": log.adjudications,
    "agreement": figures.agreement,
    "results": figures.results,
    "report": figures.report,
}
