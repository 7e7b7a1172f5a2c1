"""Scenarios and learners as a worker holds them, with what every trial asks worked out once."""

from functools import cached_property
from typing import Any

from drifbench.engine.guards.source_state import SourceGuard
from drifbench.errors import NotApplicable
from drifbench.model.learner import Learner, NamedTask, Task
from drifbench.model.protocol import Protocol, total_lag, total_share
from drifbench.model.schema import Schema, schema_of
from drifbench.model.source import Source
from drifbench.plan.entry import Entry
from drifbench.plan.plan import is_reference
from drifbench.plan.protocols import protocols_of


class _Loaded:
    def __init__(self, entry: Entry) -> None:
        self.entry, self.seed_name = entry, entry.seed_name
        self.trusted = not any(plugin.home for plugin in entry.plugins)  # drifbench's own, and tested


class LoadedScenario(_Loaded):
    def __init__(self, entry: Entry, steps: int) -> None:
        super().__init__(entry)
        self.steps = steps
        self.schema: Schema | None = None  # once a stream has been opened
        self.guard: SourceGuard | None = None  # of a plug-in, in a run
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


class LoadedLearner(_Loaded):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.is_reference = is_reference(entry)

    def build(self, scenario: LoadedScenario, source: Source, task: Task) -> Learner:
        """This learner, for a task on a source of this scenario."""
        if not self.is_reference:
            return self.entry.learner(task)
        if scenario.protocols:
            raise NotApplicable("no optimal learner is known where labels come late, or never")
        return source.reference(task)
