from drifbench.model.measure import Ending, Measure


class Accuracy(Measure):
    """The share of all steps that were predicted rightly.

    Prequential accuracy: each step is predicted before its label is learned.
    """

    better = "higher"

    def value(self, ending: Ending) -> float:
        return ending.counts.accuracy
