"""`linear-tracker` is the filter that it says it is, and plays any task."""

import math

import numpy as np
import pytest
from drifbench.adversaries.rotating_halfspace import RotatingHalfspace
from drifbench.learners import _linear_filters as constants
from drifbench.learners.linear_tracker import LinearTracker
from playing import errors
from scipy.stats import norm

from drifbench import UNLABELLED, Task
from drifbench.concepts import Halfspaces, Unknown


def tracker(concepts, classes=2, nominal=()):
    return LinearTracker(Task(concepts, np.nan, np.nan, "max", "unknown", None, classes, (), dict(nominal)))


def late_error(xs, ys, **task):
    return np.mean((tracker(Unknown(xs.shape[1]), **task).play(xs, ys) != ys)[len(ys) // 2 :])


def plain_soft_filter(xs, ys, drift, diagonal):
    """The mean of one filter, with ordinary matrices."""
    identity = np.eye(xs.shape[1])
    mean, covariance, flip = np.zeros(len(identity)), identity, constants.FIRST_FLIP
    for t, (x, sign) in enumerate(zip(xs, 2 * ys - 1, strict=True), 1):
        spread = covariance @ x
        variance = x @ spread + constants.SOFT_BLUR
        margin = round(sign * mean @ x / math.sqrt(variance) * constants.GRID) / constants.GRID
        likelihood = flip + (1 - 2 * flip) * norm.cdf(margin)
        slope = (1 - 2 * flip) * norm.pdf(margin) / likelihood
        narrowing = max(slope * (slope + margin), -constants.MOST_WIDENING) / variance
        mean = math.sqrt(1 - drift) * (mean + sign * slope / math.sqrt(variance) * spread)
        covariance = (1 - drift) * (covariance - narrowing * np.outer(spread, spread)) + drift * identity
        covariance = covariance * identity if diagonal else covariance
        flip += (flip * norm.sf(margin) / likelihood - flip) / (t + constants.FIRST_FLIP_STEPS)
    return mean


@pytest.mark.parametrize("width", [2, 5, 8, 101])
def test_the_bands_equal_ordinary_matrices(width):
    rng = np.random.default_rng(width)
    xs = rng.normal(size=(60, width))
    ys = (xs[:, 0] + rng.normal(size=60) / 2 > 0).astype(int)
    learner = tracker(Halfspaces(width))
    learner.play(xs, ys)
    means = learner.filters.means.reshape(-1, len(learner.filters.votes))
    expected = plain_soft_filter(xs, ys, constants.SOFT_DRIFTS[-2], diagonal=width > 100)
    np.testing.assert_allclose(means[:width, -2], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("d", "run", "noise"), [(2, None, 0), (16, None, 0), (16, math.inf, 0), (4, None, 0.1)]
)
def test_its_ratio_on_a_turning_halfspace(d, run, noise):
    ratios = errors(LinearTracker, RotatingHalfspace(d, 1e-4, run, noise), 40_000, 3) / math.sqrt(d * 1e-4)
    assert ratios.mean() < (0.75 if noise else 0.7)


def test_scales_and_offsets_change_nothing_and_wild_values_little():
    rng = np.random.default_rng(0)
    xs = rng.normal(size=(3000, 3))
    ys = (xs.sum(axis=1) > 0.5).astype(int)
    plain = late_error(xs, ys)
    assert plain < 0.01
    assert late_error(xs * [1e-200, 1, 1e200] + [0, 1e6, 0], ys) == pytest.approx(plain, abs=0.002)
    xs[1000] = [1e300, np.inf, -1e9]
    assert late_error(np.c_[xs, np.ones(3000), np.full(3000, np.nan)], ys) < 0.02


@pytest.mark.parametrize("idle", [0, 120], ids=["full", "diagonal"])
def test_many_classes_nominal_features_and_missing_values(idle):
    rng = np.random.default_rng(0)
    colour, switch, number = rng.integers(5, size=4000), rng.integers(2, size=4000), rng.normal(size=4000)
    ys = np.where(colour % 2, 0, np.where(switch, 1, 2 + (number > 0)))  # no order of the colours helps
    xs = np.c_[colour, switch, number, rng.normal(size=(4000, idle))]
    xs[:, :3][rng.random((4000, 3)) < 0.01] = np.nan
    assert late_error(xs, ys, classes=4, nominal={0: tuple("abcde"), 1: ("off", "on")}) < (
        0.12 if idle else 0.03
    )


def test_unlabelled_rows_and_cuts_change_nothing():
    rng = np.random.default_rng(0)
    xs, ys = rng.normal(size=(200, 3)), rng.integers(3, size=200)
    labelled = rng.random(200) < 0.5
    stepwise, expected = tracker(Unknown(3), 3), []
    for x, y, told in zip(map(tuple, xs), ys, labelled, strict=True):
        expected.append(stepwise.predict(x))
        if told:
            stepwise.learn(x, y)
    learner, told = tracker(Unknown(3), 3), np.where(labelled, ys, UNLABELLED)
    assert [*learner.play(xs[:70], told[:70]), *learner.play(xs[70:], told[70:])] == expected
    alone = tracker(Unknown(3), 3).play(xs[labelled], ys[labelled])
    assert alone.tolist() == np.array(expected)[labelled].tolist()
