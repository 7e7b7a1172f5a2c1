import math

import numpy as np

from drifbench import UNLABELLED, Bools, CompiledLearner, Floats, Ints, NotApplicable, Task, kernel


class Perceptron(CompiledLearner):
    """A linear rule that adds each point that it gets wrong to its weights.

    It predicts 1 iff w·x + b > 0. Unless that sum has strictly the sign s = ±1 of the label, it then adds s·x
    to w and s to b. Both start at 0, and with `intercept=False` b stays there, which suits `halfspaces`.

    It needs two classes, and can track only linear concepts. It takes a point's numbers as they come, a
    nominal value's number too. A missing value adds nothing to the sum, and leaves its weight alone.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["perceptron"], only=True, adversaries=["rotating-halfspace"],
        ...               seeds=1, inline=True).trials["error"].item() < 0.1
        True

    Source: Rosenblatt's rule; it makes the same predictions as River's Perceptron.
    """

    takes_unlabelled = True

    def __init__(self, task: Task, intercept: bool = True) -> None:
        if task.classes != 2:
            raise NotApplicable(f"it needs two classes, and this task has {task.classes}")
        self.weights, self.intercept = np.zeros(task.width + 1), intercept  # w, then b

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        _run(self.weights, self.intercept, xs, ys, learn, predictions)
        return predictions


@kernel
def _present(value: float) -> float:
    return 0.0 if math.isnan(value) else value


@kernel
def _run(weights: Floats, intercept: bool, xs: Floats, ys: Ints, learn: bool, predictions: Bools) -> None:
    width = xs.shape[1]
    if width != len(weights) - 1:
        raise ValueError("a point must have as many numbers as the task's width")
    for t in range(len(ys)):
        score, sign = 0.0, float(2 * ys[t] - 1)
        for i in range(width):
            score += weights[i] * _present(xs[t, i])
        score += float(weights[width])
        predictions[t] = score > 0
        if learn and ys[t] != UNLABELLED and sign * score <= 0:
            for i in range(width):
                weights[i] += sign * _present(xs[t, i])
            weights[width] += sign * intercept
