from drifbench.model.measure import Ending, Measure


class Spent(Measure):
    """The share of the drift budget, 2γ + δ, that the stream was measured to use.

    Only an adversary with a budget has it.
    """

    better = None

    def value(self, ending: Ending) -> float:
        return self.stream.account.spent()
