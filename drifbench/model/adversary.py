"""What an adversary is: a source that states the target and the distribution, under a budget."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import get_args

from numpy.random import Generator

from drifbench import theory
from drifbench.model.block import Block
from drifbench.model.sampler import Sampler
from drifbench.model.source import DEFAULT_STEPS, Chunk, Source, StreamRequest
from drifbench.model.types import LEAST_DRIFT, MOST_D

DEFAULT_PERIODS = 10


class Adversary(Source):
    """Moves the target and the distribution. The constructor's arguments are its parameters.

    It only states them: the library samples the points, labels them and measures every step's drift against
    the budget. A constructor raises ValueError for parameters that it cannot play.

    Attributes:
        concepts: the concept class.
        gamma: the budget for the drift of the distribution, in L1 distance.
        delta: the budget for the drift of the target.
        budget: "max" holds each step to the budgets, "average" the mean of every prefix.
        setting: "realizable", "noisy" (labels are flipped) or "agnostic" (γ covers the labels too).
        period: the steps after which its attack repeats; a default scenario has at least ten periods.
        episode: if set, the learner starts afresh every so many steps, and blocks alone say what is scored.
        exponent: that of the optimal error against drift, if it differs from the setting's (½ or ⅓).
    """

    gamma: float = 0.0
    delta: float = 0.0
    budget: theory.Budget = "max"
    setting: theory.Setting = "realizable"

    @abstractmethod
    def blocks(self, rng: Generator) -> Iterator[Block]:
        """Blocks without end. All randomness comes from `rng`."""

    def chunks(self, request: StreamRequest) -> Iterator[Chunk]:
        return Sampler(self, request).chunks(self.blocks(request.rng("adversary")))

    def count_classes(self) -> int:
        return 2

    def scenario_steps(self, asked: int | None) -> int:
        steps = asked or max(DEFAULT_STEPS, DEFAULT_PERIODS * (self.period or 0))
        if self.episode:
            steps += -steps % self.episode  # whole episodes
        return steps

    def check_budget(self) -> None:
        if not 1 <= self.concepts.d <= MOST_D:
            raise ValueError(f"d must be from 1 to {MOST_D}")
        for name, drift in (("gamma", self.gamma), ("delta", self.delta)):
            if not (drift == 0 or LEAST_DRIFT <= drift <= 2):
                raise ValueError(f"{name} must be 0, or from {LEAST_DRIFT:.0e} to 2, not {drift}")
        for name, choices in (("budget", theory.Budget), ("setting", theory.Setting)):
            known = [choice for choice in get_args(choices) if choice != "unknown"]
            if getattr(self, name) not in known:
                raise ValueError(f"its {name} must be one of {', '.join(known)}")
        for name, steps in (("period", self.period), ("episode", self.episode)):
            if steps is not None and not (isinstance(steps, int) and steps >= 1):
                raise ValueError(f"its {name} must be a whole number of steps, not {steps!r}")
