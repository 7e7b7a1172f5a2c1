"""Notes what a plug-in reads while its code runs: files, folders and environment variables.

Reading its source could only guess at these. Python's audit events report most. There is none for a variable,
for asking whether a file exists, or for a file that native code opens, so four things are wrapped while a
plug-in runs: `os.environ`, `os.stat`, `os.access`, and `os.path.expanduser`, through which Arrow passes each
path. This is the one place that does so.
"""

import os
import re
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cache
from glob import escape
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from drifbench.plan.reads import NATIVE_FORMATS, Log

# ruff: noqa: PTH112, PTH113, PTH118 (these hooks may run at every step, and pathlib is slow)

_Environment: Any = type(os.environ)
_get_variable, _list_variables = _Environment.__getitem__, _Environment.__iter__
_stat, _access, _expanduser = os.stat, os.access, os.path.expanduser
_running: list["Watching"] = []
_noting: set[int] = set()  # threads that are inside a hook, whose own reads must not be noted


class Watching:
    """A context in which reads go to `log`. Of nested ones, the innermost gets them."""

    def __init__(self, log: Log, data_files: Collection[str] = ()) -> None:
        self.log, self.data_files = log, data_files

    def __enter__(self) -> None:
        _listen()
        _running.append(self)
        _wrap(_watched_stat, _watched_access, _watched_expanduser, _watched_variable, _watched_variables)

    def __exit__(self, *error: object) -> None:
        _running.remove(self)
        if not _running:
            _wrap(_stat, _access, _expanduser, _get_variable, _list_variables)


def _wrap(*functions: Any) -> None:
    os.stat, os.access, os.path.expanduser, _Environment.__getitem__, _Environment.__iter__ = functions


def _note(handler: Callable[..., None], *arguments: Any) -> None:
    """Calls a handler with the running plug-in's log and the frame that called the hook."""
    thread = threading.get_ident()
    if thread in _noting or not (innermost := _running[-1:]):
        return
    log = innermost[0].log
    log.data_files = innermost[0].data_files
    try:
        _noting.add(thread)
        handler(log, sys._getframe(1).f_back, *arguments)
    except FileNotFoundError:  # the working folder is gone, so a relative path leads to nothing
        pass
    finally:
        _noting.discard(thread)


def _watched_stat(path: Any, **options: Any) -> os.stat_result:
    _note(_on_stat, path)
    return _stat(path, **options)


def _watched_access(path: Any, mode: int, **options: Any) -> bool:
    _note(_on_stat, path)
    return _access(path, mode, **options)


def _watched_expanduser(path: Any) -> Any:
    _note(_on_expanded, expanded := _expanduser(path))
    return expanded


def _watched_variable(environment: Any, name: Any) -> Any:
    _note(_on_variable, name)
    return _get_variable(environment, name)


def _watched_variables(environment: Any) -> Iterator[Any]:
    _note(_on_variables)
    names: Iterator[Any] = _list_variables(environment)
    return names


def _text(path: Any) -> str:
    """Empty for a file descriptor, or anything else that is no path."""
    name = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    return "" if "\0" in name else name


def _on_stat(log: Log, frame: FrameType, path: Any) -> None:
    if name := _text(path):
        log.looked_at("exists", name, frame)


def _on_variable(log: Log, frame: FrameType, name: Any) -> None:
    log.read_variable("variable", _text(name), frame)


def _on_variables(log: Log, frame: FrameType) -> None:
    log.read_variable("variables", "*", frame)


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


def _on_listing(log: Log, frame: FrameType | None, path: Any) -> None:
    if frame is None or isinstance(path, int):
        return
    asker = frame.f_globals.get("__name__", "")
    # `glob` has events of its own, with the pattern. Imports list folders too.
    if asker == "glob" or "importlib" in asker or frame.f_code.co_name in ("_scandir", "_select_from"):
        return
    _on_glob(log, frame, path or ".", "*")


def _on_glob(log: Log, frame: FrameType, folder: Any, pattern: Any) -> None:
    log.looked_at("listing", os.path.join(escape(_text(folder)), _text(pattern)), frame)


def _on_native(log: Log, frame: FrameType, *paths: Any) -> None:
    for name in map(_text, paths):
        if name and (os.path.isfile(name) or name.endswith(NATIVE_FORMATS)):
            log.looked_at("named", name, frame)


def _on_expanded(log: Log, frame: FrameType, path: Any) -> None:
    """Arrow reads a folder as one table."""
    _on_native(log, frame, path)
    if frame.f_globals.get("__name__", "").startswith("pyarrow.") and os.path.isdir(folder := _text(path)):
        _on_rglob(log, frame, folder, "*")
        _on_native(log, frame, *Path(folder).rglob("*"))


def _on_database(log: Log, frame: FrameType, path: Any) -> None:
    name = _text(path)
    _on_native(log, frame, unquote(urlsplit(name).path) if name.startswith("file:") else name)


def _on_glob_function(log: Log, frame: FrameType, pattern: Any, recursive: bool, root: Any, _: Any) -> None:
    _on_glob(log, frame, root, pattern)


def _on_rglob(log: Log, frame: FrameType, folder: Any, pattern: Any) -> None:
    _on_glob(log, frame, folder, f"**/{pattern}")


def _on_temporary_folder(log: Log, frame: FrameType, path: Any) -> None:
    log.covered.add(_text(path))


def _on_subprocess(log: Log, frame: FrameType, program: Any, words: Any, *_: Any) -> None:
    for word in words:
        _on_command(log, frame, word)


def _on_command(log: Log, frame: FrameType, command: Any) -> None:
    """A file's name may be all of the text, or part of it, as in a shell's line or in `--input=name`."""
    text = _text(command)
    quoted = [inside for _, inside in re.findall(r"""(["'])(.*?)\1""", text)]
    _on_native(log, frame, text, *quoted, *re.split(r"[\s=<|;&()]+", text))


_HANDLERS: dict[str, Callable[..., None]] = {
    "open": _on_open,
    "os.mkdir": _on_change,
    "os.remove": _on_change,
    "os.rename": _on_change,
    "os.listdir": _on_listing,
    "os.scandir": _on_listing,
    "glob.glob/2": _on_glob_function,
    "pathlib.Path.glob": _on_glob,
    "pathlib.Path.rglob": _on_rglob,
    "tempfile.mkdtemp": _on_temporary_folder,
    "ctypes.dlopen": _on_native,
    "sqlite3.connect": _on_database,
    "os.system": _on_command,
    "subprocess.Popen": _on_subprocess,
}


@cache
def _listen() -> None:
    """Once for each process, since an audit hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _running and event in _HANDLERS:
            _note(_HANDLERS[event], *arguments)

    sys.addaudithook(hook)
