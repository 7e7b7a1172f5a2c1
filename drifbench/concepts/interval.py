"""One closed interval of [0, 1], with a compiled window at O(log k) a step."""

from dataclasses import dataclass

import numpy as np

from drifbench.concepts.tree_window import TreeWindow
from drifbench.errors import RuleError
from drifbench.model.cells import Cells, Extent, Segments, extent, share_below, share_up_to, unit_intervals
from drifbench.model.concept import ConceptClass, Window
from drifbench.model.kernel import kernel
from drifbench.model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Interval(ConceptClass):
    """A point is (position,), and a concept labels it 1 iff it lies between the concept's two ends.

    The ends belong to the interval and may come in either order. Two negative ends label everything 0.
    """

    name = "interval"
    d = parameters = 2
    width = 1

    def cells(self) -> Cells:
        return unit_intervals(1)

    def label(self, targets: Floats, which: Ints, xs: Floats) -> Bools:
        ys = np.empty(len(xs), np.bool_)
        if not _label(targets, which, xs, ys):
            raise RuleError("the ends of an interval must be numbers")
        return ys

    def disagreement(self, before: Floats, after: Floats, cells: Cells, mass: Floats) -> Floats:
        if not isinstance(cells, Segments):
            raise RuleError("the cells of an interval must be Segments")
        total = np.zeros(len(before))
        _disagreement(before, after, cells.table, mass, total)
        return total

    def window(self, size: int | None) -> Window:
        return TreeWindow(size, copies=1, interval=True)

    def oriented_window(self, size: int, exceptions: int) -> Window:
        return self.window(size)  # legal by the exhaustive count in the tests


@kernel
def _label(targets: Floats, which: Ints, xs: Floats, ys: Bools) -> bool:
    for t in range(len(xs)):
        one, other = targets[np.uint64(which[t]), 0], targets[np.uint64(which[t]), 1]
        if np.isnan(one) or np.isnan(other):
            return False
        ys[t] = (min(one, other) <= xs[t, 0]) & (xs[t, 0] <= max(one, other))
    return True


@kernel
def _shares(cell: Extent, one: float, other: float) -> tuple[float, float]:
    return share_below(cell, min(one, other)), share_up_to(cell, max(one, other))


@kernel
def _disagreement(before: Floats, after: Floats, table: Floats, mass: Floats, total: Floats) -> None:
    for cell in range(len(table)):
        shape = extent(table, cell)
        for t in range(len(total)):
            low, high = _shares(shape, before[t, 0], before[t, 1])
            new_low, new_high = _shares(shape, after[t, 0], after[t, 1])
            # The first is right if the two overlap, and the second if they do not.
            apart = min(abs(new_low - low) + abs(new_high - high), (high - low) + (new_high - new_low))
            total[t] += mass[min(t, len(mass) - 1), cell] * apart
