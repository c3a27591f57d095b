"""Drawing the scores that an audit replays."""

import heapq
import secrets
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any

from django.utils import timezone

from evaluations.core.canonical import Keyed, content_hash
from evaluations.core.errors import Refused
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.wording import counted, listed
from evaluations.models import Person, RubricVersion

from ...exposure import expose
from ...models import JudgeScore, Judging, Run
from ..access import visible_scores, why_scores_hidden
from .distance import audited_by_answers

MAX_SAMPLE, MAX_DAYS = 10_000, 36_500
NEEDED = ("rubric", "rubricVersion", "rubricHash", "provider", "model", "promptHash")
MAY_BE_NULL = ("temperature", "buildSha", "build", "parameters", "structuredOutput")
"""A null here is a fact too: nothing was sent, or nothing was known."""
REASONS = {
    "old": "too old",
    "private": "private",
    "blind": "hidden by a study's blind",
    "unsealed": "not fully sealed",
    "no_composite": "without a composite, as preferences are",
    "incomplete": "without every metric of the rubric",
}


@dataclass(frozen=True)
class Terms:
    sample: int = 25
    days: int = 30
    seed: int = field(default_factory=lambda: secrets.randbelow(2**32))
    include_private: bool = False
    twice: bool = False

    def __post_init__(self) -> None:
        for name, low, high in (("sample", 1, MAX_SAMPLE), ("days", 1, MAX_DAYS), ("seed", 0, 2**53 - 1)):
            if not low <= getattr(self, name) <= high:
                raise Refused(f"{name}: give a whole number from {low} to {high:,}.")

    @classmethod
    def given(cls, **values: Any) -> "Terms":
        return cls(**{name: value for name, value in values.items() if value is not None})


@dataclass(frozen=True)
class Sample:
    terms: Terms
    scores: list[JudgeScore]
    eligible: int
    left_out: dict[str, int]
    """By the first of `REASONS` that applies."""

    @property
    def notes(self) -> list[str]:
        notes = [f"Left out: {_left_out(self.left_out)}."] if self.left_out else []
        if self.eligible < self.terms.sample:
            only = counted(self.eligible, "score is", "scores are")
            notes.append(f"Only {only} eligible, fewer than the {self.terms.sample:,} asked for.")
        return notes

    def as_json(self) -> dict[str, object]:
        return {
            "asked": self.terms.sample,
            "days": self.terms.days,
            "seed": self.terms.seed,
            "include_private": self.terms.include_private,
            "twice": self.terms.twice,
            "eligible": self.eligible,
            "left_out": self.left_out,
            "sample_notes": self.notes,
            "scores": [score.key for score in self.scores],
        }


def _left_out(counts: dict[str, int]) -> str:
    return listed(f"{count:,} {REASONS[reason]}" for reason, count in counts.items())


def _lack(rubric: Rubric | None, composite: float | None, metrics: Mapping[str, float]) -> str:
    """No metric is required where the sealed rubric is gone: that is for the audit to find, not to skip."""
    if composite is None:
        return "" if rubric and audited_by_answers(rubric) else "no_composite"
    summed = rubric.summed if rubric else []
    return "incomplete" if any(metrics.get(key) is None for key in summed) else ""


class NothingToAudit(Refused):
    def __init__(self, cause: str, *, include_private: bool) -> None:
        self.cause, self.include_private = cause, include_private
        super().__init__(self._sentence("add --include-private", "reach further back with --days"))

    @property
    def on_page(self) -> tuple[str, ...]:
        return (self._sentence("include private ones", "reach further back"),)

    def _sentence(self, private: str, earlier: str) -> str:
        more = (
            "Have a judge give some" if self.include_private else f"Only public scores are drawn: {private}"
        )
        return f"{self.cause} {more}, or {earlier}."


def draw(terms: Terms, *, by: Person) -> Sample:
    """The same seed draws the same scores from the same eligible ones."""
    since, scores = timezone.now() - timedelta(days=terms.days), visible_scores(by)
    judgings = Judging.objects.select_related("study", "run").filter(
        pk__in=scores.filter(created_at__gte=since).values("judging")
    )
    blind = {judging.pk for judging in judgings if why_scores_hidden(judging)}

    @cache
    def sealed_rubric(rubric_hash: str) -> Rubric | None:
        for version in RubricVersion.objects.filter(content_hash=rubric_hash):
            if content_hash(version.definition) == rubric_hash:
                return version.rubric
        return None

    left_out, eligible = Counter(old=scores.filter(created_at__lt=since).count()), []
    rows = scores.filter(created_at__gte=since).values_list(
        "key", "public", "judging", "seal", "composite", "metrics"
    )
    for key, public, judging, seal, composite, metrics in rows.iterator(2000):
        if not (public or terms.include_private):
            left_out["private"] += 1
        elif judging in blind:
            left_out["blind"] += 1
        elif not (all(map(seal.get, NEEDED)) and seal.keys() >= set(MAY_BE_NULL)):
            left_out["unsealed"] += 1
        elif lack := _lack(sealed_rubric(seal["rubricHash"]), composite, metrics):
            left_out[lack] += 1
        else:
            eligible.append(key)
    counts = {reason: left_out[reason] for reason in REASONS if left_out[reason]}
    if not eligible:
        why = f"Left out: {_left_out(counts)}." if counts else "No judge has given you a score yet."
        cause = f"No score of the last {counted(terms.days, 'day')} can be audited. {why}"
        raise NothingToAudit(cause, include_private=terms.include_private)
    order = Keyed.from_seed(terms.seed)
    keys = heapq.nsmallest(terms.sample, eligible, key=lambda key: order("audit/v1", key))
    drawn = JudgeScore.objects.select_related("judge__rubric_version").in_bulk(keys, field_name="key")
    # A seal hashes its text, so whoever later knows that text could tell which run holds it.
    judged = Judging.objects.filter(pk__in={score.judging_id for score in drawn.values()}).values("run")
    expose(by, Run.objects.filter(pk__in=judged), "audited a judge's scores of them")
    return Sample(terms, [drawn[key] for key in keys], len(eligible), counts)
