"""The report's figures of who is ahead: a heat map by scenario, and the critical-difference diagram."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from drifbench.analysis.criterion import Criterion
from drifbench.analysis.streams import AcrossStreams
from drifbench.render import wording
from drifbench.render.canvas import CHARACTER, INK, MUTED, Look, Looks, plain
from drifbench.render.text import figure
from drifbench.render.wording import each_row

_HEAT = LinearSegmentedColormap.from_list("heat", ["#79b0d8", "#f6f6f4", "#ee9260"])
_ROW = 0.23  # inches, as all lengths here


def _shaded(rows: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """Adds each row's `words`, its `shade` from 0 (good) to 1, and the `label` of its scenario."""
    rated = rows["rate"].notna() & criterion.has_rates
    losses = criterion.loss(rows["value"]).where(rows["sound"])
    least, most = (losses.groupby(rows["scenario"]).transform(end) for end in ("min", "max"))
    from_best_to_worst = (losses - least) / (most - least)
    by_ratio = (1 + np.log10(rows["ratio"].where(rows["sound"]).clip(0.1, 10))) / 2
    places = {name: wording.decimals(own["value"], criterion) for name, own in rows.groupby("scenario")}
    words = [
        wording.absence(row)
        or (figure(row.ratio, 2) if has_rate else wording.fixed(row.value, places[row.scenario]))
        for row, has_rate in zip(each_row(rows), rated, strict=True)
    ]
    labels = rows["scenario_title"].map(lambda title: plain(title, 56))
    if rated.any():
        labels = labels.where(rated, labels + f": {criterion.name}")
    shade = by_ratio.where(rated, from_best_to_worst if criterion.better else np.nan)
    return rows.assign(words=words, shade=shade, label=labels, rated=rated)


def heat_map(rows: pd.DataFrame, looks: Looks, criterion: Criterion) -> Figure:
    """By scenario and learner: the ratio, or where there is no rate, the figure itself."""
    rows, present = _shaded(rows, criterion), set(rows["learner"])
    learners = [name for name in looks if name in present]
    ys, _ = pd.factorize(rows["scenario"])
    xs = pd.Index(learners).get_indexer(pd.Index(rows["learner"]))
    names = list(rows.drop_duplicates("scenario")["label"])
    heads = [plain(looks[name].title, 44) for name in learners]
    shades = np.full((len(names), len(learners)), np.nan)
    shades[ys, xs] = rows["shade"]

    left, head = (max(map(len, texts)) * CHARACTER for texts in (names, heads))
    narrowest = max(0.34, 0.06 * rows["words"].str.len().max())
    column = float(np.clip(6.2 / len(learners), narrowest, 1.3))
    flat = head < column
    top, right = (0.45, 0.1) if flat else (0.45 + 0.66 * head, 0.75 * head)
    left, inner_width, inner_height = left + 0.2, column * len(learners), _ROW * len(names)
    width, height = left + inner_width + right, top + inner_height + 0.05
    drawn = Figure((width, height))
    axes = drawn.add_axes((left / width, 0.05 / height, inner_width / width, inner_height / height))

    axes.pcolormesh(shades, cmap=_HEAT, vmin=0, vmax=1, edgecolor="white", linewidth=1)
    for y, x, row in zip(ys, xs, each_row(rows), strict=True):
        font = {"size": 8.5 if column > 0.6 else 7, "weight": "bold" if wording.leads(row) else "normal"}
        axes.text(x + 0.5, y + 0.54, row.words, font, ha="center", va="center")
    axes.set_yticks(np.arange(len(names)) + 0.5, names, color=INK)
    slant: dict[str, Any] = {} if flat else {"rotation": 40, "ha": "left", "rotation_mode": "anchor"}
    axes.tick_params(labeltop=True, labelbottom=False)
    axes.tick_params("x", pad=15)
    axes.set_xticks(np.arange(len(heads)) + 0.5, heads, color=INK, **slant)
    for place, look in enumerate(looks[name] for name in learners):
        axes.plot(place + 0.5, -0.5, clip_on=False, markersize=5, color=look.color, marker=look.marker)
    shown = "ratio" if rows["rated"].any() else criterion.name
    axes.text(-0.05 / column, -0.5, shown, color=MUTED, ha="right", va="center")
    axes.set(xlim=(0, len(heads)), ylim=(len(names), 0), frame_on=False)
    axes.grid(False)
    return drawn


def critical_differences(streams: AcrossStreams, looks: list[Look], measure: str) -> Figure:
    """The learners along an axis of mean rank. A bar joins those that Wilcoxon-Holm does not tell apart.

    `looks` has one for each column of the streams' table.
    """
    count, ranks = streams.learners, streams.mean_rank.to_numpy()
    order, bars, on_left = ranks.argsort(kind="stable"), streams.alike(), math.ceil(streams.learners / 2)
    labels = [f"{plain(looks[place].title, 44)} ({ranks[place]:.2f})" for place in order]
    sides = [max(map(len, half)) * CHARACTER + 0.35 for half in (labels[:on_left], labels[on_left:])]
    inner_width, bar_gap, above, below = 3.6, 0.09, 0.55, 0.6
    first_name = 0.25 + bar_gap * len(bars)
    depth = first_name + _ROW * (on_left - 1)
    width, height = sides[0] + inner_width + sides[1], above + depth + below
    drawn = Figure((width, height))
    axes = drawn.add_axes((sides[0] / width, below / height, inner_width / width, depth / height))

    overhang = 0.2 / inner_width * (count - 1)
    for place, (learner, label) in enumerate(zip(order, labels, strict=True)):
        look, rank, left = looks[learner], ranks[learner], place < on_left
        y = first_name + _ROW * (place if left else count - 1 - place)
        end = 1 - overhang if left else count + overhang
        axes.plot(
            [rank, rank, end], [0, y, y], color=look.color, marker=look.marker, markevery=[0], clip_on=False
        )
        axes.text(end, y, f" {label} ", ha="right" if left else "left", va="center")
    for number, bar in enumerate(bars):
        members, y = ranks[order[bar]], 0.14 + bar_gap * number
        if bar[-1] - bar[0] < len(bar):
            ends = members[[0, -1]] + np.array([-0.15, 0.15]) * overhang
            axes.plot(ends, [y, y], color=INK, linewidth=3, clip_on=False, zorder=4)
        else:  # it passes over some that do differ, so dots mark those that it joins
            axes.plot(members, [y] * len(bar), "o-", color=INK, linewidth=0.7, markersize=3.5, zorder=4)

    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[], xticks=range(1, count + 1, count // 15 + 1))
    axes.tick_params("x", top=True, labeltop=True, labelbottom=False, length=3, pad=4, bottom=False)
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, color=MUTED)
    axes.grid(False)
    axes.set_xlabel(f"mean rank by {measure}, over {streams.streams} streams")
    axes.xaxis.set_label_position("top")
    key = " A black line joins learners that are not told apart." if bars else ""
    if any(bar[-1] - bar[0] >= len(bar) for bar in bars):
        key += " A thin one joins only its first dot to each of the others."
    note = plain(wording.tests_across(streams) + key, int(width / CHARACTER), lines=4)
    drawn.text(0.5, 0.06 / height, note, color=MUTED, size=7, ha="center")
    return drawn
