"""CSV, and text with other separators."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from drifbench.tables.header import SEPARATORS, find_header
from drifbench.tables.table_file import Batch, RegularParser, TableFile, columns_of
from drifbench.tables.text import EMPTY_ROW, Rows, pieces, split_cells


def filled_rows(path: Path, columns: int = 0) -> Iterator[Rows]:
    return (piece.without(EMPTY_ROW) for piece in pieces(path, columns))


class DelimitedFile(TableFile):
    def __init__(
        self, path: Path, target: str | int | None, header: bool | None, separators: str = SEPARATORS
    ) -> None:
        self.path = path
        self._header = find_header(filled_rows(path), target, header, separators)
        self.separator = self._header.separator
        self.has_header = bool(self._header.names)
        self.names = self._header.names or [f"x{place}" for place in range(self._header.width)]
        if self.names[0] in ("", "Unnamed: 0"):  # as pandas and R head them
            self.row_names = {0}

    def batches(self, needed: int) -> Iterator[Batch]:
        width = len(self.names)
        parser = RegularParser([pa.string()] * width, pyarrow.csv.ParseOptions(delimiter=self.separator))
        for piece in filled_rows(self.path, width):
            rows = piece.after(self._header.last_row)
            if not rows.numbers:
                continue
            columns = None if self._is_aligned(rows.text) else parser.columns(rows)
            if columns is None:
                columns = columns_of(split_cells(rows.lines(), self.separator), rows.numbers, width, needed)
            yield Batch(rows.numbers, columns)

    def _is_aligned(self, text: str) -> bool:
        """Arrow would take each space of a run for a separator."""
        return self.separator == " " and (text.startswith(" ") or "  " in text or "\n " in text)
