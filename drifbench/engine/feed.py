"""One seed's stream, for one learner after another."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.model.entropy import seeded_entropy
from drifbench.model.joining import for_playing
from drifbench.model.learner import Learner, NamedTask
from drifbench.model.seeds import learner_name, stream_name
from drifbench.model.source import Chunk
from drifbench.model.stream import Stream
from drifbench.plan.entry import active

T = TypeVar("T")

KEPT_BYTES = 64 << 20  # a larger stream is made anew for each learner, so that memory stays bounded
_BYTES_BESIDE_POINT = 13  # two labels, a weight and whether the step is scored


class Feed:
    """One seed of one scenario. If it is `shared` by several learners and fits, it is made only once."""

    stream: Stream

    def __init__(
        self, scenario: LoadedScenario, seed: int, shared: bool = False, steps: int | None = None
    ) -> None:
        self.scenario, self.seed, self.shared = scenario, seed, shared
        self.name = stream_name(scenario.seed_name, seed)
        self.steps = steps or scenario.steps
        self.kept: list[Chunk] | None = None
        self.in_source = False  # whether an exception would be the source's
        self.used_entropy = False

    @property
    def varies_by_seed(self) -> bool:
        """Known after a pass."""
        if self.stream.source.seeded or self.used_entropy:
            return True
        return any(protocol.random for protocol in self.scenario.protocols)

    def open(self) -> Stream:
        """Gets ready for one pass of `chunks`. Unless they are kept, each pass has a new `stream`."""
        if self.kept is not None:
            return self.stream
        scenario, self.in_source = self.scenario, True
        self.stream = self._as_source(self._new_stream, "constructor")
        scenario.schema, self.in_source = self.stream.schema, False
        size = self.steps * (8 * len(scenario.schema.features) + _BYTES_BESIDE_POINT)
        if self.shared and size <= KEPT_BYTES:
            self.kept = list(for_playing(self.raw_chunks()))
        return self.stream

    def chunks(self) -> Iterator[Chunk]:
        return iter(self.kept) if self.kept else for_playing(self.raw_chunks())

    def raw_chunks(self) -> Iterator[Chunk]:
        """As the source made them, with their drift. The feed must not be shared."""
        chunks, done = iter(self.stream), 0
        while done < self.steps:
            self.in_source = True
            chunk = self._as_source(chunks.__next__, done)
            done += len(chunk.ys)
            if self.scenario.guard and (chunk.first == 0 or done == self.steps):
                self.scenario.guard.hold(self.name, done)
            self.in_source = False
            yield chunk

    def _new_stream(self) -> Stream:
        return Stream(self.scenario.entry.source(), self.name, self.steps, schema=self.scenario.schema)

    def _as_source(self, work: Callable[[], T], part: object) -> T:
        """For a plug-in, makes its files importable, and even code that seeds nothing repeatable."""
        if self.scenario.trusted:
            return work()
        with active(self.scenario.entry), seeded_entropy(f"{self.name} {part}") as entropy:
            result = work()
        self.used_entropy |= entropy.drawn
        return result

    def seat(self, learner: LoadedLearner) -> "Seat":
        """After `open`."""
        name, source = learner_name(self.name, learner.seed_name), self.stream.source
        task = self.scenario.task(source, name)
        return Seat(name, task, partial(learner.build, self.scenario, source, task))


class Seat(NamedTuple):
    """A learner's place at one pass of a stream."""

    name: str  # fixes the learner's randomness
    task: NamedTask
    build: Callable[[], Learner]  # anew for each episode
