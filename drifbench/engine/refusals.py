"""Decides what it means that a learner raised NotApplicable, in a way that no order of events can change.

A pair is not applicable if the learner refuses every seed. If it refuses some only, those trials fail: a rank
on the seeds that it chose to play would flatter it.
"""

from collections import defaultdict

from drifbench.engine.failures import Pair, Trial
from drifbench.engine.faults import Fault
from drifbench.plan.plan import Plan


class Refusals:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.not_applicable: dict[Pair, str] = {}  # with the learner's reason
        self._undecided: defaultdict[Pair, list[tuple[Trial, str]]] = defaultdict(list)

    def note(self, trial: Trial, reason: str, built_in: bool) -> None:
        """A built-in goes by the task alone, so one refusal speaks for all its seeds."""
        self._undecided[trial.pair].append((trial, reason))
        if built_in or len(self._undecided[trial.pair]) == len(self._plan.seeds[trial.scenario]):
            _, first_reason = min(self._undecided.pop(trial.pair))
            self.not_applicable[trial.pair] = first_reason

    def undecided_pairs(self) -> list[Pair]:
        return list(self._undecided)

    def overrule(self, pair: Pair) -> list[tuple[Trial, Fault]]:
        """Turns the pair's refusals so far into failures, since it has played another seed."""
        return [(trial, _fault(reason)) for trial, reason in self._undecided.pop(pair)]


def _fault(reason: str) -> Fault:
    message = (
        f"NotApplicable: {reason}\n"
        "It refused this seed but played others. Whether a learner applies may depend on the task alone."
    )
    return Fault("failed", message, cause="refused some seeds")
