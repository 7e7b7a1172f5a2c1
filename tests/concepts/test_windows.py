"""The compiled windows price labels exactly as trying every concept does."""

import brute_force
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playing import generated

from drifbench import UNLABELLED, bounce
from drifbench.concepts import Interval, Table, ThresholdHistory, Thresholds
from drifbench.concepts.table import NEVER


def priced(window, xs, ys, cuts):
    pieces = zip(np.split(xs, cuts), np.split(ys, cuts), strict=True)
    return np.concatenate([window.advance(*piece, True) for piece in pieces], axis=1)


@generated
@given(brute_force.samples(), st.none() | st.integers(1, 30), st.lists(st.integers(0, 80), max_size=6))
def test_costs_equal_brute_force_wherever_chunks_end(sample, size, cuts):
    concepts, xs, ys = sample
    found = priced(concepts.window(size), xs, ys, sorted(cuts))
    np.testing.assert_array_equal(found, np.minimum(brute_force.costs(concepts, xs, ys, size), NEVER))


@pytest.mark.parametrize("concepts", [Thresholds(1), Interval()], ids=repr)
@pytest.mark.parametrize("size", [None, 700])
@pytest.mark.parametrize("power", [1, 200], ids=["spread", "crowded"])
def test_costs_survive_the_growth_of_the_trees(concepts, size, power):
    rng = np.random.default_rng(0)
    places, ys = rng.choice(rng.random(3000) ** power, 2500), rng.integers(2, size=2500)
    xs = np.ascontiguousarray(np.column_stack((0 * places, places))[:, -concepts.width :])
    found = priced(concepts.window(size), xs, ys, [100, 1000])
    for t in range(1, len(ys), 7):
        held = slice(0 if size is None else max(t - size, 0), t)
        distinct, ranks = np.unique(np.append(places[held], places[t]), return_inverse=True)
        # Labelling the first i distinct points 1 instead of 0 adds sums[i] disagreements.
        sums = np.append(0, np.bincount(ranks[:-1], 1 - 2 * ys[held], len(distinct)).cumsum())
        before, after = np.split(sums, [ranks[-1] + 1])
        least = [before.min(), after.min()]
        if isinstance(concepts, Interval):
            beside = min((side - np.maximum.accumulate(side)).min() for side in (before, after))
            least = [beside, after.min() - before.max()]
        assert found[:, t].tolist() == [ys[held].sum() + cost for cost in least]


@pytest.mark.parametrize(
    ("concepts", "point"),
    [
        (Thresholds(2), [2, 0.5]),
        (Thresholds(2), [0, np.nan]),
        (Thresholds(2), [0.5]),
        (Interval(), [np.nan]),
        (Interval(), [0, 0.5]),
        (Table(["01", "10"]), [2]),
        (Table(["01", "10"]), [0.5]),
        (Table(["01", "10"]), [np.nan]),
    ],
)
def test_a_point_outside_the_domain_is_refused(concepts, point):
    for window in (concepts.window(3), concepts.oriented_window(3, 1)):
        with pytest.raises(ValueError, match="a point of"):
            window.advance(np.array([point], float), np.array([1]), True)


@pytest.mark.parametrize(
    "positions",
    [lambda u: u, lambda u: u**40, lambda u: np.floor(1500 * u) / 1500, lambda u: 3 * u - 1],
    ids=["spread", "crowded", "repeating", "beyond the unit interval"],
)
@pytest.mark.parametrize("noise", [0, 0.3, 0.5])
def test_a_history_that_lets_examples_wait_predicts_as_the_window_does(positions, noise):
    rng, steps = np.random.default_rng(0), 60_000
    uniform = rng.random(steps)
    xs = np.column_stack((rng.integers(3, size=steps), positions(uniform)))
    ys = (uniform < bounce(np.arange(steps) / 25_000)) ^ (rng.random(steps) < noise)
    ys = np.where(rng.random(steps) < 0.1, UNLABELLED, ys)
    history, found = ThresholdHistory(3), []
    for rows in np.split(np.arange(steps), np.sort(rng.integers(steps, size=30))):
        history.advance(xs[:5], ys[:5], False)
        found.extend(history.advance(xs[rows], ys[rows], True))
    c0, c1 = Thresholds(3).window(None).advance(xs, ys, True)
    assert history.plain is None
    np.testing.assert_array_equal(found, c1 < c0)


def test_a_history_of_repeating_points_stays_small():
    rng, history = np.random.default_rng(0), ThresholdHistory(1)
    for _ in range(200):
        positions = rng.integers(1500, size=2000) / 1500
        history.advance(
            np.column_stack((0 * positions, positions)), (positions < rng.random()).astype(int), True
        )
    assert len(history.lists.links) < 100_000
