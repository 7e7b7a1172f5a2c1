"""What Theorems 9 and 10 share: thresholds that rise from 0 or stay, by a coin, and the optimal learner."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Adversary, Bools, CompiledLearner, Floats, Ints, Learner, Task, kernel, theory
from drifbench.concepts import Thresholds

from ._motion import phases  # noqa: TID251


class Rising(Adversary):
    """A phase climbs k levels of height 1/n and falls again, unless `period` cuts it short."""

    period: int

    def __init__(self, d: int, delta: float) -> None:
        self.concepts, self.delta = Thresholds(d), delta
        self.n = theory.ceil(1 / delta)
        self.k = theory.ceil(math.sqrt(d * self.n))
        self.period = 2 * self.k

    def targets(self, rng: Generator) -> Iterator[tuple[int, Floats]]:
        """For each block, how far into a phase it starts and its targets."""
        for steps, offset, bits in phases(rng, self.concepts.d, self.period):
            target = np.empty((steps, self.concepts.d))
            _fill(bits, offset, self.period, self.k, self.n, target)
            yield offset, target

    def risks(self) -> Floats:
        """The least chance of a mistake at each step of a phase."""
        step = np.arange(self.period)
        levels = np.minimum(step, 2 * self.k - step) / self.n
        unseen = np.cumprod(np.concatenate(([1], 1 - levels[:-1] / self.concepts.d)))
        risks: Floats = levels * unseen / 2
        return risks

    def reference(self, task: Task) -> Learner:
        return _Watcher(task, self.period, self.k, self.n)


class _Watcher(CompiledLearner):
    """Predicts 1 under the level of a copy that has shown a 1 in this phase."""

    def __init__(self, task: Task, period: int, k: int, n: int) -> None:
        self.phase_shape = period, k, n
        self.step = 0  # within the phase
        self.risen = np.zeros(task.d, np.bool_)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        self.step = _watch(self.risen, self.step, *self.phase_shape, xs, ys, learn, predictions)
        return predictions


@kernel
def _level(step: int, k: int, n: int) -> float:
    return min(step, 2 * k - step) / n


@kernel
def _fill(bits: Floats, step: int, period: int, k: int, n: int, target: Floats) -> None:
    phase = 0
    for t in range(len(target)):
        if step == period:
            phase, step = phase + 1, 0
        level = _level(step, k, n)
        for copy in range(target.shape[1]):
            target[t, copy] = bits[phase, copy] * level
        step += 1


@kernel
def _watch(
    risen: Bools,
    step: int,
    period: int,
    k: int,
    n: int,
    xs: Floats,
    ys: Ints,
    learn: bool,
    predictions: Bools,
) -> int:
    for t in range(len(ys)):
        copy = int(xs[t, 0])
        predictions[t] = risen[copy] & (xs[t, 1] <= _level(step, k, n))
        if learn:
            risen[copy] |= ys[t] == 1
            step += 1
            if step == period:
                risen[:], step = False, 0
    return step
