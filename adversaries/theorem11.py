import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import (
    Adversary,
    Block,
    Dimension,
    Held,
    Learner,
    PositiveDrift,
    Ramp,
    Task,
    step_ranges,
    theory,
)
from drifbench.concepts import Thresholds

from ._recall import Recall  # noqa: TID251


class Theorem11(Adversary):
    """The lower bound for one step under a drifting distribution: mass creeps onto unseen points.

    Each copy has one point with a fair random label: z, y0 and y1…yk, k = d − 2. An episode has
    m = ⌈√(2k/γ)⌉ steps. At step j each of y1…yk has mass j/m², z has (m − j)k/m², and y0 the rest.

    Only an episode's last step is scored. Its point is drawn from a proposal (0.9 evenly on y1…yk, 0.1 on y0)
    and weighted to match, which takes a hundredth of the episodes. It needs d ≥ 3 and k < m. The floor is
    about 0.214√(γk).

    Example:
        >>> round(Theorem11(d=4, gamma=1e-4).floor(), 6)
        0.003038

    Source: Bartlett and Helmbold (1998), Theorem 11, with m enlarged: the printed one spends 2γ.
    """

    concepts: Thresholds

    def __init__(self, d: Dimension = 4, gamma: PositiveDrift = 1e-4) -> None:
        if d < 3:
            raise ValueError("Theorem 11 needs d ≥ 3")
        self.concepts, self.gamma, self.k = Thresholds(d), gamma, d - 2
        self.m = self.period = self.episode = theory.ceil(math.sqrt(2 * self.k / gamma))
        if self.k >= self.m:
            raise ValueError("Theorem 11 needs gamma < 2/(d − 2); lower gamma")

    def blocks(self, rng: Generator) -> Iterator[Block]:
        k, m = self.k, self.m
        ends = np.array([[(m - j) * k / m**2, 1 - k / m] + [j / m**2] * k for j in (1, m)])
        proposal = np.array([0, 0.1] + [0.9 / k] * k)
        for steps in step_ranges():
            starts = np.arange(max(len(steps) // m, 1)) * m
            scored = np.zeros(len(starts) * m, np.bool_)
            scored[m - 1 :: m] = True
            yield Block(
                Held(starts, rng.random((len(starts), k + 2)) < 0.5),
                cells=self.concepts.shattered(),
                mass=Ramp((starts[:, None] + (0, m - 1)).ravel(), np.tile(ends, (len(starts), 1))),
                scored=scored,
                proposal=proposal,
            )

    def floor(self) -> float:
        return self.k / (2 * self.m) * float(np.prod(1 - np.arange(1, self.m) / self.m**2))

    def reference(self, task: Task) -> Learner:
        return Recall(task)
