"""What the slots of a tree sum, for thresholds and for an interval, and the costs that follow from it.

An example weighs +1 if its label is 0, and -1 if it is 1. A concept then disagrees with as many examples as
there are ones, plus the weight of those that it labels 1. So a best threshold has a prefix of least weight,
and a best interval a run of least weight.

Each `reweigh_` function adds examples at an opened leaf, mends the sums above it, and returns the costs of
the labels 0 and 1 at that position from before the change. On the way up it selects by masks, since a branch
on the side of a slot would be mispredicted half the time.
"""

import numpy as np
from numpy import uint64

from drifbench.concepts import tree
from drifbench.concepts.tree import BASE_COST, ONE, SUMS, Forest, Slots
from drifbench.model.kernel import kernel

# Under a slot: the total weight, and the least weight of a prefix, a suffix and a run, each possibly empty.
TOTAL, PREFIX, SUFFIX, RUN = range(SUMS, SUMS + 4)
THRESHOLD_COLUMNS, INTERVAL_COLUMNS = PREFIX + 1, RUN + 1
OUT_OF_REACH = 1 << 40  # more than any weight

Sums = tuple[int, int, int, int]


@kernel
def _ones(count: int, weight: int) -> int:
    return (count - weight) >> 1


@kernel
def _right_child_mask(slot: uint64) -> int:
    """All bits set if the slot is a right child, and none if it is a left one."""
    return -int(np.int64(slot & ONE))


@kernel
def _with_sibling(slots: Slots, slot: uint64, total: int, without: int, holding: int) -> tuple[int, int, int]:
    """One level up: the total weight, and the least prefix without the position and holding it."""
    sibling_total, sibling_prefix = slots[slot ^ ONE, TOTAL], slots[slot ^ ONE, PREFIX]
    precedes = _right_child_mask(slot)
    without = min(without + (sibling_total & precedes), sibling_prefix & precedes)
    holding = min(holding + (sibling_total & precedes), total + sibling_prefix + (OUT_OF_REACH & precedes))
    return total + sibling_total, without, holding


@kernel
def climb_heap(
    forest: Forest, slot: uint64, total: int, without: int, holding: int, weight: int
) -> tuple[int, int]:
    """Adds a weight from a bucket up to its root. Takes the bucket's old sums, and returns the root's."""
    slots = forest.slots
    while True:
        slots[slot, TOTAL], slots[slot, PREFIX] = total + weight, min(without, holding + weight)
        if tree.is_root(forest, slot):
            return without, holding
        total, without, holding = _with_sibling(slots, slot, total, without, holding)
        slot >>= ONE


@kernel
def reweigh_threshold(
    forest: Forest, copy: int, leaf: uint64, depth: int, count: int, weight: int
) -> tuple[int, int]:
    """BASE_COST is the number of disagreements of the best concept, over all the copies."""
    slots, slot = forest.slots, leaf
    elsewhere = forest.state[BASE_COST] - slots[uint64(forest.trees + copy), PREFIX]
    total = tree.read(slots, leaf, TOTAL)
    without, holding = 0, total
    for level in range(depth, 0, -1):
        slots[slot, TOTAL], slots[slot, PREFIX] = total + weight, min(without, holding + weight)
        total, without, holding = _with_sibling(slots, slot, total, without, holding)
        slot = tree.parent(forest, slot, level)
    without, holding = climb_heap(forest, slot, total, without, holding, weight)
    forest.state[BASE_COST] = elsewhere + min(without, holding + weight) + _ones(count, weight)
    return int(elsewhere + without), int(elsewhere + holding)


@kernel
def _join(left: Sums, right: Sums) -> Sums:
    left_total, left_prefix, left_suffix, left_run = left
    right_total, right_prefix, right_suffix, right_run = right
    return (
        left_total + right_total,
        min(left_prefix, left_total + right_prefix),
        min(right_suffix, left_suffix + right_total),
        min(left_run, right_run, left_suffix + right_prefix),
    )


@kernel
def _masked_sums(slots: Slots, slot: uint64, mask: int) -> Sums:
    return (
        slots[slot, TOTAL] & mask,
        slots[slot, PREFIX] & mask,
        slots[slot, SUFFIX] & mask,
        slots[slot, RUN] & mask,
    )


@kernel
def reweigh_interval(forest: Forest, leaf: uint64, depth: int, count: int, weight: int) -> tuple[int, int]:
    """BASE_COST is the number of examples labelled 1."""
    slots, slot = forest.slots, leaf
    ones, here = forest.state[BASE_COST], tree.read(slots, leaf, TOTAL)
    least = min(here + weight, 0)
    # Under the current slot: what lies left of the position, what lies right of it, and all of it.
    left, right, whole = (0, 0, 0, 0), (0, 0, 0, 0), (here + weight, least, least, least)
    while True:
        slots[slot, TOTAL], slots[slot, PREFIX], slots[slot, SUFFIX], slots[slot, RUN] = whole
        if tree.is_root(forest, slot):
            break
        precedes = _right_child_mask(slot)
        before, after = _masked_sums(slots, slot ^ ONE, precedes), _masked_sums(slots, slot ^ ONE, ~precedes)
        left, right = _join(before, left), _join(right, after)
        whole = _join(before, _join(whole, after))
        slot, depth = tree.parent(forest, slot, depth), depth - 1
    forest.state[BASE_COST] += _ones(count, weight)
    _, _, left_suffix, left_run = left
    _, right_prefix, _, right_run = right
    return int(ones + min(left_run, right_run)), int(ones + left_suffix + here + right_prefix)
