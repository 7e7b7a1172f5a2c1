"""What a measure is: a named number about a trial. The measures themselves are in `drifbench/measures/`."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drifbench.model.kernel import kernel
from drifbench.model.learner import Learner
from drifbench.model.source import Chunk
from drifbench.model.stream import Stream
from drifbench.model.types import Ints, Labels

Curve = NDArray[np.float32]


class Counts:
    """For each class, over all steps: how often it was the label, the prediction, and both."""

    def __init__(self, classes: int) -> None:
        self.labelled: Ints = np.zeros(classes, np.int64)
        self.predicted: Ints = np.zeros(classes, np.int64)
        self.right: Ints = np.zeros(classes, np.int64)
        self.steps = self.mistakes = 0

    def add(self, ys: Labels, predictions: Labels) -> None:
        self.mistakes += _count(ys, predictions, self.labelled, self.predicted, self.right)
        self.steps += len(ys)

    @property
    def accuracy(self) -> float:
        return (self.steps - self.mistakes) / self.steps

    def kappa(self, baseline: float) -> float:
        """How much of the way from a baseline's accuracy to 1 the learner went; NaN if there is no way."""
        return (self.accuracy - baseline) / (1 - baseline) if baseline < 1 else float("nan")


class Ending(NamedTuple):
    """What is known when a trial is over."""

    counts: Counts
    learner: Learner  # of the last episode


class Measure(ABC):
    """Made anew for each trial. It sees every chunk with its predictions, and then gives its value.

    A measure that needs only the counts by class need not define `add`. The first line of its docstring says
    what its figure is, for tables' captions; unlike code, it can be reworded without outdating stored trials.
    """

    meaning: ClassVar[str]

    better: ClassVar[Literal["lower", "higher"] | None]
    """None if it describes the stream, and so cannot rank learners."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        sentence = (cls.__doc__ or cls.__name__).splitlines()[0].rstrip(".")
        cls.meaning = sentence[0].lower() + sentence[1:]

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def add(self, chunk: Chunk, predictions: Labels) -> None:  # noqa: B027
        """Takes in the next steps. A chunk's drift is not kept: `stream.account` has its totals."""

    @abstractmethod
    def value(self, ending: Ending) -> float:
        """NaN if it is not known for this trial."""


@kernel
def _count(ys: Labels, predictions: Labels, labelled: Ints, predicted: Ints, right: Ints) -> int:
    """Returns the number of mistakes."""
    if len(labelled) > 2:
        mistakes = 0
        for t in range(len(ys)):
            labelled[ys[t]] += 1
            predicted[predictions[t]] += 1
            right[ys[t]] += ys[t] == predictions[t]
            mistakes += ys[t] != predictions[t]
        return mistakes
    # Two classes need only sums, which in 32 bits compile to vector instructions, ten times as fast.
    ones = said_one = both = np.int32(0)
    for t in range(len(ys)):
        ones = np.int32(ones + ys[t])
        said_one = np.int32(said_one + predictions[t])
        both = np.int32(both + (ys[t] & predictions[t]))
    mistakes = int(ones + said_one - 2 * both)
    labelled[0] += len(ys) - ones
    labelled[1] += ones
    predicted[0] += len(ys) - said_one
    predicted[1] += said_one
    right[0] += len(ys) - mistakes - both
    right[1] += both
    return mistakes


@kernel
def disagreements(one: Labels, other: Labels) -> int:
    """At how many places two rows of labels differ."""
    count = np.int32(0)  # twice as many fit a vector instruction
    for t in range(len(one)):
        count = np.int32(count + (one[t] != other[t]))
    return int(count)
