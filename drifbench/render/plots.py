"""The report's figures of rates, speeds and adversaries. render/report.py chooses what each is given."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drifbench.render import canvas
from drifbench.render.canvas import INK, MOST_NAMED, Cast, Entries, Grid, Looks, plain
from drifbench.render.rates import expected
from drifbench.render.wording import each_row

if TYPE_CHECKING:
    from drifbench.sketch import Sketch

MOST_POINTS = 16  # on one line


def rates(points: pd.DataFrame, fits: pd.DataFrame, looks: Looks, against: str) -> Figure:
    """Error against drift or d. Each family's panel has its own legend, which gives the exponents."""
    groups = [group.sort_values("x") for _, group in points.groupby("family", sort=False)]
    learners = min(max(group["learner"].nunique() for group in groups), MOST_NAMED + 1)
    yardsticks = 2 if points["floor"].notna().any() else 1
    grid = Grid(len(groups), height=2.0, lines_below=learners + yardsticks)
    for axes, group in zip(grid.panels, groups, strict=True):
        first = group.iloc[0]
        axes.set(xscale="log", yscale="log")
        fitted = fits[fits["family"] == first["family"]].set_index("learner")
        entries = _fitted_lines(axes, group, fitted, Cast(group["learner"], looks))
        each = group.drop_duplicates("scenario_number")
        (line,) = axes.plot(each["x"], each["rate"], "--", color=INK, linewidth=1)
        entries.append((line, f"optimal rate; expect {expected(first)}"))
        if (each["floor"] > 0).any():
            (line,) = axes.plot(each["x"], each["floor"], ":", color=INK)
            entries.append((line, "no learner does better"))
        canvas.title(axes, first["family"])
        drift = "drift γ" if first["setting"] == "agnostic" else "drift 2γ + δ"
        canvas.finish(axes, "d" if against == "d" else drift, "error")
        canvas.legend_below(axes, entries)
    return grid.figure


def _fitted_lines(axes: Axes, points: pd.DataFrame, fits: pd.DataFrame, cast: Cast) -> Entries:
    entries = Entries()
    for name in cast.drawn:
        own = points[(points["learner"] == name) & points["sound"] & (points["error"] > 0)]
        own = own.iloc[np.linspace(0, len(own) - 1, min(len(own), MOST_POINTS)).astype(np.int64)]
        (line,) = axes.plot(own["x"], own["error"], **cast.style(name))
        if name in cast.named:
            low = own["low"].clip(lower=own["error"] / 10)
            axes.fill_between(own["x"], low, own["high"], color=line.get_color(), alpha=0.2, linewidth=0)
            flags = fits["flags"][name]
            slope = min(flags) if flags else f"exponent {fits['exponent'][name]:z.2f}"
            entries.append((line, f"{plain(cast.looks[name].title, 48 - len(slope))}: {slope}"))
    return entries + cast.others()


def speed(table: pd.DataFrame, looks: Looks, measure: str) -> Figure:
    """The measure against speed, with a panel for each group of scenarios."""
    groups, cast = dict(iter(table.groupby("group", sort=False))), Cast(table["learner"], looks)
    dots: dict[str, Any] = {"markersize": 7, "linestyle": ""}
    grid = Grid(len(groups), height=2.4, legend=cast.entries(**dots))
    values = table["value"]
    scale = "log" if values.min() > 0 and values.max() > 5 * values.min() else "linear"
    for axes, (name, group) in zip(grid.panels, groups.items(), strict=True):
        axes.set(xscale="log", yscale=scale)
        for row in each_row(group[group["learner"].isin(cast.drawn)]):
            style = cast.style(row.learner)
            style["marker"] = style["marker"] or "o"
            axes.plot([row.speed], [row.value], **style, **dots)
        axes.margins(0.12)
        canvas.title(axes, name)
        canvas.finish(axes, "steps a second", f"mean {measure}")
    return grid.figure


def adversary(sketch: "Sketch", name: str) -> Figure:
    """The target and the labelled points over time."""
    grid = Grid(1, height=1.9)
    (axes,) = grid.panels
    # Neither colour is a learner's. Where points coincide, a label's own side keeps both in sight.
    for label, colour, side in ((False, "#bcc3cb", -0.1), (True, "#4b5663", 0.1)):
        own = sketch.labels == label
        places = sketch.places[own] + (side if sketch.discrete else 0)
        axes.plot(sketch.steps[own], places, ".", color=colour, markersize=5, mew=0, rasterized=True)
    axes.plot(sketch.target_steps, sketch.target, color=INK, linewidth=1.3)
    axes.grid(False)
    axes.margins(x=0)
    canvas.title(axes, name)
    canvas.finish(axes, "step", sketch.axis)
    if sketch.discrete:
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return grid.figure
