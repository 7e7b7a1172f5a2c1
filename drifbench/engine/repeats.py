"""Spares the seeds that could only repeat a trial.

Where every seed gives the same stream, each learner plays one seed first. If it drew no randomness either,
that row is copied to the other seeds. Otherwise they are played.
"""

import numpy as np

from drifbench.engine.failures import Pair
from drifbench.model.types import Bools, Ints
from drifbench.plan.plan import Plan
from drifbench.plan.rows import FIGURES, Ragged, Rows


class Repeats:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._held_seeds: dict[Pair, Ints] = {}
        self.held = 0  # trials

    def hold_back(self, scenario: int, missing: Bools) -> Bools:
        """Of a scenario's missing trials, by seed and player, returns those to play straight away."""
        if self._plan.scenarios[scenario].facts.seeded:
            return missing
        first_only: Bools = missing & (missing.cumsum(axis=0) == 1)
        for learner, held in zip(self._plan.players[scenario], (missing & ~first_only).T, strict=True):
            if held.any():
                seeds = np.flatnonzero(held) + self._plan.seeds[scenario].start
                self._held_seeds[Pair(scenario, learner)] = seeds
                self.held += len(seeds)
        return first_only

    def release(self, pair: Pair) -> Ints:
        """The trials that were waiting for this pair's first; often none."""
        seeds = self._held_seeds.pop(pair, np.empty(0, np.int64))
        self.held -= len(seeds)
        return np.column_stack((np.full((len(seeds), 2), pair), seeds))


def is_deterministic(rows: Rows, place: int) -> bool:
    return rows.status[place] == "ok" and bool(rows.figures[place, FIGURES.index("deterministic")] == 1)


def copies(rows: Rows, place: int, trials: Ints) -> Rows:
    """The row at this place, once for each of these trials."""
    row, count = rows.only(np.arange(len(rows.trials)) == place), len(trials)
    curves = {
        name: Ragged(np.tile(curve.values, count), curve.lengths.repeat(count))
        for name, curve in row.curves.items()
    }
    figures = row.figures.repeat(count, axis=0)
    return Rows(trials, row.status * count, row.message * count, figures, curves)
