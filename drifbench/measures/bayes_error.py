from drifbench.model.measure import Ending, Measure, disagreements
from drifbench.model.source import Chunk
from drifbench.model.types import Labels


class BayesError(Measure):
    """The share of all steps that the best possible predictor gets wrong.

    Counted on the trial's own steps, so it varies a little by seed. Recorded data has none.
    """

    better = None

    mistakes = 0.0

    def add(self, chunk: Chunk, predictions: Labels) -> None:
        if chunk.best is None:
            self.mistakes = float("nan")
        elif chunk.best is not chunk.ys:
            self.mistakes += disagreements(chunk.best, chunk.ys)

    def value(self, ending: Ending) -> float:
        return self.mistakes / ending.counts.steps
