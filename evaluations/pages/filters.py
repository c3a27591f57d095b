"""Template filters, available in every template."""

from django import template
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from ..core.content.markdown import render
from ..core.content.parts import MEDIA_TEXTS, Content, as_html
from ..core.wording import counted as count_of
from ..models import StudyCase

register = template.Library()


@register.filter
def markdown(text: str) -> SafeString:
    """Put it in an element of class `prose`."""
    return mark_safe(render(text))


@register.filter
def html(content: Content) -> SafeString:
    """A prompt or an output. Put it in an element of class `prose`."""
    return mark_safe(as_html(content))


@register.filter
def is_under(path: str, sections: str) -> bool:
    """Whether an address begins with one of these, as `/runs/new` does with `/runs`."""
    return "/".join(path.split("/")[:2]) in sections.split()


@register.filter
def figure(value: float | None, digits: int = 2) -> str:
    if not isinstance(value, int | float):
        return "–"
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


@register.filter
def signed(value: float | None, digits: int = 2) -> str:
    positive = isinstance(value, int | float) and round(value, digits) > 0
    return ("+" if positive else "") + figure(value, digits)


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.0%}" if isinstance(share, int | float) else "–"


@register.filter
def amount(mean: float | None, share: bool) -> str:
    """An end of a share's interval may pass what a share can be, and is cut."""
    return percent(min(1.0, max(0.0, mean))) if share and isinstance(mean, float) else figure(mean)


@register.filter
def gap(difference: float | None, share: bool) -> str:
    """Between shares it is in percentage points."""
    return (
        signed(difference * 100, 0) + " pp" if share and isinstance(difference, float) else signed(difference)
    )


@register.filter
def gain_or_loss(difference: float, sign: int) -> str:
    """A badge's style."""
    return "good" if sign * difference > 0 else "bad" if sign * difference < 0 else ""


@register.filter
def gist(case: StudyCase) -> str:
    """The start of its prompt. Pictures and sound say nothing as text, so such a case goes by its id."""
    words = " ".join(case.prompt[:400].split())
    if case.parts:
        for stand_in in MEDIA_TEXTS:
            words = words.replace(stand_in, "").strip()
    return Truncator(words).chars(130) or str(case.case)


@register.filter
def p_value(p: float | None) -> str:
    return "< 0.001" if isinstance(p, float) and p < 0.001 else figure(p, 3)


@register.filter
def counted(number: int, noun: str) -> str:
    return count_of(number, noun)


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")
