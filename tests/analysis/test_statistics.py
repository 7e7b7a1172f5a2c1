import numpy as np
import pytest
from fabricated import noise
from scipy import stats

from drifbench.analysis import statistics


def test_intervals_and_tests_are_students():
    values = np.random.default_rng(0).normal(0.3, 1, (3, 12))
    values[1, 5:] = np.nan
    found = statistics.estimate(values.ravel(), np.arange(3).repeat(12), 3)
    for group, row in enumerate(values):
        test = stats.ttest_1samp(row[~np.isnan(row)], 0)
        assert found.p_value()[group] == pytest.approx(test.pvalue)
        assert (found.mean + found.half_width())[group] == pytest.approx(test.confidence_interval().high)


def test_one_seed_has_no_interval_and_none_no_mean():
    found = statistics.estimate(np.array([0.5]), np.array([0]), 2)
    assert found.mean[0] == 0.5 and np.isnan(found.mean[1])
    assert np.isnan(found.half_width()).all() and found.p_value().tolist() == [1, 1]


def test_pairs_are_tested_on_their_common_seeds():
    errors = 1000 + np.random.default_rng(1).normal(0, 1e-3, (15, 3))
    errors[:4, 0] = errors[12:, 2] = np.nan
    difference, _ = statistics.paired(errors)
    for i, j in [(0, 1), (0, 2), (2, 1)]:
        test = stats.ttest_rel(errors[:, i], errors[:, j], nan_policy="omit")
        assert difference.p_value()[i, j] == pytest.approx(test.pvalue, rel=1e-6)
        assert np.sign(difference.mean[i, j]) == np.sign(test.statistic)


def test_a_combination_of_two_is_welchs_test():
    first, second = noise(2, 6, size=0.3), noise(3, 17)
    parts = statistics.estimate(np.concatenate([first, second]), np.repeat([0, 1], [6, 17]), 2)
    found = statistics.combined(parts, np.array([1.0, -1.0]), np.array([0, 0]), 1)
    test = stats.ttest_ind(first, second, equal_var=False)
    assert (found.p_value()[0], found.seeds[0] - 1) == pytest.approx((test.pvalue, test.df))


def test_holm_steps_down_and_stops_at_the_first_that_stands():
    assert statistics.holm(np.array([0.04, 0.01, 0.02])).tolist() == [True, True, True]
    assert statistics.holm(np.array([0.04, 0.01, 0.03])).tolist() == [False, True, False]


def ranked(*columns):
    """Each rank, with ? if it is untested."""
    ranking = statistics.ranks(np.array(columns, float).T)
    return " ".join(f"{rank}?" if untested else str(rank) for rank, untested in zip(*ranking, strict=True))


def test_a_rank_needs_significance_and_the_margin():
    shared = noise(4, 20, size=0.2)
    assert ranked(shared, 1.01 * shared, 1.05 * shared, 1.5 * shared) == "1 1 3 4"
    assert ranked([1, 1.2, 0.8] * 2, [1.4, 0.9, 1.1] * 2) == "1 1"


def test_where_no_test_can_tell_the_means_decide_and_say_so():
    assert ranked([0.10], [0.49]) == "1? 2?"
    assert ranked([0.3, 0.35, 0.4], [0.5, 1.7, 5]) == "1? 2?"
    assert ranked([1] * 6, [1, 1, 1, 1, 1, 30]) == "1? 2?"


def test_a_wide_spread_or_a_lack_of_seeds_earns_no_rank():
    absent = [np.nan] * 5
    assert ranked([1] * 5, [1.1] * 5, [3, -1, 2, 0, 2]) == "1 2 2"
    assert ranked([1] * 10, [0.9, 1.3, 1, 1.2, 1.1, *absent]) == "1? 2?"
    assert ranked([1] * 5 + absent, absent + [3] * 5) == "1? 2?"
