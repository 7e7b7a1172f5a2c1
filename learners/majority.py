import numpy as np

from drifbench import UNLABELLED, CompiledLearner, Floats, Ints, Labels, Task, kernel


class Majority(CompiledLearner):
    """Predicts the label that it has seen most often.

    A tie goes to the label that came first, and with none seen it predicts 0. It ignores the point, so it
    plays anything, and it never forgets.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["majority"], only=True, adversaries=["theorem10"],
        ...               seeds=1, inline=True).trials["error"].item() < 0.01
        True

    Source: the majority-class baseline; it makes the same predictions as River's PriorClassifier.
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        # A class scores `classes` for each label, less its place in the order of arrival, which settles ties.
        self.scores = np.zeros(task.classes, np.int64)
        self.leader = 0

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Labels:
        predictions = np.empty(len(ys), np.int16)
        run = _run_two if len(self.scores) == 2 and self.scores.all() else _run
        self.leader = run(self.scores, self.leader, ys, learn, predictions)
        return predictions


@kernel
def _run(scores: Ints, leader: int, ys: Ints, learn: bool, predictions: Labels) -> int:
    classes, best = len(scores), scores[leader]
    for t in range(len(ys)):
        predictions[t] = leader
        if not learn or ys[t] == UNLABELLED:
            continue
        if not 0 <= ys[t] < classes:
            raise ValueError("a label must be one of the task's classes")
        score = scores[np.uint64(ys[t])]
        if score == 0:
            for other in scores:
                score -= other > 0
        scores[np.uint64(ys[t])] = score = score + classes
        if score > best:
            leader, best = ys[t], score
    return leader


@kernel
def _run_two(scores: Ints, leader: int, ys: Ints, learn: bool, predictions: Labels) -> int:
    """`_run` for two classes that have both arrived. With the scores in registers it is far quicker."""
    zeros, ones = scores[0], scores[1]
    for t in range(len(ys)):
        predictions[t] = ones > zeros
        if learn:
            zeros += 2 * (ys[t] == 0)
            ones += 2 * (ys[t] == 1)
    scores[0], scores[1] = zeros, ones
    return int(ones > zeros)
