"""The leaderboard of each scenario, and the overall rankings, by one measure."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from drifbench.analysis import statistics
from drifbench.analysis.criterion import Criterion
from drifbench.analysis.flags import flagged
from drifbench.analysis.streams import AcrossStreams
from drifbench.analysis.view import View
from drifbench.model.types import Bools, Floats

DRIFTS = ["measured_gamma", "measured_delta"]
OF_STREAM = ["bayes_error", *DRIFTS]
COLUMNS = [
    *("scenario", "learner", "rank", "seeds", "failed", "missing", "error", "low", "high"),
    *("rate", "ratio", "paper_rate", "floor", "bound", "steps", "flag", "spread"),
    *(*OF_STREAM, "drift_is_estimated", "title"),
]
OVERALL = [
    *("learner", "rank", "worst_ratio", "worst_scenario", "mean_ratio", "scenarios", "out_of"),
    *("concepts", "setting", "flag", "floor_ratio", "mean_rank", "streams", "friedman_p", "title"),
]
BY_MEAN_RANK = {"concepts": "any", "setting": "by mean rank"}  # the group of that ranking, among the others
USELESS_BOUND = 0.5  # guessing does as well
_ROUNDING = 1e-12

_FACTS = ["rate", "paper_rate", "floor", "steps", "short", "concepts", "setting", "budget"]
_FACTS += ["seeded", "seed_name", "drift_is_estimated"]


class Board:
    """A view's results by one measure.

    Attributes:
        values: the measure, for each trial.
        table: a row for each of the view's pairings, in its order. `value` is the measure's mean, and
            `scenario_number` and `learner_number` are places in the view.
    """

    def __init__(self, view: View, measure: str = "error") -> None:
        self.view, self.criterion = view, Criterion.named(measure)
        figures = view.figures([self.criterion.name, "bound", *OF_STREAM])
        self.values = figures[self.criterion.name]
        self.table = self._ranked(self._means(figures))

    def _means(self, figures: dict[str, Floats]) -> pd.DataFrame:
        view = self.view
        pairings = view.pairings.rename(columns={"scenario": "scenario_number", "learner": "learner_number"})
        scenarios = view.scenarios.take(pairings["scenario_number"].to_numpy()).reset_index(drop=True)
        learners = view.learners.take(pairings["learner_number"].to_numpy()).reset_index(drop=True)
        table = pd.concat([pairings, scenarios[_FACTS], learners[["reference", "title"]]], axis=1)
        table = table.assign(**{name: view.mean(values) for name, values in figures.items()})

        value = view.estimate(self.values)
        low, high = value.mean - value.half_width(), value.mean + value.half_width()
        # Where the best predictor makes mistakes, the error is the excess over them, and can be negative.
        is_excess = scenarios["setting"].isin(["noisy", "agnostic"]) | (table["bayes_error"] > 0)
        is_excess = is_excess.groupby(pairings["scenario_number"]).transform("any")
        if self.criterion.has_rates:
            low = np.maximum(low, np.where(is_excess, -np.inf, 0))
            high = np.minimum(high, np.maximum(value.mean, 1))
        elif self.criterion.better == "higher":
            high = np.minimum(high, np.where(value.mean <= 1, 1, np.inf))  # a score is 1 at best
        return table.assign(
            scenario=scenarios["name"],
            scenario_title=scenarios["title"],
            learner=learners["name"],
            value=value.mean,
            # Trials that were played before a measure existed lack it.
            unmeasured=(value.seeds < pairings["seeds"]) & bool(self.criterion.better),
            seeds=np.where(value.seeds > 0, value.seeds, pairings["seeds"]).astype(np.int64),
            standard_error=value.standard_error,
            spread=value.spread(),
            varies=value.spread() > _ROUNDING * np.abs(self.criterion.loss(value.mean)),
            is_excess=is_excess,
            low=low,
            high=high,
            ratio=table["error"] / scenarios["rate"],
            refused=pairings["not_applicable"].notna(),
            # Its figures are of the current code, and not just of the seeds that it survived or accepted.
            sound=(value.seeds > 0)
            & (pairings["failed"] == 0)
            & ~pairings["stale"]
            & pairings["not_applicable"].isna(),
        )

    def _ranked(self, table: pd.DataFrame) -> pd.DataFrame:
        rank, untested = np.full(len(table), np.nan), np.zeros(len(table), np.bool_)
        if self.criterion.better:
            ranked = np.flatnonzero(table["sound"] & ~table["reference"])
            losses, exact = self.criterion.loss(self.values), table["exact"].to_numpy()
            scenarios = table["scenario_number"].to_numpy()[ranked]
            rank[ranked] = 1
            for first, end in pairwise(scenarios.searchsorted(np.arange(len(self.view.scenarios) + 1))):
                if len(rivals := ranked[first:end]) > 1:
                    ranking = statistics.ranks(self.view.by_seed(rivals, losses), exact[rivals])
                    rank[rivals], untested[rivals] = ranking
        flags = {
            "not applicable": table["refused"],
            **{name: table[name] > 0 for name in ("reference", "failed", "missing", "stale")},
            "other seeds": table["other_seeds"],
            "not measured": table["unmeasured"],
            "short": table["short"],
            "untested": untested,
        }
        return flagged(table.assign(rank=pd.array(rank, "Int64")), flags)

    @cached_property
    def in_order(self) -> pd.DataFrame:
        """The table by scenario, the best first."""
        table = self.table.assign(loss=self.criterion.loss(self.table["value"]))
        return table.sort_values(["scenario_number", "rank", "loss"], kind="stable", ignore_index=True)

    def frame(self) -> pd.DataFrame:
        """The table as users get it. The measure's column stands just before its interval."""
        columns = [name for name in COLUMNS if name != self.criterion.name]
        columns.insert(columns.index("low"), self.criterion.name)
        bound = self.in_order["bound"].where(self.in_order["bound"] > 0)
        return self.in_order.assign(bound=bound.astype(object).mask(bound > USELESS_BOUND, "vacuous"))[
            columns
        ]

    @cached_property
    def without_rate(self) -> pd.DataFrame:
        """The rows of the scenarios that are ranked by mean rank."""
        if not self.criterion.better:
            return self.table[:0]
        return measured(self.table[self.table["rate"].isna()] if self.criterion.has_rates else self.table)

    def across(self, rows: pd.DataFrame) -> AcrossStreams:
        """Of the learners that have a rank on every scenario in these rows; its columns are their numbers."""
        rows = measured(rows)
        ranked_on = rows["rank"].notna().groupby(rows["learner_number"]).transform("sum")
        rows = rows[ranked_on == rows["scenario_number"].nunique()]
        losses = (
            self.criterion.loss(rows["value"]).groupby([rows["seed_name"], rows["learner_number"]]).mean()
        )
        return AcrossStreams(losses.unstack() if len(losses) else pd.DataFrame())

    @cached_property
    def streams(self) -> AcrossStreams:
        return self.across(self.without_rate)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """By the worst ratio, for each concept class and setting; then by mean rank, where there is no rate.

        Only a learner that finished all the scenarios of a ranking has a rank in it.
        """
        rankings = []
        if self.criterion.has_rates:
            counted = self.table[self.table["rate"].notna() & ~self.table["short"]]
            groups = counted.groupby(["concepts", "setting"], sort=False)
            rankings += [self._by_worst_ratio(rows) for _, rows in groups]
        if len(self.without_rate):
            rankings.append(self._by_mean_rank(self.without_rate))
        table = pd.concat(rankings, ignore_index=True) if rankings else pd.DataFrame()
        return table.reindex(columns=[*OVERALL, "flags", "worst_title"]).astype({"streams": "Int64"})

    def _by_worst_ratio(self, rows: pd.DataFrame) -> pd.DataFrame:
        learners = rows["learner_number"]
        worst = rows.loc[rows["ratio"].fillna(-np.inf).groupby(learners).idxmax()]
        complete = (
            rows["rank"].notna().groupby(learners).sum() == rows["scenario_number"].nunique()
        ).to_numpy()
        rank, untested = np.full(len(worst), np.nan), np.zeros(len(worst), np.bool_)
        if complete.any():
            rivals = worst[complete]
            ratios = self.view.by_seed(rivals.index.to_numpy(), self.values) / rivals["rate"].to_numpy()
            rank[complete], untested[complete] = statistics.ranks(ratios, rivals["exact"].to_numpy())
        # No mistake at all would make the geometric mean 0, so it counts as half of one.
        logs = np.log(rows["ratio"].clip(lower=0.5 / (rows["steps"] * rows["seeds"] * rows["rate"])))
        worst = worst.set_index("learner_number")
        table = _summary(rows, rank, untested).assign(
            concepts=worst["concepts"],
            setting=worst["setting"],
            worst_ratio=worst["ratio"],
            worst_scenario=worst["scenario"].where(worst["ratio"].notna()),
            worst_title=worst["scenario_title"].where(worst["ratio"].notna()),
            mean_ratio=np.exp(logs.groupby(learners).mean()),
            floor_ratio=(rows["floor"] / rows["rate"]).max(),
        )
        return table.sort_values(["rank", "worst_ratio"], kind="stable")

    def _by_mean_rank(self, rows: pd.DataFrame) -> pd.DataFrame:
        streams, everyone = self.streams, np.unique(rows["learner_number"])
        complete = np.isin(everyone, streams.losses.columns)
        rank, untested = np.full(len(everyone), np.nan), np.zeros(len(everyone), np.bool_)
        if rows["scenario_number"].nunique() > 1:
            rank[complete], untested[complete] = streams.ranking()
        else:  # then its own ranking, by tests over seeds, says more
            rank = rows["rank"].to_numpy(np.float64, na_value=np.nan)
            untested = np.array(["untested" in flags for flags in rows["flags"]])
        table = _summary(rows, rank, untested).assign(
            mean_rank=streams.mean_rank,
            streams=rows["seed_name"].nunique(),
            friedman_p=streams.friedman_p,
            **BY_MEAN_RANK,
        )
        return table.sort_values(["rank", "mean_rank"], kind="stable")

    @cached_property
    def learner_order(self) -> list[str]:
        """The names, the best first."""
        return list(dict.fromkeys([*self.overall["learner"], *self.in_order["learner"].unique()]))

    def learners_of(self, rows: pd.DataFrame) -> list[str]:
        """The names in these rows, the best first."""
        present = set(rows["learner"].unique())
        return [name for name in self.learner_order if name in present]

    @cached_property
    def titles(self) -> dict[str, str]:
        """Of the learners, by name."""
        return {one.name: one.title for one in self.view.selection.learners}

    @cached_property
    def of_streams(self) -> pd.DataFrame:
        """A row for each scenario, with the Bayes error and the drift that were measured on its streams."""
        current = self.table[OF_STREAM].where(~self.table["stale"] & (self.table["seeds"] > 0))
        each = current.groupby(self.table["scenario_number"])
        return self.view.scenarios.join(each.mean())

    def pivot(self, values: "pd.Series[Any]") -> pd.DataFrame:
        """A value for each pairing, with a row for each learner and a column for each scenario."""
        table = self.table.assign(shown=values).pivot(index="learner", columns="scenario", values="shown")
        table = table.reindex(index=self.learner_order, columns=self.table["scenario"].unique())
        return table.rename_axis(columns=None)

    def wide(self) -> pd.DataFrame:
        """The pivot of the sound figures, as users get it; with mean ranks if some scenarios go by them."""
        table = self.pivot(self.table["value"].where(self.table["sound"]))
        table.columns = pd.Index(apart_from(["learner", "mean_rank"], list(table.columns)))
        if len(self.without_rate):
            table["mean_rank"] = self.mean_ranks()
        return table.reset_index()

    def mean_ranks(self) -> "pd.Series[float]":
        """Over every scenario, by the learners' names."""
        mean_rank = self.across(self.table).mean_rank
        return pd.Series(mean_rank.to_numpy(), self.view.learners["name"].take(list(mean_rank.index)))


def measured(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the scenarios whose trials all lack the measure, as those of an older release may."""
    each = rows.groupby("scenario_number")
    return rows[(each["value"].transform("count") > 0) | (each["seeds"].transform("max") == 0)]


def apart_from(reserved: list[str], names: list[str]) -> list[str]:
    """Users' names as the heads of columns, beside our own. Any that would clash is put in quotes."""
    taken, heads = {*reserved, *names}, []
    for name in names:
        head = name
        while name in reserved and head in taken:
            head = f"'{head}'"
        heads.append(head)
    return heads


def _summary(rows: pd.DataFrame, rank: Floats, untested: Bools) -> pd.DataFrame:
    """What every overall ranking says of each learner in these rows, in the order of their numbers."""
    each, count = rows.groupby("learner_number"), rows["scenario_number"].nunique()
    sums = each[["refused", "failed", "missing", "stale", "other_seeds", "reference"]].sum()
    flags = {
        "reference": sums["reference"] > 0,
        "not applicable to some": (sums["refused"] > 0) & (sums["refused"] < each.size()),
        "not applicable": sums["refused"] == each.size(),
        "not run on all": each.size() < count,
        **{name: sums[name] > 0 for name in ("failed", "missing", "stale")},
        "other seeds": sums["other_seeds"] > 0,
        "not measured": each["unmeasured"].any(),
        "untested": untested,
    }
    table = each[["learner", "title"]].first()
    table = table.assign(rank=rank, scenarios=each["value"].count(), out_of=count)
    return flagged(table.astype({"rank": "Int64"}), flags)
