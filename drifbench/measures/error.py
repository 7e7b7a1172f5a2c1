import math
from typing import NamedTuple

from drifbench.errors import RuleError
from drifbench.model.curves import MOST_BINS, NO_CURVE, Bins
from drifbench.model.measure import Curve, Ending, Measure
from drifbench.model.source import Chunk
from drifbench.model.stream import Stream
from drifbench.model.types import Labels


class Curves(NamedTuple):
    """Each is NaN where no step is scored, and empty where it does not apply."""

    curve: Curve = NO_CURVE  # the error in equal bins of time
    cycle: Curve = NO_CURVE  # the same by place in the adversary's period
    bayes_curve: Curve = NO_CURVE  # the best predictor's mistakes, in the bins of `curve`, if it makes any


class Error(Measure):
    """Mistakes a step, beyond those of the best possible predictor where that is known.

    The weighted mistakes, less those of the best predictor if that is known, over the scored steps.

    This is the figure that rates and floors are about. It also keeps its course over time, in `curves`.
    """

    better = "lower"

    curves: Curves

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.by_time = Bins.over(stream.steps)
        self.of_best: Bins | None = None
        self.by_phase: Bins | None = None
        period = stream.source.period
        if period and not stream.source.episode and stream.steps >= 2 * period:
            self.by_phase = Bins(min(MOST_BINS, period), period)

    def add(self, chunk: Chunk, predictions: Labels) -> None:
        best = chunk.ys if chunk.best is None else chunk.best
        if self.of_best is None and best is not chunk.ys:
            self.of_best = self.by_time.without_mistakes()  # most streams never need it
        self.by_time.add(chunk, predictions, best)
        if self.by_phase:
            self.by_phase.add(chunk, predictions, best)
        if self.of_best:
            self.of_best.add(chunk, best, chunk.ys)

    def value(self, ending: Ending) -> float:
        error, curve = self.by_time.means()
        if math.isnan(error):
            raise RuleError("the adversary scored no step")
        self.curves = Curves(curve, _curve(self.by_phase), _curve(self.of_best))
        return error


def _curve(bins: Bins | None) -> Curve:
    return NO_CURVE if bins is None else bins.means()[1]
