import numpy as np
from numpy.typing import NDArray

from drifbench import Bools, CompiledLearner, Floats, Ints, NotApplicable, Task, kernel
from drifbench.concepts import Interval, Thresholds

from . import _filters as filters  # noqa: TID251
from ._filters import FILTERS, NOISY, Record  # noqa: TID251
from ._ranks import Ranks  # noqa: TID251

PENALTY = 0.3  # the share of its weight that a voter loses by a sure and wrong forecast
SHARE = 5e-4  # the weight that is shared out evenly after a mistake
PATIENCE = 8  # how far a filter's squared error on a copy may lag the vote's before it starts afresh
TINY = 1e-10  # the least noise and the least weight: far above rounding errors, far below any real rate
MOST_NOISE = 0.47  # at ½ a filter would learn nothing
MEMORY = 1000  # steps, for the rate of mistakes
CONSERVATIVE = FILTERS - 1  # votes in place of the slowest short runs, which the long runs cover

BOUNDARY = np.dtype([*filters.FIELDS, ("lag", float, FILTERS), ("home", float), ("mark", float)])
VOTE = np.dtype([("weight", float, FILTERS), ("forecast", float, FILTERS), ("steps", float), ("rate", float)])
Records = NDArray[np.void]
ONES = np.ones(FILTERS)


class Adaptive(CompiledLearner):
    """A weighted vote of Bayesian filters that track each boundary. It is told nothing about the drift.

    A boundary is a threshold, or an end of the interval. Each filter assumes one speed and one kind of
    motion, and holds a heavy-tailed belief about where the boundary is and where it is heading. A filter
    loses weight by its errors, and starts afresh if it falls far behind. Filters see a position as its rank
    among recent points, and one more voter goes by order alone, so the distribution matters little.

    It plays thresholds and intervals, in bounded memory, and uses no randomness. No error bound is claimed.

    Example:
        >>> import drifbench
        >>> board = drifbench.run(learners=["adaptive"], only=True, adversaries=["random-drift"],
        ...                       seeds=2, inline=True).leaderboard()
        >>> board["ratio"].item() < 0.7
        True

    Source: assumed-density filtering; the shared weights follow Herbster and Warmuth (1998).
    """

    def __init__(self, task: Task) -> None:
        if not isinstance(task.concepts, Thresholds | Interval):
            raise NotApplicable("it tracks only thresholds and intervals")
        self.interval = isinstance(task.concepts, Interval)
        self.vote, self.boundaries = np.zeros(1, VOTE), np.zeros(task.d, BOUNDARY)
        self.ranks = Ranks(1 if self.interval else task.d, task.width)
        _begin(self.vote, self.boundaries, self.interval)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        predictions, done = np.empty(len(ys), np.bool_), 0
        while done < len(ys):
            rows = slice(done, done + self.ranks.room)
            copies, ranks = self.ranks.of(xs[rows], learn)
            examples = xs[rows], copies, ranks, ys[rows]
            _run(self.vote, self.boundaries, self.interval, *examples, learn, predictions[rows])
            if not self.ranks.room:
                places = self.boundaries["place"]
                self.ranks.refit(places[None] if self.interval else places, self.vote["rate"][0])
            done += len(ranks)
        return predictions


@kernel
def _begin(votes: Records, boundaries: Records, interval: bool) -> None:
    votes[0].weight[:] = 1 / FILTERS
    for end in range(len(boundaries)):
        boundary = boundaries[end]
        boundary.home = boundary.mark = (end + 1) / 3 if interval else 1 / 2
        for k in range(FILTERS):
            filters.start(boundary, k, boundary.home)


@kernel
def _dot(left: Floats, right: Floats) -> float:
    a = b = c = d = 0.0  # four sums, which do not wait for each other; FILTERS is a multiple of four
    for k in range(0, FILTERS, 4):
        a, b = a + left[k] * right[k], b + left[k + 1] * right[k + 1]
        c, d = c + left[k + 2] * right[k + 2], d + left[k + 3] * right[k + 3]
    return a + b + c + d


@kernel
def _squared_error(forecast: float, sign: int) -> float:
    return (1 - sign * forecast) * (1 - sign * forecast) / 4


@kernel
def _forecast(vote: Record, one: Record, other: Record, interval: bool, rank: float) -> None:
    """Each filter's P(1) − P(0), and the evidence that the label 1 would give it about each boundary."""
    noise = min(vote.rate, MOST_NOISE)
    filters.look(one, rank)
    for k in range(FILTERS):
        one.evidence[k] = 1 - 2 * (TINY + noise * NOISY[k])
    if interval:
        # The label is 1 iff just one end is above the point, so to each end the other is a kind of noise.
        filters.look(other, rank)
        for k in range(FILTERS):
            other.evidence[k] = -one.evidence[k] * one.side[k]
        for k in range(FILTERS):
            one.evidence[k] *= -other.side[k]
    for k in range(FILTERS):
        vote.forecast[k] = one.evidence[k] * one.side[k]


@kernel
def _reweigh(vote: Record, sign: int, wrong: bool) -> None:
    # Squared error alone favours wide beliefs under jumps, and under noise mistakes alone are a poor guide.
    hard = 0.75 - vote.rate / 2
    for k in range(FILTERS):
        loss = hard * (sign * vote.forecast[k] < 0) + (1 - hard) * _squared_error(vote.forecast[k], sign)
        vote.weight[k] *= 1 - PENALTY * loss
    gift = TINY + wrong * SHARE / FILTERS
    rescale = (1 - FILTERS * gift) / _dot(vote.weight, ONES)
    for k in range(FILTERS):
        vote.weight[k] = vote.weight[k] * rescale + gift
    vote.steps += 1
    vote.rate += (wrong - vote.rate) / min(vote.steps + 10, MEMORY)  # the first mistakes are no sign of noise


@kernel
def _run(
    votes: Records,
    boundaries: Records,
    interval: bool,
    xs: Floats,
    copies: Ints,
    ranks: Floats,
    ys: Ints,
    learn: bool,
    predictions: Bools,
) -> None:
    vote = votes[0]
    for t in range(len(ys)):
        position, sign = xs[t, -1], 2 * ys[t] - 1
        one, other = boundaries[copies[t]], boundaries[copies[t] + interval]  # the same, for a threshold
        _forecast(vote, one, other, interval, ranks[t])
        marked = (position <= one.mark) != (interval and position <= other.mark)
        vote.forecast[CONSERVATIVE] = 2 * marked - 1
        verdict = _dot(vote.weight, vote.forecast)
        predictions[t] = verdict > 0
        if not learn:
            continue
        if marked != ys[t]:
            nearer = one if abs(one.mark - position) <= abs(other.mark - position) else other
            nearer.mark = position if nearer.mark < position else np.nextafter(position, -np.inf)
        for end in range(copies[t], copies[t] + interval + 1):
            filters.update(boundaries[end], ranks[t], sign)
            filters.move(boundaries[end])
        wrong = predictions[t] != ys[t]
        _reweigh(vote, sign, wrong)
        for k in range(FILTERS):
            behind = _squared_error(vote.forecast[k], sign) - _squared_error(verdict, sign)
            one.lag[k] = max(one.lag[k] + behind, 0.0)
        for k in range(FILTERS if wrong else 0):
            if one.lag[k] > PATIENCE:  # it has lost the boundary, and would take long to wander back
                one.lag[k] = 0
                filters.start(one, k, one.home)
                filters.start(other, k, other.home)
