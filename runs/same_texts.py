"""Which runs and studies hold the same texts. It is the text that counts, not the file."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from typing import Any

from django.db.models import Case, Count, Expression, F, IntegerField, Q, QuerySet, TextField, Value, When
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Coalesce, Concat, Length, NullIf
from django.db.models.lookups import LessThan

from evaluations.core.canonical import text_hash
from evaluations.core.content.cleaning import STORED, Cleaning
from evaluations.core.rubrics.rubric import Rubric
from evaluations.models import BLIND, Study, Suite

from .models import Key, Output, Run, Setup, ShownCell
from .models.blinding import CLEANED

Likeness = tuple[str, str]
"""What two texts that count as the same have in common: their hash, and for short ones their prompt's."""
NO_TEXT = ("", text_hash(""))
# Unrelated studies share answers such as "Yes" or "42", so a short text counts only under the same prompt.
SHORT_TEXT = 200
SAMPLED_CASES = 500
PROMPT_PARTS = 4
HASHES_AT_ONCE = 5000
SHOWN = Coalesce(NullIf("cleaned_hash", Value("")), "output__text_hash")
"""The hash of a key's text as raters see it."""


def runs_of(study: Study) -> QuerySet[Run]:
    return Run.objects.filter(setups__study=study).order_by("pk")


def cleaning_in(choices: Mapping[str, object]) -> Cleaning:
    return Cleaning.model_validate(choices.get("cleaning", {}), context=STORED)


def shown_how(study: Study) -> tuple[object, ...]:
    """Besides its runs, all that decides which texts its raters see, and side by side with which."""
    settings, choices = study.blind_settings, Setup.objects.values_list("choices", flat=True).get(study=study)
    pairs = settings.pairs, settings.pairs == "baseline" and choices["baseline"]
    gaps = settings.missing_outputs, choices.get("accept_incomplete", False)
    # Another sample would say, case by case, where an output is missing or which texts have a tell.
    sizes = settings.sample, settings.judge_assist and settings.judge_assist.cases
    drawn = any(sizes) and (sizes, settings.seed)
    return study.design, pairs, cleaning_in(choices), gaps, settings.shown, drawn, settings.route_by


def runs_with_same_texts(runs: Iterable[Run], among: QuerySet[Run] | None = None) -> QuerySet[Run]:
    """These runs, and any other that holds one of their texts. With no other `among`, no text is compared."""
    ids = [run.pk for run in runs]
    others = (Run.objects.all() if among is None else among).exclude(pk__in=ids)
    if others.exists():
        ours = Output.objects.filter(run__in=ids).exclude(text_hash__in=NO_TEXT)
        theirs = Output.objects.filter(run__in=others.values("pk"))
        shared = _also_in(theirs, ours).filter(likeness__in=_also_in(ours, theirs).values("likeness"))
        cleaned = others.filter(alike_once_cleaned__in=ids).order_by().values_list("pk", flat=True)
        ids = [*ids, *shared.values_list("run", flat=True).union(cleaned)]
    return Run.objects.filter(pk__in=ids)


def _also_in(outputs: QuerySet[Output], others: QuerySet[Output]) -> QuerySet[Any]:
    """Those whose text the others have too, each with what must match. The index narrows them before a text is read."""
    same = outputs.filter(text_hash__in=others.values("text_hash"))
    return same.annotate(likeness=_match("text_hash", _size()))


def _size(of: str = "") -> Case:
    """The length of a text. No two systems make one image or clip by chance, so those count as long."""
    is_file = Q(**{f"{of}parts__isnull": False}) & (
        Q(**{f"{of}text__startswith": "[image]"}) | Q(**{f"{of}text__startswith": "[audio]"})
    )
    return Case(When(is_file, then=SHORT_TEXT), default=Length(f"{of}text"))


def _shown_size() -> Coalesce:
    """That of the text which a key's hash is of. Its item may have a system prompt or reasoning too."""
    return Coalesce("bare_size", _size("item__"), output_field=IntegerField())


def asked(of: str = "case__") -> Case:
    """A case's prompt with its first files, since every picture reads "[image]". `of` is the path to the case."""
    files = (KeyTextTransform("file", KeyTransform(str(n), f"{of}parts")) for n in range(PROMPT_PARTS))
    with_files = Concat(f"{of}prompt", *files, output_field=TextField())
    return Case(When(Q(**{f"{of}parts__isnull": False}), then=with_files), default=F(f"{of}prompt"))


def _match(digest: str, size: Expression, of: str = "") -> Concat:
    """A hash, with the prompt if the text is short. `of` is the path to the output or the item."""
    short = When(LessThan(size, SHORT_TEXT), then=asked(f"{of}case__"))
    return Concat(digest, Case(short, default=Value(""), output_field=TextField()), output_field=TextField())


def _launched(studies: Iterable[Study]) -> QuerySet[Any]:
    """Their keys, each with what must match of its text as it was `written`, and as it is `shown`."""
    keys = Key.objects.filter(item__case__study__in=studies).annotate(digest=SHOWN)
    return keys.annotate(
        written=_match("output__text_hash", _size("output__"), "output__"),
        shown=_match("digest", _shown_size(), "item__"),
    )


def _showing(keys: QuerySet[Any], others: QuerySet[Any]) -> set[int]:
    """The studies of the others that show raters one of these keys' texts."""
    if not (keys.exists() and others.exists()):
        return set()
    same = others.filter(digest__in=keys.values("digest")).exclude(digest__in=NO_TEXT)
    return set(same.filter(shown__in=keys.values("shown")).values_list("item__case__study", flat=True))


def studies_with_same_texts(runs: Iterable[Run], studies: QuerySet[Study]) -> QuerySet[Study]:
    """Those of `studies` that use these runs, or one of their texts."""
    alike = runs_with_same_texts(runs, Run.objects.filter(setups__study__in=studies))
    return studies_using(alike).filter(pk__in=studies)


def alike_once_cleaned(study: Study, others: QuerySet[Study]) -> QuerySet[Study]:
    """Those that show raters one of its texts, where a cleaning rule of either made them the same."""
    if not others.exists():
        return others.none()
    own, rest = _launched([study]), _launched(others)
    return others.filter(pk__in=_showing(own.filter(CLEANED), rest) | _showing(own, rest.filter(CLEANED)))


def studies_sharing_texts(study: Study, others: QuerySet[Study]) -> list[Study]:
    """Those with one of its texts, as it was written or as raters see it."""
    alike = {*studies_with_same_texts(list(runs_of(study)), others), *alike_once_cleaned(study, others)}
    return sorted(alike, key=lambda other: other.pk)


def studies_using(runs: Iterable[Run]) -> QuerySet[Study]:
    return Study.objects.filter(pk__in=Setup.objects.filter(runs__in=runs).values("study")).order_by("pk")


def outputs_as_criteria(rubric: Rubric, suite: Suite, runs: Iterable[Run]) -> str:
    """Why the rubric may not read the cases: for most, its column is an output of these runs or of a blind study.

    That happens where one table served as both cases and outputs. The column's name then says whose they are.
    """
    if not rubric.reads_case:
        return ""
    cases = [
        (prompt, rubric.columns_of(extra)) for prompt, extra in suite.cases.values_list("prompt", "extra")
    ]
    # Other cases may be guesses. They meet only what raters see, or the reply would say what cleaning changed.
    blind = Q(setups__study__state__in=BLIND, suite__content_hash=suite.content_hash)
    guarded = Run.objects.filter(Q(pk__in=[run.pk for run in runs]) | blind)
    for column in rubric.reads_case:
        sample = cases[:: len(cases) // SAMPLED_CASES + 1]
        cells = {(prompt, text_hash(own[column])) for prompt, own in sample if own.get(column)}
        digests = [digest for _, digest in cells]
        outputs = Output.objects.filter(text_hash__in=digests).values_list("case__prompt", "text_hash")
        shown = outputs.filter(
            keys__in=Key.objects.filter(cleaned_hash="", item__case__study__state__in=BLIND)
        )
        cleaned = cleaned_while_blind().filter(cleaned_hash__in=digests)
        held = {
            *outputs.filter(run__in=guarded),
            *shown,
            *cleaned.values_list("output__case__prompt", "cleaned_hash"),
        }
        if 2 * len(cells & held) > len(cells):
            return (
                f'The "{column}" column holds outputs, so as criteria it would show who wrote them. '
                "Write the criteria in a column of their own."
            )
    return ""


def output_hashes(outputs: QuerySet[Output]) -> set[Likeness]:
    return set(each_likeness(outputs))


def each_likeness(outputs: QuerySet[Output]) -> Iterator[Likeness]:
    rows = outputs.exclude(text_hash__in=NO_TEXT).values_list("text_hash", _size(), asked())
    return (likeness(*row) for row in rows.iterator())


def each_cleaned(outputs: QuerySet[Output], studies: Iterable[Study]) -> Iterator[Likeness]:
    """The likeness of what these studies' rules made of the outputs, where they changed one."""
    keys = Key.objects.filter(CLEANED, output__in=outputs, item__case__study__in=studies)
    rows = keys.values_list("cleaned_hash", _shown_size(), asked("item__case__"))
    return (likeness(*row) for row in rows.iterator())


def texts_as_launched(study: Study, runs: Iterable[Run]) -> set[Likeness]:
    """What it took of these runs, as written and as shown."""
    outputs = Output.objects.filter(run__in=runs, keys__item__case__study=study)
    return {*each_likeness(outputs), *each_cleaned(outputs, [study])}


def texts_held(study: Study) -> set[Likeness]:
    """Its runs' outputs, as written and as shown, and the cells that it shows with them."""
    outputs = Output.objects.filter(run__in=runs_of(study))
    cells = ShownCell.objects.filter(study=study).values_list("text_hash", "prompt_hash")
    return {*each_likeness(outputs), *each_cleaned(outputs, [study]), *cells}


def runs_writing(texts: Collection[Likeness], runs: QuerySet[Run]) -> set[int]:
    """Those with an output of such a likeness, as it was written or as a study shows it."""
    digests, holders = sorted({digest for digest, _ in texts}), set[int]()
    for start in range(0, len(digests), HASHES_AT_ONCE):
        some = digests[start : start + HASHES_AT_ONCE]
        written = Output.objects.filter(run__in=runs, text_hash__in=some)
        shown = Key.objects.filter(CLEANED, output__run__in=runs, cleaned_hash__in=some)
        rows = [
            *written.values_list("run", "text_hash", _size(), asked()),
            *shown.values_list("output__run", "cleaned_hash", _shown_size(), asked("item__case__")),
        ]
        holders.update(run for run, *text in rows if likeness(*text) in texts)
    return holders


def runs_showing(texts: Container[Likeness], cells: QuerySet[ShownCell]) -> set[int]:
    rows = cells.values_list("run", "text_hash", "prompt_hash").iterator(2000)
    return {run for run, digest, prompt in rows if (digest, prompt) in texts}


def runs_with_as_cell(output: Output) -> set[int]:
    """Those with a cell that a blind study shows, and that is this output."""
    cells = ShownCell.objects.filter(text_hash=output.text_hash, study__state__in=BLIND)
    return runs_showing(output_hashes(Output.objects.filter(pk=output.pk)), cells)


def could_tie(run: Run, digest: str) -> bool:
    """Whether a new output can change who shares a study's texts. Most cannot, and this is far quicker to ask than who."""
    cleaned, cells = (
        Key.objects.filter(CLEANED, cleaned_hash=digest),
        ShownCell.objects.filter(text_hash=digest),
    )
    return (
        Output.objects.filter(text_hash=digest).exclude(run=run).exists()
        or cleaned.values("pk").union(cells.values("pk"), all=True).exists()
        or run.setups.exists()
    )


def runs_cleaned_to(outputs: QuerySet[Output], keys: QuerySet[Key]) -> set[int]:
    """The runs of those keys whose cleaned text is one of these outputs."""
    # SQLite would read all the outputs even where there is no key to compare them with.
    keys = keys.filter(cleaned_hash__in=outputs.values("text_hash")) if keys.exists() else keys.none()
    shown = list(keys.values_list("output__run", "cleaned_hash", _shown_size(), asked("item__case__")))
    own = output_hashes(outputs) if shown else set()
    return {original for original, *text in shown if likeness(*text) in own}


def likeness(digest: str, size: int, prompt: str) -> Likeness:
    return digest, text_hash(prompt) if size < SHORT_TEXT else ""


def cleaned_while_blind() -> QuerySet[Key]:
    return Key.objects.filter(CLEANED, item__case__study__state__in=BLIND)


def partly_in(study: Study, other: Study) -> bool:
    """Whether the other has some of its systems' texts and lacks others'. A clone or a pilot tells nothing."""
    # As launched: an abandoned study's run can be retried, and have a model repeat a blind text.
    prompt = asked("item__case__")
    # Where all cases have one prompt, and differ in a column such as a source, only their ids tell them apart.
    case = Concat(prompt, "item__case__case__case_id", output_field=TextField())
    return any(
        _uneven(_launched([study]).annotate(task=task), _launched([other]).annotate(task=task))
        for task in (prompt, case)
    )


def _uneven(keys: QuerySet[Any], theirs: QuerySet[Any]) -> bool:
    in_common = keys.filter(task__in=theirs.values("task"))
    same = Q(written__in=theirs.values("written")) | Q(shown__in=theirs.values("shown"))
    # With only empty outputs in common, a text that a retry adds would decide whether anyone is exposed.
    if not keys.filter(same).exclude(output__text_hash__in=NO_TEXT).exists():
        return False
    held = Count("pk", filter=same)
    systems = (in_common if in_common.exists() else keys).values_list("system")
    shares: list[float] = [some / every for *_, some, every in systems.annotate(some=held, every=Count("pk"))]
    return min(shares) < max(shares) == 1 or max(shares) - min(shares) >= 1 / 2


def blind_twins(study: Study) -> list[Study]:
    return studies_sharing_texts(study, Study.objects.filter(state__in=BLIND).exclude(pk=study.pk))
