"""Turns the target column into classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drifbench.errors import InputError
from drifbench.model.types import MOST_CLASSES, Ints
from drifbench.tables.numbers import MISSING, is_number
from drifbench.tables.roles import Roles
from drifbench.tables.table_file import Batch
from drifbench.tables.text import listed, shown
from drifbench.tables.words import MOST_VALUES, Vocabulary, folded

_NO_LABEL = (*MISSING, "n/a", "#n/a", "null")


class Classes(NamedTuple):
    names: list[str]
    of_value: Ints  # the class of each of the vocabulary's values


class LabelReader:
    """Reads the labels of one file, batch by batch, as numbers that `classes` then puts in order."""

    def __init__(self, roles: Roles) -> None:
        self._roles = roles
        self._title = roles.label_table.title(roles.target)
        self._vocabulary = Vocabulary(
            roles.label_table, roles.target, str if roles.nominal_target else _label, counts=True
        )

    def read(self, batch: Batch) -> Ints:
        codes = self._vocabulary.encode(batch)
        if len(self._vocabulary.values) > MOST_VALUES:
            self._check_values()
            raise self._too_many()
        return codes

    def classes(self, positive: str | None) -> Classes:
        """After the last batch. Classes are numbered in rising or alphabetical order."""
        seen = [value.word for value in self._vocabulary.values if value.count]
        if len(seen) < 2:
            holds = f"only {seen[0]!r:.40}" if seen else "no label"
            raise InputError(f"{self._title} holds {holds}; a target has at least two values")
        self._check_values()
        names = self._vocabulary.sorted_words()
        if positive is not None:
            return self._one_against_the_rest(positive, names)
        if len(names) > MOST_CLASSES:
            raise self._too_many()
        return Classes(names, self._vocabulary.places_among(names))

    def _one_against_the_rest(self, positive: str, names: list[str]) -> Classes:
        alike = [name for name in names if folded(name) == folded(positive)]
        if not alike:
            raise InputError(f"positive must be one of the labels: {listed(list(map(shown, names)))}")
        chosen = positive if positive in alike else alike[0]
        others = [name for name in names if name != chosen]
        is_chosen = [value.word == chosen for value in self._vocabulary.values]
        return Classes([others[0] if len(others) == 1 else "the rest", chosen], np.array(is_chosen, np.int64))

    def _check_values(self) -> None:
        """Refuses a target that holds measurements or ids, or a stray word among numbers."""
        values = self._vocabulary.values
        if len(values) <= 2 or self._vocabulary.declared or self._roles.nominal_target:
            return
        words = [value for value in values if not is_number(value.word)]
        remedy = "name another target"
        if self._roles.label_table is self._roles.table:
            remedy += (
                f", or take each value as a class with nominal={self._roles.table.key(self._roles.target)}"
            )
        rows = sum(value.count for value in values)
        if words and 2 * len(words) < len(values) and 2 * sum(word.count for word in words) < rows:
            stray = f"{self._title}, row {words[0].first_row}: {words[0].word!r:.40}"
            raise InputError(f"{stray} is a word among labels that are numbers; mend it, {remedy}")
        numbers = [number for value in values if isinstance(number := folded(value.word), float)]
        if self._vocabulary.nearly_all_different(least=30) or _look_continuous(numbers, rows):
            raise InputError(
                f"{self._title} {'is no column of classes' if words else 'looks continuous'}, with "
                f"{len(values):,} different values in {rows:,} rows; "
                f"only classes can be predicted, so {remedy}"
            )

    def _too_many(self) -> InputError:
        return InputError(
            f"{self._title} has over {MOST_CLASSES:,} classes, which is the limit; "
            "name another target, or play one class against the rest with positive=LABEL"
        )


def _label(word: str) -> float | str | None:
    label = folded(word)
    return None if label in _NO_LABEL else label


def _look_continuous(numbers: list[float], rows: int) -> bool:
    """A few fractions that recur may be grades, and many whole numbers are classes if they leave few gaps."""
    if not all(number.is_integer() for number in numbers):
        return len(numbers) > min(10, rows / 2)
    return len(numbers) > 50 and max(numbers) - min(numbers) > 2 * len(numbers)


class LabelFile:
    """Labels from a file of their own, handed out in step with the batches of the features."""

    def __init__(self, roles: Roles, reader: LabelReader) -> None:
        self._roles = roles
        self._batches: Iterator[Ints] = map(reader.read, roles.label_table.batches(roles.target + 1))
        self._ready = np.empty(0, np.int64)
        self._asked = self._read = 0

    def take(self, count: int) -> Ints:
        """Fewer than `count` if the file has ended, which `check_count` then reports."""
        while len(self._ready) < count and (codes := next(self._batches, None)) is not None:
            self._ready = np.concatenate([self._ready, codes])
            self._read += len(codes)
        self._asked += count
        taken, self._ready = self._ready[:count], self._ready[count:]
        return taken

    def check_count(self) -> None:
        labels = self._read + sum(map(len, self._batches))
        if labels != self._asked:
            remedy = "give each row one label"
            if abs(labels - self._asked) == 1:
                remedy += ", or say whether both files have a header, with header=True or header=False"
            raise InputError(
                f"there are {self._asked:,} rows, but {labels:,} labels in "
                f"{self._roles.label_table.path.name}; {remedy}"
            )
