"""The table for a paper: a row for each scenario, a column for each learner, and the best in bold."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from drifbench.analysis.leaderboard import Board
from drifbench.render import wording
from drifbench.render.formats import CAPTION, Number, captioned
from drifbench.render.terminal import key_line, rest, table, text
from drifbench.render.wording import each_row

_UNTESTED = "†: the order is untested, and by the figures alone."
_BAYES = "Bayes rule"


def _entry(row: Any, places: int, spread: bool) -> Number:
    if word := wording.absence(row):
        return Number(word)
    words = wording.fixed(row.value, places)
    if spread and pd.notna(row.spread):
        words += f" ± {wording.fixed(row.spread, places)}"
    return Number(words, bold=wording.leads(row))


def _bayes_column(board: Board) -> "pd.Series[float] | None":
    """By scenario, what the Bayes rule scores, for the measures that follow from its error."""
    errors = board.of_streams["bayes_error"]
    if board.criterion.name == "accuracy" and errors.notna().any():
        return 1 - errors
    if board.criterion.name == "error" and (errors > 0).any():
        return errors
    return None


def _lead_is_untested(rows: pd.DataFrame) -> bool:
    return any(wording.leads(row) and "untested" in row.flags for row in each_row(rows))


def _scenario_rows(board: Board, rows: pd.DataFrame, spread: bool) -> pd.DataFrame:
    learners = board.learners_of(rows)
    bayes, lines = _bayes_column(board), []
    for number, on_scenario in rows.groupby("scenario_number"):
        places = wording.decimals(on_scenario["value"][on_scenario["sound"]], board.criterion)
        entries = {row.learner: _entry(row, places, spread) for row in each_row(on_scenario)}
        title = on_scenario["scenario_title"].iloc[0]
        line = [
            f"{title} †" if _lead_is_untested(on_scenario) else title,
            *(entries.get(name, Number("")) for name in learners),
        ]
        if bayes is not None:
            line.append(Number(wording.fixed(bayes[number], places)))
        lines.append(line)
    heads = ["scenario", *(board.titles[name] for name in learners)]
    return pd.DataFrame(lines, columns=heads if bayes is None else [*heads, _BAYES], dtype=object)


def for_a_paper(board: Board) -> pd.DataFrame:
    """Means with their spread, and a last row of mean ranks."""
    frame, mean_ranks = _scenario_rows(board, board.table, spread=True), board.mean_ranks()
    if len(mean_ranks) < 2:
        return captioned(frame, _caption(board, ranks=False))
    ranks = mean_ranks.reindex(board.learner_order)
    last = ["mean rank", *(Number(wording.fixed(rank, 2), bold=rank == ranks.min()) for rank in ranks)]
    last += [Number("")] * (frame.shape[1] - len(last))
    frame = pd.DataFrame([*frame.to_numpy().tolist(), last], columns=frame.columns, dtype=object)
    return captioned(frame, _caption(board, ranks=True), summary_rows=1)


def _caption(board: Board, ranks: bool) -> str:
    rows = board.table
    sentences = [wording.meaning(board)]
    if (has_spread := rows["spread"].notna() & rows["sound"]).any():
        least, most = rows["seeds"][has_spread].agg(["min", "max"])
        seeds = f"{most:,}" if least == most else f"{least:,} to {most:,}"
        sentences.append(f"Mean ± standard deviation over {seeds} seeds.")
    if rows["exact"].any():
        sentences.append("A figure without a spread is the same on every seed.")
    if board.criterion.better:
        sentences.append("Bold: ranks first, alone or tied.")
    if _lead_is_untested(rows):
        sentences.append(_UNTESTED)
    if _bayes_column(board) is not None:
        limit = (
            "Bayes error, which the others are in excess of" if board.criterion.has_rates else "Bayes limit"
        )
        sentences.append(f"{_BAYES}: the best possible predictor, whose figure is the {limit}.")
    if ranks and len(board.without_rate) == len(rows):
        sentences.append(wording.tests_across(board.streams))
    return " ".join(sentences)


def show(board: Board, width: int) -> Iterator[RenderableType]:
    frame = for_a_paper(board)
    yield from _in_blocks(frame, width)
    yield ""
    yield text(frame.attrs[CAPTION].replace("Bold:", "*:"), "dim")
    if hidden := wording.hidden_seeds(board.view):
        yield text(hidden, "dim")


def brief(board: Board, rows: pd.DataFrame, width: int, most: int) -> Iterator[RenderableType]:
    """Just the means, of at most so many scenarios and learners."""
    scenarios = rows["scenario_number"].unique()
    learners = board.learners_of(rows)
    shown = rows["scenario_number"].isin(scenarios[:most]) & rows["learner"].isin(learners[:most])
    first = " · * ranks first" if board.criterion.better else ""
    yield text(f"{board.criterion.name.capitalize()} on each scenario", "bold") + text(first, "not bold")
    yield from _in_blocks(_scenario_rows(board, rows[shown], spread=False), width)
    if _lead_is_untested(rows[shown]):
        yield text(_UNTESTED, "dim")
    yield from rest(len(scenarios), most, "scenario")
    yield from rest(len(learners), most, "learner")
    yield ""


def _marked(entry: Number) -> Text:
    return text(f"{entry}*", "bold") if entry.bold else text(f"{entry} ")


class _Column(NamedTuple):
    name: str
    head: str  # the name, or a number that stands for it
    entries: list[Text]

    @property
    def width(self) -> int:
        """With the gap before it."""
        return max(cell_len(self.head) + 1, *map(len, self.entries)) + 1


def _in_blocks(frame: pd.DataFrame, width: int) -> Iterator[RenderableType]:
    """As many columns at a time as fit."""
    scenarios = list(frame.iloc[:, 0])
    room = width - min(max(map(cell_len, [*scenarios, "scenario"])), width * 2 // 5)
    columns = [
        _Column(str(name), str(name), list(map(_marked, entries)))
        for name, entries in frame.iloc[:, 1:].items()
    ]
    if sum(column.width for column in columns) > room:
        columns = [
            column if column.name == _BAYES else column._replace(head=f"({number})")
            for number, column in enumerate(columns, 1)
        ]
    block: list[_Column] = []
    for column in columns:
        if block and sum(one.width for one in (*block, column)) > room:
            yield from _block(scenarios, block)
            yield ""
            block = []
        block.append(column)
    yield from _block(scenarios, block)


def _block(scenarios: list[str], columns: list[_Column]) -> Iterator[RenderableType]:
    if key := [f"{column.head} {column.name}" for column in columns if column.head != column.name]:
        yield key_line(key)
    rows = zip(scenarios, *(column.entries for column in columns), strict=True)
    yield table(["<scenario", *(f"{column.head} " for column in columns)], rows, gap=1)
