import numpy as np

from drifbench import UNLABELLED, CompiledLearner, Floats, Ints, Task, kernel

from ._linear_filters import Filters, favourite, filters_for, score, update  # noqa: TID251
from ._linear_inputs import Inputs, inputs_for, read  # noqa: TID251

MOST_COLUMNS, MOST_WEIGHTS = 100, 10_000  # past either, the filters keep only each weight's own variance


class LinearTracker(CompiledLearner):
    """Tracks a drifting linear rule on any task, with nothing to tune.

    It is a vote of 16 Gaussian filters over the rule's weights, each of which expects another speed of drift.
    A label says that its class outscores the strongest rival, unless it was flipped. Each filter takes that
    in by matching its posterior's mean and covariance, and estimates the share of flips. Votes follow Bayes'
    rule, with a little shared out at each step.

    Numbers are standardised as they come, a nominal feature gets a column for each value, and a missing value
    counts as 0. Past 100 columns, or 10,000 columns times classes, the covariances are diagonal.

    It is not told the drift. It assumes only that a linear rule is good, and loses where none is.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["linear-tracker"], only=True, adversaries=["rotating-halfspace"],
        ...               seeds=1, inline=True).trials["error"].item() < 0.014
        True

    Source: ours. The update is assumed-density filtering, and the vote is Herbster and Warmuth's fixed share.
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        self.inputs = inputs_for(task)
        columns = len(self.inputs.values)
        diagonal = columns > MOST_COLUMNS or columns * task.classes > MOST_WEIGHTS
        self.filters = filters_for(self.inputs, task.classes, diagonal)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Ints:
        predictions = np.empty(len(ys), np.int64)
        _run(self.inputs, self.filters, xs, ys, learn, predictions)
        return predictions


@kernel
def _run(inputs: Inputs, filters: Filters, xs: Floats, ys: Ints, learn: bool, predictions: Ints) -> None:
    if xs.shape[1] != len(inputs.sizes):
        raise ValueError("a point must have as many numbers as the task's width")
    for t in range(len(ys)):
        labelled = learn and ys[t] != UNLABELLED
        if labelled and not 0 <= ys[t] < len(filters.scores):
            raise ValueError("a label must be one of the task's classes")
        read(inputs, xs[t], labelled)
        score(filters, inputs.values)
        predictions[t] = favourite(filters, -1)
        if labelled:
            update(filters, ys[t])
