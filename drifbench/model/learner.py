"""What a learner is, and what it is told."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from drifbench import theory
from drifbench.model.concept import ConceptClass
from drifbench.model.seeds import HashedSeeds, is_unused
from drifbench.model.types import UNLABELLED, Bools, Floats, Ints, Labels, Point


@cache
def numbered_features(width: int) -> tuple[str, ...]:
    return tuple(f"x{place}" for place in range(width))


@dataclass(frozen=True)
class Task:
    """All that a learner may know in advance. Nothing here leads to the stream.

    Attributes:
        concepts: the concept class.
        gamma: the budget for the drift of the distribution, in L1 distance; NaN for recorded data.
        delta: the budget for the drift of the target; NaN for recorded data.
        budget: whether each step is within the budgets ("max"), or the mean of every prefix ("average").
        setting: "realizable", "noisy" or "agnostic"; "unknown" for recorded data.
        rng: the learner's own source of randomness.
        classes: the number of classes. Labels are 0 to `classes` − 1.
        features: the features' names.
        nominal: the values of each nominal feature, by its place. In a point it is the value's number, and a
            missing value of any feature is NaN.
        delay: the label of step t is known when step t + `delay` is predicted; on average, if that varies.
        reveal: the share of labels that ever arrive.
    """

    concepts: ConceptClass
    gamma: float
    delta: float
    budget: theory.Budget
    setting: theory.Setting
    rng: Generator
    classes: int = 2
    features: tuple[str, ...] = ()
    nominal: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    delay: float = 1
    reveal: float = 1.0

    def __post_init__(self) -> None:
        if not self.features:
            object.__setattr__(self, "features", numbered_features(self.width))

    @property
    def d(self) -> int:
        """The VC dimension of the concept class."""
        return self.concepts.d

    @property
    def width(self) -> int:
        """How many numbers make a point."""
        return self.concepts.width

    @property
    def alpha(self) -> float:
        """The combined drift, 2γ + δ."""
        return theory.combined_drift(self.gamma, self.delta)


class NamedTask(Task):
    """A task whose `rng` is made on first use: most learners draw nothing, and short trials feel the cost."""

    _seeds: HashedSeeds

    @classmethod
    def of(cls, name: str, **fields: Any) -> Self:
        """Takes every field but `rng`, which comes from `name`."""
        task = cls.__new__(cls)
        vars(task).update(fields, _seeds=HashedSeeds(name.encode()))
        return task

    @cached_property
    def rng(self) -> Generator:
        return self._seeds.generator()

    def __getstate__(self) -> dict[str, Any]:
        """A copy must not make a generator of its own, of which `has_drawn` would know nothing."""
        return vars(self) | {"rng": self.rng}

    @property
    def has_drawn(self) -> bool:
        return "rng" in vars(self) and not is_unused(self.rng)


class Learner(ABC):
    """Predicts, then learns. The constructor's arguments after `task` are its parameters.

    A learner may also define `play(xs, ys)`, which returns the predictions for a whole chunk and must equal
    the two methods taken step by step.
    """

    guarantee: float | None = None
    """The error that a theorem promises for this learner on this task: the leaderboard's `bound`.

    If that depends on the steps that count, define `guarantee_from(first, steps)` instead: a bound on the
    mean error over the learner's steps from `first` to `steps` − 1.
    """

    takes_unlabelled: ClassVar[bool] = False
    """Whether `play` takes rows whose label is UNLABELLED, which it predicts and learns nothing from.

    That keeps it fast where labels come late or never. Otherwise it is then called a few rows at a time.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # The promise is about particular code, so a class that replaces that code must make it again.
        if "takes_unlabelled" not in vars(cls) and vars(cls).keys() & {"predict", "learn", "play", "advance"}:
            cls.takes_unlabelled = False

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def predict(self, x: Point) -> int:
        """The label that it expects for x. This must not change later predictions."""

    @abstractmethod
    def learn(self, x: Point, y: int) -> None:
        """Takes in the true label of x: the point that it last predicted, unless labels come late."""


class CompiledLearner(Learner):
    """A learner that gets `predict`, `learn` and `play` from one method over arrays."""

    @abstractmethod
    def advance(self, xs: Floats, ys: Ints, learn: bool) -> NDArray[Any]:
        """Predicts each row in turn and, if `learn`, takes in its label. Otherwise nothing may change."""

    def predict(self, x: Point) -> int:
        return int(self.advance(np.array([x], np.float64), np.zeros(1, np.int64), False)[0])

    def learn(self, x: Point, y: int) -> None:
        self.advance(np.array([x], np.float64), np.array([y], np.int64), True)

    def play(self, xs: Floats | Sequence[Point], ys: Ints | Sequence[int]) -> NDArray[Any]:
        return self.advance(np.ascontiguousarray(xs, np.float64), np.ascontiguousarray(ys, np.int64), True)


class Reference(Learner):
    """Stands for the `reference` of whichever adversary it meets. It is never built, and takes no rank."""


class Coins:
    """Random choices that can be looked at without being used up, so that predicting changes nothing."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.ready: Floats = _NOTHING_DRAWN

    def flip(self, count: int, use: bool) -> Bools:
        """The next `count` fair coins."""
        return self._uniform(count, count if use else 0) < 0.5

    def choose(self, classes: int, ys: Ints, learn: bool) -> Labels:
        """A random class for each row of `advance`. Only a row that is learned from uses its choice up."""
        if not learn:
            uniform = self._uniform(1, 0).repeat(len(ys))
        elif (labelled := ys != UNLABELLED).all():
            uniform = self._uniform(len(ys), len(ys))
        else:
            used = int(np.count_nonzero(labelled))
            uniform = self._uniform(used + 1, used)[labelled.cumsum() - labelled]
        # Counted from the top, so that with two classes it is `flip`.
        return classes - 1 - (uniform * classes).astype(np.int16)

    def _uniform(self, count: int, used: int) -> Floats:
        if not len(self.ready):
            self.ready = self.rng.random(count)
        elif count > len(self.ready):
            self.ready = np.concatenate((self.ready, self.rng.random(count - len(self.ready))))
        uniform = self.ready[:count]
        self.ready = self.ready[used:].copy()  # or it would hold on to all that were ever drawn at once
        return uniform


_NOTHING_DRAWN = np.empty(0)
