from numpy.random import Generator

from drifbench.model.protocol import Protocol
from drifbench.model.types import Count, Ints


class Delay(Protocol):
    """Predicting step t, the learner has the labels up to step t − `delay`. This is River's `delay`."""

    def __init__(self, delay: Count = 1) -> None:
        self.lag = self.steps = delay - 1

    def postpone(self, due: Ints, rng: Generator) -> Ints:
        return due + self.steps
