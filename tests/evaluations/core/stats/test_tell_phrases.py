import math
import random
from collections import defaultdict

import pytest

from evaluations.core.records import OutputRow
from evaluations.core.stats import tells
from evaluations.core.stats.tell_phrases import TOKEN, phrases_of

PIECES = ["the", "The", "it's", "a-b", "Ünï", "中文", "“so”", "x\u00a0y", "\n", "end.\nNew", "", "..."]


def texts(count, words=12):
    chance = random.Random(count)
    return [" ".join(chance.choices(PIECES, k=chance.randrange(words))) for _ in range(count)]


def holders(phrases):
    return {tuple(phrases.words(n)): set(phrases.outputs(n).tolist()) for n in range(len(phrases.spread))}


def test_the_phrases_are_those_of_reading_each_line_word_by_word():
    written = texts(80)
    opening, anywhere = defaultdict(set), defaultdict(set)
    for number, text in enumerate(written):
        for words in map(TOKEN.findall, text.lower().split("\n")):
            for start in range(len(words)):
                for end in range(start + 1, min(start + 3, len(words)) + 1):
                    for table in (anywhere,) if start else (anywhere, opening):
                        table[tuple(words[start:end])].add(number)
    expected = [{said: by for said, by in table.items() if len(by) >= 4} for table in (opening, anywhere)]
    assert all(expected) and list(map(holders, phrases_of(written, 10**6))) == expected


@pytest.mark.parametrize("systems", [2, 3])
def test_a_shuffles_largest_statistic_is_that_of_counting_every_phrase(systems):
    rows = [OutputRow(f"c{n // systems}", f"s{n % systems}", text) for n, text in enumerate(texts(900, 20))]
    sample = tells.sample_of(rows, seed=1)
    phrases = phrases_of([row.text for row in sample.outputs], 10**6)[1]
    assert phrases.spread[0] > 2 * 255  # More than a byte counts.

    def fit(hits, of):
        return sum(count * math.log(count / of) for count in (hits, of - hits) if count)

    def statistics(labels):
        for outputs in holders(phrases).values():
            for system in range(systems):
                own, held, size = sum(labels[at] == system for at in outputs), len(outputs), 900 // systems
                if own * systems > held:
                    yield 2 * (fit(own, size) + fit(held - own, 900 - size) - fit(held, 900))

    expected = [max(statistics(sample.shuffled[:, shuffle].tolist())) for shuffle in (0, 600, -1)]
    assert tells._largest_excess(sample, phrases)[[0, 600, -1]] == pytest.approx(expected)
