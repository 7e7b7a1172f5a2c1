"""Reads results folders: the records of their runs, and their rows one file at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from drifbench.errors import InputError
from drifbench.model.types import Bools, Ints
from drifbench.record import RunRecord
from drifbench.store import format1, records
from drifbench.store.layout import FORMAT, METADATA, RUNS, SCHEMA, STATUSES, TRIALS

HELD_BYTES = 8 << 20  # so much stays in memory, and so outlives a temporary folder
_KEYS = ["scenario_fingerprint", "learner_fingerprint", "status"]


class Part(NamedTuple):
    """The rows of one file, with their scenarios and learners numbered as in the record of their run."""

    run: RunRecord
    scenario: Ints
    learner: Ints
    seed: Ints
    ok: Bools
    table: pa.Table  # the columns that were asked for


class ResultStore:
    """Some results folders, as they are now. A folder that does not exist is empty.

    Attributes:
        folders: the runs of each folder, the oldest first.
        runs: every run, by its id, the oldest first.
    """

    def __init__(self, folders: Sequence[Path], latest: str | None = None) -> None:
        """`latest` is the id of a run that counts as the last, even if another has begun since."""
        self._files: dict[Path, bytes | None] = {}
        self._held_bytes = 0
        self.folders: dict[Path, list[RunRecord]] = {}

        def age(run: RunRecord) -> tuple[bool, str, str]:
            return run.id == latest, run.time, run.id

        for folder in {folder.resolve(): folder for folder in folders}.values():
            # Rows first: a run writes its record before any, so each file listed has its record listed too.
            for path in sorted((folder.resolve() / TRIALS).glob("[!._]*.parquet")):
                self._hold(path)
            self.folders[folder] = sorted(map(_record, (folder / RUNS).glob("[!._]*.json")), key=age)
        every = (run for runs in self.folders.values() for run in runs)
        self.runs = {run.id: run for run in sorted(every, key=age)}

    def _hold(self, path: Path) -> None:
        with _reading(path):
            self._held_bytes += path.stat().st_size
            self._files[path] = path.read_bytes() if self._held_bytes <= HELD_BYTES else None

    def refuse_empty(self) -> None:
        for folder, runs in self.folders.items():
            if not runs:
                list(self.parts())  # if rows are there without their record, this says so
                state = "holds no results" if folder.exists() else "does not exist"
                raise InputError(
                    f"{folder} {state}. Name a results folder, or make one with `drifbench run`."
                )

    def parts(self, columns: Sequence[str] = ()) -> Iterator[Part]:
        """Every file, the oldest run's first. A file of a run in progress may have grown at its end."""
        ages = {run_id: place for place, run_id in enumerate(self.runs)}
        for path in sorted(self._files, key=lambda path: (ages.get(path.stem.rpartition("-")[0], -1), path)):
            held = self._files[path]
            with _reading(path), pa.OSFile(str(path)) if held is None else pa.BufferReader(held) as source:
                file = pq.ParquetFile(source, read_dictionary=_KEYS, page_checksum_verification=True)
                part = _part(file, self._run_of(path, file), columns)
            yield part

    def _run_of(self, path: Path, file: pq.ParquetFile) -> RunRecord:
        provenance = json.loads((file.schema_arrow.metadata or {})[METADATA])
        _refuse_newer(path, provenance["format"])
        if provenance["id"] not in self.runs:
            record = path.parents[1] / RUNS / f"{provenance['id']}.json"
            raise InputError(f"{path} needs its record {record}, which is missing. Copy both, or neither.")
        return self.runs[provenance["id"]]


def _part(file: pq.ParquetFile, run: RunRecord, columns: Sequence[str]) -> Part:
    stored = set(file.schema_arrow.names)
    wanted = dict.fromkeys([*_KEYS, "seed", *(name for name in columns if name in stored)])
    table = file.read(list(wanted), use_threads=False)
    # A file that was written before a measure existed has no column for it.
    values = {name: table[name] if name in stored else pa.nulls(len(table)) for name in columns}
    return Part(
        run=run,
        scenario=_numbered(table["scenario_fingerprint"], [one.fingerprint for one in run.scenarios]),
        learner=_numbered(table["learner_fingerprint"], [one.fingerprint for one in run.learners]),
        seed=table["seed"].to_numpy(),
        ok=_numbered(table["status"], STATUSES) == STATUSES.index("ok"),
        table=pa.table(values).cast(pa.schema(map(SCHEMA.field, columns))),
    )


def _numbered(column: pa.ChunkedArray, names: list[str]) -> Ints:
    """The place in `names` of each value of a column of few values."""
    places = {name: place for place, name in enumerate(names)}
    array = column.combine_chunks()
    numbers: Ints = np.array([places[name] for name in array.dictionary.to_pylist()], np.int64)
    return numbers.take(np.asarray(array.indices, np.int64))


def _record(path: Path) -> RunRecord:
    with _reading(path):
        stored = json.loads(path.read_bytes())
        _refuse_newer(path, stored["format"])
        return records.decoded(format1.migrated(stored) if stored["format"] == 1 else stored)


def _refuse_newer(path: Path, found: int) -> None:
    if found > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this drifbench reads up to {FORMAT}. Upgrade drifbench."
        )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RecursionError, pa.ArrowException) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path} is damaged, or is not drifbench's ({cause:.120}). "
            "Restore it, or move it away and run again to redo its trials."
        ) from None
