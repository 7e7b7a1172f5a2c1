"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from drifbench.tables.numbers import Array
from drifbench.tables.table_file import Batch, TableFile
from drifbench.tables.text import unpacked

MAGIC = b"PAR1"


class ParquetFile(TableFile):
    def __init__(self, path: Path) -> None:
        self.path = path
        with unpacked(path) as stream:
            schema = pyarrow.parquet.read_schema(stream)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.names = schema.names
        self.row_names = {place for place, name in enumerate(self.names) if name in index}

    def batches(self, needed: int) -> Iterator[Batch]:
        first = 1
        with unpacked(self.path) as stream:
            # With a buffer, not even a row group is read whole.
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
            for batch in file.iter_batches(self.batch_rows(), use_threads=False):
                yield Batch(range(first, first + len(batch)), list(map(_plain, batch.columns)))
                first += len(batch)


def _plain(column: Array) -> Array:
    """Arrow has several types of text, and the rest of the reader knows one."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type):
        return column.cast(pa.string())
    return column
