"""Tells that one occurrence is enough for: names, stage headings, template remains and empty outputs. And
trials or systems that repeat one text.

Every repeat in these patterns is bounded, so the time stays linear whatever the text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..content.stored import identity
from ..records import OutputRow
from ..wording import counted, listed
from .arrays import grouped
from .tell import EXAMPLES, Kind, Tell, example

Hit = tuple[OutputRow, re.Match[str]]

MAKERS = (
    r"OpenAI|Anthropic|Google(?: DeepMind)?|DeepMind|Meta(?: AI)?|Mistral AI|Alibaba(?: Cloud)?|xAI|Cohere"
)
MODELS = (
    r"ChatGPT|GPT-?\d[\w.]{0,6}(?<!\.)|Claude|Gemini|Gemma|LLaMA|Llama|Mistral|Mixtral|Qwen[\d.]{0,4}(?<!\.)"
    r"|DeepSeek|Grok|Copilot"
)
SELF_NAMING = re.compile(
    r"\b(?P<tell>(?i:as|I am|I['’]m)(?: just| only)? an? "
    r"(?i:AI(?: language model| assistant| model|(?=[,.]))|(?:large )?language model)"
    rf"|(?:I am|I['’]m|[Mm]y name is) (?:{MODELS})\b|As (?:{MODELS})(?=,)"
    r"|(?:I was|I am|I['’]m|assistant|model),? (?:trained|developed|created|made|built) by "
    rf"(?:{MAKERS})\b"
    r"|[Mm]y (?:knowledge cut-?off|training data|last (?:knowledge|training) update))"
)
KNOWN_MODEL = re.compile(rf"\b(?P<tell>{MODELS}|OpenAI|Anthropic)\b")
STAGE_HEADING = re.compile(
    r"^[ \t#*_>\[(=-]{0,12}(?P<tell>"
    r"(?:stage|phase|agent|persona)[ _]?(?:\d{1,2}|[ivx]{1,4}|one|two|three|four)(?![^\W_])"
    r"|(?:(?:final|revised) (?:answer|response)|(?:self-)?critique|draft)(?=[*_\] ]{0,4}(?::|\r?$)))",
    re.IGNORECASE | re.MULTILINE,
)
TEMPLATE = re.compile(
    r"(?P<tell>\{\{[^{}\n]{1,80}\}\}|\{%[^{}\n]{1,80}%\}|\[(?:Insert|INSERT) [^\]\n]{1,40}\]"
    r"|<\|[\w ]{1,40}\|>|\[/?INST\]|<</?SYS>>|</s>|<(?:start|end)_of_turn>"
    r"|</?(?:think|thinking|scratchpad|reasoning|answer)>"
    r"|^#{2,3} ?(?:Instruction|Response|Input|Human|Assistant):|^(?:Assistant|ASSISTANT):)",
    re.MULTILINE,
)

# Those patterns are tried at every character, which is slow. A text is first searched for fixed letters
# that every match holds.
_NAME_CLUES = [re.split(r"[^A-Za-z]", name)[0] for name in f"{MODELS}|{MAKERS}".split("|")]
_SELF_CLUES = ("a ai", "an ai", "language model", "y knowledge cut", "y training data", "y last ")
_TEMPLATE_CLUES = ("{{", "{%", "[I", "[/I", "<", "##", "Assistant:", "ASSISTANT:")
_FOLDED = "İıſ"
"""They match plain letters where case is ignored, yet `lower` does not turn them into those."""
FEWEST_REPEATED = 10
"""Outputs. Short answers recur by chance in any system's trials."""
TWINS: dict[Kind, tuple[str, str, str]] = {
    "same_trials": (
        "One system repeats its text in several trials",
        "another of its trials",
        "Use one trial of each system, or let them all vary.",
    ),
    "same_text": (
        "One system writes the same text as another",
        "another system's",
        "Leave one of those systems out, or compare two at a time.",
    ),
}
"""Each one's feature, what an output is the same as, and the advice."""

ADVICE: dict[Kind, tuple[str, str]] = {
    "self_naming": ("the model speaks of itself", "Remove those words from all outputs alike."),
    "system_name": ("a system is named", "Remove the name from all outputs alike."),
    "model_name": ("a model or its maker is named", "Remove the name, unless the case is about it."),
    "stage_heading": ("there is a stage heading", "Remove such headings from all outputs alike."),
    "template": ("part of a template is left", "Remove such remains from all outputs alike."),
}


def rule_tells(outputs: Sequence[OutputRow], names: Iterable[str]) -> list[Tell]:
    sizes = Counter(output.system for output in outputs)
    models = {name.strip() for name in (*names, *(output.facts.get("model", "") for output in outputs))}
    naming = _holding_exactly(outputs, _NAME_CLUES)
    suspects = {id(output) for output in (*naming, *_holding(outputs, _SELF_CLUES))}
    self_naming = _hits([output for output in outputs if id(output) in suspects], SELF_NAMING)
    named = _hits(naming, KNOWN_MODEL) + _name_hits(outputs, models)
    systems, own_names = _system_names(outputs, sizes)
    heading = after_line_break(STAGE_HEADING)
    headed = [output for output in outputs if heading.search("\n" + output.text)]
    marked = _holding_exactly(outputs, _TEMPLATE_CLUES)
    # One mention is one tell, under the most specific rule that it meets. An own name hides no other tell,
    # whose absence would name its system.
    systems = _beyond(_unprompted(systems, outputs), self_naming)
    named = _beyond(_unprompted(named, outputs), self_naming + systems)
    by_kind: dict[Kind, list[Hit]] = {
        "self_naming": self_naming,
        "system_name": systems,
        "model_name": named,
        "stage_heading": _unprompted(_hits(headed, STAGE_HEADING), outputs),
        "template": _unprompted(_hits(marked, TEMPLATE), outputs),
    }
    tells = [tell for kind, hits in by_kind.items() for tell in _tells(kind, hits, sizes)]
    own = _tells("system_name", _beyond(_unprompted(own_names, outputs), self_naming), sizes)
    tells += [replace(tell, own_name=True) for tell in own]
    return [*tells, *_empty(outputs, sizes), *_twins(outputs, sizes)]


def after_line_break(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """For a text with a line break put before it. A search skips to each of those, but tries `^` everywhere."""
    return re.compile("\n" + pattern.pattern[1:], pattern.flags) if pattern.pattern[0] == "^" else pattern


def _holding_exactly(outputs: Sequence[OutputRow], clues: Iterable[str]) -> Sequence[OutputRow]:
    """One character is found many times faster than several, so a clue's first is looked for first."""
    by_first = grouped(clues, lambda clue: clue[0])

    def holds(text: str) -> bool:
        return any(clue in text for first in by_first if first in text for clue in by_first[first])

    return [output for output in outputs if holds(output.text)]


def _holding(outputs: Sequence[OutputRow], clues: Iterable[str]) -> Sequence[OutputRow]:
    """At least those that hold one of the clues, in small letters or capitals."""
    wanted = [clue.lower() if clue.isascii() else "" for clue in clues]

    def may_hold(text: str) -> bool:
        return any(map(text.lower().__contains__, wanted)) or any(map(text.__contains__, _FOLDED))

    return [output for output in outputs if may_hold(output.text)]


def _hits(outputs: Sequence[OutputRow], pattern: re.Pattern[str]) -> list[Hit]:
    """The first place of each distinct match in each output."""
    hits: list[Hit] = []
    for output in outputs:
        first: dict[str, re.Match[str]] = {}
        for match in pattern.finditer(output.text):
            first.setdefault(match["tell"].lower(), match)
        hits.extend((output, match) for match in first.values())
    return hits


def _name_hits(outputs: Sequence[OutputRow], names: Iterable[str]) -> list[Hit]:
    """A name of one or two letters, such as A, says nothing."""
    usable = sorted((name for name in names if len(name) > 2), key=lambda name: (-len(name), name))
    pattern = re.compile(rf"(?<!\w)(?P<tell>{'|'.join(map(re.escape, usable))})(?!\w)", re.IGNORECASE)
    return _hits(_holding(outputs, usable), pattern) if usable else []


def _system_names(outputs: Sequence[OutputRow], sizes: Counter[str]) -> tuple[list[Hit], list[Hit]]:
    """Names, and apart from them those that are words, such as "baseline", where their own system favours them."""
    hits = _name_hits(outputs, sizes)
    uses = Counter((match["tell"].lower(), output.system) for output, match in hits)
    everywhere = Counter(match["tell"].lower() for _, match in hits)
    words = {name.lower() for name in sizes if name.isalpha() and name[1:].islower()}

    def telling(name: str, system: str) -> bool:
        own, rest = uses[name, system], len(outputs) - sizes[system]
        return name == system.lower() and own * rest > 3 * (everywhere[name] - own) * sizes[system]

    by_word = grouped(hits, lambda hit: hit[1]["tell"].lower() in words)
    favoured = [hit for hit in by_word.get(True, ()) if telling(hit[1]["tell"].lower(), hit[0].system)]
    return by_word.get(False, []), favoured


def _unprompted(hits: list[Hit], outputs: Sequence[OutputRow]) -> list[Hit]:
    """Without what every system has in a case: that comes from the prompt, and separates nothing."""
    present: dict[str, set[str]] = {}
    for output in outputs if hits else ():
        present.setdefault(output.case_id, set()).add(output.system)
    users: dict[tuple[str, str], set[str]] = {}
    for output, match in hits:
        users.setdefault((output.case_id, match["tell"].lower()), set()).add(output.system)
    return [
        (output, match)
        for output, match in hits
        if len(users[output.case_id, match["tell"].lower()]) < max(2, len(present[output.case_id]))
    ]


def _beyond(hits: list[Hit], earlier: list[Hit]) -> list[Hit]:
    taken = grouped(earlier, lambda hit: id(hit[0]))
    return [
        (output, match)
        for output, match in hits
        if not any(
            match.start("tell") in range(*other.span("tell")) for _, other in taken.get(id(output), ())
        )
    ]


def _tells(kind: Kind, hits: list[Hit], sizes: Counter[str]) -> Iterator[Tell]:
    for system, own in sorted(grouped(hits, lambda hit: hit[0].system).items()):
        texts = [text for text, _ in Counter(match["tell"] for _, match in own).most_common()]
        first = list({id(output): (output, match) for output, match in reversed(own)}.values())
        first.sort(key=lambda hit: (hit[0].case_id, hit[0].trial))
        what, advice = ADVICE[kind]
        total = counted(sizes[system], "output")
        quoted = listed((f"“{text}”" for text in texts), most=4)
        yield Tell(
            kind,
            ", ".join(texts[:4]),
            len(first),
            system,
            tuple(example(output, *match.span("tell")) for output, match in first[:EXAMPLES]),
            f"In {len(first):,} of {total} of {system}, {what}: {quoted}. {advice}",
        )


def _empty(outputs: Sequence[OutputRow], sizes: Counter[str]) -> Iterator[Tell]:
    blank = (output for output in outputs if not output.text.strip())
    for system, own in sorted(grouped(blank, lambda output: output.system).items()):
        sentence = (
            f"{system} left {len(own):,} of {counted(sizes[system], 'output')} empty, which gives it away to "
            "anyone who knows that it fails. Generate them again, or drop those cases."
        )
        yield Tell("empty", "empty output", len(own), system, tuple(map(example, own[:EXAMPLES])), sentence)


def _twins(outputs: Sequence[OutputRow], sizes: Counter[str]) -> Iterator[Tell]:
    """Where only some systems' texts recur in a case, its twins are theirs: on a screen, and in a blind export."""
    if len(sizes) < 3 and all(output.trial == 1 for output in outputs):
        return
    written = (output for output in outputs if output.text.strip())
    alike = grouped(
        written, lambda each: (each.case_id, identity("", each.parts) if each.parts else each.text)
    )
    twins: dict[Kind, list[OutputRow]] = {kind: [] for kind in TWINS}
    for same in (same for same in alike.values() if same[1:]):
        systems = Counter(each.system for each in same)
        twins["same_trials"] += [each for each in same if systems[each.system] > 1]
        twins["same_text"] += same if len(systems) > 1 and len(sizes) > 2 else []
    for kind, (feature, other, advice) in TWINS.items():
        by_system = grouped(twins[kind], lambda each: each.system)
        shares = {system: len(by_system.get(system, ())) / size for system, size in sizes.items()}
        for system, own in sorted(by_system.items()):
            if len(own) >= FEWEST_REPEATED and shares[system] > 3 * min(shares.values()):
                sentence = (
                    f"{len(own):,} of {sizes[system]:,} outputs of {system} are the same as {other}. "
                    f"Raters can tell it by the text that recurs, and a coordinator by the scores. {advice}"
                )
                yield Tell(kind, feature, len(own), system, tuple(map(example, own[:EXAMPLES])), sentence)
