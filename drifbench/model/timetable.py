"""When a stream changes from one concept to the next, and how gradually."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from drifbench.model.types import Floats

WIDTHS_OF_TAIL = 10  # this many widths from a change, its sigmoid is within 1e-17 of 0 or 1


class Change(NamedTuple):
    """The steps `start` to `stop`, over which `new` takes over. It is the likelier from `position` on."""

    old: int
    new: int
    position: int
    start: int
    stop: int
    width: int

    def shares(self, start: int, stop: int) -> Floats:
        """The chance that each of these steps is drawn from the new concept."""
        if not self.width:
            return np.ones(stop - start)
        offsets = np.arange(start + 1.0 - self.position, stop + 1.0 - self.position)
        # The sigmoid is ½ + ½ tanh. Each half is stretched so that it ends at 0 or 1, before the next begins.
        slope = 2 / self.width
        before = math.tanh(slope * (self.position - self.start))
        after = math.tanh(slope * (self.stop - self.position))
        shares = 0.5 + 0.5 * np.tanh(slope * offsets) / np.where(offsets < 0, before, after)
        return np.clip(shares, 0, 1, out=shares)


@dataclass(frozen=True)
class Timetable:
    """The concepts of `order` in turn and then again, each for `every` steps."""

    order: tuple[int, ...]
    every: int
    width: int

    def concept_at(self, step: int) -> int:
        return self.order[step // self.every % len(self.order)]

    def positions(self, steps: int) -> Iterator[int]:
        """Where the concept changes, in all the rounds of the order that so many steps reach into.

        So a stream that ends with a round does not start to fade into the next.
        """
        one_round = self.every * len(self.order)
        end = math.ceil(steps / one_round) * one_round
        for position in range(self.every, end, self.every):
            if self.concept_at(position) != self.concept_at(position - 1):
                yield position

    def changes(self, steps: int) -> Iterator[Change]:
        """The changes in turn. Two that would overlap meet halfway; the first may start before step 0."""
        tail = WIDTHS_OF_TAIL * self.width
        start = -tail
        for position, following in zip_longest(self.positions(steps), islice(self.positions(steps), 1, None)):
            start, stop = max(start, position - tail), position + max(tail, 1)
            if following is not None:
                stop = min(stop, (position + following + 1) // 2)
            old, new = self.concept_at(position - 1), self.concept_at(position)
            yield Change(old, new, position, start, stop, self.width)
            start = stop
