"""The window of thresholds and of an interval: exact ERM at O(log k) a step, on the trees of `tree`."""

import math

from numpy import uint64

from drifbench.concepts import ring, tree, tree_sums
from drifbench.concepts.tree import BIT, LINK, PATH, USED, Forest, Slots
from drifbench.concepts.tree_sums import INTERVAL_COLUMNS, THRESHOLD_COLUMNS, TOTAL
from drifbench.model.kernel import kernel
from drifbench.model.types import UNLABELLED, Floats, Ints

FIRST_BUCKETS = 128  # over all the trees, at most: a short episode must not pay for large arrays
CACHED_BUCKETS = 1024  # so many stay in the fastest cache
LONG_CALL = 2048  # rows, which repay a rebuild
GROWTH = 4  # a rebuild adds every position anew, so it had better be rare


class TreeWindow(ring.RingWindow):
    """Thresholds on `copies` copies, or with `interval` one interval. Its forest grows when it is full."""

    def __init__(self, size: int | None, copies: int, interval: bool) -> None:
        super().__init__(size)
        self.copies = copies
        trees = _power_of_two(copies)
        buckets = _power_of_two(min((size or FIRST_BUCKETS) // 2, FIRST_BUCKETS) // trees)
        columns = INTERVAL_COLUMNS if interval else THRESHOLD_COLUMNS
        self.forest = tree.empty_forest(trees, buckets, columns)

    def run(self, xs: Floats, ys: Ints, costs: Ints) -> None:
        if len(ys) >= LONG_CALL and self._is_crowded():
            self._grow()
        done = 0
        while True:
            # The forest is unpacked, since numba takes microseconds to find the type of a named tuple.
            done = _run(*self.forest, self.ring, self.cursor, self.copies, xs, ys, done, costs)
            if done == len(ys):
                return
            self._grow()

    def _is_crowded(self) -> bool:
        """Whether a small forest would be quicker with more buckets, which make its branches predictable."""
        buckets = self.forest.trees * self.forest.buckets
        branches = int(self.forest.state[USED]) // 2 - buckets
        return buckets < CACHED_BUCKETS and branches > buckets // 2

    def _grow(self) -> None:
        old = self.forest
        self.forest = tree.empty_forest(old.trees, GROWTH * old.buckets, old.slots.shape[1])
        _replant(old, self.forest)


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


@kernel
def threshold_point(xs: Floats, t: int, copies: int) -> tuple[int, float]:
    if xs.shape[1] != 2 or not 0 <= xs[t, 0] < copies or math.isnan(xs[t, 1]):
        raise ValueError("a point of thresholds is (copy, position), with a copy from 0 to d - 1")
    return int(xs[t, 0]), xs[t, 1]


@kernel
def _interval_point(xs: Floats, t: int) -> tuple[int, float]:
    if xs.shape[1] != 1 or math.isnan(xs[t, 0]):
        raise ValueError("a point of the interval is (position,)")
    return 0, xs[t, 0]


@kernel
def change(forest: Forest, copy: int, position: float, count: int, weight: int) -> tuple[int, int]:
    """Adds `count` examples of this total weight at a point, and returns its costs from before that."""
    leaf, depth = tree.open_leaf(forest, copy, position)
    if forest.slots.shape[1] == THRESHOLD_COLUMNS:
        costs = tree_sums.reweigh_threshold(forest, copy, leaf, depth, count, weight)
    else:
        costs = tree_sums.reweigh_interval(forest, leaf, depth, count, weight)
    tree.close_leaf(forest, leaf, depth, count)
    return costs


@kernel
def _replant(old: Forest, new: Forest) -> None:
    """Adds the leaves of one forest to another from left to right, so that their paths stay in the cache."""
    waiting = old.state[PATH:]  # a stack of the slots still to visit
    for bucket in range(old.trees * old.buckets):
        waiting[0], height = old.trees * old.buckets + bucket, 1
        while height:
            height -= 1
            slot = uint64(waiting[height])
            link = tree.read(old.slots, slot, LINK)
            if old.slots[slot, BIT] > 0:
                waiting[height], waiting[height + 1] = link + 1, link
                height += 2
            elif link > 0:
                weight = tree.read(old.slots, slot, TOTAL)
                change(new, bucket // old.buckets, old.positions[slot], link, weight)


@kernel
def _run(
    positions: Floats,
    slots: Slots,
    state: Ints,
    trees: int,
    buckets: int,
    held: Floats,
    cursor: Ints,
    copies: int,
    xs: Floats,
    ys: Ints,
    start: int,
    costs: Ints,
) -> int:
    """Plays from row `start` while the forest has room, and returns the row that it has reached."""
    forest = Forest(positions, slots, state, trees, buckets)
    # The branches are alike, but in each the compiler knows the number of columns, and keeps only its code.
    if slots.shape[1] == THRESHOLD_COLUMNS:
        return _slide(forest, held, cursor, copies, xs, ys, start, costs)
    if slots.shape[1] == INTERVAL_COLUMNS:
        return _slide(forest, held, cursor, copies, xs, ys, start, costs)
    raise ValueError("a forest is for thresholds or for an interval")


@kernel
def _slide(
    forest: Forest, held: Floats, cursor: Ints, copies: int, xs: Floats, ys: Ints, start: int, costs: Ints
) -> int:
    interval = forest.slots.shape[1] == INTERVAL_COLUMNS
    for t in range(uint64(start), uint64(len(ys))):
        copy, position = _interval_point(xs, t) if interval else threshold_point(xs, t, copies)
        if not tree.has_room(forest):
            return int(t)
        count = int(ys[t] != UNLABELLED)
        costs[0, t], costs[1, t] = change(forest, copy, position, count, count * (1 - 2 * ys[t]))
        if count:
            copy, position, label = ring.push(held, cursor, copy, position, ys[t])
            if label != UNLABELLED:
                change(forest, copy, position, -count, 2 * label - 1)
    return len(ys)
