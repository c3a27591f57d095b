"""The experiment folder: a run's traces, recipe, log and outputs, to be read without blindeval."""

import json
import re
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from urllib.parse import quote

from django.core.serializers.json import DjangoJSONEncoder

from evaluations.core.canonical import text_hash
from evaluations.core.errors import Refused, unwritable
from evaluations.core.records import CaseRow
from evaluations.core.tables.names import FACTS
from evaluations.core.tables.writing import csv_lines
from evaluations.models import Person
from evaluations.suites import cases_of

from ..exposure import expose
from ..models import Call, Run
from ..systems.files import system_yaml
from . import summary_script
from .lifecycle import recipe
from .traces.reading import as_file

_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LOGGED = (
    *("step", "kept", "provider", "request", "reply", "problem", "error", "served_model", "fingerprint"),
    *("finish_reason", "input_tokens", "output_tokens", "attempts", "latency", "started_at", "ended_at"),
)


def folder_names(case_ids: Iterable[str]) -> dict[str, str]:
    """Percent-encoded where need be, so that no system mistakes one for a path, a device or another."""
    ids = list(case_ids)
    alike = Counter(map(str.lower, ids))
    names = {}
    for case_id in ids:
        unsafe = r"^\.|\.$" + ("|^." if _DEVICE.match(case_id) else "")
        unsafe += "|[A-Z]" if alike[case_id.lower()] > 1 else ""
        name = re.sub(
            f"%..|({unsafe})", lambda m: f"%{ord(m[1]):02X}" if m[1] else m[0], quote(case_id, safe="")
        )
        names[case_id] = name if len(name) <= 200 else f"{name[:160]}~{text_hash(case_id)[:16]}"
    return names


def check_destination(folder: Path) -> None:
    """Before a run is paid for."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Refused(f"{folder}: there is something there already. Name a new or empty folder.")
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise unwritable(folder, error) from None


def write_experiment(run: Run, folder: Path, *, by: Person) -> None:
    check_destination(folder)
    expose(by, [run], "exported a run's outputs")
    try:
        for name, pieces in _files(run):
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        summary_script.rebuild(folder)
    except OSError as error:
        for name in ("traces", "config", "analysis"):
            shutil.rmtree(folder / name, ignore_errors=True)
        for name in ("outputs.csv", "calls.jsonl"):
            (folder / name).unlink(missing_ok=True)
        raise Refused(
            f"{folder}: cannot be written: {error.strerror}. The run is kept: "
            f"`blindeval runs export {run} --out DIR` writes it elsewhere."
        ) from None


def packed_experiment(run: Run, *, by: Person) -> IO[bytes]:
    """The folder as a zip, in a temporary file."""
    packed = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        write_experiment(run, Path(scratch) / run.key, by=by)
        for path in sorted(Path(scratch).rglob("*")):
            archive.write(path, path.relative_to(scratch))
    packed.seek(0)
    return packed


def _files(run: Run) -> Iterator[tuple[str, Iterable[str | bytes]]]:
    system, cases = recipe(run), cases_of(run.suite)
    names = folder_names(case.case_id for case in cases)
    for case_id, trial, trace in run.outputs.values_list("case__case_id", "trial", "trace").iterator(200):
        yield f"traces/{names[case_id]}/trial_{trial:03}.json", [as_file(trace)]
    registry = run.recorded["registry"]
    versions = {
        "registry_hash": registry["hash"] or "none",
        "registry_version": registry["version"] or "none",
        "personas": registry["personas"],
        "cross_references": registry["cross_references"],
        "package_version": run.recorded["package_version"],
    }
    yield "config/registry_version.txt", [f"{name}: {value}\n" for name, value in versions.items()]
    scenario = {"suite": run.suite.binding_id, "trials": run.trials, "cases": list(map(_case, cases))}
    yield "config/scenario.json", [as_file(scenario)]
    yield "config/llm_config.json", [as_file(llm_config(run))]
    yield "config/system.yaml", [system_yaml(system)]
    yield "analysis/summary.py", [Path(summary_script.__file__).read_bytes()]
    yield "outputs.csv", _outputs(run)
    yield "calls.jsonl", (json.dumps(call, cls=DjangoJSONEncoder) + "\n" for call in execution_log(run))


def _case(case: CaseRow) -> dict[str, object]:
    fields = ("case_id", "prompt", "messages", "domain", "rationale", "provenance", "extra")
    return {name: getattr(case, name) for name in fields}


def llm_config(run: Run) -> dict[str, object]:
    system = recipe(run)
    stages = [
        {
            "id": stage.id,
            "model": system.model_of(stage),
            "parameters": system.parameters_of(stage).body(),
            "reads": system.reads_of(stage),
        }
        for stage in system.stages
    ]
    return {
        "system": system.name,
        "version": system.version,
        "mode": str(run.mode),
        "provider": system.provider,
        "model": system.model,
        "parameters": system.parameters.body(),
        "stages": stages,
        **run.recorded,
    }


def execution_log(run: Run) -> Iterator[dict[str, object]]:
    """Every call, failed ones too. It holds labelled outputs."""
    case_ids = dict(run.suite.cases.values_list("pk", "case_id"))
    calls = Call.objects.filter(job__batch=run.batch_id).order_by("job", "pk")
    for call in calls.values("job__payload", *_LOGGED).iterator(200):
        place = call.pop("job__payload")
        yield {"case_id": case_ids[place["case"]], "trial": place["trial"], **call}


def _outputs(run: Run) -> Iterator[str]:
    """The text of an output that is kept out stands apart, so that a study of this file leaves it out too."""
    facts = (*FACTS, "served_model")

    def rows() -> Iterator[list[object]]:
        outputs = run.outputs.select_related("case").defer("trace").order_by("case", "trial")
        for output in outputs.iterator(200):
            texts = ("", output.text) if output.problem and not output.accepted else (output.text, "")
            yield [
                *(output.case.case_id, output.system, texts[0], output.trial),
                *map(output.facts.get, facts),
                *(output.measures["completion_time"], output.problem, texts[1]),
            ]

    columns = ("case_id", "system", "output", "trial", *facts, "completion_time", "problem", "kept_out")
    return csv_lines(columns, rows())
