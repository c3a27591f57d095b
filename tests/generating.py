"""Small systems and runs for tests, made through the product's own steps. Runs need `transactional_db`."""

import json

from evaluations.accounts import owner
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow
from evaluations.suites import store_suite
from runs.generation.lifecycle import start_run
from runs.jobs.waiting import wait
from runs.systems.files import read_system
from runs.systems.versions import store_system

MODEL = "m-2024-08-06"
STAGES = [
    {"id": "notes", "phase": "Find", "prompt": "Notes on {{ case.prompt }}"},
    {"id": "answer", "prompt": "Answer {{ case.prompt }} with {{ stages.notes }}"},
]


def definition(**changes):
    parameters = {"temperature": 0, "max_tokens": 50}
    return {"name": "two-step", "model": MODEL, "parameters": parameters, "stages": STAGES, **changes}


def make_system(beside=None, **changes):
    """`beside` holds the files that the system names."""
    source = Source("system.yaml", json.dumps(definition(**changes)).encode())
    return read_system(source, lambda name: Source(name, beside[name]))


def make_cases(count):
    return [CaseRow(f"TC-{n}", f"Question {n}?") for n in range(1, count + 1)]


def make_run(system=None, cases=2, *, by=None, finish=True, **options):
    by = by or owner()
    suite = store_suite("cases.csv", make_cases(cases) if isinstance(cases, int) else cases)
    run = start_run(store_system(system or make_system(), by=by), suite, by=by, **options)
    if finish:
        wait(run.batch)
    return run


def write_files(folder, cases=2, **changes):
    """The arguments of `blindeval run` for such a system and cases."""
    (folder / "system.yaml").write_text(json.dumps(definition(**changes)))
    rows = [f"{case.case_id},{case.prompt}\n" for case in make_cases(cases)]
    (folder / "cases.csv").write_text("".join(["case_id,prompt\n", *rows]))
    return [folder / "system.yaml", "--cases", folder / "cases.csv"]
