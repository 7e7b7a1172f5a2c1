"""Binary trees over the positions in a window, one tree for each copy. `tree_sums` says what they sum.

The top of each tree is a heap over equal buckets of [0, 1], reached by arithmetic instead of by chasing
links. Under each bucket hangs a crit-bit tree, so that points which crowd together still cost at most 64
levels. Siblings are the slots s and s ^ 1. A leaf is one distinct position; a slot of zeros is an empty leaf.

Slots are numbered by unsigned integers, which spares each access numba's test for a negative index.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from drifbench.model.kernel import kernel
from drifbench.model.types import Floats, Ints

Slots = NDArray[np.int32 | np.int64]

# The columns of a slot. A branch has its left child in LINK, and in BIT one more than the bit that it tests.
# A leaf has its number of examples in LINK, and 0 in BIT. The columns from SUMS on belong to `tree_sums`.
LINK, BIT, SUMS = range(3)
# Places in `state`: the first slot never used, the first free pair or 0, the cost that `tree_sums` carries,
# and the branches above the last leaf opened.
USED, FREED, BASE_COST, PATH = range(4)
STATE_SIZE = PATH + 65
ONE = uint64(1)


class Forest(NamedTuple):
    """The arrays of all the trees. The root of tree r is the slot `trees` + r."""

    positions: Floats  # of the leaves
    slots: Slots
    state: Ints
    trees: int  # a power of two
    buckets: int  # in each tree; a power of two


def empty_forest(trees: int, buckets: int, columns: int) -> Forest:
    """A forest that is full once its buckets hold about three distinct positions each."""
    heap = 2 * trees * buckets
    state = np.zeros(STATE_SIZE, np.int64)
    state[USED] = heap
    return Forest(np.zeros(3 * heap), np.zeros((3 * heap, columns), np.int32), state, trees, buckets)


@kernel
def read(slots: Slots, slot: uint64, column: int) -> int:
    """A column widened to 64 bits, so that the kernels which take it are compiled only once."""
    return int(np.int64(slots[slot, column]))


@kernel
def has_room(forest: Forest) -> bool:
    return bool(forest.state[USED] < len(forest.slots) or forest.state[FREED] > 0)


@kernel
def bucket_of(forest: Forest, tree: int, position: float) -> uint64:
    place = int(min(max(position * forest.buckets, 0), forest.buckets - 1))
    return uint64((forest.trees + tree) * forest.buckets + place)


@kernel
def _key(position: float) -> uint64:
    """Bits that sort as the numbers do. Adding zero makes -0.0 the same as 0.0."""
    bits = np.float64(position + 0.0).view(np.int64)
    return uint64(bits ^ ((bits >> 63) | (-1 << 63)))


@kernel
def _top_bit(bits: uint64) -> int:
    # Without two ones in a row the conversion cannot round up, so the float's exponent is the answer.
    return int(np.float64(bits & ~(bits >> ONE)).view(np.int64) >> 52) - 1023


@kernel
def _copy(forest: Forest, source: uint64, slot: uint64) -> None:
    forest.positions[slot] = forest.positions[source]
    for column in range(forest.slots.shape[1]):
        forest.slots[slot, column] = forest.slots[source, column]


@kernel
def _take_pair(forest: Forest) -> uint64:
    state = forest.state
    if state[FREED]:
        pair = uint64(state[FREED])
        state[FREED] = forest.slots[pair, LINK]
    else:
        pair = uint64(state[USED])
        state[USED] += 2
    return pair


@kernel
def open_leaf(forest: Forest, tree: int, position: float) -> tuple[uint64, int]:
    """The leaf of a position, made empty if it is new, and its depth under its bucket. Needs room."""
    positions, slots, state = forest.positions, forest.slots, forest.state
    slot, key, depth = bucket_of(forest, tree, position), _key(position), 0
    while slots[slot, BIT] > 0:
        state[uint64(PATH + depth)] = slot
        slot = uint64(slots[slot, LINK]) + (key >> uint64(slots[slot, BIT] - 1) & ONE)
        depth += 1
    if slots[slot, LINK] > 0 and positions[slot] != position:
        # Another position lives here. A new branch goes as far up as the first bit in which the two differ.
        bit = _top_bit(key ^ _key(positions[slot]))
        while depth > 0 and slots[parent(forest, slot, depth), BIT] <= bit:
            slot, depth = parent(forest, slot, depth), depth - 1
        pair = _take_pair(forest)
        leaf = pair + (key >> uint64(bit) & ONE)
        _copy(forest, slot, leaf ^ ONE)
        slots[slot, LINK], slots[slot, BIT] = pair, bit + 1
        state[uint64(PATH + depth)] = slot
        slot, depth = leaf, depth + 1
        for column in range(slots.shape[1]):
            slots[slot, column] = 0
    positions[slot] = position
    return slot, depth


@kernel
def is_root(forest: Forest, slot: uint64) -> bool:
    return bool(slot < uint64(2 * forest.trees))


@kernel
def parent(forest: Forest, slot: uint64, depth: int) -> uint64:
    """The slot above one on the last path opened. In the heap, depths are 0 and less."""
    return uint64(forest.state[uint64(PATH + depth - 1)]) if depth > 0 else slot >> ONE


@kernel
def close_leaf(forest: Forest, leaf: uint64, depth: int, count: int) -> None:
    """Adds `count` examples to the leaf last opened, and removes it if that leaves none."""
    forest.slots[leaf, LINK] += count
    if forest.slots[leaf, LINK] == 0 and depth > 0:
        _copy(forest, leaf ^ ONE, parent(forest, leaf, depth))
        pair = leaf & ~ONE
        forest.slots[pair, LINK] = forest.state[FREED]
        forest.state[FREED] = pair
