from operator import mul

from drifbench.model.measure import Ending, Measure


class Kappa(Measure):
    """Accuracy over all steps, where guessing is 0 and no mistake is 1.

    Cohen's kappa. The baseline guesses, but names each class as often as the learner did.
    """

    better = "higher"

    def value(self, ending: Ending) -> float:
        counts = ending.counts
        agreements = sum(map(mul, counts.labelled.tolist(), counts.predicted.tolist()))
        return counts.kappa(baseline=agreements / counts.steps**2)
