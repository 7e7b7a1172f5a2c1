"""Stored results, as `drifbench.run` and `drifbench.load` return them."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.console import Console, ConsoleOptions, RenderableType

from drifbench.analysis import gate, rates
from drifbench.analysis.compare import Comparison, compare
from drifbench.analysis.leaderboard import OVERALL, Board
from drifbench.analysis.names import name_of, only
from drifbench.analysis.selection import Request
from drifbench.analysis.view import View
from drifbench.errors import InputError
from drifbench.plan.spec import PREVIOUS
from drifbench.plan.suite import seed_range
from drifbench.render.leaderboard import show
from drifbench.store import baseline as baselines
from drifbench.store.files import local_path
from drifbench.store.reader import ResultStore

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from drifbench.render.report import Report

Place = str | PathLike[str]


class Results:
    """The current rows of some results folders. It prints and displays as a leaderboard.

    Wherever a method takes `measure`, that is a name such as "accuracy" or "kappa".
    """

    def __init__(self, view: View, run_failed: bool = False) -> None:
        self.view = view
        self.run_failed = run_failed
        """Whether a trial failed in the run that returned this."""
        self._boards: dict[str, Board] = {}

    @classmethod
    def of_run(cls, folder: Path, run_id: str, failed: bool) -> "Results":
        return cls(View(ResultStore([folder], latest=run_id), Request()), failed)

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial, with a column for each parameter."""
        return self.view.trials

    def board(self, measure: str = "error") -> Board:
        """The analysis behind the tables."""
        if measure not in self._boards:
            self._boards[measure] = Board(self.view, measure)
        return self._boards[measure]

    def leaderboard(self, overall: bool = False, wide: bool = False, measure: str = "error") -> pd.DataFrame:
        """A row for each learner on each scenario, or with `overall` for each learner.

        With `wide`, a row for each learner and a column of means for each scenario; NaN if failed or stale.
        """
        if overall and wide:
            raise InputError("A leaderboard is overall or wide, not both. Choose one.")
        board = self.board(measure)
        if overall:
            return board.overall[OVERALL]
        return board.wide() if wide else board.frame()

    def pairs(self, measure: str = "error") -> pd.DataFrame:
        """Wilcoxon's test across streams, for each two learners that have a mean rank; the better first."""
        streams = self.board(measure).streams
        names = self.view.learners["name"].to_numpy()[list(streams.losses.columns)]
        pairs = streams.pairs
        return pairs.assign(**{side: names[list(pairs[side])] for side in ("learner", "other")})

    def rates(self, against: str = "drift") -> pd.DataFrame:
        """Each learner's exponent of error against "drift" or "d", in each family; NaN if it is flagged."""
        return self.fits(against)[rates.COLUMNS]

    def fits(self, against: str) -> pd.DataFrame:
        return rates.fit(rates.points(self.board(), against))

    def compare(self, first: object, second: object, measure: str = "error") -> pd.DataFrame:
        """The first learner's figure less the second's, with a verdict: by scenario, and last "overall".

        "NAME@previous" is a learner before its last edit.
        """
        return self.comparison(first, second, measure).frame()

    def comparison(self, first: object, second: object, measure: str) -> Comparison:
        view, names = self.view, (name_of(first), name_of(second))
        request = view.selection.request
        if any(name.endswith(PREVIOUS) and name not in request.learners for name in names):
            view = View(view.store, replace(request, learners=names))
        mine, theirs = (only(view.selection.learners, name) for name in names)
        return compare(view, mine, theirs, measure)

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
        target = None if save_baseline is None else local_path(save_baseline)
        before = None if baseline is None else baselines.read(local_path(baseline))
        table = gate.judge(self.board(), before, tolerance, max_ratio)
        if target is not None and table["passed"].all():
            baselines.save(gate.snapshot(self.view), target)
        return table

    def figures(self, measure: str = "error") -> dict[str, "Figure"]:
        """The report's Matplotlib figures, by name."""
        return self._report(measure).figures

    def report(
        self, out: Place = "report.html", figures: Place | None = None, measure: str = "error"
    ) -> Path:
        """Writes one HTML file that needs no network, and PDF, SVG and PNG files into `figures`."""
        path, folder = local_path(out), None if figures is None else local_path(figures)
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, but {path} is not. End its name with .html.")
        self._report(measure).write(path, folder)
        return path

    def _report(self, measure: str) -> "Report":
        # Here, because Matplotlib is slow to import.
        from drifbench.render.report import Report
        from drifbench.sketch import sketch

        return Report(self.board(measure), sketch)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        return show(self.board(), options.max_width)

    def _printed(self) -> Console:
        console = Console(file=io.StringIO(), width=100, force_jupyter=False, markup=False, record=True)
        console.print(self)
        return console

    def __repr__(self) -> str:
        return "\n".join(line.rstrip() for line in self._printed().export_text().splitlines())

    def _repr_html_(self) -> str:
        return self._printed().export_html(inline_styles=True, code_format="<pre>{code}</pre>")


def as_list(given: Any) -> list[Any]:
    """One thing stands for a list of one."""
    return list(given) if type(given) in (list, tuple) or isinstance(given, Iterator) else [given]


def load(
    *folders: Place | Iterable[Place],
    all: bool = False,
    learners: object = (),
    adversaries: object = (),
    seeds: int | range | str | None = None,
) -> Results:
    """The results in some folders, by default "results": the scenarios and seeds of each one's latest run.

    Args:
        all: take the scenarios and seeds of every run.
        learners: keep only these. A bare name matches all its settings; "NAME@previous" is before an edit.
        adversaries: keep only these scenarios, likewise.
        seeds: take these instead: a count, or a range such as range(100, 120) or "100:120".
    """
    request = Request(
        all=all,
        seeds=None if seeds is None else seed_range(seeds),
        learners=list(map(name_of, as_list(learners))),
        adversaries=list(map(name_of, as_list(adversaries))),
    )
    store = ResultStore([local_path(path) for given in folders or ["results"] for path in as_list(given)])
    store.refuse_empty()
    view = View(store, request)
    if request.seeds is not None and view.hidden and not len(view.seed):
        asked = f"{request.seeds.start}:{request.seeds.stop}"
        raise InputError(
            f"These results have no trial on the seeds {asked}. Run them, or see all with --all."
        )
    return Results(view)
