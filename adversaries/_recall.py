"""The optimal learner on a shattered set, where one point's label says nothing about another's."""

import numpy as np

from drifbench import Bools, CompiledLearner, Floats, Ints, Task, kernel


class Recall(CompiledLearner):
    """Predicts the label last seen on the point's copy. If that is missing or stale, no guess is better."""

    def __init__(self, task: Task) -> None:
        self.labels = np.zeros(task.d, np.bool_)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        _run(self.labels, xs, ys, learn, predictions)
        return predictions


@kernel
def _run(labels: Bools, xs: Floats, ys: Ints, learn: bool, predictions: Bools) -> None:
    for t in range(len(ys)):
        predictions[t] = labels[int(xs[t, 0])]
        if learn:
            labels[int(xs[t, 0])] = ys[t]
