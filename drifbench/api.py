"""`run`, `load` and `stream`: the functions that a program starts from."""

import pandas as pd

from drifbench.engine import preview
from drifbench.results import load as load
from drifbench.running import run as run


def stream(spec: object, seed: int = 0, steps: float | None = None) -> pd.DataFrame:
    """The stream that every learner meets on this scenario and seed, with the measured drift of each step."""
    return pd.concat(map(pd.DataFrame, preview.stream(spec, seed, steps)), ignore_index=True)
