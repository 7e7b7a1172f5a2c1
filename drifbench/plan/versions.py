"""Versions: a plug-in's code, together with the state of all that it reads.

What it reads shows only when it plays. So each run stores what its trials read, and the next run takes up a
stored version only if all of that is still as it was. Otherwise it starts a new version, whose digest is
settled when its first rows arrive, so that it reflects what they read.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from drifbench.plan import fingerprint, inputs
from drifbench.plan.inputs import ABSENT
from drifbench.plan.reads import Read

CHANGED = "changed during the run"  # a state that nothing matches
_CLOCK_TICK = 20_000_000  # nanoseconds by which a file's time may lag


@dataclass(frozen=True)
class StoredVersion:
    """What one run saw one version read."""

    code: str
    digest: str
    origin: str  # the plug-in's file, if it has one
    folder: str  # the run's working folder
    states: list[tuple[Read, str]]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        states = [(Read(*read), state) for read, state in stored["states"]]
        return cls(stored["code"], stored["digest"], stored["origin"], stored["folder"], states)


class Version:
    """Shared by all the settings of a plug-in, since they share its modules and whatever those remember."""

    def __init__(self, code: str, origin: str = "", reads: Iterable[Read] = (), started: int = 0) -> None:
        self.code, self.origin = code, origin
        self.key = self.key_of(code, origin)
        self.settled = False
        self.folder, self.environment = Path.cwd(), dict(os.environ)
        self._started = started or time.time_ns()
        self._first_states: dict[Read, str] = {}
        self._writes: dict[Path, str] = {}  # "created" or "rewritten"
        self.note(reads)
        self.digest = self.content_digest()

    @staticmethod
    def key_of(code: str, origin: str) -> str:
        """By this, workers say whose reads they report."""
        return f"{code} {origin}"

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker needs only the digest, as that of code without inputs. The environment must not travel."""
        return Version, (self.digest,)

    def note(self, reads: Iterable[Read]) -> None:
        for read in reads:
            if read.kind not in ("created", "rewritten"):
                if read not in self._first_states:
                    self._first_states[read] = self._state(read)
            elif self._writes.get(self._path(read)) != "rewritten":
                self._writes[self._path(read)] = read.kind

    @property
    def reads(self) -> list[Read]:
        return list(self._first_states)

    def _path(self, read: Read) -> Path:
        return Path(os.path.normpath(self.folder / read.name))

    def _state(self, read: Read) -> str:
        return inputs.state(read, self.folder, self.environment)

    def states(self) -> Iterator[tuple[Read, str]]:
        """The state of each input. What the plug-in itself keeps changing, such as a log, is no input."""
        for read, first in sorted(self._first_states.copy().items()):
            if read.kind not in inputs.ON_DISK:
                yield read, first
                continue
            path, now = self._path(read), self._state(read)
            written = self._writes.get(path)
            since = self._started - (_CLOCK_TICK if written else 0)
            changed = now != first or (read.kind != "exists" and inputs.changed_since(path, since))
            if written and read.kind in ("exists", "named"):
                continue
            if not changed or written == "created":
                yield read, now
            elif not written:  # a change to a folder, or by native code, may well be the plug-in's own
                yield read, now if read.kind in ("listing", "named") else CHANGED

    def content_digest(self) -> str:
        """The same for the same code and inputs, in any folder and on any machine."""
        found = {
            f"{Path(read.name).name} {state}"
            for read, state in self.states()
            if read.kind not in ("exists", "listing", "variables") and state != ABSENT
        }
        return fingerprint.digest(self.code, *sorted(found)) if found else self.code

    def stored(self) -> StoredVersion:
        return StoredVersion(self.code, self.digest, self.origin, str(self.folder), list(self.states()))

    def agrees_with(self, runs: Sequence[StoredVersion]) -> bool:
        """Whether all that these runs read is still as the last of them left it."""
        latest = {(read, run.origin, run.folder): (state, run) for run in runs for read, state in run.states}
        for (read, _, _), (state, run) in latest.items():
            likeliest, *others = (self._state(one) for one in self._readings(read, run))
            if read.kind == "code" and likeliest == ABSENT:  # removing a measure changes no other
                continue
            if likeliest != state or any(other not in (state, ABSENT) for other in others):
                return False
        return True

    def _readings(self, read: Read, stored: StoredVersion) -> list[Read]:
        """What that read would be now: an absolute path may follow the plug-in or the working folder."""
        if read.kind not in inputs.ON_DISK or not Path(read.name).is_absolute():
            return [read]
        names = [read.name, _moved(read.name, Path(stored.folder), self.folder)]
        if self.origin and stored.origin:
            old, new = Path(stored.origin), Path(self.origin)
            beside = Path(_moved(read.name, old.parent, new.parent))
            names.insert(0, str(beside.parent / beside.name.replace(old.stem, new.stem)))
        return [Read(read.kind, name) for name in dict.fromkeys(names)]


def _moved(name: str, old: Path, new: Path) -> str:
    return name if old == new else os.path.normpath(new / os.path.relpath(name, old))


@cache
def core_digest() -> str:
    """As in a fresh folder."""
    return core_version().digest


def core_version() -> Version:
    """Of drifbench itself. Its measures count as its inputs, so that a new one outdates nothing."""
    files = fingerprint.our_files([fingerprint.MEASURE_FILES])
    return Version(
        fingerprint.core(), reads=[Read("code", f"{path.parent.name}/{path.name}") for path in files]
    )


class Versions:
    """Those of one plan. No two have the same digest, even if their code is the same."""

    def __init__(self) -> None:
        self._by_key: dict[str, Version] = {}
        self._taken: set[str] = set()  # by versions that the results folder holds
        self._has_news = False

    def share(self, version: Version) -> Version:
        """The plan's one version of this plug-in, however many specs name it."""
        if version.key not in self._by_key:
            version.settled = False  # a search plays one loaded plug-in in many plans
            version.digest = self._unused(version)
        shared = self._by_key.setdefault(version.key, version)
        if shared is not version:
            shared.note(version.reads)
        return shared

    def resume(self, records: Iterable[dict[str, Any]]) -> None:
        """Takes up the stored versions that still hold. `records` are the runs' `inputs`, oldest first."""
        runs_of: dict[str, list[StoredVersion]] = {}
        for stored in map(StoredVersion.from_json, records):
            runs_of[stored.digest] = [*runs_of.pop(stored.digest, []), stored]
        self._taken = set(runs_of)
        for version in self._by_key.values():
            version.environment = dict(os.environ)  # another plug-in's import may have set a variable
        for same_file in (True, False):  # of two copies of a plug-in, each has first call on its own rows
            for version in self._unsettled():
                for digest, runs in reversed(runs_of.items()):
                    if _continues(version, runs, same_file):
                        version.digest, version.settled = digest, True
                        del runs_of[digest]
                        break
        for version in self._unsettled():
            version.digest = self._unused(version)

    def note(self, reads: Mapping[str, Sequence[Read]]) -> None:
        """Takes in what workers have seen, by each version's key."""
        for key in reads.keys() & self._by_key.keys():
            self._by_key[key].note(reads[key])
            self._has_news = True

    def settle(self, versions: Iterable[Version]) -> bool:
        """Fixes the digests of these, which must be done before any of their rows is saved.

        Returns whether the run's record has changed since the last call.
        """
        if waiting := self._unsettled():
            chosen = set(versions)
            for version in filter(chosen.__contains__, waiting):
                version.digest, version.settled = self._unused(version), True
                self._has_news = True
        has_news, self._has_news = self._has_news, False
        return has_news

    def finish(self) -> bool:
        """Ends a run. Returns whether its record must be saved again: a file may have changed since."""
        has_news = self.settle(self._by_key.values())
        return has_news or any(
            read.kind in inputs.ON_DISK for one in self._by_key.values() for read in one.reads
        )

    def record(self) -> list[dict[str, Any]]:
        return [asdict(version.stored()) for version in self._by_key.values() if version.settled]

    def changed_files(self) -> list[str]:
        """Inputs that somebody else changed while the trials were played."""
        every = (found for version in self._by_key.values() for found in version.states())
        return sorted({read.name for read, state in every if state == CHANGED})

    def _unsettled(self) -> list[Version]:
        return [version for version in self._by_key.values() if not version.settled]

    def _unused(self, version: Version) -> str:
        taken = self._taken | {other.digest for other in self._by_key.values() if other is not version}
        digest = version.content_digest()
        while digest in taken:
            digest = fingerprint.digest(digest)
        return digest


def _continues(version: Version, runs: list[StoredVersion], same_file: bool) -> bool:
    if runs[-1].code != version.code or (runs[-1].origin == version.origin) != same_file:
        return False
    return version.agrees_with(runs)
