"""Learners and scenarios as a worker holds them, and one seed's stream for one learner after another."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from drifbench.errors import NotApplicable
from drifbench.model.entropy import seeded_entropy
from drifbench.model.joining import for_playing
from drifbench.model.learner import Learner, NamedTask, Task
from drifbench.model.protocol import Protocol, total_lag, total_share
from drifbench.model.schema import Schema, schema_of
from drifbench.model.seeds import learner_name, stream_name
from drifbench.model.source import Chunk, Source
from drifbench.model.stream import Stream
from drifbench.plan.entry import Entry, active
from drifbench.plan.plan import is_reference
from drifbench.plan.protocols import protocols_of

T = TypeVar("T")

KEPT_BYTES = 64 << 20  # a larger stream is made anew for each learner, so that memory stays bounded
_BYTES_BESIDE_POINT = 13  # two labels, a weight and whether the step is scored


class Contestant:
    """An entry, with what every trial asks of it worked out once. A scenario has `steps`."""

    def __init__(self, entry: Entry, steps: int = 0) -> None:
        self.entry, self.seed_name, self.steps = entry, entry.seed_name, steps
        self.is_reference = is_reference(entry)
        self.trusted = not any(plugin.home for plugin in entry.plugins)  # drifbench's own, and tested
        self.schema: Schema | None = None  # of a scenario, once a stream has been opened
        self._told: dict[str, Any] | None = None

    @cached_property
    def protocols(self) -> list[Protocol]:
        return protocols_of(self.entry)

    def task(self, source: Source, name: str) -> NamedTask:
        """What a learner is told about this scenario. `name` fixes its randomness."""
        if self._told is None:
            schema = self.schema = self.schema or schema_of(source)
            self._told = {
                **schema._asdict(),
                "delay": 1 + total_lag(self.protocols),
                "reveal": total_share(self.protocols),
                "gamma": source.gamma,
                "delta": source.delta,
                "budget": source.budget,
                "setting": source.setting,
            }
        return NamedTask.of(name, concepts=source.concepts, **self._told)

    def build(self, scenario: "Contestant", source: Source, task: Task) -> Learner:
        """This learner, for a task on a source of this scenario."""
        if not self.is_reference:
            return self.entry.learner(task)
        if scenario.protocols:
            raise NotApplicable("no optimal learner is known where labels come late, or never")
        return source.reference(task)


class Feed:
    """One seed of one scenario. If it is `shared` by several learners and fits, it is made only once."""

    stream: Stream

    def __init__(
        self, scenario: Contestant, seed: int, shared: bool = False, steps: int | None = None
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
            self.in_source = False
            done += len(chunk.ys)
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

    def seat(self, learner: Contestant) -> "Seat":
        """After `open`."""
        name, source = learner_name(self.name, learner.seed_name), self.stream.source
        task = self.scenario.task(source, name)
        return Seat(name, task, partial(learner.build, self.scenario, source, task))


class Seat(NamedTuple):
    """A learner's place at one pass of a stream."""

    name: str  # fixes the learner's randomness
    task: NamedTask
    build: Callable[[], Learner]  # anew for each episode
