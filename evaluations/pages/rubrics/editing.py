"""A rubric while it is being edited. All of it travels in the page: nothing is stored until it is saved."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from ...core.errors import SHOWN_PROBLEMS, Refused, refuse_if
from ...core.reading.decoding import decoded
from ...core.reading.documents import load_yaml, validated
from ...core.rubrics.checks import (
    checked_rubric,
    complete_dimensions,
    example_sentences,
    sound_part,
    unfit_examples,
)
from ...core.rubrics.dimension import UNKNOWN
from ...core.rubrics.example import Example
from ...core.rubrics.fields import whole_number
from ...core.rubrics.rubric import Rubric
from ...core.rubrics.sets import without_prefix
from ...core.rubrics.writing import as_document, document_yaml
from . import form as forms
from .example_form import ExampleForm
from .form_problems import Problem, form_problems, repeated_entries

WHERE = "The YAML"
MAX_CARRIED_YAML = 200_000


@dataclass(frozen=True)
class Review:
    problems: list[Problem]
    rubric: Rubric | None = None
    """Set when there is no problem."""
    preview: Rubric | None = None
    unfit: dict[int, dict[str, str]] = field(default_factory=dict)

    @property
    def can_trim(self) -> bool:
        return any(UNKNOWN in problems.values() for problems in self.unfit.values())


@dataclass
class Editing:
    form: forms.Row | None = None
    """None while the YAML is shown."""
    examples: Any = None
    text: str = ""
    """The YAML. The form carries it along, so that comments survive a look at the form."""
    example: ExampleForm | None = None
    """The scored example that is shown in the form's place. It joins the others when it is closed."""
    position: int = 0
    """That example's among the others."""

    @classmethod
    def of(cls, document: Mapping[str, object]) -> Self:
        try:
            return cls(forms.from_document(document), document.get("examples"))
        except Refused:
            return cls(text=document_yaml(document))

    @classmethod
    def from_post(cls, post: Mapping[str, str]) -> Self:
        text = post.get("yaml", "").replace("\r\n", "\n")
        if post.get("mode") == "yaml":
            return cls(text=text)
        try:
            examples = json.loads(post.get("examples") or "null")
        except (ValueError, RecursionError):
            examples = post["examples"]
        editing = cls(forms.from_post(post), examples, text)
        position = whole_number(post.get("example", ""))
        if position is not None and (rubric := complete_dimensions(editing.document())):
            editing.example, editing.position = ExampleForm.from_post(post, rubric), max(position, 0)
        return editing

    @property
    def listed_examples(self) -> list[object]:
        return self.examples if isinstance(self.examples, list) else []

    def document(self) -> Any:
        if self.form is None:
            return load_yaml(self.text, WHERE)
        return forms.to_document(self.form) | ({"examples": self.examples} if self.examples else {})

    def review(self) -> Review:
        try:
            document = self.document()
        except Refused as refusal:
            return Review([Problem(text) for text in refusal.problems])
        problems, unfit = [], unfit_examples(document)
        if self.form is not None:
            problems = form_problems(self.form, document)
            problems += (Problem(f"S{text[1:]}.", "examples") for text in example_sentences(unfit))
        if not problems:
            try:
                rubric = checked_rubric(document, "The rubric" if self.form else WHERE)
                return Review([], rubric, rubric)
            except Refused as refusal:
                problems = [Problem(text) for text in refusal.problems]
        return Review(problems[: SHOWN_PROBLEMS + 1], None, sound_part(document), unfit)

    def act(self, action: str) -> str:
        """Returns the path of what should have the focus. A refusal leaves everything as it was."""
        if self.form is None:
            if action == "form":
                self._to_form()
        elif self.example:
            return self._close_example(self.example, action)
        elif action.startswith(("open-example:", "remove-example:")):
            return self._choose_example(*action.split(":", 1))
        elif action == "yaml":
            self._to_yaml(self.form)
        elif action in ("drop-examples", "trim-examples"):
            self._mend_examples(drop=action == "drop-examples")
            return "examples"
        else:
            return forms.rearrange(self.form, action)
        return ""

    def upload(self, name: str, data: bytes) -> None:
        """Even YAML with mistakes is shown, so that it can be mended here."""
        text = decoded(data, name)
        if "\x00" in text:
            raise Refused(f"{name}: this is not a text file. Choose a rubric in YAML.")
        self.form, self.examples, self.text = None, None, text

    def _to_form(self) -> None:
        try:
            document = self.document()
        except Refused:
            raise Refused("The form can open only YAML that can be read. Mend it first.") from None
        with suppress(Refused):
            document = as_document(validated(Rubric, document, WHERE))
        try:
            self.form = forms.from_document({} if document is None else document)
        except Refused as refusal:
            raise Refused(f"The form would lose something, because {refusal}. Go on in YAML.") from None
        self.form.texts["version"] = self.form.texts["version"] or "1"
        self.examples = (document or {}).get("examples")
        if len(self.text) > MAX_CARRIED_YAML:
            self.text = ""

    def _to_yaml(self, form: forms.Row) -> None:
        refuse_if(
            f"Dimension {int(name.split('.')[1]) + 1} cannot be written as YAML yet. {text}"
            for name, text in repeated_entries(form)
        )
        as_left = Editing(text=self.text)
        with suppress(Refused):
            as_left._to_form()
        if not self.text or (as_left.form, as_left.examples) != (form, self.examples):
            self.text = document_yaml(self.document())
        self.form = self.examples = None

    def _choose_example(self, verb: str, number: str) -> str:
        """One past the last is a new one."""
        examples, position = self.listed_examples, max(whole_number(number) or 0, 0)
        if verb == "remove-example":
            del examples[position : position + 1]
            return "examples"
        if (rubric := complete_dimensions(self.document())) is None:
            raise Refused("Complete the dimensions first, since an example answers them.")
        form = ExampleForm.blank(rubric)
        if position < len(examples):
            form = ExampleForm.of(validated(Example, examples[position], "The example"), rubric)
        self.example, self.position = form, position
        return "example"

    def _close_example(self, example: ExampleForm, action: str) -> str:
        if example.reshape(action):
            return "example"
        if action not in ("keep-example", "cancel-example", "save"):
            return ""
        if action != "cancel-example":
            refuse_if(example.problems())
            self.examples = self.listed_examples
            self.examples[self.position : self.position + 1] = [example.document()]
        self.example = None
        return "examples"

    def _mend_examples(self, drop: bool) -> None:
        for position, problems in reversed(unfit_examples(self.document()).items()):
            if drop:
                del self.examples[position]
                continue
            example = self.examples[position]
            for name in (name for name, problem in problems.items() if problem == UNKNOWN):
                key = without_prefix(name)
                answers = example["answers"] if key == name else example["each"][name.split(".")[1]]
                dimension, _, item = key.partition(".")
                if key in answers or not isinstance(answers.get(dimension), dict):
                    answers.pop(key, None)
                else:
                    answers[dimension].pop(item, None)
                if isinstance(reasons := example.get("reasons"), dict):
                    example["reasons"] = {
                        k: v for k, v in reasons.items() if not f"{k}.".startswith(f"{name}.")
                    }
