"""What judging would cost, before anything is spent."""

from collections.abc import Iterable
from functools import cache
from itertools import cycle, islice

from django.db.models import Avg
from django.db.models.functions import Length
from pydantic import BaseModel, Field

from evaluations.core.reading.problems import quoted
from evaluations.core.tables.bookkeeping import is_for_raters
from evaluations.core.wording import counted, listed
from evaluations.models import BLIND, Case, Item, Person, Study

from ..jobs.batches import Spending
from ..models import Judge, Run
from ..providers.images import input_tokens
from ..same_texts import studies_using
from ..studies.panes import available_columns
from .asking import TRIES
from .definition import recipe_of
from .drafts import askings_in
from .media import ANY_IMAGE, images_of, judged_prompt, usual_images, with_images
from .prompt import Prompt, Task
from .targets import askings_about, check_target, exposes, is_draft, subjects_of, work_on_draft

TOKENS_FOR_A_REASON, TOKENS_FOR_AN_ANSWER = 40, 8
USUAL_LENGTH = 2000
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


def estimate_pass(judge: Judge, target: Study | Run, spending: Spending) -> JudgingEstimate:
    if is_draft(target):
        units = work_on_draft(judge, target).units
        return estimate(((judge, asking.task) for unit in units for asking, _ in askings_in(unit)), spending)
    check_target(judge, target)
    if not exposes(target):
        subjects = subjects_of(target).iterator(500)
        askings = (
            asking for each in subjects for asking in askings_about(each, target, judge.rubric_version.rubric)
        )
        expected = estimate(((judge, asking.task) for asking in askings), spending)
        return (
            expected.model_copy(update={"warning": _unsent(target)}) if isinstance(target, Run) else expected
        )
    # The prompts of the run's usable outputs would say in which cases the others are.
    cases = islice(cycle(target.suite.cases.all()), subjects_of(target).count())
    usual = _usual_text(target, judge.author)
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


def _usual_text(run: Run, reader: Person) -> str:
    """As long as the texts of its blind studies are on average. The run's own lengths would say which texts it holds."""
    # Not those that only share a text: which of them hold a text that a model repeated would say whose it is.
    # Nor another's: the runs of one study would differ by what each meets elsewhere, and so by their own lengths.
    studies = studies_using([run]).filter(state__in=BLIND, pk__in=Study.objects.visible_to(reader))
    items = Item.objects.filter(case__study__in=studies)
    length: float = items.aggregate(mean=Avg(Length("text"), default=USUAL_LENGTH))["mean"]
    return "x" * round(length) + usual_images(items)
