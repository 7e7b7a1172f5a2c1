"""Writes a stream to a file for other tools, a chunk at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from drifbench.errors import InputError
from drifbench.store.files import local_path, write_atomically

_WRITERS = {".parquet": pyarrow.parquet.ParquetWriter, ".csv": pyarrow.csv.CSVWriter}


def export(chunks: Iterator[dict[str, Any]], path: Path) -> int:
    """Returns the number of rows."""
    path = local_path(path)
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End its name with .parquet or .csv.")
    tables, rows = map(pa.table, chunks), 0
    first = next(tables)

    def write(file: BinaryIO) -> None:
        nonlocal rows
        with _WRITERS[path.suffix.lower()](file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                rows += len(table)

    try:
        write_atomically(path, write)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another --out.") from None
    return rows
