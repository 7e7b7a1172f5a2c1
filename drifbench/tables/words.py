"""Numbers the different values of a nominal column, or of the labels."""

import math
import unicodedata
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from drifbench.errors import InputError
from drifbench.model.types import Ints
from drifbench.tables.numbers import Array, as_text, meaning
from drifbench.tables.table_file import Batch, TableFile
from drifbench.tables.text import listed, shown

MOST_VALUES = 100_000
NO_VALUE = -1


def folded(word: str) -> float | str:
    """What is left of a word without its letter case, a final full stop or the spelling of a number."""
    return meaning(unicodedata.normalize("NFKC", word).casefold().removesuffix("."))


def sort_key(word: str) -> tuple[float, str, str]:
    """Numbers in rising order, then words by the alphabet."""
    value = folded(word)
    return (math.inf, value, word) if isinstance(value, str) else (value, "", word)


@dataclass
class Value:
    word: str  # as it was first spelled
    first_row: int = 0
    count: int = 0


class Vocabulary:
    """The values of one column, numbered as the file declares them, or else as they first appear.

    Args:
        identity: words are one value if this gives the same for them, and missing if it gives None.
        counts: whether to count the rows of each value.
    """

    def __init__(
        self, table: TableFile, place: int, identity: Callable[[str], Hashable], counts: bool
    ) -> None:
        self.table, self.place = table, place
        self.declared = place in table.declared_values
        self.values = [Value(word) for word in table.declared_values.get(place, ())]
        self._identity = meaning if self.declared else identity  # 1.0 will do for a declared 1
        self._counts = counts
        self._by_cell: dict[str, int] = {}
        self._by_spelling = {value.word: code for code, value in enumerate(self.values)}
        self._by_identity = {self._identity(word): code for word, code in self._by_spelling.items()}

    def encode(self, batch: Batch) -> Ints:
        """The number of each row's value, or NO_VALUE."""
        cells, indices = _distinct_cells(batch.columns[self.place])
        if not self._by_cell.keys() >= set(cells):
            self._look_up(cells, indices, batch)
        codes = [self._by_cell[cell] for cell in cells]
        if self._counts:
            for code, count in zip(codes, np.bincount(indices).tolist(), strict=True):
                if code != NO_VALUE:
                    self.values[code].count += count
        numbers: Ints = np.array(codes, np.int64).take(indices)
        return numbers

    def _look_up(self, cells: list[str], indices: Ints, batch: Batch) -> None:
        # Cells are numbered as they first appear, so each new one raises the running maximum.
        firsts = np.searchsorted(np.maximum.accumulate(indices), np.arange(len(cells))).tolist()
        texts = as_text(pa.array(cells, pa.string())).to_pylist()
        for cell, text, first in zip(cells, texts, firsts, strict=True):
            if cell not in self._by_cell:
                self._by_cell[cell] = self._code(self.table.word(text), batch.rows[first])

    def _code(self, word: str | None, row: int) -> int:
        if word is None:
            return NO_VALUE
        if word in self._by_spelling:
            return self._by_spelling[word]
        identity = self._identity(word)
        if identity is None:
            return NO_VALUE
        if identity not in self._by_identity:
            if self.declared:
                known = listed([shown(value.word) for value in self.values], 10)
                raise InputError(
                    f"{self.table.title(self.place)}, row {row}: {word!r:.40} is not among its values, "
                    f"which are {known}; mend the row or the header"
                )
            self._by_identity[identity] = len(self.values)
            self.values.append(Value(word, row))
        self._by_spelling[word] = self._by_identity[identity]
        return self._by_spelling[word]

    def nearly_all_different(self, least: int) -> bool:
        """Whether at least so many values hardly ever repeat."""
        return len(self.values) >= max(least, 0.8 * sum(value.count for value in self.values))

    def sorted_words(self) -> list[str]:
        return sorted((value.word for value in self.values), key=sort_key)

    def places_among(self, words: list[str]) -> Ints:
        """For each value's number, the place of its word in another order."""
        places = {word: place for place, word in enumerate(words)}
        return np.array([places[value.word] for value in self.values], np.int64)


def _distinct_cells(column: Array) -> tuple[list[str], Ints]:
    """The different cells as they first appear, and for each row the place of its cell among them."""
    if column.type != pa.string() or column.null_count:
        column = as_text(column)
    _, offsets, characters = column.buffers()
    starts = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    if (np.diff(starts) != 1).any():
        encoded = column.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    # Cells of one character are common, as in {0,1}, and need no hashing: this is several times as fast.
    encoded = pa.array(np.frombuffer(characters, np.uint8, len(column), starts[0])).dictionary_encode()
    return list(map(chr, encoded.dictionary.to_pylist())), encoded.indices.to_numpy()
