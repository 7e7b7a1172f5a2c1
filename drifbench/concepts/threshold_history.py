"""ERM over every example seen, on thresholds, without sorting the examples that cannot matter.

A window prices both labels exactly, and over a long history its trees outgrow the processor's caches. To
say only which label is cheaper, it is enough to know the buckets near the best threshold exactly. So a new
example waits in a list of its bucket, and a small heap keeps a lower bound on the bucket's least prefix. A
bucket is settled, which moves its list into its tree, only when that bound is the least of its copy.

The heap holds twice the weights of `tree_sums`, and a bound is one less again. So a least prefix that is odd
is a mere bound, and one that is even is exact and below every bound.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from drifbench.concepts import tree, tree_sums, tree_window
from drifbench.concepts.tree import LINK, USED, Forest
from drifbench.concepts.tree_sums import PREFIX, TOTAL
from drifbench.model.kernel import kernel
from drifbench.model.types import UNLABELLED, Bools, Floats, Ints

BUCKETS = 1024  # on each copy. Until a plain window has grown so large, it is the quicker
LISTED, SETTLED = range(2)  # places in `counts`: the last row of the lists in use, and the examples settled


class Lists(NamedTuple):
    """The examples that wait. A bucket's latest is the row in its LINK in the heap; row 0 ends a list."""

    positions: Floats
    links: Ints  # twice the row of the example before it in its bucket, plus its label
    counts: Ints


class ThresholdHistory:
    """Predicts as `Thresholds(copies).window(None)` would: 1 iff the label 1 is the cheaper."""

    def __init__(self, copies: int) -> None:
        self.copies = copies
        self.plain: tree_window.TreeWindow | None = tree_window.TreeWindow(None, copies, interval=False)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        """Predicts each point in turn. If `learn`, it then takes the example in, unless it is UNLABELLED."""
        if self.plain and self.plain.forest.buckets >= BUCKETS:
            self._take_over(self.plain.forest)
        if self.plain:
            c0, c1 = self.plain.advance(xs, ys, learn)
            return c1 < c0
        self._make_room(len(ys))
        labels = ys if learn else np.full(len(ys), UNLABELLED)
        predictions = np.empty(len(ys), np.bool_)
        _run(self.heap, self.exact, self.lists, self.copies, xs, labels, predictions)
        return predictions

    def _take_over(self, forest: Forest) -> None:
        buckets = forest.trees * forest.buckets
        sums = 2 * forest.slots[: 2 * buckets].astype(np.int64)
        sums[:, LINK] = 0
        self.heap = forest._replace(slots=sums, positions=np.zeros(0))
        self.exact = forest._replace(trees=buckets, buckets=1)  # each bucket is now a tree of its own
        self.lists = Lists(np.zeros(1), np.zeros(1, np.int64), np.zeros(2, np.int64))
        self.plain = None

    def _make_room(self, rows: int) -> None:
        """Enough that these rows can be listed, and that every list can be settled."""
        positions, links, counts = self.lists
        if counts[LISTED] + rows >= len(links):
            distinct = self.exact.state[USED] // 2
            if counts[SETTLED] > 2 * distinct:  # points repeat, so the trees hold them in less room
                _settle_all(self.heap, self.exact, self.lists)
            used = int(counts[LISTED]) + 1
            size = 2 * (used + rows)
            self.lists = Lists(_longer(positions, used, size), _longer(links, used, size), counts)
        exact, used = self.exact, int(self.exact.state[USED])
        needed = used + 2 * (int(counts[LISTED]) + rows)
        if needed > len(exact.slots):  # most of this memory is never touched, and so costs nothing
            size = needed + needed // 2
            self.exact = exact._replace(
                positions=_longer(exact.positions, used, size), slots=_longer(exact.slots, used, size)
            )


def _longer(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    longer = np.empty_like(array, shape=(size, *array.shape[1:]))
    longer[:used] = array[:used]
    return longer


@kernel
def _tree_of(exact: Forest, bucket: uint64) -> int:
    return int(np.int64(bucket)) - exact.trees


@kernel
def _settle(heap: Forest, exact: Forest, lists: Lists, bucket: uint64) -> None:
    row = uint64(heap.slots[bucket, LINK])
    while row:
        weight = 1 - 2 * (lists.links[row] & 1)
        tree_window.change(exact, _tree_of(exact, bucket), lists.positions[row], 1, weight)
        lists.counts[SETTLED] += 1
        row = uint64(lists.links[row] >> 1)
    heap.slots[bucket, LINK] = 0
    total, prefix = 2 * tree.read(exact.slots, bucket, TOTAL), 2 * tree.read(exact.slots, bucket, PREFIX)
    tree_sums.climb_heap(heap, bucket, total, prefix, prefix, 0)


@kernel
def _settle_all(heap: Forest, exact: Forest, lists: Lists) -> None:
    for bucket in range(exact.trees, 2 * exact.trees):
        if heap.slots[bucket, LINK]:
            _settle(heap, exact, lists, uint64(bucket))
    lists.counts[LISTED] = 0


@kernel
def _least_bucket(heap: Forest, root: uint64) -> uint64:
    slot = root
    while slot < uint64(heap.trees * heap.buckets):
        left = slot + slot
        slot = left + uint64(heap.slots[left, PREFIX] != heap.slots[slot, PREFIX])
    return slot


@kernel
def _run(
    heap: Forest, exact: Forest, lists: Lists, copies: int, xs: Floats, ys: Ints, predictions: Bools
) -> None:
    for t in range(uint64(len(ys))):
        copy, position = tree_window.threshold_point(xs, t, copies)
        count = int(ys[t] != UNLABELLED)
        weight = count * (1 - 2 * ys[t])
        bucket, root = tree.bucket_of(heap, copy, position), uint64(heap.trees + copy)

        # Wherever in its bucket the example lies, it lowers a prefix there by at most its weight.
        total, bound = heap.slots[bucket, TOTAL], heap.slots[bucket, PREFIX] - count | count
        without, holding = tree_sums.climb_heap(heap, bucket, total, bound, bound, 2 * weight)
        if without == holding:  # the best threshold may lie in this very bucket, so look inside it
            _settle(heap, exact, lists, bucket)
            c0, c1 = tree_window.change(exact, _tree_of(exact, bucket), position, count, weight)
            offset = heap.slots[bucket, PREFIX] - 2 * min(c0, c1)
            without, holding = tree_sums.climb_heap(
                heap, bucket, total, offset + 2 * c0, offset + 2 * c1, 2 * weight
            )
        elif count:
            lists.counts[LISTED] += 1
            row = uint64(lists.counts[LISTED])
            lists.positions[row], lists.links[row] = position, 2 * heap.slots[bucket, LINK] + ys[t]
            heap.slots[bucket, LINK] = row
        predictions[t] = holding < without

        while heap.slots[root, PREFIX] & 1:
            _settle(heap, exact, lists, _least_bucket(heap, root))
