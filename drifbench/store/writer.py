"""Writes a run's record, and its rows as they arrive."""

import json
import os
import platform
import secrets
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from drifbench import __version__
from drifbench.errors import InputError, RunError
from drifbench.plan.rows import CURVES, FIGURES, LEARNER, SCENARIO, SEED, Rows
from drifbench.record import PlanRecord, PluginRecord, Provenance, Refusal, RunRecord
from drifbench.store import records
from drifbench.store.files import local_path, write_atomically
from drifbench.store.layout import FORMAT, METADATA, RUNS, SCHEMA, TRIALS

Record = TypeVar("Record", bound=PluginRecord)

PAUSE = 1.5  # seconds between saves, and so about the most that a SIGKILL loses
PART_ROWS, PART_BYTES = 20_000, 6 << 20  # a part is rewritten as it grows, up to either of these

# The columns that repeat a field of the record, with the name of that field.
_OF_SCENARIO = {"scenario": "name", "adversary": "plugin", "scenario_fingerprint": "fingerprint"}
_OF_SCENARIO |= {name: name for name in ("steps", "d", "gamma", "delta")}
_OF_LEARNER = {"learner": "name", "learner_fingerprint": "fingerprint"}
_TEXTS = [field.name for field in SCHEMA if field.type == pa.string()]


def refuse_unwritable(folder: Path) -> None:
    """Checks without creating anything."""
    folder = local_path(folder)
    for target in (folder / RUNS, folder / TRIALS):
        nearest = next(path for path in (target, *target.absolute().parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            cause = "is read-only" if nearest.is_dir() else "is not a folder"
            raise InputError(f"Cannot write results to {folder}: {nearest} {cause}. Choose another --out.")


def _provenance(command: str) -> Provenance:
    now = datetime.now(UTC)
    libraries = {name: version(name) for name in ("numba", "numpy", "pyarrow", "ray")}
    return Provenance(
        format=FORMAT,
        id=f"{now:%Y%m%dT%H%M%S}-{secrets.token_hex(4)}",
        time=now.isoformat(timespec="microseconds"),
        command=command,
        versions={"drifbench": __version__, "python": platform.python_version(), **libraries},
        machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs",
    )


def _seen_from(folder: Path, plugins: Iterable[Record]) -> tuple[Record, ...]:
    """With each origin relative to the folder, so that it stays true when the whole project moves."""
    start = folder.resolve()
    return tuple(
        replace(one, origin=os.path.relpath(one.origin, start)) if one.origin else one for one in plugins
    )


def _lookup(plugins: Iterable[PluginRecord], fields: dict[str, str]) -> pa.Table:
    columns = {column: [getattr(one, field) for one in plugins] for column, field in fields.items()}
    return pa.table(columns, pa.schema(map(SCHEMA.field, fields)))


class Writer:
    """Saves from a thread of its own, so that neither a long trial nor Ctrl-C holds it up."""

    def __init__(
        self, folder: Path, asked: PlanRecord, command: str, not_applicable: Iterable[Refusal] = ()
    ) -> None:
        self.folder = folder.absolute()
        self.provenance = _provenance(command)
        self.id = self.provenance.id
        self.not_applicable = tuple(not_applicable)
        self._describe(asked)
        try:
            for part in (RUNS, TRIALS):
                (folder / part).mkdir(parents=True, exist_ok=True)
            self._save_record()
        except OSError as error:
            raise InputError(
                f"Cannot write results to {folder}: {error.strerror}. Choose another --out."
            ) from None
        self.revisions: list[Callable[[], PlanRecord]] = []
        self.arrived: list[Rows] = []
        self.open_part: list[pa.Table] = []
        self.full_parts = self.saved = 0
        self.failure: Exception | None = None
        self.closing = threading.Event()
        self.thread = threading.Thread(target=self._keep_saving, daemon=True)
        self.thread.start()

    def add(self, rows: Rows) -> None:
        self._raise_failure()
        if len(rows.trials):
            self.arrived.append(rows)

    def revise(self, make_record: Callable[[], PlanRecord]) -> None:
        """Has the record made and saved anew before any more rows are. Those rows take its fingerprints."""
        self.revisions.append(make_record)

    def close(self, not_applicable: Iterable[Refusal] = ()) -> None:
        """Saves the rest, and the refusals that this run met."""
        self.closing.set()
        self.thread.join()
        refusals = tuple(not_applicable)
        if refusals and not self.failure:
            self.not_applicable += refusals
            try:
                self._save_record()
            except OSError as error:
                self.failure = error
        self._raise_failure()

    def discard(self) -> None:
        """Forgets a run that never began, so that readers go on showing the one before."""
        self.closing.set()
        self.thread.join()  # or a revision could save the record again
        (self.folder / RUNS / f"{self.id}.json").unlink()

    def _raise_failure(self) -> None:
        if isinstance(self.failure, OSError):
            raise RunError(
                f"Cannot write to {self.folder}: {self.failure.strerror or self.failure}. "
                f"{self.saved:,} trials are saved. Make room, and run the same command to go on."
            )
        if self.failure:
            raise self.failure

    def _describe(self, asked: PlanRecord) -> None:
        learners, scenarios = (
            _seen_from(self.folder, asked.learners),
            _seen_from(self.folder, asked.scenarios),
        )
        self.asked = replace(asked, learners=learners, scenarios=scenarios)
        self.scenarios = _lookup(asked.scenarios, _OF_SCENARIO)
        self.learners = _lookup(asked.learners, _OF_LEARNER)

    def _save_record(self) -> None:
        record = RunRecord(**vars(self.provenance), **vars(self.asked), not_applicable=self.not_applicable)
        text = records.encoded(record)
        write_atomically(self.folder / RUNS / f"{self.id}.json", lambda file: file.write(text))

    def _keep_saving(self) -> None:
        try:
            while not self.closing.wait(PAUSE):
                self._save()
            self._save()
        except Exception as error:
            self.failure = error

    def _save(self) -> None:
        batches = self.arrived[:]
        # After taking the rows, so that every revision that came before them is seen.
        if revisions := self.revisions[:]:
            del self.revisions[: len(revisions)]
            self._describe(revisions[-1]())
            self._save_record()
        if not batches:
            return
        del self.arrived[: len(batches)]  # more may have arrived since
        self.open_part.append(self._table(batches))
        metadata = {METADATA: json.dumps(vars(self.provenance))}
        table = pa.concat_tables(self.open_part).replace_schema_metadata(metadata)
        write_atomically(
            self.folder / TRIALS / f"{self.id}-{self.full_parts:05}.parquet",
            lambda file: pq.write_table(
                table, file, use_dictionary=_TEXTS, compression="zstd", write_page_checksum=True
            ),
        )
        self.saved += len(self.open_part[-1])
        if len(table) >= PART_ROWS or table.nbytes >= PART_BYTES:
            self.open_part = []
            self.full_parts += 1

    def _table(self, batches: list[Rows]) -> pa.Table:
        trials = np.concatenate([rows.trials for rows in batches])
        columns = {
            "seed": pa.array(trials[:, SEED]),
            "run_id": pa.repeat(self.id, len(trials)),
            "status": pa.array(chain.from_iterable(rows.status for rows in batches), pa.string()),
            "message": pa.array(chain.from_iterable(rows.message for rows in batches), pa.string()),
        }
        for described in (self.scenarios.take(trials[:, SCENARIO]), self.learners.take(trials[:, LEARNER])):
            columns.update(zip(described.column_names, described.columns, strict=True))
        figures = np.concatenate([rows.figures for rows in batches])
        for name, values in zip(FIGURES, figures.T, strict=True):
            columns[name] = pa.array(values, mask=np.isnan(values)).cast(SCHEMA.field(name).type)
        for name in CURVES:
            curves = [rows.curves[name] for rows in batches]
            ends = np.concatenate([curve.lengths for curve in curves]).cumsum()
            values = np.concatenate([curve.values for curve in curves])
            columns[name] = pa.ListArray.from_arrays(np.concatenate(([0], ends)).astype(np.int32), values)
        return pa.table(columns, SCHEMA)
