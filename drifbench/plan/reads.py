"""What a plug-in has read, and the rules for what counts as its input."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Literal, NamedTuple

from drifbench.model.kernel import cache_folder
from drifbench.plan import fingerprint

# ruff: noqa: PTH100, PTH109, PTH110 (this may run at every step, and pathlib is slow)

ReadKind = Literal[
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
SHELL_VARIABLES = {"_", "OLDPWD", "PWD", "SHLVL"}
# What these read decides no figure: compilers, tracebacks, and joblib's care of its own temporary folders.
_TOOLS = ("/numba/", "/llvmlite/", "/linecache.py", "/joblib/disk.py", "/joblib/_memmapping_reducer.py")
_READ_FOR_THEMSELVES = ("multiprocessing.spawn", "shutil", "subprocess", "tempfile")
_THREAD_POOLS = ("concurrent.futures.thread", "multiprocessing.pool")
_DRIVER = ("checks", "engine", "plan")


class Read(NamedTuple):
    kind: ReadKind
    name: str  # a relative path is from the working folder


class Log:
    """What one plug-in has read in this process."""

    def __init__(self) -> None:
        self.owner = ""  # set once the plug-in has been identified
        self.package: str | None = None  # its folder, if it is itself an installed library
        self.covered: set[str] = set()  # files and folders that its fingerprint already covers
        self.data_files: Collection[str] = ()  # the parameters of the setting that is playing
        self.words: set[str] = set()  # the strings in its source
        self.unreported: list[Read] = []
        self._folder = os.getcwd()
        self._seen: set[tuple[ReadKind, str]] = set()
        self._overwritten: set[str] = set()  # it wrote these before looking, so they cannot be inputs
        self._appended: set[str] = set()

    def add(self, kind: ReadKind, name: str) -> None:
        self._add(kind, name, name)

    def _add(self, kind: ReadKind, identity: str, name: str) -> None:
        if (kind, identity) not in self._seen:
            self._seen.add((kind, identity))
            self.unreported.append(Read(kind, name))
            _reporting[id(self)] = self

    def take(self) -> list[Read]:
        _reporting.pop(id(self), None)
        taken, self.unreported = self.unreported, []
        _history.setdefault(self.owner, {}).update(dict.fromkeys(taken))
        return taken

    def looked_at(self, kind: ReadKind, name: str, frame: FrameType | None) -> None:
        path = os.path.abspath(name)
        if (kind, path) in self._seen or path in self._overwritten or not self._counts(path, frame):
            return
        self._add(kind, path, self._portable(name))
        if path in self._appended:
            self._add("rewritten" if kind == "file" else "created", path, self._portable(name))

    def wrote(self, name: str, frame: FrameType | None, keeps_contents: bool = False) -> None:
        path = os.path.abspath(name)
        if path in self._overwritten or ("rewritten", path) in self._seen or not self._counts(path, frame):
            return
        if ("file", path) in self._seen and os.path.exists(path):
            self._add("rewritten", path, self._portable(name))
        elif any((kind, path) in self._seen for kind in ("file", "named", "exists")):
            self._add("created", path, self._portable(name))
        elif keeps_contents:
            self._appended.add(path)
        else:
            self._overwritten.add(path)

    def read_variable(self, kind: ReadKind, name: str, frame: FrameType | None) -> None:
        """A library's reading counts only if the plug-in names the variable: many copy the whole lot."""
        if (kind, name) in self._seen or name in SHELL_VARIABLES:
            return
        reader = self.caller(frame)
        if reader == "user" or (reader == "library" and name in self.words and self._is_behind(frame)):
            self.add(kind, name)

    def caller(self, frame: FrameType | None) -> Author | None:
        """Whose code asked, directly or through the standard library."""
        while frame:
            if (author := _author(frame.f_code.co_filename, self.package)) != "python":
                return author
            if frame.f_globals.get("__name__") in _READ_FOR_THEMSELVES:
                return "python"
            frame = frame.f_back
        return None

    def _portable(self, name: str) -> str:
        return name if os.getcwd() == self._folder else os.path.abspath(name)

    def _counts(self, path: str, frame: FrameType | None) -> bool:
        if path in self.data_files or not _may_be_input(path):
            return False
        if path in self.covered or not self.covered.isdisjoint(map(str, Path(path).parents)):
            return False
        return self._is_behind(frame)

    def _is_behind(self, frame: FrameType | None) -> bool:
        """Whether this is the plug-in's doing, rather than ours, a compiler's or a library's own start-up."""
        is_ours = False
        while frame:
            author = _author(frame.f_code.co_filename, self.package)
            is_ours |= author == "drifbench"
            # A pool's thread may run a library's function with none of the plug-in's code beneath it.
            if author == "user" or (frame.f_globals.get("__name__") in _THREAD_POOLS and not is_ours):
                return True
            if author in ("driver", "tool"):
                return False
            if (author, frame.f_code.co_name) in (("library", "<module>"), ("python", "rmtree")):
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


_reporting: dict[int, Log] = {}  # those that have something to report
_history: dict[str, dict[Read, None]] = {}


def drain() -> dict[str, list[Read]]:
    """What each plug-in has newly read in this process, for the driver to be told."""
    news: dict[str, list[Read]] = {}
    for log in list(_reporting.values()):
        news.setdefault(log.owner, []).extend(log.take())
    return news


def earlier_reads(owner: str) -> list[Read]:
    """All that it has reported in this process. Code that stays in memory may not read these again."""
    return list(_history.get(owner, ()))
