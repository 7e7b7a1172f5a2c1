"""Turns a spec into entries, one for each point of its sweep."""

import enum
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from drifbench import adapters, datasets
from drifbench.errors import InputError
from drifbench.plan import plugins, roles
from drifbench.plan.catalog import Kind
from drifbench.plan.data import DataFile
from drifbench.plan.entry import PLAIN, Entry, active
from drifbench.plan.naming import SEED_PARAMETERS
from drifbench.plan.parameters import Signature
from drifbench.plan.plugins import Plugin, blame
from drifbench.plan.reads import NATIVE_FORMATS, Read
from drifbench.plan.spec import PREVIOUS, Range, Spec, as_spec, settings
from drifbench.protocols import PROTOCOLS

MOST_LABEL = 200


def entries(given: object, kind: Kind, folder: Path, set_aside: Collection[str] = ()) -> Iterator[Entry]:
    """Every point of the sweep of a spec, a class, an estimator or a `Plugin` that is already loaded.

    Parameters named in `set_aside` go to `Entry.set_aside`, unless the plug-in itself takes them.
    """
    spec = as_spec(given)
    found, sweep = plugins.find(spec.what, kind, folder), settings(spec)
    maker, swept = _EntryMaker(folder), tuple(_listed_keys(spec))
    for plugin in found:
        signature, foreign = signature_of(plugin, kind), not roles.is_ours(plugin.value, kind)
        aside = [key for key in set_aside if key in spec.parameters and key not in signature.parameters]
        for setting in sweep:
            own = {key: value for key, value in setting.items() if key not in aside}
            with plugin.importer.active() if plugin.importer else nullcontext():
                entry = maker.entry(plugin, signature, own, foreign)
            entry.set_aside = {key: maker.resolved(setting[key], []) for key in aside}
            entry.swept = swept
            if foreign and kind == "adversary":
                entry.dataset_file = _fetch(entry)
            yield entry


@lru_cache(maxsize=64)
def signature_of(plugin: Plugin, kind: Kind | None) -> Signature:
    ours = kind is not None and roles.is_ours(plugin.value, kind)
    cls = plugin.value if isinstance(plugin.value, type) else object
    with plugin.importer.active() if plugin.importer else nullcontext():
        return Signature(
            plugin.name,
            cls,
            takes_task=ours and kind == "learner",
            checked=ours,
            supplied=adapters.supplied(cls),
            also_takes=("label", *PROTOCOLS) if kind == "adversary" else ("label",),
        )


def _listed_keys(spec: Spec) -> Iterator[str]:
    for key, value in spec.parameters.items():
        if isinstance(value, list):
            yield key
        elif isinstance(value, Spec):
            yield from _listed_keys(value)


class _EntryMaker:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._nested: dict[object, Plugin] = {}  # so that a sweep loads each class or object once

    def entry(self, plugin: Plugin, signature: Signature, given: dict[str, Any], foreign: bool) -> Entry:
        entry = Entry(plugin, {}, {}, signature.defaults, foreign=foreign)
        if "label" not in signature.parameters:
            entry.label = _label(given.pop("label", None))
        given = {key: self.resolved(value, entry.parts) for key, value in given.items()}
        nested = [key for key, value in given.items() if _holds_entry(value)]
        for key, value in signature.check(given, nested).items():
            is_seed = foreign and key in SEED_PARAMETERS and value is not None  # unset, it may be the trial's
            if is_seed or not signature.is_default(key, value):
                entry.values[key], entry.shown[key] = value, _shown(value, foreign)
            if plugin.importer and isinstance(value, str) and value.endswith(NATIVE_FORMATS):
                plugin.version.note([Read("named", value)])
        for key, value in (entry.defaults | entry.values).items():
            if _holds_path(value):
                entry.values[key] = self._with_data_files(value)
        return entry

    def _with_data_files(self, value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(self._with_data_files, value))
        return DataFile.at(value, self.folder) if isinstance(value, Path) else value

    def resolved(self, value: Any, parts: list[Entry]) -> Any:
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
            return type(value)(self.resolved(item, parts) for item in value)
        if isinstance(value, (*PLAIN, Path, enum.Enum)):
            return value
        if isinstance(value, dict) and all(isinstance(item, PLAIN) for item in value.values()):
            return value
        parts.append(self._nested_spec(value) if isinstance(value, Spec) else self._object(value))
        return parts[-1]

    def _nested_spec(self, spec: Spec) -> Entry:
        key = spec.what if isinstance(spec.what, str | type) else id(spec.what)
        if key not in self._nested:
            self._nested[key] = plugins.of_parameter(spec.what, self.folder)
        plugin = self._nested[key]
        if not isinstance(plugin.value, type):
            raise InputError(f"{plugin.name} is not a class, so it cannot be a nested spec.")
        return self.entry(plugin, signature_of(plugin, None), dict(spec.parameters), foreign=True)

    def _object(self, value: object) -> Entry:
        if id(value) not in self._nested:
            plugin = plugins.of_parameter(value)
            name = f"{getattr(value, '__name__', plugin.name)}#{plugin.version.code[:4]}"
            self._nested[id(value)] = replace(plugin, name=name)
        return Entry(self._nested[id(value)], {}, {}, {}, foreign=not callable(value))


def _label(given: object) -> str | None:
    if given is None:
        return None
    label = str(given).strip()
    if not (0 < len(label) <= MOST_LABEL and label.isprintable()):
        raise InputError(f"A label is one line of 1 to {MOST_LABEL} printable characters, not {given!r:.60}.")
    if label.endswith(PREVIOUS):
        raise InputError(f"A name that ends in {PREVIOUS} is an earlier version. Choose another label.")
    return label


def _shown(value: Any, foreign: bool) -> Any:
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 and not foreign:
        return int(value)  # 1, 1.0 and 1e0 are one setting
    return value


def _holds_entry(value: Any) -> bool:
    return isinstance(value, Entry) or (type(value) in (tuple, list) and any(map(_holds_entry, value)))


def _holds_path(value: Any) -> bool:
    return isinstance(value, Path) or (type(value) in (tuple, list) and any(map(_holds_path, value)))


def _fetch(entry: Entry) -> DataFile | None:
    """The driver downloads a data set once, and its file then travels as any other does."""
    try:
        with active(entry), redirect_stdout(sys.stderr):
            path = datasets.fetch(entry.dataset())
    except InputError as error:
        raise InputError(f"{entry.spec:.200}: {str(error).rstrip('.')}.") from None
    except Exception as error:
        raise _build_error(entry, error) from None
    return DataFile.at(path) if path else None


def try_building(entry: Entry) -> None:
    """Another library's constructor is what checks a learner's parameters."""
    try:
        if entry.foreign or entry.parts:
            with active(entry), redirect_stdout(sys.stderr):
                if entry.foreign:
                    adapters.try_building(entry.plugin.value, entry.arguments)
                else:
                    entry.arguments()
    except Exception as error:
        raise _build_error(entry, error) from None


def _build_error(entry: Entry, error: Exception) -> InputError:
    message = f"Cannot build {entry.spec:.200}. {blame(error)}"
    if entry.swept:
        message = (
            f"{message.rstrip('.')}. A list sweeps, so {' and '.join(entry.swept)} got one item at a time; "
            f"a tuple, as in {entry.swept[0]}=(a, b), is one value."
        )
    return InputError(message)
