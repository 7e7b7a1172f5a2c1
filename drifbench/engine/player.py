"""Plays jobs, which are batches of trials. This is all that a worker does, on Ray or inline."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from time import monotonic
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from drifbench.engine import faults
from drifbench.engine.faults import Fault
from drifbench.engine.feed import Feed
from drifbench.engine.guards.referee import Referee
from drifbench.engine.guards.source_state import SourceGuard
from drifbench.engine.heartbeat import Heartbeat
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.engine.trial import Scoring, Turns
from drifbench.errors import RunError
from drifbench.measures.error import Curves
from drifbench.model.source import Chunk
from drifbench.model.types import Floats, Ints
from drifbench.plan.entry import active
from drifbench.plan.reads import Read, drain
from drifbench.plan.rows import CURVES, FIGURES, Ragged, Rows, figures_of


class Job(NamedTuple):
    number: int
    trials: Ints  # those of one stream are next to each other
    budget: float  # seconds, after which the rest are handed back


class JobResult(NamedTuple):
    """The first trials of a job, or all."""

    rows: Rows
    faults: dict[int, Fault]  # by place
    seconds: Floats
    reads: Mapping[str, list[Read]] = MappingProxyType({})  # what plug-ins have newly read


class _Row(NamedTuple):
    figures: tuple[float, ...] = (math.nan,) * len(FIGURES)
    curves: Curves = Curves()


class Player:
    """`scenario` and `learner` fetch an entry by its number, which for a plug-in runs the user's code."""

    def __init__(
        self,
        heartbeat: Heartbeat,
        scenario: Callable[[int], LoadedScenario],
        learner: Callable[[int], LoadedLearner],
        passes: tuple[type[BaseException], ...] = (RunError,),
    ) -> None:
        self.heartbeat = heartbeat
        self.fetch_scenario, self.fetch_learner = scenario, learner
        self.passes = passes  # these end the run rather than the trial
        self.scenarios: dict[int, LoadedScenario] = {}
        self.learners: dict[int, LoadedLearner] = {}
        self.referees: dict[LoadedLearner, Referee] = {}
        self.feed: Feed | None = None

    def run(self, job: Job) -> JobResult:
        trials, deadline = job.trials.tolist(), monotonic() + job.budget
        streams = [(scenario, seed) for scenario, _, seed in trials]
        rows: list[_Row] = []
        seconds: list[float] = []
        found: dict[int, Fault] = {}
        for place, (scenario, learner, seed) in enumerate(trials):
            shared = place + 1 < len(trials) and streams[place + 1] == streams[place]
            try:
                try:
                    self.heartbeat.start(job.number, place)
                    row = self._trial(scenario, learner, seed, shared)
                finally:
                    took = self.heartbeat.stop()
            except self.passes:
                raise
            except BaseException as error:  # a learner may even call sys.exit
                took = self.heartbeat.stop()  # a timeout may have cut the first call short
                row, found[place] = _Row(), self._fault(error)
            rows.append(row)
            seconds.append(took)
            if not shared:
                self.feed = None
            if monotonic() > deadline:
                break
        self.feed = None
        return JobResult(_as_rows(job.trials[: len(rows)], rows, found), found, np.array(seconds), drain())

    def _trial(self, scenario_number: int, learner_number: int, seed: int, shared: bool) -> _Row:
        if scenario_number not in self.scenarios or learner_number not in self.learners:
            self._load(scenario_number, learner_number)
        scenario, learner = self.scenarios[scenario_number], self.learners[learner_number]
        feed = self.feed = self.feed or Feed(scenario, seed, shared)
        stream, used_entropy = feed.open(), False
        seat = feed.seat(learner)
        if learner.trusted:
            scoring, turns = Scoring(stream), Turns(seat.build, stream, scenario.protocols)
            with nullcontext() if scenario.trusted else active(scenario.entry):  # for its concept class
                scoring.play(turns, self._reported(feed), self.heartbeat.clock)
            score = scoring.score(turns.learner)
        else:
            score, used_entropy = self.referees[learner].play(feed, seat, self._reported(feed))
        deterministic = not (feed.varies_by_seed or used_entropy or seat.task.has_drawn)
        figures = figures_of(score.mistakes, score.seconds, score.bound, deterministic, score.measures)
        return _Row(figures, score.curves)

    def _load(self, scenario_number: int, learner_number: int) -> None:
        with self.heartbeat.paused():  # an import may be slow, and is no part of the trial
            if scenario_number not in self.scenarios:
                scenario = self.fetch_scenario(scenario_number)
                if scenario.entry.plugin.home and not scenario.entry.foreign:
                    scenario.guard = SourceGuard(scenario.entry, scenario.steps)
                self.scenarios[scenario_number] = scenario
            if learner_number not in self.learners:
                learner = self.fetch_learner(learner_number)
                if not learner.trusted:
                    self.referees[learner] = Referee(learner, self.heartbeat)
                self.learners[learner_number] = learner

    def _reported(self, feed: Feed) -> Iterator[Chunk]:
        for chunk in feed.chunks():
            self.heartbeat.reach(chunk.first)
            yield chunk

    def _fault(self, error: BaseException) -> Fault:
        by_adversary = bool(self.feed and self.feed.in_source)
        if by_adversary:
            self.feed = None
        if self.heartbeat.timed_out:
            return faults.of_timeout(self.heartbeat.timeout or 0, error, by_adversary)
        return faults.of_error(error, by_adversary)


def _as_rows(trials: Ints, rows: list[_Row], found: dict[int, Fault]) -> Rows:
    status, message = ["ok"] * len(rows), [""] * len(rows)
    for place, fault in found.items():
        status[place], message[place] = fault.status, fault.message
    figures = np.array([row.figures for row in rows], np.float64)
    curves = {name: Ragged.of([getattr(row.curves, name) for row in rows]) for name in CURVES}
    return Rows(trials, status, message, figures, curves)
