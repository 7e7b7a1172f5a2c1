"""Keeps count of what has failed, and decides when to try again and when to give up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from drifbench.engine.faults import Fault
from drifbench.plan.plan import Plan

# A pair that never works is given up after 20 exceptions, or 5 fatal faults: crashes or timeouts.
MOST_STRIKES, STRIKES_A_FATAL_FAULT = 20, 4
# After so many fatal faults, a learner that has worked nowhere gets one try on each scenario, and then none.
FATAL_FAULTS_BEFORE_ONE_TRY, MOST_FATAL_FAULTS = 5, 40
MOST_UNEXPLAINED_LOSSES = 10  # of one trial, with a worker that could not say what it was doing


class Pair(NamedTuple):
    """Places in the plan."""

    scenario: int
    learner: int


class Trial(NamedTuple):
    scenario: int
    learner: int
    seed: int

    @property
    def pair(self) -> Pair:
        return Pair(self.scenario, self.learner)


@dataclass
class Cause:
    """Trials that failed in the same way."""

    culprit: str
    fault: Fault
    example: Trial
    trials: int = 0
    scenarios: set[int] = field(default_factory=set)


class Failures:
    def __init__(self, plan: Plan, working: Iterable[tuple[int, int]]) -> None:
        self._plan = plan
        self.causes: dict[tuple[str, str], Cause] = {}  # by culprit and kind
        self.given_up: Counter[int] = Counter()  # trials that were not played, by learner
        self._working_pairs: set[Pair] = set()  # those with a trial that is ok, in this run or an earlier one
        self._working_learners: set[int] = set()
        self._abandoned: set[Pair] = set()
        self._strikes: Counter[Pair] = Counter()
        self._fatal_faults: Counter[int] = Counter()  # by learner
        self._crashes: Counter[Trial] = Counter()
        self._unexplained_losses: Counter[Trial] = Counter()
        for pair in working:
            self.note_success(Pair(*pair))

    def has_played(self, pair: Pair) -> bool:
        """Whether some trial of the pair has a row, ok or not."""
        return pair in self._working_pairs or pair in self._strikes

    def note_success(self, pair: Pair) -> None:
        self._working_pairs.add(pair)
        self._working_learners.add(pair.learner)

    def note_failure(self, trial: Trial, fault: Fault) -> None:
        plan = self._plan
        entry = plan.scenarios[trial.scenario].entry if fault.by_adversary else plan.learners[trial.learner]
        culprit = entry.label or entry.plugin.name
        cause = self.causes.setdefault((culprit, fault.cause), Cause(culprit, fault, trial))
        cause.trials += 1
        cause.scenarios.add(trial.scenario)

        self._strikes[trial.pair] += STRIKES_A_FATAL_FAULT if fault.fatal else 1
        if fault.fatal:
            self._fatal_faults[trial.learner] += 1
        had_its_one_try = fault.fatal and self._always_fatal(trial.learner) > FATAL_FAULTS_BEFORE_ONE_TRY
        struck_out = self._strikes[trial.pair] >= MOST_STRIKES
        if (struck_out or had_its_one_try) and trial.pair not in self._working_pairs:
            self._abandoned.add(trial.pair)

    def is_given_up(self, pair: Pair) -> bool:
        return pair in self._abandoned or self._always_fatal(pair.learner) >= MOST_FATAL_FAULTS

    def retry_after_loss(self, trial: Trial, fault: Fault, was_playing: bool) -> bool:
        """Notes that a worker was lost with this trial, which it is or is not known to have been playing."""
        if not was_playing:
            self._unexplained_losses[trial] += 1
            return self._unexplained_losses[trial] < MOST_UNEXPLAINED_LOSSES
        if fault.status == "timeout" or self._always_fatal(trial.learner):
            return False
        self._crashes[trial] += 1
        return self._crashes[trial] == 1  # the first may have come from outside

    def _always_fatal(self, learner: int) -> int:
        """Its crashes and timeouts, if it has never worked; otherwise 0."""
        return 0 if learner in self._working_learners else self._fatal_faults[learner]
