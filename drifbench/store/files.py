"""What every file that drifbench writes needs: a path on this machine, and a write that is all or nothing."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from drifbench.errors import InputError

# One slash is enough, because Path has already made s3://bucket into s3:/bucket.
_ADDRESS = re.compile(r"([A-Za-z][\w+.-]+):/")


def local_path(given: str | os.PathLike[str]) -> Path:
    """Refuses an address such as s3://bucket/x, which would otherwise be taken for a folder called `s3:`."""
    if address := _ADDRESS.match(os.fspath(given)):
        raise InputError(
            f"Cannot use a {address[1]}:// address: drifbench keeps results in local files only. "
            "Name a local or mounted path, and copy it there or back yourself."
        )
    return Path(given).expanduser()


def write_atomically(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Readers see the old file or the new one. Arrow and pandas skip the dot file in between."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
