"""The settings that the ranges and lists of a spec span, as the points of a unit cube."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from drifbench.errors import InputError
from drifbench.model.types import Floats
from drifbench.plan.spec import Range, Spec, literal

DIGITS = 3  # significant ones, on a log scale
LEAST_LEVELS = 100  # on a linear scale


def _scaled(span: Range, value: float) -> float:
    return math.log(value) if span.logarithmic else value


def _scaled_ends(span: Range) -> tuple[float, float]:
    margin = 0.5 if span.whole else 0  # or the ends would get half the room of the numbers between
    return _scaled(span, span.low - margin), _scaled(span, span.high + margin)


def _number_at(span: Range, share: float) -> float:
    """The number so far along a range. It is rounded, so that a finding is short enough to type."""
    first, last = _scaled_ends(span)
    value = first + share * (last - first)
    if span.logarithmic:
        value = math.exp(value)
    if span.whole:
        return min(max(round(value), span.low), span.high)
    if span.logarithmic:
        value = float(f"{value:.{DIGITS}g}")
    else:
        value = round(value, math.ceil(-math.log10((span.high - span.low) / LEAST_LEVELS)))
    return float(min(max(value, span.low), span.high))


@dataclass(frozen=True)
class Axis:
    """One coordinate of the cube. Its options share it equally, and a range spreads over its share."""

    number: int
    name: str
    options: tuple[Any, ...]

    def at(self, share: float) -> Any:
        place = min(int(share * len(self.options)), len(self.options) - 1)
        option = self.options[place]
        return _number_at(option, share * len(self.options) - place) if isinstance(option, Range) else option

    def share_of(self, value: Any) -> float:
        """Where `at` gives this value; NaN if nowhere."""
        for place, option in enumerate(self.options):
            if not isinstance(option, Range) and option == value:
                return (place + 0.5) / len(self.options)
        for place, option in enumerate(self.options):
            if (
                isinstance(option, Range)
                and isinstance(value, int | float)
                and option.low <= value <= option.high
            ):
                first, last = _scaled_ends(option)
                share = min((_scaled(option, value) - first) / (last - first), 1 - 1e-9)
                return (place + share) / len(self.options)
        return math.nan

    def levels(self, most: int) -> list[float]:
        """A share for each value; none if a range has more than `most`."""
        shares = []
        for place, option in enumerate(self.options):
            if not isinstance(option, Range):
                shares.append((place + 0.5) / len(self.options))
            elif option.whole and option.high - option.low < most:
                shares += [self.share_of(value) for value in range(int(option.low), int(option.high) + 1)]
            else:
                return []
        return shares


class Space:
    """Every range and every list of a spec is an axis, also within nested specs."""

    def __init__(self, spec: Spec) -> None:
        self.axes: list[Axis] = []
        self.template: Spec = self._with_axes(spec, "")

    def _with_axes(self, value: Any, name: str) -> Any:
        if isinstance(value, Spec):
            return Spec(
                value.what, **{key: self._with_axes(one, key) for key, one in value.parameters.items()}
            )
        if type(value) is tuple:  # a list in a tuple is a value, as in a sweep
            return tuple(item if isinstance(item, list) else self._with_axes(item, name) for item in value)
        if isinstance(value, range) and len(value) > 1 and value.step == 1:
            value = Range(value.start, value.stop - 1)
        elif isinstance(value, range) or getattr(value, "ndim", 0) == 1:
            value = list(value)
        if not isinstance(value, list | Range):
            return value
        items = value if isinstance(value, list) else [value]
        options = tuple(self._with_axes(item, name) if isinstance(item, Spec) else item for item in items)
        if not options:
            raise InputError(f"{name}=[] has nothing to search. List at least one value.")
        if len(options) == 1 and not isinstance(options[0], Range):
            return options[0]
        self.axes.append(Axis(len(self.axes), name, options))
        return self.axes[-1]

    def setting(self, point: Floats) -> Spec:
        spec: Spec = _filled(self.template, point)
        return spec

    def point(self, values: Mapping[str, Any]) -> Floats:
        """Where the parameters have these values; NaN on an axis that is not named, or lacks its value."""
        point = np.full(len(self.axes), np.nan)
        for name, value in values.items():
            if isinstance(axis := self.template.parameters.get(name), Axis):
                point[axis.number] = axis.share_of(value)
        return point

    def every_point(self, most: int) -> list[Floats] | None:
        """The whole grid, unless it has more than `most` points."""
        levels = [axis.levels(most) for axis in self.axes]
        if not 0 < math.prod(map(len, levels)) <= most:
            return None
        return [np.array(point) for point in product(*levels)]

    def described(self) -> list[dict[str, str]]:
        return [
            {"parameter": axis.name, "values": ", ".join(map(_option_in_words, axis.options))}
            for axis in self.axes
        ]

    def unsearched(self) -> Spec:
        """The spec without the parameters that are searched, which so take their defaults."""
        spec: Spec = _without_axes(self.template)
        return spec


def _option_in_words(option: Any) -> str:
    if isinstance(option, Spec):
        return repr(_without_axes(option))
    if not isinstance(option, Range):
        return literal(option)
    kind = "whole numbers" if option.whole else "numbers"
    scale = " on a log scale" if option.logarithmic else ""
    return f"{kind} from {literal(option.low)} to {literal(option.high)}{scale}"


def _filled(value: Any, point: Floats) -> Any:
    if isinstance(value, Axis):
        return _filled(value.at(float(point[value.number])), point)
    if isinstance(value, Spec):
        return Spec(value.what, **{key: _filled(one, point) for key, one in value.parameters.items()})
    if type(value) is tuple:
        return tuple(_filled(item, point) for item in value)
    return tuple(value) if isinstance(value, list) else value  # a list would sweep


def _is_axis(value: Any) -> bool:
    return isinstance(value, Axis) or (type(value) is tuple and any(map(_is_axis, value)))


def _without_axes(value: Any) -> Any:
    if isinstance(value, Spec):
        kept = {key: _without_axes(one) for key, one in value.parameters.items() if not _is_axis(one)}
        return Spec(value.what, **kept)
    return tuple(map(_without_axes, value)) if type(value) is tuple else value
