"""How long trials take, as measured so far."""

import numpy as np

from drifbench.model.types import Floats, Ints
from drifbench.plan.rows import LEARNER, SCENARIO

SET_UP_STEPS = 3000  # what a trial costs before its first step
# Seconds a step. A bad first guess is harmless: a worker hands back what it has no time for.
BUILT_IN_GUESS, PLUG_IN_GUESS = 2e-7, 2e-6


class TimeEstimates:
    """Work is counted in steps, each trial's set-up included. The arrays are by learner."""

    def __init__(self, scenario_steps: Ints, built_in: list[bool]) -> None:
        self._trial_work = scenario_steps + SET_UP_STEPS
        self._latest_pace = np.where(built_in, BUILT_IN_GUESS, PLUG_IN_GUESS)
        self._seconds_spent = np.zeros(len(built_in))
        self._work_done = np.zeros(len(built_in))
        self._work_left = np.zeros(len(built_in))

    def expect(self, scenario: int, learners: Ints, trial_counts: Ints) -> None:
        self._work_left[learners] += trial_counts * float(self._trial_work[scenario])

    def strike_off(self, trials: Ints) -> None:
        """These are no longer to be played."""
        self._work_left -= self._work_of(trials)

    def observe(self, trials: Ints, seconds: Floats) -> None:
        work = self._work_of(trials)
        spent = np.bincount(trials[:, LEARNER], seconds, len(work))
        np.divide(spent, work, out=self._latest_pace, where=work > 0)
        self._seconds_spent += spent
        self._work_done += work

    def seconds_of(self, trials: Ints) -> Floats:
        """For each, at its learner's latest pace."""
        return self._latest_pace[trials[:, LEARNER]] * self._trial_work[trials[:, SCENARIO]]

    def seconds_left(self) -> float:
        """For one worker, at each learner's mean pace so far."""
        pace = self._latest_pace.copy()
        np.divide(self._seconds_spent, self._work_done, out=pace, where=self._work_done > 0)
        return float(self._work_left @ pace)

    @property
    def is_a_guess(self) -> bool:
        """Whether some learner that has work left has not been timed yet."""
        return bool(((self._work_left > 0) & (self._work_done == 0)).any())

    def _work_of(self, trials: Ints) -> Floats:
        work = self._trial_work[trials[:, SCENARIO]]
        return np.bincount(trials[:, LEARNER], work, len(self._work_left)).astype(float)
