"""River's data sets and generators, as sources. `source.RiverData` plays one.

This file imports neither River nor Arrow, since every run asks it whether a name is a data set.
"""

from pathlib import Path
from typing import Any

from drifbench.errors import InputError

Dataset = Any  # of River, which may not be installed

_CLASSIFICATION = ("Binary classification", "Multi-class classification")


def is_dataset(value: object) -> bool:
    """Whether it is one of River's data sets or generators, or the class of one."""
    return inherits(value, "Dataset")


def inherits(value: object, name: str) -> bool:
    ancestors = (value if isinstance(value, type) else type(value)).__mro__
    return any(cls.__name__ == name and cls.__module__ == "river.datasets.base" for cls in ancestors)


def fetch(dataset: Dataset) -> Path | None:
    """Downloads the data set, if River must and has not yet. Returns its file, if it is one file."""
    if dataset.task not in _CLASSIFICATION:
        raise InputError(
            f"its task is {dataset.task.lower()}; only classification with one target can be played"
        )
    if dataset.sparse:
        raise InputError("its features are sparse, and only dense ones can be played")
    if inherits(dataset, "RemoteDataset") and not dataset.is_downloaded:
        try:
            dataset.download()
        except OSError as error:
            raise InputError(
                f"River could not download {dataset.url}: {error}. "
                f"Try again, or put the file at {dataset.path}"
            ) from None
        if not dataset.is_downloaded:
            raise InputError(
                f"River's download, {dataset.path}, has the wrong size; delete it, and try again"
            )
    return dataset.path if inherits(dataset, "FileDataset") and dataset.path.is_file() else None
