"""Whether one learner is better than another, on each scenario and overall."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from drifbench.analysis import statistics, streams
from drifbench.analysis.criterion import Criterion
from drifbench.analysis.flags import flagged
from drifbench.analysis.statistics import FEW_SEEDS, LEVEL, MARGIN, Estimate
from drifbench.analysis.view import View
from drifbench.errors import InputError
from drifbench.model.types import Bools, Floats

POWER = 0.8  # the chance of a verdict, with the seeds that are said to be needed
MOST_NEEDED = 10**7
OVERALL, OVERALL_STREAMS = "overall", "overall, without a rate"


class Comparison(NamedTuple):
    """Both tables have the first learner's `loss`, and the `difference` by which it is over the second's."""

    criterion: Criterion
    scenarios: pd.DataFrame
    overall: pd.DataFrame  # a row for the scenarios without a rate, and one for those with, if there are any

    def frame(self) -> pd.DataFrame:
        """As users get it: in the measure's own terms, with the overall rows last."""
        table = pd.concat([self.scenarios, self.overall], ignore_index=True)
        name, loss = self.criterion.name, self.criterion.loss  # which is its own inverse
        figures = {name: loss(table["loss"]), f"other_{name}": loss(table["loss"] - table["difference"])}
        difference = figures[name] - figures[f"other_{name}"]
        if self.criterion.better == "lower":
            difference = table["difference"]
        table = table.assign(
            **figures, difference=difference, low=difference - table["half"], high=difference + table["half"]
        )
        columns = ["difference", "low", "high", "verdict", "seeds", "seeds_needed", "flag", "p_value"]
        return table[["scenario", *figures, *columns]]


def compare(view: View, first: int, second: int, measure: str = "error") -> Comparison:
    criterion, names = Criterion.named(measure), view.learners["name"]
    if first == second:
        raise InputError(f"Both names are {names[first]}. Name two learners, or NAME and NAME@previous.")
    if not criterion.better:
        raise InputError(f"{criterion.name} describes the stream, not a learner. Choose another --measure.")
    table = _side_by_side(view, first, second)
    losses = criterion.loss(view.figures([criterion.name])[criterion.name])
    each, loss = _differences(view, table, losses)
    played = each.seeds > 0
    if not played.any():
        lacking = "finished trial" if criterion.has_rates else f"trial with a {criterion.name}"
        raise InputError(
            f"{names[first]} and {names[second]} have no {lacking} on the same scenario and seed. "
            "Run both on the same suite; the leaderboard shows if one failed or is not applicable."
        )
    table = table.assign(loss=loss, **each._asdict())
    # Over a single stream there is no test across streams, and its own test is the whole answer.
    by_stream = (table["rate"].isna() | (not criterion.has_rates)).to_numpy()
    if table["seed_name"][by_stream & played].nunique() < 2:
        by_stream = by_stream & (played & ~by_stream).any()
    by_seed = table[~by_stream]

    if (by_seed["seeds"] > 0).any():
        table = _with_verdicts(pd.concat([table, _weighted_mean(by_seed)], ignore_index=True))
        scenarios, overall = table[:-1], [table[-1:]]
    else:
        scenarios, overall = _with_verdicts(table), []
    if (by_stream & played).any():
        overall.insert(0, _across_streams(scenarios[by_stream], OVERALL_STREAMS if overall else OVERALL))
    return Comparison(criterion, _flagged(scenarios), _flagged(pd.concat(overall, ignore_index=True)))


def _side_by_side(view: View, first: int, second: int) -> pd.DataFrame:
    """A row for each scenario that either has, with their pairings there (or -1) and what is amiss."""
    pairings = view.pairings.assign(
        pairing=view.pairings.index, refused=view.pairings["not_applicable"].notna()
    )
    mine, theirs = (pairings[pairings["learner"] == one].set_index("scenario") for one in (first, second))
    table = view.scenarios.loc[
        mine.index.union(theirs.index), ["name", "title", "rate", "short", "seed_name"]
    ]
    table = table.rename(columns={"name": "scenario"})

    def both(column: str, absent: int) -> list["pd.Series[int]"]:
        return [one[column].astype(int).reindex(table.index, fill_value=absent) for one in (mine, theirs)]

    table["mine"], table["theirs"] = both("pairing", -1)
    table["exact"], table["other_exact"] = (exact > 0 for exact in both("exact", 0))
    for fault in ("failed", "stale", "missing", "refused", "other_seeds"):
        table[fault] = sum(both(fault, 0)) > 0
    table["apart"] = (table["mine"] < 0) | (table["theirs"] < 0)
    return table.reset_index(drop=True)


def _differences(view: View, table: pd.DataFrame, losses: Floats) -> tuple[Estimate, Floats]:
    """By row of the table, over the seeds that both have: the paired difference, and the first's loss."""
    shared = table[~table["apart"]]
    partner, row = np.full((2, len(view.pairings)), -1)
    partner[shared["mine"]], row[shared["mine"]] = shared["theirs"], shared.index
    trials = np.flatnonzero(partner[view.pairing] >= 0)
    rows = row[view.pairing[trials]]
    theirs = view.at(partner[view.pairing[trials]], view.seed[trials], losses)
    differences = losses[trials] - theirs
    each = statistics.estimate(differences, rows, len(table))
    loss = statistics.estimate(differences + theirs, rows, len(table)).mean
    return each.as_one((table["exact"] & table["other_exact"]).to_numpy()), loss


def _estimate(table: pd.DataFrame) -> Estimate:
    return Estimate(*(table[field].to_numpy(np.float64) for field in Estimate._fields))


def _larger(table: pd.DataFrame) -> Floats:
    return np.asarray(np.maximum(table["loss"].abs(), (table["loss"] - table["mean"]).abs()), np.float64)


def _unsound(table: pd.DataFrame) -> "pd.Series[bool]":
    """Where a figure is of older code, or only of the seeds that a learner survived or accepted."""
    return table["failed"] | table["stale"] | (table["refused"] & (table["seeds"] > 0))


def _summary_row(rows: pd.DataFrame, name: str, **figures: object) -> pd.DataFrame:
    partly_refused = (rows["refused"] & (rows["seeds"] > 0)).any()
    faults: dict[str, object] = {
        "failed": rows["failed"].any(),
        "stale": rows["stale"].any(),
        "refused": partly_refused,
    }
    faults |= dict.fromkeys(["missing", "other_seeds", "apart", "short"], False)
    return pd.DataFrame([{"scenario": name, "title": name, **faults, **figures}])


def _weighted_mean(rows: pd.DataFrame) -> pd.DataFrame:
    """A mean that weighs each scenario by 1 over its larger loss, so that each has the same say."""
    played = rows[rows["seeds"] > 0]
    all_short = played["short"].all()
    counted = played if all_short else played[~played["short"]]
    larger = _larger(counted)
    weights = np.divide(1, larger, out=np.zeros(len(larger)), where=larger > 0)
    weights = weights / weights.sum() if weights.any() else np.full(len(larger), 1 / len(larger))
    # Scenarios that play the same stream are not independent, so at worst their standard errors add up.
    each, stream = _estimate(counted), pd.factorize(counted["seed_name"])[0]
    by_stream = Estimate(
        np.bincount(stream, weights * each.mean).astype(np.float64),
        np.bincount(stream, weights * each.standard_error).astype(np.float64),
        counted["seeds"].groupby(stream).min().to_numpy(np.float64),
    )
    count = len(by_stream.mean)
    total = statistics.combined(by_stream, np.ones(count), np.zeros(count, np.int64), 1)
    return _summary_row(
        rows,
        OVERALL,
        loss=weights @ counted["loss"],
        mean=total.mean[0],
        standard_error=total.standard_error[0],
        seeds=total.seeds[0] if np.isfinite(total.seeds[0]) else 1,
        least_seeds=played["seeds"].min(),
        short=all_short,
    )


def _with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    each, margin = _estimate(table), MARGIN * _larger(table)
    tested, significant = each.seeds > 1, np.zeros(len(table), np.bool_)
    significant[tested] = statistics.holm(each.p_value()[tested])
    different = significant & (np.abs(each.mean) > margin)
    unsound = _unsound(table).to_numpy()
    cases: dict[str, Bools] = {
        "undecided": unsound,
        "better": different & (each.mean < 0),
        "worse": different,
        "equivalent": np.abs(each.mean) + each.half_width() <= margin,
    }
    verdict = np.select(list(cases.values()), list(cases), "undecided")
    # A weighted mean's `seeds` were its degrees of freedom.
    seeds = table.get("least_seeds", table["seeds"]).fillna(table["seeds"]).to_numpy(np.int64)
    needed = np.where((verdict == "undecided") & ~unsound, _seeds_needed(each, margin, seeds), np.nan)
    return table.assign(
        difference=each.mean,
        half=each.half_width(),
        verdict=verdict,
        seeds=seeds,
        seeds_needed=pd.array(needed, "Int64"),
        p_value=np.where(tested, each.p_value(), np.nan),
        untested=each.seeds == 1,
    )


def _seeds_needed(each: Estimate, margin: Floats, seeds: Floats) -> Floats:
    """In all, for a verdict, if the difference and its spread are what they seem."""
    size = np.abs(each.mean)
    level = np.where(size > margin, LEVEL / len(size), LEVEL)
    distance = np.where(size > margin, size, margin - size)
    reach = special.ndtri(1 - level / 2) + special.ndtri(POWER)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The last term allows for Student's wider tails.
        needed = seeds * (reach * each.standard_error / distance) ** 2 + special.ndtri(level / 2) ** 2 / 2
    rounded: Floats = np.ceil(needed).clip(np.maximum(seeds + 1, FEW_SEEDS), MOST_NEEDED)
    return rounded


def _across_streams(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """Wilcoxon's test, with the stream as the unit."""
    played = rows[rows["seeds"] > 0]
    each = played.groupby("seed_name")[["loss", "difference"]].mean()
    differences = each["difference"].to_numpy()
    test = streams.wilcoxon(differences)
    if _unsound(rows).any():
        verdict = "undecided"
    elif test.p_value <= LEVEL:
        verdict = "better" if test.sign < 0 else "worse"
    else:
        verdict = "equivalent" if (played["verdict"] == "equivalent").all() else "undecided"
    row = _summary_row(
        rows,
        name,
        loss=each["loss"].mean(),
        difference=differences.mean(),
        half=np.nan,
        verdict=verdict,
        seeds=played["seeds"].min(),
        p_value=test.p_value,
        untested=verdict == "undecided" and len(each) < streams.streams_needed(1),
        streams=len(each),
        wins=(differences < 0).sum(),
        losses=(differences > 0).sum(),
    )
    return row.assign(seeds_needed=pd.array([None], "Int64"))


def _flagged(table: pd.DataFrame) -> pd.DataFrame:
    columns = {"not applicable": "refused", "other seeds": "other_seeds", "not run by both": "apart"}
    names = ["failed", "stale", "missing", *columns, "short", "untested"]
    return flagged(table, {name: table[columns.get(name, name)] for name in names})
