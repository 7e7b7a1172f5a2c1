import numpy as np

from drifbench import CompiledLearner, NotApplicable, Task, kernel
from drifbench.concepts import Halfspaces, dot, normalise
from drifbench.model.types import Bools, Floats, Ints


class Conservative(CompiledLearner):
    """Keeps one halfspace, and after a mistake makes the smallest turn that reaches the point.

    That is, it takes from its normal the part along the point, which then lies on the boundary. It predicts 0
    until its first mistake, and takes that point as its first normal.

    It plays `halfspaces` only, and assumes that labels are clean. On the circle under a steady turn,
    `rotating-halfspace(d=2, run=inf)`, its error is √(πδ/2).

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["conservative"], adversaries=["rotating-halfspace(d=2, run=inf)"],
        ...               only=True, seeds=1, inline=True).trials["error"].item() < 0.014
        True

    Source: Kuh, Petsche and Rivest (1991), as Bartlett and Helmbold (1998) describe it in section 1.
    """

    def __init__(self, task: Task) -> None:
        if not isinstance(task.concepts, Halfspaces):
            raise NotApplicable("it tracks halfspaces only")
        self.normal = np.zeros(task.width)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions = np.empty(len(ys), np.bool_)
        _run(self.normal, xs, ys, learn, predictions)
        return predictions


@kernel
def _run(normal: Floats, xs: Floats, ys: Ints, learn: bool, predictions: Bools) -> None:
    if xs.shape[1] != len(normal):
        raise ValueError("a point must have as many numbers as the task's width")
    for t in range(len(ys)):
        x = xs[t]
        side = dot(normal, x)
        predictions[t] = side > 0
        if learn and predictions[t] != ys[t] and dot(x, x) > 0:
            along = side / dot(x, x)
            for i in range(len(x)):
                normal[i] -= along * x[i]
            if dot(normal, normal) < 1e-24:  # it had no normal, or one along the point
                for i in range(len(x)):
                    normal[i] = (2 * ys[t] - 1) * x[i]
            normalise(normal)
