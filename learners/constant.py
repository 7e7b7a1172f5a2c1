from typing import Annotated

import numpy as np
from annotated_types import Ge

from drifbench import CompiledLearner, Floats, Ints, Labels, NotApplicable, Task


class Constant(CompiledLearner):
    """Always predicts the class `value`, and learns nothing.

    It plays any task that has this class. On `theorem10`, where ones are rare, predicting 0 has ratio 0.25: a
    learner must beat that there to show anything.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["constant(value=1)"], only=True, adversaries=["theorem10"],
        ...               seeds=1, inline=True).trials["error"].item() > 0.99
        True

    Source: a common baseline.
    """

    takes_unlabelled = True

    def __init__(self, task: Task, value: Annotated[int, Ge(0)] = 0) -> None:
        if value >= task.classes:
            raise NotApplicable(f"there is no class {value}: the labels run from 0 to {task.classes - 1}")
        self.value = value

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Labels:
        return np.full(len(ys), self.value, np.int16)
