"""The record of how a study's outputs were made, as its plan commits to it and its bundle carries it."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from evaluations.bulk import parser, unparsed
from evaluations.core.canonical import content_hash
from evaluations.core.protocol.chain import digest
from evaluations.models import Study

from ..models import Declaration, Output, Run
from .material import system_names


def recipes(runs: Sequence[Run]) -> dict[str, dict[str, Any]]:
    """By system. Outputs that came out of a bundle are imported, and keep the recipe that they had there."""
    made = {}
    for run in runs:
        software = {"blindeval": run.recorded.get("package_version"), **run.recorded.get("packages", {})}
        made[run.pk] = run.recorded.get("original") or {
            "mode": run.mode,
            "recipe": run.system.definition if run.system else None,
            "software": software if run.system else {},
        }
    return dict(sorted((name, made[run]) for (run, _), name in system_names(runs).items()))


def declared_facts(study: Study) -> dict[str, dict[str, str]]:
    return dict(sorted(Declaration.objects.filter(study=study).values_list("system", "facts")))


def execution_rows(
    runs: Sequence[Run], outputs: QuerySet[Output], only: Container[int] | None = None
) -> Iterator[dict[str, Any]]:
    names, parsed = system_names(runs), parser()
    rows = outputs.values_list("pk", "run", "system", "case__case_id", "trial", *unparsed("facts"), "trace")
    for pk, run, system, case_id, trial, facts, trace in rows.iterator(200):
        if only is None or pk in only:
            system, facts = names[run, system], parsed(facts)
            yield {"case_id": case_id, "system": system, "trial": trial, "facts": facts, "trace": trace}


def committed_execution(study: Study, runs: Sequence[Run], outputs: Container[int]) -> dict[str, Any]:
    """For the plan. `outputs` are the ids of those that will be rated."""
    return {
        "recipes": content_hash(recipes(runs)),
        "declared": declared_facts(study),
        "digest": digest(execution_rows(runs, Output.objects.filter(run__in=runs), outputs)),
    }
