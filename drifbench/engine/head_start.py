"""Guesses, before anything is imported or planned, whether a run will have trials to play.

If so, Ray can start meanwhile. A wrong guess changes no result: Ray then starts later, or is ended unused.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

_FILE_NAME = re.compile(r"[^\s'\"(),=:\[\]]+\.\w+")


def expects_work(folder: Path, specs: Iterable[object]) -> bool:
    """True if the folder holds nothing yet, or a file that a spec names is newer than what it holds."""
    try:
        last_run = max(path.stat().st_mtime for path in folder.expanduser().iterdir())
    except (OSError, ValueError):
        return True
    for spec in specs:
        for name in _FILE_NAME.findall(str(spec)) if isinstance(spec, str | PathLike) else ():
            with suppress(OSError, ValueError):  # it may well be a number, or a dotted name
                if Path(name).stat().st_mtime > last_run:
                    return True
    return False
