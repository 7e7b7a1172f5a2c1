"""Halfspaces through the origin."""

import math
from dataclasses import dataclass

import numpy as np

from drifbench.concepts.sphere import Sphere, dot
from drifbench.errors import RuleError
from drifbench.model.cells import Cells
from drifbench.model.concept import ConceptClass
from drifbench.model.kernel import kernel
from drifbench.model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Halfspaces(ConceptClass):
    """A concept is a normal w of length 1, and labels the point x 1 iff w·x > 0.

    It offers no window: the halfspace with the fewest disagreements is NP-hard to find.
    """

    name = "halfspaces"
    dimensions: int

    @property
    def d(self) -> int:
        return self.dimensions

    width = parameters = d

    def cells(self) -> Cells:
        return _SPHERE

    def label(self, targets: Floats, which: Ints, xs: Floats) -> Bools:
        ys = np.empty(len(xs), np.bool_)
        _label(targets, which, xs, ys)
        return ys

    def disagreement(self, before: Floats, after: Floats, cells: Cells, mass: Floats) -> Floats:
        if not isinstance(cells, Sphere):
            raise RuleError("the cells of halfspaces must be the Sphere")
        total = np.empty(len(before))
        if not _turns(before, after, total):
            raise RuleError("the normal of a halfspace must have length 1; divide it by its length")
        return total * mass[:, 0]


_SPHERE = Sphere()


@kernel
def _label(targets: Floats, which: Ints, xs: Floats, ys: Bools) -> None:
    for t in range(len(xs)):
        ys[t] = dot(targets[np.uint64(which[t])], xs[t]) > 0


@kernel
def _turns(before: Floats, after: Floats, turns: Floats) -> bool:
    """The angle between two normals, over π. It comes from their difference, which keeps all its digits."""
    for t in range(len(turns)):
        length = along = moved = 0.0
        for i in range(before.shape[1]):
            old, step = before[t, i], after[t, i] - before[t, i]
            length, along, moved = length + old * old, along + old * step, moved + step * step
        if not abs(length - 1) + abs(2 * along + moved) < 1e-9:
            return False
        square = max(moved - along * along, 0.0)
        sine = math.sqrt(square)
        if moved < 1e-5:  # the usual case, where three terms of the arcsine's series are exact
            turns[t] = sine * (1 + square * (1 / 6 + square * (3 / 40))) * (1 / math.pi)
        else:
            turns[t] = math.atan2(sine, 1 + along) / math.pi
    return True
