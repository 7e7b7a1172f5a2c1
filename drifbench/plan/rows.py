"""Finished trials, in the form in which the engine hands them to the store."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drifbench.model.types import Bools, Floats, Ints

SCENARIO, LEARNER, SEED = range(3)  # a trial is these three numbers; the first two are places in the plan
FIGURES = ("error", "mistakes", "seconds", "bound", "spent")
CURVES = ("curve", "cycle")


class Ragged(NamedTuple):
    """An array for each trial, end to end."""

    values: NDArray[np.float32]
    lengths: Ints

    @classmethod
    def of(cls, arrays: Sequence[NDArray[np.float32]]) -> Self:
        values = np.concatenate([np.empty(0, np.float32), *arrays])
        return cls(values, np.fromiter(map(len, arrays), np.int64, len(arrays)))


class Rows(NamedTuple):
    trials: Ints
    status: list[str]
    message: list[str]
    figures: Floats  # a column for each of FIGURES; NaN where there is none
    curve: Ragged
    cycle: Ragged

    @property
    def curves(self) -> dict[str, Ragged]:
        return {"curve": self.curve, "cycle": self.cycle}

    def only(self, wanted: Bools) -> "Rows":
        status, message = (list(compress(texts, wanted)) for texts in (self.status, self.message))
        curves = (Ragged(one.values[wanted.repeat(one.lengths)], one.lengths[wanted]) for one in self[-2:])
        return Rows(self.trials[wanted], status, message, self.figures[wanted], *curves)
