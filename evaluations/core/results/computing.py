"""From evidence to results, with no database, so that a bundle's verifier runs the same code."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import chain
from math import inf
from statistics import fmean, variance

from ..protocol.units import in_order
from ..records import JudgeValues, Score
from ..rubrics.outcome import Outcome
from ..stats import comparison, guesses, length, preferences, reliability
from ..stats.agreement import Agreement
from ..stats.assisted import with_assistance
from ..stats.checks import Blinding, LengthEffect
from ..stats.direction import directed, shown_means
from ..stats.labels import second_alpha
from ..stats.results import Comparison, DimensionComparison, SystemMean
from .evidence import Evidence
from .looks import Analysis
from .marks import marks_by_system
from .positions import position_bias, screens
from .ratings import Origin, Ratings
from .results import Balance, Results, TrialSpread

Origins = Mapping[str, tuple[str, Origin]]
"""Each item's case and origin."""


def compute_results(evidence: Evidence) -> Results:
    settings, units = evidence.settings, evidence.ratings.units
    outcome = evidence.ratings.rubric.outcomes[settings.primary]
    origins = {origin.item: (unit.case_id, origin) for unit in units.values() for origin in unit.origins}
    words = {(case_id, item): origin.words for item, (case_id, origin) in origins.items()}
    independent = evidence.ratings.keeping()
    analysis, declared = Analysis(evidence), evidence.as_declared(independent)
    counted = analysis.compared(declared)
    compared = _assisted(analysis.comparison(declared), counted, outcome, evidence.judged)
    main = compared.dimensions[outcome.key]
    if outcome.comparative:
        longer_wins = preferences.longer_wins(counted.preferences([outcome.key]), words, outcome.better)
        by_system, trials = {}, {}
    else:
        longer_wins = None
        scores = independent.table([outcome.key])
        by_system = reliability.agreement_by_system(scores, outcome.level, settings.agreement_gate)
        trials = _trial_spreads(counted, outcome, main, origins)
    return Results(
        outcome=outcome,
        baseline=evidence.baseline,
        uses_rulings=evidence.uses_rulings,
        comparison=compared,
        alternatives=_alternatives(analysis, independent, main),
        measures=_measures(evidence, origins),
        agreement=outcome_agreement(independent, settings.agreement_gate),
        agreement_by_system=by_system,
        by_domain=_by_domain(counted, outcome) if main.systems else {},
        lengths=_length_effects(counted, outcome, main, words),
        longer_wins=longer_wins,
        blinding=_blinding(evidence, origins) if settings.guesses else None,
        balance=_balance(evidence, analysis.cases),
        trials=trials,
        spans=marks_by_system(counted),
        position_bias=position_bias(list(screens(independent, outcome)), outcome)
        if settings.design
        else None,
    )


def outcome_agreement(ratings: Ratings, threshold: float) -> dict[str, Agreement]:
    figures = {
        key: reliability.preference_agreement(ratings.preferences([key]), threshold)
        if outcome.comparative
        else reliability.agreement(ratings.table([key]), outcome.level, threshold)
        for key, outcome in ratings.rubric.outcomes.items()
    }
    for question in ratings.rubric.asked:
        if question.labelled:
            key = question.outcomes()[0].key
            figures[key] = replace(
                figures[key], second=second_alpha(question.labelled, ratings.labels(question))
            )
    return figures


def _assisted(
    compared: Comparison, ratings: Ratings, outcome: Outcome, judged: JudgeValues | None
) -> Comparison:
    if judged is None:
        return compared
    key = outcome.key
    rated = ratings.preferences([key]) if outcome.comparative else ratings.scores([key])
    helped = with_assistance(
        compared.dimensions[key], rated, judged, outcome.high - ratings.widest(key), outcome.high
    )
    return replace(compared, dimensions=compared.dimensions | {key: helped})


def _alternatives(
    analysis: Analysis, independent: Ratings, main: DimensionComparison
) -> dict[str, DimensionComparison]:
    evidence, others = analysis.evidence, {}
    if any(rating.excluded == "rater" for rating in evidence.ratings.standing):
        others["with_excluded_raters"] = evidence.as_declared(evidence.ratings.keeping("rater"))
    if evidence.rulings and evidence.uses_rulings:
        others["independent_ratings"] = independent
    elif evidence.rulings:
        others["adjudicated"] = evidence.overruled(independent)
    alternatives = {name: analysis.primary(ratings) for name, ratings in others.items()}
    if analysis.taken.then:
        then = analysis.primary(analysis.taken.then.keeping())
        if _verdicts(then) != _verdicts(main):
            alternatives["at_the_stop"] = then
    return alternatives


def _verdicts(compared: DimensionComparison) -> set[tuple[str, str, str | None]]:
    return {(pair.a, pair.b, verdict) for pair in compared.pairs if (verdict := pair.margin or pair.winner)}


def _measures(evidence: Evidence, origins: Origins) -> dict[str, DimensionComparison]:
    """Adjusted as a family of their own, so that the ratings' figures follow from the ratings alone."""
    live = {evidence.ratings.units[placed.unit].case_id for placed in evidence.placed}
    measures = evidence.ratings.rubric.measures_with(
        {k for _, origin in origins.values() for k in origin.measures}
    )
    scores = [
        Score(case_id, origin.system, origin.item, "", measure.key, origin.measures[measure.key])
        for measure in measures
        for case_id, origin in origins.values()
        if measure.key in origin.measures and case_id in live
    ]
    baseline = evidence.baseline if any(score.system == evidence.baseline for score in scores) else None
    outcomes = {
        measure.key: Outcome(measure.key, measure.name, "interval", -inf, inf, better=measure.better)
        for measure in measures
    }
    return directed(comparison.compare(scores, baseline=baseline), outcomes).dimensions if scores else {}


def _by_domain(ratings: Ratings, outcome: Outcome) -> dict[str, dict[str, SystemMean]]:
    domains = {unit.case_id: unit.domain for unit in ratings.units.values() if unit.domain}
    if not domains:
        return {}
    if outcome.comparative:
        return preferences.win_rates_by_group(ratings.preferences([outcome.key]), domains)
    groups = comparison.means_by_group(ratings.table([outcome.key]), domains)
    return {domain: shown_means(means, outcome) for domain, means in groups.items()}


def _length_effects(
    ratings: Ratings, outcome: Outcome, main: DimensionComparison, words: length.Words
) -> list[LengthEffect]:
    pairs = [pair for pair in main.pairs if pair.b in main.systems]
    if outcome.comparative:
        votes = list(ratings.preferences([outcome.key]))
        effects = [length.preference_length_effect(votes, words, pair.a, pair.b) for pair in pairs]
    else:
        scores = ratings.table([outcome.key])
        own = dict(scores.split(scores.system))
        effects = [
            length.length_effect(chain(own.get(pair.a, ()), own[pair.b]), words, pair.a, pair.b)
            for pair in pairs
        ]
    return [replace(effect, better=outcome.better, of_shares=main.share) for effect in effects]


def _blinding(evidence: Evidence, origins: Origins) -> Blinding:
    described = {origin.description: origin.system for _, origin in origins.values()}
    given = []
    for rater, item, choice in evidence.guessed:
        case_id, origin = origins[item]
        given.append(guesses.Guess(case_id, origin.system, rater, described.get(choice)))
    return guesses.blinding_index(given, sorted(described.values()))


def _balance(evidence: Evidence, compared: Container[str]) -> dict[str, Balance]:
    positions: dict[str, list[int]] = defaultdict(list)
    first, stood = Counter[str](), Counter[tuple[int, str]]()
    met: dict[str, set[str]] = defaultdict(set)
    for rater, position, key, order in evidence.placed:
        case_id, _, origins, _ = evidence.ratings.units[key]
        if case_id not in compared:
            continue
        for origin in origins:
            positions[origin.system].append(position)
        if len(origins) > 1 or case_id not in met[rater]:
            first[in_order(origins, order)[0].system] += 1
        met[rater].add(case_id)
        if evidence.settings.design:
            stood.update(enumerate(origin.system for origin in in_order(origins, order)))
    places = sorted({place for place, _ in stood})
    return {
        name: Balance(len(at), fmean(at), first[name], tuple(stood[place, name] for place in places))
        for name, at in sorted(positions.items())
    }


def _trial_spreads(
    ratings: Ratings, outcome: Outcome, main: DimensionComparison, origins: Origins
) -> dict[str, TrialSpread]:
    if all(origin.trial <= 1 for _, origin in origins.values()):
        return {}
    values: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    for score in ratings.scores([outcome.key]):
        values[score.system][score.case_id][score.unit].append(score.value)
    spreads = {}
    for system, cases in sorted(values.items()):
        means = [[fmean(given) for given in outputs.values()] for outputs in cases.values()]
        if variances := [variance(trials) for trials in means if len(trials) > 1]:
            spreads[system] = TrialSpread(
                max(map(len, means)), main.systems[system].mean, fmean(variances) ** 0.5
            )
    return spreads
