"""Tells which library a model belongs to, and builds it untrained."""

import copy
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

from drifbench.adapters import moa, river, sklearn
from drifbench.adapters.base import Adapted, inherits, package_of, parameters_of
from drifbench.model.learner import Task

Arguments = Callable[[], Mapping[str, Any]]
"""Gives a constructor's arguments, anew at each call."""

EXTRAS = {"river": "river", "sklearn": "scikit-learn", "capymoa": "capymoa"}
"""The optional libraries: what pip installs for each module."""

_SEEDS = ("seed", "random_state")


def is_estimator(thing: object) -> bool:
    """Whether a class or an object is an online classifier in the style of one of the libraries."""
    if moa.is_classifier(thing):
        return True
    last = thing if isinstance(thing, type) else sklearn.steps_of(thing)[-1]
    if inherits(last, "river", "Regressor") or inherits(last, "sklearn", "RegressorMixin"):
        return False
    styles = (("learn_one", "predict_one"), ("partial_fit", "predict"))
    return any(hasattr(last, learn) and hasattr(last, predict) for learn, predict in styles)


def supplied(cls: type) -> tuple[str, ...]:
    """The parameters that each trial fills in unless they are given, whatever their defaults."""
    return moa.SUPPLIED if moa.is_classifier(cls) else ()


def import_hint(error: BaseException) -> str:
    """The remedy for an error that came from importing a library, or "" if none is known."""
    if isinstance(error, ModuleNotFoundError) and error.name in EXTRAS:
        return f" (pip install {EXTRAS[error.name]})"
    if moa.lacks_java(error):
        return " (MOA runs on Java: install a Java runtime, and put `java` on the PATH or set JAVA_HOME)"
    return ""


def fresh(value: Any, arguments: Mapping[str, Any] | None = None) -> Any:
    """An object of a class, or an untrained copy of a configured model.

    Seeds stay as they are. One that is None is drawn as usual, which `seeded_entropy` makes repeatable.
    """
    return value(**arguments or {}) if isinstance(value, type) else _untrained(value)


def _untrained(value: Any) -> Any:
    if isinstance(value, type):
        return value
    if type(value) in (list, tuple):
        return type(value)(_untrained(item) for item in value)
    if type(value) in (dict, OrderedDict):
        return type(value)((key, _untrained(item)) for key, item in value.items())
    if river.is_rebuildable(value):
        return river.rebuilt(value, lambda _, argument: _untrained(argument))
    for method in ("__sklearn_clone__", "clone"):
        if hasattr(value, method):
            return getattr(value, method)()
    return copy.deepcopy(value)


def adapt(task: Task, value: Any, arguments: Arguments) -> Adapted:
    """An untrained model for this task, from a class or a configured model."""
    if moa.is_classifier(value):
        return moa.adapt(task, value, arguments())
    seeds = _seeds_for(value, task)

    def build() -> Any:
        given = arguments()
        return fresh(value, {**given, **{name: seeds[name] for name in seeds if given.get(name) is None}})

    if hasattr(value, "learn_one"):
        return river.adapt(task, build)
    return sklearn.adapt(task, build())


def _seeds_for(value: Any, task: Task) -> dict[str, int]:
    """A class of another library may pass its seed to a generator that `seeded_entropy` does not reach."""
    if not isinstance(value, type) or package_of(value) in EXTRAS:
        return {}
    parameters = parameters_of(value)
    unset = [name for name in _SEEDS if name in parameters and parameters[name].default is None]
    return {name: int(task.rng.integers(2**31)) for name in unset}


def try_building(value: Any, arguments: Arguments) -> None:
    """Raises the library's own error if it would refuse these arguments."""
    if moa.is_classifier(value):
        moa.try_building(value, arguments())
    else:
        sklearn.validate(fresh(value, arguments()))
