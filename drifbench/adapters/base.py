"""What every library's adapter provides."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from drifbench.model.types import Floats, Point


@dataclass(frozen=True)
class Adapted:
    """An untrained model, with the library's own calls."""

    model: Any
    encode: Callable[[Point], Any]  # a point, in the form that the next two take
    predict: Callable[[Any], Any]  # None if the model has no prediction
    learn: Callable[[Any, Any], object]
    labels: Sequence[Any]  # what `learn` is given for each class
    encode_rows: Callable[[Floats], Iterable[Any]] | None = None  # a quicker way for many points
    native_bytes: Callable[[], int] = lambda: 0  # its memory that Python cannot see


def inherits(thing: object, package: str, *names: str) -> bool:
    """Like `isinstance` or `issubclass`, but without importing the package."""
    cls = thing if isinstance(thing, type) else type(thing)
    return any(base.__name__ in names and package_of(base) == package for base in cls.__mro__)


def package_of(cls: type) -> str:
    return cls.__module__.partition(".")[0]


@cache
def parameters_of(cls: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(cls).parameters
