"""Judging a whole study or run on the workers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import cache
from itertools import cycle, islice
from random import SystemRandom
from typing import Any, Literal, TypeGuard, cast

from django.db import transaction
from django.db.models import Avg, Q, QuerySet
from django.db.models.functions import Length
from pydantic import BaseModel, Field

from evaluations.core.errors import Conflict, Refused, overridden
from evaluations.core.reading.problems import quoted
from evaluations.core.rubrics.rubric import Rubric
from evaluations.core.tables.bookkeeping import is_for_raters
from evaluations.core.wording import counted, listed
from evaluations.models import BLIND, Case, Item, Person, State, Study, Unit
from evaluations.protocol.log import holding
from evaluations.suites import unfit_cases

from ..exposure import blind_to, expose, roughly
from ..jobs import batches
from ..jobs.batches import Spending
from ..jobs.lease import Lease
from ..models import Judge, Judging, Output, Run
from ..providers.images import input_tokens
from ..same_texts import outputs_as_criteria, studies_using
from ..studies.panes import available_columns
from ..studies.withholding import Withheld, guarded_draft
from .access import blind_holders, why_hidden_from
from .asking import TRIES, Asker, NoUsableAnswer
from .askings import Asking, askings_of
from .definition import recipe_of
from .drafts import DraftUnit, DraftWork, askings_in, work_on
from .media import (
    ANY_IMAGE,
    images_of,
    judged_prompt,
    refuse_sound,
    usual_images,
    with_images,
)
from .prompt import Prompt, Task
from .scores import sealed_score

TOKENS_FOR_A_REASON, TOKENS_FOR_AN_ANSWER = 40, 8
USUAL_LENGTH = 2000
EXPOSURE = "had a judge read a run of them while the study was blind"
EXPOSURE_WARNING = (
    "A study of these texts is blind, and a judge's failures and tokens can show which texts this run holds. "
    "So judging the run is logged as an exposure, and ends your part as a rater or adjudicator there. "
    "Judge the study itself to avoid that."
)


class JudgingEstimate(BaseModel, defer_build=True):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    warning: str = Field(
        "", description="Where starting would be logged as an exposure, or a source is not sent."
    )

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", costing about {self.cost:,.{2 if self.cost >= 1 else 4}f}"
        return (
            f"{counted(self.calls, 'call')}, about {self.input_tokens:,} input and {self.output_tokens:,} "
            f"output tokens{cost}. An unusable answer takes up to {TRIES} calls."
        )


def estimate(work: Iterable[tuple[Judge, Task]], spending: Spending) -> JudgingEstimate:
    calls = sent = received = 0
    recipes = cache(recipe_of)
    for judge, task in work:
        recipe, questions = recipes(judge), len(task.part_of(judge.rubric_version.rubric).outcomes)
        reply = questions * (TOKENS_FOR_AN_ANSWER + TOKENS_FOR_A_REASON * recipe.reasons)
        calls, received = calls + 1, received + min(reply, recipe.parameters.token_limit or reply)
        sent += input_tokens(Prompt(**judge.prompt).asking(task).messages(task), task.images)
    cost = spending.cost_of(sent, received)
    return JudgingEstimate(calls=calls, input_tokens=sent, output_tokens=received, cost=cost)


def fits(judge: Judge, study: Study) -> bool:
    """Whether it answers what the raters do. Pairwise questions are named after their file, so names aside."""
    ours, theirs = judge.rubric_version.rubric, study.rubric
    if theirs.pairwise:
        return (ours.asked, ours.examples) == (theirs.asked, theirs.examples)
    return judge.rubric_version.content_hash == study.rubric_version.content_hash


def _subjects(target: Study | Run) -> QuerySet[Any]:
    """A study's units are what its raters see, cleaned as for them."""
    if isinstance(target, Study):
        units = Unit.objects.filter(case__study=target, case__withdrawn=False, reference__isnull=True)
        return units.select_related("case").prefetch_related("places__item").order_by("pk")
    usable = target.outputs.filter(Q(accepted=True) | (Q(problem="") & ~Q(text="")))
    return usable.select_related("case").defer("trace").order_by("pk")


def _case_of(subject: Unit | Output) -> Case:
    case = subject.case if isinstance(subject, Output) else subject.case.case
    assert case
    return case


def _askings(subject: Unit | Output, target: Study | Run, rubric: Rubric) -> Iterator[Asking]:
    told = target.settings.get("instructions", "") if isinstance(target, Study) else ""
    rows = [subject] if isinstance(subject, Output) else subject.items
    return askings_of(subject.case, rows, rubric, told, _case_of(subject).extra if rubric.reads_case else {})


def _check_fit(judge: Judge, study: Study) -> None:
    if not fits(judge, study):
        raise Refused(
            f'{judge} answers "{judge.rubric_version}", but the raters of "{study}" answer '
            f'"{study.rubric_version}". Give the judge that rubric on its page, or write `study: {study}` in its file.'
        )


def is_draft(target: Study | Run) -> TypeGuard[Study]:
    return isinstance(target, Study) and target.state == State.DRAFT


def _work_on_draft(judge: Judge, study: Study) -> DraftWork:
    if study.blind_settings.judge_assist:
        _check_fit(judge, study)
    return work_on(study, judge)


def _check(judge: Judge, target: Study | Run) -> None:
    if isinstance(target, Study):
        if target.state in (State.DRAFT, State.ABANDONED):
            raise Conflict(f'Study "{target}" is in the state {target.state}. Judge one that is launched.')
        _check_fit(judge, target)
        if target.rated_elsewhere and not Item.objects.filter(case__study=target).exclude(text="").exists():
            raise Refused(
                f'Study "{target}" was imported without its outputs, so a judge has nothing to read.'
            )
    elif not judge.rubric_version.rubric.of_each.asked:
        raise Refused(f"{judge} compares pairs or sets, and a run has none. Use it on a study of those.")
    elif target.busy:
        raise Conflict(f"{target} is still generating. Judge it when it has ended.")
    elif copied := outputs_as_criteria(judge.rubric_version.rubric, target.suite, [target]):
        raise Refused(copied)
    elif unfit := unfit_cases(judge.rubric_version.rubric, target.suite):
        raise Refused(unfit)
    refuse_sound(target)
    if not _subjects(target).exists():
        raise Refused(f"{target} has no usable output to judge.")


def _exposes(target: Study | Run) -> TypeGuard[Run]:
    """Hiding the scores is not enough: a judge can be told to fail on one text, and its failures are counted."""
    return isinstance(target, Run) and blind_holders([target]).exists()


def estimate_pass(judge: Judge, target: Study | Run, spending: Spending) -> JudgingEstimate:
    if is_draft(target):
        units = _work_on_draft(judge, target).units
        return estimate(((judge, asking.task) for unit in units for asking, _ in askings_in(unit)), spending)
    _check(judge, target)
    if not _exposes(target):
        subjects = _subjects(target).iterator(500)
        askings = (
            asking for each in subjects for asking in _askings(each, target, judge.rubric_version.rubric)
        )
        expected = estimate(((judge, asking.task) for asking in askings), spending)
        return (
            expected.model_copy(update={"warning": _unsent(target)}) if isinstance(target, Run) else expected
        )
    # The prompts of the run's usable outputs would say in which cases the others are.
    cases, usual = islice(cycle(target.suite.cases.all()), _subjects(target).count()), _usual_text(target)
    expected = estimate(((judge, _usual_task(case, usual)) for case in cases), spending)
    return expected.model_copy(update={"warning": EXPOSURE_WARNING})


def _unsent(run: Run) -> str:
    columns = [quoted(name) for name in available_columns(run.suite, [run]) if is_for_raters(name)]
    way_out = "To send a column, judge a study that shows it."
    return (
        f"A judge of a run gets its prompts and outputs, and not {listed(columns)}. {way_out}"
        if columns
        else ""
    )


def _usual_task(case: Case, usual: str) -> Task:
    prompt, turns = judged_prompt(case)
    return with_images(Task(prompt, [usual], turns), {*images_of(case), ANY_IMAGE})


def _usual_text(run: Run) -> str:
    """As long as the texts of its blind studies are on average. The run's own lengths would say which texts it holds."""
    # Not those that only share a text: which of them hold a text that a model repeated would say whose it is.
    items = Item.objects.filter(case__study__in=studies_using([run]).filter(state__in=BLIND))
    length: float = items.aggregate(mean=Avg(Length("text"), default=USUAL_LENGTH))["mean"]
    return "x" * round(length) + usual_images(items)


def start(
    judge: Judge, target: Study | Run, *, by: Person, public: bool = False, spending: Spending | None = None
) -> Judging:
    if is_draft(target):
        return _start_on_draft(judge, target, by, public, spending)
    with transaction.atomic():
        _check(judge, target)
        judging = _new_judging(judge, target, by, public, spending)
        if _exposes(target):
            expose(by, [target], EXPOSURE)
        subjects = list(_subjects(target).values_list("pk", flat=True))
        if isinstance(target, Study):
            # Stored order is the blind export's. Each call's tokens, or a provider's log, would put a text to each row.
            SystemRandom().shuffle(subjects)
        payloads = ({"subject": pk} for pk in subjects)
        batches.enqueue(judging.batch, "judge", payloads, provider=recipe_of(judge).provider)
        return judging


def _start_on_draft(
    judge: Judge, study: Study, by: Person, public: bool, spending: Spending | None
) -> Judging:
    basis, units = _work_on_draft(judge, study)
    # The draft's order is by system, and a provider's log would show it.
    SystemRandom().shuffle(units)
    with transaction.atomic():
        judging = _new_judging(judge, study, by, public, spending, basis)
        with holding(study, State.DRAFT, to="be judged as a draft"):
            batches.enqueue(judging.batch, "judge", units, provider=recipe_of(judge).provider)
        return judging


def _new_judging(
    judge: Judge, target: Study | Run, by: Person, public: bool, spending: Spending | None, basis: str = ""
) -> Judging:
    batches.require_provider(recipe_of(judge).provider, by=by)
    which = {"study" if isinstance(target, Study) else "run": target}
    # A second click must not pay twice.
    for earlier in Judge.objects.select_for_update(no_key=True).get(pk=judge.pk).judgings.filter(**which):
        if earlier.batch.busy:
            raise Conflict(f"{judge} is judging {target} already, as {earlier}. Wait for it, or cancel it.")
    batch = batches.new_batch(by=by, spending=spending)
    return Judging.objects.create(judge=judge, author=by, public=public, batch=batch, basis=basis, **which)


@transaction.atomic
def retry(judging: Judging, *, by: Person, spending: Spending | None = None) -> None:
    now = batches.progress(judging.batch)
    if now.done == now.total:
        raise Refused(f"Judging {judging} has all its scores, so there is nothing to retry.")
    batches.require_provider(judging.judge.definition["provider"], by=by)
    if _exposes(target := judging.target):
        expose(by, [target], EXPOSURE)
    if judging.basis and is_draft(target) and isinstance(guarded := guarded_draft(target, by), Withheld):
        overridden(guarded.blockers())
    to = "take more of the scores that its launch is to commit to"
    with holding(judging.study, State.DRAFT, to=to) if judging.study and judging.basis else nullcontext():
        batches.retry(judging.batch, spending, by=by)


def _asked_in(lease: Lease, judging: Judging) -> Iterable[tuple[Asking, Mapping[str, object]]]:
    """The job's requests, each with the fields that tie its score to what was judged."""
    if judging.basis:
        return askings_in(cast(DraftUnit, lease.payload))
    if not (subject := _subjects(judging.target).filter(pk=lease.payload["subject"]).first()):
        return ()
    link = {"unit" if isinstance(subject, Unit) else "output": subject}
    return (
        (asking, link) for asking in _askings(subject, judging.target, judging.judge.rubric_version.rubric)
    )


def judge_one(lease: Lease) -> None:
    """The job. A unit's scores are stored together or not at all: one order alone would favour a side."""
    judgings = Judging.objects.select_related("judge__rubric_version", "study", "run")
    judging = judgings.get(batch=lease.job.batch_id)
    # By text: the order asked first must not say which output a blind export calls the first.
    asked = sorted(
        _asked_in(lease, judging), key=lambda each: (list(each[0].task.outputs), str(each[0].task.own_panes))
    )
    if not asked:
        return
    earlier = judging.scores.values_list("seal", flat=True).first()
    refused = earlier is not None and not earlier["structuredOutput"]
    shared = {"judging": judging, "author_id": judging.author_id, "public": judging.public}
    scores = []
    for asking, link in asked:
        ask, which = Asker(lease, asking.step), {"swapped": asking.swapped, "place": asking.place, **link}
        try:
            scores.append(
                sealed_score(ask, judging.judge, asking.task, schema_refused=refused, **which, **shared)
            )
        except NoUsableAnswer:
            lease.forget(*ask.steps)
            raise
    with lease.finishing():
        for score in sorted(scores, key=lambda score: (score.swapped, score.place is None, score.place)):
            score.save()


class FailedJobs(BaseModel, defer_build=True):
    cause: str
    count: int


class JudgingStatus(BaseModel, defer_build=True):
    """Counts and causes only, so it can be shown while blind."""

    judging: str
    judge: str
    version: int
    study: str | None
    run: str | None
    target: str = Field(
        description="The study's slug, or the run's id, with its system unless a study is blind."
    )
    public: bool
    state: Literal["running", "done", "incomplete", "stopped"]
    total: int
    done: int
    failed: int
    cancelled: int
    running: int
    busy: bool
    stopped: str
    notice: str = Field(description="Why it is waiting, where it is.")
    failures: list[FailedJobs]
    tokens: int
    cost: float | None
    hidden: str = Field(description="Why its scores are not shown, where they are not.")


def _unquoted(cause: str) -> str:
    """Without the provider's own words, which may quote the text."""
    return cause.partition(" It said ")[0]


def status(judging: Judging, reader: Person) -> JudgingStatus:
    batch = judging.batch
    now = batches.progress(batch)
    causes = batches.failures(batch)
    name = judging.run.title if judging.run else str(judging.study)
    # Even an abandoned study's replies name no system.
    if _exposes(judging.target) or (judging.run and judging.run.setups.filter(study__state=State.ABANDONED)):
        name = str(judging.run)
        now = replace(now, stopped=_unquoted(now.stopped))
        causes = [(_unquoted(cause), count) for cause, count in causes]
    sent, received = batch.input_tokens, batch.output_tokens
    if judging.run and reader != judging.author and blind_to(reader, [judging.run]):
        sent, received = roughly(sent), roughly(received)
    ended: Literal["incomplete", "done"] = "incomplete" if now.done < now.total else "done"
    return JudgingStatus(
        judging=judging.key,
        judge=judging.judge.name,
        version=judging.judge.version,
        study=judging.study.slug if judging.study else None,
        run=judging.run.key if judging.run else None,
        target=name,
        public=judging.public,
        state="running" if now.busy else "stopped" if now.stopped else ended,
        **asdict(now),
        failures=[FailedJobs(cause=cause, count=count) for cause, count in causes],
        tokens=sent + received,
        cost=batch.cost_of(sent, received),
        hidden=why_hidden_from(reader, judging.target),
    )
