"""Plays a schedule in this process, without Ray."""

import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import cache
from typing import Any

import numpy as np

from drifbench.engine.board import Board
from drifbench.engine.player import Contestant, Job, Player
from drifbench.engine.schedule import Schedule
from drifbench.engine.status import Status, status
from drifbench.errors import RunError


class Inline:
    def __init__(self, schedule: Schedule, timeout: float | None) -> None:
        self.schedule, self.timeout = schedule, timeout
        self.current: tuple[Job, Board] | None = None

    def run(self) -> None:
        plan = self.schedule.plan
        scenario = cache(lambda s: Contestant(plan.scenarios[s].entry, plan.scenarios[s].steps))
        learner = cache(lambda number: Contestant(plan.learners[number]))
        with closing(Board(None, self.timeout)) as board, sheltered():
            player = Player(board, scenario, learner, passes=(RunError, KeyboardInterrupt))
            while (home := self.schedule.home_for("")) is not None:
                if job := self.schedule.take(home, 1):
                    self.current = job, board
                    self.schedule.complete(job, player.run(job))

    def status(self) -> Status:
        posted = [(self.current[0], self.current[1].read())] if self.current else []
        return status(self.schedule, 1, posted)


@contextmanager
def sheltered() -> Iterator[None]:
    """Keeps plug-ins off standard output, and restores the working folder and the global generators."""
    sys.stdout.flush()
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(os.chdir, os.getcwd())  # noqa: PTH109
        stack.callback(os.close, saved := os.dup(1))
        stack.callback(os.dup2, saved, 1)
        os.dup2(2, 1)
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = _once(warnings.showwarning)
        with redirect_stdout(sys.stderr):
            yield


def _once(show: Callable[..., None]) -> Callable[..., None]:
    """Python forgets what it has warned of when filters change, which in scikit-learn is at every step."""
    seen = set()

    def once(message: object, category: type, filename: str, lineno: int, *rest: Any, **named: Any) -> None:
        if (filename, lineno) not in seen:
            seen.add((filename, lineno))
            show(message, category, filename, lineno, *rest, **named)

    return once
