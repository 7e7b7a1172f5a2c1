import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from drifbench import UNLABELLED, Bools, CompiledLearner, Floats, Ints, NotApplicable, Task, kernel
from drifbench.concepts import Interval, Thresholds

from . import _filters as filters  # noqa: TID251
from ._filters import FILTERS, HALF, NOISY, ONE, TWO, ZERO, Belief  # noqa: TID251
from ._ranks import Ranks  # noqa: TID251

PENALTY = float32(0.7)  # the share of its weight that a voter loses by a sure and wrong forecast
HARD = 0.6  # the part of a voter's loss that is for being wrong; the rest is for its squared error
SHARE = 2e-3  # after a mistake, this much weight is shared out evenly, and as much again goes to the mark
TO_COPY, FROM_COPY = 0.045, 0.11  # how far a copy's weights and the common ones then move towards each other
PATIENCE = 8  # how far a filter's squared error on a copy may lag the vote's before it starts afresh
MOST_NOISE = 0.47  # at ½ a filter would learn nothing
LEAST_WEIGHT = float32(1e-10)
MEMORY = 1000  # steps, for the rate of mistakes
MIDDLE = 0.5  # the filters measure ranks from here, which keeps more of their digits
WEIGHT_UNIT = float32(2**24)  # votes are summed as integers, which a compiler may add in any order

# The last voter goes by order alone. It keeps a mark, which it moves just to each point that it gets wrong.
BY_MARK = FILTERS - 1
IS_MARK = (np.arange(FILTERS) == BY_MARK).astype(float32)

_VOTERS = [(name, float32, FILTERS) for name in ("weight", "forecast", "lag")]
BOUNDARY = np.dtype([*filters.FIELDS, *_VOTERS, ("home", float), ("mark", float), ("since_mistake", float)])
COMMON = np.dtype([("weight", float32, FILTERS), ("steps", float), ("rate", float)])
Ranked = tuple[float32, float32]  # a point's rank from the middle, and its offset
Records = NDArray[np.void]


class Adaptive(CompiledLearner):
    """A weighted vote of Bayesian filters that track each boundary. It is told nothing about the drift.

    A boundary is a threshold, or an end of the interval. Each filter assumes one speed and one kind of
    motion, and holds a heavy-tailed belief about where the boundary is and where it is heading. A filter
    loses weight by its errors on a copy, and starts afresh if it falls far behind. Filters see a position as
    its rank among recent points, and one more voter goes by order alone, so the distribution matters little.

    It plays thresholds and intervals, in bounded memory, and uses no randomness. No error bound is claimed.

    Example:
        >>> import drifbench
        >>> board = drifbench.run(learners=["adaptive"], only=True, adversaries=["random-drift"],
        ...                       seeds=2, inline=True).leaderboard()
        >>> board["ratio"].item() < 0.7
        True

    Source: assumed-density filtering; the shared weights follow Herbster and Warmuth (1998).
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        if not isinstance(task.concepts, Thresholds | Interval):
            raise NotApplicable("it tracks only thresholds and intervals")
        self.interval = isinstance(task.concepts, Interval)
        self.common, self.boundaries = np.zeros(1, COMMON), np.zeros(task.d, BOUNDARY)
        self.ranks = Ranks(1 if self.interval else task.d, task.width)
        _begin(self.common, self.boundaries, self.interval)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        if not learn:
            ys = np.full(len(ys), UNLABELLED)
        predictions, done = np.empty(len(ys), np.bool_), 0
        while done < len(ys):
            copies, ranks, offsets = self.ranks.of(xs[done:], ys[done:])
            examples = xs[done:], copies, ranks, offsets, ys[done:]
            _run(self.common, self.boundaries, self.interval, *examples, predictions[done:])
            done += len(ranks)
            if self.ranks.is_due(self.mistake_rate):
                self._refit_ranks()
        return predictions

    @property
    def mistake_rate(self) -> float:
        return float(self.common["rate"][0])

    def _refit_ranks(self) -> None:
        places = self.boundaries["place"]
        held = places.astype(np.float64) + MIDDLE
        self.ranks.refit(held.reshape(1, -1) if self.interval else held, self.mistake_rate)
        places[:] = held - MIDDLE


@kernel
def _begin(commons: Records, boundaries: Records, interval: bool) -> None:
    commons[0].weight[:] = 1 / FILTERS
    for end in range(len(boundaries)):
        boundary = boundaries[end]
        boundary.mark = (end + 1) / 3 if interval else 1 / 2
        boundary.home = boundary.mark - MIDDLE
        for k in range(FILTERS):
            boundary.weight[k] = 1 / FILTERS
            filters.start(boundary, k, boundary.home)


@kernel
def _squared_error(forecast: float32, sign: float32) -> float32:
    miss = HALF * (ONE - sign * forecast)
    return miss * miss


@kernel
def _seen_at(point: Ranked, k: int) -> float32:
    """Scattering a repeated position keeps beliefs out of its ranks. Under noise it would blur its votes."""
    rank, offset = point
    return float32(rank + offset * (ONE - NOISY[k]))


@kernel
def _vote(
    one: Belief, other: Belief, interval: bool, point: Ranked, by_mark: float32, noise: float32
) -> tuple[float32, float32]:
    """The weighted mean of the forecasts P(1) − P(0), and the total weight.

    It also notes each forecast, and the evidence that the label 1 would give about each boundary.
    """
    votes = weights = int32(0)
    for k in range(FILTERS):
        evidence = ONE - TWO * noise * NOISY[k]
        filters.look(one, k, _seen_at(point, k))
        if interval:
            # The label is 1 iff just one end is above the point, so to each end the other is a kind of noise.
            filters.look(other, k, _seen_at(point, k))
            other.evidence[k] = -evidence * one.side[k]
            evidence *= -other.side[k]
        one.evidence[k] = evidence
        one.forecast[k] = evidence * one.side[k] * (ONE - IS_MARK[k]) + by_mark * IS_MARK[k]
        weight = one.weight[k] * WEIGHT_UNIT
        votes, weights = int32(votes + int32(weight * one.forecast[k])), int32(weights + int32(weight))
    return float32(votes) / float32(weights), float32(weights) / WEIGHT_UNIT


@kernel
def _reweigh(one: Belief, k: int, sign: float32, verdict: float32, total: float32, hard: float32) -> None:
    squared_error = _squared_error(one.forecast[k], sign)
    loss = (hard if sign * one.forecast[k] < ZERO else ZERO) + (ONE - hard) * squared_error
    one.weight[k] = one.weight[k] * (ONE - PENALTY * loss) * (ONE / total) + LEAST_WEIGHT
    one.lag[k] = max(one.lag[k] + squared_error - _squared_error(verdict, sign), ZERO)


@kernel
def _after_mistake(common: Belief, one: Belief, other: Belief, noise: float32) -> None:
    one.since_mistake = 0
    share = SHARE * (1 - 2 * noise)  # the more noise, the less a mistake says that the lead should change
    for k in range(FILTERS):
        # A copy can go its own way, as it must if its points are of another kind, yet learns from the others.
        ahead = one.weight[k] - common.weight[k]
        common.weight[k] += FROM_COPY * ahead
        one.weight[k] += share / FILTERS + share * IS_MARK[k] - TO_COPY * ahead
    for k in range(FILTERS):
        if one.lag[k] > PATIENCE:  # it has lost the boundary, and would take long to wander back
            one.lag[k] = 0
            filters.start(one, k, one.home)
            filters.start(other, k, other.home)


@kernel
def _run(
    commons: Records,
    boundaries: Records,
    interval: bool,
    xs: Floats,
    copies: Ints,
    ranks: Floats,
    offsets: Floats,
    ys: Ints,
    predictions: Bools,
) -> None:
    common = commons[0]
    for t in range(len(ranks)):
        position, point = xs[t, -1], (float32(ranks[t] - MIDDLE), float32(offsets[t]))
        one, other = boundaries[copies[t]], boundaries[copies[t] + interval]  # the same, for a threshold
        marked = (position <= one.mark) != (interval and position <= other.mark)
        noise = float32(min(common.rate, MOST_NOISE))
        by_mark = float32(2 * marked - 1)
        # Compiled apart: one loop for both would find that the boundaries overlap, and not use vectors.
        if interval:
            verdict, total = _vote(one, other, True, point, by_mark, noise)
        else:
            verdict, total = _vote(one, one, False, point, by_mark, noise)
        predictions[t] = verdict > 0
        if ys[t] == UNLABELLED:
            continue

        if marked != ys[t]:
            nearer = one if abs(one.mark - position) <= abs(other.mark - position) else other
            nearer.mark = position if nearer.mark < position else np.nextafter(position, -np.inf)
        # Squared error alone favours wide beliefs under jumps; under noise, mistakes alone say little.
        hard = float32(max(HARD - common.rate / 2, 0))
        sign, since_mistake = float32(2 * ys[t] - 1), float32(one.since_mistake)
        for k in range(FILTERS):
            filters.update(one, k, _seen_at(point, k), sign)
            filters.move(one, k, since_mistake)
            _reweigh(one, k, sign, verdict, total, hard)
        if interval:
            for k in range(FILTERS):
                filters.update(other, k, _seen_at(point, k), sign)
                filters.move(other, k, since_mistake)

        one.since_mistake += 1
        common.steps += 1
        recency = 1 / min(common.steps + 10, MEMORY)  # the first mistakes are no sign of noise
        common.rate *= 1 - recency
        if predictions[t] != ys[t]:
            common.rate += recency
            _after_mistake(common, one, other, noise)
