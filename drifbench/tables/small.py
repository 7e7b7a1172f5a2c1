"""A small delimited file whole, as text: the way in for tables of concepts."""

import re
from pathlib import Path

from drifbench.errors import InputError
from drifbench.tables.delimited import filled_rows
from drifbench.tables.header import Row, find_header
from drifbench.tables.text import DAMAGE, Rows, split_cells

_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error, such as #DIV/0!


def read_small_table(path: Path, most_characters: int, too_large: str) -> tuple[Row | None, list[Row]]:
    """The header, if any, and the rows under it, without # comments. Raises OSError or InputError."""
    lines: list[str] = []
    try:
        for piece in filled_rows(path):
            lines += piece.lines()
            if sum(map(len, lines)) + len(lines) > most_characters:
                raise InputError(too_large)
    except DAMAGE as error:
        raise OSError(error) from None
    lines = [line for line in lines if not _COMMENT.match(line)]
    if not lines:
        return None, []
    header = find_header([Rows(range(1, len(lines) + 1), "\n".join(lines))])
    rows = split_cells(lines[header.last_row :], header.separator)
    return header.names, [row if any(row[header.width :]) else row[: header.width] for row in rows]
