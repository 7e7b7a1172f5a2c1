"""What became of each learner and scenario in the runs of a folder: its edits, and its changes of name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from drifbench.record import PluginRecord

Record = TypeVar("Record", bound=PluginRecord)


@dataclass(eq=False)
class Lineage(Generic[Record]):
    """One learner or scenario, through its edits."""

    folder: Path
    versions: dict[str, Record] = field(default_factory=dict)  # by fingerprint, the current one last
    outdated: bool = False  # its plug-in was edited, and has since run only at other settings

    @property
    def current(self) -> Record:
        return next(reversed(self.versions.values()))


def lineages(folder: Path, runs: Sequence[Sequence[Record]]) -> list[Lineage[Record]]:
    """`runs` has the learners, or the scenarios, of each run in the folder, the oldest first."""
    by_name: dict[str, list[Lineage[Record]]] = {}
    by_fingerprint: dict[str, Lineage[Record]] = {}
    for record in (record for run in runs for record in run):
        known = by_fingerprint.get(record.fingerprint)
        if known and known.current.name == record.name:
            lineage = known
        else:
            lineage = _lineage_for(record, by_name.setdefault(record.name, []), folder)
        if known:  # it goes to the end, and if it has a new label it takes its rows along
            del known.versions[record.fingerprint]
        lineage.versions[record.fingerprint] = record
        by_fingerprint[record.fingerprint] = lineage
    found = list(dict.fromkeys(by_fingerprint.values()))
    _mark_outdated(found, runs)
    return found


def _lineage_for(record: Record, namesakes: list[Lineage[Record]], folder: Path) -> Lineage[Record]:
    for lineage in reversed(namesakes):
        if lineage.versions and _continues(lineage.current, record):
            return lineage
    namesakes.append(Lineage(folder))
    return namesakes[-1]


def _continues(earlier: PluginRecord, later: PluginRecord) -> bool:
    """Whether the later of two namesakes replaces the earlier."""
    if getattr(earlier, "steps", None) != getattr(later, "steps", None):
        return False
    labelled = later.name != later.spec  # a label is the user's own word that they are the same
    return labelled or _same_file(earlier.origin, later.origin)


def _same_file(origin: str, other: str) -> bool:
    """Code without a known file, such as a notebook's, goes by its name alone."""
    return not origin or not other or origin == other


class _Releases:
    """The versions of one plug-in's code that ran last, from each file that defines one of that name."""

    def __init__(self) -> None:
        self.latest: dict[str, set[str]] = {}  # by origin, the most recent last
        self.origin: dict[str, str] = {}  # by version: where it was last seen, since files may move
        self.in_last_run: set[str] = set()

    def add(self, run: Iterable[PluginRecord]) -> None:
        in_run: dict[str, set[str]] = {}
        for record in run:
            in_run.setdefault(record.origin, set()).add(record.version)
            self.origin[record.version] = record.origin
        for origin, versions in in_run.items():
            self.latest.pop(origin, None)
            self.latest[origin] = versions
        self.in_last_run = {version for versions in in_run.values() for version in versions}

    def is_current(self, version: str) -> bool:
        last = next(origin for origin in reversed(self.latest) if _same_file(origin, self.origin[version]))
        return version in self.latest[last] or version in self.in_last_run


def _mark_outdated(found: Iterable[Lineage[Record]], runs: Sequence[Sequence[Record]]) -> None:
    releases: dict[str, _Releases] = {}
    for run in runs:
        by_plugin: dict[str, list[Record]] = {}
        for record in run:
            by_plugin.setdefault(record.plugin, []).append(record)
        for plugin, records in by_plugin.items():
            releases.setdefault(plugin, _Releases()).add(records)
    for lineage in found:
        lineage.outdated = not releases[lineage.current.plugin].is_current(lineage.current.version)
