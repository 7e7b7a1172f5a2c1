"""Entries: plug-ins with every parameter fixed, a canonical name and a fingerprint."""

import copy
import enum
import pickle
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from numpy.random import Generator

from drifbench.errors import InputError
from drifbench.model.adversary import Adversary
from drifbench.model.estimator import Estimator, construct, untrained
from drifbench.model.learner import Learner, Task
from drifbench.model.seeds import generator
from drifbench.plan import fingerprint, live, plugins
from drifbench.plan.bundle import Bundle
from drifbench.plan.catalog import Kind
from drifbench.plan.data import DataFile
from drifbench.plan.naming import SEED_PARAMETERS
from drifbench.plan.parameters import REQUIRED, Signature
from drifbench.plan.plugins import Plugin
from drifbench.plan.spec import PREVIOUS, Range, Spec, as_spec, literal, settings, write

MOST_LABEL = 200
_FIRST = {"d": 0, "gamma": 1, "delta": 2}
_PLAIN = (bool, int, float, str, type(None))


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

    def __repr__(self) -> str:
        """As the value of another's parameter."""
        return self.spec if self.shown or self.plugin.name[-1] == ")" else f"{self.spec}()"

    @property
    def spec(self) -> str:
        """The canonical spec."""
        return self._written(self.shown)

    @property
    def seed_name(self) -> str:
        """The spec with each data file's digest for its path, so that no seed depends on where data lies."""
        return self._written({key: _located(self.values.get(key), one) for key, one in self.shown.items()})

    def _written(self, parameters: dict[str, Any]) -> str:
        keys = sorted(parameters, key=lambda key: (_FIRST.get(key, len(_FIRST)), key))
        return write(self.plugin.name, {key: parameters[key] for key in keys})

    @property
    def name(self) -> str:
        return self.label or self.spec

    @property
    def version(self) -> str:
        """Identifies the plug-in's code, whatever its settings."""
        return self.plugin.digest

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter, defaults included: a plain value, a tuple of such, or else its text in a spec."""
        simple = {key: value for key, value in self.defaults.items() if _is_plain(value)}
        return {key: _plain(value) for key, value in (simple | self.shown).items()}

    @property
    def fingerprint(self) -> str:
        behind = [part.fingerprint for part in self.parts] + [file.digest for file in self.files]
        return fingerprint.digest(self.seed_name, self.version, *behind)

    @property
    def files(self) -> list[DataFile]:
        own = [value for value in self.values.values() if isinstance(value, DataFile)]
        return own + [file for part in self.parts for file in part.files]

    @property
    def plugins(self) -> list[Plugin]:
        return [self.plugin, *(plugin for part in self.parts for plugin in part.plugins)]

    def arguments(self, rng: Generator | None = None) -> dict[str, Any]:
        """Fresh values for one call of the constructor."""
        return {key: _fresh(value, rng) for key, value in self.values.items()}

    def built(self, rng: Generator) -> Any:
        """A new object of another library."""
        value = self.plugin.value
        if not self.foreign:  # a function or a class that is itself a parameter
            return value
        return (
            construct(value, self.arguments(rng), rng) if isinstance(value, type) else untrained(value, rng)
        )

    def source(self) -> Adversary:
        """A new source of streams, from an entry of the kind "adversary"."""
        source: Adversary = self.plugin.value(**self.arguments())
        return source

    def learner(self, task: Task) -> Learner:
        if self.foreign:
            return Estimator.playing(task, self.built(task.rng))
        learner: Learner = self.plugin.value(task, **self.arguments(task.rng))
        return learner


def _is_plain(value: Any) -> bool:
    return isinstance(value, _PLAIN) or (type(value) is tuple and all(map(_is_plain, value)))


def _plain(value: Any) -> Any:
    if type(value) in (tuple, list):
        return tuple(map(_plain, value))
    if isinstance(value, _PLAIN):
        return value
    return str(value) if isinstance(value, Path) else literal(value)


def _located(value: Any, shown: Any) -> Any:
    return value.digest if isinstance(value, DataFile) else shown


def _fresh(value: Any, rng: Generator | None) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, DataFile):
        return value.here()
    if isinstance(value, Entry):
        return value.built(rng or generator(value.seed_name))
    if type(value) in (tuple, list):
        return type(value)(_fresh(item, rng) for item in value)
    return copy.deepcopy(value)


def entries(given: object, kind: Kind, folder: Path, set_aside: Collection[str] = ()) -> Iterator[Entry]:
    """Every point of the sweep of a spec, a class or an estimator.

    Parameters named in `set_aside` go to `Entry.set_aside`, unless the plug-in itself takes them.
    """
    spec = as_spec(given)
    found, sweep = plugins.find(spec.what, kind, folder), settings(spec)
    for plugin in found:
        foreign = not plugins.is_ours(plugin.value, kind)
        with plugin.bundle.active():
            signature = signature_of(plugin, kind)
            aside = [key for key in set_aside if key in spec.parameters and key not in signature.parameters]
            made = []
            for setting in sweep:
                own = {key: value for key, value in setting.items() if key not in aside}
                made.append(_entry(plugin, signature, own, folder, foreign))
                made[-1].set_aside = {key: _resolved(setting[key], folder, []) for key in aside}
        yield from made


def signature_of(plugin: Plugin, kind: Kind | None) -> Signature:
    ours = kind is not None and plugins.is_ours(plugin.value, kind)
    cls = plugin.value if isinstance(plugin.value, type) else object
    return Signature(plugin.name, cls, skip=int(ours and kind == "learner"), checked=ours)


def _entry(plugin: Plugin, signature: Signature, given: dict[str, Any], folder: Path, foreign: bool) -> Entry:
    defaults = {key: one.default for key, one in signature.parameters.items() if one.default is not REQUIRED}
    entry = Entry(plugin, {}, {}, defaults, foreign=foreign)
    if "label" not in signature.parameters and (label := given.pop("label", None)) is not None:
        entry.label = str(label).strip()
        if not (0 < len(entry.label) <= MOST_LABEL and entry.label.isprintable()):
            raise InputError(
                f"A label is one line of 1 to {MOST_LABEL} printable characters, not {label!r:.60}."
            )
        if entry.label.endswith(PREVIOUS):
            raise InputError(f"A name that ends in {PREVIOUS} is an earlier version. Choose another label.")
    given = {key: _resolved(value, folder, entry.parts) for key, value in given.items()}
    nested = [key for key, value in given.items() if _holds_entry(value)]
    for key, value in signature.check(given, nested).items():
        is_seed = foreign and key in SEED_PARAMETERS and value is not None  # unset, it would be the trial's
        if is_seed or not signature.is_default(key, value):
            entry.values[key] = entry.shown[key] = value
            if isinstance(value, enum.Enum):
                entry.shown[key] = value.value if isinstance(value.value, str) else value.name
            if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 and not foreign:
                entry.shown[key] = int(value)  # 1, 1.0 and 1e0 are one setting
    for key, value in (defaults | entry.values).items():
        if isinstance(value, Path):
            entry.values[key] = DataFile.at(folder / value.expanduser())
    return entry


def _holds_entry(value: Any) -> bool:
    return isinstance(value, Entry) or (type(value) in (tuple, list) and any(map(_holds_entry, value)))


def _resolved(value: Any, folder: Path, parts: list[Entry]) -> Any:
    """The value, with an entry in place of each nested spec and of each object that text cannot spell."""
    if isinstance(value, Range):
        raise InputError(
            f"{value} is a range, which `drifbench attack` and `drifbench tune` search. "
            "Here, give one value, or a list such as [5, 50, 500]."
        )
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str) and re.fullmatch(r"(river|sklearn)(\.\w+)+\.[A-Z]\w*", value):
        value = Spec(value)  # without its brackets, it would fail only in a trial, and obscurely
    if type(value) in (tuple, list):
        return type(value)(_resolved(item, folder, parts) for item in value)
    if isinstance(value, (*_PLAIN, Path, enum.Enum)) or (
        isinstance(value, dict) and all(isinstance(item, _PLAIN) for item in value.values())
    ):
        return value
    if isinstance(value, Spec):
        what = value.what
        plugin = plugins.of_import(what, folder, what) if isinstance(what, str) else plugins.of_object(what)
        if not isinstance(plugin.value, type):
            raise InputError(f"{plugin.name} is not a class, so it cannot be a nested spec.")
        parts.append(_entry(plugin, signature_of(plugin, None), dict(value.parameters), folder, True))
    else:
        plugin = plugins.of_object(value)
        plugin.name = f"{getattr(value, '__name__', plugin.name)}#{plugin.digest[:4]}"
        parts.append(Entry(plugin, {}, {}, {}, foreign=not callable(value)))
    return parts[-1]


def ship(entry: Entry) -> bytes:
    """The entry for a worker, on any machine."""
    own = [sys.modules[name] for plugin in entry.plugins for name in plugin.own]
    try:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        with active(entry):
            return pickle.dumps(([plugin.bundle for plugin in entry.plugins], live.dumps(entry)))
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(
            f"{entry.name} cannot be sent to workers: {error}. Name it as 'file.py::Class', or run inline."
        ) from None
    finally:
        for module in set(own):
            cloudpickle.unregister_pickle_by_value(module)


def unship(shipped: bytes) -> Entry:
    bundles, pickled = pickle.loads(shipped)
    with _active(bundles):
        entry: Entry = pickle.loads(pickled)
    return entry


def active(*entries: Entry) -> ExitStack:
    """Within this, their code can import the user's files."""
    return _active(plugin.bundle for entry in entries for plugin in entry.plugins)


def _active(bundles: Iterable[Bundle]) -> ExitStack:
    stack = ExitStack()
    for bundle in dict.fromkeys(bundles):
        stack.enter_context(bundle.active())
    return stack


def spelled(entry: Entry) -> dict[str, str]:
    """Every parameter, defaults included, as a spec would write it."""
    simple = {key: value for key, value in entry.defaults.items() if isinstance(value, _PLAIN)}
    return {key: literal(value) for key, value in (simple | entry.shown).items()}
