"""Thresholds on d copies of the unit interval, with a compiled window at O(log k) a step."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from drifbench.concepts.tree_window import TreeWindow
from drifbench.errors import RuleError
from drifbench.model.cells import COPY, Cells, Segments, extent, share_up_to, unit_intervals
from drifbench.model.concept import ConceptClass, Window
from drifbench.model.kernel import kernel
from drifbench.model.lines import Lines
from drifbench.model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Thresholds(ConceptClass):
    """A point is (copy a, position b in [0, 1]), and the concept v labels it 1 iff b ≤ v[a].

    v[a] may be negative, so that a copy is all 0. One point on each copy makes a shattered set.
    """

    name = "thresholds"
    copies: int

    @property
    def d(self) -> int:
        return self.copies

    @property
    def width(self) -> int:
        return 2

    @property
    def parameters(self) -> int:
        return self.copies

    def cells(self) -> Cells:
        return unit_intervals(self.copies)

    def shattered(self) -> Cells:
        """The middle of each copy, so that a target of zeros and ones gives those very labels."""
        return _middles(self.copies)

    def label(self, targets: Floats, which: Ints, xs: Floats) -> Bools:
        ys = np.empty(len(xs), np.bool_)
        if not _label(targets, which, xs, ys):
            raise RuleError(
                f"a point must lie on a copy from 0 to {self.copies - 1}, and a target be a number"
            )
        return ys

    def disagreement(self, before: Floats, after: Floats, cells: Cells, mass: Floats) -> Floats:
        if not isinstance(cells, Segments):
            raise RuleError("the cells of thresholds must be Segments")
        total = np.zeros(len(before))
        _disagreement(before, after, cells.table, mass, total)
        return total

    def drift_along(self, lines: Lines, steps: int) -> Floats | None:
        moved = lines.movement(steps) if type(self) is Thresholds else None  # a subclass may label otherwise
        return None if moved is None else moved / self.copies

    def label_along(self, lines: Lines, steps: Ints, xs: Floats) -> Bools:
        return xs[:, 1] <= lines.values(steps, xs[:, 0].astype(np.int64))

    def window(self, size: int | None) -> Window:
        return TreeWindow(size, self.copies, interval=False)

    def oriented_window(self, size: int, exceptions: int) -> Window:
        return self.window(size)  # legal by the exhaustive count in the tests


@cache
def _middles(copies: int) -> Segments:
    return Segments.atoms(0.5, copy=np.arange(copies))


@kernel
def _label(targets: Floats, which: Ints, xs: Floats, ys: Bools) -> bool:
    for t in range(len(xs)):
        copy = np.uint64(np.int64(xs[t, 0]))
        if copy >= np.uint64(targets.shape[1]):
            return False
        threshold = targets[np.uint64(which[t]), copy]
        if np.isnan(threshold):
            return False
        ys[t] = xs[t, 1] <= threshold
    return True


@kernel
def _disagreement(before: Floats, after: Floats, table: Floats, mass: Floats, total: Floats) -> None:
    few_cells = len(table) <= 2 * before.shape[1]  # too few to repay finding out which a threshold comes near
    # Some steps at a time, which stay in the cache, and in which a threshold comes near few cells.
    for first in range(0, len(total), 128):
        steps = range(np.uint64(first), np.uint64(min(first + 128, len(total))))
        ranged_copy, least, most = np.uint64(-1), -np.inf, np.inf  # where that copy's threshold goes in them
        for cell in range(len(table)):
            copy = np.uint64(table[cell, COPY])
            if copy >= np.uint64(before.shape[1]):
                raise ValueError("a cell lies on a copy that the concept class does not have")
            low, high, points, scale = shape = extent(table, cell)
            steady_density = points == 0 and len(mass) == 1
            if not (steady_density and few_cells):
                if copy != ranged_copy:
                    ranged_copy, least, most = copy, np.inf, -np.inf
                    for t in steps:
                        least = min(least, min(before[t, copy], after[t, copy]))
                        most = max(most, max(before[t, copy], after[t, copy]))
                if least > high or most < low or least == most:
                    continue
            if steady_density:  # the common case, in a loop without branches
                density = mass[0, cell] * scale
                for t in steps:
                    old, new = min(max(before[t, copy], low), high), min(max(after[t, copy], low), high)
                    total[t] += density * abs(new - old)
            else:
                # A step's `before` is mostly the last step's `after`, whose share is known.
                known, share, mass_varies = np.nan, 0.0, np.uint64(len(mass) > 1)
                for t in steps:
                    earlier = share if before[t, copy] == known else share_up_to(shape, before[t, copy])
                    known, share = after[t, copy], share_up_to(shape, after[t, copy])
                    total[t] += mass[t * mass_varies, cell] * abs(share - earlier)
