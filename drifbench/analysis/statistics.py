"""Intervals and paired tests over seeds, on whole arrays. The seed is the unit: steps are not independent."""

from typing import NamedTuple

import numpy as np
from scipy import special

from drifbench.model.types import Bools, Floats, Ints

LEVEL = 0.05
MARGIN = 0.02  # a difference of less than this share of the larger error is too small to matter
FEW_SEEDS = 5  # with fewer, a test that finds no difference is no reason for a tie
NEVER_TIED = 0.25  # nor is it where the difference is over this share of the larger error


class Estimate(NamedTuple):
    """Means over seeds. With one seed there is no standard error, and with none no mean."""

    mean: Floats
    standard_error: Floats
    seeds: Floats

    def as_one(self, copies: Bools) -> "Estimate":
        """Where the seeds are copies of one trial, they are one observation."""
        return Estimate(
            self.mean,
            np.where(copies, np.nan, self.standard_error),
            np.where(copies, np.minimum(self.seeds, 1), self.seeds),
        )

    def take(self, places: Ints | Bools) -> "Estimate":
        return Estimate(self.mean[places], self.standard_error[places], self.seeds[places])

    def spread(self) -> Floats:
        """The standard deviation over seeds."""
        deviation: Floats = self.standard_error * np.sqrt(self.seeds)
        return deviation

    def half_width(self) -> Floats:
        """Of Student's interval."""
        width: Floats = special.stdtrit(self.seeds - 1, 1 - LEVEL / 2) * self.standard_error
        return width

    def p_value(self) -> Floats:
        """Of Student's two-sided test that the mean is 0; 1 where there is no test."""
        with np.errstate(divide="ignore", invalid="ignore"):
            p: Floats = 2 * special.stdtr(self.seeds - 1, -np.abs(self.mean) / self.standard_error)
        return np.where(np.isnan(p), 1.0, p)


def estimate(values: Floats, groups: Ints, count: int) -> Estimate:
    """For each of `count` groups, leaving out values that are NaN."""
    if (absent := np.isnan(values)).any():
        values, groups = values[~absent], groups[~absent]
    seeds = np.bincount(groups, minlength=count).astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.bincount(groups, values, count) / seeds
        squares = np.bincount(groups, (values - mean[groups]) ** 2, count)
        return Estimate(mean, np.sqrt(squares / (seeds * (seeds - 1))), seeds)


def combined(parts: Estimate, weights: Floats, groups: Ints, count: int) -> Estimate:
    """Each group's weighted sum of independent estimates, with Satterthwaite's degrees of freedom."""
    variances = (weights * parts.standard_error) ** 2
    variance = np.bincount(groups, variances, count)
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / np.bincount(groups, variances**2 / (parts.seeds - 1), count)
    mean = np.bincount(groups, weights * parts.mean, count).astype(np.float64)
    return Estimate(mean, np.sqrt(variance), np.where(variance == 0, 1, freedom) + 1)


def paired(errors: Floats) -> tuple[Estimate, Floats]:
    """Column i less column j at [i, j], over the seeds (rows) that both have; and the larger mean."""
    present = ~np.isnan(errors)
    mask = present.astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = np.where(present, errors, 0).sum(axis=0) / np.maximum(mask.sum(axis=0), 1)
        centred = np.where(present, errors - centre, 0)  # or the sums of squares would cancel badly
        seeds, sums, squares = mask.T @ mask, centred.T @ mask, (centred**2).T @ mask
        spread = squares + squares.T - 2 * centred.T @ centred - (sums - sums.T) ** 2 / seeds
        means = sums / seeds + centre[:, None]
        standard_error = np.where(seeds > 1, np.sqrt(spread.clip(0) / (seeds * (seeds - 1))), np.nan)
    return Estimate(means - means.T, standard_error, seeds), np.maximum(np.abs(means), np.abs(means.T))


def holm_adjusted(p: Floats) -> Floats:
    """Holm's correction. To reject all that are under a level errs anywhere with at most that chance."""
    order, adjusted = p.argsort(), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def holm(p: Floats, level: float = LEVEL) -> Bools:
    """Which of these hypotheses fall, with a chance of at most `level` that any true one does."""
    return holm_adjusted(p) <= level


class Ranking(NamedTuple):
    rank: Ints
    untested: Bools  # whether its order against some other rests on their means alone


def ranks(errors: Floats, exact: Bools | None = None) -> Ranking:
    """For each column: 1 plus the number that are better by more than the margin.

    A difference that a paired test does not find is a tie, if the test had the seeds to find it. Otherwise
    the means decide, untested. `exact` marks the columns whose rows are copies of one trial.
    """
    difference, larger = paired(errors)
    if exact is not None:
        difference = difference.as_one(np.outer(exact, exact))
    upper = ~np.tri(len(larger), dtype=np.bool_)
    significant = np.zeros_like(upper)
    significant[upper] = holm(difference.take(upper).p_value())
    significant |= significant.T

    means = np.nanmean(errors, axis=0)
    no_common_seed = difference.seeds == 0
    gap = np.where(no_common_seed, means[:, None] - means, difference.mean)
    larger = np.where(no_common_seed, np.maximum.outer(np.abs(means), np.abs(means)), larger)
    behind = gap > MARGIN * larger
    lacks_seeds = difference.seeds < difference.seeds.diagonal()  # the row lacks some of the column's
    weak_test = (difference.seeds < FEW_SEEDS) | lacks_seeds | (gap > NEVER_TIED * larger)
    by_means = behind & weak_test & ~significant

    untested = by_means | by_means.T | (difference.seeds < 2)
    np.fill_diagonal(untested, False)
    beaten_by = ((behind & significant) | by_means).sum(axis=1)
    return Ranking(in_order_of(means, 1 + beaten_by), untested.sum(axis=1) > 0)


def in_order_of(means: Floats, rank: Ints) -> Ints:
    """The ranks, lowered where need be so that a wide spread lifts nobody over one with a smaller mean."""
    order, ordered = np.lexsort((rank, means)), np.empty_like(rank)
    ordered[order] = np.maximum.accumulate(rank[order])
    return ordered
