from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Block, Dimension, PositiveDrift
from drifbench.concepts import Segments

from ._rising import Rising  # noqa: TID251


class Theorem10(Rising):
    """The lower bound for a drifting target: thresholds rise from 0 or stay, by a coin.

    With n = ⌈1/δ⌉, points are uniform on the positions b/n, b = 1…n, of each copy. A phase has 2k steps,
    k = ⌈√(dn)⌉, at the levels 0, 1, …, k, k−1, …, 1, and fresh fair bits z. Copy a's threshold is
    z[a]·level/n. Until a point under the level shows z[a], any learner can only guess there.

    It needs δ < 1/16 and d ≤ n. The floor is about 0.158√(dδ).

    Example:
        >>> round(Theorem10(d=4, delta=1e-4).floor(), 6)
        0.003164

    Source: Bartlett and Helmbold (1998), Theorem 10, with the square root that the printed k lacks.
    """

    def __init__(self, d: Dimension = 4, delta: PositiveDrift = 1e-4) -> None:
        super().__init__(d, delta)
        if delta >= 1 / 16 or d > self.n:
            raise ValueError("Theorem 10 needs delta < 1/16 and d ≤ 1/delta; lower delta")

    def blocks(self, rng: Generator) -> Iterator[Block]:
        cells = Segments(0, 1, copy=np.arange(self.concepts.d), points=self.n)
        for _, target in self.targets(rng):
            yield Block(target, cells=cells)

    def floor(self) -> float:
        return float(self.risks().mean())
