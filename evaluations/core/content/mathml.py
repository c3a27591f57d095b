"""The library's MathML, mended for browsers and written out through an allow-list.

Chromium draws only MathML Core, which has no boxes, font variants or column alignment. Those become classes, which
`static/css/content/formulas.css` draws.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import cycle
from unicodedata import category, lookup
from xml.etree.ElementTree import Element

from latex2mathml.symbols_parser import convert_symbol

FUNCTION, LIMITED, COLUMNS, RULE = "\ue000\ue001\ue002\ue003"
"""They begin texts that pass through the library to say what it cannot. No formula has them itself."""

TOKENS = {"mi", "mn", "mo", "mtext"}
CHILDREN = {
    "mfrac": 2,
    "mroot": 2,
    "msub": 2,
    "msup": 2,
    "munder": 2,
    "mover": 2,
    "msubsup": 3,
    "munderover": 3,
}
TAGS = {*TOKENS, *CHILDREN, "mrow", "mstyle", "msqrt", "mspace", "mtable", "mtr", "mtd"}
ATTRIBUTES = {
    "class",
    "mathvariant",
    "displaystyle",
    "scriptlevel",
    "linethickness",
    "width",
    "accent",
    "form",
}
ATTRIBUTES |= {"stretchy", "movablelimits", "lspace", "rspace", "minsize", "maxsize"}
DEEPEST = 50
# In characters. A browser breaks no formula, so a long one is written in pieces. A wide piece scrolls.
PIECE, WIDE = 12, 24

ALPHABETS = {"double-struck": "DOUBLE-STRUCK", "script": "SCRIPT", "fraktur": "FRAKTUR"}
ENCLOSURES = {"box": "boxed", "updiagonalstrike": "cancelled"}
ACCENTS = {"^": "ˆ", "~": "˜", "¯": "¯", "˙": "˙", "¨": "¨", "ˇ": "ˇ", "˘": "˘", "´": "´", "`": "`"}
UNDER_AND_OVER = {"msub": "munder", "msup": "mover", "msubsup": "munderover"}
LARGE, ORDINARY, TIGHT = set("∑∏∐⋃⋂⋁⋀⨁⨂"), set("∞∂∇∅′″‴△∠□…⋯⋮⋱∀∃"), set("|‖/.!")
RELATIONS, SIGNS = set("=≠≈≡<>≤≥⇒⟹⇔⟺→"), set("+−±∓")
PRIMES = {"′", "″", "‴", "′′"}
THIN = "0.167em"


class Undrawable(Exception):
    """The formula is then shown as written."""


def drawn(math: Element, alone: bool) -> str:
    """Mends the tree in place."""
    row = math[0]
    _mend(row, 0)
    style = ' displaystyle="true"' if alone else ""
    html = []
    for piece in _pieces(row):
        written = f"<math{style}>{''.join(map(_written, piece))}</math>"
        is_wide = sum(map(_width, piece)) > WIDE
        html.append(f'<span class="wide" tabindex="0">{written}</span>' if is_wide else written)
    return "<wbr>".join(html)


def characters(node: Element) -> str:
    """As they were typed, in whichever alphabet they are drawn."""
    return "".join(each.get("typed") or each.text or "" for each in node.iter())


def _mend(node: Element, depth: int) -> None:
    if node.tag in UNDER_AND_OVER and len(node) > CHILDREN[node.tag] and node[0].get("minsize"):
        node[:3] = [_row(node[:3])]  # A binomial comes as three things.
    if depth > DEEPEST or len(node) != CHILDREN.get(node.tag, len(node)) or node.get("linebreak"):
        raise Undrawable
    if node.tag == "mtable":
        _table(node)
    for child in node:
        _mend(child, depth + 1)
    if node.tag in TOKENS:
        _token(node)
    elif node.tag in CHILDREN:
        _scripts(node)
    else:
        _spaces(node)
    if node.tag == "menclose":
        node.tag, node.attrib = "mrow", {"class": ENCLOSURES[node.attrib["notation"]]}
    elif node.tag == "mpadded":  # Around the label of an arrow.
        node.tag, node.attrib = "mrow", {"class": "label"}


def _row(nodes: list[Element]) -> Element:
    row = Element("mrow")
    row.extend(nodes)
    return row


def _token(node: Element) -> None:
    text = re.sub(r"&#x([0-9A-Fa-f]{1,6});", lambda code: chr(int(code[1], 16)), node.text or "")
    if len(text) > 1 and text.startswith("\\") and (symbol := convert_symbol(text)):
        text = chr(int(symbol, 16))
    if len(node) or "&#" in text or re.search(rf"\\.|[{COLUMNS}{RULE}]", text):
        raise Undrawable
    if text.startswith((FUNCTION, LIMITED)):
        node.tag, node.attrib = "mo", {"lspace": THIN, "rspace": THIN, "function": text[0]}
        text = text[1:]
    elif text in ORDINARY or (node.tag == "mi" and "Α" <= text <= "Ω"):
        node.tag = "mi"
        node.attrib.setdefault("mathvariant", "normal")
    elif node.tag == "mi" and len(text) == 1 and (category(text) in ("Sm", "Ps", "Pe") or text in ":;·"):
        node.tag = "mo"
    if node.tag == "mo" and (text in TIGHT or not text):
        node.attrib |= {"lspace": "0", "rspace": "0"}
    if (
        node.tag == "mo"
        and len(text) == 1
        and category(text) in ("Ps", "Pe")
        and "minsize" not in node.attrib
    ):
        node.attrib.setdefault("stretchy", "false")
    node.set("typed", text)
    node.text = _in_variant(node, "∗" if text == "*" else text)


def _in_variant(node: Element, text: str) -> str:
    variant = node.attrib.pop("mathvariant", "")
    if variant in ALPHABETS:
        return "".join(_in_alphabet(letter, ALPHABETS[variant]) for letter in text)
    if variant and node.tag == "mi" and "italic" not in variant:
        node.set("mathvariant", "normal")
    if variant not in ("", "normal"):
        node.set("class", variant)
    return text


def _in_alphabet(letter: str, alphabet: str) -> str:
    case = "CAPITAL" if letter.isupper() else "SMALL"
    name = "DIGIT ONE" if letter == "1" else f"{case} {letter.upper()}"
    # Unicode had the commonest letters before it had the alphabets.
    for prefix in (f"MATHEMATICAL {alphabet}", alphabet.replace("FRAKTUR", "BLACK-LETTER")):
        try:
            return lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return letter


def _scripts(node: Element) -> None:
    base, mark = node[0], node[-1]
    if node.tag in UNDER_AND_OVER and (base.text in LARGE or base.get("function") == LIMITED):
        node.tag = UNDER_AND_OVER[node.tag]
        base.set("movablelimits", "true")
    elif node.tag in ("msup", "msubsup") and characters(mark) in PRIMES:
        # Fonts raise a prime themselves.
        node.tag, node[:] = "msub" if node.tag == "msubsup" else "mrow", [_row([base, mark]), *node[1:-1]]
    elif node.tag in ("mover", "munder") and mark.tag == "mo":
        if mark.text == "―":
            node.tag, node.attrib = "mrow", {"class": "overlined" if node.tag == "mover" else "underlined"}
            node.remove(mark)
        elif node.tag == "mover" and mark.text in ACCENTS:
            node.set("accent", "true")
            mark.text, mark.attrib = ACCENTS[mark.text], {"stretchy": "false"}


def _operator(node: Element | None) -> Element | None:
    """The operator that it is, or that its scripts are on."""
    while node is not None and node.tag in (*UNDER_AND_OVER, *UNDER_AND_OVER.values()):
        node = node[0]
    return node if node is not None and node.tag == "mo" else None


def _spaces(row: Element) -> None:
    """A browser goes by the place in the row alone, and would space "= -1" as a subtraction."""
    for before, node, after in zip([None, *row], row, [*row[1:], None], strict=False):
        if (operator := _operator(node)) is None:
            continue
        previous, following = _operator(before), _operator(after)
        begins = before is None or (previous is not None and (previous.text or "") not in ")]}|‖!⟩⌋⌉")
        if len(row) == 1 and operator.text == ",":  # As in 1{,}000.
            operator.attrib |= {"lspace": "0", "rspace": "0"}
        if operator.text in SIGNS:
            operator.set("form", "prefix" if begins else "infix")
        if operator.get("function") and begins:
            operator.set("lspace", "0")
        if operator.get("function") and following is not None and following.text in ("(", "["):
            operator.set("rspace", "0")


def _table(table: Element) -> None:
    first = table.find("mtr/mtd/mtext")
    columns = "c"
    if first is not None and (first.text or "").startswith(COLUMNS):
        columns = (first.text or "")[1:]
        table[0][0].remove(first)
    if not (alignments := re.findall(r"\|*\w(?:\|+$)?", columns)):
        raise Undrawable
    table.attrib = {"class": "equations", "displaystyle": "true"} if columns.isupper() else {}
    for row in table:
        for rule in [text for text in row[0].findall("mtext") if text.text == RULE]:
            row[0].remove(rule)
            row.set("class", "ruled")
        for cell, alignment in zip(row, cycle(alignments)):
            edges = ["before"] if alignment.startswith("|") else []
            edges += ["after"] if alignment.endswith("|") else []
            cell.attrib = {"class": " ".join([alignment.strip("|").lower(), *edges])}
            if alignment == "L" and len(alignments) > 1:
                cell.insert(0, Element("mrow"))  # What stands left of its first sign is in the cell before.
    if len(table) > 1 and not characters(table[-1]):
        if table[-1].get("class"):
            table.set("class", "underlined")
        table.remove(table[-1])


def _width(node: Element) -> int:
    if node.tag == "mtable":
        return max((sum(_width(cell) + 2 for cell in row) for row in node), default=0)
    widths = list(map(_width, node))
    return max(widths) if node.tag == "mfrac" else sum(widths) + len(node.text or "") + (node.tag == "mo")


def _pieces(row: Element) -> Iterator[list[Element]]:
    piece: list[Element] = []
    width = 0
    for node in row:
        breaks = node.text in RELATIONS or node.get("form") == "infix" or node.tag == "mspace"
        if width > PIECE and (breaks or node.tag == "mtext" or piece[-1].text == ","):
            yield piece
            piece, width = [], 0
        piece.append(node)
        width += _width(node)
    yield piece


def _written(node: Element) -> str:
    if node.tag not in TAGS:
        raise Undrawable
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.items() if name in ATTRIBUTES)
    return f"<{node.tag}{attributes}>{escape(node.text or '')}{''.join(map(_written, node))}</{node.tag}>"
