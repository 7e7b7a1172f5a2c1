"""The table for a paper: a row for each scenario, a column for each learner, and the best in bold."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from drifbench.analysis.leaderboard import DRIFTS, Board
from drifbench.render import wording
from drifbench.render.formats import CAPTION, Number, captioned
from drifbench.render.terminal import key_line, rest, table, text
from drifbench.render.text import figure
from drifbench.render.wording import each_row

_UNTESTED = "†: the order is untested, and by the figures alone."
_ALL_UNTESTED = "The order within a row is untested, and by the figures alone."
_BAYES_HEADS = {"accuracy": "Bayes limit", "error": "+ Bayes error"}
_SHORT_HEADS = {"Bayes limit": "Bayes", "+ Bayes error": "+Bayes"}


def _entry(row: Any, places: int, spread: bool) -> Number:
    if word := wording.absence(row):
        return Number(word)
    deviation = wording.fixed(row.spread, places) if spread and row.varies else ""
    return Number(wording.fixed(row.value, places), wording.leads(row), deviation)


def _bayes_column(board: Board) -> "pd.Series[float] | None":
    """By scenario, what the Bayes rule scores, for the measures that follow from its error."""
    errors = board.of_streams["bayes_error"]
    if board.criterion.name == "accuracy" and errors.notna().any():
        return 1 - errors
    if board.criterion.name == "error" and (errors > 0).any():
        return errors
    return None


def _untested(rows: pd.DataFrame) -> set[int]:
    """The scenarios whose lead no test bears out."""
    leaders = rows[(rows["rank"] == 1).fillna(False)]
    return {row.scenario_number for row in each_row(leaders) if "untested" in row.flags}


def _untested_note(rows: pd.DataFrame) -> str:
    if not (untested := _untested(rows)):
        return ""
    return _UNTESTED if len(untested) < rows["scenario_number"].nunique() else _ALL_UNTESTED


def _scenario_rows(board: Board, rows: pd.DataFrame, spread: bool) -> pd.DataFrame:
    if not board.criterion.better:
        return _stream_rows(board, rows)
    learners, bayes, lines = board.learners_of(rows), _bayes_column(board), []
    marked = _untested(rows) if _untested_note(rows) == _UNTESTED else set()
    for number, on_scenario in rows.groupby("scenario_number"):
        places = wording.decimals(on_scenario["value"][on_scenario["sound"]], board.criterion)
        entries = {row.learner: _entry(row, places, spread) for row in each_row(on_scenario)}
        title = on_scenario["scenario_title"].iloc[0]
        line = [f"{title} †" if number in marked else title]
        line += [entries.get(name, Number("")) for name in learners]
        if bayes is not None:
            line.append(Number(wording.fixed(bayes[number], places)))
        lines.append(line)
    heads = ["scenario", *(board.titles[name] for name in learners)]
    if bayes is not None:
        heads.append(_BAYES_HEADS[board.criterion.name])
    return pd.DataFrame(lines, columns=heads, dtype=object)


def _stream_rows(board: Board, rows: pd.DataFrame) -> pd.DataFrame:
    """A measure of the stream is the same for every learner, so it has one column."""
    name, lines = board.criterion.name, []
    for _, on_scenario in rows.groupby("scenario_number"):
        fullest = on_scenario.sort_values(["sound", "seeds"]).iloc[-1]
        entry = Number(
            figure(fullest["value"]) or "–", spread=figure(fullest["spread"], 2) if fullest["varies"] else ""
        )
        if name in DRIFTS and fullest["drift_is_estimated"] and pd.notna(fullest["value"]):
            entry.words = f"≈ {entry.words}"
        lines.append([fullest["scenario_title"], entry])
    return pd.DataFrame(lines, columns=["scenario", name], dtype=object)


def for_a_paper(board: Board) -> pd.DataFrame:
    """Means with their spread, and a last row of mean ranks."""
    frame, mean_ranks = _scenario_rows(board, board.table, spread=True), board.mean_ranks()
    if len(mean_ranks) < 2:
        return captioned(_lined_up(frame), _caption(board, ranked=0))
    ranks = mean_ranks.reindex(board.learners_of(board.table))
    last = ["mean rank", *(Number(wording.fixed(rank, 2), bold=rank == ranks.min()) for rank in ranks)]
    last += [Number("")] * (frame.shape[1] - len(last))
    frame = pd.DataFrame([*frame.to_numpy().tolist(), last], columns=frame.columns, dtype=object)
    return captioned(_lined_up(frame), _caption(board, ranked=len(mean_ranks)), summary_rows=1)


def _lined_up(frame: pd.DataFrame) -> pd.DataFrame:
    """A figure without a spread leaves room for one, or it would stand under its neighbours' spreads."""
    for _, entries in frame.iloc[:, 1:].items():
        widest = max((entry.spread for entry in entries), key=len, default="")
        for entry in entries:
            entry.room = widest if entry.words else ""
    return frame


def _caption(board: Board, ranked: int) -> str:
    """`ranked` is the number of learners that have a mean rank."""
    rows, sentences = board.table, [wording.meaning(board)]
    sound = rows[rows["sound"]]
    if sound["varies"].any():
        least, most = sound["seeds"][sound["varies"]].agg(["min", "max"])
        seeds = f"{most:,}" if least == most else f"{least:,} to {most:,}"
        sentences.append(f"Mean ± standard deviation over {seeds} seeds.")
        if not sound["varies"].all():
            sentences.append("A figure without one did not vary.")
    if board.criterion.better:
        sentences += [f"Bold: ranks first.{_ties(board)}", _untested_note(rows)]
    elif board.criterion.name in DRIFTS and rows["drift_is_estimated"].any():
        sentences.append("≈: an unbiased estimate.")
    if _bayes_column(board) is not None:
        if board.criterion.has_rates:
            sentences.append("Add the Bayes error for all of a learner's mistakes.")
        else:
            sentences.append("Bayes limit: that of the best possible predictor.")
    if 0 < ranked < len(board.learners_of(rows)):
        sentences.append(f"Mean ranks are among the {ranked} learners that are ranked on every row.")
    if ranked and len(board.without_rate) == len(rows):
        sentences.append(wording.tests_across(board.streams))
    return " ".join(filter(None, sentences))


def _ties(board: Board) -> str:
    leaders = board.table[(board.table["rank"] == 1).fillna(False)]
    if not leaders["scenario_number"].duplicated().any():
        return ""
    return f" Several do if no test tells them apart, or they are {wording.margin(board.criterion)}."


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
    is_excess = board.criterion.has_rates and rows["is_excess"].any()
    name = "Excess error" if is_excess else board.criterion.name.replace("_", " ").capitalize()
    yield text(f"{name} on each scenario", "bold") + text(first, "not bold")
    yield from _in_blocks(_scenario_rows(board, rows[shown], spread=False), width)
    if note := _untested_note(rows[shown]):
        yield text(note, "dim")
    yield from rest(len(scenarios), most, "scenario")
    yield from rest(len(learners), most, "learner")
    yield ""


def _marked(entry: Number) -> Text:
    words = f"{entry}*" if entry.bold else f"{entry} "
    if entry.room:
        words = words.ljust(len(f"{entry.words} ± {entry.room} "))
    return text(words, "bold" if entry.bold else "")


class _Column(NamedTuple):
    name: str
    head: str  # the name, or a number that stands for it
    entries: list[Text]

    def narrowed(self, number: int) -> "_Column":
        if self.name in _SHORT_HEADS:
            return self._replace(name=_SHORT_HEADS[self.name], head=_SHORT_HEADS[self.name])
        fits = cell_len(self.name) < max(map(len, self.entries))
        return self if fits else self._replace(head=f"({number})")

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
    narrowed = [column.narrowed(number) for number, column in enumerate(columns, 1)]
    # Numbers stand for names only where that saves a block, or a name could not fit at all.
    blocks = _split(narrowed, room)
    if all(column.width <= room for column in columns):
        blocks = min(_split(columns, room), blocks, key=len)
    for place, block in enumerate(blocks):
        if place:
            yield ""
        yield from _block(scenarios, block)


def _split(columns: list[_Column], room: int) -> list[list[_Column]]:
    blocks: list[list[_Column]] = [[]]
    for column in columns:
        if blocks[-1] and sum(one.width for one in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _block(scenarios: list[str], columns: list[_Column]) -> Iterator[RenderableType]:
    if key := [f"{column.head} {column.name}" for column in columns if column.head != column.name]:
        yield key_line(key)
    rows = zip(scenarios, *(column.entries for column in columns), strict=True)
    yield table(["<scenario", *(f"{column.head} " for column in columns)], rows, gap=1)
