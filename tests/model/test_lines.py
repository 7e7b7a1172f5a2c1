"""A target given in straight pieces makes the same stream as one given step by step."""

import math

import numpy as np
import pytest
from drifbench.adversaries._motion import Walk
from drifbench.adversaries.random_drift import RandomDrift
from playing import Scripted, unrolled

from drifbench import Block
from drifbench.concepts import Interval, Lines, Thresholds
from drifbench.errors import RuleError


def assert_same(one, other):
    for column in ("xs", "ys", "best"):
        np.testing.assert_array_equal(getattr(one, column), getattr(other, column))
    for column in ("gamma", "delta", "target"):
        np.testing.assert_allclose(getattr(one, column), getattr(other, column), atol=1e-11)


@pytest.mark.parametrize(
    "adversary",
    [RandomDrift(64, 2e-3), RandomDrift(16, 0.02, run=math.inf), RandomDrift(20, 0, run=30, noise=0.1)],
)
def test_random_drift_is_the_same_walk_in_lines(adversary, monkeypatch):
    assert isinstance(next(adversary.blocks(np.random.default_rng(0))).target, Lines)
    in_lines = unrolled(adversary, 6000, chunk_steps=700)
    monkeypatch.setattr(Walk, "suits_lines", lambda *_: False)
    assert_same(in_lines, unrolled(adversary, 6000))


@pytest.mark.parametrize(
    ("concepts", "last_speed", "more"),
    [
        (Thresholds(2), 0.001, {}),
        (Thresholds(2), 0.1, {}),  # it leaves [0, 1], where moving costs nothing
        (Thresholds(2), 0.001, {"mass": [0.9, 0.1]}),
        (Interval(), 0.001, {}),
    ],
)
def test_lines_with_jumps_equal_their_steps(concepts, last_speed, more):
    lines = Lines(
        [0, 0, 0, 1, 1], [0, 10, 11, 0, 30], [0.1, 0.5, 0.2, 0.9, 0.6], [0.01, 1, 0, -0.002, last_speed]
    )
    t = np.arange(50)
    spelt_out = np.column_stack(
        (
            np.select([t < 10, t == 10], [0.1 + 0.01 * t, 0.5], 0.2),
            np.where(t < 30, 0.9 - 0.002 * t, 0.6 + last_speed * (t - 30)),
        )
    )
    blocks = [Block(lines, steps=50, **more)], [Block(spelt_out, **more)]
    assert_same(*(unrolled(Scripted(concepts, 2 * one), 100) for one in blocks))


@pytest.mark.parametrize(
    ("numbers", "times"),
    [([], []), ([0], [1]), ([1], [0]), ([0, 0], [0, 0]), ([0, 0, 0], [0, 5, 3]), ([0], [0, 1])],
)
def test_pieces_out_of_order_are_refused(numbers, times):
    with pytest.raises(RuleError, match="Lines needs"):
        Lines(numbers, times, np.zeros(len(times)), np.zeros(len(times)))
