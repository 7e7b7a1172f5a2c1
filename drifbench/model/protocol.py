"""What a protocol is: when a label reaches the learner, if at all. They are in `drifbench/protocols/`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from numpy.random import Generator

from drifbench.model.types import Ints

NEVER = 2**62  # a label that is due at this step, or later, never arrives


class Protocol(ABC):
    """Changes when labels are due. It changes no point, and every step is still scored.

    Its file's name is a parameter that any scenario takes. The constructor has one annotated argument, of
    that name, whose default is the value at which the protocol does nothing. Several protocols apply in the
    alphabetical order of their names, each to the times that the one before gave.

    Attributes:
        lag: by how many steps it holds a label back, on average.
        share: the share of labels that it lets through.

    Set whichever applies: the scenario's rate follows from them (`theory.rate`), and learners are told them
    as `task.delay` and `task.reveal`.
    """

    lag: float = 0
    share: float = 1.0

    random: ClassVar[bool] = False
    """Whether it draws from `rng`, which makes each seed of a recording a trial of its own."""

    @abstractmethod
    def postpone(self, due: Ints, rng: Generator) -> Ints:
        """When each of some consecutive labels is due, given when it would be without this protocol.

        A label that is due at step s is learned just before step s is predicted. Steps count from 0, so
        without any protocol the label of step t is due at t + 1. It can only be made later, or NEVER.
        Steps count on through episodes, and a label that is due after its own episode never arrives.
        """


def total_lag(protocols: Sequence[Protocol]) -> float:
    return sum(protocol.lag for protocol in protocols)


def total_share(protocols: Sequence[Protocol]) -> float:
    return math.prod([protocol.share for protocol in protocols], start=1.0)
