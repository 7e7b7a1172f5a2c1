import numpy as np
import pytest
from fabricated import DRIFTS, FAILED, MISSING, ONE, SWEEP, noise, store
from scipy import stats

import drifbench


def test_the_exponent_is_the_least_squares_slope():
    errors = DRIFTS**0.4 * [[1], [1.2], [0.9]] * noise(0, 3, 10)
    fit = store({"a": errors}, SWEEP).rates().iloc[0]
    assert fit.exponent == pytest.approx(stats.linregress(np.log(DRIFTS[:, 0]), np.log(errors.mean(1))).slope)
    assert (fit.family, fit.optimal, fit.flag) == ("random-drift(d=4, delta=*)", 0.5, "")


def test_intervals_cover_the_true_exponent():
    count, spreads = 400, np.array([[0.05], [0.1], [0.3]])
    errors = {f"n{i}": (DRIFTS**0.5 * noise(i, 20, 3, 10, size=spreads)).reshape(-1, 10) for i in range(20)}
    fits = store(errors, SWEEP.replace("(", f"(run={list(range(1, 21))}, ")).rates()
    assert len(fits) == count
    covered = ((fits["low"] < 0.5) & (fits["high"] > 0.5)).mean()
    assert covered == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / count))


def test_a_family_keeps_its_other_parameters_and_the_ratio_of_its_drifts():
    scenarios = [
        SWEEP,
        "random-drift(run=1)",
        "random-drift(gamma=1e-4, delta=1e-4)",
        "random-drift(delta=0)",
    ]
    scenarios += [f"random-drift(gamma={x / 3}, delta={x})" for x in (1e-3, 7e-4, 1e-4)]
    fits = store({"a": [0.1]}, scenarios).rates()
    assert fits["points"].tolist() == [3, 1, 1, 3]
    assert fits["family"][3] == "random-drift(d=4, gamma=0.333*delta, delta=*)"


def test_against_d():
    results = store({"a": 0.01 * np.sqrt([[1], [4], [16]])}, "theorem10(d=[1, 4, 16])")
    fit = results.rates("d").iloc[0]
    assert (fit.family, fit.exponent) == ("theorem10(d=*, delta=1e-4)", pytest.approx(0.5))
    assert np.isnan(fit.low)
    with pytest.raises(drifbench.InputError, match="drift or d"):
        results.rates("steps")


@pytest.mark.parametrize(
    ("flag", "first", "options"),
    [
        ("saturated", [0.25, 0.25], {}),
        ("zero errors", [0, 0], {}),
        ("failed", [0.1, FAILED], {}),
        ("missing", [MISSING, MISSING], {}),
        ("too few points", [0.1, 0.1], {"absent": [(0, 0)]}),
        ("short horizon", [0.1, 0.1], {"steps": 2000}),
        ("mixed horizons", [0.1, 0.1], {"scenarios": "saved-up(delta=[1e-3, 1e-4, 1e-5])"}),
    ],
)
def test_a_doubtful_fit_has_a_flag_and_no_exponent(flag, first, options):
    fit = store({"a": [first, [0.03, 0.03], [0.01, 0.01]]}, **{"scenarios": SWEEP} | options).rates().iloc[0]
    assert fit.flag == flag
    assert np.isnan([fit.exponent, fit.low, fit.high]).all()


def test_a_fit_does_not_mix_versions_of_a_learner():
    store({"a": DRIFTS**0.5}, SWEEP)
    store({"a": [0.1]}, ONE, version=1)
    assert drifbench.load(all=True).rates()["flag"].tolist() == ["stale"]


def test_under_a_sweep_a_window_has_a_half_and_full_history_nothing():
    fits = drifbench.run(
        learners=["windowed-erm", "full-history"],
        only=True,
        adversaries="random-drift(delta=[1e-3, 3e-4, 1e-4], run=inf)",
        seeds=4,
        steps=30_000,
        inline=True,
    ).rates()
    assert fits["exponent"][0] == pytest.approx(0.5, abs=0.05)
    assert fits["flag"].tolist() == ["", "saturated"]


def test_the_paper_suite_has_one_horizon_for_each_family_and_nothing_short():
    from drifbench.analysis.rates import HORIZONS, family
    from drifbench.plan import plan, suite

    horizons = {}
    for one in plan.make(suite.read("paper"), [], False, [], None, None).record().scenarios:
        assert not one.short
        assert 1 / HORIZONS < one.steps / horizons.setdefault(family(one, "drift"), one.steps) < HORIZONS
