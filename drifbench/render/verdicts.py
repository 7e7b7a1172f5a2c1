"""A comparison and a gate, in a terminal; and the gate as a job summary."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from rich.console import RenderableType
from rich.text import Text

from drifbench.analysis.compare import Comparison
from drifbench.analysis.criterion import Criterion
from drifbench.analysis.statistics import FEW_SEEDS
from drifbench.analysis.streams import streams_needed
from drifbench.errors import counted
from drifbench.render import wording
from drifbench.render.formats import Number, as_markdown, captioned
from drifbench.render.terminal import rest, table, text
from drifbench.render.text import figure
from drifbench.render.wording import each_row

MOST_LINES, MOST_SUMMARY = 40, 200
GATE_CAPTION = "baseline, error: the mean error before and now. change: its rise, as a share of the baseline."
_STYLES = {"better": "green", "improved": "green", "worse": "red", "undecided": "yellow"}
_LINKS = {"better": "is better than", "worse": "is worse than", "equivalent": "is equivalent to"}
_REASONS = {
    "failed": "a trial failed or timed out; `drifbench report` says why. -l gates only some learners.",
    "stale": "it was played by older code. Run it again, or use a fresh folder.",
    "missing": "trials that the baseline has, or that the run asked for, are not in the results.",
    "regressed": "the error rose significantly, and by more than the tolerance.",
    "one seed": "the error rose by more than the tolerance, and one trial cannot show that to be chance.",
    "few seeds": f"the error rose by over half, and under {FEW_SEEDS} seeds cannot show that to be chance.",
    "over max ratio": "error ÷ optimal rate is over --max-ratio.",
    "nothing to compare": "the learner has no result here that the gate can hold it to.",
    "undecided": "the error rose by more than the tolerance, but not significantly. More seeds would tell.",
}


def percent(share: float, sign: str = "+") -> str:
    if pd.isna(share):
        return ""
    places = 1 if abs(share) < 0.0995 else 0
    return f"{share:{sign}z.{places}%}"


def _tally(verdicts: "pd.Series[str]") -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.value_counts().items())


def _larger(row: Any) -> float:
    return float(max(abs(row.loss), abs(row.loss - row.difference)) or 1)


def _verdict(row: Any) -> Text:
    style = _STYLES.get(row.verdict, "")
    if row.verdict != "undecided":
        return text(row.verdict, style) + text(f", {row.flag}" if row.flags else "", "yellow")
    needed = f"~{row.seeds_needed:,} seeds" if pd.notna(row.seeds_needed) else ""
    return text(row.flag or needed or row.verdict, style)


def _compared(row: Any, criterion: Criterion, style: str = "") -> list[str | Text]:
    if criterion.has_rates:
        change, half = percent(row.difference / _larger(row)), percent(row.half / _larger(row), "")
    else:
        difference = -row.difference if criterion.better == "higher" else row.difference
        change = f"+{figure(difference, 2)}" if difference > 0 else figure(difference, 2)
        half = figure(row.half, 2)
    means = criterion.loss(pd.Series([row.loss, row.loss - row.difference]))
    shown = map(wording.numbers(means.to_frame("value"), criterion), means)
    return [text(row.title, style), *shown, change, f"±{half}" if half else "", _verdict(row)]


def _conclusion(row: Any, first: str, second: str) -> str:
    sentence = f"{first} {_LINKS.get(row.verdict, 'is not yet told apart from')} {second}"
    if pd.isna(getattr(row, "streams", None)):
        return f"Overall, {sentence}."
    score = f"ahead on {row.wins:.0f} and behind on {row.losses:.0f}"
    needed = f"; it needs {streams_needed(1)} streams" if "untested" in row.flags else ""
    test = f"Wilcoxon's test: {wording.p_value(row.p_value)}{needed}"
    return f"Across {counted(int(row.streams), 'stream')}, {sentence}: {score} ({test})."


def comparison_for_people(found: Comparison, first: str, second: str) -> pd.DataFrame:
    """For Markdown and LaTeX: with titles for names, and a caption that says who is compared."""
    titles = [*found.scenarios["title"], *found.overall["title"]]
    caption = (
        f"{first} against {second}. {found.criterion.caption()} difference: the first's less the second's, "
        f"with its 95% interval. equivalent: {wording.margin(found.criterion)}."
    )
    return captioned(found.frame().assign(scenario=titles), caption, len(found.overall))


def comparison(found: Comparison, first: str, second: str, full: bool) -> Iterator[RenderableType]:
    each, criterion = found.scenarios, found.criterion
    most = len(each) if full else MOST_LINES
    gaps = pd.Series([abs(row.difference) / _larger(row) for row in each_row(each)], each.index)
    shown = each.loc[gaps.fillna(0).nlargest(most).index.sort_values()]
    rows = [_compared(row, criterion) for row in each_row(shown)]
    rows += [_compared(row, criterion, "bold") for row in each_row(found.overall)]
    yield text(first, "bold") + text(" against ", "not bold") + text(second, "bold")
    yield table(["<scenario", "first", "second", "gap", "95%", "<verdict"], rows, gap=1)
    yield from rest(len(each), most, "closer scenario")
    conclusions = " ".join(_conclusion(row, first, second) for row in each_row(found.overall))
    tally = _tally(each["verdict"].where(each["seeds"] > 0, "not compared"))
    yield text(f"\n{conclusions} By scenario: {tally}.")
    share = ", as a share of the larger" if criterion.has_rates else ""
    terms = [
        f"{criterion.caption()} gap: the first's less the second's{share}; overall, a mean.",
        f"Tests are paired by seed, with Holm's correction. equivalent: {wording.margin(criterion)}.",
    ]
    if each["seeds_needed"].notna().any():
        terms.append("~N seeds: undecided, and about so many should decide it.")
    if each["untested"].any():
        terms.append("untested: one trial, or copies of it, allows no test.")
    yield text(" ".join(terms), "dim")


def _headline(frame: pd.DataFrame, tolerance: float) -> str:
    outcome = "passed" if frame["passed"].all() else "failed"
    allowed = f" Errors may rise by {100 * tolerance:,g}%." if frame["baseline"].notna().any() else ""
    return f"Gate {outcome}. Of {counted(len(frame), 'result')}: {_tally(frame['verdict'])}.{allowed}"


def _reasons(frame: pd.DataFrame) -> list[str]:
    seen = set(frame["verdict"])
    return [f"{verdict}: {reason}" for verdict, reason in _REASONS.items() if verdict in seen]


def _evidence(row: Any) -> str:
    if row.verdict == "over max ratio":
        return f"ratio {figure(row.ratio)}"
    if row.verdict in ("failed", "stale", "missing", "nothing to compare"):
        return ""
    return f"{figure(row.baseline)} → {figure(row.error)} {percent(row.change)}"


def gate(frame: pd.DataFrame, tolerance: float, full: bool) -> Iterator[RenderableType]:
    notable = frame[~frame["passed"] | frame["verdict"].isin(["undecided", "improved"])]
    most = len(notable) if full else MOST_LINES
    for learner, group in notable[:most].groupby("learner", sort=False):
        rows: list[list[str | Text]] = [
            [row.scenario, _evidence(row), text(row.verdict, _STYLES.get(row.verdict, "red"))]
            for row in each_row(group)
        ]
        yield text(learner, "bold")
        yield table(["<scenario", "error", "verdict"], rows, gap=1)
        for detail, count in group["detail"][group["detail"] != ""].value_counts().items():
            yield text(f"On {counted(count, 'scenario')}, {detail}.")
        yield ""
    yield from rest(len(notable), most, "result")
    yield from (text(line, "dim") for line in _reasons(frame))
    yield text(_headline(frame, tolerance), "bold green" if frame["passed"].all() else "bold red")


def gate_summary(frame: pd.DataFrame, tolerance: float) -> str:
    """Markdown: the rows to blame, or if there are none, the rows that changed most."""
    rows = frame if frame["passed"].all() else frame[~frame["passed"]]
    shown = rows.sort_values("change", key=abs, ascending=False, kind="stable")[:MOST_SUMMARY]
    shown = shown[["learner", "scenario", "verdict", "baseline", "error", "change", "ratio", "detail"]]
    shown = shown.assign(
        change=shown["change"].map(lambda share: Number(percent(share)), "ignore"),
        detail=shown["detail"].mask(shown["detail"] == ""),
    )
    notes = _reasons(frame)
    if len(rows) > len(shown):
        notes.insert(0, f"And {counted(len(rows) - len(shown), 'more result')}.")
    listed = "".join(f"\n- {line}" for line in notes)
    return f"### {_headline(frame, tolerance)}\n\n{as_markdown(shown.dropna(axis=1, how='all'))}{listed}\n"
