"""The report: chooses what to draw, and writes it as one page and as files."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from drifbench.analysis import details, rates
from drifbench.analysis.flags import seen
from drifbench.analysis.leaderboard import Board
from drifbench.analysis.selection import Scenario
from drifbench.analysis.statistics import MARGIN
from drifbench.errors import InputError, counted
from drifbench.record import RunRecord, ScenarioRecord
from drifbench.render import canvas, plots, standings, timelines, wide, wording
from drifbench.render.formats import CAPTION
from drifbench.render.text import figure, printable
from drifbench.render.timelines import Timeline

if TYPE_CHECKING:
    from drifbench.sketch import Sketch

Thing = TypeVar("Thing")

# The page shows at most so many of each, and says what it left out.
MOST_SCENARIOS, MOST_LEARNERS, MOST_ROWS = 60, 30, 100
MOST_FAMILIES, MOST_STREAMS, MOST_CURVES, MOST_ADVERSARIES = 15, 24, 9, 12
KINDS = ("pdf", "svg", "png")
_SYMBOLS = dict(zip(canvas.MARKERS, "●■▲◆▼◀✚", strict=True))


class Report:
    def __init__(self, board: Board, sketch: Callable[[ScenarioRecord], "Sketch | None"]) -> None:
        self.board, self.view, self.sketch = board, board.view, sketch
        self.looks = canvas.looks({name: board.titles[name] for name in board.learner_order})
        self.left_out: dict[str, int] = {}
        self.accuracy_is_drawn = False
        # Scenarios without a rate come first, since no other stands for them; then the hardest.
        best = board.table.groupby("scenario_number")["ratio"].min()
        hardest = best.sort_values(ascending=False, kind="stable", na_position="first").index
        self.scenarios = self._first("scenarios", list(hardest), MOST_SCENARIOS)
        self.learners = self._first("learners", list(self.looks), MOST_LEARNERS)

    def _first(self, key: str, things: Sequence[Thing], most: int) -> Sequence[Thing]:
        self.left_out[key] = max(len(things) - most, 0)
        return things[:most]

    def _shown(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["scenario_number"].isin(self.scenarios) & rows["learner"].isin(self.learners)]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        board, criterion = self.board, self.board.criterion
        with canvas.styled():
            found = self._ranks()
            found["ratios"] = standings.heat_map(self._shown(board.table), self.looks, criterion)
            found |= self._rates("drift", "rates") | self._rates("d", "rates-d") | self._over_time()
            if len(speeds := details.speeds(board)):
                found["speed"] = plots.speed(speeds, self.looks, criterion.name)
            for name, scenario in self.adversaries.items():
                if drawing := self.sketch(scenario.record):
                    found[name] = plots.adversary(drawing, scenario.title)
        return found

    def _ranks(self) -> dict[str, Figure]:
        streams = self.board.streams
        if not (2 <= streams.learners <= MOST_LEARNERS and streams.streams >= 2):
            return {}
        looks = [self.looks[self.view.selection.learners[number].name] for number in streams.mean_rank.index]
        return {"ranks": standings.critical_differences(streams, looks, self.board.criterion.name)}

    def _rates(self, against: str, name: str) -> dict[str, Figure]:
        if not self.board.criterion.has_rates:
            return {}
        points = rates.points(self.board, against)
        drawable = points[points["sound"] & (points["error"] > 0)]
        sizes = drawable.groupby("family", sort=False)["x"].nunique()
        points = points[points["family"].isin(self._first(name, list(sizes.index[sizes > 1]), MOST_FAMILIES))]
        return {name: plots.rates(points, rates.fit(points), self.looks, against)} if len(points) else {}

    def _over_time(self) -> dict[str, Figure]:
        """`time` is the accuracy on the scenarios without a rate, or if there are none, the others' error."""
        facts = self.view.scenarios
        recorded_first = facts[facts["rate"].isna()].sort_values("seeded", kind="stable").index
        streams = sorted(self._first("streams", list(recorded_first), MOST_STREAMS))
        # Of each family, the scenario with the least drift.
        families = [rates.family(one.record, "drift") for one in self.view.selection.scenarios]
        rated = (
            facts.assign(family=families).dropna(subset="rate").sort_values(["short", "rate"], kind="stable")
        )
        slowest = rated.drop_duplicates("family").sort_index()
        periodic = slowest[slowest["period"].notna() & slowest["episode"].isna()]

        found = {}
        if panels := self._timelines(streams, "curve", "steps"):
            found["time"] = timelines.accuracies(list(map(self._with_truth, panels.items())), self.looks)
        self.accuracy_is_drawn = bool(found)
        if panels := self._timelines(self._first("time", list(slowest.index), MOST_CURVES), "curve", "steps"):
            found["time-error" if found else "time"] = timelines.errors(
                [*panels.values()], self.looks, "step"
            )
        if panels := self._timelines(
            self._first("cycle", list(periodic.index), MOST_CURVES), "cycle", "period"
        ):
            found["cycle"] = timelines.errors([*panels.values()], self.looks, "step within the period")
        return found

    def _timelines(self, scenarios: Sequence[int], column: str, span: str) -> dict[int, Timeline]:
        """By scenario, the curves in this column of the trials, over this column of the scenarios."""
        rows = self.board.table[
            self.board.table["sound"] & self.board.table["scenario_number"].isin(scenarios)
        ]
        curves = details.curves(self.view, column, rows.index)
        found = {}
        for number in scenarios:
            own, facts = (
                rows[(rows["scenario_number"] == number) & rows.index.isin(curves)],
                self.view.scenarios,
            )
            if len(own):
                errors = {
                    name: curves[pairing] for pairing, name in zip(own.index, own["learner"], strict=True)
                }
                played = (own["steps"] * own["seeds"]).median()
                found[number] = Timeline(facts["title"][number], facts[span][number], errors, played)
        return found

    def _with_truth(self, panel: tuple[int, Timeline]) -> Timeline:
        """Adds the changes of concept, and the Bayes rule where it is known."""
        number, timeline = panel
        bayes = self._bayes_curves.get(number)
        if bayes is None and self.board.of_streams["bayes_error"][number] == 0:
            bayes = np.zeros_like(next(iter(timeline.errors.values())))
        return timeline._replace(bayes=bayes, changes=self.view.selection.scenarios[number].record.changes)

    @cached_property
    def _bayes_curves(self) -> dict[int, Any]:
        """By scenario. All learners meet the same streams, so the one with the most seeds speaks for all."""
        rows = self.board.table
        rows = rows[rows["sound"] & rows["rate"].isna() & (rows["bayes_error"] > 0)]
        fullest = rows.groupby("scenario_number")["seeds"].idxmax()
        curves = details.curves(self.view, "bayes_curve", fullest)
        return {rows["scenario_number"][pairing]: curve for pairing, curve in curves.items()}

    @cached_property
    def adversaries(self) -> dict[str, Scenario]:
        """By the name of its figure, each adversary's plainest scenario, at its fastest drift."""
        settings: dict[str, list[Scenario]] = {}
        for one in self.view.selection.scenarios:
            settings.setdefault(one.plugin, []).append(one)
        plainest = [
            min(some, key=lambda one: (len(one.record.shown), -(one.record.rate or 0)))
            for some in settings.values()
        ]
        chosen = self._first("adversaries", plainest, MOST_ADVERSARIES)
        return {"adversary-" + re.sub(r"[^\w-]", "-", one.plugin): one for one in chosen}

    def _image(self, name: str) -> dict[str, Any] | None:
        if (drawn := self.figures.get(name)) is None:
            return None
        source = base64.b64encode(canvas.rendered(drawn, "svg", live_text=True)).decode()
        return {"source": source, "width": round(drawn.get_figwidth() * 100)}

    def _runs(self) -> list[RunRecord]:
        """Those that played a scenario that is shown, the oldest first."""
        selection = self.view.selection
        shown = {pairing.asked.scenario_fingerprint for pairing in selection.pairings}
        return [
            run for run in selection.runs.values() if any(one.fingerprint in shown for one in run.scenarios)
        ]

    def page(self) -> str:
        pages = Environment(
            loader=PackageLoader("drifbench"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters |= {"figure": figure, "counted": counted, "printable": printable}
        board, runs, figures = self.board, self._runs(), self.figures
        newest_commands = sorted({run.command: run for run in runs}.values(), key=lambda run: run.time)[::-1]
        fits = not (self.left_out["scenarios"] or self.left_out["learners"])
        summary = wide.for_a_paper(board) if fits and len(board.without_rate) else None
        streams = board.of_streams.loc[sorted(self.scenarios)]
        flags = seen(board.table) | seen(board.overall)
        return pages.get_template("report.html").render(
            figures=figures,
            image=self._image,
            accuracy_is_drawn=self.accuracy_is_drawn,
            view=self.view,
            board=board,
            wording=wording,
            rankings=[rows for _, rows in board.overall.groupby(["concepts", "setting"], sort=False)],
            has_ratios=board.criterion.has_rates and board.table["rate"].notna().any(),
            flags=[line for flag, line in wording.FLAGS.items() if flag in flags],
            summary=summary,
            summary_caption=None if summary is None else summary.attrs[CAPTION],
            tables=[rows for _, rows in self._shown(board.in_order).groupby("scenario_number")],
            streams=list(streams[streams["rate"].isna()].itertuples()),
            looks=self.looks,
            symbols=_SYMBOLS,
            adversaries=self.adversaries,
            definitions={name: text for run in runs for name, text in run.definitions.items()},
            failures=self._first("failures", details.failures(board), MOST_ROWS),
            runs=self._first("runs", newest_commands, MOST_ROWS)[::-1],
            left_out=self.left_out,
            most_rows=MOST_ROWS,
            margin=f"{MARGIN:.0%}",
        )

    def write(self, path: Path, folder: Path | None) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.page(), "utf-8")
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
                for (name, drawn), kind in product(self.figures.items(), KINDS):
                    (folder / f"{name}.{kind}").write_bytes(canvas.rendered(drawn, kind))
        except OSError as error:
            raise InputError(
                f"Cannot write {error.filename or path}: {error.strerror}. Choose another."
            ) from None
