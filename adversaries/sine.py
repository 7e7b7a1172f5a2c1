from functools import cache

import numpy as np
from numpy.random import Generator

from drifbench import Bools, ChangingConcepts, Count, Floats, Noise, Order, Width

REVERSED = (2, 4)


class Sine(ChangingConcepts):
    """The sine concepts: the classes swap sides of a curve, and the curve changes.

    Four features are uniform in [0, 1], and the last two are irrelevant. Class 0 is x1 < sin x0 in concept 1,
    and x1 < 0.5 + 0.3 sin 3πx0 in concept 3. Concepts 2 and 4 reverse them. `noise` flips each label with
    that probability.

    The concepts of `order` play in turn and then again, each for `every` steps. `width` = 0 makes the changes
    abrupt; otherwise they are gradual, over about so many steps. The drift is exact.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("sine(every=100)", steps=400)
        >>> [round(delta, 4) for delta in stream["delta"] if delta]
        [1.0, 0.7317, 1.0]

    Source: Gama, Medas, Castillo and Rodrigues (2004), in the form of MOA's SineGenerator.
    """

    features = ("x0", "x1", "x2", "x3")
    numbers = (1, 2, 3, 4)

    def __init__(
        self, order: Order = (1, 2, 3, 4), every: Count = 25_000, width: Width = 0, noise: Noise = 0.0
    ) -> None:
        super().__init__(order, every, width, noise)

    def points(self, rng: Generator, count: int) -> Floats:
        return rng.random((count, 4))

    def labels(self, concept: int, xs: Floats) -> Bools:
        above = xs[:, 1] >= _curve(concept, xs[:, 0])
        return ~above if concept in REVERSED else above

    def disagreement(self, old: int, new: int, rng: Generator) -> float:
        between = _area_between(old, new)
        return between if (old in REVERSED) == (new in REVERSED) else 1 - between


def _curve(concept: int, x: Floats) -> Floats:
    return np.sin(x) if concept <= 2 else 0.5 + 0.3 * np.sin(3 * np.pi * x)


@cache
def _area_between(old: int, new: int) -> float:
    x = np.linspace(0, 1, 2**15 + 1)  # enough for nine decimals
    return float(np.trapezoid(np.abs(_curve(old, x) - _curve(new, x)), x))
