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
    one = chunks[0]
    if len(chunks) == 1:
        return Chunk(one.first, one.xs, one.ys, one.best, one.scored, one.weight)
    xs = np.concatenate([chunk.xs for chunk in chunks])
    ys = np.concatenate([chunk.ys for chunk in chunks])
    best = ys if one.best is one.ys else _column([chunk.best for chunk in chunks])
    scored = _column([chunk.scored for chunk in chunks])
    return Chunk(one.first, xs, ys, best, scored, _column([chunk.weight for chunk in chunks]))


def _column(pieces: list[Any]) -> Any:
    return None if pieces[0] is None else np.concatenate(pieces)
