"""Streams that pass through a list of concepts: abruptly or gradually, and then again."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import BeforeValidator
from pydantic_core import PydanticCustomError

from drifbench.concepts.unknown import Unknown
from drifbench.errors import RuleError
from drifbench.model.block import block_steps
from drifbench.model.kernel import kernel
from drifbench.model.labels import as_labels
from drifbench.model.mixture import MixtureDrift
from drifbench.model.source import Chunk, Source, StreamRequest
from drifbench.model.timetable import Change, Timetable
from drifbench.model.types import Bools, Count, Floats, Labels, Noise


def _in_round_brackets(order: object) -> object:
    if isinstance(order, int):
        raise PydanticCustomError(
            "order", "write the concepts in round brackets, as in (1, 2) or (1,); square ones sweep"
        )
    return order


Order = Annotated[tuple[int, ...], BeforeValidator(_in_round_brackets)]
Width = Annotated[int, Ge(0)]

FIRST_PIECE = 512  # steps; pieces start small, so that a short trial does not pay for a long one
SMALL_SAMPLE = 2**12
SAMPLE = 2**16  # points, which estimate a disagreement to a standard error of 0.002 at most


class Mix(NamedTuple):
    """Consecutive steps, each drawn from one of two concepts. Between changes, the two are the same."""

    old: int
    new: int
    shares: Floats  # the chance of the new concept at each step
    is_new: Bools  # how that chance fell


class ChangingDistributions(Source):
    """Plays the concepts of `order` in turn and then again, each for `every` steps.

    With `width` = 0, changes are abrupt. Otherwise step t is drawn from the new concept with probability
    1/(1 + exp(−4(t − position)/width)). Here a concept is any joint distribution of points and labels; if it
    is just a rule for the labels, `ChangingConcepts` asks for less.

    Attributes:
        numbers: the concepts that there are, which are also the default order.
    """

    numbers: Order

    def __init__(self, order: Order | None = None, every: Count = 25_000, width: Width = 0) -> None:
        if not getattr(self, "numbers", None):
            raise ValueError("its class must list its concepts, as in numbers = (1, 2, 3)")
        if not self.features:
            raise ValueError('its class must name its features, as in features = ("x", "y")')
        order = tuple(self.numbers if order is None else order)
        known = ", ".join(map(str, self.numbers))
        if not order:
            raise ValueError(f"order is empty; list at least one of the concepts {known}")
        for concept in order:
            if concept not in self.numbers:
                raise ValueError(f"there is no concept {concept}; choose from {known}")
        if width > every:
            raise ValueError(f"width={width} is over every={every}; lower the width, or raise every")
        self.timetable, self.concepts = Timetable(order, every, width), Unknown(len(self.features))

    @abstractmethod
    def draw(self, mix: Mix, rng: Generator) -> tuple[Floats, Labels, Labels]:
        """The points of these steps, their labels, and the labels that the Bayes rule gives them."""

    @abstractmethod
    def joint(self, old: int, new: int, rng: Generator) -> tuple[Floats, Floats]:
        """Each concept's probability of each region of points (a row) with each label (a column).

        Within a region, all points must have the same proportions. An estimate may draw them with `rng`.
        """

    def check_attributes(self) -> None:
        if not hasattr(self, "timetable"):
            raise ValueError("its constructor must call super().__init__(order, every, width, …)")
        super().check_attributes()

    def changes(self, steps: int) -> list[int]:
        return list(takewhile(lambda position: position < steps, self.timetable.positions(steps)))

    def chunks(self, request: StreamRequest) -> Iterator[Chunk]:
        # Pieces are drawn whole and cut afterwards, so that the stream does not depend on the size of chunks.
        for piece in self._pieces(request):
            length = min(len(piece.ys), request.steps - piece.first)
            size = request.chunk_steps or length
            for start in range(0, length, size):
                rows = slice(start, min(start + size, length))
                ys, best = piece.ys[rows], piece.best[rows]
                yield Chunk(
                    first=piece.first + start,
                    xs=piece.xs[rows],
                    ys=ys,
                    best=ys if np.array_equal(best, ys) else best,  # the same array says that none is wrong
                    gamma=piece.gamma[rows],
                    delta=piece.delta[rows],
                )

    def _pieces(self, request: StreamRequest) -> Iterator["_Piece"]:
        rng, mixing_rng = request.quick_rng("examples"), request.quick_rng("mixing")

        @cache
        def drift_between(old: int, new: int) -> MixtureDrift:
            return MixtureDrift(*self.joint(old, new, request.quick_rng(f"drift from {old} to {new}")))

        for first, stop, change in self._spans(request.steps):
            count = stop - first
            if change is None:
                concept = self.timetable.concept_at(first)
                mix = Mix(concept, concept, np.zeros(count), np.zeros(count, np.bool_))
                gamma, delta = np.zeros(count), np.zeros(count)
            else:
                drift = drift_between(change.old, change.new)
                if first == change.start:
                    drift.restart()
                shares = change.shares(first, stop)
                mix = Mix(change.old, change.new, shares, mixing_rng.random(count) < shares)
                gamma, delta = drift.advance(shares)
            if first == 0:
                gamma[0] = delta[0] = 0  # there is no step before
            yield _Piece(first, *self.draw(mix, rng), gamma, delta)

    def _spans(self, steps: int) -> Iterator[tuple[int, int, Change | None]]:
        """The first step and the end of each piece, and the change that it lies in, if any."""
        changes, every = self.timetable.changes(steps), self.timetable.every
        change, first = next(changes, None), 0
        while first < steps:
            if change and first == change.stop:
                change = next(changes, None)
            size = min(block_steps(len(self.features)), FIRST_PIECE + 4 * first)
            stop = min(first + size, (first // every + 1) * every)
            if change and first >= change.start:
                stop = min(stop, change.stop)
                yield first, stop, change
            else:
                stop = min(stop, change.start) if change else stop
                yield first, stop, None
            first = stop


class _Piece(NamedTuple):
    first: int
    xs: Floats
    ys: Labels
    best: Labels
    gamma: Floats
    delta: Floats


class ChangingConcepts(ChangingDistributions):
    """A family of rules that label the same points. Give `features`, `numbers`, `points` and `labels`.

    `noise` turns each label into another with that probability. The Bayes rule and the drift follow from the
    labels alone; the drift is exact if the class also gives `disagreement`, and otherwise an estimate.
    """

    def __init__(
        self, order: Order | None = None, every: Count = 25_000, width: Width = 0, noise: Noise = 0.0
    ) -> None:
        super().__init__(order, every, width)
        self.noise = noise
        self.drift_is_estimated = type(self).disagreement is ChangingConcepts.disagreement

    @abstractmethod
    def points(self, rng: Generator, count: int) -> ArrayLike:
        """So many independent points, a row each. All randomness comes from `rng`."""

    @abstractmethod
    def labels(self, concept: int, xs: Floats) -> ArrayLike:
        """What this concept calls each point: whole numbers under `classes`, or bools."""

    def disagreement(self, old: int, new: int, rng: Generator) -> float:
        """The share of points that two concepts label differently. Override it where there is a formula."""
        return self._sampled_disagreement(old, new, rng, SAMPLE)

    def _sampled_disagreement(self, old: int, new: int, rng: Generator, count: int) -> float:
        size = min(count, block_steps(len(self.features)))
        samples = (self._points(rng, size) for _ in range(0, count, size))
        return float(np.mean([np.mean(self._labels(old, xs) != self._labels(new, xs)) for xs in samples]))

    def draw(self, mix: Mix, rng: Generator) -> tuple[Floats, Labels, Labels]:
        xs = self._points(rng, len(mix.shares))
        ys = best = self._labels(mix.old, xs)
        if mix.new != mix.old:
            old, new = best, self._labels(mix.new, xs)
            ys, best = np.where(mix.is_new, new, old), np.where(mix.shares > 0.5, new, old)
        if self.noise:
            clean, ys = ys, np.empty_like(ys)
            _add_noise(clean, rng.random(len(ys)), self.noise, self.classes, ys)
        return xs, ys, best

    def joint(self, old: int, new: int, rng: Generator) -> tuple[Floats, Floats]:
        # By symmetry two regions will do: one where both concepts say 0, and one where the new one says 1.
        apart = self.disagreement(old, new, rng)
        if not self.drift_is_estimated:
            self._verify(old, new, apart, rng)
        says = np.full((2, self.classes), self.noise / (self.classes - 1))
        says[0, 0] = says[1, 1] = 1 - self.noise
        masses = np.array([[1 - apart], [apart]])
        return masses * says[0], masses * says

    def _verify(self, old: int, new: int, stated: float, rng: Generator) -> None:
        """Holds a formula to a small sample, with a tolerance that chance exceeds once in 10¹¹ times."""
        if not 0 <= stated <= 1:
            raise RuleError(f"disagreement() must give a share from 0 to 1, not {stated!r}")
        seen = self._sampled_disagreement(old, new, rng, SMALL_SAMPLE)
        if abs(seen - stated) > 7 * math.sqrt(stated * (1 - stated) / SMALL_SAMPLE) + 10 / SMALL_SAMPLE:
            raise RuleError(
                f"disagreement() gives {stated:.3g} for concepts {old} and {new}, but their labels differ on "
                f"{seen:.3g} of the points; mend it, or remove it to have the drift estimated"
            )

    def _points(self, rng: Generator, count: int) -> Floats:
        xs = np.ascontiguousarray(self.points(rng, count), np.float64)
        if xs.shape != (count, len(self.features)):
            raise RuleError(
                f"points() must give a row for each point and a column for each feature, "
                f"which is the shape {(count, len(self.features))}, not {xs.shape}"
            )
        return xs

    def _labels(self, concept: int, xs: Floats) -> Labels:
        return as_labels(self.labels(concept, xs), len(xs), self.classes, "label")


@kernel
def _add_noise(clean: Labels, uniforms: Floats, noise: float, classes: int, ys: Labels) -> None:
    others = (classes - 1) / noise
    for t in range(len(ys)):
        # A uniform number under the noise is still uniform, and picks the wrong label.
        label = clean[t] + (1 + min(int(uniforms[t] * others), classes - 2) if uniforms[t] < noise else 0)
        ys[t] = label - classes if label >= classes else label
