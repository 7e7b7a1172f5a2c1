"""The present state of something that a plug-in has read, as text that changes when it does."""

import glob
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from drifbench.plan import fingerprint
from drifbench.plan.bundle import locate
from drifbench.plan.reads import SHELL_VARIABLES, Read

ABSENT = "absent"
ON_DISK = ("file", "named", "exists", "listing")


def state(read: Read, folder: Path, environment: Mapping[str, str]) -> str:
    """Variables are hashed like the rest, since results are shared and a variable may hold a secret."""
    match read.kind:
        case "variable":
            return fingerprint.digest(environment[read.name]) if read.name in environment else ABSENT
        case "variables":
            return fingerprint.digest(*sorted(set(environment) - SHELL_VARIABLES))
        case "library":
            place = locate(read.name)
            return fingerprint.of_library(place) if place else ABSENT
        case "code":
            path = fingerprint.PACKAGE / read.name
            return fingerprint.of_code(path) if path.is_file() else ABSENT
        case "listing":
            found = (Path(name).name for name in glob.iglob(read.name, root_dir=folder, recursive=True))  # noqa: PTH207
            names = sorted(name for name in found if name != "__pycache__")
            return fingerprint.digest(*names) if names else ABSENT
    path = folder / read.name
    with suppress(OSError):
        if read.kind != "exists" and path.is_file():
            return fingerprint.of_file(path)
        path.stat()
        return "present"
    return ABSENT


def changed_since(path: Path, nanoseconds: int) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_ctime_ns >= nanoseconds
    return False
