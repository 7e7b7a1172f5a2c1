"""A digest of a class or an object that is passed from Python, as it is in memory.

Its source would not do, since a notebook may have changed it since. Nor would a pickle, whose bytes vary
from one process to the next.
"""

import dis
import gc
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType

import numpy as np

from drifbench.plan import fingerprint
from drifbench.plan.bundle import IGNORED, Bundle

_BOOKKEEPING = {
    "__dict__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}
_LOOKUPS_BY_TEXT = {"eval", "exec", "globals"}


class Survey:
    """Reads objects. The libraries that they use go to `bundle`, and the user's own modules to `own`."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.own: set[str] = set()  # these must travel by value
        self._open: list[int] = []
        self._known: dict[int, tuple[object, str]] = {}  # holds the object, so that its id stays its own

    def digest(self, value: object) -> str:
        if type(value) is str:
            self.bundle.words.add(value)
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if id(value) in self._open:
            return f"outer {self._open.index(id(value))}"
        if id(value) not in self._known:
            self._open.append(id(value))
            self._known[id(value)] = value, fingerprint.digest(*self._parts(value))
            self._open.pop()
        return self._known[id(value)][1]

    def _parts(self, value: object) -> Iterator[str | bytes]:
        yield type(value).__name__
        if value is os.environ:  # the variables that it reads are watched
            return
        if isinstance(value, set | frozenset):
            yield from sorted(map(self.digest, value))
        elif type(value) is np.ndarray and value.dtype != object:
            yield from (str((value.dtype, value.shape)), value.tobytes())
        elif isinstance(value, ModuleType | type | FunctionType) and not self._is_own(value):
            yield getattr(value, "__qualname__", value.__name__)
        else:
            yield from map(self.digest, self._contents(value))

    def _is_own(self, value: ModuleType | type | FunctionType) -> bool:
        """Whether its contents matter, rather than just its name and its library's version."""
        if isinstance(value, FunctionType):
            # `functools.wraps` gives a function another's name and module, but not its code or its globals.
            named, written = value.__module__, value.__globals__.get("__name__")
            return any([self._is_users(named), self._is_users(written), "<" in value.__qualname__])
        if isinstance(value, ModuleType):
            return self._is_users(value.__name__)
        return _is_jitclass(value) or self._is_users(value.__module__) or "<" in value.__qualname__

    def _is_users(self, module: str | None) -> bool:
        if module is None or module == "__main__" or module not in sys.modules:
            return True
        if module.partition(".")[0] in IGNORED or not _lies_with_user(module):
            self.bundle.gather(module if module.startswith("drifbench") else module.partition(".")[0])
            return False
        self.own.add(module)
        return True

    def _contents(self, value: object) -> Iterator[object]:
        if isinstance(value, tuple | list) and type(value) in (tuple, list):
            yield from value
        elif isinstance(value, dict | MappingProxyType) and type(value) in (dict, MappingProxyType):
            yield from value.items()
        elif isinstance(value, ModuleType):
            yield from (item for item in vars(value).items() if not item[0].startswith("__"))
        elif isinstance(value, type) and _is_jitclass(value):
            yield from (value.__bases__, str(vars(value)["class_type"].struct))
        elif isinstance(value, type):
            yield from (value.__name__, value.__bases__)
            yield from sorted(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
        elif isinstance(value, FunctionType):
            yield from self._of_function(value)
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif isinstance(value, staticmethod | classmethod):
            yield value.__wrapped__
        elif type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
            yield from (
                value.__wrapped__,
                getattr(value, "targetoptions", None),
            )  # the rest differs by process
        else:
            yield from _of_instance(value)

    def _of_function(self, function: FunctionType) -> Iterator[object]:
        code, names = function.__code__, function.__globals__
        yield from (code, function.__defaults__, function.__kwdefaults__, vars(function))
        for cell in function.__closure__ or ():
            yield gc.get_referents(cell)  # empty while the variable is unset
        if not self._is_users(names.get("__name__")):
            return  # a decorator's wrapper: its globals are its library's
        for step in _instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield names.get(step.argval)
            elif step.opname == "IMPORT_NAME":
                self.bundle.gather(step.argval)
            elif isinstance(step.argval, str) and not _LOOKUPS_BY_TEXT.isdisjoint(code.co_names):
                yield [names.get(word) for word in re.findall(r"\w+", step.argval)]


def _is_jitclass(cls: type) -> bool:
    """numba makes one as a subclass of the user's."""
    return type(cls).__name__ == "JitClassType"


def _of_instance(value: object) -> Iterator[object]:
    # What a ufunc or a cache wraps, or all that matters of an object that cannot be pickled, such as a lock.
    functions = [part for part in gc.get_referents(value) if isinstance(part, FunctionType)]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        reduced = ""
    if isinstance(reduced, str):  # it is pickled by name, or not at all
        yield from (reduced, functions)
        return
    yield from (list(part) if isinstance(part, Iterator) else part for part in reduced)


def _lies_with_user(module: str) -> bool:
    """A module inside a compiled extension has no file, so its package tells."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None:
        return "." not in module or _lies_with_user(module.rpartition(".")[0])
    return file.endswith(".py") and not fingerprint.is_installed(Path(file))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
