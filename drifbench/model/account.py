"""Adds up the drift that a stream was measured to have, and holds it to the budget if there is one."""

import math

import numpy as np

from drifbench import theory
from drifbench.errors import RuleError
from drifbench.model.kernel import kernel
from drifbench.model.source import Source
from drifbench.model.types import Floats

TOLERANCE = 1e-6
ROUNDING = 1e-15  # forgiven even where a budget is zero
GAMMA, DELTA = range(2)
NO_FAULT = -1


class Overspent(RuleError):
    """An adversary drifted further than its budget allows."""


class Account:
    """The drift of one stream so far."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.episode = source.episode or 0
        self.totals = np.zeros(2)  # γ and δ
        self.before_episode = np.zeros(2)  # the totals as they stood when the episode began
        self.steps = 0

    def charge(self, gamma: Floats, delta: Floats) -> None:
        """Adds the next steps. Raises Overspent at the first that is over budget."""
        source = self.source
        if source.budget == "unknown":
            self.totals += gamma.sum(), delta.sum()
        else:
            step, drift = _charge(
                gamma,
                delta,
                source.gamma * (1 + TOLERANCE) + ROUNDING,
                source.delta * (1 + TOLERANCE) + ROUNDING,
                source.budget == "average",
                self.episode,
                self.steps,
                self.totals,
                self.before_episode,
            )
            if step != NO_FAULT:
                raise self._overspent(self.steps + step, drift, (gamma, delta)[drift][step])
        self.steps += len(gamma)

    def _overspent(self, step: int, drift: int, measured: float) -> Overspent:
        name = what = ("gamma", "delta")[drift]
        budget = getattr(self.source, name)
        if self.source.budget == "average":
            moves = step % self.episode if self.episode else step
            what = f"the mean {name}"
            measured = (self.totals[drift] - self.before_episode[drift]) / moves
        remedy = "" if budget else f"; state one in its constructor, as self.{name}"
        return Overspent(
            f"the adversary overspent at step {step}: {what} is {measured:.7g}, "
            f"over its budget of {budget:.7g}{remedy}"
        )

    def mean(self, drift: int) -> float:
        """The mean GAMMA or DELTA from one step to the next; NaN if it was not measured."""
        episodes = math.ceil(self.steps / self.episode) if self.episode else 1
        moves = self.steps - episodes
        return self.totals.item(drift) / moves if moves > 0 else math.nan

    def spent(self) -> float:
        """The share of the budget α that was used; NaN when there is none."""
        allowed = theory.combined_drift(self.source.gamma, self.source.delta)
        if not allowed > 0:
            return math.nan
        return theory.combined_drift(self.mean(GAMMA), self.mean(DELTA)) / allowed


@kernel
def _charge(
    gamma: Floats,
    delta: Floats,
    most_gamma: float,
    most_delta: float,
    average: bool,
    episode: int,
    first: int,
    totals: Floats,
    before_episode: Floats,
) -> tuple[int, int]:
    """Returns the first step that is over budget, or NO_FAULT, and which of its drifts is."""
    all_gamma, all_delta = totals[GAMMA], totals[DELTA]
    fault, drift = NO_FAULT, GAMMA
    moves = first % episode if episode else first
    for t in range(len(gamma)):
        if moves == 0 or moves == episode:  # the start of an episode is no move
            gamma[t] = delta[t] = moves = 0
            before_episode[GAMMA], before_episode[DELTA] = all_gamma, all_delta
        all_gamma += gamma[t]
        all_delta += delta[t]
        if average:
            gamma_fits = all_gamma - before_episode[GAMMA] <= moves * most_gamma
            delta_fits = all_delta - before_episode[DELTA] <= moves * most_delta
        else:
            gamma_fits = gamma[t] <= most_gamma
            delta_fits = delta[t] <= most_delta
        if not (gamma_fits and delta_fits):
            fault, drift = t, DELTA if gamma_fits else GAMMA
            break
        moves += 1
    totals[GAMMA], totals[DELTA] = all_gamma, all_delta
    return fault, drift
