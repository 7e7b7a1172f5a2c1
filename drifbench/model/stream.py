"""A stream: one seed of any source, checked chunk by chunk, with its drift added up."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from drifbench.errors import RuleError
from drifbench.model.account import Account
from drifbench.model.labels import as_labels
from drifbench.model.schema import Schema, schema_of
from drifbench.model.source import Chunk, Source, StreamRequest


class Stream:
    """To be read once. `name` fixes all its randomness; `schema` is the source's, if already known."""

    def __init__(
        self,
        source: Source,
        name: str,
        steps: int,
        chunk_steps: int | None = None,
        schema: Schema | None = None,
    ) -> None:
        self.source, self.name, self.steps = source, name, steps
        self.request = StreamRequest(name, steps, chunk_steps)
        self.schema = schema or schema_of(source)
        self.account = Account(source)

    def __iter__(self) -> Iterator[Chunk]:
        _keep_freed_memory()
        done = 0
        # Through the class, since a plug-in may keep data of its own in `self.chunks`.
        for chunk in type(self.source).chunks(self.source, self.request):
            self._check(chunk, done)
            if chunk.gamma is not None and chunk.delta is not None:
                self.account.charge(chunk.gamma, chunk.delta)
            done += len(chunk.ys)
            yield chunk
            if done == self.steps:
                return
        raise RuleError(f"the stream ended after {done} of {self.steps} examples")

    def _check(self, chunk: Chunk, done: int) -> None:
        """Compiled code trusts shapes and labels, so a slip in them would be a wrong figure, or a crash."""
        count, width = len(chunk.ys), len(self.schema.features)
        if chunk.first != done or not 0 < count <= self.steps - done:
            raise RuleError(
                f"a chunk of {count} steps from {chunk.first} follows {done} of {self.steps} steps"
            )
        if chunk.xs.shape != (count, width):
            raise RuleError(f"{count} points of width {width} cannot have the shape {chunk.xs.shape}")
        for truth in (chunk.best, chunk.scored, chunk.weight, chunk.gamma, chunk.delta):
            if truth is not None and len(truth) != count:
                raise RuleError(f"every array of a chunk needs a row for each of its {count} steps")
        if self.source.budget != "unknown":  # the library made these labels itself
            return
        chunk.xs = np.ascontiguousarray(chunk.xs, np.float64)
        labels = as_labels(chunk.ys, count, self.schema.classes, "label")
        if chunk.best is chunk.ys:
            chunk.best = labels
        elif chunk.best is not None:
            chunk.best = as_labels(chunk.best, count, self.schema.classes, "label")
        chunk.ys = labels


@cache
def _keep_freed_memory() -> None:
    """Freeing one large array teaches glibc to keep freed memory, as mallopt(3) says of M_MMAP_THRESHOLD.

    Otherwise it hands each chunk's arrays back to the system, and faulting them in again can double the cost
    of a stream. With another allocator this does nothing.
    """
    np.empty(2**24, np.uint8)
