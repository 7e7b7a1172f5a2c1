import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import (
    Adversary,
    Block,
    Bools,
    CompiledLearner,
    Dimension,
    Floats,
    Ints,
    Learner,
    PositiveDrift,
    Ramp,
    Task,
    kernel,
    theory,
)
from drifbench.concepts import Segments, Thresholds

PHASES = 40  # doubles run out of bits after about 52


class Theorem12(Adversary):
    """The cumulative lower bound for a drifting distribution: points close in on a fixed target.

    The thresholds v are uniform and fixed. In phase r, copy a's balance point is the middle of the dyadic
    interval of length 2^−r that holds v[a], so its label is a fresh fair bit. A phase has k = ⌊√(d/γ)⌋ steps.
    At its step i the balance point has mass iq, q = γ/(2d), the previous one has (k − i)q, and position 0 has
    the rest of 1/d. An episode is 20d unscored steps on position 0, then 40 phases.

    It needs γ < 1/4 and dγ ≤ 4. The floor is about 0.19√(dγ).

    Example:
        >>> round(Theorem12(d=4, gamma=1e-4).floor(), 6)
        0.003833

    Source: Bartlett and Helmbold (1998), Theorem 12, with q halved: the printed one spends 2γ.
    """

    episode: int

    def __init__(self, d: Dimension = 4, gamma: PositiveDrift = 1e-4) -> None:
        if gamma >= 1 / 4 or d * gamma > 4:
            raise ValueError("Theorem 12 needs gamma < 1/4 and d·gamma ≤ 4; lower gamma")
        self.concepts, self.gamma = Thresholds(d), gamma
        self.k = theory.floor(math.sqrt(d / gamma))
        self.q = gamma / (2 * d)
        self.opening = 20 * d
        self.episode = self.opening + PHASES * self.k

    def blocks(self, rng: Generator) -> Iterator[Block]:
        d, peak = self.concepts.d, self.k * self.q
        # A copy's cells are position 0 and its balance points; the rows are the opening and each phase's end.
        rows = np.eye(PHASES + 1) * peak
        rows[:, 0] += 1 / d - peak
        times = np.concatenate(([0], self.opening - 1 + self.k * np.arange(PHASES + 1)))
        mass = Ramp(times, np.tile(np.concatenate((rows[:1], rows)), d))
        scored = np.ones(self.episode, np.bool_)
        scored[: self.opening] = False
        scales, copies = 2.0 ** np.arange(PHASES), np.arange(d)[:, None]
        positions = np.zeros((d, PHASES + 1))
        while True:
            target = rng.random(d)
            positions[:, 1:] = (np.floor(target[:, None] * scales) + 0.5) / scales
            yield Block(target, cells=Segments.atoms(positions, copy=copies), mass=mass, scored=scored)

    def floor(self) -> float:
        k, q, i = self.k, self.q, np.arange(1, self.k + 1)
        # The chance that a balance point is not seen in its own phase, and that it is then seen in the next.
        unseen = np.prod(1 - i * q)
        late = np.sum((1 - k * q) ** (i - 1) * (k - i) * q)
        return float(self.concepts.d / (2 * k) * (1 - unseen + (PHASES - 1) / PHASES * unseen * late))

    def reference(self, task: Task) -> Learner:
        return _Bisector(task)


class _Bisector(CompiledLearner):
    """Keeps a lower bound on each threshold. A balance point's position shows the labels of all before it."""

    def __init__(self, task: Task) -> None:
        self.lows = np.zeros(task.d, np.int64)  # in units of 2^-PHASES

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        _bisect(self.lows, xs, ys, learn, predictions)
        return predictions


@kernel
def _bisect(lows: Ints, xs: Floats, ys: Ints, learn: bool, predictions: Bools) -> None:
    for t in range(len(ys)):
        copy, middle = int(xs[t, 0]), int(xs[t, 1] * 2.0**PHASES)
        predictions[t] = middle <= lows[copy]
        if learn:  # without its lowest bit, the middle of a dyadic interval is its lower end
            lows[copy] = max(lows[copy], middle if ys[t] else middle & (middle - 1))
