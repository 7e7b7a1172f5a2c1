import numpy as np

from drifbench import UNLABELLED, CompiledLearner, Floats, Ints, Labels, Task, kernel


class PreviousLabel(CompiledLearner):
    """Predicts the label that it was told last, and at first 0.

    It ignores the point, so it plays anything. Where it does well, the labels come in runs: that is common in
    recorded data, and says nothing about learning.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["previous-label"], only=True, adversaries=["random-drift"],
        ...               seeds=1, inline=True).trials["error"].item() > 0.3
        True

    Source: the no-change baseline; it makes the same predictions as River's NoChangeClassifier.
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        self.last = 0

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Labels:
        predictions = np.empty(len(ys), np.int16)
        self.last = _run(self.last, ys, learn, predictions)
        return predictions


@kernel
def _run(last: int, ys: Ints, learn: bool, predictions: Labels) -> int:
    for t in range(len(ys)):
        predictions[t] = last
        if learn and ys[t] != UNLABELLED:
            last = ys[t]
    return last
