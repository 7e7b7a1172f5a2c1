"""What a recording is: a source of examples that were made elsewhere."""

import inspect
from collections.abc import Iterator
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from drifbench.errors import RuleError
from drifbench.model.labels import as_labels
from drifbench.model.source import Chunk, Source, StreamRequest
from drifbench.model.types import MOST_CLASSES


class Recording(Source):
    """Examples that were recorded elsewhere. Their drift is unknown, and every one is scored.

    A subclass sets `concepts` and `length`, and defines `examples(self)`, which yields the points and their
    labels in order, some rows at a time. With `examples(self, rng)` it gets the trial's randomness, to
    shuffle or to draw with, and each seed is then a stream of its own.

    Attributes:
        length: the number of examples.
        classes: unless it is set, one more than the largest label, which takes a pass over the examples.
    """

    length: int
    classes: int = 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "examples" in vars(cls) and "seeded" not in vars(cls):
            cls.seeded = _takes_rng(cls)

    def chunks(self, request: StreamRequest) -> Iterator[Chunk]:
        size = request.size(self.concepts.width)
        done = 0
        for xs, ys in self._examples(request):
            if len(xs) != len(ys):
                raise RuleError(f"it gave {len(xs)} points with {len(ys)} labels")
            count = min(len(ys), request.steps - done)
            for start in range(0, count, size):
                rows = slice(start, min(start + size, count))
                # Copies, since the recording may fill the same arrays again.
                yield Chunk(done + start, np.array(xs[rows], np.float64, order="C"), np.array(ys[rows]))
            done += count
            if done == request.steps:
                return

    def _examples(self, request: StreamRequest) -> Iterator[tuple[Any, Any]]:
        given = {"rng": request.rng("examples")} if _takes_rng(type(self)) else {}
        examples: Iterator[tuple[ArrayLike, ArrayLike]] = self.examples(**given)  # type: ignore[attr-defined]
        return examples

    def count_classes(self) -> int:
        if isinstance(self.classes, Integral) and self.classes:
            return self.classes
        largest = 1
        for chunk in Recording.chunks(self, StreamRequest("classes", self.length)):
            labels = as_labels(chunk.ys, len(chunk.ys), MOST_CLASSES, "label")
            largest = max(largest, int(labels.max()))
        return largest + 1

    def check_attributes(self) -> None:
        super().check_attributes()
        if not hasattr(self, "examples"):
            raise ValueError("a recording must define examples(self), which yields points and labels")
        if not (isinstance(self.length, Integral) and self.length > 0):
            raise ValueError("its constructor must set self.length to the number of examples")


@cache
def _takes_rng(recording: type[Any]) -> bool:
    return "rng" in inspect.signature(recording.examples).parameters
