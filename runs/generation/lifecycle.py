"""Starting, replaying, retrying and deleting a run, and accepting its unusable outputs."""

import platform
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.metadata import version

from django.db import transaction
from django.db.models import ProtectedError

from evaluations import media
from evaluations.bulk import erase
from evaluations.core.errors import Conflict, Refused
from evaluations.core.records import CaseRow
from evaluations.core.wording import listed
from evaluations.models import BLIND, Person, State, Suite
from evaluations.protocol.log import lock_in_order
from evaluations.suites import cases_of

from ..exposure import blind_to, expose, has_seen_all, remember_texts
from ..jobs import batches
from ..jobs.batches import Spending
from ..models import Call, JudgeScore, Judging, Run, SystemVersion
from ..models.jobs import OPEN
from ..same_texts import studies_using
from ..systems.definition import System
from ..systems.personas import registry_facts
from ..systems.versions import system_of
from .planning import RunEstimate, estimate

READING = "read a run's traces"
"""How the exposure is logged."""
READ_FIRST = "Read the run's traces first. That is logged, and you would then need a written reason to rate."


def run_named(key: str, person: Person) -> Run:
    if run := Run.objects.visible_to(person).generated().filter(key=key).first():
        return run
    if Run.objects.visible_to(person).filter(key=key).exists():
        raise Refused(f'The outputs of "{key}" were imported, so it has no recipe. Name a generated run.')
    raise Refused(f'You have no run "{key}". `blindeval runs list` shows yours.')


def recipe(run: Run) -> System:
    assert run.system
    return system_of(run.system)


def check_run(
    system: System, cases: Sequence[CaseRow], mode: str, trials: int, spending: Spending, *, by: Person
) -> RunEstimate:
    expected = estimate(system, cases, mode, trials, spending)
    _require_provider(system, mode, by)
    return expected


def _require_provider(system: System, mode: str, by: Person) -> None:
    if mode == Run.Mode.AI_POWERED:
        try:
            batches.require_provider(system.provider, by=by)
        except Refused as refusal:
            raise Refused(f"{refusal} The deterministic mode needs no provider.") from None


def start_run(
    system: SystemVersion,
    suite: Suite,
    *,
    by: Person,
    mode: str = Run.Mode.AI_POWERED,
    trials: int = 1,
    spending: Spending | None = None,
) -> Run:
    """`check_run`, then `queue_run`."""
    spending = spending or Spending()
    check_run(system_of(system), cases_of(suite), mode, trials, spending, by=by)
    return queue_run(system, suite, mode, trials, spending, by=by)


def queue_run(
    system: SystemVersion, suite: Suite, mode: str, trials: int, spending: Spending, *, by: Person
) -> Run:
    """One job for each case and trial. `jobs.waiting.wait(run.generation)` waits for them.

    Call `check_run` first, outside any transaction: it fills in every template, and SQLite has one writer.
    """
    cases = list(suite.cases.values_list("pk", flat=True))
    # Trial by trial, so that a run that is stopped has covered as many cases as it could.
    places = ((case, trial) for trial in range(1, trials + 1) for case in cases)
    return _queue(Run(system=system, suite=suite, mode=mode, trials=trials, author=by), places, spending)


@transaction.atomic
def replay(original: Run, *, by: Person, spending: Spending | None = None) -> Run:
    """The stored system again, on the stored cases, for each output that the original has."""
    places = list(original.outputs.order_by("trial", "case").values_list("case", "trial"))
    if original.busy:
        raise Refused(f"{original} is still running. Wait for its end, or cancel it.")
    if not places:
        raise Refused(f"{original} has no outputs to compare with. Retry it instead.")
    _require_provider(recipe(original), original.mode, by)
    run = Run(
        system=original.system,
        suite=original.suite,
        mode=original.mode,
        trials=original.trials,
        author=by,
        replay_of=original,
    )
    _queue(run, places, spending or Spending.of(original.generation))
    expose(by, [original, run], "replayed a run")
    return run


@transaction.atomic
def _queue(run: Run, places: Iterable[tuple[int, int]], spending: Spending) -> Run:
    system = recipe(run)
    run.label, run.recorded = system.name, _recorded(system)
    run.batch = batches.new_batch(by=run.author, spending=spending)
    run.save()
    batches.enqueue(
        run.generation,
        "generate",
        ({"run": run.pk, "case": case, "trial": trial} for case, trial in places),
        provider=system.provider if run.mode == Run.Mode.AI_POWERED else "",
    )
    return run


def _recorded(system: System) -> dict[str, object]:
    packages = {name: version(name) for name in ("openai", "jinja2")}
    return {
        "system_hash": system.content_hash,
        "registry": registry_facts(system.registry),
        "files": system.file_hashes(),
        "package_version": version("blindeval"),
        "packages": packages | {"python": platform.python_version()},
    }


@transaction.atomic
def retry(run: Run, *, by: Person, spending: Spending | None = None) -> int:
    """Queue again what failed or was cancelled, from its last finished stage."""
    now = batches.progress(run.generation)
    if now.done == now.total:
        raise Refused(f"{run} has all its outputs, so there is nothing to retry. Replay it to run it again.")
    # On PostgreSQL, a draft that is being launched would still look like a draft.
    lock_in_order(studies_using([run]))
    launched = studies_using([run]).filter(state__in=(*BLIND, State.UNBLINDED))
    if launched.exists() and not has_seen_all(by, [run]):
        # A further output could be a blind study's text. What is said of the texts that the two share would name it.
        raise Conflict(
            f"A launched study uses {run}, and more outputs could show you which system wrote a text. {READ_FIRST}",
            code="exposure",
        )
    if by.pk != run.author_id and blind_to(by, [run]):
        # Its tokens are rounded for them, and a budget that is used up or not would find the exact ones.
        raise Conflict(
            f"A study of these texts is blind, and a budget could show you how long they are. {READ_FIRST}",
            code="exposure",
        )
    _require_provider(recipe(run), run.mode, by)
    return batches.retry(run.generation, spending, by=by)


def accept(
    run: Run,
    *,
    by: Person,
    problem: str = "",
    case_id: str = "",
    trial: int | None = None,
    undo: bool = False,
) -> int:
    """Let outputs into studies in spite of their problem. A launched study keeps what it was given."""
    if blind_to(by, [run]):
        raise Conflict(
            "A study of these texts is blind, and accepting could show you which system wrote an unusable "
            f"output. {READ_FIRST}",
            code="exposure",
        )
    given = {"problem": problem, "case__case_id": case_id, "trial": trial}
    chosen = run.outputs.exclude(problem="").filter(accepted=undo, **{k: v for k, v in given.items() if v})
    if not (count := chosen.update(accepted=not undo)):
        raise Refused(f"{run} has no such output that is {'accepted' if undo else 'kept out of studies'}.")
    return count


@transaction.atomic
def delete(run: Run, *, by: Person) -> None:
    """Remove a run with its outputs, calls and judges' scores, and its cases if nothing else uses them."""
    Run.objects.select_for_update().get(pk=run.pk)
    batch, suite = run.generation, run.suite
    if run.author != by:
        raise Refused(f"{run} was started by {run.author}, and only they can delete it.")
    # First, or the refusal would say for how long a hidden judging reads this run.
    if run.setups.exists():
        raise Conflict(f"A study uses {run}. Delete that study first.")
    if run.busy or Judging.objects.filter(run=run, batch__jobs__state__in=OPEN).exists():
        raise Conflict(f"{run} is still being generated or judged. Wait for the end, or cancel it.")
    if replays := list(run.replays.order_by("pk")):
        raise Conflict(f"{run} has been replayed. Delete {listed(map(str, replays))} first.")
    remember_texts(run)
    JudgeScore.objects.filter(output__run=run).delete()
    for rows in (run.outputs.all(), Call.objects.filter(job__batch=batch), batch.jobs.all()):
        erase(rows)
    Run.objects.filter(pk=run.pk).delete()
    batch.delete()
    with suppress(ProtectedError):
        suite.delete()
    media.sweep_on_commit()
