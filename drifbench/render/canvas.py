"""What every figure shares: the style, the learners' colours, grids of panels, and saving."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from drifbench.errors import counted
from drifbench.plan.spec import literal
from drifbench.render.text import printable

# From Okabe and Ito, and from Paul Tol, for colour-blind readers. With 7 markers, 56 learners all differ.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255"]
MARKERS = "os^Dv<P"
INK, MUTED, FAINT = "#1f2933", "#66727f", "#d5dae0"
MOST_NAMED, MOST_LINES = len(COLOURS), 60
CHARACTER = 0.068  # inches

_STYLE: dict[str, Any] = {
    "font.size": 8.5,
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": MUTED,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eef0f3",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.labelspacing": 0.3,
    "svg.hashsalt": "drifbench",
    "pdf.fonttype": 42,  # publishers refuse Type 3
}
_LEGEND_LINE = 0.148  # inches


class Look(NamedTuple):
    """How a learner appears, the same in every figure."""

    title: str
    color: str
    marker: str


Looks = dict[str, Look]  # by the learner's name, the best first
Entries = list[tuple[Artist, str]]  # of a legend


def looks(titles: Mapping[str, str]) -> Looks:
    return {
        name: Look(title, COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)])
        for place, (name, title) in enumerate(titles.items())
    }


class Cast:
    """The learners of a panel or a figure. The best few are named and coloured, and the rest are grey."""

    def __init__(self, names: Iterable[str], looks: Looks) -> None:
        present = set(names)
        self.looks = looks
        self.drawn = [name for name in looks if name in present][:MOST_LINES]
        self.named = self.drawn[:MOST_NAMED]

    def style(self, name: str) -> dict[str, Any]:
        order = {"zorder": 3 - self.drawn.index(name) / MOST_LINES}
        if name not in self.named:
            return {"color": FAINT, "marker": "", "linewidth": 0.8} | order
        return {"color": self.looks[name].color, "marker": self.looks[name].marker} | order

    def entries(self, **style: Any) -> Entries:
        named = [
            (Line2D([], [], **self.style(name) | style), plain(self.looks[name].title)) for name in self.named
        ]
        return [*named, *self.others()]

    def others(self) -> Entries:
        more = len(self.drawn) - len(self.named)
        return [(Line2D([], [], color=FAINT), counted(more, "other learner"))] if more else []


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page shows such a name in its tables
        yield


def plain(text: object, width: int = 60, lines: int = 1) -> str:
    """Users' text, cut in the middle to fit, and not to be read as mathematics."""
    words, room = printable(text), width * lines - 8 * (lines - 1)
    if len(words) > room:
        words = f"{words[: room // 2 - 1]}…{words[-room // 2 :]}"
    return textwrap.fill(words, width, break_on_hyphens=False).replace("$", r"\$")


class Grid:
    """Panels placed by hand, since automatic layout takes seconds. All lengths are in inches.

    `legend` is shared, and stands above them. `lines_below` is room under each for a legend of its own.
    """

    LEFT, RIGHT, ABOVE, BELOW = 0.68, 0.2, 0.45, 0.55  # around each panel

    def __init__(
        self, count: int, height: float, legend: Entries | None = None, lines_below: int = 0
    ) -> None:
        across = 2 if count == 4 else min(count, 3)
        width, below = 2.9 if across > 2 else 4.4, self.BELOW + lines_below * _LEGEND_LINE
        column_width, row_height = self.LEFT + width + self.RIGHT, self.ABOVE + height + below
        whole_width, panels_height = across * column_width, math.ceil(count / across) * row_height

        entries = legend or []
        entry_width = max((len(label) for _, label in entries), default=0) * CHARACTER + 0.55
        columns = max(min(int((whole_width - self.LEFT) / entry_width), len(entries)), 1)
        legend_height = math.ceil(len(entries) / columns) * _LEGEND_LINE + (0.1 if entries else 0)
        whole_height = panels_height + legend_height

        self.figure = Figure((whole_width, whole_height))
        self.panels: list[Axes] = []
        for place in range(count):
            row, column = divmod(place, across)
            left = column * column_width + self.LEFT
            bottom = panels_height - (row + 1) * row_height + below
            box = left / whole_width, bottom / whole_height, width / whole_width, height / whole_height
            self.panels.append(self.figure.add_axes(box))
        if entries:
            _legend(self.figure, entries, (self.LEFT / whole_width, 1 - 0.08 / whole_height), columns)


def title(axes: Axes, text: object) -> None:
    axes.set_title(plain(text, int(axes.bbox.width / axes.figure.dpi * 13.5), lines=2))


def legend_below(axes: Axes, entries: Entries) -> None:
    _legend(axes, entries, (0, -0.45 * axes.figure.dpi / axes.bbox.height), columns=1)


def _legend(owner: Axes | Figure, entries: Entries, corner: tuple[float, float], columns: int) -> None:
    """Labels are set afterwards, since Matplotlib drops any that starts with _."""
    handles = [handle for handle, _ in entries]
    placed: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": corner,
        "borderpad": 0,
        "borderaxespad": 0,
    }
    made = owner.legend(handles, ["."] * len(handles), ncols=columns, **placed)
    for text, (_, label) in zip(made.get_texts(), entries, strict=True):
        text.set_text(label)


def _number(value: float, _: object = None) -> str:
    if abs(value) >= 1000:
        power = min(int(math.log10(abs(value))) // 3, 3)
        return f"{value / 1000**power:g}{' kMG'[power]}"
    return literal(float(f"{value:.3g}")) if 0 < abs(value) < 0.01 else f"{value:g}"


def ticks(axis: Axis) -> None:
    """Plain numbers, to suit the range that has been drawn."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() != "log" or high < 4 * low:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
    else:
        steps = (1, 2, 5) if high < 15 * low else (1, 3) if high < 500 * low else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}" if 0.01 <= high < 1000 else FuncFormatter(_number))


def finish(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    ticks(axes.xaxis)
    ticks(axes.yaxis)


def rendered(figure: Figure, kind: str, live_text: bool = False) -> bytes:
    """The figure as a file. `live_text` leaves an SVG's text to the browser's fonts."""
    dated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that equal figures are equal files
    file = io.BytesIO()
    with styled(), matplotlib.rc_context({"svg.fonttype": "none" if live_text else "path"}):
        figure.savefig(file, format=kind, dpi=200, metadata=dated.get(kind))
    return file.getvalue()
