"""Turns River's examples into arrays, and finds out a data set's features and classes."""

import copy
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from drifbench.datasets import Dataset, inherits
from drifbench.datasets.seeds import lacks_seed, with_seeds
from drifbench.errors import InputError, RuleError, counted
from drifbench.model.types import Floats
from drifbench.tables.kept import KeptBatches, Labelled
from drifbench.tables.words import MOST_VALUES, sort_key

Example = tuple[dict[Hashable, Any], Any]

BATCH_ROWS = 1000
# How much of a generator is read to learn its features and labels: more, if they are words.
SURVEY_ROWS, SURVEY_ROWS_OF_WORDS = 50, 20_000


class Encoder:
    """Turns River's examples into arrays. Features, words and labels are numbered as they first appear."""

    def __init__(self) -> None:
        self.places: dict[Hashable, int] = {}
        self.words: dict[int, dict[str, int]] = {}
        self.labels: dict[Hashable, int] = {}
        self.closed = False  # once the learners have been told of them, there can be no new ones
        self._types: dict[Hashable, set[type]] = {}  # of the values of each feature so far

    def batches(self, examples: Iterable[Example]) -> Iterator[Labelled]:
        labelled = (example for example in examples if example[1] is not None)
        while rows := list(islice(labelled, BATCH_ROWS)):
            points, labels = zip(*rows, strict=True)
            self._number(chain.from_iterable(points), self.places, "feature")
            columns = [self._column(key, [point.get(key) for point in points]) for key in self.places]
            self._number(labels, self.labels, "label")
            yield Labelled(np.column_stack(columns), np.array([self.labels[label] for label in labels]))

    def _number(self, items: Iterable[Any], numbers: dict[Any, int], what: str) -> None:
        for item in dict.fromkeys(items):
            if item is not None and item not in numbers:
                if self.closed:
                    raise RuleError(f"it gave a {what}, {item!r:.40}, that its first rows do not have")
                numbers[item] = len(numbers)
        if len(numbers) > MOST_VALUES:
            raise InputError(
                f"it passes the limit of {MOST_VALUES:,} with a new {what}; "
                "save the columns that you need in a file, for replay"
            )

    def _column(self, key: Hashable, values: list[Any]) -> Floats:
        place, types = self.places[key], self._types.setdefault(key, set())
        types |= set(map(type, values)) - {type(None)}
        if all(issubclass(one, int | float | np.number | np.bool_) for one in types):
            return np.array(values, np.float64)  # None becomes NaN
        if all(issubclass(one, str) for one in types):
            words = self.words.setdefault(place, {})
            self._number(values, words, f"value of {key}")
            return np.array([words.get(value) for value in values], np.float64)
        found = " and ".join(sorted(one.__name__ for one in types))
        raise InputError(
            f"its feature {key!r:.40} holds {found}, but must be all numbers or all words; "
            "save the columns that you need in a file, for replay"
        )


class Survey:
    """What a data set holds, from all of it; or what a generator does, from its first rows."""

    def __init__(self, dataset: Dataset) -> None:
        self.encoder = Encoder()
        self.kept: KeptBatches | None = None
        self.length: int | None = dataset.n_samples
        self.missing = 0
        if lacks_seed(dataset) or (inherits(dataset, "SyntheticDataset") and dataset.n_samples is None):
            self._sample(with_seeds(dataset, np.random.default_rng(0)))
        else:
            self._read_whole(dataset)
        self.encoder.closed = True
        labels = self.encoder.labels
        if len(labels) < 2:
            raise InputError(f"it has {counted(len(labels), 'label')}, and needs at least two")
        in_order = sorted(labels, key=lambda label: sort_key(str(label)))
        self.class_of_label = np.argsort([labels[label] for label in in_order])

    def _read_whole(self, dataset: Dataset) -> None:
        self.kept = KeptBatches(lambda: self.encoder.batches(copy.deepcopy(dataset)))
        self.length = present = 0
        for xs, ys in self.kept.first_pass(self.encoder.batches(copy.deepcopy(dataset))):
            self.length += len(ys)
            present += int(np.count_nonzero(~np.isnan(xs)))
        self.missing = self.length * len(self.encoder.places) - present

    def _sample(self, generator: Dataset) -> None:
        examples = iter(generator)
        list(self.encoder.batches(islice(examples, SURVEY_ROWS)))
        declared = range(max(generator.n_classes or 2, 2))
        numbered = all(label in declared for label in self.encoder.labels)
        if numbered:
            for label in declared:
                self.encoder.labels.setdefault(label, len(self.encoder.labels))
        if self.encoder.words or not numbered:
            list(self.encoder.batches(islice(examples, SURVEY_ROWS_OF_WORDS)))


_surveys: dict[Hashable, Survey] = {}


def survey_of(dataset: Dataset, file: Path | None) -> Survey:
    """One of River's own files is read once in a process. A user's code may change, so it is run again."""
    reader = next(cls for cls in type(dataset).__mro__ if {"__iter__", "_iter"} & vars(cls).keys())
    if file is None or not reader.__module__.startswith("river."):
        return Survey(dataset)
    stat = file.stat()
    key = reader, repr(vars(dataset)), file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if key not in _surveys:
        _surveys[key] = Survey(dataset)
    return _surveys[key]
