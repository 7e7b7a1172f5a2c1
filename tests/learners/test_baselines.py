import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from drifbench.adversaries.random_drift import RandomDrift
from drifbench.adversaries.rotating_halfspace import RotatingHalfspace
from drifbench.adversaries.saved_up import SavedUp
from drifbench.adversaries.theorem10 import Theorem10
from drifbench.adversaries.theorem12 import Theorem12
from drifbench.learners.coin import Coin
from drifbench.learners.conservative import Conservative
from drifbench.learners.constant import Constant
from drifbench.learners.majority import Majority
from drifbench.learners.perceptron import Perceptron
from drifbench.learners.previous_label import PreviousLabel
from playing import assert_mean, errors, task_for, task_on, unrolled
from river import dummy, linear_model
from scipy import stats

from drifbench.concepts import Halfspaces, Thresholds, Unknown


@pytest.mark.parametrize(
    ("ours", "theirs", "classes"),
    [
        *[(PreviousLabel, dummy.NoChangeClassifier, classes) for classes in (2, 40)],
        *[(Majority, dummy.PriorClassifier, classes) for classes in (2, 40)],
        (Perceptron, linear_model.Perceptron, 2),
    ],
)
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("width", [1, 9])
def test_baselines_predict_as_river_does_on_recorded_data(ours, theirs, classes, first, width):
    rng = np.random.default_rng(width)
    xs = rng.integers(-2, 3, (600, width)) / 2  # coarse, so that ties are many
    xs[rng.random(xs.shape) < 0.1] = math.nan
    ys = rng.integers(classes, size=600)
    ys[:2] = first, 1 - first
    model, expected = theirs(), []
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        present = {place: value for place, value in enumerate(x) if not math.isnan(value)}
        expected.append(int(model.predict_one(present) or 0))
        model.learn_one(present, bool(y) if classes == 2 else y)
    learner = ours(replace(task_on(Unknown(width)), classes=classes))
    assert [*learner.play(xs[:9], ys[:9]), *learner.play(xs[9:], ys[9:])] == expected


def test_a_coin_and_a_constant_play_many_classes():
    task, xs, ys = replace(task_on(Unknown(1)), classes=5), np.zeros((5000, 1)), np.zeros(5000)
    assert stats.chisquare(np.bincount(Coin(task).play(xs, ys), minlength=5)).pvalue > 1e-3
    assert set(Constant(task, value=4).play(xs, ys)) == {4}


def test_without_an_intercept_the_perceptron_stays_through_the_origin():
    task, xs, ys = task_on(Halfspaces(1)), [[1.0], [-0.5]], [1, 1]
    assert Perceptron(task).play(xs, ys).tolist() == [False, True]
    assert Perceptron(task, intercept=False).play(xs, ys).tolist() == [False, False]


def test_a_coin_errs_half_the_time():
    assert_mean(errors(Coin, RandomDrift(), 20_000, 12), 0.5, resolution=0.02)


def test_constants_on_theorem10():
    zeros, ones = (errors(partial(Constant, value=y), Theorem10(), 100_000, 20) for y in (0, 1))
    assert_mean(zeros / 0.02, 0.25)
    np.testing.assert_allclose(zeros + ones, 1)


@pytest.mark.parametrize("delta", [1e-4, 1e-5])
def test_conservative_on_the_circle(delta):
    found = errors(Conservative, RotatingHalfspace(2, delta, math.inf), 200_000, 8)
    assert found.mean() == pytest.approx(math.sqrt(math.pi * delta / 2), rel=0.03)


def test_conservative_turns_as_little_as_reaches_the_point():
    adversary = RotatingHalfspace(5, 0.01)
    stream, learner = unrolled(adversary, 300), Conservative(task_for(adversary))
    for x, y in zip(stream.xs, stream.ys, strict=True):
        before, wrong = learner.concept.copy(), learner.predict(x) != y
        learner.learn(x, y)
        if not wrong:
            assert (learner.concept == before).all()
        elif before.any():
            assert learner.concept @ x == pytest.approx(0, abs=1e-12)
            assert learner.concept @ before == pytest.approx(math.sqrt(1 - (before @ x) ** 2))


def test_conservative_recovers_from_a_point_straight_along_its_normal():
    predictions = Conservative(task_on(Halfspaces(2))).play([[1, 0]] * 5, [1, 0, 0, 1, 1])
    assert predictions.tolist() == [False, True, False, False, True]


def test_conservative_moves_a_threshold_just_to_each_point_that_it_gets_wrong():
    xs = [[0, 0.75], [0, 0.75], [0, np.nextafter(0.75, 1)], [1, 0.25], [1, 0.25], [1, np.nextafter(0.25, 0)]]
    predictions = Conservative(task_on(Thresholds(2))).play(xs, [1, 1, 0, 0, 0, 1])
    assert predictions.tolist() == [False, True, False, True, False, True]


@pytest.mark.parametrize(
    ("adversary", "ratio"),
    [
        (RandomDrift(delta=1e-3, run=math.inf), math.sqrt(2)),
        (SavedUp(delta=1e-3), math.sqrt(2 / 0.9)),  # the unscored tenth may be saved up
        (Theorem12(gamma=1e-3), None),
    ],
)
def test_conservative_keeps_its_guarantee(adversary, ratio):
    first, steps = (80, adversary.episode) if adversary.episode else (5000, 50_000)
    bound = Conservative(task_for(adversary)).guarantee_from(first, steps)
    assert errors(Conservative, adversary, 50_000, 4).max() < bound < 0.1
    if ratio:
        assert bound / math.sqrt(4e-3) == pytest.approx(ratio, rel=0.005)


@pytest.mark.parametrize("budget", ["max", "average"])
@pytest.mark.parametrize(("first", "steps"), [(0, 1), (0, 300), (30, 300), (299, 300), (300, 3000)])
def test_the_guarantee_covers_the_worst_case_of_its_recursion(budget, first, steps):
    """The expected error e becomes at most e − e²/2d, plus the drift; savings are best spent at `first`."""
    error, scored = 1.0, []
    for step in range(steps):
        if step >= first:
            scored.append(error)
        drift = 1e-3 if budget == "max" or step >= first else 1e-3 * first * (step + 1 == first)
        error = min(error - error**2 / 4 + drift, 1)
    task = task_on(Thresholds(2), gamma=1e-3, delta=5e-4, budget=budget)
    assert np.mean(scored) <= Conservative(task).guarantee_from(first, steps)


def test_conservative_promises_nothing_under_noise_or_on_halfspaces():
    for task in (task_on(Thresholds(2), setting="noisy"), task_on(Halfspaces(2))):
        assert Conservative(task).guarantee_from(100, 1000) is None
