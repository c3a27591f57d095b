"""A new draft from a bundle, on the same outputs or on ones that are generated again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

from django.db import transaction

from evaluations import media
from evaluations.core.bundle.committed import MALFORMED
from evaluations.core.bundle.contents import Contents
from evaluations.core.bundle.replication import findings_of
from evaluations.core.bundle.verification import open_bundle, verify
from evaluations.core.content.parts import plain_text
from evaluations.core.content.stored import files_in, identity, loaded
from evaluations.core.errors import Refused
from evaluations.core.protocol import events
from evaluations.core.protocol.units import case_key
from evaluations.core.reading.documents import dump_yaml, validated
from evaluations.core.reading.source import Source
from evaluations.core.records import CaseRow, Columns, StoredPart
from evaluations.core.stages import STORING, VERIFYING, stage
from evaluations.core.wording import counted, listed
from evaluations.models import Person, Study, Suite
from evaluations.protocol.log import record
from evaluations.rubrics import store_rubric
from evaluations.suites import cases_of, store_suite

from ...exposure import expose, tie_to_cleaned
from ...generation.lifecycle import check_run, start_run
from ...jobs.batches import Spending
from ...models import Declaration, Original, Output, Run
from ...studies.drafts import create_draft, free_slug
from ...studies.material import system_names
from ...studies.pane_exposure import runs_showing_cells_of
from ...studies.panes import DETAILS, is_among
from ...studies.settings import StudySettings
from ...studies.ties import tie_to_later_launches
from ...systems.definition import System
from ...systems.files import read_system
from ...systems.versions import store_system
from ..reports.declaring import check_facts
from .checking import BundledCase, BundledOutput, BundledSystem, storable
from .copying_media import stored_copies, with_copies

BATCH = 200


@dataclass(frozen=True)
class Replicated:
    study: Study
    started: list[Run]
    """The runs that are generating its outputs."""
    notes: list[str]


def replicate(
    file: IO[bytes],
    name: str,
    *,
    by: Person,
    slug: str = "",
    generate: bool = False,
    spending: Spending | None = None,
) -> Replicated:
    """All or nothing. The draft gets a secret of its own at launch. `spending` holds for each run."""
    stage(VERIFYING)
    bundle = open_bundle(file, name)
    if failed := [f"{check.name}: {check.detail}" for check in verify(bundle).checks if not check.ok]:
        raise Refused(
            f"{name} does not verify, so it cannot be replicated. Ask its authors for another.", *failed
        )
    stage(STORING)
    try:
        # Before the transaction, for which raters on SQLite would wait.
        copies = stored_copies(bundle.reader)
        with transaction.atomic():
            return _Replication(bundle, copies, by, spending or Spending()).draft(slug, generate=generate)
    except MALFORMED:
        raise Refused(f"{name} holds a value that no study can have. Ask its authors for another.") from None


class _Replication:
    def __init__(
        self, bundle: Contents, copies: Mapping[str, StoredPart], by: Person, spending: Spending
    ) -> None:
        self.copies = copies
        self.bundle, self.by, self.spending, self.where = bundle, by, spending, bundle.reader.name
        listed_ = storable(bundle.reader.document("systems.json"), f"{self.where}, systems.json")
        self.systems = {
            name: validated(BundledSystem, made, f"{self.where}, systems.json")
            for name, made in listed_.items()
        }
        self.notes: list[str] = []

    def draft(self, slug: str, *, generate: bool) -> Replicated:
        bundle, suite = self.bundle, self._suite()
        recipes = {name: self._recipe(made.recipe) for name, made in self.systems.items() if made.recipe}
        if generate and not recipes:
            raise Refused(
                f"{self.where}: its outputs were imported, so nothing can be generated. Use the same outputs."
            )
        started = {name: self._generate(name, recipe, suite) for name, recipe in recipes.items() if generate}
        kept = self._import([name for name in self.systems if name not in started], suite)
        if started and kept:
            self.notes.append(f"There is no recipe for {listed(kept)}, so those outputs are the original's.")
        runs = list(dict.fromkeys([*started.values(), *kept.values()]))
        called = system_names(runs)
        names = {name: called[run.pk, run.label] for name, run in started.items()}
        names |= {name: called[run.pk, name] for name, run in kept.items()}
        study = create_draft(
            slug or free_slug(f"{bundle.plan['study'][:36]} replication"),
            self._settings(names, suite),
            store_rubric(bundle.rubric, by=self.by),
            runs,
            by=self.by,
        )
        for name, made in self.systems.items():
            if made.declared:
                try:
                    check_facts(made.declared)
                except Refused as refusal:
                    raise Refused(*(f"{self.where}, systems.json, {p}" for p in refusal.problems)) from None
                Declaration.objects.create(study=study, system=names[name], facts=made.declared)
        hashes = {"commitment": bundle.commitment, "receipt": bundle.reader.manifest["receipt"]}
        summary = hashes | {
            "title": study.title,
            "simulated": bool(bundle.plan["simulated"]),
            "generated": bool(started),
            "headline": bundle.recomputed.headline,
            "findings": list(findings_of(bundle.computed, names)),
        }
        Original.objects.create(study=study, summary=storable(summary, self.where))
        record(study, events.Replicates(**hashes), by=self.by)
        return Replicated(study, list(started.values()), self.notes)

    def _rows(self, name: str) -> Iterator[dict[str, Any]]:
        return (with_copies(row, self.copies) for row in self.bundle.reader.rows(name))

    def _suite(self) -> Suite:
        taken = self.bundle.sampled
        if self.bundle.settings.judge_assist:
            taken = set(self.bundle.plan["outputs"])
            self.notes.append(
                "The original had a judge's help. This repeats people's part alone, on their cases."
            )
        cases, withdrawn = {}, {event["data"]["case"] for event in self.bundle.every("case_withdrawn")}
        withdrawn |= {
            case_key(self.bundle.secret, case) for case in self.bundle.plan.get("withdrawn_before", ())
        }
        for number, row in enumerate(self._rows("cases.jsonl"), 1):
            validated(BundledCase, row, f"{self.where}, cases.jsonl, line {number:,}")
            if row.get("parts") and plain_text(loaded("", row["parts"])) != row["prompt"]:
                raise ValueError
            if row["case_id"] in taken and case_key(self.bundle.secret, row["case_id"]) not in withdrawn:
                cases[row["case_id"]] = replace(CaseRow(**row), messages=tuple(row["messages"]))
        if withdrawn:
            self.notes.append(
                f"Left out, since the original withdrew them: {counted(len(withdrawn), 'case')}."
            )
        return store_suite(self.bundle.plan["suite"]["binding_id"].rpartition("@")[0], list(cases.values()))

    def _recipe(self, definition: dict[str, Any]) -> System:
        def no_file(name: str) -> Source:
            raise Refused(f"{self.where}: a system names a file, which a bundle's systems cannot.")

        return read_system(Source(f"{self.where}, systems.json", dump_yaml(definition).encode()), no_file)

    def _generate(self, name: str, recipe: System, suite: Suite) -> Run:
        mode = self.systems[name].mode
        trials = max(slot.trial for _, slot in self.bundle.outputs if slot.system == name)
        estimate = check_run(recipe, cases_of(suite), mode, trials, self.spending, by=self.by)
        self.notes += [f"{name}: {estimate}", *estimate.warnings]
        stored = store_system(recipe, by=self.by)
        return start_run(stored, suite, by=self.by, mode=mode, trials=trials, spending=self.spending)

    def _import(self, names: Sequence[str], suite: Suite) -> dict[str, Run]:
        runs = {
            name: Run.objects.create(
                suite=suite,
                label="a bundle",
                author=self.by,
                recorded={"original": self.systems[name].model_dump(exclude={"declared"})},
            )
            for name in names
        }
        outputs = self._outputs(runs, dict(suite.cases.values_list("case_id", "pk")))
        while some := list(islice(outputs, BATCH)):
            Output.objects.bulk_create(some)
        for run in runs.values():
            if self.copies:
                media.hold(run, files_in(list(run.outputs.values_list("parts", "columns"))))
            tie_to_later_launches(run)
            tie_to_cleaned(run, run.outputs.all(), runs_showing_cells_of(run))
        expose(self.by, runs.values(), "imported a bundle of them")
        return runs

    def _beside_outputs(self) -> dict[str, Columns]:
        """By case, its panes that the cases lack, since they came with the outputs. They are never cleaned."""
        own = {*DETAILS, *(name for row in self.bundle.reader.rows("cases.jsonl") for name in row["extra"])}
        beside: dict[str, Columns] = {
            row["case_id"]: {
                p["name"]: p["parts"] or "" for p in row["panes"] if not is_among(p["name"], own)
            }
            for row in (self._rows("panes.jsonl") if "panes" in self.bundle.plan else ())
        }
        column = self.bundle.settings.route_by
        if column and not is_among(column, [*own, *self.bundle.settings.shown]):
            for case_id, tag in self.bundle.plan["groups"].items():
                beside.setdefault(case_id, {})[column] = tag
        return beside

    def _outputs(self, runs: Mapping[str, Run], cases: Mapping[str, int]) -> Iterator[Output]:
        reader, beside = self.bundle.reader, self._beside_outputs()
        pairs = zip(self._rows("outputs.jsonl"), reader.rows("execution.jsonl"), strict=True)
        for number, (row, made) in enumerate(pairs, 1):
            where = f"{self.where}, outputs.jsonl, line {number:,}"
            if any(row[name] != made[name] for name in ("case_id", "system", "trial")):
                raise Refused(
                    f"{where}: execution.jsonl has another output on this line. Ask for another bundle."
                )
            if row["system"] in runs and row["case_id"] in cases:
                values = {name: row[name] for name in ("system", "trial", "measures")}
                text = row.get("original", row["text"])
                whole = {
                    "parts": row.get("original_parts" if "original" in row else "parts"),
                    "asides": row.get("asides"),
                    "columns": beside.get(row["case_id"], {}) | row.get("columns", {}) or None,
                }
                checked = validated(
                    BundledOutput, values | whole | {"text": text, "facts": made["facts"]}, where
                )
                yield Output(
                    **checked.model_dump() | whole,
                    run_id=runs[row["system"]].pk,
                    case_id=cases[row["case_id"]],
                    text_hash=identity(checked.text, whole["parts"]),
                    trace=storable(made["trace"], where),
                    # An empty text was rated only if someone had accepted it.
                    accepted=not row["text"].strip(),
                )

    def _settings(self, names: Mapping[str, str], suite: Suite) -> StudySettings:
        plan, settings = self.bundle.plan, self.bundle.settings
        raised = [event["data"]["ratings_per_output"] for event in self.bundle.every("ratings_raised")]
        ratings = max([settings.ratings_per_output, *raised])
        overlap = None if raised else settings.overlap
        descriptions = {names[name]: description for name, description in plan["descriptions"].items()}
        if settings.crowd:
            self.notes.append(
                "The consent text is the original's. Put your own and a completion code in the settings."
            )
        values = with_copies(settings.as_json(), self.copies) | {
            "title": plan["title"],
            "baseline": names[plan["baseline"]] if plan["baseline"] else "",
            "cleaning": plan["cleaning"],
            "guesses": settings.guesses and {"sample": settings.guesses.sample, "descriptions": descriptions},
            "ratings_per_output": ratings,
            "overlap": overlap,
            # The suite is the original's sample.
            "sample": None,
            "judge_assist": None,
            "raters": max(ratings + bool(overlap), min(settings.raters, ratings * suite.cases.count())),
        }
        if values.pop("seat_tags", None):
            values["raters"] = [{"tags": tags} for tags in settings.seat_tags or ()]
            self.notes.append("The raters have the original's tags. Give them names in the settings.")
        return validated(StudySettings, values, f"{self.where}, plan.json")
