import numpy as np
from numpy.random import Generator

from drifbench import ChangingDistributions, Count, Floats, Labels, Mix, Noise, Order, Width

from ._loans import FEATURES, NOMINAL, Reader, applicants  # noqa: TID251

SAMPLE = 2**14  # points, which estimate the L1 distance of two concepts to a standard error of 0.008 at most


class Agrawal(ChangingDistributions):
    """Agrawal's loan applicants: ten rules on salary, age, education and loan.

    There are six numeric features, with money in thousands, and three nominal ones. Once a point is labelled,
    each numeric feature is perturbed by up to `noise` times its range, and clipped. The Bayes rule sees only
    the perturbed point. It is exact for concepts 1 to 5, and integrates numerically for 6 to 10.

    The concepts of `order` play in turn and then again, each for `every` steps. `width` = 0 makes the changes
    abrupt; otherwise they are gradual, over about so many steps. The drift is an unbiased estimate.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("agrawal(order=(1, 2), every=100)", steps=200)
        >>> round(float(stream["gamma"][100]), 1)
        1.0

    Source: Agrawal, Imielinski and Swami (1993), in the form of MOA's AgrawalGenerator.
    """

    features = FEATURES
    numbers = tuple(range(1, 11))
    drift_is_estimated = True

    def __init__(
        self, order: Order = (1, 2, 3, 4), every: Count = 25_000, width: Width = 0, noise: Noise = 0.05
    ) -> None:
        super().__init__(order, every, width)
        self.nominal = {column: tuple(map(str, range(values))) for column, values in NOMINAL.items()}
        self.noise, self.exact, self.perturbed = noise, Reader(0.0), Reader(noise)

    def draw(self, mix: Mix, rng: Generator) -> tuple[Floats, Labels, Labels]:
        true, seen = applicants(rng, len(mix.shares), self.noise)
        ys, chances = self.exact.class_one(mix.old, true), self.perturbed.class_one(mix.old, seen)
        if mix.new != mix.old:
            ys = np.where(mix.is_new, self.exact.class_one(mix.new, true), ys)
            chances += mix.shares * (self.perturbed.class_one(mix.new, seen) - chances)
        return seen, ys.astype(np.int16), (chances > 0.5).astype(np.int16)

    def joint(self, old: int, new: int, rng: Generator) -> tuple[Floats, Floats]:
        _, seen = applicants(rng, SAMPLE, self.noise)
        before, after = self.perturbed.class_one(old, seen), self.perturbed.class_one(new, seen)
        # Most points are certain under both concepts, and four regions hold all of those.
        certain = (before == np.rint(before)) & (after == np.rint(after))
        counts = np.bincount((2 * before + after)[certain].astype(np.int64), minlength=4)
        masses = np.append(counts, np.ones(SAMPLE - counts.sum()))[:, None] / SAMPLE
        before, after = np.append([0, 0, 1, 1], before[~certain]), np.append([0, 1, 0, 1], after[~certain])
        return masses * np.column_stack([1 - before, before]), masses * np.column_stack([1 - after, after])
