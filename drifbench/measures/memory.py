import gc
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from drifbench.model.concept import ConceptClass
from drifbench.model.learner import Task
from drifbench.model.measure import Ending, Measure

# Code, and what the learner was given, which would lead to the whole program.
_NOT_ITS_OWN = (
    *(type, ModuleType, FunctionType, BuiltinFunctionType, CodeType, Dispatcher),
    *(Task, ConceptClass, np.random.Generator, np.dtype, NoneType, bool),
)
_MOST_SHARED_KEYS = 30
_counted: dict[type, bool] = {}  # by type, since isinstance with abstract classes is slow


class Memory(Measure):
    """The learner's bytes at the end of the trial.

    The sizes of all the objects that the learner holds, each counted once.

    Memory that Python cannot see, as in native code, counts if the object's `__sizeof__` reports it.
    """

    better = "lower"

    def value(self, ending: Ending) -> float:
        total, seen, waiting = 0, set(), [ending.learner]
        while waiting:
            held = waiting.pop()
            kind = type(held)
            if kind not in _counted:
                _counted[kind] = not issubclass(kind, _NOT_ITS_OWN)
            if _counted[kind] and id(held) not in seen:
                seen.add(id(held))
                total += _size(held)
                waiting += _parts(held)
        return total


def _size(held: object) -> int:
    if type(held) is dict and len(held) <= _MOST_SHARED_KEYS:
        # An object's own dictionary shares its keys, so its size depends on the objects made before it.
        return sys.getsizeof(dict(held.items()))
    return sys.getsizeof(held)


def _parts(held: object) -> list[Any]:
    if not isinstance(held, np.ndarray):
        return gc.get_referents(held)
    if held.dtype.kind == "O":
        return [held.base, *held.flat]
    return [held.base]  # a view's bytes are those of its base
