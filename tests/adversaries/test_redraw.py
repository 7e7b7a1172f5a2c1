"""redraw keeps to its budget, and its floor is high and true."""

import math

import numpy as np
import pytest
from drifbench.adversaries.redraw import Redraw
from playing import unrolled
from scipy import stats


@pytest.mark.parametrize(("d", "delta"), [(1, 1e-3), (4, 1e-4), (16, 1e-3), (3, 0.05), (1, 0.25)])
def test_it_spends_nearly_all_its_budget_and_no_more(d, delta):
    adversary = Redraw(d, delta)
    stream = unrolled(adversary, 50 * adversary.period)
    assert 0.7 * delta < stream.delta.mean() <= delta
    assert 0 <= stream.target.min() <= stream.target.max() <= 1


@pytest.mark.parametrize("d", [1, 4, 16])
@pytest.mark.parametrize("delta", [1e-4, 1e-6])
def test_its_floor_is_near_the_limit(d, delta):
    assert 0.55 < Redraw(d, delta).floor() / math.sqrt(d * delta) < 0.63


@pytest.mark.parametrize(("d", "delta"), [(1, 1e-2), (4, 1e-3)])
def test_a_learner_that_is_told_every_old_threshold_errs_just_above_the_floor(d, delta):
    """It bisects what the turn's points leave of the range of the draw, folded or not as it is told."""
    adversary, rng = Redraw(d, delta), np.random.default_rng(0)
    turn, half, turns = adversary.turn, adversary.width / 2, 3000
    stream = unrolled(adversary, turn * turns)
    old, new = stream.target[:-turn:turn], stream.target[turn::turn]
    # Where a folded draw could land too, it was one with probability ½.
    overhang = np.where(old < 0.5, half - old, old + half - 1)
    folded = (
        (np.minimum(new, 1 - new) < overhang) & ((new < 0.5) == (old < 0.5)) & (rng.random(old.shape) < 0.5)
    )
    low = np.where(folded, np.where(old < 0.5, 0, 1 - overhang), np.maximum(old - half, 0))
    high = np.where(folded, np.where(old < 0.5, overhang, 1), np.minimum(old + half, 1))
    risks, rows = np.zeros(len(old)), np.arange(len(old))
    for step in range(turn):
        risks += (old != new).all(axis=1) * abs((low + high) / 2 - new).mean(axis=1) / turn
        copy, position = stream.xs[turn + step :: turn].T
        at, one = (rows, copy.astype(int)), stream.ys[turn + step :: turn] == 1
        low[at] = np.where(one, np.maximum(low[at], position), low[at])
        high[at] = np.where(one, high[at], np.minimum(high[at], position))
    assert adversary.floor() < risks.mean() - 2 * stats.sem(risks) < 1.15 * adversary.floor()
