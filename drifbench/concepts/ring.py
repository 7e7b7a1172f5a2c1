"""The base of the compiled windows: a ring of the labelled examples, which says which one leaves."""

from abc import abstractmethod

import numpy as np

from drifbench.model.concept import Window
from drifbench.model.kernel import kernel
from drifbench.model.types import UNLABELLED, Floats, Ints

COPY, POSITION, LABEL = range(3)  # the columns of a ring
FIRST_ROWS = 1024  # a longer ring grows as examples arrive, since a window may be far longer than its stream


class RingWindow(Window):
    """A window whose kernel prices, adds and removes examples in one loop, unlabelled rows included."""

    def __init__(self, size: int | None) -> None:
        super().__init__(size)
        self.ring = np.zeros((min(size or 0, FIRST_ROWS), 3))
        self.cursor = np.zeros(2, np.int64)  # see `push`

    @abstractmethod
    def run(self, xs: Floats, ys: Ints, costs: Ints) -> None:
        """Puts the costs of xs[t] in costs[:, t]. Unless its label is UNLABELLED, the example then enters."""

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> tuple[Ints, Ints]:
        if not learn:
            ys = np.full(len(ys), UNLABELLED)
        elif self.size is not None and len(self.ring) < self.size:
            # A spare row, so that the ring comes round only once it has its full size.
            needed = int(self.cursor[NEXT]) + len(ys) + 1
            if needed > len(self.ring):
                longer = np.zeros((min(2 * needed, self.size), 3))
                longer[: len(self.ring)] = self.ring
                self.ring = longer
        costs = np.empty((2, len(ys)), np.int64)
        self.run(xs, ys, costs)
        return costs[0], costs[1]


NEXT, FULL = range(2)  # places in `cursor`: the row to write next, and whether that row holds an example


@kernel
def push(ring: Floats, cursor: Ints, copy: int, position: float, label: int) -> tuple[int, float, int]:
    """Stores an example, and returns the one that leaves for it, whose label is UNLABELLED if none does."""
    if len(ring) == 0:  # a full history
        return 0, 0.0, UNLABELLED
    row = np.uint64(cursor[NEXT])
    leaving = 0, 0.0, UNLABELLED
    if cursor[FULL]:
        leaving = int(ring[row, COPY]), ring[row, POSITION], int(ring[row, LABEL])
    ring[row, COPY], ring[row, POSITION], ring[row, LABEL] = copy, position, label
    cursor[NEXT] += 1
    if cursor[NEXT] == len(ring):
        cursor[NEXT], cursor[FULL] = 0, True
    return leaving
