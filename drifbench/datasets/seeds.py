"""Gives River's generators the trial's randomness, wherever the user has given no seed."""

import copy
import inspect
from typing import Any

from numpy.random import Generator

from drifbench.datasets import Dataset, is_dataset


def _settings(dataset: Dataset) -> dict[str, Any]:
    """River's generators keep each parameter under its own name."""
    parameters = inspect.signature(type(dataset)).parameters
    return {name: getattr(dataset, name) for name in parameters if hasattr(dataset, name)}


def _is_unset_seed(name: str, value: object) -> bool:
    return value is None and name.partition("_")[0] == "seed"


def lacks_seed(dataset: Dataset) -> bool:
    return any(
        lacks_seed(value) if is_dataset(value) else _is_unset_seed(name, value)
        for name, value in _settings(dataset).items()
    )


def with_seeds(dataset: Dataset, rng: Generator) -> Dataset:
    if not lacks_seed(dataset):
        return copy.deepcopy(dataset)  # some generators change as they are read
    settings = _settings(dataset)
    for name, value in settings.items():
        if is_dataset(value):
            settings[name] = with_seeds(value, rng)
        elif _is_unset_seed(name, value):
            settings[name] = int(rng.integers(2**31))
    return type(dataset)(**settings)
