import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.core.content import markdown
from evaluations.core.content.markdown import render

TAGS = {"p", "div", "span", "br", "hr", "em", "strong", "code", "pre", "blockquote", "ul", "ol", "li"}
TAGS |= {"h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
PLAIN = '<div class="plain"'


@pytest.fixture(autouse=True)
def formulas_as_typed(monkeypatch):
    """As those are that cannot be drawn. test_formulas.py has the others."""
    monkeypatch.setattr(markdown, "MAX_TYPESET", 0)


class Seen(HTMLParser):
    """What a browser would show, and the markup that it would be given."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.attributes, self.open = "", set(), set(), []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(dict(attrs))
        self.text += "\n" if tag == "br" else f"{dict(attrs)['value']}. " if "value" in dict(attrs) else ""
        if tag not in ("br", "hr", "wbr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "text",
    [
        "<answer>42</answer>",
        '<script>alert(1)</script> <img src=x onerror="alert(1)"> <!-- aside -->',
        "It costs $5 and $6.",
        r"\(a\_1 \* b\), \[\frac{1}{2}\] and \\ and \{x\}",
        "2*3*4, 2**3**4, a * b * c, x^* and y^*",
        "count(*) and sum(*), /* note */, *args and **kwargs, src/*/a/*",
        "__init__, snake_case_name, _x_ and a_1 + b_2",
        "&amp; &lt; &#65; &nbsp;",
        '[the docs](https://example.org/a "Title") and <https://example.org>',
        "![a chart](https://example.org/chart.png)",
        "[1]: https://example.org/source",
        "one\ntwo\n   three",
        "~~struck~~ and a lone ` tick",
        "مرحبا بالعالم",
    ],
)
def test_text_that_markdown_would_hide_or_change_stays_as_typed(text):
    html = render(f"# Title\n\n{text}")
    assert "<h3" in html
    assert Seen(html).text == f"Title\n{text}\n"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (
            "**Cost.** It is *high*, (***very***).",
            "<strong>Cost.</strong> It is <em>high</em>, (<strong><em>very",
        ),
        ("**Use `a*b` or *this* one**:", "<strong>Use <code>a*b</code> or <em>this</em> one</strong>:"),
        ("这是**重点**内容", "这是<strong>重点</strong>内容"),
        ("> quoted", "<blockquote"),
        ("- a\n  - b", "<ul><li>"),
        ("Costs:\n| a | b |\n|---|--:|\n| 1 | `x|y` |", "<td><code>x|y</code></td>"),
        ("```\n<b>\n  x\n```", "<code>&lt;b&gt;\n  x\n</code>"),
    ],
)
def test_ordinary_markdown_is_formatted(text, html):
    assert html in render(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("| a |\n|---|\n| 1 | surplus | \\|x\\| |", ["a", "1", "surplus", "\\|x\\|"]),
        ("```python title=x.py\npass\n```", ["python", "title=x.py", "pass"]),
        ("1. a\n1. b\n7. c", ["1.", "a", "1.", "b", "7.", "c"]),
        ("007. Bond\n2024. A year", ["007.", "Bond", "2024.", "A", "year"]),
        ("1) a\n2)", ["1)", "a", "2)"]),
        ("+ added", ["+", "added"]),
        ("42.", ["42."]),
    ],
)
def test_cells_fence_labels_and_list_numbers_are_shown_as_written(text, shown):
    html = render(text)
    assert not html.startswith(PLAIN)
    assert Seen(html).text.split() == shown


FORMULAS = [
    "$$\nx\n- y\n> 0\n* z\n# w\n+ 1\n$$",
    "\\[\na\n- b\n\n> c *d* e\n---\n\\]",
    "So $$a\n- b$$ and \\(p *q* r\\) and $u *v* w$.",
    "\\begin{align*}\na\n- b\n\\end{align*}",
    "Cut off:\n$$\na\n- b",
]
UNFENCED_CODE = [
    "# Count them\ntotal = 0\n# and add *all* of them\ntotal += 1",
    "import os\n\n# Read the file\n\ndef read(path):\n    x = 1\n\n    # twice\n    return x",
    ">>> 1 + 1\n2\n>>> print(`a`)",
    "/*\n * Adds two numbers.\n */\nint add(int *a, int* b);",
    "#!/bin/sh\n# Empty the log\n> log",
    "# Install it\npip install blindeval",
    "---\nsteps:\n  - name: build\n  - run: make",
    "@@ -1 +1 @@\n- old\n+ new",
    "- old\n+ new",
    "print(1)\n\n# Prints 1",
    "SELECT\n  *\nFROM t\nWHERE a\n> 1\nUNION\nSELECT * FROM u",
    "* {\n  margin: 0;\n}",
]


def lines(text):
    return [line for line in text.split("\n") if line]


@pytest.mark.parametrize("text", FORMULAS + UNFENCED_CODE)
def test_formulas_and_unfenced_code_keep_every_character_while_the_rest_is_formatted(text):
    html = render(f"## Title\n\n- **first**\n\n{text}")
    assert lines(Seen(html).text) == ["Title", "first", *lines(text)]
    assert Seen(html).tags >= {"h4", "ul", "strong"}


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("It costs $5, **not** $6.", "<strong>not</strong>"),
        ("Use `$$` for it:\n- a\n- `$$`", "<ul"),
        ("```sh\necho $$\nx = 1\n```\n# Next\n- a", "<h3"),
        ("Prices: $$\n\n- a\n\nPrices: $$", "<ul"),
        ("### Step 1\nx = 5\n**Answer:** 5", "<h5"),
        ("x = 5\n**Answer:** 5", "<strong>Answer:</strong>"),
        ("Either:\n- this (a);\n- or that;", "<ul"),
        ("Run:\n\n    x = 1", "<code>x = 1"),
        ("1. First\n   $$\n   - x\n   $$\n2. Second", '$$</span>\n</li>\n<li value="2">'),
        ("| a | b |\n|---|---|\n| $|x|$ | 5$ | 6$ |", "<td>$|x|$</td>\n<td>5$</td>\n<td>6$</td>"),
    ],
)
def test_markdown_beside_formulas_and_code_is_still_formatted(text, html):
    assert html in render(text)


def test_a_text_keeps_the_very_characters_that_stand_in_for_marks():
    own = "".join(map(chr, range(0xFDD0, 0xFDF0)))
    assert Seen(render(f"**a** {own} $x - {own}$")).text == f"a {own} $x - {own}$\n"


LEFT_EDGES = """([element, typed]) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (!texts.nextNode().data.includes(typed));
  const start = texts.currentNode.data.indexOf(typed);
  return [...typed].map((_, place) => {
    range.setStart(texts.currentNode, start + place);
    range.setEnd(texts.currentNode, start + place + 1);
    return range.getBoundingClientRect().left;
  });
}"""


def test_code_and_formulas_in_right_to_left_text_read_in_the_order_typed(new_page):
    page = new_page()
    for text, typed in [
        ("استخدم `--force` هنا", "--force"),
        ("`i++;` يزيد العداد", "i++;"),
        ("- ראשון\n- `f(x);`", "f(x);"),
        ("النتيجة \\(-x+1\\) هنا", "\\(-x+1\\)"),
        ("```c\n// تعليق\n--i;\n```", "--i;"),
    ]:
        page.set_content(f"<main>{render(text)}</main>")
        edges = page.evaluate(LEFT_EDGES, [page.query_selector("main"), typed])
        assert edges == sorted(set(edges)), text
    page.set_content(render("`i++;` يزيد العداد"))
    assert page.eval_on_selector("p", "p => getComputedStyle(p).direction") == "rtl"


@pytest.mark.parametrize("text", ["> " * 40 + "deep", "- " * 40 + "deep", "---", "#", "-"])
def test_text_that_formatting_would_lose_is_shown_plain(text):
    assert Seen(render(text)).text == text


@pytest.mark.parametrize(
    "text", ["word " * 50_000, "a\n\n" * 3_000, "> # a\nb\n" * 2_000, "- - - - - - a\n" * 4_000], ids=len
)
def test_huge_or_hostile_text_never_reaches_the_parser(text, monkeypatch):
    monkeypatch.setattr(markdown, "_parser", None)
    assert Seen(render(text)).text == text


PIECES = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "\t",
    "*",
    "**",
    "_",
    "`",
    "```",
    "~~~",
    "# ",
    "> ",
    "- ",
    "+ ",
    "1. ",
    "03) ",
]
PIECES += [
    "|",
    "\n|-|-|\n",
    "---",
    "\\",
    "[",
    "](",
    "]: ",
    "![",
    "<b>",
    "</li>",
    '<li value="9">',
    "&lt;",
    '"',
]
PIECES += ["$", "$$", "\\[", "\\]", "\\(", "x = 1", "م"]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.sampled_from(["word", "7", "é"]) | st.text(max_size=3), max_size=40)
)
@pytest.mark.slow
def test_every_letter_and_digit_stays_in_order_within_harmless_markup(pieces):
    text = "".join(pieces)
    seen = Seen(render(text))
    assert re.findall(r"[^\W_]", seen.text) == re.findall(r"[^\W_]", text)
    assert seen.tags <= TAGS
    assert seen.attributes <= {"class", "dir", "value", "tabindex"}
    assert not seen.open
