"""The measure that a table is about, and its direction."""

from typing import NamedTuple, TypeVar

import pandas as pd

from drifbench.errors import InputError, suggest
from drifbench.measures import MEASURES
from drifbench.model.types import Floats

Values = TypeVar("Values", Floats, "pd.Series[float]")


class Criterion(NamedTuple):
    name: str
    meaning: str
    better: str | None  # "lower" or "higher"; None if it describes the stream, and so ranks nobody

    @classmethod
    def named(cls, name: str) -> "Criterion":
        key = str(name).replace("-", "_")
        if key not in MEASURES:
            raise InputError(f"Unknown measure {name!r:.60}. {suggest(key, MEASURES)}")
        return cls(key, MEASURES[key].meaning, MEASURES[key].better)

    @property
    def has_rates(self) -> bool:
        """Optimal rates, floors and bounds are about the error alone."""
        return self.name == "error"

    def loss(self, values: Values) -> Values:
        """Lower is better. A score counts by its shortfall from 1, so accuracy has the margins of error."""
        return 1 - values if self.better == "higher" else values

    def caption(self) -> str:
        direction = f"; {self.better} is better" if self.better else ""
        return f"{self.name}: {self.meaning}{direction}."
