"""Compares a run's plan with what a folder already holds."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from drifbench.model.types import Bools, Ints
from drifbench.record import PlanRecord, PluginRecord, Refusal, RunRecord
from drifbench.store.reader import Part, ResultStore


class Outstanding(NamedTuple):
    missing: list[Bools]  # for each scenario, by seed and player
    failed: list[Bools]  # those of the missing that have been tried
    works: set[tuple[int, int]]  # pairs of scenario and learner that have a trial that is ok
    not_applicable: list[Refusal]  # as earlier runs found them
    stored: int


class _Places(NamedTuple):
    """Where the plan has each scenario and learner of an earlier run; -1 if it does not."""

    scenarios: Ints
    learners: Ints


class _Trials:
    """The trials of a plan, numbered by scenario, then seed, then player."""

    def __init__(self, asked: PlanRecord) -> None:
        self.asked = asked
        self.first_seed = np.array([one.first_seed for one in asked.assignments])
        self.end_seed = np.array([one.end_seed for one in asked.assignments])
        self.players = np.array([len(one.learners) for one in asked.assignments])
        self.starts = np.concatenate(([0], ((self.end_seed - self.first_seed) * self.players).cumsum()))
        # A learner's place among a scenario's players, or -1. The extra row and column are for the place -1.
        self.player = np.full((len(asked.scenarios) + 1, len(asked.learners) + 1), -1, np.int16)
        for scenario, assignment in enumerate(asked.assignments):
            self.player[scenario, list(assignment.learners)] = np.arange(len(assignment.learners))
        self._scenarios, self._learners = _by_fingerprint(asked.scenarios), _by_fingerprint(asked.learners)

    def places(self, run: RunRecord) -> _Places:
        return _Places(
            np.array([self._scenarios.get(one.fingerprint, -1) for one in run.scenarios]),
            np.array([self._learners.get(one.fingerprint, -1) for one in run.learners]),
        )

    def of(self, part: Part, places: _Places) -> tuple[Ints, Bools]:
        """The numbers of the part's rows that are in the plan, and whether each is ok."""
        scenario = places.scenarios[part.scenario]
        player = self.player[scenario, places.learners[part.learner]]
        planned = (
            (player >= 0) & (self.first_seed[scenario] <= part.seed) & (part.seed < self.end_seed[scenario])
        )
        scenario, player = scenario[planned], player[planned]
        nth_seed = part.seed[planned] - self.first_seed[scenario]
        return self.starts[scenario] + nth_seed * self.players[scenario] + player, part.ok[planned]

    def by_scenario(self, values: Bools) -> list[Bools]:
        """Views of a value for each trial: for each scenario, by seed and player."""
        spans = zip(pairwise(self.starts), self.players, strict=True)
        return [values[start:end].reshape(-1, players) for (start, end), players in spans]


def _by_fingerprint(records: Sequence[PluginRecord]) -> dict[str, int]:
    return {record.fingerprint: place for place, record in enumerate(records)}


def outstanding(store: ResultStore, asked: PlanRecord) -> Outstanding:
    """A trial is there if a row that is ok has its seed and both its fingerprints."""
    trials = _Trials(asked)
    places = {run.id: trials.places(run) for run in store.runs.values()}
    missing = np.ones(trials.starts[-1], np.bool_)
    tried = np.zeros_like(missing)
    works = np.zeros(trials.player.shape, np.bool_)
    for part in store.parts():
        scenarios, learners = places[part.run.id]
        works[scenarios[part.scenario[part.ok]], learners[part.learner[part.ok]]] = True
        numbers, ok = trials.of(part, places[part.run.id])
        tried[numbers] = True
        missing[numbers[ok]] = False
    stored = len(missing) - int(np.count_nonzero(missing))

    refusals = {
        (refusal.scenario, refusal.learner): refusal
        for run in store.runs.values()
        for refusal in _standing_refusals(run, places[run.id], trials)
    }
    missing_by_scenario = trials.by_scenario(missing)
    for scenario, learner in refusals:
        missing_by_scenario[scenario][:, trials.player[scenario, learner]] = False
    working = np.argwhere(works & (trials.player >= 0)).tolist()
    return Outstanding(
        missing=missing_by_scenario,
        failed=trials.by_scenario(tried & missing),
        works={(scenario, learner) for scenario, learner in working},
        not_applicable=list(refusals.values()),
        stored=stored,
    )


def _standing_refusals(run: RunRecord, places: _Places, trials: _Trials) -> list[Refusal]:
    """A user's learner may have refused by chance, so its refusal stands for the seeds that it met."""
    standing = []
    for refusal in run.not_applicable:
        scenario, learner = int(places.scenarios[refusal.scenario]), int(places.learners[refusal.learner])
        if trials.player[scenario, learner] >= 0:
            then, now = run.assignments[refusal.scenario], trials.asked.assignments[scenario]
            met_them = then.first_seed <= now.first_seed and now.end_seed <= then.end_seed
            if met_them or run.learners[refusal.learner].built_in:
                standing.append(Refusal(scenario, learner, refusal.reason))
    return standing
