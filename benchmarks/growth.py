"""Take a study and one ten times its size through every step, and print the table of docs/performance.md.

    python -m benchmarks.growth

Needs Linux and PostgreSQL. The ratings are random, and all but the timed ones go straight into the database.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median, quantiles

import psutil

from tests.servers import postgres

from .kinds import CHECKS, COUNTS, KINDS, RUBRIC
from .load import MEGABYTE, Client, markdown_table, timed
from .product import Product, empty_database

SLUG = "growth"
FACTOR = 10
ROUNDS = 5
WAITING = re.compile(rb"data-reloading|A worker is computing")
BLIND_PAGES = ("", "/raters", "/raters/r01", "/agreement", "/flags", "/log", "/manage", "/export")
UNBLINDED_PAGES = ("/results", "/slices", "")
CASES_PAGES = ("/cases", "/cases?page=2&order=best", "/cases?disagreement=1&answer=2")


@dataclass(frozen=True)
class Cost:
    cpu: float
    """In seconds, the database's included."""
    megabytes: float
    """The peak of the largest process."""


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def each(processes: list[psutil.Process], read: Callable[[psutil.Process], float]) -> Iterator[float]:
    for process in processes:
        with suppress(psutil.NoSuchProcess, OSError):
            yield read(process)


def peak_megabytes(process: psutil.Process) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


class Trial:
    """One study, in an installation and a database of its own."""

    def __init__(self, product: Product, postmaster: int) -> None:
        self.product, self.postmaster = product, postmaster
        self.server_megabytes = 0.0

    def database_cpu(self) -> float:
        return sum(each(family(self.postmaster), lambda process: sum(process.cpu_times()[:4])))

    def command(self, *args: str) -> Cost:
        product, before, others = self.product, self.database_cpu(), 0.0
        with tempfile.TemporaryFile("w+") as said:
            child = subprocess.Popen(
                [*product.command, *args], env=product.env, cwd=product.folder, stdout=said, stderr=said
            )
            while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
                others = max(others, *each(family(self.postmaster), peak_megabytes))
                time.sleep(0.5)
            child.returncode, usage = ended[1:]
            if child.returncode:
                said.seek(0)
                raise RuntimeError(f"blindeval {' '.join(args)} failed:\n{said.read()[-3000:]}")
        cpu = usage.ru_utime + usage.ru_stime + self.database_cpu() - before
        return Cost(cpu, max(others, usage.ru_maxrss * 1024 / MEGABYTE))

    def create(self, outputs: int, ratings: int, raters: int) -> Cost:
        path = Path(self.product.write_study(SLUG, outputs, raters))
        path.write_text(json.dumps(json.loads(path.read_text()) | {"ratings_per_output": ratings}))
        return self.command("study", "create", str(path))

    def _any_answers(self) -> str:
        """As SQL. Those of the rubric are drawn there, so that few are alike."""
        if self.product.kind is not RUBRIC:
            some = ", ".join(f"'{json.dumps(self.product.kind.answers(Random(n)))}'" for n in range(2000))
            return f"(ARRAY[{some}]::jsonb[])[1 + floor(random() * 2000)]"
        counts = [f"'{key}', floor(random() * 10)::int" for key in COUNTS]
        for key, items in CHECKS.items():
            checks = ", ".join(f"'{item}', random() < 0.5" for item in items)
            counts.append(f"'{key}', jsonb_build_object({checks})")
        return f"jsonb_build_object({', '.join(counts)})"

    def fill(self, spared: int) -> None:
        """Rate all but each seat's last items."""
        with self.product.database() as connection:
            connection.execute(f"""
                UPDATE evaluations_assignment a SET revision = 1 FROM evaluations_seat s
                WHERE s.id = a.seat_id AND a.position <= s.total - {spared};
                INSERT INTO evaluations_rating (assignment_id, revision, answers, comment, flag, seconds, created_at)
                SELECT id, 1, {self._any_answers()}, '', '', 20 + floor(random() * 60), now()
                FROM evaluations_assignment WHERE revision = 1 ORDER BY position;
                UPDATE evaluations_seat SET done = greatest(0, total - {spared})
            """)
            connection.commit()
            # As autovacuum would have done while those ratings came in.
            connection.autocommit = True
            connection.execute("VACUUM ANALYZE")

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self.product.server.running():
            self.coordinator: Client = self.product.coordinator()
            self.coordinator.keep_alive = False
            self.coordinator.close()
            yield
            self.look_at_memory()

    def look_at_memory(self) -> None:
        self.server_megabytes = max(
            self.server_megabytes, *each(self.product.server.processes(), peak_megabytes)
        )

    def invite(self) -> None:
        self.raters, self.turn = self.product.invite(SLUG), 0

    def reconnect(self) -> None:
        """The server closes a connection that stays idle while the other study is measured."""
        for rater in self.raters:
            rater.client.close()

    def rate(self) -> float:
        """One rating, by each rater in turn. Returns its seconds."""
        self.turn += 1
        began = time.perf_counter()
        if not self.raters[self.turn % len(self.raters)].rate():
            raise RuntimeError("A rater has run out of work. Give more outputs, or fewer timed ratings.")
        return time.perf_counter() - began

    def rating_cpu(self, ratings: int) -> float:
        self.reconnect()
        before = self.product.server.cpu_seconds() + self.database_cpu()
        for _ in range(ratings):
            self.rate()
        return (self.product.server.cpu_seconds() + self.database_cpu() - before) / ratings

    def page(self, path: str) -> bytes:
        return self.coordinator.send("GET", f"/studies/{SLUG}{path}")

    def await_worker(self, path: str) -> None:
        while WAITING.search(page := self.page(path)):
            self.look_at_memory()
            time.sleep(0.5)
        if b'role="alert"' in page:
            raise RuntimeError(f"The worker failed:\n{self.product.server.log.read_text()[-3000:]}")

    def slowest_page(self, paths: tuple[str, ...]) -> float:
        """Of each page, the median of three loads."""
        return max(median(timed(lambda path=path: self.page(path)) for _ in range(3)) for path in paths)  # type: ignore[misc]

    def rating_times(self, most: int, going_on: Callable[[], bool] = lambda: True) -> list[float]:
        self.reconnect()
        times: list[float] = []
        while len(times) < 2 or (len(times) < most and going_on()):
            times.append(self.rate())
            time.sleep(0.02)
        return times

    def rating_beside_worker(self, most: int) -> list[float]:
        with ThreadPoolExecutor(1) as pool:
            computing = pool.submit(self.await_worker, "/agreement")
            times = self.rating_times(most, lambda: not computing.done())
            computing.result()
        if not self.server_megabytes:
            raise RuntimeError("The page did not say that a worker computes the figures.")
        return times


class Table:
    def __init__(self, trials: list[Trial]) -> None:
        self.trials, self.rows, self.began = trials, list[list[str]](), time.perf_counter()

    def add(self, name: str, values: list[float], unit: str, megabytes: float | None = None) -> None:
        shown = [f"{value * 1000:,.1f} ms" if unit == "ms" else f"{value:,.1f} s" for value in values]
        ratio = f"{values[1] / values[0]:.2f}" if values[0] > 0 else "–"
        self.rows.append([name, *shown, ratio, f"{megabytes:,.0f} MB" if megabytes else ""])
        print(f"{time.perf_counter() - self.began:5.0f} s ", *self.rows[-1], sep=" | ", file=sys.stderr)

    def costs(self, name: str, costs: list[Cost], idle: float) -> None:
        self.add(f"{name}, CPU", [max(0.0, cost.cpu - idle) for cost in costs], "s", costs[1].megabytes)


def p95(times: list[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


def while_rating(table: Table, timed_ratings: int) -> None:
    trials = table.trials
    for trial in trials:
        trial.rating_cpu(timed_ratings // ROUNDS)
    rounds = [[trial.rating_cpu(timed_ratings // ROUNDS) for trial in trials] for _ in range(ROUNDS)]
    table.add("A rating (next and submit), CPU", [median(own) for own in zip(*rounds, strict=True)], "ms")
    table.add("A rating, p95", [p95(trial.rating_times(timed_ratings // ROUNDS)) for trial in trials], "ms")
    beside = [trial.rating_beside_worker(timed_ratings) for trial in trials]
    table.add("The same while a worker computes the figures", list(map(p95, beside)), "ms")
    pages = [trial.slowest_page(BLIND_PAGES) for trial in trials]
    table.add("The slowest page while blind", pages, "ms", trials[1].server_megabytes)


def measure(trials: list[Trial], outputs: int, ratings: int, raters: int, timed_ratings: int) -> Table:
    table = Table(trials)
    for trial in trials:
        trial.command("study", "list")
    idle = trials[0].command("study", "list").cpu

    def step(name: str, *args: str) -> None:
        table.costs(name, [trial.command(*args) for trial in trials], idle)

    sizes = zip(trials, (outputs // FACTOR, outputs), strict=True)
    table.costs("Import", [trial.create(size, ratings, raters) for trial, size in sizes], idle)
    step("Launch", "study", "launch", SLUG)
    with ExitStack() as servers:
        for trial in trials:
            trial.fill(spared=3 * timed_ratings // raters + 2)
            servers.enter_context(trial.serving())
            trial.invite()
        while_rating(table, timed_ratings)
    step("Agreement", "study", "status", SLUG)
    step("Close", "study", "close", SLUG)
    step("Unblind, with the results", "study", "unblind", SLUG, "--override", "The ratings are random.")
    step("Results", "study", "results", SLUG)
    step("Export of every table", "study", "export", SLUG, "--out", "export")
    step("Bundle", "study", "bundle", SLUG, "--out", "bundle.zip")
    step("Verify", "verify", "bundle.zip")
    pages = {
        "The slowest page of results": UNBLINDED_PAGES,
        "The Cases page, ordered and filtered": CASES_PAGES,
    }
    pages["The same, searching every text"] = ("/cases?search=nowhere",)
    times = []
    for trial in trials:
        with trial.serving():
            trial.await_worker("/results")
            times.append([trial.slowest_page(paths) for paths in pages.values()])
    for name, *own in zip(pages, *times, strict=True):
        table.add(name, own, "ms", trials[1].server_megabytes)
    step("Delete", "study", "delete", SLUG, "--yes")
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--outputs", type=int, default=100_000, help="of the larger study")
    parser.add_argument("--ratings-per-output", type=int, default=10)
    parser.add_argument("--raters", type=int, default=50)
    parser.add_argument("--timed", type=int, default=1500, help="ratings that are timed in each study")
    parser.add_argument("--kind", choices=KINDS, default="rubric")
    args = parser.parse_args()
    kind = KINDS[args.kind]
    planned = args.outputs * args.ratings_per_output // kind.on_a_screen
    # Both studies take the path of a large one, or the ratios would compare two designs.
    large = {"BLINDEVAL_LARGE_STUDY": str(planned // FACTOR // 2)}
    with tempfile.TemporaryDirectory(prefix="blindeval-growth-") as scratch, postgres() as database:
        trials = [
            Trial(
                Product(Path(scratch, name), empty_database(database.url, name), kind=kind, **large),
                database.pid,
            )
            for name in ("smaller", "larger")
        ]
        table = measure(trials, args.outputs, args.ratings_per_output, args.raters, args.timed)
    sizes = [f"{args.outputs // part:,} outputs, {planned // part:,} ratings" for part in (FACTOR, 1)]
    print(markdown_table(["", *sizes, "Ratio", "Largest process"], table.rows))
    print(f"On {os.cpu_count()} cores, with a load average of {os.getloadavg()[2]:.1f}.", file=sys.stderr)


if __name__ == "__main__":
    main()
