"""ARFF, as Weka and MOA write it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from drifbench.errors import InputError
from drifbench.tables.table_file import MOST_COLUMNS, Batch, RegularParser, TableFile, columns_of
from drifbench.tables.text import Rows, pieces, shown

# The quantifiers are possessive, so that no line takes more than linear time.
_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_VALUE = rf"""({_QUOTED}|[^,%'"{{][^,%]*+|)\s*+(?:(,)|%.*|$)"""
_DENSE_ITEM = re.compile(rf"\s*+{_VALUE}")
_SPARSE_ITEM = re.compile(rf"\s*+(?:(\d{{1,9}})\s++)?{_VALUE}")
_SPACED_ITEM = re.compile(rf"""\s*+({_QUOTED}|[^\s%'"]++|)\s*+(?:%.*|$|())""")
_BRACES = re.compile(rf"""\s*+\{{((?:{_QUOTED}|[^}}'"])*+)\}}[\s,]*+(?:%.*)?""")
_ATTRIBUTE = re.compile(rf"""\s*+@attribute\s++({_QUOTED}|[^\s{{'"][^\s{{]*+)\s*+(.*)""", re.IGNORECASE)
_KEYWORD = re.compile(r"\s*+@([a-z]*+)", re.IGNORECASE)
_COMMENT_OR_EMPTY = "[ \t,\xa0\x1a]*(%.*)?"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Attribute(NamedTuple):
    name: str
    numeric: bool = False
    values: tuple[str, ...] | None = None  # if it is nominal


class ArffHeader(NamedTuple):
    attributes: list[Attribute]
    last_row: int  # the number of the line @data


def is_arff(path: Path) -> bool:
    _, first = next(_numbered_lines(path), (0, ""))
    return _keyword(first) in ("relation", "attribute")


def parse_header(lines: Iterable[tuple[int, str]]) -> ArffHeader:
    """Reads numbered lines, which are neither empty nor comments, up to @data."""
    attributes: list[Attribute] = []
    for number, line in lines:
        keyword = _keyword(line)
        if keyword == "data":
            if not attributes:
                raise InputError(f"row {number}: @data comes before any @attribute")
            return ArffHeader(attributes, number)
        if keyword == "attribute":
            attributes.append(_attribute(line, number))
        elif keyword not in ("relation", "inputs", "outputs", "output"):  # the last three are KEEL's
            raise InputError(f"row {number}: {line.strip()!r:.40} is neither @attribute nor @data")
        if len(attributes) > MOST_COLUMNS:
            raise InputError(f"there are over {MOST_COLUMNS:,} attributes, which is the limit")
    raise InputError("the ARFF header has no line @data; add it above the rows")


def _keyword(line: str) -> str | None:
    match = _KEYWORD.match(line)
    return match and match[1].lower()


def _attribute(line: str, number: int) -> Attribute:
    match = _ATTRIBUTE.match(line)
    if not match or not (name := _unquoted(match[1])):
        raise InputError(f"row {number}: write @attribute NAME TYPE, and quote a name that has spaces")
    kind = match[2]
    if re.match(r"(numeric|real|integer)\b", kind, re.IGNORECASE):
        return Attribute(name, numeric=True)
    if re.match(r"(string|date)\b", kind, re.IGNORECASE):
        return Attribute(name)
    braces = _BRACES.fullmatch(kind)
    values = [_unquoted(value) for value in _split(braces[1], number) if value] if braces else []
    if not values:
        raise InputError(
            f"row {number}: attribute {shown(name)} has the type {kind!r:.40}; "
            "use numeric, string, date, or values on one line as in {a, b}"
        )
    return Attribute(name, values=tuple(dict.fromkeys(values)))


def _items(pattern: re.Pattern[str], text: str, number: int) -> Iterator[re.Match[str]]:
    """The matches that make up the text. A pattern's last group matches if more is to come."""
    position = 0
    while match := pattern.match(text, position):
        if match.end() == position < len(text):
            break
        yield match
        if match[pattern.groups] is None:
            return
        position = match.end()
    if text[position:].lstrip().startswith("{"):
        raise InputError(f"row {number} has a weight in braces; weighted rows cannot be played")
    raise InputError(f"row {number}: a quote is not closed, or text follows it, in {text[position:]!r:.40}")


def _split(text: str, number: int) -> list[str]:
    """The values, still in their quotes. Weka takes spaces for commas."""
    pattern = _DENSE_ITEM if "," in text else _SPACED_ITEM
    return [item[1].strip() for item in _items(pattern, text, number)]


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    for piece in pieces(path, multiline_cells=False):
        rows = piece.without(_COMMENT_OR_EMPTY)
        yield from zip(rows.numbers, rows.lines(), strict=True)


class ArffFile(TableFile):
    """Cells keep their quotes until `word` takes them off, once for each different value."""

    decimal = "."

    def __init__(self, path: Path) -> None:
        self.path = path
        attributes, self._last_header_row = parse_header(_numbered_lines(path))
        self.names = [attribute.name for attribute in attributes]
        self.declared_numeric = {place for place, one in enumerate(attributes) if one.numeric}
        self.declared_values = {place: one.values for place, one in enumerate(attributes) if one.values}
        self.default_target = len(attributes) - 1
        # What a sparse row leaves out is 0, which for a nominal attribute means its first value.
        self._zeros = [_quoted(one.values[0]) if one.values else "0" for one in attributes]

    def word(self, cell: str) -> str | None:
        return super().word(cell) and _unquoted(cell)

    def batches(self, needed: int) -> Iterator[Batch]:
        places = range(len(self.names))
        types = [pa.float64() if place in self.declared_numeric else pa.string() for place in places]
        parser = RegularParser(types, pyarrow.csv.ParseOptions(quote_char=False))

        def regular(rows: Rows) -> Batch | None:
            if not rows.numbers or "%" in rows.text or "{" in rows.text:
                return None
            columns = parser.columns(rows)
            return Batch(rows.numbers, columns) if columns else None

        for piece in pieces(self.path, len(types), multiline_cells=False):
            rows = piece.after(self._last_header_row)
            if batch := regular(rows) or regular(rows := rows.without(_COMMENT_OR_EMPTY)):
                yield batch
            else:
                yield from self._line_by_line(rows)

    def _line_by_line(self, rows: Rows) -> Iterator[Batch]:
        """In several batches, since a little sparse text may stand for very many cells."""
        lines, width, size = rows.lines(), len(self.names), self.batch_rows()
        for first in range(0, len(lines), size):
            numbers = rows.numbers[first : first + size]
            cells = list(map(self._cells, lines[first : first + size], numbers))
            yield Batch(numbers, columns_of(cells, numbers, width, needed=width))

    def _cells(self, line: str, number: int) -> list[str]:
        if not line.lstrip().startswith("{"):
            return _split(line, number)
        braces = _BRACES.fullmatch(line)
        if not braces:
            raise InputError(f"row {number}: a sparse row is {{PLACE VALUE, …}}, with no weight after it")
        cells = self._zeros.copy()
        for item in _items(_SPARSE_ITEM, braces[1], number):
            place, value = item[1], item[2].strip()
            if place is not None and int(place) < len(cells):
                cells[int(place)] = value
            elif place or value:
                raise InputError(
                    f"row {number}: {item[0].strip(' ,')!r:.40} in a sparse row is not PLACE VALUE, "
                    f"with a place under {len(cells)}"
                )
        return cells


def _quoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\") + "'"
