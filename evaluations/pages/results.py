"""An unblinded study's results."""

from collections import Counter
from collections.abc import Mapping
from heapq import nsmallest
from math import ceil
from statistics import fmean

from django.http import HttpRequest, HttpResponse

from ..analysis.case_choice import CaseFilter, Cases
from ..analysis.replication import replication
from ..analysis.results import caveats
from ..core.bundle.replication import turned_findings
from ..core.results.results import Results
from ..core.rubrics.outcome import Outcome
from ..core.rubrics.rubric import TOTAL, Rubric
from ..core.stats.plain_answer import how_sure, plain_answer
from ..core.stats.remarks import fragile_leads
from ..core.stats.results import ROUNDING, SIGN, DimensionComparison
from ..models import Study
from ..protocol.lifecycle import logged_tells
from .cases import case_rows
from .differences import MARGIN_BADGES, differences
from .marks import marks_tables
from .outcome_rows import distinct_rows, outcome_name, outcome_rows
from .plots import Axis
from .reading import Reader, reading

EXAMPLES = 3
ALTERNATIVES = {
    "with_excluded_raters": "With the excluded raters",
    "independent_ratings": "From the independent ratings, without adjudication",
    "adjudicated": "With adjudicated values",
}


def results_context(
    study: Study, results: Results, pair_number: str = "", *, every_row: bool = True
) -> dict[str, object]:
    """What templates/results/_*.html show."""
    rubric, to_turn = study.rubric, results.comparison.against_the_headline
    shown = {key: compared.turned(to_turn) for key, compared in results.dimensions.items()}
    main, beside = shown[results.primary], replication(study, results)
    rated = {key: shown[key] for key in (results.primary, *rubric.outcomes)}
    systems = list(dict.fromkeys(name for compared in rated.values() for name in compared.best_first))
    pairs = list(dict.fromkeys((pair.a, pair.b) for compared in rated.values() for pair in compared.pairs))
    # A few pairs are all shown. Of many, the reader picks one.
    picked = int(pair_number) if pair_number.isdecimal() else 0
    chosen = pairs if len(pairs) <= 3 else [pairs[picked % len(pairs)]]
    labels = outcome_rows(rubric) if every_row else distinct_rows(rubric, results.primary)
    voted = [(rubric.outcomes[key], compared) for key, compared in rated.items() if compared.position_bias]
    return {
        "study": study,
        "results": results,
        "caveats": caveats(study),
        "warnings": _warnings(rubric, rated),
        "main": main,
        "replication": beside and turned_findings(beside, to_turn),
        "primary": results.outcome,
        "primary_name": outcome_name(rubric, results.outcome),
        "tells": logged_tells(study),
        "systems": systems,
        "means": [(name, main.systems[name], main.not_applicable.get(name)) for name in main.best_first],
        "winner": _winner(main.with_assistance),
        "fragile": fragile_leads(main),
        "answer_axis": _answer_axis(main, results.outcome),
        "margins": [(pair, MARGIN_BADGES[pair.margin]) for pair in main.pairs if pair.margin],
        "assisted": [(pair.with_assistance, pair) for pair in main.pairs if pair.assisted],
        "a_mean_is_cut": any(
            own.mean in (results.outcome.mean_within or ())[:1] for own in main.systems.values()
        ),
        "means_axis": _means_axis(results).facing(main.better),
        "every_mean": [
            (label, shown[key].share, [shown[key].systems.get(name) for name in systems])
            for key, label in labels.items()
            if (len(pairs) > 3 or len(systems) == 1) and len({results.primary, *labels}) > 1
        ],
        "pairs": pairs if len(pairs) > 3 else [],
        "chosen": chosen[0] if chosen else None,
        "differences": [differences(rubric, labels, rated, results.primary, a, b) for a, b in chosen],
        "lengths": [effect for effect in results.lengths if {effect.a, effect.b} in map(set, chosen)],
        "voted": voted[0][1] if voted else None,
        # The ranking of two systems says no more than their difference.
        "rankings": [_ranking(*each) for each in voted if len(each[1].ranking) > 2],
        "domains": [(name, [means.get(s) for s in systems]) for name, means in results.by_domain.items()],
        "measures": [(measure, shown.get(measure.key)) for measure in rubric.measures_with(results.measures)],
        "marks_tables": list(marks_tables(rubric, results.spans, systems)),
        "alternatives": [
            (label, results.sentence(results.alternatives[name]))
            for name, label in ALTERNATIVES.items()
            if name in results.alternatives
        ],
    }


def _winner(main: DimensionComparison) -> str | None:
    """Named where less wins, since "scored lower" reads like a loss. It must clearly beat every other system."""
    if main.better != "lower" or main.position_bias is not None:
        return None
    wins = Counter(pair.winner for pair in main.pairs)
    return next((name for name in main.systems if wins[name] == len(main.systems) - 1 > 0), None)


def _warnings(rubric: Rubric, rated: Mapping[str, DimensionComparison]) -> dict[str, str]:
    """By the question's name."""
    own = ((q.name, rated[outcome.key].warning) for q in rubric.asked for outcome in q.outcomes()[:1])
    return {name: warning for name, warning in own if warning}


def _answer_axis(main: DimensionComparison, outcome: Outcome) -> Axis:
    """For the table of a margin, around it, or of a judge's help."""
    mark = -SIGN[main.better] * outcome.as_difference(main.margin or 0)
    ends = (end for pair in (*main.pairs, *main.with_assistance.pairs) for end in (pair.low, pair.high))
    return Axis.around(ends, mark).facing(main.better)


def _means_axis(results: Results) -> Axis:
    outcome = results.outcome
    low, high = (0, 1) if outcome.comparative else outcome.mean_within or (outcome.low, outcome.high)
    if not outcome.bounded or (
        outcome.better == "lower" and not outcome.comparative and not results.main.share
    ):
        # The most errors that can be entered are far beyond what any system makes.
        high = min(
            high, ceil(max((own.high or own.mean for own in results.main.systems.values()), default=0))
        )
    high = max(high, low + 1)
    return Axis(low, high, (low + high) / 2)


def _ranking(outcome: Outcome, compared: DimensionComparison) -> dict[str, object]:
    systems = compared.best_first
    return {
        "outcome": outcome,
        "ranks": compared.ranking,
        "by_pairs": compared.by_pairs,
        "axis": Axis.around(
            value for rank in compared.ranking for value in (rank.low, rank.high, rank.score)
        ),
        "matrix": [(a, [compared.win_matrix[a][b] for b in systems]) for a in systems],
    }


def _in_plain_words(rubric: Rubric, results: Results) -> dict[str, object]:
    alone = results.primary == TOTAL or len(distinct_rows(rubric, results.primary)) == 1
    question = results.outcome.name if results.outcome.parent or not alone else ""
    return {"answer": plain_answer(results.main, question), "how_sure": how_sure(results.main)}


def _where_it_differs(cases: Cases) -> dict[str, object]:
    """A few cases each way, and the slices in which the system did worst."""
    sign, differences = cases.sign, cases.differences
    gains = [(sign * difference, case) for case, difference in differences.items()]
    lost = [case for gain, case in nsmallest(EXAMPLES, gains) if gain < 0]
    won = [case for loss, case in nsmallest(EXAMPLES, ((-gain, case) for gain, case in gains)) if loss < 0]
    overall = sign * fmean(differences.values()) if differences else 0
    behind = [s for s in cases.slices() if s.cases >= EXAMPLES and sign * s.difference < overall - ROUNDING]
    behind.sort(key=lambda each: (not each.stands_out, each.cases * (sign * each.difference - overall)))
    return {
        "cases": cases,
        "lost": case_rows(cases, lost),
        "won": case_rows(cases, won),
        "slices": behind[:EXAMPLES],
    }


@reading
def results_page(request: HttpRequest, reader: Reader, results: Results) -> HttpResponse:
    context = results_context(reader.study, results, request.GET.get("pair", "")[:6], every_row=False)
    context |= _in_plain_words(reader.study.rubric, results)
    cases = Cases(reader.study, results, CaseFilter())
    return reader.page(request, "results/results.html", context | _where_it_differs(cases))
