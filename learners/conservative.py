import math

import numpy as np

from drifbench import UNLABELLED, Bools, CompiledLearner, Floats, Ints, NotApplicable, Task, kernel
from drifbench.concepts import Halfspaces, Thresholds, dot, normalise

from ._tuning import is_told_at_once  # noqa: TID251


class Conservative(CompiledLearner):
    """Keeps one concept, and after a mistake moves it just far enough to reach the point.

    On thresholds, which start at ½, it moves the one of the point's copy. If labels are clean and come at
    once, its expected error is then at most about √(2d(δ + γ/2)), a ratio of √2, under either budget and any
    distribution. Its `bound` is that, allowing for the steps that are not scored. It reads the drift for
    nothing else.

    On halfspaces it takes from its normal the part along the point, which then lies on the boundary. It
    predicts 0 until its first mistake, and takes that point as its first normal. On the circle under a steady
    turn, `rotating-halfspace(d=2, run=inf)`, its error is √(πδ/2).

    Example:
        >>> import drifbench
        >>> trial = drifbench.run(learners=["conservative"], adversaries=["saved-up"],
        ...                       only=True, seeds=1, inline=True).trials.iloc[0]
        >>> bool(trial["error"] < trial["bound"] < 0.032)
        True

    Source: Kuh, Petsche and Rivest (1991), as Bartlett and Helmbold (1998) describe it in section 1. The
    guarantee is proved in docs/paper.md.
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        if not isinstance(task.concepts, Thresholds | Halfspaces):
            raise NotApplicable("it tracks only thresholds and halfspaces")
        self.on_thresholds = isinstance(task.concepts, Thresholds)
        self.concept = np.full(task.d, 0.5 if self.on_thresholds else 0.0)
        self.task = task

    def guarantee_from(self, first: int, steps: int) -> float | None:
        """A bound on its expected mean error over the steps from `first` up to `steps`."""
        task = self.task
        if not (self.on_thresholds and task.setting == "realizable" and is_told_at_once(task)):
            return None
        drift = task.delta + task.gamma / 2  # the most that a step adds to the error
        # The error at step `first`: what is left of an initial error of 1, and what the drift has added.
        at_first = 2 * task.d / (first + 2 * task.d)
        at_first += math.sqrt(2 * task.d * drift) if task.budget == "max" else first * drift
        mean = math.sqrt(2 * task.d * (drift + at_first / (steps - first)))
        return min(mean, at_first) if task.budget == "max" else mean

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        run = _move_thresholds if self.on_thresholds else _turn_normal
        run(self.concept, xs, ys, learn, predictions)
        return predictions


@kernel
def _move_thresholds(thresholds: Floats, xs: Floats, ys: Ints, learn: bool, predictions: Bools) -> None:
    for t in range(len(ys)):
        if xs.shape[1] != 2 or not 0 <= xs[t, 0] < len(thresholds) or math.isnan(xs[t, 1]):
            raise ValueError("a point of thresholds is (copy, position), with a copy from 0 to d - 1")
        copy, position = int(xs[t, 0]), xs[t, 1]
        predictions[t] = position <= thresholds[copy]
        if learn and ys[t] != UNLABELLED and predictions[t] != ys[t]:
            thresholds[copy] = position if ys[t] else np.nextafter(position, -np.inf)


@kernel
def _turn_normal(normal: Floats, xs: Floats, ys: Ints, learn: bool, predictions: Bools) -> None:
    if xs.shape[1] != len(normal):
        raise ValueError("a point must have as many numbers as the task's width")
    for t in range(len(ys)):
        x = xs[t]
        side = dot(normal, x)
        predictions[t] = side > 0
        if learn and ys[t] != UNLABELLED and predictions[t] != ys[t] and dot(x, x) > 0:
            along = side / dot(x, x)
            for i in range(len(x)):
                normal[i] -= along * x[i]
            if dot(normal, normal) < 1e-24:  # it had no normal, or one along the point
                for i in range(len(x)):
                    normal[i] = (2 * ys[t] - 1) * x[i]
            normalise(normal)
