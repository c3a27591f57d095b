import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from evaluations.core.stats import alpha as module
from evaluations.core.stats.alpha import Counts, disagreement, jackknife, point_estimate

LEVELS = ["nominal", "ordinal", "interval", "ratio"]
UNITS = st.lists(st.sampled_from([0, 0.5, 1, 2, 3, 7, 20, 1000]), min_size=1, max_size=5)
STUDIES = st.lists(st.lists(UNITS, min_size=1, max_size=3), min_size=1, max_size=8)


def counts_of(study):
    units = [(case, unit) for case, own in enumerate(study) for unit in own]
    rows = [(case, at, value) for at, (case, unit) in enumerate(units) for value in unit]
    case, unit, value = zip(*rows, strict=True)
    return Counts(np.array(case), np.array(unit), np.array(value, float))


def package_alpha(study, level):
    units = [list(unit) for case in study for unit in case]
    matrix = np.array([unit + [np.nan] * (5 - len(unit)) for unit in units], float).T
    return krippendorff.alpha(matrix, level_of_measurement=level)


def slow_interval(study, level):
    n, alpha = len(study), package_alpha(study, level)
    without = np.array([package_alpha(study[:at] + study[at + 1 :], level) for at in range(n)])
    error = np.sqrt((n - 1) / n * ((without - without.mean()) ** 2).sum())
    reach = stats.t.ppf(0.975, n - 1) * error / (1 - alpha**2)
    return np.tanh(np.arctanh(alpha) - reach), np.tanh(np.arctanh(alpha) + reach)


def fast_interval(study, level):
    counts = counts_of(study)
    sums = disagreement(counts, level)
    found = jackknife(counts.per_case, sums, sums.alpha(counts))
    return found.low, found.high


def noisy_study(cases, decimals):
    random = np.random.default_rng(3)
    table = random.uniform(2, 8, (cases, 2, 1)) + random.uniform(-2, 2, (cases, 2, 3))
    return table.round(decimals).tolist()


@pytest.mark.parametrize("level", LEVELS)
@given(study=STUDIES)
@pytest.mark.slow
def test_the_estimate_from_coincidences_equals_the_packages(level, study):
    counts = counts_of(study)
    assume(len(counts.domain) > 1)
    assert disagreement(counts, level).alpha(counts) == pytest.approx(package_alpha(study, level), abs=1e-9)


@pytest.mark.parametrize("level", LEVELS)
def test_subtracting_a_case_equals_recomputing_without_it(level):
    study = noisy_study(9, 0)
    study[0][0] = [0, 0, 5, 19]
    study[1] = [[3, 4]]
    assert fast_interval(study, level) == pytest.approx(slow_interval(study, level), abs=1e-9)


def test_the_ordinal_interval_is_exact_with_many_distinct_values():
    study = noisy_study(24, 4)
    assert len(counts_of(study).domain) > module.FEW_VALUES
    assert fast_interval(study, "ordinal") == pytest.approx(slow_interval(study, "ordinal"), abs=1e-9)


def test_the_term_left_out_of_large_continuous_studies_hardly_matters(monkeypatch):
    study = noisy_study(400, 4)
    exact = fast_interval(study, "ordinal")
    monkeypatch.setattr(module, "EXACT_RANK_WORK", 0)
    assert fast_interval(study, "ordinal") == pytest.approx(exact, abs=1e-4)


def test_blocks_give_the_same_interval_as_one_table(monkeypatch):
    monkeypatch.setattr(module, "CHUNK", 4)
    study = noisy_study(9, 0)
    assert fast_interval(study, "ordinal") == pytest.approx(slow_interval(study, "ordinal"), abs=1e-9)


def test_a_large_study_is_not_handed_to_the_package(monkeypatch):
    study = noisy_study(9, 0)
    wanted, counts = package_alpha(study, "ordinal"), counts_of(study)
    monkeypatch.setattr(module, "PACKAGE_LIMIT", 10)
    monkeypatch.delattr(krippendorff, "alpha")
    assert point_estimate(counts, "ordinal", disagreement(counts, "ordinal")) == pytest.approx(wanted)
