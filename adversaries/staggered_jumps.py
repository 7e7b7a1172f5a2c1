import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.random import Generator

from drifbench import Adversary, Block, Dimension, Floats, Held, PositiveDrift, kernel, step_ranges, theory
from drifbench.concepts import Thresholds


class StaggeredJumps(Adversary):
    """The thresholds take turns to jump, each about as soon as a tracker has found it again.

    Points are uniform. Every g = ⌈size/√(dδ)⌉ steps the next threshold in turn jumps by gdδ, which is about
    size·√(dδ), in a random direction that stays inside [0, 1]. That spends the whole average budget. Smaller
    jumps blur into a random walk, and larger ones are rare and cost only a logarithm each. g is lowered if a
    jump would be over ½, which needs dδ ≤ ½.

    Example:
        >>> attack = StaggeredJumps(d=4, delta=1e-4)
        >>> attack.gap, round(attack.jump, 9)
        (125, 0.05)

    Source: our own construction. The default size is about the hardest for the learner `adaptive`.
    """

    budget = "average"

    def __init__(
        self,
        d: Dimension = 4,
        delta: PositiveDrift = 1e-4,
        size: Annotated[float, Interval(gt=0, le=1e6)] = 2.5,
    ) -> None:
        self.gap = min(theory.ceil(size / math.sqrt(d * delta)), theory.floor(0.5 / (d * delta)))
        if self.gap < 1:
            raise ValueError("a jump at every step would be over ½: it needs d·delta ≤ 0.5; lower delta")
        self.concepts, self.delta = Thresholds(d), delta
        self.jump, self.period = self.gap * d * delta, self.gap * d

    def blocks(self, rng: Generator) -> Iterator[Block]:
        d, jumps = self.concepts.d, 0
        target = rng.random(d)
        for steps in step_ranges(d):
            rests = math.ceil(len(steps) / self.gap)
            targets = np.empty((rests, d))
            _take_turns(target, jumps, rng.choice((-self.jump, self.jump), rests), targets)
            jumps += rests
            yield Block(Held(np.arange(rests) * self.gap, targets), steps=rests * self.gap)


@kernel
def _take_turns(target: Floats, first: int, jumps: Floats, rows: Floats) -> None:
    """Writes the target into each row, and after each makes the next jump."""
    for rest in range(len(rows)):
        for copy in range(len(target)):
            rows[rest, copy] = target[copy]
        copy = (first + rest) % len(target)
        target[copy] += jumps[rest] if 0 <= target[copy] + jumps[rest] <= 1 else -jumps[rest]
