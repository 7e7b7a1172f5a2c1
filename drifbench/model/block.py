"""Blocks: how an adversary states the target and the distribution over a stretch of steps."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from drifbench.errors import RuleError
from drifbench.model.cells import Cells
from drifbench.model.kernel import kernel
from drifbench.model.lines import Lines
from drifbench.model.types import Floats, Ints


def block_steps(width: int) -> int:
    """How many steps of `width` numbers each fit a processor's cache."""
    return max(64, min(16384, 131072 // width))


def step_ranges(width: int = 4) -> Iterator[Ints]:
    """The step numbers 0, 1, 2, … for ever, in pieces that suit a block of `width` numbers a step."""
    first, size = 0, 64  # small at first, so that a short trial does not pay for a long block
    while True:
        yield np.arange(first, first + size)
        first, size = first + size, min(8 * size, block_steps(width))


def as_rows(values: ArrayLike) -> Floats:
    """A table in the one layout that the kernels are compiled for."""
    rows = np.asarray(values, np.float64, order="C")
    if rows.ndim > 2:
        raise RuleError(f"a block's arrays have at most two axes, but one has shape {rows.shape}")
    if not rows.flags.writeable:
        rows = rows.copy()
    return rows if rows.ndim == 2 else rows.reshape(1, -1)


class _Timed:
    def __init__(self, times: ArrayLike, rows: ArrayLike) -> None:
        self.times: Ints = np.array(times, np.int64, ndmin=1)
        self.rows = as_rows(rows)
        if self.times.shape != (len(self.rows),) or not _in_order(self.times):
            name = type(self).__name__
            raise RuleError(f"{name} needs one time for each row, increasing from 0 or before")


class Held(_Timed):
    """A target that changes seldom: row i holds from the block's step times[i] on."""


class Ramp(_Timed):
    """Mass that is row i at the block's step times[i], moves linearly between rows, and stays at the last.

    Times may lie before or after the block, so a long ramp can pass through many blocks.
    """

    even = False  # whether it is known to be the same on every cell, which needs no search

    def __init__(self, times: ArrayLike, rows: ArrayLike) -> None:
        super().__init__(times, np.array(rows, np.float64))
        self.cumulative, self.slopes = np.empty_like(self.rows), np.zeros(len(self.rows))
        if not _accumulate(self.rows, self.cumulative, self.slopes, self.times):
            raise RuleError("the mass on the cells must not be negative, and must sum to 1 at every step")

    def at(self, steps: Ints) -> Floats:
        """The mass on each cell at each of these steps, which are in increasing order."""
        mass = np.empty((len(steps), self.rows.shape[1]))
        _interpolate(self.times, self.rows, steps, mass)
        return mass

    def choose(self, first: int, uniform: Floats) -> tuple[Ints, Floats]:
        """For the steps from `first` on: the cell that a uniform number picks, and γ on arrival."""
        chosen, gamma = np.empty(len(uniform), np.int64), np.empty(len(uniform))
        if self.even:
            _choose_evenly(self.rows.shape[1], uniform, chosen, gamma)
        else:
            _choose(self.times, self.cumulative, self.slopes, first, uniform, chosen, gamma)
        return chosen, gamma


@dataclass(slots=True)
class Block:
    """Some consecutive steps. An array has a row for each step; what is constant is given once.

    Attributes:
        target: the concept that labels the points; a `Held` if it changes seldom, and `Lines` if it has
            many numbers that move in straight pieces.
        steps: the number of steps, needed only if no array has a row for each.
        cells: where points may fall, by default the concept class's own. They stay the same for an episode.
        mass: the probability of each cell, by default equal; a `Ramp` if it moves linearly.
        noise: the probability, at most ½, that a label is flipped: one number, or one for each cell.
        scored: which steps count, by default all.
        proposal: if given, scored steps draw their cell from this, and weigh mass / proposal.
    """

    target: ArrayLike | Held | Lines
    _: KW_ONLY
    steps: int | None = None
    cells: Cells | None = None
    mass: ArrayLike | Ramp | None = None
    noise: ArrayLike | None = None
    scored: ArrayLike | None = None
    proposal: ArrayLike | None = None


@kernel
def _in_order(times: Ints) -> bool:
    for i in range(1, len(times)):
        if times[i] <= times[i - 1]:
            return False
    return bool(len(times) > 0 and times[0] <= 0)


@kernel
def _accumulate(rows: Floats, cumulative: Floats, slopes: Floats, times: Ints) -> bool:
    for i in range(len(rows)):
        total, moved, following = 0.0, 0.0, min(i + 1, len(rows) - 1)
        for cell in range(rows.shape[1]):
            if not rows[i, cell] >= -1e-15:
                return False
            total += rows[i, cell]
            moved += abs(rows[following, cell] - rows[i, cell])
            cumulative[i, cell] = total
        if abs(total - 1) > 1e-9:
            return False
        slopes[i] = moved / max(times[following] - times[i], 1)
    return True


@kernel
def piece_at(times: Ints, step: int, piece: int) -> int:
    """The last row whose time is at most `step`, searching from `piece` on."""
    while piece + 1 < len(times) and times[piece + 1] <= step:
        piece += 1
    return piece


@kernel
def _interpolate(times: Ints, rows: Floats, steps: Ints, mass: Floats) -> None:
    piece = 0
    for t in range(len(steps)):
        piece = piece_at(times, steps[t], piece)
        following = min(piece + 1, len(times) - 1)
        share = (steps[t] - times[piece]) / max(times[following] - times[piece], 1)
        start, end, row = rows[piece], rows[following], mass[t]
        for cell in range(len(row)):
            row[cell] = start[cell] + share * (end[cell] - start[cell])


@kernel
def _choose_evenly(cells: int, uniform: Floats, chosen: Ints, gamma: Floats) -> None:
    for t in range(len(uniform)):
        chosen[t], gamma[t] = np.int32(uniform[t] * cells), 0


@kernel
def _choose(
    times: Ints, cumulative: Floats, slopes: Floats, first: int, uniform: Floats, chosen: Ints, gamma: Floats
) -> None:
    piece, t = piece_at(times, first - 1, 0), 0
    while t < len(uniform):
        arriving = slopes[piece]
        piece = piece_at(times, first + t, piece)
        following = min(piece + 1, len(times) - 1)
        end = len(uniform) if following == piece else min(len(uniform), times[following] - first)
        start, finish = cumulative[piece], cumulative[following]
        since, per_step = first - times[piece], 1 / max(times[following] - times[piece], 1)
        gamma[t:end] = slopes[piece]
        gamma[t] = arriving
        chosen[t:end] = 0
        # One binary search for all the steps at once: its rounds do not wait for each other.
        size = len(start)
        while size > 1:
            half = size >> 1
            for step in range(np.uint64(t), np.uint64(end)):
                cell = np.uint64(chosen[step] + half - 1)
                below = start[cell] + (since + np.int64(step)) * per_step * (finish[cell] - start[cell])
                chosen[step] += half * (below <= uniform[step])
            size -= half
        t = end
