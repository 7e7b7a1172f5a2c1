"""Plays a schedule in this process, without Ray."""

import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from typing import Any

import numpy as np

from drifbench.engine.heartbeat import Heartbeat
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.engine.player import Job, Player
from drifbench.engine.schedule import Schedule
from drifbench.engine.status import Status, status
from drifbench.errors import RunError


class Inline:
    def __init__(self, schedule: Schedule, timeout: float | None) -> None:
        self.schedule, self.timeout = schedule, timeout
        self.current: tuple[Job, Heartbeat] | None = None

    def run(self) -> None:
        plan = self.schedule.plan

        def scenario(number: int) -> LoadedScenario:
            return LoadedScenario(plan.scenarios[number].entry, plan.scenarios[number].steps)

        def learner(number: int) -> LoadedLearner:
            return LoadedLearner(plan.learners[number])

        with closing(Heartbeat(None, self.timeout)) as heartbeat, sheltered():
            player = Player(heartbeat, scenario, learner, passes=(RunError, KeyboardInterrupt))
            while job := self.schedule.take(workers=1):
                self.current = job, heartbeat
                self.schedule.complete(job, player.run(job))

    def status(self) -> Status:
        if not self.current:
            return status(self.schedule, workers=1, readings=[])
        job, heartbeat = self.current
        return status(self.schedule, workers=1, readings=[(job, heartbeat.read())])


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
