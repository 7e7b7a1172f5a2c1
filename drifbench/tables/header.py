"""Finds the separator and the header of a delimited file, from its first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from drifbench.errors import InputError
from drifbench.tables.numbers import is_number, is_word
from drifbench.tables.text import Rows, shown, split_cells

SEPARATORS = "\t;|, "  # a comma comes late because it may be a decimal mark
MOST_TITLE_ROWS = 50
SAMPLE_ROWS, LEAST_SAMPLE_ROWS = 300, 5
SAMPLE_CHARACTERS = 2**17
SAMPLE_COLUMNS = 500
LEAST_ROWS_TO_DOUBT = 20  # in fewer, a label may well come only once

_LIBSVM = re.compile(r"[-+\d.]+( +[1-9]\d*:[-+\d.eE]+){2,} *")

Row = list[str]


class Header(NamedTuple):
    separator: str
    names: list[str] | None  # None if the file has no header
    width: int  # of the data, without the empty cells that trailing separators make
    last_row: int  # the number of the last row above the data, or 0


def find_header(
    pieces: Iterable[Rows],
    target: str | int | None = None,
    present: bool | None = None,
    separators: str = SEPARATORS,
) -> Header:
    """The header is the first row that names the target, or else the fullest of those above the data.

    Args:
        pieces: the file, without its empty rows.
        target: the name or the place of the column of labels, if there is one.
        present: whether there is a header, if the user has said.
    """
    numbers, lines = _sample(pieces)
    if not lines:
        raise InputError("the file is empty")
    if _LIBSVM.fullmatch(lines[-1]):
        raise InputError("this is LIBSVM's sparse format; save it as CSV, ARFF or Parquet")
    name = target if isinstance(target, str) else None
    uncommented = [line.removeprefix("# ") for line in lines]  # NumPy writes its header as a comment
    splits = {separator: split_cells(uncommented, separator) for separator in separators}
    separator = max(splits, key=lambda one: _fitness(one, splits[one], name))
    rows = splits[separator]
    usual = _usual_length(rows)
    width = max(len(_without_trailing(row)) for row in rows if len(row) == usual) or 1

    if present is False:
        remarks = list(takewhile(lambda at: _is_remark(lines[at], rows[at], width), range(len(rows))))
        return Header(separator, None, width, numbers[remarks[-1]] if remarks else 0)

    top = range(min(len(rows), MOST_TITLE_ROWS))
    if naming := [at for at in top if name and _names_target(rows, at, name)]:
        at = max(naming, key=lambda at: _fullness(rows[at], width))
        return Header(separator, _names(rows, at), width, numbers[at])

    above_data = list(takewhile(lambda at: not _is_data(rows, at, target), top))
    at = max(above_data, key=lambda at: _fullness(rows[at], width), default=0)
    if present or (above_data and not _is_title(rows[at], width)):
        return Header(separator, _names(rows, at), width, numbers[at])
    if above_data:
        return Header(separator, None, width, numbers[above_data[-1]])
    _refuse_if_in_doubt(rows, target, width)
    return Header(separator, None, width, 0)


def places_of(name: str, names: Sequence[str]) -> list[int]:
    """The columns of that name. Letter case and spacing matter only if they tell two columns apart."""
    exact = [place for place, one in enumerate(names) if one == name]
    wanted = _folded(name)
    return exact or [place for place, one in enumerate(names) if _folded(one) == wanted]


def _folded(name: str) -> str:
    return "".join(name.casefold().replace("_", "").split())


def _sample(pieces: Iterable[Rows]) -> tuple[list[int], list[str]]:
    numbers: list[int] = []
    lines: list[str] = []
    characters = 0
    for piece in pieces:
        for number, line in zip(piece.numbers, piece.lines(), strict=True):
            numbers.append(number)
            lines.append(line)
            characters += len(line)
            if len(lines) == SAMPLE_ROWS or (
                len(lines) >= LEAST_SAMPLE_ROWS and characters > SAMPLE_CHARACTERS
            ):
                return numbers, lines
    return numbers, lines


def _usual_length(rows: list[Row]) -> int:
    """The commonest number of cells in the later rows, which are no titles."""
    counts = Counter(len(row) for row in rows[len(rows) // 2 :])
    return max(counts, key=lambda length: (counts[length], length))


def _fitness(separator: str, rows: list[Row], name: str | None) -> tuple[bool, bool, bool, int]:
    usual = _usual_length(rows)
    if usual == 1:
        return False, False, separator != " ", sum(len(row) == 1 for row in rows)
    named = name is not None and any(places_of(name, row) for row in rows[:MOST_TITLE_ROWS])
    return True, named, separator != " ", sum(len(row) == usual for row in rows)


def _without_trailing(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _fullness(row: Row, width: int) -> tuple[bool, int]:
    """The first cell may be empty, over a column of row names."""
    return len(_without_trailing(row)) == width, min(sum(map(bool, row[1:])), width - 1)


def _is_title(row: Row, width: int) -> bool:
    """Words that do not fill the table's width, as a header would."""
    spans, _ = _fullness(row, width)
    return not spans and sum(map(bool, row)) < max(width - 1, 2)


def _is_remark(line: str, row: Row, width: int) -> bool:
    """A comment, or a lone phrase above a table."""
    return line.startswith("# ") or (len(row) == 1 and width > 2 and is_word(row[0]))


def _names(rows: list[Row], at: int) -> Row:
    """R's write.table numbers the rows, and has no cell above those numbers."""
    names, below = rows[at], rows[at + 1 :]
    numbered = all(
        len(row) == len(names) + 1 and row[0] == str(number) for number, row in enumerate(below, 1)
    )
    return ["", *names] if numbered and len(below) > 1 else names


def _column(rows: list[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]


def _recurs(rows: list[Row], at: int, place: int) -> bool:
    cell = rows[at][place]
    return bool(cell) and _column(rows, place).count(cell) > 1


def _names_target(rows: list[Row], at: int, name: str) -> bool:
    """A label may be spelled as the target is, but it is no name."""
    places = places_of(name, rows[at])
    if not places:
        return False
    if at == 0 and is_word(name) and not _recurs(rows, at, places[0]):
        return True
    return not _is_data(rows, at, name)


def _is_count(row: Row, target: str | int | None) -> bool:
    """Whether it is 0, 1, 2, …, which is how pandas heads columns that have no names."""
    indexed = row[:1] == [""]
    names = _without_trailing(row[1:] if indexed else row)
    least = 1 if indexed else 2 if str(target) in names else 3  # a bare "0,1" may well be data
    return len(names) >= least and names == [str(place) for place in range(len(names))]


def _is_data(rows: list[Row], at: int, target: str | int | None) -> bool:
    """Numbers are data, and words above numbers are names. Among words alone, data is what comes again."""
    row, below = rows[at][:SAMPLE_COLUMNS], rows[at + 1 :]
    if _is_count(rows[at], target) and (at == 0 or not row[0]):
        return False
    numbers = sum(map(is_number, row))
    words = [place for place, cell in enumerate(row) if is_word(cell)]
    names = sum(_mostly_numbers(_column(below, place)) for place in words)
    if numbers or names:
        return numbers >= names
    return not words or any(_recurs(rows, at, place) for place in words)


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def _refuse_if_in_doubt(rows: list[Row], target: str | int | None, width: int) -> None:
    """A header such as `2019,2020,label` looks like data, but for a label that never comes again."""
    if not isinstance(target, int) or not -width <= target < width or len(rows) < LEAST_ROWS_TO_DOUBT:
        return
    place = target % width
    if place < len(rows[0]) and is_word(rows[0][place]) and not _recurs(rows, 0, place):
        raise InputError(
            f"the first row, with {shown(rows[0][place])}, may be names or data; "
            "say which with header=True or header=False"
        )
