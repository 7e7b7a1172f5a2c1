"""The gate for CI: holds results to a baseline, to a worst ratio, or just to being whole."""

import numpy as np
import pandas as pd

from drifbench.analysis import regression
from drifbench.analysis.leaderboard import Board
from drifbench.analysis.matching import Match, keys_of, subject
from drifbench.analysis.statistics import FEW_SEEDS
from drifbench.analysis.view import View
from drifbench.store.baseline import DIGITS, Baseline

COLUMNS = ["scenario", "learner", "passed", "verdict", "baseline", "error", "change", "low", "high"]
COLUMNS += ["ratio", "seeds", "detail"]
TOLERANCE = 0.1
MOST_SEEDS = 1_000  # of each row of a baseline, so that it stays small
_ROUNDING = 10.0 ** (1 - DIGITS)  # of a baseline's errors
_NOT_COMPARED = {"baseline": np.nan, "rise": np.nan, "half": np.nan, "compared": np.nan}
_NOT_COMPARED |= {"lost": False, "on_its_own": False, "throughout": False, "broke": 0}


def snapshot(view: View) -> Baseline:
    """The baseline of results that passed."""
    played = (view.pairings["seeds"] > 0).to_numpy()
    kept = np.arange(len(view.pairing)) - view.edges[view.pairing] < MOST_SEEDS
    return Baseline(
        pairings=keys_of(view)[played],
        pairing=(played.cumsum() - 1)[view.pairing[kept]],
        seed=view.seed[kept],
        error=view.error[kept],
        mistakes=view.mistakes[kept],
        learners=list(map(subject, view.selection.learners)),
        scenarios=list({one.name: one for one in map(subject, view.selection.scenarios)}.values()),
    )


def judge(board: Board, baseline: Baseline | None, tolerance: float, max_ratio: float | None) -> pd.DataFrame:
    """A row for each pairing of the results or of the baseline, with those to blame first."""
    table = _wholeness(board, max_ratio is not None)
    if baseline is None:
        table = table.assign(**_NOT_COMPARED)
    else:
        table = _beside_baseline(table, Match(board.view, baseline), tolerance)
    # A learner that was only ever run on other seeds is no part of this run.
    if not (board.view.selection.request.learners or table["other_seeds"].all()):
        table = table[~table["other_seeds"] | table["baseline"].notna()]

    scale = table["baseline"].abs()
    allowed = (tolerance + _ROUNDING) * scale
    large = table["rise"] > allowed
    blamed = {
        "failed": table["failed"],
        "stale": table["stale"],
        "missing": table["missing"] | table["lost"],
        "regressed": large & (table["on_its_own"] | table["throughout"] | (table["broke"] > 0)),
        "one seed": large & (table["compared"] == 1),
        "few seeds": large & (table["compared"] < FEW_SEEDS) & (table["rise"] > regression.FAR * scale),
        "over max ratio": table["ratio"] > (np.inf if max_ratio is None else max_ratio),
        "nothing to compare": table["unheld"],
    }
    passing = {
        "not applicable": table["seeds"] == 0,
        "undecided": large,
        "improved": (table["rise"] < -allowed) & table["on_its_own"],
        "new": table["baseline"].isna() & (baseline is not None),
    }
    cases, scale = blamed | passing, scale.where(scale > 0)
    table = table.assign(
        passed=~np.any(list(blamed.values()), axis=0),
        verdict=np.select(list(cases.values()), list(cases), "ok"),
        change=table["rise"] / scale,
        low=(table["rise"] - table["half"]) / scale,
        high=(table["rise"] + table["half"]) / scale,
    )
    table["detail"] = _details(table)
    return table.sort_values("passed", kind="stable", ignore_index=True)[COLUMNS]


def _wholeness(board: Board, needs_ratio: bool) -> pd.DataFrame:
    """What can be said of each pairing without a baseline."""
    rows = board.table
    has_ratio = rows["ratio"].notna().groupby(rows["learner_number"]).transform("any")
    # A reference that is not applicable is no gap, unless there is nothing else.
    unheld = ~has_ratio & ~(rows["reference"] & bool(has_ratio.any())) & needs_ratio
    refused_some = rows["refused"] & (rows["seeds"] > 0)
    lack = pd.Series("", rows.index, dtype=object)
    lack[rows["missing"] > 0] = "trials that were asked for are not stored; run it again"
    lack[rows["other_seeds"]] = "it was run on other seeds only"
    lack[refused_some] = "it is not applicable on some seeds: " + rows["not_applicable"][refused_some]
    return rows[["scenario", "learner", "error", "ratio", "seeds", "stale", "other_seeds"]].assign(
        failed=rows["failed"] > 0,
        missing=(rows["missing"] > 0) | refused_some | rows["other_seeds"],
        unheld=unheld | (not rows["seeds"].any()),
        lack=lack,
    )


def _beside_baseline(table: pd.DataFrame, match: Match, tolerance: float) -> pd.DataFrame:
    """Adds how each error has changed, and the baseline's rows that the results lack."""
    view, baseline, wanted = match.view, match.baseline, np.flatnonzero(match.wanted)
    pairing, trials = match.pairing[wanted], match.wanted[baseline.pairing]
    row = wanted.searchsorted(baseline.pairing[trials])
    now = view.at(pairing[row], baseline.seed[trials], view.error)
    more_mistakes = view.at(pairing[row], baseline.seed[trials], view.mistakes) - baseline.mistakes[trials]
    keys = baseline.pairings.iloc[wanted].reset_index(drop=True)
    rises = regression.rises(
        regression.Trials(row, baseline.error[trials], now, more_mistakes),
        learner=pd.factorize(keys["learner"])[0],
        exact=view.pairings["exact"].reindex(pairing, fill_value=False).to_numpy(),
        tolerance=tolerance,
    )
    lost = zip(wanted.tolist(), rises["lost"], strict=True)
    rises["difference"] = [match.difference(place) if is_lost else "" for place, is_lost in lost]

    found = rises[pairing >= 0].set_axis(pairing[pairing >= 0])
    found = found[~found.index.duplicated()]
    for column, absent in _NOT_COMPARED.items():
        table[column] = found[column].reindex(table.index, fill_value=absent)
    table["error"] = found["now"].reindex(table.index).fillna(table["error"])
    table["lack"] = found["difference"].reindex(table.index).where(table["lost"], table["lack"])
    gone = rises.assign(scenario=keys["scenario"], learner=keys["learner"], lack=rises["difference"], seeds=0)
    gone = gone.assign(**dict.fromkeys(["stale", "other_seeds", "failed", "missing", "unheld"], False))
    return pd.concat([table, gone[pairing < 0]], ignore_index=True) if (pairing < 0).any() else table


def _details(table: pd.DataFrame) -> "pd.Series[str]":
    """What is missing, or which test found a regression that the row's own interval does not show."""
    details = table["lack"].where(table["verdict"] == "missing", "").astype(object)
    indirect = (table["verdict"] == "regressed") & ~table["on_its_own"]
    details[indirect] = [
        f"{broke:.0f} of {seeds:.0f} trials got far worse" if broke else "it rose over its scenarios together"
        for broke, seeds in table.loc[indirect, ["broke", "compared"]].to_numpy()
    ]
    return details.astype(str)
