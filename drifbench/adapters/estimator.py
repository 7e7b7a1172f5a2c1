"""The learner that plays another library's classifier."""

from typing import Any

from drifbench.adapters.base import Adapted
from drifbench.adapters.libraries import Arguments, adapt
from drifbench.errors import RuleError
from drifbench.model.learner import Learner, Task
from drifbench.model.types import Point

LONGEST_SILENCE = 20  # labels that a model may always take to come up with a prediction


class Estimator(Learner):
    """A River, scikit-learn or CapyMOA classifier, pipelines included. Subclass it and set `model`.

    Each trial gets an untrained copy of `model`, whose unseeded parts follow the trial's seed. A missing
    prediction counts as class 0, but a model that never predicts, or stops for good, fails the trial.
    """

    model: Any

    def __init__(self, task: Task) -> None:
        self._start(task, adapt(task, self.model, dict))

    def _start(self, task: Task, adapted: Adapted) -> None:
        self.task, self.model, self._native_bytes = task, adapted.model, adapted.native_bytes
        self._encode, self._labels = adapted.encode, adapted.labels
        self._predict, self._learn = adapted.predict, adapted.learn
        self._point: Point | None = None
        self._silence: int | None = None  # the labels learned since its predictions became None
        self._longest_silence = 0  # of those that have ended

    def predict(self, x: Point) -> int:
        self._point = x
        self._encoded = encoded = self._encode(x)
        prediction: int | None = self._predict(encoded)
        if prediction is None:
            self._silence = self._silence or 0
            return 0
        if self._silence is not None:
            self._longest_silence = max(self._longest_silence, self._silence)
            self._silence = None
        return prediction

    def learn(self, x: Point, y: int) -> None:
        self._learn(self._encoded if x is self._point else self._encode(x), self._labels[y])
        if self._silence is not None:
            self._silence += 1

    def end_of_trial(self) -> None:
        """Raises RuleError if the model has gone silent, for longer than it ever took to warm up."""
        if self._silence is not None and self._silence >= max(LONGEST_SILENCE, 2 * self._longest_silence):
            raise RuleError(
                f"the model predicted None throughout its last {self._silence:,} labels, so it would be "
                "ranked as a constant; once trained, it must return a label"
            )

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._native_bytes()


def learner(task: Task, value: Any, arguments: Arguments) -> Estimator:
    """Plays a class with these arguments, or a configured model."""
    estimator = Estimator.__new__(Estimator)
    estimator._start(task, adapt(task, value, arguments))
    return estimator
