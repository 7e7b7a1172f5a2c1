from drifbench.model.measure import Ending, Measure


class Accuracy(Measure):
    """Prequential accuracy: each step is predicted before its label is learned."""

    meaning = "the share of all steps that were predicted rightly"
    better = "higher"

    def value(self, ending: Ending) -> float:
        return ending.counts.accuracy
