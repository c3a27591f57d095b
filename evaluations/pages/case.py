"""One case of an unblinded study, with the systems' outputs and their ratings side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.module_loading import import_string

from ..analysis import evidence
from ..analysis.case_choice import Cases
from ..core.content.panes import Panes
from ..core.content.parts import MEDIA_TEXTS, Content, Pane, messages_in
from ..core.content.stored import loaded_panes
from ..core.content.word_diff import Piece, word_diff
from ..core.protocol.units import Order, in_order, straight
from ..core.results.evidence import Evidence
from ..core.results.results import Results
from ..core.rubrics.comparing import PLACES, in_names, of_the_set
from ..core.rubrics.outcome import Outcome
from ..core.rubrics.rubric import TOTAL, Rubric
from ..core.rubrics.scoring import Answers, answer_words, points
from ..core.rubrics.sets import of_output
from ..core.rubrics.subject import UNBOUND, Subject
from ..core.stats.slices import slice_name
from ..models import Item, Reveal, Study, StudyCase
from ..protocol.subjects import subjects_of
from ..rating.addresses import Addresses
from ..rating.adjudication import standing_ruling
from .access import PER_PAGE
from .cases import asked_cases
from .filters import figure, percent
from .marks import marked
from .reading import Reader, reading

WHY_EXCLUDED = {"rater": "rater excluded", "replaced": "given to another rater", "withdrawn": "withdrawn"}
MOST_DIFFS = 3


class Given(NamedTuple):
    """A rating, or an adjudicator's ruling."""

    who: str
    unit: str
    order: Order
    answers: Answers | None
    comment: str
    flag: str = ""
    uncounted: str = ""
    """Why the results leave it out."""


class RatingRow(NamedTuple):
    given: Given
    systems: list[str]
    """In the order in which the rater saw their outputs."""
    values: list[str]


class OfOutput(NamedTuple):
    """A rating's answers about one output."""

    given: Given
    answers: Answers

    @property
    def who(self) -> str:
        return self.given.who + (" (not counted)" if self.given.uncounted else "")


def _given(study: Study, case: StudyCase) -> Iterator[Given]:
    ratings = evidence.ratings_of(study, [case]).keeping()
    declared = Evidence(ratings, study.blind_settings, rulings=evidence.adjudicated(study))
    ruled = declared.standing_rulings(ratings) if declared.uses_rulings else {}
    stored = evidence.study_ratings(study).filter(assignment__unit__case=case)
    for rating in stored.select_related("assignment__seat", "assignment__unit").order_by("assignment__seat"):
        own, unit = rating.assignment, rating.assignment.unit.key
        why = WHY_EXCLUDED.get(own.excluded, "overruled" if unit in ruled else "")
        yield Given(own.seat.pseudonym, unit, own.order, rating.answers, rating.comment, rating.flag, why)
    for ruling in filter(None, map(standing_ruling, case.units.filter(key__in=ruled))):
        order = straight(len(ratings.units[ruling.unit.key].origins))
        yield Given(f"Ruling by {ruling.adjudicator}", ruling.unit.key, order, ruling.answers, ruling.comment)


def shown_case(case: StudyCase, at: Addresses) -> tuple[Content, Sequence[Pane]]:
    return at.of_case(case.content), at.of_panes(Panes(loaded_panes(case.panes))).of_case


def shown_output(item: Item, at: Addresses) -> tuple[Content, Sequence[Pane]]:
    return at.of_output(item.content), at.of_panes(Panes((), [loaded_panes(item.panes)])).of_output(0)


def _shown(outcome: Outcome, value: float) -> str:
    return percent(value) if outcome.mean_within == (0, 1) else figure(value).rstrip("0").rstrip(".")


def _output(reveal: Reveal, rubric: Rubric, subject: Subject, ratings: list[OfOutput]) -> dict[str, object]:
    """Its table has a question's value, or else its answer in words. What raters wrote stands under the text."""
    bound = rubric.of_each.about(subject)
    written = {question.key: question.name for question in bound.asked if not question.outcomes()}
    lines = {TOTAL: bound.outcomes[TOTAL].name} if TOTAL in bound.outcomes else {}
    for question in bound.asked:
        lines |= {} if question.key in written else {question.key: question.name} | question.weighed_wording()
    named = {question.key for question in bound.asked if question.named_values()}
    cells, notes = [], []
    for rating in ratings:
        words = answer_words(bound, rating.answers) if rating.answers else {}
        values = points(bound, rating.answers) if rating.answers else {}
        figures = {key: _shown(bound.outcomes[key], n) for key, n in values.items()}
        both = {key: f"{words[key]} ({figures[key]})" for key in named & figures.keys()}
        cells.append((rating.given, words | figures | both))
        notes += [(rating.who, name, words[key]) for key, name in written.items() if key in words]
    marks = marked(bound, [(rating.who, rating.answers) for rating in ratings if rating.answers])
    has_turns = bool(messages_in(reveal.item.content))
    return {
        "reveal": reveal,
        "worded": reveal.item.text not in ("", *MEDIA_TEXTS),
        "ratings": ratings,
        "lines": [
            (key, name, [(given, own.get(key, "–")) for given, own in cells]) for key, name in lines.items()
        ],
        "notes": notes,
        "marks": [each.excerpts() for each in marks] if has_turns else list(marks),
        "has_turns": has_turns,
        "measures": [
            (m, reveal.measures[m.key])
            for m in rubric.measures_with(reveal.measures)
            if m.key in reveal.measures
        ],
    }


def _changes(reveals: Sequence[Reveal], system: str) -> list[tuple[Reveal, Reveal, list[Piece]]]:
    """From the first output of each other system to the first of this one, where the texts are close."""
    first = {reveal.system: reveal for reveal in reversed(reveals) if reveal.item.text not in MEDIA_TEXTS}
    if (own := first.pop(system, None)) is None:
        return []
    others = [reveal for reveal in first.values() if reveal.is_baseline] or list(first.values())[:MOST_DIFFS]
    return [(other, own, diff) for other in others if (diff := word_diff(other.item.text, own.item.text))]


def _neighbours(cases: Cases, shown: StudyCase) -> dict[str, object]:
    """Its slices, and where it stands in the list that it was opened from."""
    number, order = cases.index.rows.index(shown.pk), cases.numbers
    kinds = [
        (slice_name(name, value), name, value)
        for name, column in cases.index.columns.items()
        for value, own in column.items()
        if value and number in own
    ]
    context: dict[str, object] = {"difference": cases.differences.get(number), "kinds": kinds}
    if number in order:
        place = order.index(number)
        near = {"previous": place - 1, "next": place + 1}
        for name, at in near.items():
            if 0 <= at < len(order):
                context[name] = StudyCase.objects.only("key").get(pk=cases.index.rows[order[at]])
        context |= {"place": place + 1, "of": len(order), "list_page": place // PER_PAGE + 1}
    return context


@reading
def case(request: HttpRequest, reader: Reader, results: Results, key: str) -> HttpResponse:
    study, rubric = reader.study, reader.study.rubric
    shown = get_object_or_404(study.own_cases.select_related("case"), key=key)
    cases, _ = asked_cases(request, study, results)
    revealed = Reveal.objects.filter(item__case=shown).select_related("item")
    reveals = {r.item_id: r for r in sorted(revealed, key=lambda r: (not r.is_baseline, r.system, r.trial))}
    places = {
        unit.key: [p.item_id for p in unit.places.all()] for unit in shown.units.prefetch_related("places")
    }
    together, trials = of_the_set(rubric.asked).values(), any(r.trial > 1 for r in reveals.values())
    names = {item: r.system + (f", trial {r.trial}" if trials else "") for item, r in reveals.items()}
    by_item, votes, subjects = defaultdict(list), [], subjects_of(study, case=shown)
    about = {item: subjects[unit].at(at) for unit in subjects for at, item in enumerate(places[unit])}
    for given in sorted(_given(study, shown), key=attrgetter("unit")):
        items, answers = in_order(places[given.unit], given.order), given.answers or {}
        systems, alone = [names[item] for item in items], len(items) == 1
        if not alone:
            votes.append(RatingRow(given, systems, [in_names(q, answers, systems) for q in together]))
        for place, item in enumerate(items if rubric.of_each.asked else ()):
            by_item[item].append(OfOutput(given, answers if alone else of_output(answers, place)))
    outputs = [
        _output(reveal, rubric, about.get(item, UNBOUND), by_item[item])
        | dict(
            zip(
                ("content", "panes"),
                shown_output(reveal.item, reader.media("output", reveal.item.key)),
                strict=True,
            )
        )
        for item, reveal in reveals.items()
    ]
    prompt, panes = shown_case(shown, reader.media("case", key))
    context = {
        "case": shown,
        "prompt": prompt,
        "panes": panes,
        "outputs": outputs,
        "primary": study.blind_settings.primary,
        "together": together,
        "places": PLACES[: max(map(len, places.values()), default=0)].upper(),
        "votes": votes,
        "cases": cases,
        "changes": _changes(list(reveals.values()), cases.system),
        "judges": import_string(settings.JUDGES_ON_CASE)(study, shown),
    }
    return reader.page(request, "results/case.html", context | _neighbours(cases, shown))
