"""The report's figures over time. The panels of one figure share a legend and a kind of axis."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from drifbench.model.types import Floats
from drifbench.render import canvas
from drifbench.render.canvas import INK, MUTED, Cast, Grid, Looks

LEAST_MISTAKES = 400  # in a bin of a curve, over all seeds, or its neighbours are merged with it
LEAST_BINS, MOST_BINS = 20, 100
MOST_CHANGES = 40  # more would hide the curves
_BAYES: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1, "zorder": 4}
_CHANGE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 0.9, "zorder": 1}


class Timeline(NamedTuple):
    """One scenario's panel. Its curves are means over seeds, in equal bins of `span` steps."""

    title: str
    span: float
    errors: dict[str, Floats]  # by learner, beyond the Bayes rule's where that is known
    played: float  # the steps behind a typical curve, over all its seeds
    bayes: Floats | None = None  # the Bayes rule's own error, if it is known
    changes: Sequence[int] = ()

    def binned(self, curve: Floats, level: float) -> "pd.Series[float]":
        """By step, in bins that hold enough mistakes at this level of error."""
        bins = int(np.clip(level * self.played / LEAST_MISTAKES, LEAST_BINS, MOST_BINS))
        steps = (np.arange(len(curve)) + 0.5) / len(curve) * self.span
        table = pd.DataFrame({"step": steps, "value": curve}).dropna()
        return table.groupby(table.index // max(len(curve) // bins, 1)).mean().set_index("step")["value"]


def _levels(curves: Iterable[Floats]) -> Floats:
    return np.array([np.nanmean(curve) for curve in curves])


def _cast(timelines: Sequence[Timeline], looks: Looks) -> Cast:
    return Cast((name for timeline in timelines for name in timeline.errors), looks)


def _draw(axes: Axes, curves: dict[str, "pd.Series[float]"], cast: Cast) -> None:
    for place, name in enumerate(cast.drawn):
        if name in curves:
            # Staggered, so that markers hide neither one another nor the same dip of every curve.
            every = len(curves[name]) // 4 + 1
            first = every * (place + 1) // (len(cast.named) + 1) % every
            axes.plot(curves[name], markevery=(first, every), **cast.style(name))


def errors(timelines: Sequence[Timeline], looks: Looks, axis: str) -> Figure:
    cast = _cast(timelines, looks)
    grid = Grid(len(timelines), height=1.7, legend=cast.entries())
    levels = [_levels(timeline.errors.values()) for timeline in timelines]
    logarithmic = all(own.min() > 0 for own in levels) and any(own.max() > 5 * own.min() for own in levels)
    for axes, timeline, own in zip(grid.panels, timelines, levels, strict=True):
        level = float(np.median(own))
        _draw(axes, {name: timeline.binned(curve, level) for name, curve in timeline.errors.items()}, cast)
        if logarithmic:
            axes.set_yscale("log", nonpositive="clip")
            axes.set_ylim(bottom=max(axes.get_ylim()[0], own.min() / 30))
        elif axes.dataLim.ymin >= 0:
            axes.set_ylim(0, 1.1 * axes.dataLim.ymax or 1)
        _finish(axes, timeline, axis, "error")
    return grid.figure


def accuracies(timelines: Sequence[Timeline], looks: Looks) -> Figure:
    cast = _cast(timelines, looks)
    legend = cast.entries()
    if any(timeline.bayes is not None for timeline in timelines):
        legend.append((Line2D([], [], **_BAYES), "Bayes rule"))
    if any(0 < len(timeline.changes) <= MOST_CHANGES for timeline in timelines):
        legend.append((Line2D([], [], **_CHANGE), "change of concept"))
    grid = Grid(len(timelines), height=1.7, legend=legend)
    for axes, timeline in zip(grid.panels, timelines, strict=True):
        bayes = 0 if timeline.bayes is None else timeline.bayes
        mistakes = {name: curve + bayes for name, curve in timeline.errors.items()}
        level = float(_levels(mistakes.values()).min())
        _draw(axes, {name: 1 - timeline.binned(curve, level) for name, curve in mistakes.items()}, cast)
        if timeline.bayes is not None:
            axes.plot(1 - timeline.binned(timeline.bayes, level), **_BAYES)
        for step in timeline.changes if len(timeline.changes) <= MOST_CHANGES else ():
            axes.axvline(step, **_CHANGE)
        axes.grid(False, axis="x")  # its lines would pass for changes
        _finish(axes, timeline, "step", "accuracy")
    return grid.figure


def _finish(axes: Axes, timeline: Timeline, x: str, y: str) -> None:
    axes.set_xlim(0, timeline.span)
    canvas.title(axes, timeline.title)
    canvas.finish(axes, x, y)
