from drifbench.model.account import GAMMA
from drifbench.model.measure import Ending, Measure


class MeasuredGamma(Measure):
    """Recorded data has none."""

    meaning = "a step's mean drift of the distribution, in L1 distance"
    better = None

    def value(self, ending: Ending) -> float:
        return self.stream.account.mean(GAMMA)
