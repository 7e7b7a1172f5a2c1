"""Finds what a learner's code keeps outside the learner, so that every trial can start from the same."""

import copy
import io
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from drifbench.plan import fingerprint

MOST_BYTES = 1 << 16  # a larger value is data or a cache, and looking at it in each trial would be slow
MOST_SUMMED_BYTES = 64 << 20  # of such a value, which is looked at in one trial of each scenario
_CACHED_FUNCTION = type(cache(int))
_CODE = (type, FunctionType, ModuleType, property, staticmethod, classmethod, _CACHED_FUNCTION)
_ABSENT = object()


@dataclass(eq=False)
class Place:
    """A class's attribute, a global, a default argument or the like."""

    name: str
    get: Callable[[], Any]
    set: Callable[[Any], None]
    first: Any = None  # a copy of what it held before any trial


class SharedState:
    """The values that the code of a class can reach, and that outlive an object of it."""

    def __init__(self, learner: object, whole_package: bool) -> None:
        """`learner` is a class or a configured model. An installed package is followed only if asked."""
        cls = learner if isinstance(learner, type) else type(learner)
        finder = _Finder(cls.__module__.partition(".")[0] if whole_package else "")
        finder.visit(cls)
        self.classes = finder.classes
        self.places: list[Place] = []
        self.changed: list[Place] = []  # by earlier trials
        self.caches = finder.caches
        for place in finder.places.values():
            with suppress(Exception):  # a lock, for one, cannot be copied
                if _contents(place.get()) is not None:
                    place.first = copy.deepcopy(place.get())
                    self.places.append(place)
        self.lasting = [place for place in finder.places.values() if place not in self.places]

    def checksums(self, also_small: bool = False) -> set[tuple[str, int]]:
        """By name, of what is never put back: large values, logs, and the caches of functions."""
        sizes = {(f"the cache of {name}", cached.cache_info().currsize) for name, cached in self.caches}
        places = [*self.lasting, *self.places] if also_small else self.lasting
        return sizes | {(place.name, _checksum(place.get())) for place in places}

    @contextmanager
    def as_at_first(self) -> Iterator[Callable[[], list[Place]]]:
        """Hides what earlier trials left. Yields a function that lists what has changed since."""
        hidden = {place: place.get() for place in self.changed}
        self.reset(self.changed)
        before = [(place, _contents(place.get())) for place in self.places]
        attributes = {cls: set(vars(cls)) for cls in self.classes}

        def changes() -> list[Place]:
            found = [place for place, contents in before if _contents(place.get()) != contents]
            for cls, known in attributes.items():
                added = [name for name in vars(cls).keys() - known if not name.startswith("__")]
                found += [_attribute(cls, name, cls.__name__) for name in sorted(added)]
            return found

        try:
            yield changes
        finally:
            for place, value in hidden.items():
                place.set(value)

    def reset(self, places: list[Place]) -> None:
        copies = copy.deepcopy([place.first for place in places], {id(_ABSENT): _ABSENT})
        for place, value in zip(places, copies, strict=True):
            place.set(value)

    def note_harmless(self, places: list[Place]) -> None:
        """They changed, but a second trial came out the same. They may still matter on another stream."""
        for place in places:
            value = place.get()
            if type(value) is list or _contents(value) is None:  # a log or a cache, which is left to grow
                self.places = [one for one in self.places if one is not place]
                self.lasting.append(place)
            elif place not in self.changed:
                self.changed.append(place)
                self.places += [] if place in self.places else [place]


def _attribute(owner: Any, name: str, owner_name: str) -> Place:
    def put(value: Any) -> None:
        if value is not _ABSENT:
            setattr(owner, name, value)
        elif name in vars(owner):
            delattr(owner, name)

    return Place(f"{owner_name}.{name}", lambda: vars(owner).get(name, _ABSENT), put, _ABSENT)


def _global(names: dict[str, Any], name: str) -> Place:
    def put(value: Any) -> None:
        if value is _ABSENT:
            names.pop(name, None)
        else:
            names[name] = value

    return Place(name, lambda: names.get(name, _ABSENT), put)


class _Finder:
    """Follows names from a class through the user's own code, and that of the class's package."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.places: dict[tuple[int, str], Place] = {}
        self.classes: list[type] = []
        self.caches: set[tuple[str, Any]] = set()
        self.visited: set[int] = set()

    def visit(self, value: Any) -> None:
        if id(value) in self.visited:
            return
        self.visited.add(id(value))
        if isinstance(value, type):
            self._visit_class(value)
        elif isinstance(value, FunctionType) and self._is_users(value.__module__):
            self._visit_function(value)
        elif isinstance(value, staticmethod | classmethod):
            self.visit(value.__func__)
        elif isinstance(value, property):
            self.visit(value.fget)
        elif isinstance(value, _CACHED_FUNCTION) and self._is_users(value.__module__):
            self.caches.add((getattr(value, "__name__", "a function"), value))
            self.visit(value.__wrapped__)

    def _is_users(self, module: str | None) -> bool:
        top = (module or "__main__").partition(".")[0]
        if top == "drifbench" or top in sys.stdlib_module_names - {"__main__"}:
            return False
        file = getattr(sys.modules.get(top), "__file__", None)
        return top == self.package or file is None or not fingerprint.is_installed(Path(file))

    def _add(self, owner: object, key: str, place: Place) -> None:
        value = place.get()
        if isinstance(value, _CODE):
            self.visit(value)
        elif not hasattr(type(value), "__get__"):  # as a compiled function has
            self.places.setdefault((id(owner), key), place)
            self.visit(type(value))

    def _visit_class(self, cls: type) -> None:
        if self._is_users(cls.__module__):
            self.classes.append(cls)
            for name, value in list(vars(cls).items()):
                if isinstance(value, _CODE) or not name.startswith(("__", "_abc_")):
                    self._add(cls, name, _attribute(cls, name, cls.__name__))
            for base in cls.__bases__:
                self.visit(base)

    def _visit_function(self, function: FunctionType) -> None:
        own_name, names = function.__qualname__.rpartition("<locals>.")[2], function.__globals__
        used = sorted(set(_names_in(function.__code__)))
        for name in used:
            if isinstance(module := names.get(name), ModuleType):
                if self._is_users(module.__name__):
                    for inner in vars(module).keys() & used:
                        self._add(vars(module), inner, _attribute(module, inner, module.__name__))
            elif name in names:
                self._add(names, name, _global(names, name))
        for name in vars(function):
            self._add(function, name, _attribute(function, name, own_name))
        for defaults in ("__defaults__", "__kwdefaults__"):
            if getattr(function, defaults):
                place = Place(
                    f"a default argument of {own_name}",
                    partial(getattr, function, defaults),
                    partial(setattr, function, defaults),
                )
                self._add(function, defaults, place)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                place = Place(
                    name, partial(getattr, cell, "cell_contents"), partial(setattr, cell, "cell_contents")
                )
                self._add(cell, "", place)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _contents(value: Any) -> bytes | None:
    """Bytes that change when the value does. None if it is too large for that, or cannot be pickled."""
    file = _SmallFile()
    try:
        _Pickler(file, protocol=5).dump(value)
    except Exception:
        return None
    return file.getvalue()


class _SmallFile(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MOST_BYTES:
            raise OverflowError
        return super().write(data)


def _checksum(value: Any) -> int:
    """Of as much of the value as can be pickled, up to a limit."""
    file = _SummingFile()
    with suppress(Exception):
        _Pickler(file, protocol=5).dump(value)
    return file.checksum


class _SummingFile:
    checksum = size = 0

    def write(self, data: Any) -> None:
        raw = pickle.PickleBuffer(data).raw()
        self.checksum = zlib.crc32(raw[:MOST_SUMMED_BYTES], self.checksum)
        self.size += raw.nbytes
        if self.size > MOST_SUMMED_BYTES:
            raise OverflowError


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Code stands for itself, so that a lambda or a local class does not stop the pickling."""
        if isinstance(value, type | FunctionType | ModuleType) and "<" in getattr(value, "__qualname__", "<"):
            return str, (f"code {id(value)}",)
        if isinstance(value, np.ndarray) and value.nbytes > MOST_SUMMED_BYTES:  # pickle may copy it whole
            return list, (np.asarray(value).flat[: MOST_SUMMED_BYTES // value.itemsize],)
        return NotImplemented
