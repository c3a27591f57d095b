"""The log and the registration have each tell's kind and count. Those must not say which system has which name."""

from itertools import permutations
from random import Random

import pytest

from evaluations.analysis.closing import close
from evaluations.core.records import OutputRow
from evaluations.core.stats.tells import find_tells
from runs.publishing.bundles.protocol import registration
from runs.studies.launch import launch
from runs.studies.tells import launched_tells
from runs.studies.unblinding import unblind
from tests.builders import answers, launched_study, make_study
from tests.bundling import bundled, failures
from tests.tagged_media import media_draft, picture


def told(study):
    (line,) = [line for line in registration(study).splitlines() if " tell" in line and line[0] == "-"]
    return launched_tells(study), line


def mentioning(word, cases):
    """In the first system's texts."""
    return lambda case, second: f"Answer {case} {f'w{case}' if second or case > cases else word}"


@pytest.mark.parametrize(
    ("systems", "cases", "kinds"),
    [
        (("baseline", "scaffold"), 1, []),
        (("claude", "gemini"), 1, ["model_name"]),
        (("concise", "plain"), 12, ["phrase"]),
    ],
)
def test_a_word_that_is_also_a_systems_name_does_not_say_whether_that_system_wrote_it(
    db, systems, cases, kinds
):
    text = mentioning(systems[0].title(), cases)
    own, others = (
        told(launched_study(cases=12, systems=names, text=text)) for names in permutations(systems)
    )
    assert own == others
    assert [tell["kind"] for tell in own[0]] == kinds


def test_a_system_that_uses_its_own_name_is_reported_once_the_study_is_unblinded(by, coordinator):
    study, raters = make_study(systems=("baseline", "scaffold"), text=mentioning("baseline", 2))
    for rater in raters:
        rater.rate(judge=lambda texts: answers())
    close(study, by=by)
    unblind(study, by=by, override="A test.")
    for page in ("results", "report"):
        assert "system name (2 outputs)" in coordinator.get(f"/studies/{study.slug}/{page}").text
    assert failures(bundled(study)) == {}


def test_the_count_of_a_size_does_not_say_whose_name_comes_first(by, tmp_path):
    """One system's images are all large. The other's are small, but for one."""

    def counts(large, small):
        sides = {large: [64] * 4, small: [16, 16, 16, 32]}
        rows = [
            {
                "case_id": f"c{n}",
                "prompt": f"Draw {n}.",
                "system": name,
                "output": ("png", picture(n, (side, side))),
            }
            for name in sides
            for n, side in enumerate(sides[name])
        ]
        (folder := tmp_path / large).mkdir()
        study = media_draft(folder, rows, slug=f"large-{large}")
        launch(study, by=by)
        return {tell["kind"]: tell["outputs"] for tell in launched_tells(study)}

    assert counts("a", "b")["size"] == counts("b", "a")["size"] == 4


def test_a_tell_that_only_just_passes_its_test_is_found_under_all_namings_of_three_systems_or_none():
    """Anyone can run the search, with the study's seed, on the texts that they have rated."""
    chance, words = Random(0), [f"w{rank}" for rank in range(300)]
    cases = [
        [chance.choices(words, k=chance.randint(20, 40) + more) for more in (6, 0, 0)] for _ in range(20)
    ]

    def kinds(names):
        rows = [
            OutputRow(f"c{number:02}", name, " ".join(text))
            for number, texts in enumerate(cases)
            for name, text in zip(names, texts, strict=True)
        ]
        return frozenset(tell.kind for tell in find_tells(rows, seed=1))

    assert len(set(map(kinds, permutations(("s1", "s2", "s3"))))) == 1
