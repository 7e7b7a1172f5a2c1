"""Ways to move a target, which several adversaries share."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Bools, Floats, kernel, step_ranges


def events(rng: Generator, count: int, probability: float) -> Bools:
    """Independent flags, each set with this probability. Rare ones cost almost nothing."""
    if probability > 0.05:
        return rng.random(count) < probability
    flags = np.zeros(count, np.bool_)
    if happen := rng.binomial(count, probability):
        flags[rng.choice(count, happen, replace=False, shuffle=False)] = True
    return flags


def phases(rng: Generator, width: int, period: int) -> Iterator[tuple[int, int, Floats]]:
    """Cuts an endless run of phases, each with `width` fresh fair bits, into pieces that suit a block.

    Yields a piece's length, how far into a phase it starts, and a row of bits for each phase that it touches.
    """
    bits = np.empty((0, width))
    for steps in step_ranges(width):
        offset = int(steps[0]) % period
        unfinished = bits[-1:] if offset else bits[:0]
        fresh = (offset + len(steps) - 1) // period + 1 - len(unfinished)
        bits = np.concatenate((unfinished, rng.random((fresh, width)) < 0.5))
        yield len(steps), offset, bits


def default_run(d: int, alpha: float) -> float:
    """How long to keep a direction: about as long as the best window."""
    return max(math.sqrt(d / alpha), 1) if alpha else math.inf


class Walk:
    """Points that start at random in [0, 1], bounce off its ends and pick a direction once in `run` steps."""

    def __init__(self, rng: Generator, width: int, run: float) -> None:
        self.rng, self.run = rng, run
        self.state = rng.random((2, width))  # positions, then directions: upwards from ½ on

    def take(self, speeds: Floats) -> Floats:
        """The positions at each of the next steps; speeds[t] takes them from step t to the one after."""
        positions = np.empty((len(speeds), self.state.shape[1]))
        reverse = events(self.rng, positions.size, 0.5 / self.run)  # half of fresh directions are the old one
        _walk(self.state, speeds, reverse.reshape(positions.shape), positions)
        return positions


@kernel
def _walk(state: Floats, speeds: Floats, reverse: Bools, positions: Floats) -> None:
    for first in range(0, len(speeds), 64):  # some rows at a time, which stay in the cache
        for i in range(state.shape[1]):
            position, direction = state[0, i], 1.0 if state[1, i] >= 0.5 else -1.0
            for t in range(np.uint64(first), np.uint64(min(first + 64, len(speeds)))):
                positions[t, i] = position
                direction *= 1 - 2 * reverse[t, i]
                position += direction * speeds[t]
                if abs(position - 0.5) >= 0.5 and not 0 <= position <= 1:  # the first test is quicker
                    position, direction = -position if position < 0 else 2 - position, -direction
            state[0, i], state[1, i] = position, direction
