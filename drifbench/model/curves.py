"""Sums a trial's mistakes in bins of time."""

import numpy as np

from drifbench.model.kernel import kernel
from drifbench.model.measure import Curve
from drifbench.model.source import Chunk
from drifbench.model.types import Bools, Floats, Labels

MOST_BINS = 100
LEAST_BIN = 50  # steps; narrower bins would only store noise
NO_CURVE: Curve = np.empty(0, np.float32)

_EXCESS, _SCORED = range(2)
_ALL_SCORED, _NO_WEIGHTS = np.empty(0, np.bool_), np.empty(0)


class Bins:
    """Excess mistakes in equal bins that divide `span` steps, over and over."""

    def __init__(self, count: int, span: int) -> None:
        self.span = span
        self.sums = np.zeros((2, count))

    @classmethod
    def over(cls, steps: int) -> "Bins":
        """The bins of a whole trial."""
        return cls(min(MOST_BINS, max(steps // LEAST_BIN, 1)), steps)

    def without_mistakes(self) -> "Bins":
        """Bins with the same scored steps so far, on none of which a mistake was made."""
        bins = Bins(self.sums.shape[1], self.span)
        bins.sums[_SCORED] = self.sums[_SCORED]
        return bins

    def add(self, chunk: Chunk, predictions: Labels, best: Labels) -> None:
        """Adds the mistakes of `predictions`, less those of `best`, on the scored steps."""
        scored = _ALL_SCORED if chunk.scored is None else chunk.scored
        weight = _NO_WEIGHTS if chunk.weight is None else chunk.weight
        _add(predictions, chunk.ys, best, scored, weight, chunk.first % self.span, self.span, self.sums)

    def means(self) -> tuple[float, Curve]:
        """The mean over all scored steps, and that of each bin. Either is NaN where none was scored."""
        curve = np.empty(self.sums.shape[1], np.float32)
        return _means(self.sums, curve), curve


@kernel
def _excess(prediction: int, label: int, best: int) -> int:
    return int(np.int64(prediction != label) - np.int64(best != label))


@kernel
def _add(
    predictions: Labels,
    ys: Labels,
    best: Labels,
    scored: Bools,
    weight: Floats,
    step: int,
    span: int,
    sums: Floats,
) -> None:
    bins = sums.shape[1]
    start, place = 0, step * bins // span
    while start < len(ys):
        edge = ((place + 1) * span + bins - 1) // bins  # the first step of the next bin
        end = min(start + edge - step, len(ys))
        total = count = np.int32(0)  # twice as many fit a vector instruction
        if len(scored):
            for t in range(np.uint64(start), np.uint64(end)):
                total = np.int32(total + scored[t] * _excess(predictions[t], ys[t], best[t]))
                count = np.int32(count + scored[t])
        else:
            for t in range(np.uint64(start), np.uint64(end)):
                total = np.int32(total + _excess(predictions[t], ys[t], best[t]))
            count = np.int32(end - start)
        sums[_SCORED, place] += count
        if len(weight) == 0:
            sums[_EXCESS, place] += total
        elif count:
            for t in range(start, end):  # one at a time, so that rounding does not depend on the chunks
                if len(scored) == 0 or scored[t]:
                    sums[_EXCESS, place] += weight[t] * _excess(predictions[t], ys[t], best[t])
        start = end
        step, place = (0, 0) if edge == span else (edge, place + 1)


@kernel
def _means(sums: Floats, curve: Curve) -> float:
    excess = scored = 0.0
    for place in range(len(curve)):
        curve[place] = sums[_EXCESS, place] / sums[_SCORED, place]
        excess += sums[_EXCESS, place]
        scored += sums[_SCORED, place]
    return excess / scored
