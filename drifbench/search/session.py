"""What `attack` and `tune` share around the search: their options, a pool of workers and the messages."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from time import monotonic

from drifbench.engine import signals
from drifbench.engine.host import RayLost
from drifbench.engine.pool import Pool
from drifbench.errors import InputError
from drifbench.plan import suite as suites
from drifbench.render.text import duration, roughly
from drifbench.search.evaluator import Evaluator
from drifbench.store.writer import refuse_unwritable

MOST_EFFORT = 10**15


def results_folder(out: object) -> Path:
    if not isinstance(out, str | PathLike):
        raise InputError(f"out is the path of a folder, not {out!r:.60}.")
    refuse_unwritable(folder := Path(out).expanduser())
    return folder


def effort_steps(effort: object) -> int:
    steps = suites.whole(effort)
    if steps is None or not 1 <= steps <= MOST_EFFORT:
        raise InputError(f"effort is a whole number of steps, such as 1e8, not {effort!r:.60}.")
    return steps


def refuse_small_effort(effort: int, least: float) -> None:
    if effort < least:
        raise InputError(
            f"An effort of {effort:,} steps is too little to compare settings here. "
            f"Give --effort {math.ceil(least)} or more, or shorten the scenarios with --steps."
        )


@contextmanager
def searching(evaluator: Evaluator, steps: int) -> Iterator[None]:
    """Follows a search of about so many steps, and then reports the candidates that failed."""
    progress = evaluator.progress
    try:
        with Pool(), signals.terminable(), progress.searching(steps):
            yield
    except (KeyboardInterrupt, RayLost):
        saved = f"what was played saved in {evaluator.folder}"
        progress.say(f"Stopped, with {saved}. Run the same command again to go on.", "yellow")
        raise
    evaluator.report_failures()
    if progress.played_steps:
        took = duration(monotonic() - progress.began)
        progress.say(f"Played {roughly(progress.played_steps)} steps in {took}.\n")
    else:
        progress.say(f"Nothing to play: the whole search is already in {evaluator.folder}.\n")
