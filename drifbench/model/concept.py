"""What a concept class must supply, and the sliding window of examples that it may offer to learners."""

import math
from abc import ABC, abstractmethod
from itertools import pairwise
from typing import ClassVar

import numpy as np

from drifbench.errors import NotApplicable, RuleError
from drifbench.model.cells import Cells
from drifbench.model.lines import Lines
from drifbench.model.types import MOST_STEPS, UNLABELLED, Bools, Floats, Ints


class Window:
    """The last `size` labelled examples (all of them, for None), which prices both labels of each new point.

    The cost of a label is the fewest disagreements with the window of any concept that gives that label.
    A subclass defines `slide`. The built-in ones replace `advance` instead, to stay compiled throughout.
    """

    def __init__(self, size: int | None) -> None:
        self.size = size
        self._xs: Floats = _NO_POINTS
        self._ys: Ints = _NO_LABELS
        self._used = 0

    def slide(self, xs: Floats, ys: Ints, first: int, size: int, learn: bool, costs: Ints) -> None:
        """For each row t from `first` on, puts the costs of xs[t] in costs[:, t - first].

        If `learn`, example t then enters, and example t - size leaves if there is such a row.
        """
        raise NotImplementedError(f"{type(self).__name__} must define slide")

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> tuple[Ints, Ints]:
        """The costs c0 and c1 of each point in turn.

        If `learn`, each example enters after it is priced, unless its label is UNLABELLED.
        """
        labelled = (ys != UNLABELLED) & learn
        # `slide` learns from all its rows or from none, so it gets one run of like rows at a time.
        starts = np.flatnonzero(labelled[1:] != labelled[:-1]) + 1
        runs = [
            self._price(xs[start:end], np.maximum(ys[start:end], 0), bool(labelled[start]))
            for start, end in pairwise([0, *starts.tolist(), len(ys)])
            if start < end
        ]
        costs = np.concatenate(runs, axis=1) if runs else np.empty((2, 0), np.int64)
        return costs[0], costs[1]

    def _price(self, xs: Floats, ys: Ints, learn: bool) -> Ints:
        costs = np.empty((2, len(ys)), np.int64)
        if self.size is None or not learn:
            self.slide(xs, ys, 0, 2 * MOST_STEPS, learn, costs)  # so long a window that no row leaves
        else:
            first = self._append(xs, ys, self.size)
            self.slide(self._xs[: self._used], self._ys[: self._used], first, self.size, learn, costs)
            if len(self._ys) > 4 * self.size:  # a whole chunk would count as the learner's memory
                kept = slice(max(self._used - self.size, 0), self._used)
                self._xs, self._ys = self._xs[kept].copy(), self._ys[kept].copy()
                self._used = len(self._ys)
        return costs

    def _append(self, xs: Floats, ys: Ints, size: int) -> int:
        """Puts new examples after the last `size` old ones, and returns the row of the first."""
        first = self._used
        if first == 0:
            self._xs, self._ys = xs.copy(), ys.copy()
        elif first + len(ys) <= len(self._ys):
            self._xs[first : first + len(ys)], self._ys[first : first + len(ys)] = xs, ys
        else:
            kept = slice(max(first - size, 0), first)
            # The second copy of what is kept is only spare room, so that moving stays O(1) a step.
            self._xs = np.concatenate((self._xs[kept], xs, self._xs[kept]))
            self._ys = np.concatenate((self._ys[kept], ys, self._ys[kept]))
            first = min(first, size)
        self._used = first + len(ys)
        return first


_NO_POINTS, _NO_LABELS = np.empty((0, 0)), np.empty(0, np.int64)


class ConceptClass(ABC):
    """A family of labelling rules. A concept is a row of `parameters` numbers, a point of `width` numbers.

    Learners see this object, so it holds nothing about the stream and never changes.
    """

    name: ClassVar[str]

    @property
    @abstractmethod
    def d(self) -> int:
        """The VC dimension."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    @abstractmethod
    def parameters(self) -> int: ...

    @abstractmethod
    def cells(self) -> Cells:
        """The cells of a block that names none; equal mass on them is the uniform distribution."""

    @abstractmethod
    def label(self, targets: Floats, which: Ints, xs: Floats) -> Bools:
        """The label that the concept targets[which[t]] gives to xs[t]."""

    @abstractmethod
    def disagreement(self, before: Floats, after: Floats, cells: Cells, mass: Floats) -> Floats:
        """For each row t: the sum over cells of mass[t, cell] × the share of it that the two label apart.

        `mass` has a row for each t, or a single row for all. It need not sum to 1: the joint drift of the
        agnostic setting is measured with other weights in its place.
        """

    def drift_along(self, lines: Lines, steps: int) -> Floats | None:
        """δ on arrival at each step under the uniform distribution, if it can be had without whole targets.

        A class that gives it must have `label_along` too. Otherwise the lines are spelt out, step by step.
        """
        return None

    def label_along(self, lines: Lines, steps: Ints, xs: Floats) -> Bools:
        """The label that the target at steps[t] gives to xs[t]."""
        raise NotImplementedError

    def window(self, size: int | None) -> Window:
        """A window for exact empirical risk minimisation."""
        raise NotApplicable(f"exact ERM is not available for {self.name}")

    def oriented_window(self, size: int, exceptions: int) -> Window:
        """A window for the one-inclusion strategy on the class with up to `exceptions` exceptions.

        A label is possible iff its cost is at most `exceptions`. Where both are, "towards the smaller cost,
        ties to 0" must be a legal orientation. A class for which that holds of its plain window returns it.
        """
        raise NotApplicable(f"no one-inclusion orientation is known for {self.name}")


def weighted_disagreement(
    concepts: ConceptClass, before: Floats, after: Floats, cells: Cells, mass: Floats
) -> Floats:
    """A class's `disagreement` under any weights. Raises RuleError if its answer does not follow them."""
    if len(cells) == 1:  # a class with one cell may take its mass to be 1
        return concepts.disagreement(before, after, cells, np.ones((1, 1))) * mass[:, 0]
    apart = concepts.disagreement(before, after, cells, mass)
    t = int(np.argmax(apart))
    if apart[t] > 0:
        doubled_mass = 2 * mass[[min(t, len(mass) - 1)]]
        (doubled,) = concepts.disagreement(before[[t]], after[[t]], cells, doubled_mass)
        if not math.isclose(doubled, 2 * apart[t], rel_tol=1e-6, abs_tol=1e-15):
            raise RuleError(
                f"the disagreement of {concepts.name} ignores its argument mass; return the sum over cells "
                "of mass[:, cell] times the share of the cell that the two concepts label apart"
            )
    return apart
