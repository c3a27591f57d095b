import re
from itertools import count

import pytest
from pygments.lexers import PythonLexer
from pygments.token import Keyword

from evaluations.core.content import code
from evaluations.core.content.markdown import render
from tests.evaluations.core.content.test_markdown import Seen

ODD = '\n\n\ufeffif (a < 1) { return "</code>" } # b\n\t$x$ ? \\(y\\) `\n\n'


def fenced(language, text):
    return render(f"```{language}\n{text}```")


def coloured(html):
    return re.findall(r'<span class="(\w)">([^<]*)', html)


def test_code_is_coloured_by_the_language_that_its_fence_names_and_its_errors_are_not():
    wanted = [("k", "return"), ("n", "12"), ("c", "# why")]
    for label in ("python", "Py", "python title=a.py"):
        assert coloured(fenced(label, "return 12 ?  # why\n")) == wanted
    assert coloured(fenced("c++", "return 12; // why\n"))[:2] == wanted[:2]


@pytest.mark.parametrize("label", ["", "text", "markdown", "nosuch"])
def test_a_language_is_never_guessed(label):
    assert coloured(fenced(label, "#!/usr/bin/env python\nimport os\n")) == []


@pytest.mark.slow
def test_no_language_loses_a_character():
    for language in code.LANGUAGES.split():
        assert Seen(fenced(language, ODD)).text == f"{language}\n{ODD}\n"


def test_code_stays_plain_if_its_lexer_drops_text_or_fails(monkeypatch):
    for number, tokens in enumerate(([(0, Keyword, "pass")], None)):
        monkeypatch.setattr(PythonLexer, "get_tokens_unprocessed", lambda *_, tokens=tokens: tokens)
        assert f"<code>pass {number}\n</code>" in fenced("python", f"pass {number}\n")


def test_a_slow_lexer_is_stopped_at_its_deadline(monkeypatch):
    seconds = count()
    monkeypatch.setattr(code, "thread_time", lambda: next(seconds))
    assert coloured(fenced("go", "/* \n" * 500)) == []
    assert next(seconds) == 2


def test_long_lines_and_code_past_a_texts_limit_stay_plain():
    assert coloured(fenced("js", "1+" * 501 + "\n")) == []
    block = "```python\n" + ("#" * 99 + "\n") * 80 + "```\n"
    assert len(coloured(render(block * 3))) == 160
