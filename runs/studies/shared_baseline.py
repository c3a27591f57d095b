"""The studies of a series hold the same baseline on purpose. That is told, and stands in nobody's way.

It excuses no person: whoever has seen the baseline's labels is exposed to each of them, as `exposure` has it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from django.db.models import QuerySet

from evaluations.models import State, Study

from ..models import Output, Run, Setup
from ..same_texts import Likeness, each_cleaned, each_likeness, output_hashes, runs_of, studies_using
from .material import system_names
from .pane_exposure import every_cell, shown_cells


def outputs_of(study: Study, system: str) -> QuerySet[Output]:
    """Of a system as the study calls it."""
    for (run, written), called in system_names(runs_of(study)).items():
        if called == system:
            return Output.objects.filter(run=run, system=written)
    return Output.objects.none()


def _baseline(study: Study) -> str:
    return str(Setup.objects.values_list("choices", flat=True).get(study=study).get("baseline", ""))


def _of_one_series(study: Study, other: Study) -> bool:
    return bool(study.series) and study.series == other.series and study.pk != other.pk


def is_another_round(study: Study, other: Study) -> bool:
    """Whether both are of one series, and the other has none of this study's runs but its baseline's.

    A clone is no other round. A candidate that answers some cases as last week's did still makes one.
    """
    if not _of_one_series(study, other):
        return False
    baseline, theirs = _baseline(study), {run.pk for run in runs_of(other)}
    return all(
        called == baseline for (run, _), called in system_names(runs_of(study)).items() if run in theirs
    )


def shares_only_its_baseline(study: Study, others: Sequence[Study]) -> bool:
    """Whether each holds its baseline's texts, and nothing else of it."""
    holders = holding_its_baseline(study)
    return all(other in holders for other in others) and shares_nothing_else(study, others)


def shares_nothing_else(study: Study, others: Sequence[Study]) -> bool:
    """Whether each is another round, and has no text or own pane of this study but its baseline's."""
    if not all(is_another_round(study, other) for other in others):
        return False
    rest = set(_either_way(Output.objects.filter(run__in=runs_of(study)), [study]))
    rest.update(*(shown_cells(study, run) for run in runs_of(study)))
    baseline = outputs_of(study, _baseline(study))
    rest.difference_update(_either_way(baseline, [study]), every_cell(baseline, [study]))
    theirs = Output.objects.filter(run__in=Run.objects.filter(setups__study__in=others))
    return rest.isdisjoint(chain(_either_way(theirs, others), every_cell(theirs, others)))


def _either_way(outputs: QuerySet[Output], studies: Sequence[Study]) -> Iterator[Likeness]:
    """As they were written, and as these studies' raters see them."""
    yield from each_likeness(outputs)
    yield from each_cleaned(outputs, studies)


def holding_its_baseline(study: Study) -> list[Study]:
    """The launched studies of its series that hold some of its baseline's texts."""
    if not study.series:
        return []
    mates = Study.objects.filter(series=study.series).exclude(pk=study.pk)
    texts = output_hashes(outputs_of(study, _baseline(study))) if mates.exists() else set()
    return [mate for mate in mates if not texts.isdisjoint(_as_launched(mate))]


def _as_launched(study: Study) -> Iterator[Likeness]:
    """A run that no rater got can have a model repeat a blind text, to hear whether it is the baseline's."""
    return each_likeness(Output.objects.filter(keys__item__case__study=study))


def hides_scores(blind: Study, target: Study | Run) -> bool:
    """Whether a blind study that holds some of the target's texts keeps a judge's scores of it hidden."""
    if isinstance(target, Study):
        return not is_another_round(blind, target)
    ended = studies_using([target]).filter(state=State.UNBLINDED)
    return target in runs_of(blind) or not any(is_another_round(blind, other) for other in ended)
