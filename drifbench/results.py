"""Stored results, as `drifbench.run` and `drifbench.load` return them."""

import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.console import Console, ConsoleOptions, RenderableType

from drifbench.analysis import compare, gate, leaderboard, rates
from drifbench.analysis.selection import Shelf, name_of, only, select
from drifbench.analysis.view import View
from drifbench.errors import InputError
from drifbench.plan.spec import PREVIOUS
from drifbench.render.leaderboard import show
from drifbench.store import baseline as baselines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from drifbench.render.report import Report

Place = str | PathLike[str]


class Results:
    """The current rows of some results folders. It prints and displays as a leaderboard."""

    def __init__(self, view: View, run_failed: bool = False) -> None:
        self.view = view
        self.run_failed = run_failed
        """Whether a trial failed in the run that returned this."""

    @classmethod
    def of_run(cls, folder: Path, run_id: str, failed: bool) -> "Results":
        shelf = Shelf([folder], run_id)
        return cls(View(shelf, select(shelf, [run_id])), failed)

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial, with a column for each parameter."""
        return self.view.trials

    def leaderboard(self, overall: bool = False, wide: bool = False) -> pd.DataFrame:
        """A row for each learner on each scenario, or with `overall` for each learner.

        With `wide`, a row for each learner and a column of errors for each scenario; NaN if failed or stale.
        """
        if overall and wide:
            raise InputError("A leaderboard is overall or wide, not both. Choose one.")
        if overall:
            return self.overall.copy()
        if wide:
            errors = self.board["error"].where(leaderboard.sound(self.board))
            return leaderboard.wide(self.board, self.overall, errors).reset_index(allow_duplicates=True)
        return leaderboard.in_order(self.board)[leaderboard.COLUMNS.split()]

    def rates(self, against: str = "drift") -> pd.DataFrame:
        """Each learner's exponent of error against "drift" or "d", in each family; NaN if it is flagged."""
        return self.fits(against)[rates.COLUMNS.split()]

    def compare(self, first: object, second: object) -> pd.DataFrame:
        """The first learner's error less the second's, with a verdict: by scenario, and last "overall".

        "NAME@previous" is a learner before its last edit.
        """
        view, names = self.view, (name_of(first), name_of(second))
        if any(name.endswith(PREVIOUS) and name not in view.selection.filters["learner"] for name in names):
            scenarios = view.selection.filters["scenario"]
            view = View(view.shelf, select(view.shelf, view.selection.latest, names, scenarios))
        return compare.compare(view, *(only(view.selection.learners, name) for name in names))

    def gate(
        self,
        baseline: Place | None = None,
        *,
        tolerance: float = gate.TOLERANCE,
        max_ratio: float | None = None,
        save_baseline: Place | None = None,
    ) -> pd.DataFrame:
        """A verdict for each learner on each scenario. The gate passes if the column `passed` is all true.

        Args:
            baseline: a file from `save_baseline`, against which no error may have risen.
            tolerance: the share by which an error may rise.
            max_ratio: the ratio that no learner may exceed.
            save_baseline: a file to write, if the gate passes.
        """
        if baseline is None and max_ratio is None and save_baseline is None:
            raise InputError("There is nothing to compare. Give --baseline, --max-ratio or --save-baseline.")
        for name, value in (("tolerance", tolerance), ("max-ratio", max_ratio)):
            if value is not None and not 0 <= value < float("inf"):
                raise InputError(f"--{name} is a number from 0 on, such as 0.1 or 2, not {value}.")
        before = None if baseline is None else baselines.read(Path(baseline).expanduser())
        table = gate.judge(self.view, self.board, before, tolerance, max_ratio)
        if save_baseline is not None and table["passed"].all():
            baselines.save(gate.snapshot(self.view, self.board), Path(save_baseline).expanduser())
        return table

    def figures(self) -> dict[str, "Figure"]:
        """The report's Matplotlib figures, by name."""
        return self._report().figures

    def report(self, out: Place = "report.html", figures: Place | None = None) -> Path:
        """Writes one HTML file that needs no network, and PDF, SVG and PNG files into `figures`."""
        path = Path(out).expanduser()
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, but {path} is not. End its name with .html.")
        self._report().write(path, None if figures is None else Path(figures).expanduser())
        return path

    def _report(self) -> "Report":
        # Here, because Matplotlib is slow to import.
        from drifbench.render.report import Report
        from drifbench.sketch import sketch

        return Report(self.view, self.board, self.overall, sketch)

    def fits(self, against: str) -> pd.DataFrame:
        return rates.fit(rates.points(self.view, self.board, against))

    @cached_property
    def board(self) -> pd.DataFrame:
        return leaderboard.by_cell(self.view)

    @cached_property
    def overall(self) -> pd.DataFrame:
        return leaderboard.overall(self.view, self.board)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        return show(leaderboard.in_order(self.board), self.overall, options.max_width)

    def _printed(self) -> Console:
        console = Console(file=io.StringIO(), width=100, force_jupyter=False, markup=False, record=True)
        console.print(self)
        return console

    def __repr__(self) -> str:
        return "\n".join(line.rstrip() for line in self._printed().export_text().splitlines())

    def _repr_html_(self) -> str:
        return self._printed().export_html(inline_styles=True, code_format="<pre>{code}</pre>")


def _listed(given: Any) -> list[Any]:
    return list(given) if type(given) in (list, tuple) or isinstance(given, Iterator) else [given]


def load(
    *folders: Place | Iterable[Place], all: bool = False, learners: object = (), adversaries: object = ()
) -> Results:
    """The results in some folders, by default "results": the scenarios of each one's latest run."""
    shelf = Shelf([Path(path).expanduser() for given in folders or ["results"] for path in _listed(given)])
    shelf.store.refuse_empty()
    names = (list(map(name_of, _listed(given))) for given in (learners, adversaries))
    return Results(View(shelf, select(shelf, None if all else shelf.latest, *names)))
