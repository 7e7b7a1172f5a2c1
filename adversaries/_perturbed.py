"""What a perturbed number says about the true one, which was uniform.

A number is perturbed by adding a uniform amount within a radius, and is then clipped to its range.
"""

from typing import NamedTuple

import numpy as np

from drifbench import Floats, kernel

PARTS = 12  # where a chance has no simple formula, a belief is averaged over so many equal parts


class Belief(NamedTuple):
    """The true number is between `low` and `high`, and is known if they are equal."""

    low: float
    high: float
    seen: float
    radius: float
    clipped: int  # −1 at the bottom of the range, 1 at the top, and otherwise 0


@kernel
def belief(seen: float, radius: float, least: float, most: float, bottom: float, top: float) -> Belief:
    """The true number was between `least` and `most`. It was clipped to between `bottom` and `top`."""
    if radius == 0:
        return Belief(seen, seen, seen, radius, 0)
    clipped = int(seen >= top) - int(seen <= bottom)
    high = most if clipped > 0 else min(seen + radius, most)
    return Belief(max(seen - radius, least), high, seen, radius, clipped)


@kernel
def _weight_below(number: Belief, value: float) -> float:
    """An integral of the likelihood, which is flat unless the number was clipped, and then has a ramp."""
    if number.clipped == 0:
        return value
    towards_clip = number.clipped * (value - number.seen) + number.radius
    on_ramp = min(towards_clip, 2 * number.radius)
    return number.clipped * (on_ramp**2 / (4 * number.radius) + towards_clip - on_ramp)


@kernel
def chance_between(number: Belief, low: float, high: float) -> float:
    if number.low == number.high:
        return 1.0 if (low <= number.low) & (number.low <= high) else 0.0
    low, high = min(max(low, number.low), number.high), min(max(high, number.low), number.high)
    whole = _weight_below(number, number.high) - _weight_below(number, number.low)
    return (_weight_below(number, high) - _weight_below(number, low)) / whole


@kernel
def part(number: Belief, index: int) -> tuple[float, float]:
    """The middle of one of a belief's parts, and the chance of that part. The number must not be known."""
    length = (number.high - number.low) / PARTS
    low = number.low + index * length
    return low + length / 2, chance_between(number, low, low + length)


@kernel
def chance_of_sum_over(first: Belief, second: Belief, value: float) -> float:
    if first.high + second.high <= value:
        return 0.0
    if first.low + second.low > value:
        return 1.0
    if second.low == second.high:
        return chance_between(first, value - second.low, np.inf)
    chance = 0.0
    for index in range(PARTS):
        middle, weight = part(second, index)
        chance += weight * chance_between(first, value - middle, np.inf)
    return chance


def whole_number_beliefs(values: int, radius: float) -> Floats:
    """For consecutive whole numbers, rounded once perturbed: the chance of each (a column) given one seen."""
    if radius == 0:
        return np.eye(values)
    edges = np.concatenate([[-np.inf], np.arange(values - 1) + 0.5, [np.inf]])
    likelihood = np.diff(np.clip(edges[:, None] - np.arange(values), -radius, radius), axis=0)
    beliefs: Floats = likelihood / likelihood.sum(axis=1, keepdims=True)
    return beliefs
