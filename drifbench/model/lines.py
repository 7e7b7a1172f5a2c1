"""A target that moves in straight pieces, stated without all its numbers at every step."""

import numpy as np
from numpy.typing import ArrayLike

from drifbench.errors import RuleError
from drifbench.model.kernel import kernel
from drifbench.model.types import Floats, Ints


class Lines:
    """A target whose numbers each move in straight pieces.

    At the block's step times[i], the number numbers[i] is at places[i], and goes on by speeds[i] a step.
    The pieces come in the order of their numbers, and then of their times. Each number has one at time 0.
    """

    def __init__(self, numbers: ArrayLike, times: ArrayLike, places: ArrayLike, speeds: ArrayLike) -> None:
        self.numbers: Ints = np.array(numbers, np.int64, ndmin=1)
        self.times: Ints = np.array(times, np.int64, ndmin=1)
        self.places: Floats = np.array(places, np.float64, ndmin=1)
        self.speeds: Floats = np.array(speeds, np.float64, ndmin=1)
        if {array.shape for array in (self.numbers, self.times, self.places, self.speeds)} != {
            (self.times.size,)
        }:
            raise RuleError("Lines needs a number, a time, a place and a speed for each piece")
        opens = self.times == 0
        in_order = (
            np.array_equal(self.numbers, opens.cumsum() - 1) and (opens[1:] | (np.diff(self.times) > 0)).all()
        )
        if not (len(opens) and opens[0] and in_order):
            raise RuleError("Lines needs the pieces of number 0, 1, … in turn, with times increasing from 0")
        self.firsts: Ints = np.append(opens.nonzero()[0], len(opens))  # of each number's pieces, then the end
        self.width = len(self.firsts) - 1

    def __getitem__(self, steps: Ints) -> Floats:
        """The whole target at each of these steps, which are in increasing order."""
        numbers = np.tile(np.arange(self.width), len(steps))
        return self.values(steps.repeat(self.width), numbers).reshape(len(steps), self.width)

    def values(self, steps: Ints, numbers: Ints) -> Floats:
        """The target's number numbers[t] at steps[t]. The steps are in increasing order."""
        values = np.empty(len(steps))
        _look_up(
            self.times, self.places, self.speeds, self.firsts, self.firsts.copy(), steps, numbers, values
        )
        return values

    def movement(self, steps: int) -> Floats | None:
        """How far all the numbers together move on arrival at each step; None if one leaves [0, 1]."""
        moved, pace_changes = np.zeros(steps), np.zeros(steps + 1)
        inside = _add_up(self.times, self.places, self.speeds, moved, pace_changes)
        return moved if inside else None

    def tobytes(self) -> bytes:
        return self.times.tobytes() + self.places.tobytes() + self.speeds.tobytes()


@kernel
def _look_up(
    times: Ints,
    places: Floats,
    speeds: Floats,
    firsts: Ints,
    current: Ints,
    steps: Ints,
    numbers: Ints,
    values: Floats,
) -> None:
    for t in range(len(steps)):
        number = numbers[t]
        if not 0 <= number < len(firsts) - 1:
            raise ValueError("the target has no such number")
        while current[number] + 1 < firsts[number + 1] and times[current[number] + 1] <= steps[t]:
            current[number] += 1
        piece = current[number]
        values[t] = places[piece] + speeds[piece] * (steps[t] - times[piece])


@kernel
def _add_up(times: Ints, places: Floats, speeds: Floats, moved: Floats, pace_changes: Floats) -> bool:
    steps = len(moved)
    for piece in range(len(times)):
        start = times[piece]
        if start >= steps:
            continue
        is_followed = piece + 1 < len(times) and 0 < times[piece + 1] < steps
        end = times[piece + 1] if is_followed else steps
        last_place = places[piece] + speeds[piece] * (end - 1 - start)
        if not (0 <= places[piece] <= 1 and 0 <= last_place <= 1):
            return False
        pace_changes[start + 1] += abs(speeds[piece])
        pace_changes[end] -= abs(speeds[piece])
        if is_followed:
            moved[end] += abs(places[piece + 1] - last_place)
    pace = 0.0
    for t in range(steps):
        pace += pace_changes[t]
        moved[t] += max(pace, 0.0)
    return True
