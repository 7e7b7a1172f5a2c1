"""Keeps the machine code of kernels on disk, where a disk allows it.

This is the one place that uses numba's private names: the option `_nrt`, a dispatcher's `compile` and
`_cache`, `FunctionCache`, the compiler's lock and the target context. numba's own cache misses an edit to a
function or a constant that a kernel uses, fails on a full disk, and lets every worker compile the same code.
pyproject.toml therefore bounds numba's version: run tests/model/test_kernel.py before raising the bound.
"""

import fcntl
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

KERNEL_OPTIONS = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numba", "numpy"}


@cache
def cache_folder() -> Path:
    """Where machine code is kept: outside the installation, which may be read-only."""
    folder = Path(os.environ.get("DRIFBENCH_CACHE") or user_cache_path("drifbench")).absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if os.access(nearest, os.W_OK):
        return folder
    # A container may have no home to write to. What is cached gets run, so nobody else may own the folder.
    folder = Path(tempfile.gettempdir()) / f"drifbench-cache-{os.getuid()}"
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    return folder if folder.lstat().st_uid == os.getuid() else Path(tempfile.mkdtemp(prefix="drifbench-"))


@contextmanager
def cached_under(key: str) -> Iterator[Path]:
    """Functions that numba starts to cache in here get the folder of `key`."""
    folder = cache_folder() / "numba" / key
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        yield folder
    finally:
        numba.config.CACHE_DIR = before


def cache_on_disk(dispatcher: Any) -> None:
    if Path(dispatcher.py_func.__code__.co_filename).is_file():  # a notebook's cell is not
        dispatcher.compile = partial(_compile_in_turn, dispatcher, dispatcher.compile)


def _compile_in_turn(dispatcher: Any, compile: Callable[[Any], Any], signature: Any) -> Any:
    """One process compiles while the others wait, and then they find its code on disk."""
    with global_compiler_lock, ExitStack() as stack:
        cpu_target.target_context.refresh()  # slow the first time, and no reason to keep others waiting
        # Without room there is no cache, and without flock each process compiles for itself.
        # numba raises RuntimeError if it finds no folder to write to.
        with suppress(OSError, RuntimeError), cached_under(_key(dispatcher.py_func)) as folder:
            folder.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((folder / "lock").open("a"))
            dispatcher._cache = _OptionalCache(dispatcher.py_func)
            fcntl.flock(lock, fcntl.LOCK_EX)
        return compile(signature)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a file that a full disk cut short can fail in any way
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def _key(function: FunctionType) -> str:
    """A hash of all that numba builds into the machine code, taken when it does so."""
    # A plug-in's fingerprint also covers extensions of numba, such as overloads, that no name leads to.
    plugin = function.__globals__.get("__fingerprint__")
    parts = [function.__module__, plugin, KERNEL_OPTIONS, *_frozen(function, (), set())]
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _frozen(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """The code and constants behind a value, which is used by code that mentions `names`."""
    if callable(value):  # numba's decorators keep the function that they were given
        value = getattr(value, "__wrapped__", value)
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] not in _KNOWN_TO_NUMBA and (value, names) not in seen:
            seen.add((value, names))
            yield from _frozen([vars(value).get(name) for name in names], names, seen)
    elif isinstance(value, FunctionType):
        yield value.__qualname__
        if str(value.__module__).partition(".")[0] not in _KNOWN_TO_NUMBA and value not in seen:
            seen.add(value)
            mentioned = _names(value.__code__)
            used = [value.__globals__.get(name) for name in mentioned]
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _frozen([value.__code__, value.__defaults__, used, enclosed], mentioned, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _frozen(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _frozen(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, sha256(value.tobytes()).digest()
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, type):  # a named tuple or an enum
        yield value.__qualname__, getattr(value, "_fields", None), getattr(value, "__members__", None)
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
        yield value
    else:
        yield (
            getattr(value, "__name__", None),
            getattr(value, "name", None),
        )  # a ufunc, or one of numba's types


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    )
    return (*code.co_names, *inner)
