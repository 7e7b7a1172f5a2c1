"""The commands that read stored results."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import drifbench
from drifbench.cli.options import Adversaries, Folders, Format, Formats, Full, Learners, emit, say
from drifbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from drifbench import Results

All = Annotated[
    bool, Option("--all", help="Take every run's scenarios and seeds, not just the latest run's.")
]
Seeds = Annotated[
    str | None,
    Option(metavar="N|FIRST:END", help="Take seeds 0 to N-1, or a range. [default: the latest run's]"),
]
Measure = Annotated[
    str, Option(metavar="NAME", help="The figure to go by, such as accuracy, kappa or kappa_temporal.")
]
_FOR_PROGRAMS = (Formats.csv, Formats.json)


class Axis(StrEnum):
    drift = "drift"
    d = "d"


def _load(
    folders: list[Path] | None,
    all: bool,
    seeds: str | None,
    learners: list[str] | None,
    adversaries: list[str] | None,
) -> "Results":
    return drifbench.load(
        *folders or [], all=all, seeds=seeds, learners=learners or [], adversaries=adversaries or []
    )


def _say_hidden_seeds(results: "Results") -> None:
    from drifbench.render.wording import hidden_seeds

    if note := hidden_seeds(results.view):
        say(note)


def print_leaderboard(
    results: "Results", format: Formats, overall: bool = False, full: bool = False, measure: str = "error"
) -> None:
    from drifbench.render import leaderboard

    board = results.board(measure)

    def frame() -> "pd.DataFrame":
        if format in _FOR_PROGRAMS:
            return results.leaderboard(overall, measure=measure)
        return leaderboard.for_people(board, overall)

    emit(format, frame, lambda width: leaderboard.show(board, width, not overall, full))
    if format != Formats.table:
        _say_hidden_seeds(results)


def leaderboard(
    folders: Folders = None,
    overall: Annotated[bool, Option("--overall", help="Only the overall ranking.")] = False,
    wide: Annotated[bool, Option("--wide", help="Every learner by every scenario, for a paper.")] = False,
    measure: Measure = "error",
    full: Full = False,
    all: All = False,
    seeds: Seeds = None,
    learner: Learners = None,
    adversary: Adversaries = None,
    format: Format = Formats.table,
) -> None:
    """Rank the learners, overall and on each scenario."""
    from drifbench.render.wide import for_a_paper, show

    if overall and wide:
        raise InputError("--overall and --wide are different tables. Choose one.")
    results = _load(folders, all, seeds, learner, adversary)
    if not wide:
        print_leaderboard(results, format, overall, full, measure)
        return
    board = results.board(measure)
    frame = board.wide if format in _FOR_PROGRAMS else partial(for_a_paper, board)
    emit(format, frame, partial(show, board))
    if format != Formats.table:
        _say_hidden_seeds(results)


def rates(
    folders: Folders = None,
    against: Annotated[Axis, Option(help="What the scenarios of a sweep differ in.")] = Axis.drift,
    full: Full = False,
    all: All = False,
    seeds: Seeds = None,
    learner: Learners = None,
    adversary: Adversaries = None,
    format: Format = Formats.table,
) -> None:
    """Fit the exponent of each learner's error against drift."""
    from drifbench.render.formats import captioned
    from drifbench.render.rates import caption, show

    results = _load(folders, all, seeds, learner, adversary)
    emit(
        format,
        lambda: captioned(results.rates(against), caption(against)),
        lambda _: show(results.fits(against), against, full),
    )
    _say_hidden_seeds(results)


def compare(
    first: Annotated[str, Argument(metavar="LEARNER", help="The learner to judge.")],
    second: Annotated[
        str, Argument(metavar="OTHER", help="Another, or NAME@previous for one before its last edit.")
    ],
    folders: Annotated[
        list[Path] | None,
        Option("--results", metavar="DIR", help="A results folder; repeat to merge. [default: results]"),
    ] = None,
    measure: Measure = "error",
    full: Full = False,
    all: All = False,
    seeds: Seeds = None,
    adversary: Adversaries = None,
    format: Format = Formats.table,
) -> None:
    """Say whether one learner is better than another."""
    from drifbench.analysis.names import only
    from drifbench.render import verdicts

    results = _load(folders, all, seeds, [first, second], adversary)
    found = results.comparison(first, second, measure)
    learners = results.view.selection.learners
    first, second = (learners[only(learners, name)].title for name in (first, second))
    frame = (
        found.frame
        if format in _FOR_PROGRAMS
        else partial(verdicts.comparison_for_people, found, first, second)
    )
    emit(format, frame, lambda _: verdicts.comparison(found, first, second, full))
    _say_hidden_seeds(results)


def gate(
    folders: Folders = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Fail if an error has risen since this was saved.")
    ] = None,
    save_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Write a baseline, as JSON, if the gate passes.")
    ] = None,
    tolerance: Annotated[float, Option(metavar="X", help="How far an error may rise: 0.1 is 10%.")] = 0.1,
    max_ratio: Annotated[float | None, Option(metavar="X", help="Fail if any ratio is over this.")] = None,
    full: Full = False,
    all: All = False,
    seeds: Seeds = None,
    learner: Learners = None,
    adversary: Adversaries = None,
    format: Format = Formats.table,
) -> None:
    """Fail, with status 1, if a learner got worse. For CI."""
    from drifbench.render import verdicts
    from drifbench.render.formats import captioned

    results = _load(folders, all, seeds, learner, adversary)
    frame = results.gate(baseline, tolerance=tolerance, max_ratio=max_ratio, save_baseline=save_baseline)
    if format == Formats.markdown:
        sys.stdout.write(verdicts.gate_summary(frame, tolerance))
    else:
        emit(
            format,
            lambda: captioned(frame, verdicts.GATE_CAPTION),
            lambda _: verdicts.gate(frame, tolerance, full),
        )
    _say_hidden_seeds(results)
    passed = frame["passed"].all()
    if save_baseline:
        say(f"Saved the baseline {save_baseline}." if passed else "The gate failed, so no baseline is saved.")
    raise Exit(0 if passed else 1)


def report(
    folders: Folders = None,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")] = Path("report.html"),
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each figure here, as PDF, SVG and PNG.")
    ] = None,
    measure: Measure = "error",
    all: All = False,
    seeds: Seeds = None,
    learner: Learners = None,
    adversary: Adversaries = None,
) -> None:
    """Write one HTML file with the ranking and its figures."""
    results = _load(folders, all, seeds, learner, adversary)
    results.report(out, figures, measure)
    _say_hidden_seeds(results)
    say(f"Wrote {out}" + (f", and its figures into {figures}." if figures else "."))
