from itertools import product

import numpy as np
from numpy.random import Generator

from drifbench import Bools, ChangingConcepts, Count, Floats, Noise, Order, Width

SIZES = ("small", "medium", "large")
COLORS = ("red", "blue", "green")
SHAPES = ("circle", "square", "triangle")
OBJECTS = np.array(list(product(range(3), repeat=3)), np.float64)


class Stagger(ChangingConcepts):
    """The STAGGER concepts: a rule on three nominal features changes.

    An object has a size, a color and a shape, each with three equally likely values. Class 1 is (1) small and
    red, (2) green or a circle, (3) not small. `noise` flips each label with that probability.

    The concepts of `order` play in turn and then again, each for `every` steps. `width` = 0 makes the changes
    abrupt; otherwise they are gradual, over about so many steps. The drift is exact.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("stagger(every=40)", steps=120)
        >>> [round(27 * delta) for delta in stream["delta"] if delta]
        [16, 13]

    Source: Schlimmer and Granger (1986), in the form of MOA's STAGGERGenerator.
    """

    features = ("size", "color", "shape")
    numbers = (1, 2, 3)

    def __init__(
        self, order: Order = (1, 2, 3), every: Count = 25_000, width: Width = 0, noise: Noise = 0.0
    ) -> None:
        super().__init__(order, every, width, noise)
        self.nominal = {0: SIZES, 1: COLORS, 2: SHAPES}

    def points(self, rng: Generator, count: int) -> Floats:
        return OBJECTS.take(rng.integers(len(OBJECTS), size=count), axis=0)

    def labels(self, concept: int, xs: Floats) -> Bools:
        size, color, shape = xs.T
        small: Bools = size == SIZES.index("small")
        red: Bools = color == COLORS.index("red")
        green: Bools = color == COLORS.index("green")
        circle: Bools = shape == SHAPES.index("circle")
        return {1: small & red, 2: green | circle, 3: ~small}[concept]

    def disagreement(self, old: int, new: int, rng: Generator) -> float:
        return float(np.mean(self.labels(old, OBJECTS) != self.labels(new, OBJECTS)))
