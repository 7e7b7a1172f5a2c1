"""The leaderboard in a terminal: the overall rankings, then the scenarios."""

from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

import pandas as pd
from rich.console import RenderableType
from rich.text import Text

from drifbench.analysis.flags import seen
from drifbench.analysis.leaderboard import OVERALL, Board
from drifbench.analysis.statistics import FEW_SEEDS
from drifbench.errors import counted
from drifbench.render import wide, wording
from drifbench.render.formats import captioned
from drifbench.render.terminal import key_line, rest, table, text, used_columns
from drifbench.render.text import figure
from drifbench.render.wording import each_row, leads, rank_marks

MOST_TABLES = 8  # with more scenarios than this, each gets one line, and only a few a table
MOST_LINES = 40
_HARDEST = 3
_RATIO_WIDTH = 5  # of a column of the matrix
_OF_A_RATIO = ["learner", "rank", "value", "ratio", "missing", "flags"]
_BRIEF_ABSENCES = {"failed": "fail", "stale": "old", "not run": "-", "missing": "-"}


def show(board: Board, width: int, scenarios: bool = True, full: bool = False) -> Iterator[RenderableType]:
    rows, count = board.in_order, len(board.view.scenarios)
    most = len(rows) if full else MOST_LINES
    abridged = count > MOST_TABLES and not full
    # Where learners mostly play different scenarios, as in `paper`, a matrix would be nearly blank.
    ragged = abridged and 2 * len(rows) < count * len(board.view.learners)
    for _, ranking in board.overall.groupby(["concepts", "setting"], sort=False):
        by_mean_rank = ranking["streams"].notna().all()
        adds_nothing = scenarios and by_mean_rank and (ranking["out_of"].max() == 1 or len(ranking) == 1)
        if not adds_nothing:
            yield from _overall(board, ranking, most, ragged)
    if board.overall.empty and not scenarios:
        yield text(wording.why_no_ranking(board))

    detailed = rows if scenarios and not ragged else rows[:0]
    if len(detailed) and not board.criterion.better:
        yield from wide.brief(board, rows, width, most)
        detailed, abridged = rows[:0], False
    elif len(detailed) and abridged:
        rated = rows["rate"].notna() & board.criterion.has_rates
        if rated.any():
            yield from _ratios(board, rows[rated], width)
        if not rated.all():
            yield from wide.brief(board, rows[~rated], width, MOST_LINES)
        detailed = rows[rows["scenario"].isin(board.overall["worst_scenario"].dropna().unique()[:_HARDEST])]
    for _, on_scenario in detailed.groupby("scenario_number"):
        yield from _scenario(board, on_scenario, most)
    yield from (
        text(line, "dim") for line in _legend(board, detailed, bool(scenarios and not ragged)) if line
    )
    if ragged and scenarios:
        yield text("These learners play different scenarios. See them sweep by sweep: drifbench rates")
    elif abridged and scenarios:
        yield text("Intervals for more scenarios: drifbench leaderboard -a NAME, or --full.", "dim")


def for_people(board: Board, overall: bool) -> pd.DataFrame:
    """For Markdown and LaTeX: with titles for names, without empty columns, and with a caption."""
    if overall:
        frame = board.overall[OVERALL].assign(worst_scenario=board.overall["worst_title"])
    else:
        frame = board.frame().assign(scenario=board.in_order["scenario_title"])
    frame = frame.assign(learner=frame["title"]).drop(columns="title")
    if len(frame):
        frame = frame.loc[:, (frame.notna() & frame.ne("")).any()]
    if "measured_gamma" not in frame and "measured_delta" not in frame:
        frame = frame.drop(columns="drift_is_estimated", errors="ignore")
    caption = wording.meaning(board)
    if overall and len(frame) and board.overall["streams"].notna().all():
        # What is the same in every row goes into the caption.
        frame = frame.filter(["learner", "rank", "mean_rank", "flag"])
        title = wording.ranking_title(board.overall).capitalize()
        return captioned(frame, f"{title}. {caption} {wording.tests_across(board.streams)}".strip())
    if board.criterion.has_rates and board.table["rate"].notna().any():
        caption += f" {wording.RATIO}"
    return captioned(frame, caption)


def _name(row: Any) -> Text:
    return text(row.title, "bold" if leads(row) else "")


def _overall(board: Board, ranking: pd.DataFrame, most: int, ragged: bool) -> Iterator[RenderableType]:
    by_mean_rank = ranking["streams"].notna().all()
    by = f" · by {board.criterion.name}" if by_mean_rank else ""
    yield text(f"Overall: {wording.ranking_title(ranking)}{by}", "bold")
    elsewhere = ranking["flags"].map(lambda flags: ragged and flags - {"reference"} == {"not run on all"})
    listed = ranking[~elsewhere]
    rows: list[list[str | Text]] = []
    for mark, row in zip(rank_marks(listed), each_row(listed[:most]), strict=False):
        problems = text(wording.problems(row), "yellow")
        if by_mean_rank:
            rows.append([mark, _name(row), wording.fixed(row.mean_rank, 2), problems])
        else:
            ratios = figure(row.worst_ratio), figure(row.mean_ratio)
            rows.append([mark, _name(row), *ratios, problems or text(row.worst_title)])
    if rows:
        figures = ["mean rank", "<"] if by_mean_rank else ["worst", "mean", "<worst on"]
        yield table(["# ", "<learner", *figures], rows)
        yield from rest(len(listed), most, "learner")
    if elsewhere.any():
        yield text(f"Not run on all, so not ranked: {', '.join(ranking['title'][elsewhere][:most])}", "dim")
    if by_mean_rank and (tests := wording.tests_across(board.streams)):
        yield text(tests)
    if (floor := ranking["floor_ratio"].max()) > 0:
        yield text(f"No learner's worst ratio here can be under {figure(floor)}, on average.")
    yield ""


def _scenario(board: Board, rows: pd.DataFrame, most: int) -> Iterator[RenderableType]:
    scenario, seeds = board.of_streams.iloc[rows["scenario_number"].iloc[0]], int(rows["seeds"].max())
    size = counted(scenario["steps"], "step")
    if seeds and not rows["exact"][rows["seeds"] > 0].all():
        size = f"{counted(seeds, 'seed')} of {size}"
    facts = [size, *wording.stream_facts(scenario)]
    yield text(scenario["title"], "bold") + text(" short" if scenario["short"] else "", "not bold yellow")
    yield key_line(facts, " · ")
    worded = wording.numbers(rows, board.criterion)
    lines: list[list[str | Text]] = []
    for mark, row in zip(rank_marks(rows), each_row(rows[:most]), strict=False):
        interval = f"{worded(row.low)} to {worded(row.high)}" if pd.notna(row.low) else ""
        ratio = figure(row.ratio) if board.criterion.has_rates else ""
        lines.append([mark, _name(row), worded(row.value), interval, ratio, _note(board, row, seeds)])
    yield used_columns(["# ", "<learner", board.criterion.name, "95% interval", "ratio", "<"], lines)
    yield from rest(len(rows), most, "learner")
    for row in each_row(rows[rows["refused"]][:most]):
        yield text(f"{row.title}: {row.not_applicable}", "dim")
    yield ""


def _note(board: Board, row: Any, seeds: int) -> Text:
    counts = {"failed": row.failed, "missing": row.missing}
    notes = [f"{count:,} {flag}" for flag, count in counts.items() if count]
    if row.refused:
        notes.append("not applicable on some seeds" if row.seeds else "not applicable")
    notes += [flag for flag in ("reference", "stale", "other seeds", "not measured") if flag in row.flags]
    if notes:
        return text(", ".join(notes), "yellow")
    if row.seeds < seeds:
        return text("same on every seed", "dim") if row.exact else text(counted(row.seeds, "seed"), "yellow")
    return text(wording.guarantee(row.bound) if board.criterion.has_rates else "", "dim")


def _ratios(board: Board, rows: pd.DataFrame, width: int) -> Iterator[RenderableType]:
    """A line for each of the hardest scenarios, with a lettered column for each learner."""
    best = rows.groupby("scenario_number")["ratio"].min()
    shown = rows[rows["scenario_number"].isin(best.sort_values(ascending=False).index[:MOST_LINES])]
    name_width = min(int(shown["scenario_title"].str.len().max()), width // 2 + 4)
    room = max((width - name_width - len(" limit")) // _RATIO_WIDTH, 2)
    learners = board.learners_of(rows)
    letters = dict(zip(learners, ascii_uppercase[:room], strict=False))
    key = [f"{letter} {board.titles[name]}" for name, letter in letters.items()]
    if more := len(learners) - len(letters):
        key.append(f"(and {more} more)")
    yield text("Ratio on each scenario", "bold") + text(
        " · * ranks first · no learner beats the limit", "not bold"
    )
    yield key_line(key)
    lines = []
    for _, on_scenario in shown.groupby("scenario_number"):
        first = on_scenario.iloc[0]
        lettered = on_scenario.loc[on_scenario["learner"].isin(letters), _OF_A_RATIO]
        ratios = {row.learner: _ratio(row) for row in each_row(lettered)}
        name = text(first["scenario_title"]) + text(" short" if first["short"] else "", "yellow")
        limit = text(_brief(first["floor"] / first["rate"]) + " ", "dim")
        lines.append([name, limit, *(ratios.get(learner, "") for learner in letters)])
    yield table(["<scenario", " limit", *(f"   {letter} " for letter in letters.values())], lines, gap=0)
    yield from rest(len(best), MOST_LINES, "easier scenario")
    yield ""


def _brief(ratio: float) -> str:
    if pd.isna(ratio):
        return ""
    return f"{ratio:.2f}".replace("0.", ".") if abs(ratio) < 0.995 else figure(ratio, 2)


def _ratio(row: Any) -> Text:
    if word := wording.absence(row):
        return text(f" {_BRIEF_ABSENCES.get(word, word):<4}", "yellow")
    if leads(row):
        mark = "?" if "untested" in row.flags else "*"
        return text(f" {_brief(row.ratio)}{mark}", "bold")
    return text(f" {_brief(row.ratio)} ", "yellow" if row.missing else "")


def _has_ties(rows: pd.DataFrame, ranking: list[str]) -> bool:
    return bool(rows.dropna(subset="rank").duplicated([*ranking, "rank"]).any())


def _legend(board: Board, detailed: pd.DataFrame, scenarios: bool) -> Iterator[str]:
    rows, terms = board.table, [wording.meaning(board)]
    if board.criterion.has_rates and rows["rate"].notna().any():
        terms.append(wording.RATIO)
    if _has_ties(detailed, ["scenario_number"]) or _has_ties(board.overall, ["concepts", "setting"]):
        terms.append(wording.ties(board.criterion))
    yield " ".join(terms)
    flags = seen(rows) | seen(board.overall)
    marked = rows[rows["rate"].notna() & (rows["rank"] == 1)] if scenarios else rows[:0]
    if "untested" not in seen(board.overall) | seen(detailed) | seen(marked):
        flags -= {"untested"}
    random = rows[~rows["exact"] & (rows["seeds"] > 0)]
    for flag, line in wording.FLAGS.items():
        if flag in flags:
            few_seeds = flag == "untested" and len(random) and random["seeds"].max() < FEW_SEEDS
            yield f"{line} Raise --seeds to test it." if few_seeds else line
    yield wording.hidden_seeds(board.view)
