import pytest

from evaluations.analysis.closing import close
from evaluations.analysis.results import results_json
from runs.studies.unblinding import unblind
from tests.builders import PAIRWISE, RUBRIC, make_study

GUESSES = {"sample": 16, "descriptions": {"old": "The usual way", "new": "A trial"}}


def guess_all(rater, choose):
    url, given = f"/api/v1/studies/{rater.study.slug}/guesses", 0
    while (response := rater.api.get(url)).status_code == 200:
        step = response.json()
        assert step["choices"] == ["A trial", "The usual way"]
        for _ in range(2):
            body = {"choice": choose(step["outputs"][0]["text"])}
            assert rater.api.put(f"{url}/{step['step']}", body, "application/json").status_code == 204
        given += 1
    return given


def test_guessing_starts_after_the_last_rating_and_ends_with_the_sample(by):
    rater = make_study(cases=10, guesses=GUESSES)[1][0]
    rater.rate(19)
    assert guess_all(rater, lambda text: None) == 0
    rater.rate()
    assert guess_all(rater, lambda text: None) == 16 == rater.seat.guesses.count()


@pytest.mark.parametrize("rubric", [RUBRIC, PAIRWISE], ids=["rubric", "pairwise"])
@pytest.mark.parametrize(
    ("choose", "index", "verdict"),
    [
        (lambda text: "A trial" if text.endswith("1") else "The usual way", 1, "broken"),
        (lambda text: None, 0, "held"),
    ],
    ids=["knowing", "clueless"],
)
@pytest.mark.slow
def test_results_say_whether_the_blind_held(by, rubric, choose, index, verdict):
    study, raters = make_study(cases=10, guesses=GUESSES, rubric=rubric)
    for rater in raters:
        rater.rate()
        guess_all(rater, choose)
    close(study, by=by)
    unblind(study, by=by)
    blinding = results_json(study)["blinding"]
    assert (blinding["index"], blinding["verdict"]) == (pytest.approx(index), verdict)


@pytest.mark.slow
def test_the_coordinator_is_not_told_to_close_while_guesses_are_outstanding(coordinator):
    study, raters = make_study(guesses=GUESSES)
    for rater in raters:
        rater.rate()
    guess_all(raters[0], lambda text: None)
    assert "2 raters still have sources to guess" in coordinator.get(f"/studies/{study.slug}").text
    for rater in raters[1:]:
        guess_all(rater, lambda text: None)
    assert "Next: close the study" in coordinator.get(f"/studies/{study.slug}").text
