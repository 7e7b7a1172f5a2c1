from drifbench.model.account import DELTA
from drifbench.model.measure import Ending, Measure


class MeasuredDelta(Measure):
    """A step's mean drift of the target: the share of points whose best label changes.

    Recorded data has none.
    """

    better = None

    def value(self, ending: Ending) -> float:
        return self.stream.account.mean(DELTA)
