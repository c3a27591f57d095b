"""Agreement and comparisons as text for the terminal."""

import sys
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

import click
from pydantic import TypeAdapter

from evaluations.core.bundle.replication import turned_findings
from evaluations.core.results.gate import gate
from evaluations.core.stats.phrasing import percent
from evaluations.core.stats.results import Comparison, DimensionComparison
from evaluations.core.wording import listed

from .base import interval_cell, note, table

gate_option = click.option(
    "--fail-if-worse",
    is_flag=True,
    help="Exit 1 when a system is clearly worse than the baseline or, with a margin, not shown to be within it.",
)


def exit_if_worse(comparison: Comparison, margin: float | None) -> None:
    passed, sentences = gate(comparison, margin)
    note(*sentences)
    if not passed:
        sys.exit(1)


def _p_value(p: float | None) -> float | str | None:
    return "< 0.001" if p is not None and p < 0.001 else p


def agreement_lines(agreement: Mapping[str, Any]) -> Iterator[str]:
    dimensions = agreement["dimensions"]
    rest = itemgetter("exact_agreement", "units", "ratings", "verdict")
    yield from table(
        ["dimension", "level", "alpha", "95% interval", "exact", "units", "ratings", "verdict"],
        (
            [key, a["level"], a["alpha"], interval_cell(a["low"], a["high"]), *rest(a)]
            for key, a in dimensions.items()
        ),
    )
    for key, a in dimensions.items():
        if (second := a.get("second")) and second["alpha"] is not None:
            yield f"\n{key.partition('.')[0]}: alpha on {second['of']} is {second['alpha']:.2f}."
    for shared in dict.fromkeys(a["note"] for a in dimensions.values() if a["note"]):
        yield f"\n{', '.join(key for key, a in dimensions.items() if a['note'] == shared)}: {shared}"


def _beyond_the_test(dimensions: Mapping[str, DimensionComparison]) -> Iterator[str]:
    pairs = [
        (key, f"{pair.b} − {pair.a}", pair) for key, compared in dimensions.items() for pair in compared.pairs
    ]
    if margins := [[key, name, pair.margin, pair.more_cases] for key, name, pair in pairs if pair.margin]:
        yield from ["", *table(["dimension", "pair", "margin", "more cases needed"], margins)]
    assisted = [
        [
            key,
            name,
            own.difference,
            interval_cell(own.low, own.high),
            _p_value(own.p_adjusted),
            percent(own.saving),
        ]
        for key, name, pair in pairs
        if (own := pair.assisted)
    ]
    if assisted:
        header = ["dimension", "pair", "with the judge's help", "95% interval", "adjusted p", "ratings saved"]
        yield from ["", *table(header, assisted)]


def comparison_lines(published: Mapping[str, Any]) -> Iterator[str]:
    yield from published.get("caveats", ())
    said = [published["headline"], published.get("warning"), *published.get("remarks", ())]
    yield "\n".join(filter(None, said)) + "\n"
    comparison = TypeAdapter(Comparison).validate_python(published)
    to_turn = comparison.against_the_headline
    dimensions = {key: compared.turned(to_turn) for key, compared in comparison.dimensions.items()}
    main = dimensions[comparison.deciding]
    rated = (name for compared in dimensions.values() for name in compared.systems)
    systems = list(dict.fromkeys([*(main.best_first if main.better == "lower" else ()), *rated]))
    means: list[list[Any]] = [["mean", *systems]] + [
        [key, *(compared.systems[name].mean if name in compared.systems else None for name in systems)]
        for key, compared in dimensions.items()
    ]
    # The longer side runs down the screen.
    header, *body = means if len(dimensions) > len(systems) else map(list, zip(*means, strict=True))
    yield from table(header, body)
    yield ""
    yield from table(
        ["dimension", "pair", "difference", "95% interval", "adjusted p", "wins/ties/losses"],
        (
            [
                key,
                f"{pair.b} − {pair.a}",
                pair.difference,
                interval_cell(pair.low, pair.high),
                _p_value(pair.p_adjusted),
                f"{pair.wins}/{pair.ties}/{pair.losses}",
            ]
            for key, compared in dimensions.items()
            for pair in compared.pairs
        ),
    )
    yield from _beyond_the_test(dimensions)
    if lower := [key for key, compared in dimensions.items() if compared.better == "lower"]:
        yield f"\nLower is better on {listed(lower, 30)}: there a difference below zero is a gain, and wins are the lower."
    warnings = {key.partition(".")[0]: each.warning for key, each in dimensions.items() if each.warning}
    yield from (f"\n{key}: {warning}" for key, warning in warnings.items())
    for key, compared in dimensions.items():
        if compared.not_applicable and compared.position_bias:
            rates = (f"{percent(share)} for {system}" for system, share in compared.not_applicable.items())
            yield f"\n{key} was not applicable: {listed(rates, 30)}."
        if len(compared.ranking) > 2:
            yield ""
            ranks = (
                [rank.system, rank.score, interval_cell(rank.low, rank.high)] for rank in compared.ranking
            )
            yield from table([f"ranking on {key}", "strength", "95% interval"], ranks)
    if lean := published.get("position_bias"):
        yield f"\n{lean['sentence']}"
    if replication := published.get("replication"):
        yield f"\nBeside the original: {replication['sentence']}"
        sides = ("original", "replication")
        rows = (
            [f["dimension"], f"{f['b']} − {f['a']}", *(f[side]["difference"] for side in sides), f["status"]]
            for f in turned_findings(replication, to_turn)["findings"]
        )
        yield from table(["dimension", "pair", *sides, "finding"], rows)
