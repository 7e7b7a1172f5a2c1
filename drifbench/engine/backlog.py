"""The trials that wait for a worker, and how they are cut into batches.

Trials are arrays with a row of scenario, learner and seed for each. Learners are in *groups* by their code,
and a batch holds one group's trials, because each group is played in a process of its own.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drifbench.engine.estimates import TimeEstimates
from drifbench.model.types import Bools, Ints
from drifbench.plan.entry import Entry
from drifbench.plan.plan import Plan
from drifbench.plan.rows import LEARNER, SCENARIO, SEED

BUILT_IN = ""  # the group of all the built-in learners
MOST_TRIALS = 20_000  # in a batch


def code_of(entry: Entry) -> str:
    """Identifies the user's code that an entry runs, at its present version; BUILT_IN if there is none."""
    return " ".join(plugin.version.code for plugin in entry.plugins if plugin.home)


class _Grid(NamedTuple):
    """Trials of one scenario, at a byte each until their turn comes: a run may have a hundred million."""

    scenario: int
    learners: Ints
    first_seed: int
    wanted: Bools  # by seed and learner

    def trials(self) -> Ints:
        seeds, columns = self.wanted.nonzero()
        scenarios = np.full(len(seeds), self.scenario)
        return np.column_stack((scenarios, self.learners[columns], seeds + self.first_seed))


class _Apart(NamedTuple):
    """Trials that get a batch to themselves."""

    trials: Ints


class Backlog:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.groups = [code_of(entry) for entry in plan.learners]  # by learner
        self._queues: defaultdict[str, deque[Ints | _Grid | _Apart]] = defaultdict(deque)

    def waiting_groups(self) -> list[str]:
        return [group for group, queue in self._queues.items() if queue]

    def add(self, scenario: int, wanted: Bools) -> None:
        """Queues a scenario's trials, given by seed and player. Those of one stream stay together."""
        players, seeds = np.array(self._plan.players[scenario]), self._plan.seeds[scenario]
        columns_by_group = defaultdict(list)
        for column in np.flatnonzero(wanted.any(axis=0)).tolist():
            columns_by_group[self.groups[players[column]]].append(column)
        for group, columns in columns_by_group.items():
            seeds_a_grid = max(MOST_TRIALS // len(columns), 1)
            for first in range(0, len(seeds), seeds_a_grid):
                part = wanted[first : first + seeds_a_grid, columns]
                self._queues[group].append(_Grid(scenario, players[columns], seeds[first], part))

    def put_back(self, trials: Ints) -> None:
        """Puts trials of one group at the front of its queue."""
        if len(trials):
            by_scenario = np.split(trials, np.flatnonzero(np.diff(trials[:, SCENARIO])) + 1)
            self._queues[self.groups[trials[0, LEARNER]]].extendleft(reversed(by_scenario))

    def put_back_apart(self, trials: Ints) -> None:
        self._queues[self.groups[trials[0, LEARNER]]].appendleft(_Apart(trials))

    def take(
        self, group: str, seconds: float, estimates: TimeEstimates, still_wanted: Callable[[Ints], Ints]
    ) -> Ints:
        """A batch that should take about so long. It is empty if no waiting trial is still wanted."""
        queue = self._queues[group]
        if isinstance(front := queue[0], _Apart):
            queue.popleft()
            return still_wanted(front.trials)
        parts = [np.empty((0, 3), np.int64)]
        room, seconds_left = MOST_TRIALS, seconds
        while queue and not isinstance(front := queue[0], _Apart) and seconds_left > 0 and room > 0:
            queue.popleft()
            trials = still_wanted(front.trials() if isinstance(front, _Grid) else front)
            if len(trials) == 0:
                continue
            ends = np.cumsum(estimates.seconds_of(trials[:room]))
            size = min(int(ends.searchsorted(seconds_left)) + 1, len(ends))
            # End with a whole stream if that costs little more, since the next batch would make it again.
            following = trials[size : size + len(self.groups), SEED]
            whole = size + int((following == trials[size - 1, SEED]).sum())
            if whole <= len(ends) and ends[whole - 1] < seconds_left + seconds:
                size = whole
            self.put_back(trials[size:])
            parts.append(trials[:size])
            room -= size
            seconds_left -= ends[size - 1]
        return np.concatenate(parts)
