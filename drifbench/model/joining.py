"""Joins short chunks, since handing one to a learner and its measures costs as much as a thousand steps."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from drifbench.model.source import Chunk

LEAST_STEPS = 512


def for_playing(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """The same steps in chunks that are not too short, without the drift and the targets."""
    waiting: list[Chunk] = []
    for chunk in chunks:
        if waiting and _absent(chunk) != _absent(waiting[0]):
            yield _joined(waiting)
            waiting = []
        waiting.append(chunk)
        if chunk.first + len(chunk.ys) - waiting[0].first >= LEAST_STEPS:
            yield _joined(waiting)
            waiting = []
    if waiting:
        yield _joined(waiting)


def _absent(chunk: Chunk) -> tuple[bool, ...]:
    return chunk.best is None, chunk.best is chunk.ys, chunk.scored is None, chunk.weight is None


def _joined(chunks: list[Chunk]) -> Chunk:
    def column(name: str) -> Any:
        first = getattr(chunks[0], name)
        if first is None or len(chunks) == 1:
            return first
        return np.concatenate([getattr(chunk, name) for chunk in chunks])

    ys = column("ys")
    best = ys if chunks[0].best is chunks[0].ys else column("best")
    return Chunk(chunks[0].first, column("xs"), ys, best, column("scored"), column("weight"))
