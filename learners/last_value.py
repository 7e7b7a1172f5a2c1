import math
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from drifbench import UNLABELLED, CompiledLearner, Floats, Ints, Labels, Task, kernel

# A hash table with linear probing. An entry is a point's hash, with its label in the lowest bits; 0 is free.
Table = NDArray[np.uint64]
MULTIPLIER, HALF_WORD = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
POINTS_HELD, LAST_LABEL = range(2)  # places in `state`
GROWTH = 8  # refilling costs more than looking up, so it had better be rare


class LastValue(CompiledLearner):
    """Predicts the label last seen at this very point.

    At a new point it predicts the label last seen anywhere, and at first 0. It remembers up to `points`
    distinct points, by a hash of 54 to 63 bits; one more makes it forget them all and start again. A missing
    value equals only another missing value.

    It plays anything. It is optimal on a small shattered set, and hopeless where points never repeat.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["last-value"], only=True, adversaries=["theorem12"],
        ...               seeds=1, inline=True).trials["error"].item() < 0.005
        True

    Source: Bartlett and Helmbold (1998), section 5.1.
    """

    takes_unlabelled = True

    def __init__(self, task: Task, points: Annotated[int, Interval(ge=1, le=2**28)] = 2**20) -> None:
        self.points = points
        self.label_mask = (1 << (task.classes - 1).bit_length()) - 1
        self.table: Table = np.zeros(128, np.uint64)
        self.state = np.zeros(2, np.int64)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Labels:
        predictions, done = np.empty(len(ys), np.int16), 0
        while True:
            done = _run(
                self.table, self.state, self.points, self.label_mask, xs, ys, done, learn, predictions
            )
            if done == len(ys):
                return predictions
            largest = 2 << (self.points - 1).bit_length()  # half full with every point that it may hold
            entries = self.table.compress(self.table != 0)
            self.table = np.zeros(min(GROWTH * len(self.table), largest), np.uint64)
            _refill(self.table, entries, self.label_mask)


@kernel
def _hash(point: Floats) -> np.uint64:
    mixed = MULTIPLIER
    for value in point:
        # Every NaN is the same missing value, and adding zero makes -0.0 the same as 0.0.
        word = np.float64(math.nan if math.isnan(value) else value + 0.0).view(np.uint64)
        mixed = (mixed ^ word) * MULTIPLIER
        mixed = (mixed ^ (mixed >> HALF_WORD)) * MULTIPLIER
    return mixed


@kernel
def _find(table: Table, hashed: np.uint64, label_mask: np.uint64) -> np.uint64:
    """The place of the entry with this hash, or else the free place where it belongs."""
    last = np.uint64(len(table) - 1)
    place = (hashed >> HALF_WORD) & last
    while table[place] and table[place] ^ hashed > label_mask:
        place = (place + np.uint64(1)) & last
    return place


@kernel
def _refill(table: Table, entries: Table, label_mask: int) -> None:
    for entry in entries:
        table[_find(table, entry, np.uint64(label_mask))] = entry


@kernel
def _run(
    table: Table,
    state: Ints,
    points: int,
    label_mask: int,
    xs: Floats,
    ys: Ints,
    start: int,
    learn: bool,
    predictions: Labels,
) -> int:
    """Plays from row `start` until the table is over half full, and returns the row that it has reached."""
    mask = np.uint64(label_mask)
    for t in range(np.uint64(start), np.uint64(len(ys))):
        if 2 * state[POINTS_HELD] > len(table):
            return int(t)
        hashed = _hash(xs[t])
        place = _find(table, hashed, mask)
        predictions[t] = np.int64(table[place] & mask) if table[place] else state[LAST_LABEL]
        if not learn or ys[t] == UNLABELLED:
            continue
        if not table[place]:
            if state[POINTS_HELD] == points:
                table[:] = 0
                state[POINTS_HELD] = 0
                place = _find(table, hashed, mask)
            state[POINTS_HELD] += 1
        table[place] = hashed & ~mask | np.uint64(ys[t])
        state[LAST_LABEL] = ys[t]
    return len(ys)
