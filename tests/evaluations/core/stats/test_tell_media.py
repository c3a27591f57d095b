import numpy as np

from evaluations.core.records import OutputRow
from evaluations.core.stats.tell_media import media_tells
from evaluations.core.stats.tells import sample_of


def tells_of(type, facts_of, cases=30, systems="abc", seed=0):
    random = np.random.default_rng(seed)
    sample = sample_of([OutputRow(f"c{n}", s, "") for n in range(cases) for s in systems], seed)
    facts = [facts_of(row.system == "b", int(row.case_id[1:]), random) for row in sample.outputs]
    return {(tell.kind, tell.system) for tell in media_tells(type, sample, facts)}


def speech(odd, case, random, **changes):
    facts = {"seconds": 2 + case % 5 + random.normal(0, 0.3), "sample_rate": 16000, "channels": 1}
    facts |= {"bandwidth": random.normal(7000, 700), "loudness": random.normal(-24, 2)}
    facts |= {"leading_silence": random.uniform(0.01, 0.06), "trailing_silence": 0.2}
    return facts | {name: facts[name] + change for name, change in changes.items() if odd}


def test_each_planted_difference_is_found_in_its_system_and_no_other_kind():
    planted = {
        "duration": {"seconds": 1},
        "sample_rate": {"sample_rate": 6050},
        "channels": {"channels": 1},
        "bandwidth": {"bandwidth": -3000},
        "loudness": {"loudness": 4},
        "leading_silence": {"leading_silence": 0.03},
        "trailing_silence": {"trailing_silence": 0.3},
    }
    for kind, change in planted.items():
        tells = tells_of("audio", lambda *given, change=change: speech(*given, **change))
        assert (kind, "b") in tells and {each for each, _ in tells} == {kind}
    for kind, size in {
        "size": (1024, 1024, 0),
        "aspect": (512, 384, 0),
        "byte_length": (512, 512, -120),
    }.items():

        def image(odd, case, random, size=size):
            width, height, more = size if odd else (512, 512, 0)
            return {"width": width, "height": height, "bytes": 1000 * (more + random.normal(400, 40))}

        assert [each for each, _ in tells_of("image", image, systems="ab")] == [kind]


def test_a_setting_shows_in_two_cases_and_a_louder_voice_in_five():
    assert tells_of("audio", lambda *given: speech(*given, sample_rate=6050), 2) == {("sample_rate", "b")}
    assert ("loudness", "b") in tells_of("audio", lambda *given: speech(*given, loudness=12), 5)


def test_systems_that_are_alike_seldom_raise_an_alarm():
    assert sum(bool(tells_of("audio", speech, 12, seed=seed)) for seed in range(60)) <= 6
