"""What every table of results says in the same words: ranks, figures, flags and captions."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from drifbench.analysis.criterion import Criterion
from drifbench.analysis.leaderboard import USELESS_BOUND, Board
from drifbench.analysis.statistics import LEVEL, MARGIN
from drifbench.analysis.streams import AcrossStreams
from drifbench.analysis.view import View
from drifbench.errors import counted
from drifbench.render.text import figure

RATIO = "ratio: error ÷ optimal rate; under 1 is normal."
FLAGS = {
    "untested": "?: untested. No test bears out this order, so it is by the figures alone.",
    "short": "short: too few steps to mean much, so it is not in the ranking by worst ratio.",
    "stale": "stale: played by older code, so it takes no rank. Run it again.",
    "failed": "failed: a learner with a failed trial takes no rank; its figures are of the other seeds.",
    "missing": "missing: trials that were asked for are not stored. Run them again.",
    "other seeds": "other seeds: it has not played the seeds that are shown.",
    "not measured": "not measured: trials that lack this measure are left out. Run them again to add it.",
    "reference": "reference: the optimal learner, which knows the adversary and takes no rank.",
}
_PROBLEMS = ["not applicable", "not applicable to some", "not run on all"]
_PROBLEMS += [flag for flag in FLAGS if flag != "untested"]
_SETTINGS = {
    "realizable": "no label noise",
    "noisy": "noisy labels",
    "agnostic": "labels that need fit no concept",
}
# What stands in place of a figure that must not be read as one.
_ABSENCES = {"not applicable": "n/a", "failed": "failed", "stale": "stale", "other seeds": "not run"}
_MOST_DECIMALS = 6


def each_row(table: pd.DataFrame) -> Iterable[Any]:
    """Its rows, with the columns as attributes."""
    return table.itertuples()


def rank_marks(rows: pd.DataFrame) -> list[str]:
    marks = []
    for rank, tied, flags in zip(
        rows["rank"], rows["rank"].duplicated(keep=False), rows["flags"], strict=True
    ):
        if pd.isna(rank):
            marks.append("- ")
        elif "untested" in flags:
            marks.append(f"{rank}?")
        else:
            marks.append(f"{rank}=" if tied else f"{rank} ")
    return marks


def margin(criterion: Criterion) -> str:
    """How close two figures must be to count as equal. Two accuracies of 0.97 and 0.98 are not."""
    return f"within {MARGIN:.0%}" + (" in their shortfall from 1" if criterion.better == "higher" else "")


def ties(criterion: Criterion) -> str:
    return f"Equal ranks (=): no test tells them apart, or they are {margin(criterion)}."


def leads(row: Any) -> bool:
    return bool(row.rank is not pd.NA and row.rank == 1)


def absence(row: Any) -> str:
    """The word that a row shows in place of its figure, if any."""
    for flag, word in _ABSENCES.items():
        if flag in row.flags:
            return word
    if pd.isna(row.value):
        return "missing" if row.missing else "–"
    return ""


def problems(row: Any) -> str:
    """A row's flags, but for the one that its rank's mark shows."""
    return ", ".join(flag for flag in _PROBLEMS if flag in row.flags)


def decimals(values: "pd.Series[float]", criterion: Criterion) -> int:
    """Four for a score, and otherwise enough for three digits of the least of these figures."""
    sizes = values.abs()
    if criterion.better == "higher" and sizes.max() <= 1:
        return 4
    least = sizes[sizes > 0].min()
    return min(2 - math.floor(math.log10(least)), _MOST_DECIMALS) if least < 10 else 0


def fixed(value: float, places: int) -> str:
    return "" if pd.isna(value) else f"{value:z,.{places}f}"


def numbers(rows: pd.DataFrame, criterion: Criterion) -> Callable[[float], str]:
    """How to word the figures of one scenario."""
    return figure if criterion.has_rates else partial(fixed, places=decimals(rows["value"], criterion))


def guarantee(bound: float) -> str:
    if not bound > 0:
        return ""
    return "no useful guarantee" if bound > USELESS_BOUND else f"guaranteed ≤ {figure(bound)}"


def ranking_title(rows: pd.DataFrame) -> str:
    """Of one overall ranking."""
    first = rows.iloc[0]
    if pd.notna(first["streams"]):
        return f"mean rank over {counted(first['streams'], 'stream')}"
    setting = _SETTINGS.get(first["setting"], first["setting"])
    return f"{first['concepts']}, {setting} · {counted(int(first['out_of']), 'scenario')}"


def why_no_ranking(board: Board) -> str:
    if not board.criterion.better:
        return f"{board.criterion.name} describes the streams, so it ranks no learner."
    if not board.criterion.has_rates:
        return f"No trial here has a {board.criterion.name}. Run them again to measure it."
    return "Every scenario is too short for an overall ranking. Raise --steps."


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {figure(p, 2)}"


def tests_across(streams: AcrossStreams) -> str:
    """What the tests behind a ranking by mean rank found."""
    if streams.learners < 2 or streams.streams < 2:
        return ""
    test = "Wilcoxon's test" if streams.learners == 2 else "Friedman's test"
    found = f"{test} that all do alike: {p_value(streams.friedman_p)}. "
    if not streams.testable:
        needed = f"{streams.streams_needed} streams"
        return f"{found}Telling {streams.learners} learners apart across streams takes at least {needed}."
    apart, pairs = int(streams.beats.sum()), streams.learners * (streams.learners - 1) // 2
    return f"{found}Wilcoxon-Holm at {LEVEL:.0%} tells {apart:,} of {counted(pairs, 'pair')} apart."


def stream_facts(scenario: Any) -> Iterator[str]:
    """What is known of a row of `Board.of_streams`."""
    if scenario.rate > 0:
        yield f"optimal rate {figure(scenario.rate)}"
    if scenario.paper_rate > 0 and scenario.budget == "average":
        yield f"the paper's {figure(scenario.paper_rate)}"
    if scenario.floor > 0:
        ratio = f" (ratio {figure(scenario.floor / scenario.rate)})" if scenario.rate > 0 else ""
        yield f"no learner's error is under {figure(scenario.floor)}{ratio}"
    if scenario.bayes_error > 0 or (scenario.bayes_error == 0 and scenario.budget == "unknown"):
        yield f"Bayes error {figure(scenario.bayes_error)}"
    if not scenario.rate > 0 and (drift := measured_drift(scenario)):
        yield drift
    if not scenario.seeded:
        yield "the same rows on every seed"


def measured_drift(scenario: Any) -> str:
    drifts = {"γ": scenario.measured_gamma, "δ": scenario.measured_delta}
    if all(drift == 0 for drift in drifts.values()):
        return "no drift"
    sign = "≈" if scenario.drift_is_estimated else "="
    parts = [f"{symbol} {sign} {figure(drift, 2)}" for symbol, drift in drifts.items() if drift >= 0]
    if not parts:
        return ""
    return f"drift a step {', '.join(parts)}" + (" (estimated)" if scenario.drift_is_estimated else "")


def meaning(board: Board) -> str:
    """What the figures are. `error` is the plain share of mistakes only if the best predictor makes none."""
    if not board.criterion.has_rates:
        return board.criterion.caption()
    is_excess = board.table["is_excess"][board.table["value"].notna()]
    if not is_excess.any():
        return "error: mistakes a step."
    where = "" if is_excess.all() else ", where that is known"
    return f"error: the excess of mistakes a step over the best possible predictor's{where}."


def hidden_seeds(view: View) -> str:
    if not view.hidden:
        return ""
    whose = (
        "the latest run's seeds" if view.selection.request.seeds is None else "the seeds that you asked for"
    )
    more = f"{counted(view.hidden, 'more trial')} on other seeds"
    return f"These are {whose}. Also stored: {more}, which --seeds or --all shows."
