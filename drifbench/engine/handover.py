"""Lays a stream's points and labels out in the order in which its protocols hand them to a learner."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drifbench.errors import RuleError
from drifbench.model.kernel import kernel
from drifbench.model.protocol import NEVER, Protocol
from drifbench.model.seeds import generator
from drifbench.model.types import UNLABELLED, Floats, Ints, Labels

NOT_ASKED = -1


class Exchange(NamedTuple):
    """Rows for a learner, in order. It predicts a row if that is asked, and then learns it if it has a label.

    The arrays are the learner's own, which it may change. Without a protocol every row is both.
    """

    xs: Floats
    ys: Ints  # the label that is handed over with the row, or UNLABELLED
    answers: Labels  # the true label of a row that is asked, else NOT_ASKED; never shown to the learner
    plain: bool  # whether every row is both asked and labelled

    def between(self, start: int, end: int) -> "Exchange":
        return Exchange(self.xs[start:end], self.ys[start:end], self.answers[start:end], self.plain)


class _Waiting(NamedTuple):
    """Examples whose labels are on their way, in the order in which they are due."""

    due: Ints
    steps: Ints
    xs: Floats
    ys: Labels

    def rows(self, rows: slice | Ints) -> "_Waiting":
        return _Waiting(self.due[rows], self.steps[rows], self.xs[rows], self.ys[rows])

    def in_order(self) -> "_Waiting":
        if (self.due[:-1] <= self.due[1:]).all():
            return self
        return self.rows(self.due.argsort(kind="stable"))


class Handover:
    """For one trial. `name` fixes the protocols' randomness, so that all learners get the same labels."""

    def __init__(self, protocols: Sequence[Protocol], name: str) -> None:
        self.protocols = [(one, generator(f"{name} {type(one).__name__}")) for one in protocols]
        self.waiting: deque[_Waiting] = deque()

    def forget(self) -> None:
        """A new episode has a new learner, which gets none of the old one's labels."""
        self.waiting.clear()

    def exchange(self, first: int, xs: Floats, ys: Labels) -> Exchange:
        """For the steps from `first` on: each point, followed by the labels that are due before the next."""
        if not self.protocols:
            return Exchange(xs.copy(), ys.astype(np.int64), ys, plain=True)
        self._send(first, xs, ys)
        arrived = self._receive(first + len(ys))
        most = len(ys) + len(arrived.ys)
        rows = Exchange(
            np.empty((most, xs.shape[1])), np.empty(most, np.int64), np.empty(most, np.int16), False
        )
        used = _interleave(first, xs, ys, *arrived, rows.xs, rows.ys, rows.answers)
        return rows.between(0, used)

    def _send(self, first: int, xs: Floats, ys: Labels) -> None:
        steps = np.arange(first, first + len(ys))
        due = steps + 1
        for protocol, rng in self.protocols:
            due = np.ascontiguousarray(protocol.postpone(due, rng), np.int64)
            if due.shape != steps.shape or (due <= steps).any():
                raise RuleError(f"{type(protocol).__name__} must make each label due after its own step")
        sent = _Waiting(due, steps, xs, ys)
        if due.max() >= NEVER:
            kept = np.flatnonzero(due < NEVER)
            sent = _Waiting(due.take(kept), steps.take(kept), xs.take(kept, axis=0), ys.take(kept))
        self.waiting.append(sent.in_order())

    def _receive(self, last_due: int) -> _Waiting:
        arrived = [self.waiting[-1].rows(slice(0))]
        for _ in range(len(self.waiting)):
            sent = self.waiting.popleft()
            count = int(sent.due.searchsorted(last_due, "right"))
            if count:
                arrived.append(sent.rows(slice(count)))
            if count < len(sent.due):
                self.waiting.append(sent.rows(slice(count, None)))
        if len(arrived) <= 2:
            return arrived[-1]
        return _Waiting(*map(np.concatenate, zip(*arrived, strict=True))).in_order()


@kernel
def _interleave(
    first: int,
    xs: Floats,
    ys: Labels,
    due: Ints,
    steps: Ints,
    late_xs: Floats,
    late_ys: Labels,
    out_xs: Floats,
    out_ys: Ints,
    answers: Labels,
) -> int:
    """Returns the number of rows. A label that directly follows its own point shares that point's row."""
    row = late = 0
    for t in range(len(ys)):
        for i in range(xs.shape[1]):
            out_xs[row, i] = xs[t, i]
        out_ys[row], answers[row] = UNLABELLED, ys[t]
        if late < len(due) and due[late] == first + t + 1 and steps[late] == first + t:
            out_ys[row] = late_ys[late]
            late += 1
        row += 1
        while late < len(due) and due[late] == first + t + 1:
            for i in range(xs.shape[1]):
                out_xs[row, i] = late_xs[late, i]
            out_ys[row], answers[row] = late_ys[late], NOT_ASKED
            row += 1
            late += 1
    return row
