"""The one error that users are meant to see, and the blockers that lead to it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

SHOWN_PROBLEMS = 200


class Refused(Exception):
    """Bad input, or a step that the protocol does not allow now. Nothing was changed.

    Each problem is one sentence that names the place, the cause and the way out. Where the way out is to fill
    in a `field`, it is given apart, with `{}` where a page, the API or a command points to that field.
    """

    code = "refused"

    def __init__(self, *problems: str, code: str = "", field: str = "", way_out: str = "") -> None:
        hidden = len(problems) - SHOWN_PROBLEMS
        if hidden > 0:
            problems = (*problems[:SHOWN_PROBLEMS], f"… and {hidden:,} more problems.")
        self.causes, self.code, self.field, self.way_out = problems, code or self.code, field, way_out
        self.problems = self.worded(lambda field: "")
        super().__init__(*self.problems)

    def worded(self, point_to: Callable[[str], str]) -> tuple[str, ...]:
        return (*self.causes, self.way_out.format(point_to(self.field))) if self.way_out else self.causes

    @property
    def on_page(self) -> tuple[str, ...]:
        """For someone who filled in a form, and knows no file's keys."""
        return self.problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Conflict(Refused):
    """The request is well formed, but things have moved on: a study closed, a revision is stale."""

    code = "conflict"


class InvalidFields(Refused):
    """Problems that belong to named fields, so that a form can show each in its place."""

    code = "invalid"

    def __init__(self, fields: dict[str, str]) -> None:
        problems = (f"{name}: {problem}" for name, problem in fields.items())
        super().__init__(*problems, field=next(iter(fields), ""))
        self.fields = fields

    @property
    def on_page(self) -> tuple[str, ...]:
        return tuple(f"{key.replace('_', ' ').capitalize()}: {cause}" for key, cause in self.fields.items())


@dataclass(frozen=True)
class Misfit:
    """A problem with a value that a file knows by its key, and a page by its label."""

    key: str
    label: str
    cause: str
    within: tuple[str, ...] = ()
    cause_on_page: str = ""
    """Where `cause` names a file's keys."""

    def under(self, name: str, cause: str = "") -> str:
        return f"{', '.join([name, *self.within])}: {cause or self.cause}"


class Unfit(Refused):
    def __init__(self, *misfits: Misfit) -> None:
        super().__init__(*(misfit.under(misfit.key) for misfit in misfits))
        self.misfits = misfits[:SHOWN_PROBLEMS]

    @property
    def on_page(self) -> tuple[str, ...]:
        return tuple(misfit.under(misfit.label, misfit.cause_on_page) for misfit in self.misfits)


@contextmanager
def worded_for_a_page() -> Iterator[None]:
    """For a page's step that a worker may take: a job keeps no more of a refusal than its sentences."""
    try:
        yield
    except Unfit as unfit:
        raise Refused(*unfit.on_page) from None


def unwritable(place: object, error: OSError) -> Refused:
    return Refused(f"{place}: cannot be written: {error.strerror}. Choose another place.")


def refuse_if(problems: Iterable[str]) -> None:
    if sentences := list(problems):
        raise Refused(*sentences)


@dataclass(frozen=True)
class Blocker:
    """What must change before a step may be taken."""

    kind: str
    message: str
    overridable: bool = False
    """Whether it gives way to a written reason."""


def overridden(blockers: Iterable[Blocker], override: str = "") -> list[Blocker]:
    """Refuse, unless every blocker gives way to a written reason and there is one. Returns those that did."""
    blockers = list(blockers)
    standing = [blocker for blocker in blockers if not (blocker.overridable and override)]
    if not standing:
        return blockers
    messages, code = [blocker.message for blocker in standing], standing[0].kind
    if all(blocker.overridable for blocker in blockers):
        way_out = "To go ahead all the same, give a written reason{}. Every report will show it."
        raise Refused(*messages, code=code, field="override", way_out=way_out)
    raise Refused(*messages, code=code)
