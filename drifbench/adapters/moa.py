"""MOA's classifiers, through CapyMOA. Importing CapyMOA starts Java, so nothing here does until it must."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from drifbench.adapters.base import Adapted, inherits, parameters_of
from drifbench.model.learner import Task

SUPPLIED = ("schema", "random_seed")


def is_classifier(thing: object) -> bool:
    return inherits(thing, "capymoa", "Classifier")


def lacks_java(error: BaseException) -> bool:
    return inherits(error, "capymoa", "CapymoaImportError") or inherits(
        error, "jpype", "JVMNotFoundException"
    )


def adapt(task: Task, value: Any, arguments: Mapping[str, Any]) -> Adapted:
    from capymoa.core import Instance, LabeledInstance

    categories = {task.features[place]: values for place, values in task.nominal.items()}
    schema = _schema(task.features, categories, task.classes)
    model = _build(value, arguments, schema, lambda: int(task.rng.integers(2**31)))

    def predict(x: Any) -> Any:
        return model.predict(Instance.from_array(schema, x))

    def learn(x: Any, y: int) -> None:
        model.train(LabeledInstance.from_array(schema, x, y))

    return Adapted(
        model, np.array, predict, learn, range(task.classes), native_bytes=partial(_java_bytes, model)
    )


def try_building(value: Any, arguments: Mapping[str, Any]) -> None:
    _build(value, arguments, _schema(("x0", "x1"), {}, 2), lambda: 1)


def _schema(features: tuple[str, ...], categories: Mapping[str, tuple[str, ...]], classes: int) -> Any:
    from capymoa.stream import Schema

    target = "class"
    while target in features:
        target += "_"
    labels = [str(label) for label in range(classes)]
    return Schema.from_custom([*features, target], target, {**categories, target: labels})


def _build(value: Any, arguments: Mapping[str, Any], schema: Any, draw_seed: Callable[[], int]) -> Any:
    cls = value if isinstance(value, type) else type(value)
    given = dict(arguments)
    if value is not cls:  # configured for some other schema
        given = value.get_params()
        if "random_seed" in parameters_of(cls):
            given["random_seed"] = value.random_seed
    if "random_seed" in parameters_of(cls) and given.get("random_seed") is None:
        given["random_seed"] = draw_seed()
    return cls(**{**given, "schema": schema})


def _java_bytes(model: Any) -> int:
    """The size of its serialised form: MOA's own count needs an agent in the Java runtime."""
    from moa.core import SerializeUtils

    return (
        int(SerializeUtils.measureObjectByteSize(model.moa_learner)) if hasattr(model, "moa_learner") else 0
    )
