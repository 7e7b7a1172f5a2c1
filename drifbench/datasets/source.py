"""One of River's data sets or generators, as a recording."""

import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from drifbench.concepts import Unknown
from drifbench.datasets import Dataset, fetch
from drifbench.datasets.seeds import lacks_seed, with_seeds
from drifbench.datasets.survey import survey_of
from drifbench.errors import counted
from drifbench.model.feature_names import NumberedFeature
from drifbench.model.recording import Recording
from drifbench.model.source import Source
from drifbench.model.types import Floats, Ints


class RiverData(Recording):
    """Plays one of River's data sets or generators, with its names for the features.

    A feature whose values are text is nominal, and a Boolean one is 0 or 1. Classes are numbered in rising or
    alphabetical order. Each seed that is None, in nested generators too, comes from the trial.

    Args:
        path: where its file is on this machine, if the driver has fetched it.
    """

    length: int | None  # type: ignore[assignment]

    def __init__(self, dataset: Dataset, path: Path | None = None) -> None:
        self._dataset = dataset if path is None else _moved(dataset, path)
        self._survey = survey_of(self._dataset, fetch(self._dataset))
        self.seeded = lacks_seed(dataset)
        encoder = self._survey.encoder
        self.features = tuple(
            NumberedFeature(key) if isinstance(key, int) else str(key) for key in encoder.places
        )
        self.nominal = {place: tuple(words) for place, words in encoder.words.items()}
        self.concepts = Unknown(len(self.features))
        self.classes = len(encoder.labels)
        self.length = self._survey.length

    def check_attributes(self) -> None:
        Source.check_attributes(self)  # unlike other recordings, a generator need have no length

    def examples(self, rng: Generator) -> Iterator[tuple[Floats, Ints]]:
        survey = self._survey
        batches = survey.kept or survey.encoder.batches(with_seeds(self._dataset, rng))
        for xs, ys in batches:
            absent = len(self.features) - xs.shape[1]  # features that first appear in later rows
            yield np.pad(xs, ((0, 0), (0, absent)), constant_values=np.nan), survey.class_of_label[ys]

    def summary(self) -> str:
        rows = "a generator" if self.length is None else counted(self.length, "row")
        missing = f"{counted(self._survey.missing, 'missing value')}, " if self._survey.kept else ""
        numeric = len(self.features) - len(self.nominal)
        return (
            f"{type(self._dataset).__name__}: {rows}, {numeric:,} numeric and {len(self.nominal):,} nominal "
            f"features, {missing}{self.classes:,} classes"
        )


def _moved(dataset: Dataset, path: Path) -> Dataset:
    """River's `path` is a property that cannot be set, so a subclass overrides it."""
    moved = copy.copy(dataset)
    moved.__class__ = type(type(dataset).__name__, (type(dataset),), {"path": path})
    return moved
