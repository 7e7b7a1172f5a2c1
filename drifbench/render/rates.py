"""Fitted exponents in a terminal."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import pandas as pd
from rich.console import RenderableType
from rich.text import Text

from drifbench.analysis.flags import seen
from drifbench.analysis.rates import LEAST_POINTS, SATURATED
from drifbench.errors import counted
from drifbench.render.terminal import rest, table, text
from drifbench.render.text import figure

MOST_FAMILIES, MOST_LEARNERS = 24, 12
_FLAGS = {
    "too few points": f"a fit needs {LEAST_POINTS} scenarios.",
    "saturated": f"an error is over {SATURATED}, where it stops following the drift.",
    "short horizon": "a scenario has only a few windows or periods. Raise --steps.",
    "mixed horizons": "the scenarios differ in steps, which bends the fit. Give one --steps.",
    "zero errors": "a mean error is 0 or less, and has no logarithm. Raise --steps or --seeds.",
    "failed": "a trial failed.",
    "stale": "a scenario was played by older code. Run it again.",
    "missing": "a scenario has no trial yet. Run the same command to add them.",
}


def caption(against: str) -> str:
    return (
        f"Error grows as {against} to the exponent, with a 95% interval over seeds. "
        "ratio: error ÷ optimal rate, at its worst."
    )


def _is_open(fit: Any) -> bool:
    """Under an average budget, only a lower bound on the optimal exponent is known."""
    return bool(fit.budget == "average" and fit.optimal == 1 / 2)


def expected(fit: Any) -> str:
    return "1/3 to 1/2" if _is_open(fit) else str(Fraction(fit.optimal).limit_denominator(12))


def show(fits: pd.DataFrame, against: str, full: bool = False) -> Iterator[RenderableType]:
    swept = fits[fits.groupby("family_number")["points"].transform("max") > 1]
    if swept.empty:
        sweep = "d=[2, 4, 8]" if against == "d" else "delta=[1e-3, 3e-4, 1e-4]"
        yield text(f"Too few points: no two scenarios differ only in {against}. Sweep it, as in")
        yield text(f"  drifbench run -a 'random-drift({sweep})'")
        return
    families = swept["family_number"].unique()
    most_families, most = (len(swept), len(swept)) if full else (MOST_FAMILIES, MOST_LEARNERS)
    shown = swept[swept["family_number"].isin(families[:most_families])]
    rows: list[list[str | Text]] = []
    for _, group in shown.sort_values("worst_ratio").groupby("family_number"):
        first = group.iloc[0]
        limit = text(f"limit {figure(first.floor_ratio)}" if first.floor_ratio > 0 else "", "dim")
        if rows:
            rows.append([""])
        rows.append([text(first.family, "bold"), text(expected(first), "bold"), "", limit])
        rows += map(_row, group[:most].itertuples())
        rows += [[line] for line in rest(len(group), most, "learner")]
    yield table(["<sweep, then its learners", "exponent", "<", "ratio"], rows, gap=1)
    yield from rest(len(families), most_families, "sweep")
    yield ""
    alone = fits["family_number"].nunique() - len(families)
    yield from (text(line, "dim") for line in _legend(shown, against, alone))


def _row(fit: Any) -> list[str | Text]:
    name, ratio = text(f"  {fit.title}"), figure(fit.worst_ratio)
    if fit.flags:
        flags = ",\n".join(flag for flag in _FLAGS if flag in fit.flags)
        return [name, text("none", "yellow"), text(flags, "yellow"), ratio]
    half = f"± {fit.high - fit.exponent:.3f}" if pd.notna(fit.high) else ""
    return [name, f"{fit.exponent:z.3f}", half, ratio]


def _legend(fits: pd.DataFrame, against: str, alone: int) -> Iterator[str]:
    yield caption(against)
    yield "A sweep's own line has the exponent to expect, and the limit that no learner beats."
    if any(map(_is_open, fits.itertuples())):
        yield "1/3 to 1/2: under an average budget, the optimal exponent is an open question."
    flags = seen(fits)
    yield from (f"{flag}: {line}" for flag, line in _FLAGS.items() if flag in flags)
    if alone:
        yield f"Left out: {counted(alone, 'scenario')} with no other that differs only in {against}."
