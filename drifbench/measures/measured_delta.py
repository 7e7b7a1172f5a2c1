from drifbench.model.account import DELTA
from drifbench.model.measure import Ending, Measure


class MeasuredDelta(Measure):
    """Recorded data has none."""

    meaning = "a step's mean drift of the target: the share of points whose best label changes"
    better = None

    def value(self, ending: Ending) -> float:
        return self.stream.account.mean(DELTA)
