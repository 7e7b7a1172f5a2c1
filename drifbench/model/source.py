"""What a source is: anything that makes a stream, in seeded chunks."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from numpy.random import Generator

from drifbench import theory
from drifbench.errors import NotApplicable
from drifbench.model.block import block_steps
from drifbench.model.concept import ConceptClass
from drifbench.model.learner import Learner, Task
from drifbench.model.lines import Lines
from drifbench.model.seeds import generator, quick_generator
from drifbench.model.types import Bools, Floats, Ints, Labels

DEFAULT_STEPS = 100_000


@dataclass(slots=True)
class Chunk:
    """Consecutive steps of a stream, with whatever truth its source knows about them.

    Attributes:
        first: the number of the first step.
        xs: a row for each point. A nominal feature is its value's number, and a missing value is NaN.
        ys: the labels, from 0 to the number of classes − 1.
        best: the best predictor's labels, if they are known. `error` is the excess over them.
        scored: which steps count towards `error`; None for all.
        weight: what each scored step weighs; None for ones.
        gamma: the measured drift of the distribution since the step before, if it is known.
        delta: likewise, of the target.
        targets: with a concept class, the target at step t is targets[which[t]], until the next chunk.

    But for `targets`, its arrays may be kept, so a source must not fill the same ones again.
    """

    first: int
    xs: Floats
    ys: Labels
    best: Labels | None = None
    scored: Bools | None = None
    weight: Floats | None = None
    gamma: Floats | None = None
    delta: Floats | None = None
    targets: Floats | Lines | None = None
    which: Ints | None = None


class StreamRequest(NamedTuple):
    """One seed's stream, as it is asked of a source."""

    name: str  # fixes all its randomness
    steps: int
    chunk_steps: int | None = None  # the most in a chunk, if that is not left to the source

    def rng(self, purpose: str) -> Generator:
        """A generator for one use. With one for each, a stream need not depend on where its chunks end."""
        return generator(f"{self.name} {purpose}")

    def quick_rng(self, purpose: str) -> Generator:
        """Like `rng`, but of a kind that draws twice as fast."""
        return quick_generator(f"{self.name} {purpose}")

    def size(self, width: int) -> int:
        """How many steps to put in a chunk, with points of this width."""
        return self.chunk_steps or block_steps(width)

    def spans(self, width: int) -> Iterator[tuple[int, int]]:
        """The first step and the length of each such chunk."""
        size = self.size(width)
        for first in range(0, self.steps, size):
            yield first, min(size, self.steps - first)


class Source(ABC):
    """Makes streams. The constructor's arguments are its parameters; it raises ValueError for bad ones.

    `Adversary` and `Recording` are the usual ways to write one.

    Attributes:
        concepts: the concept class, or `Unknown(width)`.
        classes: the number of classes.
        features: the features' names; by default x0, x1, ….
        nominal: the values of each nominal feature, by its place.
        length: how many steps it has, if they end.
        seeded: False if every seed gives the same stream.
        drift_is_estimated: whether the drift in its chunks is an unbiased estimate rather than exact.

    The other attributes are an `Adversary`'s, since only the library's own measuring can vouch for a budget.
    """

    concepts: ConceptClass
    classes: int = 2
    features: tuple[str, ...] = ()
    nominal: Mapping[int, tuple[str, ...]] = MappingProxyType({})
    length: int | None = None
    seeded: bool = True
    drift_is_estimated: bool = False

    gamma: float = math.nan
    delta: float = math.nan
    budget: theory.Budget = "unknown"
    setting: theory.Setting = "unknown"
    period: int | None = None
    episode: int | None = None
    exponent: float | None = None

    @abstractmethod
    def chunks(self, request: StreamRequest) -> Iterator[Chunk]:
        """The first `request.steps` steps, in order. All randomness comes from `request.rng`."""

    def floor(self) -> float | None:
        """An expected error that no learner can beat here, if one is known."""
        return None

    def reference(self, task: Task) -> Learner:
        """The optimal learner, which knows the construction but not its random choices."""
        raise NotApplicable("no optimal learner is known for this adversary")

    def changes(self, steps: int) -> list[int]:
        """The steps at which the concept changes, for figures to mark."""
        return []

    def summary(self) -> str:
        """A line for a run to print, such as what was read from a file."""
        return ""

    def count_classes(self) -> int:
        """The number of classes, for a source that has to find it out."""
        return self.classes

    def scenario_steps(self, asked: int | None) -> int:
        """The length of a scenario, given the steps that were asked for, if any."""
        if self.length is None:
            return asked or DEFAULT_STEPS
        return min(self.length, asked or self.length)

    def check_attributes(self) -> None:
        """Raises ValueError if the constructor left something unset, or out of range."""
        if not isinstance(getattr(self, "concepts", None), ConceptClass):
            raise ValueError("its constructor must set self.concepts, as to Thresholds(d) or Unknown(width)")
        if not callable(self.floor):
            raise ValueError("its floor must be a method: def floor(self): return ...")
        self.check_budget()

    def check_budget(self) -> None:
        if self.budget != "unknown":
            raise ValueError("only an Adversary can have a budget, since drifbench must measure its drift")
