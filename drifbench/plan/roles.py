"""What may play as a learner, and what as an adversary."""

import inspect

from drifbench import adapters
from drifbench.datasets import is_dataset
from drifbench.errors import InputError
from drifbench.model.learner import Learner, Reference
from drifbench.model.source import Source
from drifbench.plan.catalog import Kind

BASES: dict[Kind, type] = {"learner": Learner, "adversary": Source}
_METHODS: dict[Kind, tuple[str, ...]] = {"learner": ("predict", "learn"), "adversary": ("blocks",)}
_NEEDS: dict[Kind, str] = {
    "learner": "a classifier with predict and learn, predict_one and learn_one, or predict and partial_fit",
    "adversary": "a subclass of drifbench.Adversary or drifbench.Recording, or one of River's data sets",
}


def is_ours(value: object, kind: Kind) -> bool:
    """Whether it is a class in our style, which need not inherit from ours."""
    if not isinstance(value, type):
        return False
    return issubclass(value, BASES[kind]) or all(hasattr(value, method) for method in _METHODS[kind])


def plays(value: object, kind: Kind) -> bool:
    return is_ours(value, kind) or (adapters.is_estimator(value) if kind == "learner" else is_dataset(value))


def require(name: str, value: object, kind: Kind) -> None:
    if not plays(value, kind):
        raise InputError(f"{name} is no {kind}: it needs to be {_NEEDS[kind]}.")
    if isinstance(value, type) and inspect.isabstract(value) and not issubclass(value, Reference):
        missing = " and ".join(sorted(vars(value)["__abstractmethods__"]))
        raise InputError(f"{name} is incomplete: define {missing}.")
