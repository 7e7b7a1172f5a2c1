"""What every format of table offers, and the step from rows of text to Arrow columns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from drifbench.errors import InputError, counted
from drifbench.tables.numbers import Array
from drifbench.tables.text import Rows, shown

MOST_COLUMNS = 20_000
BATCH_CELLS = 2**17  # where a batch is not a piece of text
LEAST_BATCH_ROWS = 128


class Batch(NamedTuple):
    rows: Sequence[int]  # their numbers, for messages
    columns: list[Array]  # one for each name


class TableFile(ABC):
    """An open table.

    Attributes:
        names: of the columns. One may be "", and without a header they are x0, x1, …
        declared_values: the values of each column that the file itself calls nominal, by place.
        declared_numeric: the places of the columns that it calls numeric.
        row_names: the places of columns that only number or name the rows.
        default_target: the place of the labels, if the format has a custom.
        decimal: the decimal mark, if the format fixes it.
    """

    path: Path
    names: list[str]
    has_header = True
    declared_values: Mapping[int, tuple[str, ...]] = MappingProxyType({})
    declared_numeric: Set[int] = frozenset()
    row_names: Set[int] = frozenset()
    default_target: int | None = None
    decimal: str | None = None
    separator = ""

    @abstractmethod
    def batches(self, needed: int) -> Iterator[Batch]:
        """The rows in order, some at a time. Each must have at least the first `needed` cells."""

    def word(self, cell: str) -> str | None:
        """The text that a cell stands for, or None if it is missing."""
        return None if cell in ("", "?") else cell

    def title(self, place: int) -> str:
        """A column as messages call it."""
        return f"column {shown(self.names[place]) if self.has_header else place}"

    def key(self, place: int) -> str:
        """A column as a spec would name it."""
        name = self.names[place]
        if not self.has_header or len(name) > 40:
            return str(place)
        return name if name.replace("-", "_").isidentifier() else repr(name)

    def batch_rows(self) -> int:
        return max(BATCH_CELLS // len(self.names), LEAST_BATCH_ROWS)


class RegularParser:
    """Arrow's reader of CSV, for rows that all have a cell of each type, and perhaps empty cells after."""

    def __init__(self, types: Sequence[pa.DataType], syntax: pyarrow.csv.ParseOptions) -> None:
        self._width, self._syntax = len(types), syntax
        self._conversion = pyarrow.csv.ConvertOptions(
            column_types={f"f{place}": one for place, one in enumerate(types)},  # as Arrow names them
            null_values=["", "?"],  # text is never null
            check_utf8=False,
        )

    def columns(self, rows: Rows) -> list[Array] | None:
        """None if the rows are not regular."""
        data = f"{rows.text}\n".encode()
        one_block = pyarrow.csv.ReadOptions(
            autogenerate_column_names=True, use_threads=False, block_size=len(data) + 1
        )
        try:
            table = pyarrow.csv.read_csv(pa.py_buffer(data), one_block, self._syntax, self._conversion)
        except pa.ArrowInvalid:
            return None
        if len(table) != len(rows.numbers):
            return None
        (batch,) = table.to_batches()
        columns = batch.columns
        only_empty_after = all(pa.types.is_null(column.type) for column in columns[self._width :])
        return columns[: self._width] if len(columns) >= self._width and only_empty_after else None


def columns_of(cells: list[list[str]], numbers: Sequence[int], width: int, needed: int) -> list[Array]:
    """Columns of text from rows that were split one by one."""
    for number, row in zip(numbers, cells, strict=False):
        if len(row) < needed or any(row[width:]):
            remedy = (
                "fill it in, or remove it" if len(row) < width else "quote any cell that holds the separator"
            )
            raise InputError(
                f"row {number} has {counted(len(row), 'cell')}, but there are {width} columns; {remedy}"
            )
    if len(cells) != len(numbers):
        raise InputError(
            f"a quote in rows {numbers[0]} to {numbers[-1]} is not closed; close it or remove it"
        )
    padded = (row[:width] + [""] * (width - len(row)) for row in cells)
    return [pa.array(column, pa.string()) for column in zip(*padded, strict=True)]
