"""Entries: plug-ins with every parameter fixed, a canonical name and a fingerprint."""

import copy
import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from drifbench import adapters
from drifbench.model.learner import Learner, Task
from drifbench.model.source import Source
from drifbench.plan import fingerprint
from drifbench.plan.data import DataFile
from drifbench.plan.plugins import Plugin
from drifbench.plan.spec import canonical, literal
from drifbench.plan.watch import Watching

PLAIN = (bool, int, float, str, type(None))


@dataclass(eq=False)
class Entry:
    plugin: Plugin
    values: dict[str, Any]  # what the constructor is given; a DataFile or an Entry stands for what it names
    shown: dict[str, Any]  # the parameters that the canonical spec shows
    defaults: dict[str, Any]
    label: str | None = None
    foreign: bool = False  # in another library's style
    parts: list["Entry"] = field(default_factory=list)  # its nested specs
    set_aside: dict[str, Any] = field(default_factory=dict)  # given with it, but not for the plug-in
    swept: tuple[str, ...] = ()  # the parameters whose values were taken from a list
    dataset_file: DataFile | None = None  # of one of River's data sets
    repeated: bool = False  # the plan has the same under another label, and each gets rows of its own

    def __repr__(self) -> str:
        """As the value of another's parameter."""
        return self.spec if self.shown or self.plugin.name.endswith(")") else f"{self.spec}()"

    @property
    def spec(self) -> str:
        """The canonical spec."""
        return canonical(self.plugin.name, self.shown)

    @property
    def seed_name(self) -> str:
        """The spec with each data file's digest for its path, so that no seed depends on where data lies."""
        if not self.files:
            return self.spec
        return canonical(self.plugin.name, self._without_paths().shown)

    def _without_paths(self) -> "Entry":
        def portable(value: Any) -> Any:
            if type(value) in (tuple, list):
                return tuple(map(portable, value))
            if isinstance(value, Entry):
                return value._without_paths()
            return value.digest if isinstance(value, DataFile) else value

        changed = {key: portable(self.values[key]) for key in self.shown if _files_in(self.values.get(key))}
        return Entry(self.plugin, {}, self.shown | changed, {})

    @property
    def name(self) -> str:
        return self.label or self.spec

    @property
    def version(self) -> str:
        """Identifies the plug-in's code and what that reads, whatever its settings."""
        return self.plugin.version.digest

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter, defaults included: a plain value, a tuple of such, or else its text in a spec."""
        simple = {key: value for key, value in self.defaults.items() if _is_plain(value)}
        return {key: _plain(value) for key, value in (simple | self.shown).items()}

    @property
    def fingerprint(self) -> str:
        behind = [part.fingerprint for part in self.parts] + [file.digest for file in self.files]
        if self.repeated:
            behind.append(self.name)
        return fingerprint.digest(self.seed_name, self.version, *sorted(behind))

    @property
    def files(self) -> list[DataFile]:
        return _files_in([*self.values.values(), self.dataset_file])

    @property
    def plugins(self) -> list[Plugin]:
        return [self.plugin, *(plugin for part in self.parts for plugin in part.plugins)]

    @cached_property
    def _paths_of_files(self) -> set[str]:
        return {os.path.normpath(path) for file in self.files for path in (file.path, file.copy)}

    def arguments(self) -> dict[str, Any]:
        """Fresh values for one call of the constructor."""
        return {key: _fresh(value) for key, value in self.values.items()}

    def source(self) -> Source:
        """A new source of streams, from an entry of the kind "adversary"."""
        if self.foreign:
            from drifbench.datasets.source import RiverData  # here, because it brings Arrow

            return RiverData(self.dataset(), self.dataset_file and self.dataset_file.here())
        source: Source = self.plugin.value(**self.arguments())
        return source

    def dataset(self) -> Any:
        value = self.plugin.value
        return value(**self.arguments()) if isinstance(value, type) else value

    def learner(self, task: Task) -> Learner:
        if self.foreign:
            return adapters.learner(task, self.plugin.value, self.arguments)
        learner: Learner = self.plugin.value(task, **self.arguments())
        return learner


def _is_plain(value: Any) -> bool:
    return isinstance(value, PLAIN) or (type(value) is tuple and all(map(_is_plain, value)))


def _plain(value: Any) -> Any:
    if type(value) in (tuple, list):
        return tuple(map(_plain, value))
    if isinstance(value, PLAIN):
        return value
    return str(value) if isinstance(value, Path) else literal(value)


def _files_in(value: Any) -> list[DataFile]:
    if type(value) in (tuple, list):
        return [file for item in value if type(item) not in PLAIN for file in _files_in(item)]
    if isinstance(value, Entry):
        return value.files
    return [value] if isinstance(value, DataFile) else []


def _fresh(value: Any) -> Any:
    if type(value) in PLAIN:
        return value
    if isinstance(value, DataFile):
        return value.here()
    if isinstance(value, Entry):
        if not value.foreign:  # a function or a class that is itself the parameter
            return value.plugin.value
        return adapters.fresh(value.plugin.value, value.arguments())
    if type(value) in (tuple, list):
        return type(value)(_fresh(item) for item in value)
    return copy.deepcopy(value)


def active(*entries: Entry) -> ExitStack:
    """Within this, their code can import the user's files, and what it reads counts as the last one's."""
    stack = ExitStack()
    for entry in entries:
        importers = [plugin.importer for plugin in entry.plugins if plugin.importer]
        for importer in dict.fromkeys(importers):
            stack.enter_context(importer.active())
        if importers:
            stack.enter_context(Watching(importers[0].log, entry._paths_of_files))
    return stack
