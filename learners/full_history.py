from drifbench import Bools, CompiledLearner, Floats, Ints, Task
from drifbench.concepts import ThresholdHistory, Thresholds


class FullHistory(CompiledLearner):
    """Predicts as the concept that best fits everything seen: it never forgets.

    It predicts 1 iff some concept that labels the point 1 has fewer disagreements with all past examples than
    any that labels it 0. That is optimal without drift, and shows what ignoring drift costs.

    It needs a concept class with exact ERM. Its memory grows with the number of distinct points.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["full-history"], only=True, adversaries=["random-drift(delta=0)"],
        ...               seeds=1, inline=True).trials["error"].item() < 0.001
        True

    Source: empirical risk minimisation, as in Bartlett and Helmbold (1998), Lemma 15.
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        # On thresholds there is a quicker way to the same predictions, which does not find the costs.
        on_thresholds = type(task.concepts) is Thresholds
        self.history = ThresholdHistory(task.d) if on_thresholds else task.concepts.window(None)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        if isinstance(self.history, ThresholdHistory):
            return self.history.advance(xs, ys, learn)
        c0, c1 = self.history.advance(xs, ys, learn)
        return c1 < c0
