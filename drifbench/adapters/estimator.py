"""The learner that plays another library's classifier."""

from typing import Any, TypeGuard

from drifbench.adapters.base import Adapted
from drifbench.adapters.libraries import Arguments, adapt
from drifbench.errors import RuleError
from drifbench.model.learner import Learner, Task
from drifbench.model.types import Floats, Ints, Point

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
        self._encode_rows = adapted.encode_rows
        self._predict, self._learn = adapted.predict, adapted.learn
        self._point: Point | None = None
        self._silence: int | None = None  # the labels learned since its predictions became None
        self._longest_silence = 0  # of those that have ended

    def predict(self, x: Point) -> int:
        self._point = x
        self._encoded = encoded = self._encode(x)
        prediction: int | None = self._predict(encoded)
        if prediction is None or self._silence is not None:
            return self._note_silence(prediction)
        return prediction

    def _note_silence(self, prediction: int | None) -> int:
        """Notes that a silence starts, goes on or ends. Returns what the prediction counts as."""
        if prediction is None:
            self._silence = self._silence or 0
            return 0
        self._longest_silence = max(self._longest_silence, self._silence or 0)
        self._silence = None
        return prediction

    def learn(self, x: Point, y: int) -> None:
        self._learn(self._encoded if x is self._point else self._encode(x), self._labels[y])
        if self._silence is not None:
            self._silence += 1

    def step_through(self, xs: Floats, ys: Ints) -> list[int]:
        """As `predict` and `learn` for each row, but quicker. The model still sees one row at a time."""
        predict, learn, labels, predictions = self._predict, self._learn, self._labels, []
        rows = self._encode_rows(xs) if self._encode_rows else map(self._encode, xs.tolist())
        for encoded, y in zip(rows, ys.tolist(), strict=True):
            prediction = predict(encoded)
            learn(encoded, labels[y])
            if prediction is None or self._silence is not None:
                prediction = self._note_silence(prediction)
                if self._silence is not None:
                    self._silence += 1
            predictions.append(prediction)
        return predictions

    def end_of_trial(self) -> None:
        """Raises RuleError if the model has gone silent, for longer than it ever took to warm up."""
        if self._silence is not None and self._silence >= max(LONGEST_SILENCE, 2 * self._longest_silence):
            raise RuleError(
                f"the model predicted None throughout its last {self._silence:,} labels, so it would be "
                "ranked as a constant; once trained, it must return a label"
            )

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._native_bytes()


def is_plain_estimator(learner: object) -> TypeGuard[Estimator]:
    """Whether `step_through` would bypass no code of a subclass, and is itself not such code."""
    methods = ("predict", "learn", "step_through")
    return isinstance(learner, Estimator) and all(
        getattr(getattr(learner, name), "__func__", None) is getattr(Estimator, name) for name in methods
    )


def learner(task: Task, value: Any, arguments: Arguments) -> Estimator:
    """Plays a class with these arguments, or a configured model."""
    estimator = Estimator.__new__(Estimator)
    estimator._start(task, adapt(task, value, arguments))
    return estimator
