"""Names for configured estimators, which come as objects and so have no spec."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from drifbench.plan import fingerprint

LONGEST = 200
SEED_PARAMETERS = ("seed", "random_state", "random_seed")
_DEEPEST = 8


def describe(model: object) -> str:
    """Its steps, or its class and those of its settings that are not the defaults, however deeply nested."""
    name = _text(model, 0)
    if len(name) > LONGEST:
        return f"{name[: LONGEST - 10]}…#{fingerprint.digest(name)[:8]}"
    return name


def _text(value: Any, depth: int) -> str:
    if value is None or isinstance(value, int | float | str | PurePath):
        return str(value)
    if depth > _DEEPEST:
        return "…"
    if inspect.isroutine(value) or inspect.isclass(value):
        return str(value.__name__)
    if hasattr(value, "tolist"):
        return _text(value.tolist(), depth + 1)
    if type(value) in (tuple, list):
        return f"({', '.join(_text(item, depth + 1) for item in value)})"
    if type(value) in (set, frozenset):
        return f"({', '.join(sorted(_text(item, depth + 1) for item in value))})"
    if type(value) is dict:
        return "{" + ", ".join(f"{key}: {_text(item, depth + 1)}" for key, item in value.items()) + "}"
    for attribute, separator in (("steps", " | "), ("transformers", " + ")):
        parts = getattr(value, attribute, None)
        if isinstance(parts, Mapping) or (attribute == "steps" and isinstance(parts, list)):
            return separator.join(_text(part, depth + 1) for part in dict(parts).values())
    settings = ", ".join(f"{key}={text}" for key, text in _settings(value, depth + 1).items())
    return f"{type(value).__name__}({settings})" if settings else type(value).__name__


def _settings(model: object, depth: int) -> dict[str, str]:
    """Both River and scikit-learn keep each argument in an attribute of its name."""
    parameters = inspect.signature(type(model).__init__).parameters
    held = {key: getattr(model, key) for key in sorted(parameters) if hasattr(model, key)}
    usual = _with_defaults(model, parameters)
    settings = {}
    for key, value in held.items():
        default = parameters[key].default
        if default is not inspect.Parameter.empty:
            default = getattr(usual, key, default)
        text = _text(value, depth)
        is_seed = key in SEED_PARAMETERS and value is not None
        if is_seed or default is inspect.Parameter.empty or text != _text(default, depth):
            settings[key] = text
    return settings


def _with_defaults(model: object, parameters: Mapping[str, inspect.Parameter]) -> object:
    """One of its class at the defaults, or None. River writes None for defaults that are objects."""
    if type(model).__module__.partition(".")[0] != "river":
        return None
    required = [key for key, one in parameters.items() if one.default is one.empty and hasattr(model, key)]
    with suppress(Exception):  # then every setting that is not None shows, which is only longer
        return type(model)(**{key: getattr(model, key) for key in required})
    return None
