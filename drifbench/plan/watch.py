"""Notes what a plug-in reads while its code runs: files, folders, environment variables and libraries.

Reading its source could only guess at these. Python's audit events report files and folders. There is no
event for a variable, or for asking whether a file exists, so `os.environ` and `os.stat` are wrapped while a
plug-in runs. This is the one place that does so.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from functools import cache
from glob import escape
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple

from drifbench.model.kernel import cache_folder
from drifbench.plan import fingerprint

# ruff: noqa: PTH100, PTH109, PTH110, PTH118 (these hooks run often, and pathlib is slow)

Kind = Literal[
    "file",  # opened for reading
    "named",  # a file that was handed to native code, which may read it or write it
    "exists",  # asked after, but not opened
    "listing",  # a pattern of `glob`
    "variable",
    "variables",  # the names of all of them
    "library",  # imported under a name that is not in the source
    "created",  # written after it was looked for
    "rewritten",  # written after it was read
    "code",  # a file of drifbench
]
Author = Literal["user", "library", "python", "tool", "drifbench", "driver"]

# Formats that their usual readers open in native code, where no event reports it.
NATIVE_FORMATS = (".arrow", ".feather", ".h5", ".hdf5", ".onnx", ".orc", ".parquet", ".safetensors", ".ubj")
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_SHELL_VARIABLES = {"_", "OLDPWD", "PWD", "SHLVL"}
_TOOLS = ("/numba/", "/llvmlite/", "/linecache.py", "/tempfile.py")  # what they read decides no figure
_DRIVER = ("checks", "engine", "plan")


class Read(NamedTuple):
    kind: Kind
    name: str  # a relative path is from the working folder


class Log:
    """What one plug-in has read in this process."""

    def __init__(self) -> None:
        self.owner = ""  # set once the plug-in has been identified
        self.package: str | None = None  # its folder, if it is itself an installed library
        self.covered: set[str] = set()  # files and folders that its fingerprint already covers
        self.words: set[str] = set()  # the strings in its source
        self.unreported: list[Read] = []
        self._folder = os.getcwd()
        self._seen: set[tuple[Kind, str]] = set()
        self._overwritten: set[str] = set()  # it wrote these before looking, so they cannot be inputs
        self._appended: set[str] = set()

    def add(self, kind: Kind, name: str) -> None:
        self._add(kind, name, name)

    def _add(self, kind: Kind, identity: str, name: str) -> None:
        if (kind, identity) not in self._seen:
            self._seen.add((kind, identity))
            self.unreported.append(Read(kind, name))
            _reporting[id(self)] = self

    def take(self) -> list[Read]:
        _reporting.pop(id(self), None)
        taken, self.unreported = self.unreported, []
        return taken

    def looked_at(self, kind: Kind, name: str, frame: FrameType | None) -> None:
        path = os.path.abspath(name)
        if (kind, path) in self._seen or path in self._overwritten or not self._counts(path, frame):
            return
        self._add(kind, path, self._portable(name))
        if kind == "file" and not os.path.exists(path):
            self._seen.add(("exists", path))
        if path in self._appended:
            self._add("rewritten" if kind == "file" else "created", path, self._portable(name))

    def wrote(self, name: str, frame: FrameType | None, keeps_contents: bool = False) -> None:
        path = os.path.abspath(name)
        if path in self._overwritten or ("rewritten", path) in self._seen or not self._counts(path, frame):
            return
        if ("file", path) in self._seen and os.path.exists(path):
            self._add("rewritten", path, self._portable(name))
        elif any((kind, path) in self._seen for kind in ("file", "exists")):
            self._add("created", path, self._portable(name))
        elif keeps_contents:
            self._appended.add(path)
        else:
            self._overwritten.add(path)

    def read_variable(self, kind: Kind, name: str, frame: FrameType | None) -> None:
        """A library's reading counts only if the plug-in names the variable: many copy the whole lot."""
        if (kind, name) in self._seen or name in _SHELL_VARIABLES:
            return
        reader = self.caller(frame)
        if reader == "user" or (reader == "library" and name in self.words and self._is_behind(frame)):
            self.add(kind, name)

    def caller(self, frame: FrameType | None) -> Author | None:
        """Whose code asked, directly or through the standard library."""
        while frame:
            if (author := _author(frame.f_code.co_filename, self.package)) != "python":
                return author
            if frame.f_globals.get("__name__") in ("subprocess", "shutil", "multiprocessing.spawn"):
                return "python"
            frame = frame.f_back
        return None

    def _portable(self, name: str) -> str:
        return name if os.getcwd() == self._folder else os.path.abspath(name)

    def _counts(self, path: str, frame: FrameType | None) -> bool:
        if path in _data_files or not _may_be_input(path):
            return False
        if any(path == place or path.startswith(place + os.sep) for place in self.covered):
            return False
        return self._is_behind(frame)

    def _is_behind(self, frame: FrameType | None) -> bool:
        """Whether this is the plug-in's doing, rather than ours, a compiler's or a library's own start-up."""
        while frame:
            author = _author(frame.f_code.co_filename, self.package)
            if author == "user":
                return True
            if author in ("driver", "tool") or (author == "library" and frame.f_code.co_name == "<module>"):
                return False
            frame = frame.f_back
        return False


@cache
def _author(filename: str, package: str | None) -> Author:
    path = Path(filename)
    if any(tool in filename for tool in _TOOLS):
        return "tool"
    if filename.startswith("<frozen "):
        return "python"
    if fingerprint.is_drifbench(path):
        return "driver" if path.parent.name in _DRIVER else "drifbench"
    if not fingerprint.is_installed(path) or (package and path.is_relative_to(package)):
        return "user"
    return "library" if any(part.endswith("-packages") for part in path.parts) else "python"


@cache
def _may_be_input(name: str) -> bool:
    path = Path(name)
    if name.startswith(_SYSTEM) and not name.startswith("/dev/shm/"):
        return False
    if "__pycache__" in path.parts or path.is_relative_to(cache_folder()):
        return False
    return not (fingerprint.is_installed(path) or fingerprint.is_drifbench(path))


_log: Log | None = None  # of the plug-in that is running
_data_files: Collection[str] = ()  # its parameters, which are in its fingerprint
_reporting: dict[int, Log] = {}
_Environment: Any = type(os.environ)
_stat, _get_variable, _list_variables = os.stat, _Environment.__getitem__, _Environment.__iter__


class Watching:
    """A context in which reads go to `log`. Of nested ones, the innermost gets them."""

    def __init__(self, log: Log, data_files: Collection[str] = ()) -> None:
        self.log, self.data_files = log, data_files

    def __enter__(self) -> None:
        global _log, _data_files
        _listen()
        self.outer = _log, _data_files, os.stat, _Environment.__getitem__, _Environment.__iter__
        _log, _data_files, os.stat = self.log, self.data_files, _watched_stat
        _Environment.__getitem__, _Environment.__iter__ = _watched_variable, _watched_variables

    def __exit__(self, *error: object) -> None:
        global _log, _data_files
        _log, _data_files, os.stat, _Environment.__getitem__, _Environment.__iter__ = self.outer


def drain() -> dict[str, list[Read]]:
    """What each plug-in has newly read in this process, for the driver to be told."""
    news: dict[str, list[Read]] = {}
    for log in list(_reporting.values()):
        news.setdefault(log.owner, []).extend(log.take())
    return news


def _watched_stat(path: Any, **options: Any) -> os.stat_result:
    if _log and (name := _text(path)):
        _log.looked_at("exists", name, sys._getframe(1))
    return _stat(path, **options)


def _watched_variable(environment: Any, name: Any) -> Any:
    if _log and (text := _text(name)):
        _log.read_variable("variable", text, sys._getframe(1))
    return _get_variable(environment, name)


def _watched_variables(environment: Any) -> Iterator[Any]:
    if _log:
        _log.read_variable("variables", "*", sys._getframe(1))
    names: Iterator[Any] = _list_variables(environment)
    return names


def _text(path: Any) -> str:
    """Empty for a file descriptor, or anything else that is no path."""
    name = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    return "" if "\0" in name else name


def _on_open(log: Log, frame: FrameType, path: Any, mode: str | None, flags: int) -> None:
    if not (name := _text(path)):
        return
    folder, file = os.path.split(name)
    if folder.endswith("__pycache__") and file.endswith(".pyc"):  # with it, the source is never opened
        name = os.path.join(folder.removesuffix("__pycache__"), file.partition(".")[0] + ".py")
    replaces = flags & (os.O_TRUNC | os.O_EXCL)
    if not (replaces or flags & os.O_WRONLY):
        log.looked_at("file", name, frame)
    if flags & (os.O_WRONLY | os.O_RDWR):
        log.wrote(name, frame, keeps_contents=not replaces)


def _on_change(log: Log, frame: FrameType, *arguments: Any) -> None:
    for name in filter(None, map(_text, arguments[:2])):
        log.wrote(name, frame, keeps_contents=True)


def _on_listing(log: Log, frame: FrameType, path: Any) -> None:
    asker = frame.f_globals.get("__name__", "")
    # `glob` has events of its own, with the pattern. Imports list folders too.
    if asker == "glob" or "importlib" in asker or frame.f_code.co_name in ("_scandir", "_select_from"):
        return
    if not isinstance(path, int):
        _on_glob(log, frame, path or ".", "*")


def _on_glob(log: Log, frame: FrameType, folder: Any, pattern: Any) -> None:
    log.looked_at("listing", os.path.join(escape(_text(folder)), _text(pattern)), frame)


def _on_native(log: Log, frame: FrameType, *paths: Any) -> None:
    for name in map(_text, paths):
        if name and (os.path.isfile(name) or name.endswith(NATIVE_FORMATS)):  # noqa: PTH113
            log.looked_at("named", name, frame)


_HANDLERS: dict[str, Callable[..., None]] = {
    "open": _on_open,
    "os.mkdir": _on_change,
    "os.remove": _on_change,
    "os.rename": _on_change,
    "os.listdir": _on_listing,
    "os.scandir": _on_listing,
    "glob.glob/2": lambda log, frame, pattern, recursive, root, _: _on_glob(log, frame, root, pattern),
    "pathlib.Path.glob": _on_glob,
    "pathlib.Path.rglob": lambda log, frame, root, pattern: _on_glob(log, frame, root, f"**/{pattern}"),
    "ctypes.dlopen": _on_native,
    "sqlite3.connect": _on_native,
    "subprocess.Popen": lambda log, frame, program, words, *_: _on_native(log, frame, *words),
}


@cache
def _listen() -> None:
    """Once for each process, since an audit hook cannot be removed."""
    _may_be_input(os.sep)  # its first call looks for our folders, which the hooks must not see

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _log and event in _HANDLERS:
            _HANDLERS[event](_log, sys._getframe(1), *arguments)

    sys.addaudithook(hook)
