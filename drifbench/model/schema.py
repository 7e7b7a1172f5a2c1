"""The classes and features of a source, as learners are told them."""

from collections.abc import Mapping
from numbers import Integral
from typing import NamedTuple

from drifbench.model.learner import numbered_features
from drifbench.model.source import Source
from drifbench.model.types import MOST_CLASSES


class Schema(NamedTuple):
    classes: int
    features: tuple[str, ...]
    nominal: Mapping[int, tuple[str, ...]]


def schema_of(source: Source) -> Schema:
    """Raises ValueError for a schema that no learner could play. It may read a whole recording."""
    width = source.concepts.width
    classes = source.count_classes()
    if not (isinstance(classes, Integral) and 2 <= classes <= MOST_CLASSES):
        raise ValueError(f"a stream has from 2 to {MOST_CLASSES:,} classes, not {classes!r:.40}")
    features = _names(source.features) or numbered_features(width)
    if len(set(features)) != width or len(features) != width:
        raise ValueError(f"its features must be {width} different names, one for each number of a point")
    nominal = {int(place): tuple(map(str, values)) for place, values in source.nominal.items()}
    if not all(0 <= place < width and values for place, values in nominal.items()):
        raise ValueError(f"its nominal must map places from 0 to {width - 1} to their values")
    return Schema(int(classes), features, nominal)


def _names(features: object) -> tuple[str, ...]:
    """Nothing unless they are names: a recording may well keep its rows in `self.features`."""
    if isinstance(features, tuple | list) and all(isinstance(name, str) for name in features):
        return tuple(features)
    return ()
