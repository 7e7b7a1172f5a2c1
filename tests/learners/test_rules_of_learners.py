"""Each learner follows its stated rule, prediction for prediction, by either route."""

import math
from dataclasses import replace
from functools import partial

import brute_force
import numpy as np
import pytest
from drifbench.adversaries.agnostic_ramp import AgnosticRamp
from drifbench.adversaries.random_drift import RandomDrift
from drifbench.adversaries.rotating_halfspace import RotatingHalfspace
from drifbench.adversaries.shattered_reset import ShatteredReset
from drifbench.adversaries.table_hop import TableHop
from drifbench.adversaries.theorem9 import Theorem9
from drifbench.adversaries.theorem10 import Theorem10
from drifbench.adversaries.theorem12 import Theorem12
from drifbench.learners.coin import Coin
from drifbench.learners.conservative import Conservative
from drifbench.learners.constant import Constant
from drifbench.learners.exception_tracker import ExceptionTracker
from drifbench.learners.full_history import FullHistory
from drifbench.learners.last_value import LastValue
from drifbench.learners.majority import Majority
from drifbench.learners.perceptron import Perceptron
from drifbench.learners.previous_label import PreviousLabel
from drifbench.learners.windowed_erm import WindowedErm
from hypothesis import given
from hypothesis import strategies as st
from playing import generated, task_for, task_on, unrolled

from drifbench import UNLABELLED, NotApplicable, theory
from drifbench.concepts import Halfspaces, Interval, Thresholds, Unknown


@generated
@given(brute_force.samples(), st.none() | st.integers(1, 30))
def test_erm_equals_brute_force(sample, size):
    concepts, xs, ys = sample
    learner = FullHistory(task_on(concepts)) if size is None else WindowedErm(task_on(concepts), size)
    c0, c1 = brute_force.costs(concepts, xs, ys, size)
    np.testing.assert_array_equal(learner.play(xs, ys), c1 < c0)


@generated
@given(brute_force.samples(brute_force.WITH_SHORTCUT), st.integers(1, 30), st.integers(0, 4))
def test_the_tracker_equals_brute_force(sample, size, exceptions):
    concepts, xs, ys = sample
    c0, c1 = brute_force.costs(concepts, xs, ys, size)
    expected, overflow = c1 < c0, (c0 > exceptions) & (c1 > exceptions)
    nearest = ExceptionTracker(task_on(concepts), size, exceptions, overflow="nearest")
    np.testing.assert_array_equal(nearest.play(xs, ys), expected)
    expected[overflow] = task_on(concepts).rng.random(overflow.sum()) < 0.5
    np.testing.assert_array_equal(
        ExceptionTracker(task_on(concepts), size, exceptions).play(xs, ys), expected
    )


def last_values(xs, ys, points):
    seen, last = {}, 0
    for x, y in zip(map(tuple, xs.tolist()), ys, strict=True):
        yield seen.get(x, last)
        if x not in seen and len(seen) == points:
            seen.clear()
        seen[x] = last = y


@generated
@given(brute_force.samples(), st.sampled_from([1, 3, 1000]))
def test_last_value_equals_a_dictionary(sample, points):
    concepts, xs, ys = sample
    assert LastValue(task_on(concepts), points).play(xs, ys).tolist() == list(last_values(xs, ys, points))


def test_last_value_keeps_its_points_as_its_table_grows():
    rng = np.random.default_rng(0)
    xs, ys = rng.integers(60, size=(10_000, 2)) / 4, rng.integers(2, size=10_000)
    assert LastValue(task_on(Thresholds(1)), 2000).play(xs, ys).tolist() == list(last_values(xs, ys, 2000))


WINDOWS = [partial(WindowedErm, window=9), partial(ExceptionTracker, window=5, exceptions=0), FullHistory]
NOISY = RandomDrift(d=2, delta=0.01, noise=0.2)
WITH_REFERENCE = [
    Theorem9(2, 0.05),
    Theorem10(2, 0.05),
    Theorem12(2, 0.1),
    ShatteredReset(3, 0.2),
    AgnosticRamp(2, 0.02),
]
LEARNER_GAMES = [
    *[
        (learner, NOISY)
        for learner in (
            *WINDOWS,
            LastValue,
            PreviousLabel,
            Majority,
            Perceptron,
            Constant,
            Coin,
            Conservative,
        )
    ],
    *[(learner, RandomDrift(delta=0.01, noise=0.2, concepts="interval")) for learner in WINDOWS],
    *[(learner, TableHop(delta=0.05)) for learner in WINDOWS],
    (Conservative, RotatingHalfspace(delta=0.01)),
]
GAMES = [*LEARNER_GAMES, *[(adversary.reference, adversary) for adversary in WITH_REFERENCE]]


@pytest.mark.parametrize(("build", "adversary"), GAMES)
def test_predict_and_learn_equal_play_and_predicting_changes_nothing(build, adversary):
    stream, learner, predictions = unrolled(adversary, 300), build(task_for(adversary)), []
    points = list(map(tuple, stream.xs.tolist()))
    for t, x in enumerate(points):
        learner.predict(points[-t])
        predictions.append(learner.predict(x))
        learner.learn(x, int(stream.ys[t]))
    learner = build(task_for(adversary))
    pieces = [learner.play(stream.xs[rows], stream.ys[rows]) for rows in np.split(np.arange(300), [0, 1, 70])]
    assert np.concatenate(pieces).tolist() == predictions


@pytest.mark.parametrize(
    ("learner", "task"),
    [
        *[(learner, task_on(Halfspaces(3))) for learner in (WindowedErm, FullHistory, ExceptionTracker)],
        (Conservative, task_on(Interval())),
        *[(learner, task_on(Unknown(2))) for learner in (WindowedErm, FullHistory, Conservative)],
        (Perceptron, replace(task_on(Unknown(2)), classes=3)),
        (partial(Constant, value=2), task_on(Unknown(2))),
        (ExceptionTracker, task_on(Thresholds(4), setting="noisy")),
        (ExceptionTracker, task_on(Thresholds(4), delta=0.0)),
        (ExceptionTracker, task_on(Thresholds(4), delta=0.25)),
        (partial(WindowedErm, tuning="theorem14"), task_on(Thresholds(4))),
        (RandomDrift().reference, task_on(Thresholds(4))),
    ],
)
def test_a_learner_says_where_it_is_not_applicable(learner, task):
    with pytest.raises(NotApplicable):
        learner(task)


def test_only_a_theorems_own_learner_claims_its_bound():
    most, mean = (task_on(Thresholds(4), delta=1e-4, budget=budget) for budget in ("max", "average"))
    assert ExceptionTracker(most).guarantee == pytest.approx(75 * math.sqrt(16e-4))
    assert ExceptionTracker(mean).guarantee == pytest.approx(75 * math.cbrt(12e-4))
    assert ExceptionTracker(mean, tuning="theorem6").guarantee is None
    assert ExceptionTracker(most, window=400).guarantee is None
    agnostic = task_for(AgnosticRamp())
    assert WindowedErm(agnostic, tuning="theorem14").guarantee == theory.theorem14_bound(4, 1e-4)
    assert WindowedErm(agnostic).guarantee is None


@pytest.mark.parametrize(("build", "adversary"), LEARNER_GAMES)
def test_an_unlabelled_row_is_a_prediction_and_no_more(build, adversary):
    stream = unrolled(adversary, 400)
    ys = np.where(np.random.default_rng(0).random(400) < 0.4, UNLABELLED, stream.ys)
    learner, expected = build(task_for(adversary)), []
    for x, y in zip(map(tuple, stream.xs.tolist()), ys.tolist(), strict=True):
        expected.append(learner.predict(x))
        if y != UNLABELLED:
            learner.learn(x, y)
    learner = build(task_for(adversary))
    assert learner.takes_unlabelled
    pieces = [learner.play(stream.xs[rows], ys[rows]) for rows in np.split(np.arange(400), [0, 1, 70])]
    assert np.concatenate(pieces).tolist() == expected


def test_windows_are_tuned_for_the_drift_between_labels():
    at_once = task_on(Thresholds(4), delta=1e-4)
    late, seldom = replace(at_once, delay=50), replace(at_once, reveal=0.25)
    assert [WindowedErm(task).window.size for task in (at_once, late, seldom)] == [200, 200, 100]
    assert [ExceptionTracker(task).window.size for task in (at_once, late, seldom)] == [400, 400, 187]
    for task in (late, seldom):
        assert ExceptionTracker(task).guarantee is None
        assert Conservative(task).guarantee_from(0, 1000) is None


def test_last_value_tells_many_classes_and_missing_values_apart():
    rng = np.random.default_rng(0)
    codes, ys = rng.integers(30, size=(4000, 2)), rng.integers(1000, size=4000)
    xs = np.where(codes == 0, rng.choice([np.nan, -np.nan], codes.shape), codes)
    task = replace(task_on(Unknown(2)), classes=1000)
    assert LastValue(task).play(xs, ys).tolist() == list(last_values(codes, ys, 10**6))
