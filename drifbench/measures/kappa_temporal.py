from drifbench.model.measure import Ending, Measure, disagreements
from drifbench.model.source import Chunk
from drifbench.model.types import Labels


class KappaTemporal(Measure):
    """Accuracy over all steps, where repeating the previous label is 0 and no mistake is 1.

    The baseline predicts the label of the step before, and at first class 0, as in MOA.
    """

    better = "higher"

    previous = 0
    switches = 0

    def add(self, chunk: Chunk, predictions: Labels) -> None:
        ys = chunk.ys
        self.switches += (ys.item(0) != self.previous) + disagreements(ys[:-1], ys[1:])
        self.previous = ys.item(-1)

    def value(self, ending: Ending) -> float:
        return ending.counts.kappa(baseline=1 - self.switches / ending.counts.steps)
