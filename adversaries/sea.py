from numpy.random import Generator

from drifbench import Bools, ChangingConcepts, Count, Floats, Noise, Order, Width

THRESHOLDS = {1: 8.0, 2: 9.0, 3: 7.0, 4: 9.5}


class Sea(ChangingConcepts):
    """The SEA concepts: a threshold on the sum of two features changes.

    Three features are uniform in [0, 10], and the third is irrelevant. Class 0 is x0 + x1 ≤ θ, where concepts
    1 to 4 have θ = 8, 9, 7 and 9.5. `noise` flips each label with that probability.

    The concepts of `order` play in turn and then again, each for `every` steps. `width` = 0 makes the changes
    abrupt; otherwise they are gradual, over about so many steps. The drift is exact.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("sea(order=(1, 2), every=100)", steps=200)
        >>> round(float(stream["delta"][100]), 9)
        0.085

    Source: Street and Kim (2001), in the form of MOA's SEAGenerator.
    """

    features = ("x0", "x1", "x2")
    numbers = tuple(THRESHOLDS)

    def __init__(
        self, order: Order = (1, 2, 3, 4), every: Count = 25_000, width: Width = 0, noise: Noise = 0.1
    ) -> None:
        super().__init__(order, every, width, noise)

    def points(self, rng: Generator, count: int) -> Floats:
        xs = rng.random((count, 3))
        xs *= 10
        return xs

    def labels(self, concept: int, xs: Floats) -> Bools:
        return xs[:, 0] + xs[:, 1] > THRESHOLDS[concept]

    def disagreement(self, old: int, new: int, rng: Generator) -> float:
        # Class 0 is a triangle in a square of area 100.
        return abs(THRESHOLDS[old] ** 2 - THRESHOLDS[new] ** 2) / 200
