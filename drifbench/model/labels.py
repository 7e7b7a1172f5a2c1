"""Checks labels and predictions, so that nothing is ever silently cast to a class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drifbench.errors import RuleError
from drifbench.model.kernel import kernel
from drifbench.model.types import Labels


class NoLabel(RuleError):
    """Something was given for a label that is none of the classes."""


def as_labels(values: Any, count: int, classes: int, what: str = "prediction") -> Labels:
    """Raises NoLabel unless there are `count` whole numbers from 0 to `classes` − 1."""
    if type(values) is np.ndarray and values.dtype is _BOOL and values.shape == (count,):
        return values.astype(np.int16)  # the usual case, which short episodes meet very often
    array = _as_array(values)
    if array.ndim == 0 or len(array) != count:
        raise NoLabel(f"there must be one {what} for each of the {count} points")
    if array.ndim == 1 and array.dtype in _COMPILED_TYPES and array.flags.carray:
        labels = np.empty(count, np.int16)
        if _narrow(array, classes, labels):
            return labels
    if array.ndim == 1 and array.dtype.kind in "biuf":
        wrong = array[~np.isin(array, np.arange(classes))].tolist()
    else:
        allowed = frozenset(range(classes))
        wrong = [value for value in array if not _is_one_of(value, allowed)]
    if wrong:
        choices = "0 or 1" if classes == 2 else f"a whole number from 0 to {classes - 1}"
        raise NoLabel(f"a {what} must be {choices}, but one was {wrong[0]!r:.60}")
    return array.astype(np.int16)


def first_difference(one: Labels, other: Labels) -> int | None:
    """The first place at which two rows of labels differ."""
    differing = np.flatnonzero(one != other)
    return int(differing[0]) if len(differing) else None


_BOOL = np.dtype(np.bool_)
_COMPILED_TYPES = frozenset(map(np.dtype, (np.int16, np.int64)))


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return values
    if type(values) is list:
        try:  # much the quickest way, if all are small whole numbers
            return np.frombuffer(bytes(values), np.uint8).astype(np.int16)
        except (TypeError, ValueError):
            return np.fromiter(values, object, len(values))
    return np.asarray(values, object)


def _is_one_of(value: Any, allowed: frozenset[int]) -> bool:
    try:
        return value in allowed
    except TypeError:  # an array or a tensor, which is a label if it is one number
        return np.ndim(value) == 0 and any(value == label for label in allowed)


@kernel
def _narrow(values: Any, classes: int, labels: Labels) -> bool:
    least = most = values.dtype.type(0)
    for t in range(len(values)):
        labels[t] = values[t]
        least, most = min(least, values[t]), max(most, values[t])
    return bool(least >= 0 and most < classes)
