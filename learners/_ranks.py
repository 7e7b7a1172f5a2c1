"""Replaces positions by their ranks among recent points, so that any distribution looks uniform."""

import numpy as np

from drifbench import Floats, Ints, kernel

FIRST_SAMPLE, SMALL_SAMPLE, LARGE_SAMPLE = 128, 512, 32768  # points for each copy
MOST_POINTS = 2**20  # over all the copies
POINTS_PER_KNOT = 8  # fewer would make an even distribution look rough
MISTAKES = 24  # on each copy while a sample fills, at least: the map is then as fine as the tracking


class Ranks:
    """An increasing, piecewise linear map of each copy onto [0, 1], refitted from time to time."""

    def __init__(self, copies: int, width: int) -> None:
        self.knots = np.zeros((copies, 2))  # the positions whose ranks are evenly spaced
        self.knots[:, 1] = 1
        self.sample = np.empty((FIRST_SAMPLE * copies, width))
        self.used = 0

    @property
    def room(self) -> int:
        """How many more points it takes before `refit` is due."""
        return len(self.sample) - self.used

    def of(self, xs: Floats, remember: bool) -> tuple[Ints, Floats]:
        """The copy and the rank of each point. Points of width 1 are all on copy 0."""
        copies, ranks = np.empty(len(xs), np.int64), np.empty(len(xs))
        if xs.shape[1] != self.sample.shape[1] or not _rank(self.knots, xs, copies, ranks):
            raise ValueError("a point is (copy from 0 to d - 1, finite position), or (finite position,)")
        if remember:
            self.sample[self.used : self.used + len(xs)] = xs
            self.used += len(xs)
        return copies, ranks

    def refit(self, held: Floats, mistake_rate: float) -> None:
        """Fits the map to the sample, and changes the ranks in held[copy] so that they stay in place.

        The next sample is smaller if mistakes are many, since the distribution may be moving fast.
        """
        copies, (count, width) = len(self.knots), self.sample.shape
        copy_of = self.sample[:, 0].astype(np.uint16) if width == 2 else np.zeros(count, np.uint16)
        ends = np.bincount(copy_of, minlength=copies).cumsum()
        groups = np.split(self.sample[copy_of.argsort(kind="stable"), -1], ends[:-1])
        each = count // copies
        old, self.knots = self.knots, np.empty((copies, each // POINTS_PER_KNOT + 1))
        old_ranks, new_ranks = np.linspace(0, 1, old.shape[1]), np.linspace(0, 1, self.knots.shape[1])
        for copy, group in enumerate(groups):
            # A repeated position counts once, so that the map can be undone.
            points = np.sort(np.append(group, (0, 1)))
            points = points[np.append(True, points[1:] > points[:-1])]
            self.knots[copy] = np.interp(new_ranks * (len(points) - 1), np.arange(len(points)), points)
            positions = np.interp(held[copy], old_ranks, old[copy])
            held[copy] += np.interp(positions, self.knots[copy], new_ranks) - held[copy].clip(0, 1)
        wanted = min(max(MISTAKES / max(mistake_rate, 1e-9), SMALL_SAMPLE), LARGE_SAMPLE)
        if each < wanted and 2 * count <= MOST_POINTS:
            count *= 2
        elif each >= 2 * wanted:
            count //= 2
        self.sample, self.used = np.empty((count, width)), 0


@kernel
def _rank(knots: Floats, xs: Floats, copies: Ints, ranks: Floats) -> bool:
    gaps = knots.shape[1] - 1
    for t in range(len(xs)):
        copy = xs[t, 0] if xs.shape[1] == 2 else 0.0
        if not (0 <= copy < len(knots) and np.isfinite(xs[t, -1])):
            return False
        copies[t], ranks[t] = copy, 0
    # One binary search for all the points at once: its rounds do not wait for each other.
    step = gaps // 2  # a power of two, as the sample of a copy is
    while step:
        for t in range(len(xs)):
            ranks[t] += step * (knots[np.uint64(copies[t]), np.uint64(np.int64(ranks[t]) + step)] < xs[t, -1])
        step //= 2
    for t in range(len(xs)):
        low, high = knots[copies[t], int(ranks[t])], knots[copies[t], int(ranks[t]) + 1]
        ranks[t] = (ranks[t] + min(max((xs[t, -1] - low) / max(high - low, 5e-324), 0.0), 1.0)) / gaps
    return True
