"""Ways to move a target, which several adversaries share."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Bools, Floats, Ints, kernel, step_ranges
from drifbench.concepts import Lines

RARE = 0.05


def events(rng: Generator, count: int, probability: float) -> Bools:
    """Independent flags, each set with this probability. Rare ones cost almost nothing."""
    if probability > RARE:
        return rng.random(count) < probability
    flags = np.zeros(count, np.bool_)
    flags[_rare_events(rng, count, probability)] = True
    return flags


def _rare_events(rng: Generator, count: int, probability: float) -> Ints:
    """The places of the flags that are set, in no order."""
    happen = rng.binomial(count, probability)
    return rng.choice(count, happen, replace=False, shuffle=False) if happen else np.zeros(0, np.int64)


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
        self.rng, self.width = rng, width
        self.reversal = 0.5 / run  # its chance at a step: half of the fresh directions are the old one
        self.positions, coins = rng.random((2, width))
        self.directions = np.copysign(1, coins - 0.5)

    def take(self, speeds: Floats) -> Floats:
        """The positions at each of the next steps; speeds[t] takes them from step t to the one after."""
        path = np.empty((len(speeds), self.width))
        reverse = events(self.rng, path.size, self.reversal).reshape(path.shape)
        _walk(self.positions, self.directions, speeds, reverse, path)
        return path

    def suits_lines(self, speed: float) -> bool:
        """Whether its points are so many, and turn so seldom, that `lines` is quicker than `take`."""
        return self.width >= 16 and self.reversal + speed <= RARE / 2

    def lines(self, lengths: list[int], speed: float) -> Lines:
        """To within rounding, what `take` would give for each of these lengths in turn."""
        reversals, steps = [], 0
        for length in lengths:
            reversals.append(steps * self.width + _rare_events(self.rng, length * self.width, self.reversal))
            steps += length
        times, points = np.divmod(np.concatenate(reversals), self.width)
        by_point = np.sort(points * steps + times)
        most = 3 * len(by_point) + self.width * (
            math.ceil(steps * speed) * 2 + 3
        )  # an end may take two pieces
        pieces = np.empty((most, 4))
        count = _trace(self.positions, self.directions, speed, steps, by_point, pieces)
        return Lines(*pieces[:count].T)


@kernel
def _bounced(position: float) -> float:
    return -position if position < 0 else 2 - position


@kernel
def _walk(positions: Floats, directions: Floats, speeds: Floats, reverse: Bools, path: Floats) -> None:
    for first in range(0, len(speeds), 64):  # some rows at a time, which stay in the cache
        for i in range(len(positions)):
            position, direction = positions[i], directions[i]
            for t in range(np.uint64(first), np.uint64(min(first + 64, len(speeds)))):
                path[t, i] = position
                direction *= 1 - 2 * reverse[t, i]
                position += direction * speeds[t]
                if abs(position - 0.5) >= 0.5 and not 0 <= position <= 1:  # the first test is quicker
                    position, direction = _bounced(position), -direction
            positions[i], directions[i] = position, direction


@kernel
def _trace(
    positions: Floats, directions: Floats, speed: float, steps: int, reversals: Ints, pieces: Floats
) -> int:
    """Fills `pieces` with rows for `Lines`, and counts them. A reversal is its point × steps + its time."""
    count = passed = 0
    for i in range(len(positions)):
        time, position, direction = 0, positions[i], directions[i]
        while time < steps:
            if passed < len(reversals) and reversals[passed] == i * steps + time:
                direction, passed = -direction, passed + 1
            pieces[count, 0], pieces[count, 1] = i, time
            pieces[count, 2], pieces[count, 3] = position, direction * speed
            count += 1
            # It goes straight on until its next reversal, or until the step that takes it over an end.
            length = (min(reversals[passed] - i * steps, steps) if passed < len(reversals) else steps) - time
            room = 1 - position if direction > 0 else position
            if room < speed * length:
                length = min(int(room / speed) + 1, length)
            time, position = time + length, position + direction * speed * length
            if not 0 <= position <= 1:
                position, direction = _bounced(position), -direction
        positions[i], directions[i] = position, direction
    return count
