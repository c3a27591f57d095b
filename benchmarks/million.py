"""Take a study of a million ratings through its long steps in two checkouts, and print the table of docs/performance.md.

    python -m benchmarks.million BEFORE

BEFORE is another checkout, with its own .venv. The two run at once, each on a PostgreSQL of its own, so that they meet the
same machine. Needs Linux. The ratings are random, and go straight into the database.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.servers import postgres

from .growth import SLUG, Cost, Trial
from .load import ROOT, markdown_table
from .product import Product, empty_database

RATINGS_PER_OUTPUT, RATERS = 10, 50


def costs(checkout: Path, outputs: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory(prefix="blindeval-million-") as scratch, postgres() as database:
        product = Product(
            Path(scratch, "product"), empty_database(database.url, SLUG), PYTHONPATH=str(checkout)
        )
        if checkout != ROOT:
            product.command[0] = str(checkout / ".venv/bin/python")
        trial = Trial(product, database.pid)
        trial.command("study", "list")
        steps = {"Import": trial.create(outputs, RATINGS_PER_OUTPUT, RATERS)}
        steps["Launch"] = trial.command("study", "launch", SLUG)
        trial.fill(spared=0)
        return steps | {
            "Close": trial.command("study", "close", SLUG),
            "Unblind, with the results": trial.command(
                "study", "unblind", SLUG, "--override", "They are random."
            ),
            "Export of every table": trial.command("study", "export", SLUG, "--out", "export"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("before", type=Path)
    parser.add_argument("--outputs", type=int, default=100_000)
    args = parser.parse_args()
    with ThreadPoolExecutor(2) as pool:
        before, after = pool.map(costs, (args.before.resolve(), ROOT), (args.outputs,) * 2)
    rows = [
        [
            step,
            *(f"{each.cpu:,.1f} s" for each in (before[step], cost)),
            f"{before[step].cpu / cost.cpu:.1f}×",
            *(f"{each.megabytes:,.0f} MB" for each in (before[step], cost)),
        ]
        for step, cost in after.items()
    ]
    header = ["CPU before", "CPU now", "Faster by", "Largest process before", "Largest process now"]
    print(markdown_table([f"{args.outputs * RATINGS_PER_OUTPUT:,} ratings", *header], rows))


if __name__ == "__main__":
    main()
