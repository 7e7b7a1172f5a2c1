"""Files that a learner or an adversary takes as parameters: fingerprinted, and copied to other machines."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from drifbench.errors import InputError, RunError
from drifbench.model.kernel import cache_folder
from drifbench.plan import fingerprint


class DataFile(NamedTuple):
    path: Path
    digest: str

    @classmethod
    def at(cls, given: Path, folder: Path = Path()) -> Self:
        path = folder / os.path.expanduser(given)  # noqa: PTH111 (pathlib raises for an unknown ~user)
        try:
            return cls(path.absolute(), fingerprint.of_file(path.absolute()))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except ValueError:
            raise InputError(f"{str(path)!r:.200} is not a path.") from None

    @property
    def copy(self) -> Path:
        return cache_folder() / "data" / self.digest / self.path.name

    def find(self) -> Path | None:
        """A file on this machine with these very contents."""
        here = (path for path in (self.path, self.copy) if path.is_file())
        return next((path for path in here if fingerprint.of_file(path) == self.digest), None)

    def here(self) -> Path:
        if (path := self.find()) is None:
            raise RunError(f"{self.path} changed during the run. Run again, and leave it as it is.")
        return path

    def receive(self, piece: bytes, offset: int) -> None:
        """Adds a piece to this machine's copy; an empty one completes it."""
        self.copy.parent.mkdir(parents=True, exist_ok=True)
        partial = self.copy.with_name(f".{os.getpid()}")
        with partial.open("ab" if offset else "wb") as file:
            file.write(piece)
        if not piece:
            partial.replace(self.copy)
