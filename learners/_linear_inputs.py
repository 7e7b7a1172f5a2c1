"""Turns a point into the inputs of a linear rule, whatever its features' kinds and scales."""

import math
from typing import NamedTuple

import numpy as np

from drifbench import Floats, Ints, Task, kernel
from drifbench.concepts import Halfspaces

LARGEST_INPUT = 8.0  # in standard deviations
LARGEST_SURPRISE = 30.0  # likewise: a wilder value moves the mean and the deviation no further
LONGEST_MEMORY = 100_000  # steps over which they are averaged


class Inputs(NamedTuple):
    """A point as a vector of columns, of which the intercept is the last.

    A number is standardised. A nominal feature has a column for each value, or one of ±1 if it has two. A
    missing value is 0.
    """

    values: Floats
    as_they_come: bool  # halfspaces pass through the origin, and their points have length 1
    first_columns: Ints
    sizes: Ints  # how many values a nominal feature has; 0 for a numeric one
    counts: Floats  # these three describe the numbers seen so far
    means: Floats
    deviations: Floats


def inputs_for(task: Task) -> Inputs:
    as_they_come = isinstance(task.concepts, Halfspaces)
    sizes = np.array([len(task.nominal.get(place, ())) for place in range(task.width)], np.int64)
    spans = np.where(sizes > 2, sizes, 1)
    return Inputs(
        values=np.ones(spans.sum() + (0 if as_they_come else 1)),
        as_they_come=as_they_come,
        first_columns=np.cumsum(spans) - spans,
        sizes=sizes,
        counts=np.zeros(task.width),
        means=np.zeros(task.width),
        deviations=np.zeros(task.width),
    )


@kernel
def read(inputs: Inputs, x: Floats, learn: bool) -> None:
    """Sets `values` for this point."""
    for i in range(len(x)):
        column, size = inputs.first_columns[i], inputs.sizes[i]
        if inputs.as_they_come:
            inputs.values[column] = x[i]
        elif size == 0:
            inputs.values[column] = _standardised(inputs, i, x[i], learn)
        elif size <= 2:
            inputs.values[column] = int(x[i] == 1) - int(x[i] == 0)
        else:
            for value in range(size):
                inputs.values[column + value] = x[i] == value


@kernel
def _standardised(inputs: Inputs, i: int, number: float, learn: bool) -> float:
    """By the mean and the deviation that include this number. No number is squared, so none overflows."""
    gap, deviation = number - inputs.means[i], inputs.deviations[i]
    if not math.isfinite(gap):
        return 0.0
    share = 1 / (inputs.counts[i] + 1)
    if deviation > 0:
        surprise = min(max(gap / deviation, -LARGEST_SURPRISE), LARGEST_SURPRISE)
        gap = surprise * deviation
        deviation *= math.sqrt((1 - share) * (1 + share * surprise * surprise))
    else:
        deviation = abs(gap) * math.sqrt((1 - share) * share)
    if learn:
        inputs.counts[i] = min(inputs.counts[i] + 1, LONGEST_MEMORY)
        inputs.means[i] += share * gap
        inputs.deviations[i] = deviation
    if deviation == 0:
        return 0.0
    return float(min(max((1 - share) * gap / deviation, -LARGEST_INPUT), LARGEST_INPUT))
