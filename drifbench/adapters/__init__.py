"""Plays other libraries' classifiers as those libraries play them: one file for each library.

Importing this package imports none of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from drifbench.adapters.estimator import Estimator, is_plain_estimator, learner
from drifbench.adapters.libraries import EXTRAS, fresh, import_hint, is_estimator, supplied, try_building
from drifbench.adapters.river_order import fixed_set_order
from drifbench.model.entropy import SeededEntropy, seeded_entropy

__all__ = [
    "EXTRAS",
    "Estimator",
    "fresh",
    "import_hint",
    "is_estimator",
    "is_plain_estimator",
    "learner",
    "repeatable",
    "supplied",
    "try_building",
]


@contextmanager
def repeatable(name: str) -> Iterator[SeededEntropy]:
    """A learner that is built and played within this depends on `name`, and not on the process."""
    with fixed_set_order(), seeded_entropy(name) as entropy:
        yield entropy
