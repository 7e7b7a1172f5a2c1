"""What a report needs beyond the means: curves over time, speeds and the causes of failures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from drifbench.analysis.leaderboard import Board
from drifbench.analysis.view import View
from drifbench.errors import counted
from drifbench.model.types import Floats


def curves(view: View, column: str, pairings: Iterable[int]) -> dict[int, Floats]:
    """The mean over seeds of a column of curves, by pairing. One that has no such curve is left out."""
    wanted = np.isin(view.pairing, list(pairings)) & ~np.isnan(view.error)
    totals: dict[int, Any] = {}
    counts: dict[int, Floats] = {}
    for trials, table in view.stored([column]) if wanted.any() else ():
        stored = table[column].combine_chunks()
        has_curve = stored.value_lengths().fill_null(0).to_numpy() > 0
        owners = np.where(wanted[trials] & has_curve, view.pairing[trials], -1)
        for pairing in np.unique(owners[owners >= 0]).tolist():
            own = stored.filter(owners == pairing)
            values = own.flatten().to_numpy().reshape(len(own), -1)
            totals[pairing] = totals.get(pairing, 0) + np.nansum(values, 0, np.float64)
            counts[pairing] = counts.get(pairing, 0) + np.isfinite(values).sum(axis=0)
    with np.errstate(invalid="ignore"):
        return {pairing: totals[pairing] / count for pairing, count in counts.items() if count.any()}


def speeds(board: Board) -> pd.DataFrame:
    """The measure's mean and the steps a second, of the learners that played all of a group of scenarios."""
    seconds = board.view.mean(board.view.figures(["seconds"])["seconds"])
    table = board.table.assign(seconds=seconds)
    streams = counted(table["scenario_number"][table["rate"].isna()].nunique(), "stream")
    settings = table["concepts"] + ", " + table["setting"].replace("realizable", "no label noise")
    table["group"] = settings.where(table["rate"].notna(), streams)
    table["count"] = table.groupby("group")["scenario_number"].transform("nunique")
    each = table[table["sound"]].groupby(["group", "learner"], sort=False)
    found = pd.DataFrame(
        {"value": each["value"].mean(), "speed": each["steps"].sum() / each["seconds"].sum()}
    )
    return found[(each.size() == each["count"].first()) & (found["speed"] < np.inf)].reset_index()


@dataclass
class Failure:
    """The trials of one learner whose messages end in the same line, with the first of them."""

    learner: str
    cause: str
    scenario: str
    seed: int
    message: str
    trials: int = 0


def failures(board: Board) -> list[Failure]:
    """The commonest first."""
    view, learners, scenarios = board.view, board.table["learner"], board.table["scenario_title"]
    by_learner: dict[str, dict[str, Failure]] = {}
    for trials, table in view.stored(["message"]) if board.table["failed"].any() else ():
        failed = np.isnan(view.error[trials])
        for trial, message in zip(trials[failed], table["message"].filter(failed).to_pylist(), strict=True):
            pairing, cause = view.pairing[trial], message.strip().rpartition("\n")[2]
            by_cause = by_learner.setdefault(learner := learners.iat[pairing], {})
            if cause not in by_cause:
                by_cause[cause] = Failure(learner, cause, scenarios.iat[pairing], view.seed[trial], message)
            by_cause[cause].trials += 1
    found = [failure for by_cause in by_learner.values() for failure in by_cause.values()]
    return sorted(found, key=lambda failure: -failure.trials)
