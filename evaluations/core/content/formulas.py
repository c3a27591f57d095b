"""LaTeX as MathML, if all of it can be drawn.

latex2mathml takes anything, and drops or misdraws what it does not know. So it is given only listed commands, in
the forms that it gets right, and its result must have every letter, digit and sign that went in.
"""

import re
from collections import Counter
from functools import lru_cache
from unicodedata import bidirectional

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

from .mathml import COLUMNS, FUNCTION, LIMITED, RULE, Undrawable, characters, drawn

DEEPEST_BRACES = 20


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


# Not among them: what can hide text (phantom, color, rlap, kern), define commands, or link.
STRUCTURE = _commands("""
    frac dfrac tfrac binom dbinom tbinom choose over sqrt left right middle overset underset stackrel substack
    big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr boxed cancel overline underline overbrace underbrace
    hat widehat tilde widetilde bar vec dot ddot check breve acute grave overrightarrow overleftarrow
    overleftrightarrow xrightarrow xleftarrow mathbb mathbf mathcal mathscr mathfrak mathit mathrm mathsf mathtt
    boldsymbol bm rm bf it cal displaystyle textstyle quad qquad pmod bmod mod bra ket braket , : ; \\
""") | {"\\ "}
FUNCTIONS = _commands("""
    sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg arg deg det dim gcd hom ker Pr
""")
WITH_LIMITS = _commands("lim limsup liminf max min sup inf argmax argmin")
INSTEAD = {
    **dict.fromkeys(_commands("! limits nolimits nonumber notag mathop mathrel mathbin"), " "),
    "\\cfrac": "\\dfrac",
    "\\hline": f"\\text{{{RULE}}}",
    "\\newline": "\\\\",
    "\\colon": ":",
    "\\implies": "⟹",
    "\\sim": "∼",
    "\\pmb": "\\boldsymbol",
    "\\iff": "⟺",
    "\\cdots": "⋯",
    "\\triangle": "△",
    "\\square": "□",
    "\\bullet": "∙",
    "\\hbar": "ℏ",
    "\\setminus": "∖",
    "\\perp": "⊥",
}
# An environment's brackets, and the alignment of its columns, which repeats. In capitals, it is of equations.
ENVIRONMENTS = {
    "matrix": (".", "c", "."),
    "smallmatrix": (".", "c", "."),
    "array": (".", "c", "."),
    "pmatrix": ("(", "c", ")"),
    "bmatrix": ("[", "c", "]"),
    "Bmatrix": ("\\{", "c", "\\}"),
    "vmatrix": ("|", "c", "|"),
    "Vmatrix": ("\\|", "c", "\\|"),
    "cases": ("\\{", "l", "."),
    "dcases": ("\\{", "l", "."),
    "eqnarray": (".", "RCL", "."),
    **dict.fromkeys(("align", "aligned", "split"), (".", "RL", ".")),
    **dict.fromkeys(("equation", "gather", "gathered", "multline"), (".", "L", ".")),
}
_TOKEN = re.compile(
    r"""
      \\(?P<style>text(?:bf|it|rm|tt|normal)?|mbox|tag|operatorname\*?) [ ]? \{ (?P<words>(?:[^{}\\$%]|\\[$%&_\#, ])*) \}
    | \\begin\{array\} [ ]? \{ (?P<columns>[lcr| ]+) \}
    | \\(?P<edge>begin|end) \{ (?P<environment>[a-zA-Z]+) \*? \}
    | (?P<gap> \\\\ \[ [\d.]+ (?:pt|em|ex|mm|cm) \] | \\hspace \{ [\d.]+ [ ]? (?:pt|em|ex|mm|cm|in) \} )
    | (?P<thousands> (?<=\d) (?:\{,\}|,\\!|,(?=\d{3}(?!\d))) (?=[ ]?\d) )
    | (?P<unseen> \\(?:left|right) [ ]? \. )
    | (?P<command> \\not [ ]? (?:=|\\in\b|\\[a-zA-Z]+) | \\[a-zA-Z]+ | \\.? )
    | .
    """,
    re.X,
)
_NEGATED = {"\\not=": "\\neq", "\\not\\in": "\\notin"}
# TeX would run them together.
_WORDS = re.compile(r"[^\W\d_]{2} [^\W\d_]{3}|[^\W\d_]{3} [^\W\d_]{2}|[A-Za-z][a-z]{3} [^\W_]|\d [a-z]{4}")


@lru_cache(maxsize=2048)
def typeset(tex: str, alone: bool) -> str:
    """Empty for a formula that has to be shown as written."""
    try:
        source = _Source(" ".join(tex.split()))
        try:
            tree = convert_to_element(source.tex)
        except (
            Exception
        ):  # Its own errors have no common base, and it lets StopIteration and IndexError out too.
            return ""
        html = drawn(tree, alone)
    except Undrawable:
        return ""
    return "" if source.signs - Counter(characters(tree)) else html


class _Source:
    """A formula as the library is to get it (`tex`), and the characters that must come out (`signs`)."""

    def __init__(self, tex: str) -> None:
        bare = _TOKEN.sub(lambda token: token[0] if len(token[0]) == 1 else "\\", tex)
        if not tex.isprintable() or _WORDS.search(bare) or not re.search(r"[^\W_]|[^\x00-\x7f]", tex):
            raise Undrawable
        if "\\begin" not in tex and re.search(r"\\\\[a-zA-Z]{2}", tex):  # A command that was escaped twice.
            raise Undrawable
        self.signs: Counter[str] = Counter()
        self.open: list[str] = []
        self.has_lines = False
        self.tex = _TOKEN.sub(self._token, tex)
        if self.open:
            raise Undrawable
        if self.has_lines:
            self.tex = f"{self._begin('gather')}{self.tex}{self._end('gather')}"
        # The library reads two digits as one argument.
        self.tex = re.sub(r"(\\(?:sqrt|[dt]?binom) +\d)(?=\d)", r"\1 ", self.tex)

    def _token(self, token: re.Match[str]) -> str:
        if token["style"]:
            return self._words(token["style"], token["words"])
        if token["columns"]:
            return self._begin("array", token["columns"].replace(" ", ""))
        if token["edge"]:
            return (self._begin if token["edge"] == "begin" else self._end)(token["environment"])
        if token["thousands"]:
            return "{,}"
        if token["gap"]:
            return self._command("\\\\" if token["gap"].startswith("\\\\") else "\\quad")
        if token["command"]:
            return self._command(token["command"])
        return token["unseen"] or self._character(token[0])

    def _words(self, style: str, words: str) -> str:
        words = re.sub(r"\\(.)", lambda escaped: escaped[1].replace(",", " "), words.replace("~", " "))
        if "&#" in words:
            raise Undrawable
        self.signs.update(words.replace(" ", ""))
        # The library takes a leading % for a comment, and drops the spaces of "2 remain" as it would of "2 in".
        words = ("\u2060" if words.startswith(("%", "&")) else "") + words.replace(" ", "\xa0")
        if style == "tag":
            return f"\\qquad\\text{{({words})}}"
        if style.startswith("operatorname"):
            return f"\\text{{{LIMITED if style.endswith('*') else FUNCTION}{words}}}"
        return f"\\{'text' if style == 'mbox' else style}{{{words}}}"

    def _begin(self, name: str, columns: str = "") -> str:
        if name not in ENVIRONMENTS:
            raise Undrawable
        self._opens(name)
        left, usual, _ = ENVIRONMENTS[name]
        return f"{{\\left{left}\\begin{{matrix}}\\text{{{COLUMNS}{columns or usual}}}{{}}"

    def _end(self, name: str) -> str:
        self._closes(name)
        return f"{{}}\\end{{matrix}}\\right{ENVIRONMENTS[name][2]}}}"

    def _opens(self, group: str) -> None:
        self.open.append(group)
        if len(self.open) > DEEPEST_BRACES:
            raise Undrawable

    def _closes(self, group: str) -> None:
        if not self.open or self.open.pop() != group:
            raise Undrawable

    def _command(self, command: str) -> str:
        if command.startswith("\\not") and command[4:5] in ("=", " ", "\\"):
            command = command.replace(" ", "")
            command = _NEGATED.get(command) or "\\n" + command[5:]
        command = INSTEAD.get(command, command)
        if command in FUNCTIONS or command in WITH_LIMITS:
            return self._words("operatorname" + ("*" if command in WITH_LIMITS else ""), command[1:])
        self.has_lines |= command == "\\\\" and not self.open
        if command not in STRUCTURE and command not in INSTEAD.values():
            if not (symbol := convert_symbol(command)) or not chr(int(symbol, 16)).isprintable():
                raise Undrawable
            self.signs[chr(int(symbol, 16))] += 1
        # The space ends the command, and keeps the library from a table of single letters that has gaps.
        return command + " "

    def _character(self, character: str) -> str:
        in_table = self.open and self.open[-1] != "{"
        if (
            character in '%#$"'
            or (character == "&" and not in_table)
            or bidirectional(character) in ("R", "AL")
        ):
            raise Undrawable
        if character == "{":
            self._opens("{")
        elif character == "}":
            self._closes("{")
        elif character not in " ^_&~'[]":
            self.signs[{"-": "−"}.get(character, character)] += 1
        return character
