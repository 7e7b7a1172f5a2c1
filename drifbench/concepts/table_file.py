"""Reads a table of concepts from a file, as spreadsheets, pandas, NumPy and R save it."""

from pathlib import Path

from drifbench.concepts.table import MOST_POINTS, MOST_ROWS, Table

MOST_CHARACTERS = 2**20  # the largest table takes a third of this, even with 25 characters to a number

Row = list[str]


def read_table(path: Path) -> Table:
    """Skips a title, a header, a column of names and # comments. Raises ValueError for a bad file."""
    from drifbench.tables.small import read_small_table  # here, because most workers need no Arrow

    too_large = f"too large for a table of at most {MOST_ROWS} rows and {MOST_POINTS} columns"
    try:
        names, rows = read_small_table(path, MOST_CHARACTERS, too_large)
        return Table([[_bit(cell) for cell in row] for row in _concepts(names, rows)])
    except OSError as error:
        raise ValueError(f"cannot read the table {path}: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _concepts(names: Row | None, rows: list[Row]) -> list[Row]:
    rows = [list(row[0]) if len(row) == 1 and not row[0].strip("01") else row for row in rows]  # as in 0110
    if names is None and rows and _number_the_points(rows[0]):
        names = rows.pop(0)
    has_row_names = (names and not names[0]) or _are_names([row[0] for row in rows])
    return [row[1:] for row in rows] if has_row_names else rows


def _number_the_points(row: Row) -> bool:
    """Whether it is a count, perhaps after a corner. In other files, such a row might be data."""
    corner = row[0]
    return _is_count(row) or (_bit(corner) == corner and _is_count(row[1:]))


def _is_count(cells: Row) -> bool:
    """From 0 or from 1, and past 1, so that it cannot be a concept."""
    counts = [[str(first + place) for place in range(len(cells))] for first in (0, 1)]
    return cells in counts and bool(cells) and int(cells[-1]) > 1


def _are_names(cells: Row) -> bool:
    """Words, or a count. Anything else is data, so that a typing error gets reported."""
    return _is_count(cells) or all(any(map(str.isalpha, cell)) and _bit(cell) == cell for cell in cells)


def _bit(cell: str) -> object:
    """0 or 1 if that is what a cell means, and otherwise its text."""
    from drifbench.tables.numbers import meaning

    number = meaning(cell)
    return int(number) if number in (0, 1) else cell
