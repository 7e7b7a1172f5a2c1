"""A way to move a target for ever within bounds."""

import numpy as np
from numpy.typing import ArrayLike

from drifbench.model.types import Floats


def bounce(positions: ArrayLike) -> Floats:
    """Folds the line into [0, 1], so that a steady climb becomes a climb and a fall for ever."""
    halves = np.asarray(positions, np.float64) / 2
    folded: Floats = 2 * np.abs(halves - np.rint(halves))
    return folded
