"""The window of thresholds and of an interval: exact ERM at O(log k) a step, on the trees of `tree`."""

import math

from numpy import uint64

from drifbench.concepts import ring, tree, tree_sums
from drifbench.concepts.tree import BIT, LINK, PATH, Forest, Slots
from drifbench.concepts.tree_sums import INTERVAL_COLUMNS, THRESHOLD_COLUMNS, TOTAL
from drifbench.model.kernel import kernel
from drifbench.model.types import UNLABELLED, Floats, Ints

FIRST_BUCKETS = 1024  # over all the trees, at most: a short episode must not pay for large arrays
GROWTH = 4  # a rebuild adds every position anew, so it had better be rare


class TreeWindow(ring.RingWindow):
    """Thresholds on `copies` copies, or with `interval` one interval. Its forest grows when it is full."""

    def __init__(self, size: int | None, copies: int, interval: bool) -> None:
        super().__init__(size)
        self.copies = copies
        trees = _power_of_two(copies)
        # Two buckets for each example keep most positions apart, and the branches predictable.
        buckets = _power_of_two(min(2 * size if size else FIRST_BUCKETS // 4, FIRST_BUCKETS) // trees)
        columns = INTERVAL_COLUMNS if interval else THRESHOLD_COLUMNS
        self.forest = tree.empty_forest(trees, buckets, columns)

    def run(self, xs: Floats, ys: Ints, costs: Ints) -> None:
        done = 0
        # The forest is unpacked, since numba takes several microseconds to find the type of a named tuple.
        while (done := _run(*self.forest, self.ring, self.cursor, self.copies, xs, ys, done, costs)) < len(
            ys
        ):
            full = self.forest
            self.forest = tree.empty_forest(full.trees, GROWTH * full.buckets, full.slots.shape[1])
            _replant(full, self.forest)


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


@kernel
def _change(forest: Forest, copy: int, position: float, count: int, weight: int) -> tuple[int, int]:
    """Adds `count` examples of this total weight at a point, and returns its costs from before that."""
    leaf, depth = tree.open_leaf(forest, copy, position)
    if forest.slots.shape[1] == INTERVAL_COLUMNS:
        costs = tree_sums.reweigh_interval(forest, leaf, depth, count, weight)
    else:
        costs = tree_sums.reweigh_threshold(forest, copy, leaf, depth, count, weight)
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
                _change(new, bucket // old.buckets, old.positions[slot], link, weight)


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
    interval = slots.shape[1] == INTERVAL_COLUMNS
    for t in range(uint64(start), uint64(len(ys))):
        if interval:
            if xs.shape[1] != 1 or math.isnan(xs[t, 0]):
                raise ValueError("a point of the interval is (position,)")
            copy, position = 0, xs[t, 0]
        else:
            if xs.shape[1] != 2 or not 0 <= xs[t, 0] < copies or math.isnan(xs[t, 1]):
                raise ValueError("a point of thresholds is (copy, position), with a copy from 0 to d - 1")
            copy, position = int(xs[t, 0]), xs[t, 1]
        if not tree.has_room(forest):
            return int(t)
        count = int(ys[t] != UNLABELLED)
        costs[0, t], costs[1, t] = _change(forest, copy, position, count, count * (1 - 2 * ys[t]))
        if count:
            copy, position, label = ring.push(held, cursor, copy, position, ys[t])
            if label != UNLABELLED:
                _change(forest, copy, position, -count, 2 * label - 1)
    return len(ys)
