from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Block, Dimension, PositiveDrift
from drifbench.concepts import Segments

from ._rising import Rising  # noqa: TID251


class Theorem9(Rising):
    """The lower bound for one step under a drifting target: the hardest step of `theorem10`.

    An episode is the start of a phase of `theorem10`, up to the step j ≈ √(d/δ) at which the best learner
    errs most. Points are uniform on [0, 1] in each copy, and copy a's threshold rises by 1/n a step, n =
    ⌈1/δ⌉, or stays at 0, by a fair coin.

    Only that last step is scored. Its point is drawn from a proposal (0.9 under the level, 0.1 over it) and
    weighted to match. It needs δ < 1/d. The floor is about 0.30√(dδ); the theorem claims
    √(dδ)/e², which is 0.135√(dδ).

    Example:
        >>> round(Theorem9(d=4, delta=1e-4).floor(), 6)
        0.006075

    Source: Bartlett and Helmbold (1998), Theorem 9, which is due to Helmbold and Long.
    """

    def __init__(self, d: Dimension = 4, delta: PositiveDrift = 1e-4) -> None:
        super().__init__(d, delta)
        if d >= self.n:
            raise ValueError("Theorem 9 needs delta < 1/d; lower delta")
        # The risk grows from step j to the next while j(j + 1) < dn.
        hardest = self.k if (self.k - 1) * self.k < d * self.n else self.k - 1
        self.period = self.episode = hardest + 1

    def blocks(self, rng: Generator) -> Iterator[Block]:
        d, level = self.concepts.d, (self.period - 1) / self.n
        cells = Segments([0, level], [level, 1], copy=np.arange(d)[:, None])
        mass, proposal = np.tile([level, 1 - level], d) / d, np.tile([0.9, 0.1], d) / d
        for offset, target in self.targets(rng):
            scored = np.zeros(len(target), np.bool_)
            scored[self.period - 1 - offset :: self.period] = True
            yield Block(target, cells=cells, mass=mass, scored=scored, proposal=proposal)

    def floor(self) -> float:
        return float(self.risks()[-1])
