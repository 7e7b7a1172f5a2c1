"""Any finite concept class, given as a matrix of zeros and ones."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from drifbench.concepts import ring
from drifbench.concepts.one_inclusion import Graphs, GraphWindow, Labellings, column
from drifbench.errors import RuleError
from drifbench.model.cells import HIGH, Cells, Segments
from drifbench.model.concept import ConceptClass, Window
from drifbench.model.kernel import kernel
from drifbench.model.types import UNLABELLED, Bools, Floats, Ints

MOST_POINTS = 12  # the one-inclusion graphs of n points have up to 3^n vertices in all
MOST_ROWS = 1024  # ERM looks at every row at every step
NEVER = np.int32(2**31 - 1)  # the cost of a label that no row gives

Counts = NDArray[np.int32]


class Table(ConceptClass):
    """Each row is a concept, and each column a point. A row is zeros and ones, or a string such as "0110".

    A concept is (row,) and a point is (column,), both counted from 0. A repeated row is dropped.

    Attributes:
        matrix: the distinct rows, in the order given.
    """

    name = "table"
    width = parameters = 1

    def __init__(self, rows: Iterable[Iterable[object]]) -> None:
        self._rows = _checked(rows)
        self.matrix: Bools = np.array(self._rows, np.bool_)
        self._cells = Segments.atoms(np.arange(self.matrix.shape[1]))
        self._d = _labellings(self._rows).dimension()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._rows == other._rows

    def __hash__(self) -> int:
        return hash(self._rows)

    @property
    def d(self) -> int:
        return self._d

    def cells(self) -> Cells:
        return self._cells

    def label(self, targets: Floats, which: Ints, xs: Floats) -> Bools:
        rows, columns = self._rows_of(targets), self._columns_at(xs[:, 0])
        ys: Bools = self.matrix.take(rows.take(which) * self.matrix.shape[1] + columns)
        return ys

    def disagreement(self, before: Floats, after: Floats, cells: Cells, mass: Floats) -> Floats:
        if not isinstance(cells, Segments) or not cells.atomic:
            raise RuleError("the cells of a table must be atoms, at the numbers of its columns")
        labels = self.matrix[:, self._columns_at(cells.table[:, HIGH])]
        apart = labels[self._rows_of(before)] != labels[self._rows_of(after)]
        total: Floats = (apart * mass).sum(axis=1)
        return total

    def _rows_of(self, targets: Floats) -> Ints:
        return _indices(targets[:, 0], self.matrix.shape[0], "a target")

    def _columns_at(self, positions: Floats) -> Ints:
        return _indices(positions, self.matrix.shape[1], "a point")

    def window(self, size: int | None) -> Window:
        return _Window(size, self.matrix)

    def oriented_window(self, size: int, exceptions: int) -> Window:
        return GraphWindow(size, _graphs(self._rows, min(exceptions, self.matrix.shape[1])))


def _indices(numbers: Floats, count: int, what: str) -> Ints:
    indices = np.empty(len(numbers), np.int64)
    if not _whole(np.ascontiguousarray(numbers), count, indices):
        raise RuleError(f"{what} of this table is a whole number from 0 to {count - 1}")
    return indices


@kernel
def _whole(numbers: Floats, count: int, indices: Ints) -> bool:
    fits = True
    for t in range(len(numbers)):
        indices[t] = index = np.int32(numbers[t])
        fits &= (index == numbers[t]) & (numbers[t] >= 0) & (numbers[t] < count)
    return fits


Rows = tuple[tuple[bool, ...], ...]
_BITS: dict[object, bool] = {0: False, 1: True, "0": False, "1": True}


def _checked(rows: Iterable[Iterable[object]]) -> Rows:
    distinct: dict[tuple[bool, ...], None] = {}
    for number, row in enumerate(map(tuple, rows), 1):
        if len(row) > MOST_POINTS:
            raise ValueError(
                f"a table has at most {MOST_POINTS} columns, not {len(row)}; leave some points out"
            )
        if wrong := [value for value in row if value not in _BITS]:
            where = f"{wrong[0]!r:.40} in column {row.index(wrong[0]) + 1}"
            raise ValueError(f"row {number} of the table holds {where}; write only 0 and 1")
        if len(row) != (width := len(next(iter(distinct), row))):
            raise ValueError(
                f"row {number} of the table has {len(row)} entries; give it {width}, as row 1 has"
            )
        distinct[tuple(_BITS[value] for value in row)] = None
        if len(distinct) > MOST_ROWS:
            raise ValueError(f"a table has at most {MOST_ROWS} different rows; leave some concepts out")
    if len(distinct) < 2:
        raise ValueError("a table needs at least two different rows, one for each concept")
    return tuple(distinct)


# Kept by the process and not by the table, so that trials share them and a table stays small to send.
@lru_cache(maxsize=16)
def _labellings(rows: Rows) -> Labellings:
    return Labellings(np.array(rows))


@lru_cache(maxsize=16)
def _graphs(rows: Rows, exceptions: int) -> Graphs:
    return Graphs(_labellings(rows), exceptions)


class _Window(ring.RingWindow):
    def __init__(self, size: int | None, matrix: Bools) -> None:
        super().__init__(size)
        self.columns: Counts = np.array(matrix.T, np.int32, order="C")
        self.errors: Counts = np.zeros(len(matrix), np.int32)  # of each row, on the window

    def run(self, xs: Floats, ys: Ints, costs: Ints) -> None:
        _run(self.columns, self.errors, self.ring, self.cursor, xs, ys, costs)


@kernel
def _count(errors: Counts, labels: Counts, label: int, change: int) -> None:
    for row in range(len(errors)):
        errors[row] += np.int32(change) * (labels[row] ^ np.int32(label))


@kernel
def _run(
    columns: Counts, errors: Counts, held: Floats, cursor: Ints, xs: Floats, ys: Ints, costs: Ints
) -> None:
    for t in range(len(ys)):
        point = column(xs, t, len(columns))
        labels, c0, c1 = columns[point], NEVER, NEVER
        for row in range(len(errors)):  # masks rather than branches, so that it runs in vector registers
            c0 = min(c0, np.int32(errors[row] | -labels[row] & NEVER))
            c1 = min(c1, np.int32(errors[row] | labels[row] - 1 & NEVER))
        costs[0, t], costs[1, t] = c0, c1
        if ys[t] != UNLABELLED:
            _count(errors, labels, ys[t], 1)
            _, old_point, old_label = ring.push(held, cursor, 0, float(point), ys[t])
            if old_label != UNLABELLED:
                _count(errors, columns[int(old_point)], old_label, -1)
