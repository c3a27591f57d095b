"""Users' text as safe HTML, with all of it visible.

A rater must judge what a system wrote, so only Markdown that hides nothing is formatted: headings, lists,
quotes, rules, tables, code, formulas, and emphasis with asterisks. Links, images, HTML, entities, backslashes,
underscores and unfenced code stay as typed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape, unescape
from typing import TYPE_CHECKING

from .delimiters import formulas_in
from .literal import ESCAPE, FORMULA_CLOSES, FORMULA_OPENS, TYPESET, masked, unmasked

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# Past these, formatting would keep a rater waiting, and the text is shown plain.
MAX_CHARACTERS = 200_000
MAX_LINES = 5_000
MAX_MARKERS = 10_000
MAX_CELLS = 30_000
MAX_QUOTE_WORK = 100_000
# In characters of one text. Past these, further formulas stay as typed, and further code has no colour.
MAX_TYPESET = 20_000
MAX_COLOURED = 20_000

MARKERS = re.compile(r"^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t]))+", re.MULTILINE)
ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
RULER_CELL = re.compile(r":?-+:?")
EMPHASIS = {1: ("<em>", "</em>"), 2: ("<strong>", "</strong>"), 3: ("<strong><em>", "</em></strong>")}
# Chinese and Japanese put no spaces around emphasis; their scripts begin here.
UNSPACED = "\u2e80"
RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdcf\ufdf0-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)


def render(text: str, *, hurried: bool = False) -> str:
    """Put the result in an element of class `prose`. In a hurry, formulas stay as typed and code has no colour."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "\ufffd")
    if not text.strip():
        return ""
    if not _too_costly(text) and (letters := _letters(text)):
        formulas = _Formulas(0 if hurried else MAX_TYPESET)
        tokens = _parser().parse(masked(text, formulas.set_aside))
        html = "".join(_blocks(tokens, 0 if hurried else MAX_COLOURED))
        seen = formulas.as_typed(unescape(re.sub(r'<li value="(\d+)">|<[^>]*>', r"\1", html)))
        if _letters(seen) == letters and html.count(TYPESET) == len(formulas.sources):
            return _unmasked(formulas.put_back(html), text)
    return f'<div class="plain" dir="auto">{escape(text)}</div>'


class _Formulas:
    """Those of one text that are typeset. While Markdown is read, one character stands for each."""

    def __init__(self, room: int) -> None:
        self.sources: list[str] = []
        self.drawn: list[str] = []
        self.room = room

    def set_aside(self, text: str) -> str:
        if self.room <= 0 or ("$" not in text and "\\" not in text):
            return text
        pieces, done = [], 0
        for formula in formulas_in(text):
            from .formulas import typeset  # Loads the library and its table of symbols.

            self.room -= formula.end - formula.start
            if self.room >= 0 and (mathml := typeset(formula.tex, formula.alone)):
                source, kind = (
                    text[formula.start : formula.end],
                    "formula alone" if formula.alone else "formula",
                )
                self.sources.append(source)
                # By its source, the page finds a formula in the text that raters mark.
                self.drawn.append(
                    f'<span class="{kind}" dir="ltr" data-source="{escape(source)}">{mathml}</span>'
                )
                # TeX needs no space between a displayed formula and the next sentence.
                gap = " " if text[formula.end : formula.end + 1].isupper() else ""
                pieces += [text[done : formula.start], TYPESET, gap]
                done = formula.end
        return "".join([*pieces, text[done:]])

    def as_typed(self, text: str) -> str:
        sources = iter(self.sources)
        return re.sub(TYPESET, lambda _: next(sources), text) if self.sources else text

    def put_back(self, html: str) -> str:
        """One that turned out to be in code, as indentation can make it, is code."""
        formulas = zip(self.sources, self.drawn, strict=True)

        def restored(place: re.Match[str]) -> str:
            if place[0] == TYPESET:
                return next(formulas)[1]
            return re.sub(TYPESET, lambda _: escape(next(formulas)[0]), place[0])

        return re.sub(f"(?s)<code.*?</code>|{TYPESET}", restored, html) if self.sources else html


def _unmasked(html: str, text: str) -> str:
    instead = {">": "&gt;"}
    if not text.isascii() and RIGHT_TO_LEFT.search(text):
        # Or the words around them would move their signs and brackets to the other end.
        html = re.sub(r"(<pre [^>]*><code>)|<code>", lambda tag: tag[1] or '<code dir="ltr">', html)
        instead |= {FORMULA_OPENS: '<span dir="ltr">', FORMULA_CLOSES: "</span>"}
    return unmasked(html, instead)


def _letters(text: str) -> str:
    # Most of what goes is ASCII, which bytes shed many times faster than a pattern does.
    rest = text.encode(errors="surrogatepass").translate(None, ASCII_MARKS).decode(errors="surrogatepass")
    return rest if rest.isascii() else re.sub(r"[\W_]+", "", rest)


def _too_costly(text: str) -> bool:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES or text.count("|") > MAX_CELLS:
        return True
    markers = quote_work = 0
    for passage in text.split("\n\n"):
        opening = "".join(MARKERS.findall(passage))
        markers += sum(map(opening.count, ">-+*.)"))
        # The parser looks from each quote to the end of its passage.
        quote_work += opening.count(">") * passage.count("\n")
    return markers > MAX_MARKERS or quote_work > MAX_QUOTE_WORK


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero").enable(["blockquote", "code", "fence", "heading", "hr", "list"])
    parser.block.ruler.after("fence", "whole_table", _find_table, {"alt": ["paragraph"]})
    # `render` has normalised the line ends already.
    parser.disable(["normalize", "inline", "text_join"]).parse(
        "Compiles the rules before threads share them."
    )
    return parser


def _blocks(tokens: Sequence["Token"], most_coloured: int) -> Iterator[str]:
    literal, spelled_out, marker, coloured = _literal_lists(tokens), [], "", 0
    for index, token in enumerate(tokens):
        # Only the outermost block says it: `auto` ignores the text of children that have a direction.
        start = ' dir="auto"' if token.level == 0 else ""
        kind = token.type
        if marker and kind not in ("paragraph_open", "inline"):
            yield f"<p>{marker}</p>"
            marker = ""
        if kind.endswith("_list_open"):
            spelled_out.append(index in literal)
            yield f"<{'div' if spelled_out[-1] else token.tag}{start}>"
        elif kind.endswith("_list_close"):
            yield f"</{'div' if spelled_out.pop() else token.tag}>\n"
        elif token.tag == "li" and spelled_out[-1]:
            marker = f"{token.info}{token.markup} " if token.nesting > 0 else ""
        elif kind == "list_item_open":
            yield f'<li value="{token.info}">' if token.info else "<li>"
        elif kind == "inline":
            yield marker + _inline(token.content)
            marker = ""
        elif kind in ("fence", "code_block"):
            coloured += len(token.content) if token.info else 0
            yield _code(token.content, token.info.strip(), 0 < coloured <= most_coloured)
        elif kind == "whole_table":
            yield _table(token.meta["rows"])
        elif token.tag == "p":
            tag = "span" if token.hidden and not spelled_out[-1] else "p"
            yield f'<{tag} class="plain"{start}>' if token.nesting > 0 else f"</{tag}>\n"
        else:
            # The page's own headings take the first two levels.
            tag = f"h{min(6, int(token.tag[1]) + 2)}" if kind.startswith("heading") else token.tag
            yield f"</{tag}>\n" if token.nesting < 0 else f"<{tag}{start}>"


def _code(code: str, label: str, in_colour: bool) -> str:
    if not label:  # It may hold prose.
        return f'<pre dir="auto"><code>{escape(code)}</code></pre>\n'
    html = ""
    # A span must not part an escape from its character.
    if in_colour and ESCAPE not in code:
        from .code import highlighted  # Loads Pygments.

        html = highlighted(code, re.split(r"[\s:{,]", label)[0])
    return (
        f'<div class="hint">{escape(label)}</div>\n<pre dir="ltr"><code>{html or escape(code)}</code></pre>\n'
    )


def _literal_lists(tokens: Sequence["Token"]) -> set[int]:
    """Lists whose markers may be content, or that a browser would redraw: `+ added`, `2024.`, `1)`."""
    literal, nest = set(), list[tuple[int, list[str]]]()
    for index, token in enumerate(tokens):
        if token.type.endswith("_list_open"):
            nest.append((index, []))
        elif token.type == "list_item_open":
            nest[-1][1].append(token.info + token.markup)
        elif token.type.endswith("_list_close"):
            opened, markers = nest.pop()
            if not all(re.fullmatch(r"[-*]|[1-9]?\d\.", marker) for marker in markers):
                literal.add(opened)
    return literal


def _find_table(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """The library's own rule drops surplus cells, and the backslash of `\\|x\\|`."""

    def line(number: int) -> str:
        if number >= end or state.sCount[number] < state.blkIndent:
            return ""
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    if "|" not in line(start) or "|" not in line(start + 1):
        return False
    if not all(RULER_CELL.fullmatch(cell) for cell in _cells(line(start + 1))):
        return False
    if not silent:
        last = start + 2
        while "|" in line(last):
            last += 1
        rows = [_cells(line(number)) for number in range(start, last) if number != start + 1]
        state.push("whole_table", "table", 0).meta["rows"] = rows
        state.line = last
    return True


def _cells(row: str) -> list[str]:
    cells: list[list[str]] = [[]]
    for is_code, part in _code_spans(row.strip().removeprefix("|")):
        first, *others = [part] if is_code else re.split(r"(?<!\\)\|", part)
        cells[-1].append(first)
        cells.extend([other] for other in others)
    texts = ["".join(cell).strip() for cell in cells]
    return texts[:-1] if len(texts) > 1 and not texts[-1] else texts


def _table(rows: list[list[str]]) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{_inline(cell)}</{tag}>\n" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in rows[1:])
    table = f"<table><thead>{row(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
    return f'<div class="scroll" tabindex="0" dir="auto">{table}</div>\n'


def _code_spans(text: str) -> Iterator[tuple[bool, str]]:
    """The text in pieces, each marked as code or not. Code keeps its backticks."""
    runs = list(re.finditer("`+", text))
    closers, following = {}, dict[str, int]()
    for run in reversed(runs):
        if run[0] in following:
            closers[run.start()] = following[run[0]]
        following[run[0]] = run.end()
    done = 0
    for run in runs:
        if run.start() >= done and run.start() in closers:
            yield False, text[done : run.start()]
            done = closers[run.start()]
            yield True, text[run.start() : done]
    yield False, text[done:]


def _inline(text: str) -> str:
    html: list[str] = []
    opened: list[tuple[int, int]] = []
    at = 0
    for is_code, part in _code_spans(text):
        for piece in [part] if is_code else re.split(r"(\*+)", part):
            before, at = text[at - 1 : at] or " ", at + len(piece)
            after = text[at : at + 1] or " "
            if is_code:
                html.append(f"<code>{escape(piece.strip('`'))}</code>")
            elif not piece.startswith("*") or len(piece) not in EMPHASIS:
                html.append(escape(piece))
            elif opened and opened[-1][1] == len(piece) and _closes(before, after):
                html[opened.pop()[0]], closing = EMPHASIS[len(piece)]
                html.append(closing)
            else:
                if _opens(before, after):
                    opened.append((len(html), len(piece)))
                html.append(piece)
    return "".join(html).replace("\n", "<br>")


def _opens(before: str, after: str) -> bool:
    """Only at the start of a word, so that 2*3*4, x^* and count(*) keep their asterisks."""
    apart = before.isspace() or before in "([\"'“‘«—–" or before >= UNSPACED
    return apart and not after.isspace() and after not in ")]},.;/"


def _closes(before: str, after: str) -> bool:
    apart = after.isspace() or after in ".,;:!?)]\"'”’»—–-،؟" or after >= UNSPACED
    return apart and not before.isspace() and before not in "\\^_({/"
