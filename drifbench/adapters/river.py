"""River's classifiers, and any other class with `predict_one` and `learn_one`."""

import gc
import pickle
from collections.abc import Callable
from functools import partial
from inspect import Parameter
from math import isnan
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from drifbench.adapters.base import Adapted, inherits, package_of, parameters_of
from drifbench.errors import NotApplicable
from drifbench.model.entropy import seeded_entropy
from drifbench.model.feature_names import NumberedFeature
from drifbench.model.learner import Task
from drifbench.model.types import Floats, Point

Features = dict[Any, Any]
_PROBE_STEPS = 4


def adapt(task: Task, build: Callable[[], Any]) -> Adapted:
    model = build()
    if inherits(model, "river", "Base"):
        if task.classes > 2 and _is_binary(model):
            raise NotApplicable(
                f"it takes two classes, not {task.classes}; wrap it in river.multiclass.OneVsRestClassifier"
            )
        if task.nominal and not _takes_words(task, build):
            model = _told_nominal(model, task)
    labels = (False, True) if task.classes == 2 else range(task.classes)
    naming = _Naming(task)
    return Adapted(
        model,
        naming.encode,
        model.predict_one,
        model.learn_one,
        labels,
        encode_rows=naming.encode_rows,
        native_bytes=partial(_rust_bytes, model),
    )


def _names(task: Task) -> list[Any]:
    return [int(name) if isinstance(name, NumberedFeature) else name for name in task.features]


class _Naming:
    """Gives features their names, with words for nominal values and no key for a missing one."""

    def __init__(self, task: Task) -> None:
        self.names = _names(task)
        self.words = {self.names[place]: values for place, values in task.nominal.items()}

    def encode(self, x: Point) -> Features:
        features: Features = dict(zip(self.names, x))  # noqa: B905  (a keyword would double the cost)
        if isnan(sum(x)):  # much quicker than asking each value
            features = {name: value for name, value in features.items() if not isnan(value)}
        if self.words:
            for name in self.words.keys() & features.keys():
                features[name] = self.words[name][int(features[name])]
        return features

    def encode_rows(self, xs: Floats) -> list[Features]:
        """Fills in a column at a time, which takes half as long."""
        blank = dict.fromkeys(self.names)
        rows = [blank.copy() for _ in range(len(xs))]
        for name, column in zip(self.names, xs.T, strict=True):
            values = column
            if name in self.words:
                values = np.array(self.words[name], object)[np.nan_to_num(column).astype(int)]
            for features, value in zip(rows, values.tolist(), strict=True):
                features[name] = value
        for row, place in np.argwhere(np.isnan(xs)).tolist():
            del rows[row][self.names[place]]
        return rows


def _is_binary(model: Any) -> bool:
    """Whether River says so. A user's own classifier that says nothing is taken to play any classes."""
    if getattr(model, "_multiclass", True):
        return False
    for holder in ("_last_step", "_wrapped_model"):
        if hasattr(model, holder):
            return _is_binary(getattr(model, holder))
    ancestors = [cls for cls in type(model).__mro__ if not cls.__module__.startswith("river.base.")]
    return any(package_of(cls) == "river" or "_multiclass" in vars(cls) for cls in ancestors)


def _takes_words(task: Task, build: Callable[[], Any]) -> bool:
    """Whether it does as it stands, rather than once it is told which features are nominal.

    River has no tag for this, so a spare copy is tried. Raises NotApplicable if it takes only numbers.
    """
    points = [
        tuple(float(step % len(task.nominal[i]) if i in task.nominal else step) for i in range(task.width))
        for step in range(_PROBE_STEPS)
    ]
    words = list(map(_Naming(task).encode, points))
    with seeded_entropy("a spare copy"):
        if _plays(build(), words):
            return True
        if _plays(_told_nominal(build(), task), words):
            return False
        if not _plays(build(), [dict(zip(_names(task), point, strict=True)) for point in points]):
            return True  # words are not its trouble, and the trial will show what is
    name = task.features[min(task.nominal)]
    raise NotApplicable(
        f"it takes only numbers, and {name!r:.40} is nominal; put `(SelectType(str) | OneHotEncoder()) + "
        "SelectType(float)` before it, from river.compose and river.preprocessing"
    )


def _plays(model: Any, examples: list[Features]) -> bool:
    try:
        for step, features in enumerate(examples):
            model.predict_one(dict(features))
            model.learn_one(dict(features), step % 2 == 1)
    except (TypeError, ValueError):
        return False
    return True


def _told_nominal(value: Any, task: Task) -> Any:
    """The model with the task's `nominal_attributes`, wherever it has that parameter and leaves it unset."""

    def argument(name: str, given: Any) -> Any:
        if name == "nominal_attributes" and given is None:
            return [name for place, name in enumerate(_names(task)) if place in task.nominal]
        return _told_nominal(given, task)

    if type(value) in (list, tuple):
        return type(value)(_told_nominal(item, task) for item in value)
    return rebuilt(value, argument) if is_rebuildable(value) else value


def is_rebuildable(value: object) -> bool:
    """Whether it is a River object that leaves cloning to River."""
    return (
        not isinstance(value, type)
        and inherits(value, "river", "Base")
        and value.clone.__module__.startswith("river.")  # type: ignore[attr-defined]
    )


def rebuilt(model: Any, argument: Callable[[str, Any], Any]) -> Any:
    """Calls the model's constructor again, with `argument(name, old value)` for each parameter.

    River's `clone` would not do: it copies a list of members with their training and their generators, and it
    gives some detectors and splitters another seed each time.
    """
    cls: type = type(model)
    for composite, parts in (("Pipeline", "steps"), ("TransformerUnion", "transformers")):
        if inherits(model, "river", composite):
            return cls(*((name, argument(parts, part)) for name, part in getattr(model, parts).items()))
    positional: list[Any] = []
    named: dict[str, Any] = {}
    for name, parameter in parameters_of(cls).items():
        if parameter.kind is Parameter.VAR_POSITIONAL:
            positional = [argument(name, item) for item in getattr(model, name, ())]
        elif parameter.kind is Parameter.VAR_KEYWORD:
            named |= {key: argument(key, item) for key, item in getattr(model, name, {}).items()}
        else:
            named[name] = argument(name, getattr(model, name))
    return cls(*positional, **named)


def _rust_bytes(model: Any) -> int:
    """The size of its parts that are written in Rust, which is that of their pickles, as in River's count."""
    total, seen, waiting = 0, set(), [model]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | ModuleType | FunctionType):
            continue
        seen.add(id(part))
        if type(part).__module__.startswith("river._river_rust"):
            total += len(pickle.dumps(part))
        else:
            waiting += gc.get_referents(part)
    return total
