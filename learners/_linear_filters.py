"""Gaussian filters over the weights of a linear rule, side by side, and their vote.

The layout makes the inner loops long, so that they become vector instructions, which doubles the speed:

- A *vector* is flat, and holds column i of filter k at `i * FILTERS + k`.
- A covariance is kept by *bands*. Band b is the vector of the covariances of each column i with column i + b,
  counted round the end. With an odd number n of columns, bands 0 to (n − 1)/2 hold each pair once. Band 0
  alone is the diagonal form.
- A vector that is read or written round the end has *overhang*: room to repeat its start.
"""

import math
from typing import NamedTuple

import numpy as np

from drifbench import Floats, kernel

from ._linear_inputs import Inputs  # noqa: TID251

# Sharp filters expect a crisp boundary that may move steadily. Soft ones expect classes that overlap, and
# whose shares change.
SHARP_DRIFTS = np.geomspace(1e-7, 3e-2, 8)  # the share of a weight's variance that a step renews
SOFT_DRIFTS = np.geomspace(1e-6, 1e-1, 8)
SHARP_BLUR, SOFT_BLUR = 1e-7, 0.125  # the variance of the noise on a score, for each feature
SHARP_INTERCEPT, SOFT_INTERCEPT = 3.0, 30.0  # how much faster than a weight the intercept drifts
MOMENTUM = 0.15  # times the root of the drift: the share of a correction that joins a sharp filter's velocity
FRICTION = 0.3  # how fast a velocity fades, against that share

FIRST_FLIP, LEAST_FLIP, MOST_FLIP = 0.02, 1e-4, 0.4  # each filter's estimate of the share of wrong labels
FIRST_FLIP_STEPS = 20  # the first estimate counts as this many labels
FLIP_MEMORY = 300  # steps
SHARED_VOTE = 1e-4  # handed out evenly at each step, so that a filter that fell behind can lead again
MOST_WIDENING = 0.2  # a surprising label widens the variance along its point by at most this share
TINY = 1e-100  # keeps what fades away clear of denormal numbers, which are slow

# The normal distribution is looked up, at margins that are rounded to a grid of standard deviations.
SUREST, GRID = 7, 128
MARGINS = np.arange(-SUREST * GRID, SUREST * GRID + 1) / GRID
DENSITIES = np.exp(-(MARGINS**2) / 2) / math.sqrt(2 * math.pi)
CHANCES = np.array([math.erfc(-margin / math.sqrt(2)) / 2 for margin in MARGINS])


class Filters(NamedTuple):
    """Two classes share one rule, which scores class 1 against a score of 0. More classes have one each."""

    means: Floats  # a vector for each rule
    velocities: Floats  # likewise
    covariances: Floats  # by rule and band
    flips: Floats  # by filter
    votes: Floats  # by filter
    labels_seen: Floats  # one number
    # Constants
    blurs: Floats  # by filter
    drifts: Floats  # a vector: the variance that a step adds
    kept: Floats  # a vector: the share of a covariance that a step keeps
    kept_roots: Floats  # a vector: the share of a mean
    momenta: Floats  # a vector
    # Room for one step's work
    point: Floats  # a vector with overhang
    scores: Floats  # by class and filter
    spreads: Floats  # covariance times point, with overhang, for the true class and for its rival
    variances: Floats  # by filter: of the true class's lead over its rival
    pulls: Floats  # by filter: how far the mean moves along a spread
    narrowings: Floats  # by filter: how far the covariance narrows along it
    corrections: Floats  # a vector: pulls times a spread
    gains: Floats  # a vector: narrowings times a spread


def filters_for(inputs: Inputs, classes: int, diagonal: bool) -> Filters:
    drift = np.concatenate((SHARP_DRIFTS, SOFT_DRIFTS))
    count, sharp = len(drift), np.arange(len(drift)) < len(SHARP_DRIFTS)
    rules = 1 if classes == 2 else classes
    columns = len(inputs.values) | 1  # an added one stays 0
    bands = 1 if diagonal else columns // 2 + 1
    length, overhang = columns * count, (bands - 1) * count
    drifts, blurs = np.tile(drift, (columns, 1)), np.where(sharp, SHARP_BLUR, SOFT_BLUR)
    if not inputs.as_they_come:
        drifts[len(inputs.values) - 1] *= np.where(sharp, SHARP_INTERCEPT, SOFT_INTERCEPT)
        blurs *= len(inputs.sizes) + 1
    covariances = np.zeros((rules, bands, length))
    covariances[:, 0] = 1
    return Filters(
        means=np.zeros((rules, length)),
        velocities=np.zeros((rules, length)),
        covariances=covariances,
        flips=np.full(count, FIRST_FLIP),
        votes=np.full(count, 1 / count),
        labels_seen=np.zeros(1),
        blurs=blurs,
        drifts=drifts.ravel(),
        kept=np.tile(1 - drift, columns),
        kept_roots=np.tile(np.sqrt(1 - drift), columns),
        momenta=np.tile(np.where(sharp, MOMENTUM * np.sqrt(drift), 0), columns),
        point=np.zeros(length + overhang),
        scores=np.zeros((classes, count)),
        spreads=np.zeros((2, length + overhang)),
        variances=np.zeros(count),
        pulls=np.zeros(count),
        narrowings=np.zeros(count),
        corrections=np.zeros(length),
        gains=np.zeros(length),
    )


@kernel
def score(filters: Filters, values: Floats) -> None:
    """Sets each filter's score for each class."""
    count = len(filters.votes)
    for column in range(len(values)):
        _fill(filters.point[column * count :][:count], values[column])
    _repeat_start(filters.point, len(filters.kept))
    first = len(filters.scores) - len(filters.means)
    for rule in range(len(filters.means)):
        _fill(filters.scores[first + rule], 0.0)
        _add_dots(filters.scores[first + rule], filters.means[rule], filters.point)


@kernel
def favourite(filters: Filters, other_than: int) -> int:
    """The class with the highest score by the vote. Ties go to the lowest."""
    best, highest = int(other_than == 0), -math.inf
    for label in range(len(filters.scores)):
        total = 0.0
        for k in range(len(filters.votes)):
            total += filters.votes[k] * filters.scores[label, k]
        if total > highest and label != other_than:
            best, highest = label, total
    return best


@kernel
def update(filters: Filters, label: int) -> None:
    """Takes in that the class `label` outscores its strongest rival, at the point that was last scored."""
    first = len(filters.scores) - len(filters.means)
    pair = (label, 1 - label if first else favourite(filters, label))
    _fill(filters.variances, 0.0)
    for side in range(2):
        if pair[side] >= first:
            spread = filters.spreads[side]
            _multiply(filters.covariances[pair[side] - first], filters.point, len(filters.votes), spread)
            _add_dots(filters.variances, spread[: len(filters.kept)], filters.point)
    _weigh(filters, filters.scores[pair[0]], filters.scores[pair[1]])
    for side in range(2):
        if pair[side] >= first:
            _correct(filters, pair[side] - first, filters.spreads[side], 1.0 - 2 * side)


@kernel
def _weigh(filters: Filters, winner: Floats, rival: Floats) -> None:
    """Matches the mean and the variance of each filter's posterior, and moves the votes by Bayes' rule."""
    filters.labels_seen[0] += 1
    flip_share = 1 / min(filters.labels_seen[0] + FIRST_FLIP_STEPS, FLIP_MEMORY)
    count, total = len(filters.votes), 0.0
    for k in range(count):
        precision = 1 / math.sqrt(abs(filters.variances[k]) + filters.blurs[k])
        place = int(((winner[k] - rival[k]) * precision + SUREST) * GRID + 0.5)
        place = min(max(place, 0), len(MARGINS) - 1)
        flip, agrees = filters.flips[k], CHANCES[place]
        likelihood = flip + (1 - 2 * flip) * agrees
        surprise = 1 / likelihood
        slope = (1 - 2 * flip) * DENSITIES[place] * surprise
        filters.pulls[k] = slope * precision
        filters.narrowings[k] = max(slope * (slope + MARGINS[place]), -MOST_WIDENING) * precision * precision
        was_flipped = flip * (1 - agrees) * surprise
        filters.flips[k] = min(max(flip + flip_share * (was_flipped - flip), LEAST_FLIP), MOST_FLIP)
        filters.votes[k] *= likelihood
        total += filters.votes[k]
    for k in range(count):
        filters.votes[k] = filters.votes[k] * ((1 - SHARED_VOTE) / total) + SHARED_VOTE / count


@kernel
def _correct(filters: Filters, rule: int, spread: Floats, sign: float) -> None:
    """Moves one rule to its posterior, and then on by a step of drift."""
    count, kept, corrections, gains = len(filters.votes), filters.kept, filters.corrections, filters.gains
    _scale(corrections, spread, filters.pulls)
    means, velocities = filters.means[rule], filters.velocities[rule]
    for at in range(len(kept)):
        correction = sign * corrections[at] + TINY
        velocities[at] += filters.momenta[at] * (correction - FRICTION * velocities[at])
        means[at] = filters.kept_roots[at] * (means[at] + correction + velocities[at])
    _scale(gains, spread, filters.narrowings)
    for offset in range(filters.covariances.shape[1]):
        band, partners = filters.covariances[rule, offset], spread[offset * count :]
        for at in range(len(kept)):
            band[at] = kept[at] * (band[at] - gains[at] * partners[at]) + TINY
    variances = filters.covariances[rule, 0]
    for at in range(len(kept)):
        variances[at] += filters.drifts[at]


@kernel
def _multiply(bands: Floats, point: Floats, count: int, product: Floats) -> None:
    """A covariance times a point. Both the point and the product have overhang."""
    length = bands.shape[1]
    for at in range(length):
        product[at] = bands[0, at] * point[at]
    overhang = product[length:]
    _fill(overhang, 0.0)
    for offset in range(1, len(bands)):
        band, partners, mirrored = bands[offset], point[offset * count :], product[offset * count :]
        for at in range(length):
            product[at] += band[at] * partners[at]
        for at in range(length):
            mirrored[at] += band[at] * point[at]
    for at in range(len(overhang)):
        product[at] += overhang[at]
    _repeat_start(product, length)


@kernel
def _add_dots(totals: Floats, vector: Floats, point: Floats) -> None:
    """Adds each filter's product of the two."""
    for start in range(0, len(vector), len(totals)):
        left, right = vector[start:], point[start:]
        for k in range(len(totals)):
            totals[k] += left[k] * right[k]


@kernel
def _scale(scaled: Floats, vector: Floats, factors: Floats) -> None:
    """Multiplies each filter's part of a vector by its own factor."""
    for start in range(0, len(scaled), len(factors)):
        target, source = scaled[start:], vector[start:]
        for k in range(len(factors)):
            target[k] = source[k] * factors[k]


@kernel
def _repeat_start(vector: Floats, length: int) -> None:
    overhang = vector[length:]
    for at in range(len(overhang)):
        overhang[at] = vector[at]


@kernel
def _fill(array: Floats, value: float) -> None:
    for at in range(len(array)):
        array[at] = value
