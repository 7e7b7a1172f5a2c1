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
    Held,
    Ints,
    Learner,
    PositiveDrift,
    Task,
    kernel,
)
from drifbench.concepts import Thresholds

from ._motion import phases  # noqa: TID251


class AgnosticRamp(Adversary):
    """The agnostic lower bound: labels are coins whose bias grows and fades before it can be told.

    Points are uniform on one point of each copy. With m = round((d/γ²)^⅓), a phase has the steps j = 0…2m−1
    and fresh fair signs s. Copy a's label is 1 with probability ½ + s[a]·b, where b = (γ/2)·min(j, 2m − j).
    Error is the excess over the best concept, which predicts the signs.

    It needs γm < 1, which is about dγ < 1. The floor, from Pinsker's inequality, is about 0.118(dγ)^⅓. It is
    not tight: the optimal learner, a likelihood-ratio vote, has 0.151(dγ)^⅓, and a coin 0.25(dγ)^⅓.

    Example:
        >>> round(AgnosticRamp(d=4, gamma=1e-4).floor() / (4 * 1e-4) ** (1 / 3), 3)
        0.118

    Source: the setting of Bartlett and Helmbold (1998), section 6, which has no construction of its own; the
    order (dγ)^⅓ is that of Long (1999).
    """

    concepts: Thresholds
    setting = "agnostic"
    period: int

    def __init__(self, d: Dimension = 4, gamma: PositiveDrift = 1e-4) -> None:
        self.m = round(math.cbrt(d / gamma**2))
        if gamma * self.m >= 1:
            raise ValueError("the bias would reach ½: it needs d·gamma under about 1; lower gamma")
        self.concepts, self.gamma, self.period = Thresholds(d), gamma, 2 * self.m

    def biases(self, first: int, steps: int) -> Floats:
        """b at some consecutive steps, of which the first lies within a phase."""
        biases = np.empty(steps)
        _ramp(first, self.m, self.gamma, biases)
        return biases

    def blocks(self, rng: Generator) -> Iterator[Block]:
        for steps, offset, signs in phases(rng, self.concepts.d, self.period):
            yield Block(
                Held(np.arange(len(signs)) * self.period - offset, signs),
                steps=steps,
                cells=self.concepts.shattered(),
                noise=0.5 - self.biases(offset, steps)[:, None],
            )

    def floor(self) -> float:
        biases = self.biases(0, self.period)
        divergences = 2 * biases / self.concepts.d * _log_odds(biases)
        told_apart = np.sqrt((divergences.cumsum() - divergences) / 2)
        return float(np.mean(biases * np.maximum(1 - told_apart, 0)))

    def reference(self, task: Task) -> Learner:
        return _Voter(task, self)


def _log_odds(biases: Floats) -> Floats:
    return np.log((0.5 + biases) / (0.5 - biases))


class _Voter(CompiledLearner):
    """Sums, for each copy, the log-likelihood ratio of its two signs over this phase."""

    def __init__(self, task: Task, ramp: AgnosticRamp) -> None:
        self.ramp = ramp
        self.step = 0  # within the phase
        self.votes = np.zeros(task.d)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        weights = _log_odds(self.ramp.biases(self.step, len(ys)))
        self.step = _vote(self.votes, self.step, self.ramp.period, weights, xs, ys, learn, predictions)
        return predictions


@kernel
def _ramp(step: int, m: int, gamma: float, biases: Floats) -> None:
    for t in range(len(biases)):
        biases[t] = gamma / 2 * min(step, 2 * m - step)
        step = step + 1 if step + 1 < 2 * m else 0


@kernel
def _vote(
    votes: Floats,
    step: int,
    period: int,
    weights: Floats,
    xs: Floats,
    ys: Ints,
    learn: bool,
    predictions: Bools,
) -> int:
    for t in range(len(ys)):
        copy = int(xs[t, 0])
        predictions[t] = votes[copy] > 0
        if learn:
            votes[copy] += (2 * ys[t] - 1) * weights[t]
            step += 1
            if step == period:
                votes[:], step = 0, 0
    return step
