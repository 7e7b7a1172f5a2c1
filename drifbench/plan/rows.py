"""Finished trials, in the form in which the engine hands them to the store."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drifbench.measures import MEASURES
from drifbench.measures.error import Curves
from drifbench.model.types import Bools, Floats, Ints

SCENARIO, LEARNER, SEED = range(3)  # a trial is these three numbers; the first two are places in the plan

# `deterministic` is 1 if neither the stream nor the learner drew randomness, so every seed gives this row.
FIGURES = ("mistakes", "seconds", "bound", "deterministic", *MEASURES)
CURVES = Curves._fields


def figures_of(
    mistakes: int, seconds: float, bound: float | None, deterministic: bool, measures: Mapping[str, float]
) -> tuple[float, ...]:
    """One trial's FIGURES. `measures` are in the order of MEASURES."""
    return mistakes, seconds, math.nan if bound is None else bound, deterministic, *measures.values()


class Ragged(NamedTuple):
    """An array for each trial, end to end."""

    values: NDArray[np.float32]
    lengths: Ints

    @classmethod
    def of(cls, arrays: Sequence[NDArray[np.float32]]) -> Self:
        values = np.concatenate([np.empty(0, np.float32), *arrays])
        return cls(values, np.fromiter(map(len, arrays), np.int64, len(arrays)))

    def only(self, wanted: Bools) -> "Ragged":
        return Ragged(self.values[wanted.repeat(self.lengths)], self.lengths[wanted])


class Rows(NamedTuple):
    trials: Ints
    status: list[str]
    message: list[str]
    figures: Floats  # a column for each of FIGURES; NaN where there is none
    curves: dict[str, Ragged]  # one for each of CURVES

    def only(self, wanted: Bools) -> "Rows":
        return Rows(
            trials=self.trials[wanted],
            status=list(compress(self.status, wanted)),
            message=list(compress(self.message, wanted)),
            figures=self.figures[wanted],
            curves={name: curve.only(wanted) for name, curve in self.curves.items()},
        )
