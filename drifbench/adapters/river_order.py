"""Makes River's models independent of the process in which they run.

Three of River's steps walk a set of strings, whose order changes with Python's hash seed, and its index of
nearest neighbours keeps state in a class. Models make such parts while they learn, so it is the classes that
are patched, here alone. This knows River 0.28, and its tests fail if these names go.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

Method = Callable[..., Any]


def _holds_words(values: set[Any]) -> bool:
    """A set of numbers has one order in every process, and keeps it."""
    return str in map(type, values)


def _select(_: Method) -> Method:
    """The order of the features decides which random weight each gets, and how sums are rounded."""

    def transform_one(self: Any, x: dict[Any, Any]) -> dict[Any, Any]:
        keys = sorted(self.keys, key=str) if _holds_words(self.keys) else self.keys
        return {key: x[key] for key in keys}

    return transform_one


def _nominal_split(method: Method) -> Method:
    """Of equally good splits, the first wins."""

    @wraps(method)
    def best_split(self: Any, *arguments: Any, **named: Any) -> Any:
        values = self._att_values
        if _holds_words(values):
            self._att_values = sorted(values, key=str)
        try:
            return method(self, *arguments, **named)
        finally:
            self._att_values = values

    return best_split


def _one_hot(method: Method) -> Method:
    """Categories that are given in advance become columns in the order of their sets."""

    @wraps(method)
    def construct(self: Any, *arguments: Any, **named: Any) -> None:
        method(self, *arguments, **named)
        self._zero_dict = dict.fromkeys(sorted(getattr(self, "_zero_dict", ())), 0)

    return construct


_PATCHES = (
    ("river.compose.select", "Select", "transform_one", _select),
    (
        "river.tree.splitter.nominal_splitter_classif",
        "NominalSplitterClassif",
        "best_evaluated_split_suggestion",
        _nominal_split,
    ),
    ("river.preprocessing.one_hot", "OneHotEncoder", "__init__", _one_hot),
)


@contextmanager
def fixed_set_order() -> Iterator[None]:
    """Within this, the River models that are built play alike in every process. It imports nothing."""
    originals = []
    for module, name, method, patched in _PATCHES:
        if module in sys.modules:
            cls = getattr(sys.modules[module], name)
            originals.append((cls, method, getattr(cls, method)))
            setattr(cls, method, patched(getattr(cls, method)))
    if vertices := sys.modules.get("river.neighbors.ann.nn_vertex"):
        vertices.Vertex._isolated.clear()  # or the last trial's would be this one's
    try:
        yield
    finally:
        for cls, method, original in originals:
            setattr(cls, method, original)
