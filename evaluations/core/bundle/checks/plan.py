"""The checks on what launch fixed: the plan, and the files that it commits to."""

import hashlib
from collections.abc import Collection

from ...canonical import canon, content_hash
from ...content.words import same_column
from ...protocol import format_v1
from ...protocol.chain import digest
from ...protocol.routing import folded
from ...protocol.stopping import first_cases
from ...protocol.units import Slot, item_key
from ...wording import counted
from ..archive import Failed
from ..committed import MALFORMED
from ..contents import Contents
from ..media import media_held, media_named, media_problems
from .failing import none_of, require


def commitment(bundle: Contents) -> str:
    require(
        bundle.commitment == bundle.last("launched")["data"]["commitment"],
        "The plan and the secret do not give the commitment that was logged at launch.",
    )
    stated = bundle.reader.manifest
    require(
        stated["commitment"] == bundle.commitment
        and all(stated[name] == bundle.plan[name] for name in ("study", "title", "simulated")),
        "The manifest describes another study than the plan.",
    )
    return "The plan and the secret give the commitment that was logged at launch."


def rubric(bundle: Contents) -> str:
    hashed = content_hash(bundle.reader.document("rubric.json"))
    require(hashed == bundle.plan["rubric"]["hash"], "rubric.json is not the committed rubric.")
    return f"It is the committed one, with {counted(len(bundle.rubric.dimensions), 'dimension')}."


def cases(bundle: Contents) -> str:
    # The hash of the list of cases, taken row by row.
    hashed, number = hashlib.sha256(b"["), 0
    for number, row in enumerate(bundle.reader.rows("cases.jsonl"), 1):
        hashed.update(b"," * (number > 1) + canon(row))
    hashed.update(b"]")
    require(hashed.hexdigest() == bundle.plan["suite"]["hash"], "cases.jsonl is not the committed suite.")
    return f"The suite of {counted(number, 'case')} is the committed one."


def _chosen(bundle: Contents, option: str) -> bool:
    try:
        return bool(bundle.plan["options"].get(option))
    except (Failed, *MALFORMED):
        return False  # The check of the commitment says why.


def _all_drawn(bundle: Contents, used: Collection[str]) -> None:
    none_of(sorted(set(used) - bundle.sampled), "The study's sample of cases does not hold")
    if bundle.settings.missing_outputs == "refuse":
        none_of(sorted(bundle.sampled.difference(used)), "The plan leaves out of its sample of cases")


def sample(bundle: Contents) -> str:
    """Says nothing of a study that took every case."""
    if not _chosen(bundle, "sample"):
        return ""
    _all_drawn(
        bundle,
        used := bundle.plan["judged"]["cases"] if bundle.settings.judge_assist else bundle.plan["outputs"],
    )
    return f"The seed draws the {counted(len(used), 'case')} that the plan has."


def judge(bundle: Contents) -> str:
    """Says nothing of a study without a judge's help."""
    if not (_chosen(bundle, "judge_assist") and (assist := bundle.settings.judge_assist)):
        return ""
    committed = bundle.plan["judged"]
    require(
        digest(bundle.helping_scores()) == committed["digest"],
        "judged.jsonl is not what the judge had given at launch.",
    )
    _all_drawn(bundle, cases := committed["cases"])
    require(
        first_cases(cases, bundle.settings.seed, assist.cases) == bundle.plan["outputs"].keys(),
        "People rated other cases than those that the seed draws from the judge's.",
    )
    return (
        f"Its scores of {len(cases):,} cases are as committed, and the seed draws people's {assist.cases:,}."
    )


def groups(bundle: Contents) -> str:
    """Says nothing of a study in which any rater may get any case."""
    if not (_chosen(bundle, "route_by") and (routing := bundle.routing)):
        return ""
    column, settings = bundle.settings.route_by or "", bundle.settings
    require(
        routing.groups.keys() == bundle.plan["outputs"].keys() and len(routing.seat_tags) == settings.raters,
        "The plan does not give each case and each seat its tags.",
    )
    stated = 0
    for row in bundle.reader.rows("cases.jsonl"):
        own = {name: row[name] for name in ("domain", "rationale", "provenance")} | row["extra"]
        cells = [folded(cell) for name, cell in own.items() if cell and same_column(name, column)]
        if cells and row["case_id"] in routing.groups:
            stated += 1
            require(
                folded(routing.groups[row["case_id"]]) in cells,
                f'The plan has another tag for case "{row["case_id"]}" than cases.jsonl.',
            )
    source = "as its column has it" if stated else "from a column that came with the outputs"
    tags = counted(len(set(routing.groups.values())), "tag")
    return f"Each case has one of {tags}, {source}. Orders and amendments are derived with them."


def _named(case_id: str, slot: Slot) -> str:
    return f'case "{case_id}", system "{slot.system}", trial {slot.trial}'


def outputs(bundle: Contents) -> str:
    committed = {
        (case_id, Slot(output["system"], output["trial"])): output
        for case_id, given in bundle.plan["outputs"].items()
        for output in given
    }
    none_of(
        (_named(*place) for place in sorted(committed.keys() ^ bundle.outputs.keys())),
        "In only one of the plan and outputs.jsonl",
    )
    none_of(
        (
            _named(*place)
            for place, (origin, original, shown, *_) in bundle.outputs.items()
            if (original, shown) != (committed[place]["original"], committed[place]["shown"])
            or origin.measures != {key: float(value) for key, value in committed[place]["measures"].items()}
        ),
        "Not the committed text or measures",
    )
    none_of(
        (
            _named(*place)
            for place, own in bundle.outputs.items()
            if own.asides != committed[place].get("asides")
        ),
        "Not the committed system prompts and reasoning",
    )
    return f"{counted(len(committed), 'output')} have the committed texts and measures."


def panes(bundle: Contents) -> str:
    """Says nothing of a bundle that has none."""
    try:
        committed, own = bundle.plan.get("panes", {}), bundle.outputs
    except Failed:
        return ""  # The check of the outputs says why.
    held = [(row["case_id"], content_hash(row["panes"])) for row in bundle.case_panes()]
    differing = sorted({f'case "{case_id}"' for case_id, _ in committed.items() ^ set(held)})
    none_of(differing, "Not the committed panes")
    none_of(
        (
            _named(*place)
            for case_id, given in bundle.plan["outputs"].items()
            for output in given
            if (place := (case_id, Slot(output["system"], output["trial"]))) in own
            and own[place].panes != (output.get("panes"), output.get("columns"))
        ),
        "Not the committed panes",
    )
    shown = len(bundle.plan["options"].get("show", ()))
    return f"What raters saw of {counted(shown, 'column')} is what was committed." if shown else ""


def media(bundle: Contents) -> str:
    """Says nothing of a bundle that has none."""
    try:
        named = media_named(bundle)
    except (Failed, *MALFORMED):
        if media_held(bundle.reader):
            raise
        return ""
    none_of(media_problems(bundle.reader, named), "Not the committed media")
    return f"The images and sound, {counted(len(named), 'file')}, are the committed ones." if named else ""


def item_map(bundle: Contents) -> str:
    none_of(
        (
            f"{shown.origin.item} is not {_named(*place)}"
            for place, shown in bundle.outputs.items()
            if shown.origin.item != item_key(bundle.secret, *place)
        ),
        "By the secret",
    )
    return "The secret gives each item the case, system and trial that it is listed with."


def execution(bundle: Contents) -> str:
    committed, systems = bundle.plan["execution"], bundle.reader.document("systems.json")
    declared = {name: facts for name, system in systems.items() if (facts := system.pop("declared"))}
    require(
        content_hash(systems) == committed["recipes"], "systems.json has other than the committed recipes."
    )
    require(
        digest(bundle.reader.rows("execution.jsonl")) == committed["digest"],
        "execution.jsonl is not the committed record of how the outputs were made.",
    )
    launched = bundle.last("launched")["number"]
    seals = [event["data"]["seal"] for event in bundle.every("facts_declared") if event["number"] > launched]
    require(
        seals[-1] == bundle.secret("declared/v1", declared) if seals else declared == committed["declared"],
        "systems.json has other declared facts than were logged.",
    )
    return "The recipes, facts and traces are the committed ones, and declared facts are as logged."


def orders(bundle: Contents) -> str:
    derived = {
        seat: (len(order), content_hash(format_v1.queue(order, bundle.settings)))
        for seat, order in bundle.derived.orders.items()
    }
    committed = bundle.plan["orders"]
    none_of(
        (seat for seat in sorted(derived | committed) if derived.get(seat) != committed.get(seat)),
        "The secret and the seed give another order for",
    )
    return f"The secret and the seed give the orders of {counted(len(derived), 'seat')} again."


def published_commitment(bundle: Contents, given: str) -> str:
    require(bundle.commitment == given, f"The bundle's plan has another commitment: {bundle.commitment}.")
    return "The plan is the one that was published."
