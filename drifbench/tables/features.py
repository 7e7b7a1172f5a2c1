"""Turns columns into points: tells numeric columns from nominal ones, and refuses those that are neither."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from drifbench.errors import InputError
from drifbench.model.types import Floats
from drifbench.tables.numbers import MISSING, NumberReader, are_plain_numbers, as_text, is_number, is_word
from drifbench.tables.roles import Roles
from drifbench.tables.table_file import Batch
from drifbench.tables.words import MOST_VALUES, NO_VALUE, Value, Vocabulary

LEAST_IDS = 10  # fewer words than this may well be all different by chance
KIND_SAMPLE = 200  # cells of a column

_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?!\d).*|\d\d?([-/. ])(\d\d?|[a-zA-Z]{3,9})\2\d{2,4}(?!\d).*")
_AMOUNT = re.compile(r"([-+(]?(?:[$€£¥] ?)?)[-+]?\d[\d.,]*+(\D{0,10})")


class FeatureReader:
    """Reads the features of one file, batch by batch. A nominal value becomes its number.

    A column's kind is settled by its first values. `check_words` then holds a nominal one to the whole file.

    Attributes:
        vocabularies: of each nominal feature, by its place in a point.
    """

    def __init__(self, roles: Roles, decimal: str | None) -> None:
        self._roles, self._table = roles, roles.table
        self._numbers = NumberReader(self._table.decimal or decimal, self._table.separator)
        self.vocabularies: dict[int, Vocabulary] = {}
        self._unsettled: list[int] = []
        for feature, place in enumerate(roles.features):
            if place in roles.nominal or place in self._table.declared_values:
                self.vocabularies[feature] = Vocabulary(self._table, place, _unless_missing, counts=False)
            elif place not in self._table.declared_numeric:
                self._unsettled.append(feature)

    def read(self, batch: Batch) -> Floats:
        for place in self._roles.unnamed:
            if any(as_text(batch.columns[place]).to_pylist()):
                raise InputError(f"column {place + 1} has values but no name; name it in the header")
        self._unsettled = [feature for feature in self._unsettled if not self._settle_kind(feature, batch)]
        xs = np.zeros((len(batch.rows), len(self._roles.features)), order="F")  # it is filled by columns
        self._read_numeric(batch, xs)
        for feature, vocabulary in self.vocabularies.items():
            codes = vocabulary.encode(batch)
            xs[:, feature] = codes
            xs[codes == NO_VALUE, feature] = np.nan
            if len(vocabulary.values) > MOST_VALUES:
                self.check_words()
                raise self._refusal(vocabulary.place, f"has over {MOST_VALUES:,} different values")
        return xs

    def _settle_kind(self, feature: int, batch: Batch) -> bool:
        """Returns False if the column has had no value yet."""
        place = self._roles.features[feature]
        column = batch.columns[place]
        if are_plain_numbers(column[:KIND_SAMPLE]):
            return True
        if pa.types.is_nested(column.type):
            raise self._refusal(place, f"holds values of the type {column.type}")
        cells = Counter(as_text(column[:KIND_SAMPLE]).to_pylist())
        if not any(cell.lower() not in MISSING for cell in cells):
            cells = Counter(as_text(column).to_pylist())
        values = [Value(cell, count=count) for cell, count in cells.items() if cell.lower() not in MISSING]
        if _mostly_words(values):
            self.vocabularies[feature] = Vocabulary(self._table, place, str, counts=True)
        return bool(values)

    def _read_numeric(self, batch: Batch, xs: Floats) -> None:
        places = self._roles.features
        numeric = [feature for feature in range(len(places)) if feature not in self.vocabularies]
        columns = [batch.columns[places[feature]] for feature in numeric]
        if doubt := self._numbers.settle_decimal(columns):
            cell = as_text(columns[doubt.column])[doubt.row].as_py()
            raise InputError(
                f"{self._table.title(places[numeric[doubt.column]])}, row {batch.rows[doubt.row]}: "
                f"{cell!r:.40} can be read in two ways; "
                "give the decimal mark, as decimal=',' or decimal='.'"
            )
        self._numbers.read(dict(zip(numeric, columns, strict=True)), xs)
        if np.isinf(xs).any():
            row, feature = np.argwhere(np.isinf(xs))[0].tolist()
            cell = as_text(batch.columns[places[feature]])[row].as_py()
            raise self._not_a_number(places[feature], Value(cell, batch.rows[row]))

    def check_words(self) -> None:
        """Refuses columns that were taken for nominal, but are not."""
        for vocabulary in self.vocabularies.values():
            place, values = vocabulary.place, vocabulary.values
            if vocabulary.declared or place in self._roles.nominal:
                continue
            first = next(value for value in values if is_word(value.word))
            if not _mostly_words(values) or _are_amounts(values):
                raise self._not_a_number(place, first)
            example = f"such as {first.word!r:.40} in row {first.first_row}"
            if all(_DATE.fullmatch(value.word) for value in values if is_word(value.word)):
                raise self._refusal(place, f"holds dates, {example}")
            if vocabulary.nearly_all_different(LEAST_IDS):
                raise self._refusal(place, f"holds words that are nearly all different, {example}")

    def _not_a_number(self, place: int, value: Value) -> InputError:
        key = self._table.key(place)
        return InputError(
            f"{self._table.title(place)}, row {value.first_row}: {value.word!r:.40} is not a number; "
            f"mend it (a missing value is ? or empty), leave the column out with ignore={key}, "
            f"or take its values as words with nominal={key}"
        )

    def _refusal(self, place: int, cause: str) -> InputError:
        return InputError(
            f"{self._table.title(place)} {cause}; "
            f"leave it out with ignore={self._table.key(place)}, or several columns with ignore=(A, B)"
        )


def _unless_missing(word: str) -> str | None:
    """A column that the user must call nominal holds numbers, among which NA is no word."""
    return None if word.lower() in MISSING else word


def _mostly_words(values: Sequence[Value]) -> bool:
    """By cells and by different values, so that neither many typing errors nor one common one will do."""
    words = [value.count for value in values if is_word(value.word)]
    numbers = [value.count for value in values if is_number(value.word)]
    return sum(words) > sum(numbers) and len(words) >= len(numbers)


def _are_amounts(values: Sequence[Value]) -> bool:
    """Whether they are numbers that all bear the same unit or currency sign."""
    amounts = [_AMOUNT.fullmatch(value.word) for value in values if is_word(value.word)]
    units = {amount and (amount[1] + amount[2]).strip("-+() ") for amount in amounts}
    return len(units) == 1 and None not in units
