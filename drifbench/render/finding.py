"""The table of `attack` or `tune`, for a terminal."""

import shlex
from collections.abc import Iterator

import pandas as pd
from rich.console import RenderableType
from rich.segment import Segment, Segments

from drifbench.render.terminal import table, text
from drifbench.render.text import figure, printable

ROLES = {
    "found": "found by the search",
    "standard": "worst on standard",
    "tuned": "tuned",
    "default": "default",
}
CAVEATS = {
    "short": "short: too few steps for this drift, so the start weighs too much. Raise --steps.",
    "half seen": "half seen: recorded data is the same on every seed. The search saw only its first half, "
    "but the figures cover all of it.",
}


def _measure(frame: pd.DataFrame) -> str:
    return "ratio" if frame["ratio"].notna().iloc[0] else "error"


def _table(frame: pd.DataFrame, title: str) -> Iterator[RenderableType]:
    measures = ["error", "ratio"] if frame["ratio"].notna().any() else ["error"]
    rows = []
    for row in frame.to_dict("records"):
        interval = "" if pd.isna(row["low"]) else f"{figure(row['low'])} to {figure(row['high'])}"
        if interval and pd.isna(row["ratio"]) and "ratio" in measures:
            interval = f"error {interval}"
        figures = [figure(row[measure]) for measure in measures]
        rows.append([ROLES[row["role"]], *figures, interval, f"{row['seeds']:,}", row["flag"]])
    yield table([f"<{title}", *measures, "95% interval", "seeds", "<"], rows)
    for flag in frame["flag"].unique():
        if flag in CAVEATS:
            yield text(CAVEATS[flag], "yellow")


def show_attack(frame: pd.DataFrame, learner: str, options: list[str]) -> Iterator[RenderableType]:
    """`options` are those that `run` needs in order to repeat the finding."""
    found, *others = frame.to_dict("records")
    measure = _measure(frame)
    yield text(f"The worst {measure} of {learner} is at least {figure(found[measure])}, on", "bold")
    yield unbroken(found["spec"])
    yield text(f"{found['description']}\n")
    yield from _table(frame, "scenario")
    for row in others:
        higher = ", which is higher than what the search found," if row["ratio"] > found["ratio"] else ""
        yield text(f"The worst on standard{higher} is {row['spec']}.")
    yield text("\nThese trials were played afresh, after the search. To repeat the first row:", "dim")
    yield unbroken(shlex.join(["drifbench", "run", "--only", "-l", learner, "-a", found["spec"], *options]))


def show_tuning(frame: pd.DataFrame) -> Iterator[RenderableType]:
    rows = frame.to_dict("records")
    yield text("The best setting found is", "bold")
    yield unbroken(rows[0]["spec"])
    for row in rows[1:]:
        yield text("and the default is")
        yield unbroken(row["spec"])
    yield text("")
    yield from _table(frame, "setting")
    if _measure(frame) == "ratio":
        for row in rows:
            if row["scenario"]:
                yield text(f"The {row['role']} setting does worst on {row['scenario']}.")
    elif not rows[0]["scenario"] and rows[0]["seeds"]:
        yield text("The error is the mean over the scenarios.")
    yield text("\nThese were played after the choice, and are now rows of `drifbench leaderboard`.", "dim")


def unbroken(words: str) -> RenderableType:
    """A line that is left to the terminal to wrap, so that it can be copied whole."""
    return Segments([Segment(f"  {printable(words)}\n")])


def show_space(frame: pd.DataFrame) -> Iterator[RenderableType]:
    yield table(["<parameter", "<values"], frame.to_numpy().tolist())
