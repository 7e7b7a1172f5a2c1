"""Flags: the words that say why a row of a table needs care."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def flagged(table: pd.DataFrame, flags: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Adds `flags`, the names of those that hold in each row, and `flag`, the same as text for output."""
    codes = np.zeros(len(table), np.int64)
    for bit, holds in enumerate(flags.values()):
        codes |= np.asarray(holds, np.int64) << bit
    places, distinct = pd.factorize(codes)
    names = [tuple(name for bit, name in enumerate(flags) if code >> bit & 1) for code in distinct]
    return table.assign(
        flags=pd.Series(list(map(frozenset, names)), dtype=object).to_numpy()[places],
        flag=pd.Series(list(map(", ".join, names)), dtype=str).array.take(places),
    )


def seen(table: pd.DataFrame) -> frozenset[str]:
    """The flags that any row has."""
    return frozenset().union(*table["flags"].unique())
