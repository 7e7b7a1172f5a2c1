from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Adversary, Block, Dimension, Floats, Learner, PositiveDrift, Task, kernel, step_ranges
from drifbench.concepts import Thresholds

from ._recall import Recall  # noqa: TID251


class ShatteredReset(Adversary):
    """The easy case: on a shattered set, only the labels of rare points can change.

    Each copy has one point. The first d − 1 have mass δ each; the last has the rest, and keeps its label.
    Before each step the next of the rare points, in rotation, gets a fresh fair label.

    It needs d ≥ 2 and (d − 1)δ ≤ 1. The floor is (1 − (1 − δ)^(d−1))/2, about (d − 1)δ/2, and `last-value`
    meets it: the exponent is 1, not ½.

    Example:
        >>> round(ShatteredReset(d=4, delta=1e-3).floor(), 7)
        0.0014985

    Source: Bartlett and Helmbold (1998), section 5.1.
    """

    concepts: Thresholds
    exponent = 1.0

    def __init__(self, d: Dimension = 4, delta: PositiveDrift = 1e-4) -> None:
        if d < 2:
            raise ValueError("it needs d ≥ 2: one common point, and at least one rare one")
        if (d - 1) * delta > 1:
            raise ValueError(
                "the d − 1 rare points have mass delta each, which is over 1 in all; lower delta"
            )
        self.concepts, self.delta = Thresholds(d), delta

    def blocks(self, rng: Generator) -> Iterator[Block]:
        d = self.concepts.d
        mass = np.append(np.full(d - 1, self.delta), 1 - (d - 1) * self.delta)
        labels = np.rint(rng.random(d))
        for steps in step_ranges(d):
            target = np.empty((len(steps), d))
            _reset(labels, int(steps[0]) % (d - 1), np.rint(rng.random(len(steps))), target)
            yield Block(target, cells=self.concepts.shattered(), mass=mass)

    def floor(self) -> float:
        return (1 - (1 - self.delta) ** (self.concepts.d - 1)) / 2

    def reference(self, task: Task) -> Learner:
        return Recall(task)


@kernel
def _reset(labels: Floats, turn: int, fresh: Floats, target: Floats) -> None:
    """Fills `target`. At step t the rare point number `turn` + t, counted round, gets the label fresh[t]."""
    rare = len(labels) - 1
    for copy in range(len(labels)):
        label, due = labels[copy], (copy - turn) % rare if copy < rare else -1
        for t in range(len(target)):
            if t == due:
                label, due = fresh[t], due + rare
            target[t, copy] = label
        labels[copy] = label
