import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.random import Generator

from drifbench import Adversary, Block, Dimension, Floats, Held, PositiveDrift, kernel, step_ranges, theory
from drifbench.concepts import Thresholds


class SavedUp(Adversary):
    """The target rests to save up its average budget, then spends it in one jump.

    Points are uniform. The target rests for ⌈B/δ⌉ steps, its period, and then every threshold jumps by B in a
    random direction that stays inside [0, 1]. `against` sets B = min(½, 4u/k) from the exception tracker's
    tuning of that name, which keeps that tracker in overflow longest; it needs dδ < 1. `burst` sets B
    directly.

    Example:
        >>> SavedUp(d=4, delta=1e-6).period
        205749

    Source: Bartlett and Helmbold (1998), the attack that Theorem 8 allows for.
    """

    budget = "average"
    period: int

    def __init__(
        self,
        d: Dimension = 4,
        delta: PositiveDrift = 1e-4,
        against: theory.Tuning = "theorem8",
        burst: Annotated[float, Interval(gt=0, le=0.5)] | None = None,
    ) -> None:
        if burst is None:
            tuned = theory.tracker(against, d, delta)
            if tuned is None:
                raise ValueError("the tracker's tunings need d·delta < 1; lower delta, or give burst")
            burst = min(0.5, 4 * tuned.exceptions / tuned.window)
        self.concepts, self.delta, self.burst = Thresholds(d), delta, burst
        self.period = theory.ceil(burst / delta)

    def blocks(self, rng: Generator) -> Iterator[Block]:
        target = rng.random(self.concepts.d)
        for steps in step_ranges(self.concepts.d):
            rests = math.ceil(len(steps) / self.period)
            targets = rng.random((rests, self.concepts.d))
            _jump(target, self.burst, targets)
            yield Block(Held(np.arange(rests) * self.period, targets), steps=rests * self.period)


@kernel
def _jump(target: Floats, burst: float, rows: Floats) -> None:
    """Replaces each row of uniform numbers by the target, which then jumps as those numbers say."""
    for rest in range(len(rows)):
        for copy in range(len(target)):
            jump = burst if rows[rest, copy] < 0.5 else -burst
            rows[rest, copy] = target[copy]
            target[copy] += jump if 0 <= target[copy] + jump <= 1 else -jump
