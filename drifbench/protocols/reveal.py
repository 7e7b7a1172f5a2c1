from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.random import Generator

from drifbench.model.protocol import NEVER, Protocol
from drifbench.model.types import Ints


class Reveal(Protocol):
    """Each label is ever given with probability `reveal`. All learners get the same ones."""

    random = True

    def __init__(self, reveal: Annotated[float, Interval(gt=0, le=1)] = 1.0) -> None:
        self.share = reveal

    def postpone(self, due: Ints, rng: Generator) -> Ints:
        withheld = rng.random(len(due)) >= self.share
        postponed: Ints = np.maximum(due, withheld * NEVER)
        return postponed
