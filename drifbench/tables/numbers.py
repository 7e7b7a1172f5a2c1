"""Reads cells as numbers, however a spreadsheet spelled them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drifbench.model.types import Floats

Array = Any  # of Arrow, which has no type hints

MISSING = ("", "?", "na", "nan")  # among numbers, in any letter case
_PADDING = ' "\t\n\xa0\u200b\ufeff'
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 may be over a thousand, or under two
_SHOWS_MARK = {
    mark: rf"^[-+]?[\d{other} ']*[{mark}]\d+([eE][-+]?\d+)?$|^[-+]?\d{{1,3}}([{other}]\d{{3}}){{2,}}$"
    for mark, other in (".,", ",.")
}
_GROUPED = re.compile(r"[-+−]?\d{1,3}([., '’\xa0\u202f]\d{3})+([.,]\d+)?")


def meaning(cell: str) -> float | str:
    """The number that a lone cell such as 1, "1,0" or TRUE stands for, and otherwise its text."""
    plain = {"true": "1", "false": "0"}.get(cell.lower(), cell.replace(",", ".").replace("−", "-"))
    try:
        number = float(plain)
    except ValueError:
        return cell
    return number if math.isfinite(number) and "_" not in cell else cell


def is_number(cell: str) -> bool:
    """Whether it is one under either decimal mark."""
    return isinstance(meaning(cell), float) or bool(_GROUPED.fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def as_text(column: Array) -> Array:
    """The cells as text without padding. A null becomes "", and a list or the like the name of its type."""
    try:
        text = column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        text = pa.repeat(str(column.type), len(column))
    return pc.utf8_trim(text.fill_null(""), _PADDING)


class Cell(NamedTuple):
    column: int
    row: int


class NumberReader:
    """Reads the batches of one file. Columns are joined end to end, so a wide file costs no more by cell.

    Attributes:
        decimal: the file's decimal mark. If it is None, the first batch that shows one settles it.
    """

    def __init__(self, decimal: str | None, separator: str) -> None:
        self.decimal = decimal
        # Files with semicolons come from countries where a point may group thousands.
        self._doubtful_marks = "[.,]" if separator == ";" else ","
        self._untidy: set[int] = set()  # the places of columns that Arrow has failed to cast as they are

    def settle_decimal(self, columns: Sequence[Array]) -> Cell | None:
        """Returns a cell that could be read in two ways, if nothing here tells the mark."""
        if self.decimal:
            return None
        texts = [at for at, column in enumerate(columns) if column.type == pa.string()]
        if not texts:
            return None
        cells = pa.concat_arrays([columns[at] for at in texts])
        if not re.search(b"[.,]", cells.buffers()[2] or b""):  # all the cells' characters
            return None
        # The first few cells usually tell, and searching them all is slow.
        self.decimal = _mark_shown_by(_tidy(cells[:1000])) or _mark_shown_by(_tidy(cells))
        if self.decimal:
            return None
        cells = _tidy(cells)
        either = pc.match_substring_regex(cells, _EITHER_MARK)
        doubt = pc.index(pc.and_(either, pc.match_substring_regex(cells, self._doubtful_marks)), True).as_py()
        if doubt < 0:
            if pc.any(either).as_py():  # these are about to be read with a point, and so must the rest be
                self.decimal = "."
            return None
        column, row = divmod(doubt, len(columns[0]))
        return Cell(texts[column], row)

    def read(self, columns: dict[int, Array], xs: Floats) -> None:
        """Fills those places of `xs`. A missing value becomes NaN, and any other non-number infinity."""
        texts = {place: column for place, column in columns.items() if column.type == pa.string()}
        for place in columns.keys() - texts.keys():
            numbers = _cast(columns[place])
            xs[:, place] = self._spelled(as_text(columns[place])) if numbers is None else numbers

        def joined(places: list[int]) -> Array:
            return pa.concat_arrays([texts[place] for place in places])

        if self.decimal == ",":
            self._untidy.update(texts)
        while plain := [place for place in texts if place not in self._untidy]:
            if (numbers := _cast(joined(plain))) is not None:
                xs[:, plain] = numbers.reshape(len(plain), -1).T
                break
            self._untidy.update(place for place in plain if _cast(texts[place]) is None)
        if untidy := [place for place in texts if place in self._untidy]:
            xs[:, untidy] = self._spelled(joined(untidy)).reshape(len(untidy), -1).T

    def _spelled(self, cells: Array) -> Floats:
        if self.decimal != ",":
            with suppress(pa.ArrowInvalid):  # often, padding and missing values are all that is untidy
                bare = pc.ascii_trim(cells, " \t\"'")
                return _floats(pc.if_else(pc.is_in(bare, pa.array(["", "?", "NA"])), None, bare))
        distinct = cells.fill_null("").dictionary_encode()
        text = pc.utf8_lower(_tidy(distinct.dictionary))
        missing = pc.is_in(text, pa.array(MISSING))

        decimal, grouping = (",", ".") if self.decimal == "," else (".", ",")
        grouped = rf"^[-+]?[1-9]\d{{0,2}}([{grouping} ']\d{{3}})+([{decimal}]\d+)?$"
        ungrouped = pc.replace_substring_regex(text, f"[{grouping} ']", "")
        text = pc.if_else(pc.match_substring_regex(text, grouped), ungrouped, text)
        misplaced_mark = pc.match_substring(text, grouping)
        for old, new in ((",", "."), ("^true$", "1"), ("^false$", "0")):
            text = pc.replace_substring_regex(text, old, new)
        valid = pc.and_not(pc.match_substring_regex(text, _NUMBER), misplaced_mark)
        text = pc.if_else(valid, text, pc.if_else(missing, "nan", "inf"))
        return _floats(text.take(distinct.indices))


def _mark_shown_by(cells: Array) -> str | None:
    """The decimal mark of the first cell that can be read in only one way."""
    either = pc.match_substring_regex(cells, _EITHER_MARK)
    firsts = {}
    for mark, pattern in _SHOWS_MARK.items():
        shows = pc.and_not(pc.match_substring_regex(cells, pattern), either)
        if pc.any(shows).as_py():
            firsts[mark] = pc.index(shows, True).as_py()
    return min(firsts, key=firsts.__getitem__, default=None)


def _tidy(column: Array) -> Array:
    text = pc.replace_substring(as_text(column), "−", "-")
    return pc.replace_substring_regex(text, "[\xa0\u202f’]", " ")


def _floats(column: Array) -> Floats:
    numbers = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def _cast(column: Array) -> Floats | None:
    try:
        return _floats(column)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def are_plain_numbers(column: Array) -> bool:
    """Whether Arrow reads the column as it is, and finds a number in it."""
    numbers = _cast(column)
    return numbers is not None and not np.isnan(numbers).all()
