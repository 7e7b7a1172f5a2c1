"""What a dry run prints."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from rich.console import RenderableType

from drifbench.errors import counted
from drifbench.render.terminal import table, text


def show(frame: pd.DataFrame, folder: Path) -> Iterator[RenderableType]:
    headers = {"stored": "stored", "trials": "to run", "steps": "steps", "not_applicable": "not applicable"}
    if not frame["not_applicable"].any():
        del headers["not_applicable"]
    rows = ([row["learner"], *(f"{row[name]:,}" for name in headers)] for row in frame.to_dict("records"))
    yield table(["<learner", *headers.values()], rows)
    work = f"{counted(frame['trials'].sum(), 'trial')} ({counted(frame['steps'].sum(), 'step')})"
    yield text(f"\nWould run {work}; {frame['stored'].sum():,} are already in {folder}.")
