"""Replaces positions by their ranks among recent points, so that any distribution looks uniform.

A position that repeats takes up as many ranks as it has points, and stands in the middle of them. So two
positions that are each common lie far apart in rank, however close they are. Each time it also gets another
offset, which scatters it evenly over those ranks, as if the distribution were continuous.
"""

import math

import numpy as np

from drifbench import UNLABELLED, Floats, Ints, kernel

FIRST_SAMPLE, SMALL_SAMPLE, LARGE_SAMPLE = 128, 512, 32768  # points for each copy
MOST_POINTS = 2**20  # over all the copies
POINTS_PER_KNOT = 8  # fewer would make an even distribution look rough
MISTAKES = 24  # on each copy while a sample fills, at least: the map is then as fine as the tracking
REVIEW = 1024  # points for each copy, after which a sample may be cut short because mistakes have risen
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2  # the fractions of its multiples are spread most evenly
POSITION, RANK = range(2)  # what a knot holds


class Ranks:
    """An increasing, piecewise linear map of each copy onto [0, 1], refitted from time to time.

    A copy's knots are evenly spaced quantiles. Knots at one position share the mean of their ranks.
    """

    def __init__(self, copies: int, width: int) -> None:
        self.width = width
        self.knots = np.zeros((copies, 2, 2))  # [copy, POSITION or RANK, knot]
        self.knots[:, :, 1] = 1
        self.sample = np.zeros((FIRST_SAMPLE * copies, 2))  # the copy and position of labelled points
        self.used = 0

    def of(self, xs: Floats, ys: Ints) -> tuple[Ints, Floats, Floats]:
        """Each point's copy, rank and offset, up to the next labelled one at which a refit may be due."""
        copies, ranks, offsets = np.empty(len(xs), np.int64), np.empty(len(xs)), np.empty(len(xs))
        review = REVIEW * len(self.knots)
        sample = self.sample[: (self.used // review + 1) * review]
        rows, self.used = _look_up(self.knots, sample, self.used, self.width, xs, ys, copies, ranks, offsets)
        return copies[:rows], ranks[:rows], offsets[:rows]

    def is_due(self, mistake_rate: float) -> bool:
        if self.used == len(self.sample):
            return True
        copies = len(self.knots)
        return self.used % (REVIEW * copies) == 0 and self.used >= 4 * copies * _wanted(mistake_rate)

    def refit(self, held: Floats, mistake_rate: float) -> None:
        """Fits the map to the sample, and changes the ranks in held[copy] so that they stay in place."""
        copies = len(self.knots)
        positions, starts = np.empty(self.used), np.zeros(copies + 1, np.int64)
        _group(self.sample[: self.used], positions, starts)
        for copy in range(copies):
            positions[starts[copy] : starts[copy + 1]].sort()
        each = len(self.sample) // copies
        old, self.knots = self.knots, np.empty((copies, 2, each // POINTS_PER_KNOT + 1))
        _refit(positions, starts, old, self.knots, held)

        wanted = _wanted(mistake_rate)
        if each < wanted and 2 * each * copies <= MOST_POINTS:
            each *= 2
        while each >= 2 * wanted:
            each //= 2
        # Samples overlap by half, so the map follows a change sooner without being rougher.
        kept = min(self.used, each * copies) // 2
        latest = self.sample[self.used - kept : self.used]
        self.sample, self.used = np.zeros((each * copies, 2)), kept
        self.sample[:kept] = latest


def _wanted(mistake_rate: float) -> float:
    """The points of a sample for each copy: few if mistakes are many, as the distribution may move fast."""
    return min(max(MISTAKES / max(mistake_rate, 1e-9), SMALL_SAMPLE), LARGE_SAMPLE)


@kernel
def _look_up(
    knots: Floats,
    sample: Floats,
    used: int,
    width: int,
    xs: Floats,
    ys: Ints,
    copies: Ints,
    ranks: Floats,
    offsets: Floats,
) -> tuple[int, int]:
    """Returns how many rows it has ranked, and how much of the sample is then used."""
    rows, last = 0, width - 1
    while rows < len(xs) and used < len(sample):
        copy = xs[rows, 0] if width == 2 else 0.0  # points of width 1 are all on copy 0
        if xs.shape[1] != width or not (0 <= copy < len(knots) and math.isfinite(xs[rows, last])):
            raise ValueError("a point is (copy from 0 to d - 1, finite position), or (finite position,)")
        copies[rows], ranks[rows] = copy, 0
        offsets[rows] = used * GOLDEN_RATIO - int(used * GOLDEN_RATIO)  # so far from 0 to 1
        if ys[rows] != UNLABELLED:
            sample[used, 0], sample[used, 1] = copy, xs[rows, last]
            used += 1
        rows += 1

    # One binary search for all the points at once, so that its rounds do not wait for each other.
    # Until the end, `ranks` holds the last knot found below each point.
    gaps = knots.shape[2] - 1
    step = gaps // 2  # a power of two, as the sample of a copy is
    while step:
        for t in range(rows):
            knot = np.uint64(np.int64(ranks[t]) + step)
            ranks[t] += step * (knots[np.uint64(copies[t]), POSITION, knot] < xs[t, np.uint64(last)])
        step //= 2
    for t in range(rows):
        own, below, position = (
            knots[np.uint64(copies[t])],
            np.uint64(np.int64(ranks[t])),
            xs[t, np.uint64(last)],
        )
        above = below + np.uint64(1)
        between = (ranks[t] + _share(own[POSITION, below], own[POSITION, above], position)) / gaps
        on_knot = position == own[POSITION, above]  # then `between` is the least of its ranks
        ranks[t] = own[RANK, above] if on_knot else between
        offsets[t] = (2 * offsets[t] - 1) * (ranks[t] - between)
    return rows, used


@kernel
def _share(low: float, high: float, value: float) -> float:
    """How far a value has come from `low` to `high`, from 0 to 1."""
    return min(max((value - low) / (high - low), 0.0), 1.0) if low < high else 0.5


@kernel
def _group(sample: Floats, positions: Floats, starts: Ints) -> None:
    """Puts the positions of copy c in positions[starts[c] : starts[c + 1]]."""
    for t in range(len(sample)):
        starts[int(sample[t, 0])] += 1
    for copy in range(1, len(starts)):
        starts[copy] += starts[copy - 1]
    for t in range(len(sample)):  # each copy is filled from its end
        copy = int(sample[t, 0])
        starts[copy] -= 1
        positions[starts[copy]] = sample[t, 1]


@kernel
def _between(values: Floats, place: float) -> float:
    """The value at a place from 0 to 1 along evenly spaced ones."""
    place *= len(values) - 1
    below = int(place)
    above = min(below + 1, len(values) - 1)
    return float(values[below] + (place - below) * (values[above] - values[below]))


@kernel
def _span(quantiles: Floats, position: float) -> tuple[float, float]:
    """The least and the greatest rank of a position. They differ if several knots lie on it."""
    gaps = len(quantiles) - 1
    first, after = np.searchsorted(quantiles, position), np.searchsorted(quantiles, position, side="right")
    if first < after:
        return first / gaps, (after - 1) / gaps
    above = min(max(int(first), 1), gaps)
    rank = (above - 1 + _share(quantiles[above - 1], quantiles[above], position)) / gaps
    return rank, rank


@kernel
def _fit(points: Floats, knots: Floats) -> None:
    """Fits one copy's knots to its sorted points. The outer two lie beyond them and beyond [0, 1]."""
    quantiles, gaps = knots[POSITION], knots.shape[1] - 1
    for knot in range(1, gaps):
        quantiles[knot] = _between(points, knot / gaps) if len(points) else knot / gaps
    quantiles[0] = np.nextafter(min(points[0] if len(points) else 0.0, -1e-300), -np.inf)
    quantiles[gaps] = max(points[-1] if len(points) else 1.0, 1.0)
    first = 0
    for knot in range(gaps + 1):
        if knot == gaps or quantiles[knot + 1] != quantiles[knot]:
            for tied in range(first, knot + 1):
                knots[RANK, tied] = (first + knot) / (2 * gaps)
            first = knot + 1


@kernel
def _refit(positions: Floats, starts: Ints, old: Floats, new: Floats, held: Floats) -> None:
    for copy in range(len(new)):
        _fit(positions[starts[copy] : starts[copy + 1]], new[copy])
        for k in range(held.shape[1]):
            rank = min(max(held[copy, k], 0.0), 1.0)  # how far it lies outside stays as it is
            position = _between(old[copy, POSITION], rank)
            old_least, old_most = _span(old[copy, POSITION], position)
            least, most = _span(new[copy, POSITION], position)
            held[copy, k] += least + (most - least) * _share(old_least, old_most, rank) - rank
