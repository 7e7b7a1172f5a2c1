from drifbench.model.measure import Ending, Measure


class Spent(Measure):
    """Only an adversary with a budget has it."""

    meaning = "the share of the drift budget, 2γ + δ, that the stream was measured to use"
    better = None

    def value(self, ending: Ending) -> float:
        return self.stream.account.spent()
