from drifbench.model.account import GAMMA
from drifbench.model.measure import Ending, Measure


class MeasuredGamma(Measure):
    """A step's mean drift of the distribution, in L1 distance.

    Recorded data has none.
    """

    better = None

    def value(self, ending: Ending) -> float:
        return self.stream.account.mean(GAMMA)
