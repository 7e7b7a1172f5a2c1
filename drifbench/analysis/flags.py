"""Flags: the words that say why a row of a table needs care."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def flagged(table: pd.DataFrame, flags: Mapping[str, Any]) -> pd.DataFrame:
    """Given whether each flag holds in each row, adds their set as `flags`, and as text for output `flag`."""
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
