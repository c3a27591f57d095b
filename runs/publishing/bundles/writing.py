"""Writing an unblinded study's bundle, row by row."""

import re
import zipfile
from collections import deque
from collections.abc import Iterator
from typing import IO

from evaluations.analysis import binding, evidence
from evaluations.analysis.looks import placed_among_looks
from evaluations.analysis.results import results_json
from evaluations.core import stages
from evaluations.core.bundle.archive import Writer
from evaluations.core.bundle.recomputing import METHODS
from evaluations.core.content.stored import files_in
from evaluations.core.errors import Conflict
from evaluations.core.protocol import format_v1
from evaluations.core.wording import listed
from evaluations.models import RATED_ELSEWHERE, Assignment, CalibrationAnswer, Case, Rating, Study
from evaluations.suites import case_row

from ...models import Key, Secret
from ...same_texts import runs_of
from ...studies.assistance import committed_judging, helping_scores
from ...studies.execution import execution_rows
from ...studies.measures import measuring
from ...studies.panes import ShownCells
from ...systems.files import system_yaml
from ..reports.document import report_html
from ..reports.provenance import rated_outputs
from ..reports.reproducibility import reproducibility
from ..reports.study_record import StudyRecord
from . import protocol, recipes
from .markup import document, table, text
from .with_media import append_media, checked_media, has_media, list_media, noting

CHUNK = 500
_DOCUMENTS = {
    "execution-parameters": recipes.execution_parameters,
    "prompt-templates": recipes.prompt_templates,
    "rubric-guide": protocol.rubric_guide,
    "blind-protocol": protocol.blind_protocol,
    "execution-logs": recipes.execution_logs,
    "reference-implementation": recipes.reference_implementation,
}
_CONTENTS = [
    ("report.html", "The study report. Start here."),
    ("results.json, report.json", "Every figure, and the reproducibility report"),
    ("documents/", "Parameters, prompts, the rubric's guide, the protocol, logs, and how to run the systems"),
    ("reference/", "The cases as a table, and a file and pinned requirements for each generated system"),
    ("plan.json, secret.txt", "What the commitment was made from"),
    ("log.jsonl", "The hash-chained protocol log"),
    ("rubric.json, cases.jsonl, outputs.jsonl", "What was rated, and which system each item came from"),
    ("systems.json, execution.jsonl", "How the outputs were made"),
    ("assignments.jsonl", "Who was to rate what, after all amendments"),
    ("ratings, calibration, guesses and adjudications.jsonl", "Every answer, under pseudonyms"),
    ("manifest.json", "The format's version, and each file's hash"),
]


def require_unblinded(study: Study) -> None:
    if study.rated_elsewhere:
        raise Conflict(
            f'Study "{study.slug}" has no bundle, since there is nothing for one to prove. {RATED_ELSEWHERE} '
            "Publish its exports and its report instead."
        )
    if not study.is_unblinded:
        raise Conflict(
            f'Study "{study.slug}" is in the state {study.state}, and a bundle would unblind it. Until it is '
            f"unblinded, publish its registration: blindeval study registration {study.slug}"
        )


def write_bundle(study: Study, file: IO[bytes]) -> dict[str, str]:
    """Into a file that can seek and be read. Returns the commitment, the receipt and the log's head."""
    hashes = write_texts(study, file)
    if names := checked_media(file):
        deque(append_media(file, names), maxlen=0)
    return hashes


def write_texts(study: Study, file: IO[bytes]) -> dict[str, str]:
    """All but the images and sound, which its manifest already lists."""
    require_unblinded(study)
    record = StudyRecord(study)
    hashes = {"commitment": study.commitment, "receipt": record.receipt, "head": record.events[-1].hash}
    with zipfile.ZipFile(file, "w") as archive:
        writer = Writer(archive)
        writer.text("README.md", document(_readme(record)))
        stages.stage(stages.TEXTS)
        _write_data(writer, record)
        stages.stage(stages.READING)
        _write_answers(writer, study)
        _write_documents(writer, record)
        writer.manifest(
            study=study.slug, title=study.title, simulated=study.simulated, methods=METHODS, **hashes
        )
    if study.events.count() != len(record.events):
        raise Conflict("The study's log grew while the bundle was written. Try again.")
    return hashes


def _readme(record: StudyRecord) -> Iterator[str]:
    yield f"# {text(record.study.title)}"
    yield protocol.SIMULATED * record.study.simulated
    yield "This is a blindeval bundle: all that it takes to check or repeat a blind evaluation. To check it:"
    yield "```sh\nblindeval verify BUNDLE.zip --commitment HEX --receipt HEX\n```"
    yield (
        "Take both values from where the authors published them, at launch and at close. Copied from this "
        "bundle, they show only that it agrees with itself."
    )
    media = [("media/", "The images and sound, each under the hash by which a case or an output names it")]
    panes = [
        ("panes.jsonl", "The columns that raters saw with each case. An output's own are in outputs.jsonl.")
    ]
    panes *= record.study.own_cases.filter(panes__isnull=False).exists()
    judged = [("judged.jsonl", "The judge's scores of every case, each with its request and its seal")]
    judged *= bool(record.blind_settings.judge_assist)
    yield table(["File", "Holds"], _CONTENTS + judged + panes + media * has_media(record.study))


def _write_data(writer: Writer, record: StudyRecord) -> None:
    study = record.study
    key, plan = Secret.objects.values_list("key", "plan").get(study=study)
    writer.text("plan.json", plan)
    writer.text("secret.txt", key + "\n")
    writer.rows("log.jsonl", (event.as_json() for event in record.events))
    writer.document("rubric.json", record.rubric.as_json())
    named = set(files_in(study.settings))
    writer.rows("cases.jsonl", noting(_cases(study), named))
    writer.rows("outputs.jsonl", noting(_outputs(study), named))
    if (paned := study.own_cases.filter(panes__isnull=False)).exists():
        rows = evidence.rows(paned.order_by("case"), "panes", case_id="case__case_id")
        writer.rows("panes.jsonl", noting(rows, named))
    list_media(writer, named)
    if study.blind_settings.judge_assist:
        writer.rows("judged.jsonl", helping_scores(committed_judging(study)))
    writer.document("systems.json", {s.name: s.made | {"declared": s.declared} for s in record.systems})
    writer.rows("execution.jsonl", execution_rows(list(runs_of(study)), rated_outputs(study)))
    assignments = Assignment.objects.filter(seat__study=study).order_by("seat", "position")
    columns = {"rater": "seat__pseudonym", "unit": "unit__key", **binding.order_column(study, "order")}
    writer.rows("assignments.jsonl", evidence.rows(assignments, "position", "excluded", **columns))


def _write_answers(writer: Writer, study: Study) -> None:
    practice = CalibrationAnswer.objects.filter(seat__study=study).order_by("seat", "step")
    tables = {
        "ratings.jsonl": placed_among_looks(study),
        "calibration.jsonl": evidence.rows(practice, "step", "answers", rater="seat__pseudonym"),
        "guesses.jsonl": binding.guess_rows(study),
        "adjudications.jsonl": binding.adjudication_rows(study),
    }
    for name, rows in tables.items():
        writer.rows(name, (row | {"simulated": True} for row in rows) if study.simulated else rows)


def _write_documents(writer: Writer, record: StudyRecord) -> None:
    report = reproducibility(record)
    writer.document("results.json", results_json(record.study))
    writer.document("report.json", report.as_json())
    writer.text("report.html", report_html(record, report))
    for name, parts in _DOCUMENTS.items():
        writer.text(f"documents/{name}.md", document(parts(record)))
    writer.stream("reference/cases.csv", recipes.reference_cases(record))
    for folder, system in recipes.reference_folders(record).items():
        assert system.recipe
        writer.text(f"{folder}/system.yaml", system_yaml(system.recipe))
        writer.text(f"{folder}/requirements.txt", recipes.requirements(system))


def _cases(study: Study) -> Iterator[dict[str, object]]:
    """In the order that the suite's hash has, which is Python's and not a database's."""
    order = [pk for _, pk in sorted(study.suite.cases.values_list("case_id", "pk"))]
    for start in range(0, len(order), CHUNK):
        cases = Case.objects.in_bulk(order[start : start + CHUNK])
        yield from (format_v1.case(case_row(cases[pk])) for pk in order[start : start + CHUNK])


def _outputs(study: Study) -> Iterator[dict[str, object]]:
    keys = Key.objects.filter(item__case__study=study).order_by("output")
    columns = {"case_id": "output__case__case_id", "trial": "output__trial", "measures": "output__measures"}
    columns["spare"], measures_of = "output__spare_measures", measuring(study)
    texts = {"text": "item__text", "original": "output__text"}
    texts |= {"parts": "item__parts", "original_parts": "output__parts", "asides": "output__asides"}
    cells = ShownCells(study.blind_settings.show or (), study.suite, list(runs_of(study)))
    for row in evidence.rows(
        keys, "system", "output", item="item__key", panes="item__panes", **texts, **columns
    ):
        output = row.pop("output")
        row["columns"] = row["panes"] and cells.written(output, row["panes"])
        row["measures"] = measures_of(row["measures"], row.pop("spare"))
        if (row["original"], row["original_parts"]) == (row["text"], row["parts"]):
            del row["original"], row["original_parts"]
        yield {name: value for name, value in row.items() if value is not None}


def name_warnings(study: Study) -> list[str]:
    """Free text is bound by the log, so a name that someone typed into it cannot be taken out."""
    names = [
        *study.seats.values_list("name", flat=True),
        *study.members.values_list("person__username", flat=True),
    ]
    wanted = {words for name in names if (words := _words(name)) not in ((), ("owner",)) and len(name) > 2}
    sizes = {len(words) for words in wanted}

    def names_someone(*texts: str) -> bool:
        words = _words(" ".join(texts))
        return any(words[start : start + n] in wanted for n in sizes for start in range(len(words)))

    places = [
        f"step {event.number} of the log"
        for event in study.events.all()
        if names_someone(event.data.get("reason", ""), event.data.get("override", ""))
    ]
    if wanted:
        said = Rating.objects.filter(assignment__seat__study=study).exclude(comment="", flag="")
        rows = said.values_list("assignment__seat__pseudonym", "comment", "flag").iterator(CHUNK)
        places += sorted({f"a comment by {rater}" for rater, *texts in rows if names_someone(*texts)})
        rulings = (row for row in binding.adjudication_rows(study) if names_someone(row["comment"]))
        places += sorted({f"a comment by {row['adjudicator']}" for row in rulings})
    sentence = f"Someone's name was typed into {listed(places)}. It cannot be removed, so ask them before you publish."
    return [sentence] if places else []


def _words(value: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", value.casefold()))
