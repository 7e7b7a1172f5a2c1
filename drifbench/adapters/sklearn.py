"""scikit-learn's classifiers with `partial_fit`, pipelines that end in one, and any class in their style."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from drifbench.adapters.base import Adapted, inherits
from drifbench.errors import NotApplicable
from drifbench.model.entropy import seeded_entropy
from drifbench.model.learner import Task
from drifbench.model.types import Floats, Point

_TAKE_COLUMNS = ("ColumnTransformer", "OneHotEncoder", "OrdinalEncoder")  # by name, and with words


def steps_of(model: Any) -> list[Any]:
    """A pipeline's steps, those of inner pipelines included. Any other model is its own only step."""
    steps = getattr(model, "steps", None)
    if not (isinstance(steps, list) and steps and isinstance(steps[0], tuple)):
        return [model]
    return [inner for _, step in steps if step not in (None, "passthrough") for inner in steps_of(step)]


def validate(model: Any) -> None:
    """Checks the parameters now: scikit-learn would wait for the first example."""
    for step in steps_of(model):
        if hasattr(step, "_validate_params"):
            step._validate_params()


def adapt(task: Task, model: Any) -> Adapted:
    online = _Online(task, model)
    return Adapted(model, online.encode, online.predict, online.learn, range(task.classes))


class _Online:
    """Trains a model, or every step of a pipeline, on one row at a time."""

    def __init__(self, task: Task, model: Any) -> None:
        self.model, self.classes, self.trained = model, np.arange(task.classes), False
        *self.transformers, self.classifier = steps = steps_of(model)
        self.table = _table_maker(task, steps[0])
        if not all(hasattr(step, "partial_fit") for step in self.transformers):
            self._fit_fixed_steps(task)

    def encode(self, x: Point) -> tuple[Any, bool]:
        row = np.array([x], np.float64)
        return self.table(row), bool(np.isnan(row).any())

    def predict(self, encoded: tuple[Any, bool]) -> Any:
        if not self.trained:
            return None
        row, has_missing = encoded
        with _refusing_missing(has_missing):
            for transformer in self.transformers:
                row = transformer.transform(row)
            return self.classifier.predict(row)[0]

    def learn(self, encoded: tuple[Any, bool], y: int) -> None:
        row, has_missing = encoded
        with _refusing_missing(has_missing):
            for transformer in self.transformers:
                if hasattr(transformer, "partial_fit"):
                    transformer.partial_fit(row)
                row = transformer.transform(row)
            self.classifier.partial_fit(row, np.array([y]), classes=self.classes)
        self.trained = True

    def _fit_fixed_steps(self, task: Task) -> None:
        """Fits the steps that have no `partial_fit` on made-up rows, if other rows would fit them alike."""
        from sklearn.base import clone

        rows, others = self.table(_made_up(task, 0)), self.table(_made_up(task, 1))
        incomplete = self.table(np.full((1, task.width), np.nan))  # imputers differ only on this
        labels = np.arange(len(rows)) % 2
        for step in self.transformers:
            with seeded_entropy("a spare copy"):
                first = clone(step).fit(rows, labels)
            with seeded_entropy("a spare copy"):
                second = clone(step).fit(others, labels)
            if not hasattr(step, "partial_fit"):
                if not all(_transform_alike(first, second, table) for table in (rows, incomplete)):
                    raise NotApplicable(
                        f"its step {type(step).__name__} learns from data but has no partial_fit; "
                        "use a step that has, such as StandardScaler, outside any ColumnTransformer"
                    )
                step.fit(rows, labels)
            rows, others = first.transform(rows), first.transform(others)
            incomplete = _transformed(first, incomplete)


@contextmanager
def _refusing_missing(has_missing: bool) -> Iterator[None]:
    """A task does not say whether values will be missing, so a model finds out at the first."""
    try:
        yield
    except ValueError as error:
        if has_missing:
            raise NotApplicable(
                "it takes no missing values; put SimpleImputer(strategy='constant') before it in a pipeline"
            ) from error
        raise


def _table_maker(task: Task, first_step: Any) -> Callable[[Floats], Any]:
    """Turns points into what the first step expects. A nominal value's number would suggest an order."""
    if inherits(first_step, "sklearn", *_TAKE_COLUMNS):
        return lambda points: _named_columns(task, points)
    sizes = [len(task.nominal[place]) if place in task.nominal else 1 for place in range(task.width)]
    if inherits(first_step, "sklearn", "CategoricalNB"):
        if first_step.min_categories is None:  # or it fails on a value that it has not yet learned
            first_step.min_categories = sizes
        return np.asarray
    if not task.nominal:
        return np.asarray
    is_nominal = np.array([place in task.nominal for place in range(task.width)])
    source, value = np.repeat(np.arange(task.width), sizes), np.concatenate(list(map(np.arange, sizes)))
    return lambda points: np.where(is_nominal[source], points[:, source] == value, points[:, source])


def _named_columns(task: Task, points: Floats) -> Any:
    import pandas as pd

    columns: dict[str, Any] = dict(zip(task.features, points.T, strict=True))
    for place, values in task.nominal.items():
        codes = np.nan_to_num(points[:, place], nan=-1).astype(int)
        columns[task.features[place]] = pd.Categorical.from_codes(codes, pd.Index(values))
    return pd.DataFrame(columns)


def _made_up(task: Task, variant: int) -> Floats:
    """Points that hold every nominal value. The variants differ in scale, and in their commonest value."""
    count = 2 * max([20, task.width, *map(len, task.nominal.values())])
    points = np.random.default_rng(variant).random((count, task.width)) * (1 + variant)
    for place, values in task.nominal.items():
        points[:, place] = np.arange(count) % len(values)
        points[count // 2 :, place] = variant % len(values)
    return points


def _transformed(step: Any, table: Any) -> Any:
    """What a fitted step makes of a table, as an array; None if there is none, or the step refuses it."""
    if table is None:
        return None
    try:
        result = step.transform(table)
    except ValueError:
        return None
    return result.toarray() if hasattr(result, "toarray") else np.asarray(result)


def _transform_alike(first: Any, second: Any, table: Any) -> bool:
    one, other = _transformed(first, table), _transformed(second, table)
    if one is None or other is None:
        return one is other
    return one.shape == other.shape and bool(np.all((one == other) | (one != one)))
