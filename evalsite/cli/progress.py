"""Waiting for a batch of jobs, with a progress bar on standard error."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from evaluations.core.errors import Refused
from runs.jobs.batches import Progress, cancel
from runs.jobs.waiting import wait
from runs.models import Batch

from .base import note


def wait_with_bar(batch: Batch, label: str, resume: str = "") -> Progress:
    """Ctrl-C cancels the batch, and says that the command `resume` takes it up again."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False)
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task, said = bar.add_task(label, total=None), {""}

    def watch(now: Progress) -> None:
        described = f"{label} ({now.failed} failed)" if now.failed else label
        bar.update(task, total=now.total, completed=now.done + now.failed, description=described)
        if now.notice not in said:
            console.print(now.notice, soft_wrap=True)
        said.add(now.notice)

    try:
        with bar:
            return wait(batch, watch)
    except KeyboardInterrupt:
        with suppress(Refused):
            cancel(batch)
        note(f"Cancelled. What is finished is kept{f', and `{resume}` does the rest' if resume else ''}.")
        sys.exit(130)


def note_failures(causes: Iterable[tuple[str, int]], stopped: str) -> None:
    """Give them as the person may see them: a batch's own can quote a blind text."""
    note(*(f"{count:,} failed: {cause}" for cause, count in causes if cause != stopped))
    note(stopped and f"Stopped. {stopped}")
