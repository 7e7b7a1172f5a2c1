"""Makes code that seeds nothing repeatable, by standing in for the operating system's entropy.

Filling in a model's `seed` would not do: every member of an ensemble would inherit the same one, and inner
generators would be missed. So each generator still asks for a seed of its own, and only the answer changes.

This is the one place that patches `random` and NumPy. It relies on one undocumented name,
`numpy.random.bit_generator.randbits` (as of NumPy 2.4), without which its tests fail. `secrets`,
`uuid`, `tempfile` and `os.urandom` keep the real entropy.
"""

import random
import sys
from functools import partial
from hashlib import blake2b
from types import FrameType
from typing import Any, Self

import numpy as np
from numpy.random import MT19937

from drifbench.model.kernel import kernel

_seed_python = random.Random.seed
_numpy: Any = np.random  # its type stubs leave out what is needed here
_USES = ("random", "getrandbits", "getstate")  # every draw and every copy goes through one of these
_SPARE_TWISTERS: list[MT19937] = []  # making one costs more than a short trial


class SeededEntropy:
    """The context that `seeded_entropy` returns. It may be nested."""

    def __init__(self, name: str, compiled: bool) -> None:
        self._name, self._compiled = name, compiled
        self._seeds_given: dict[str, int] = {}
        self._python_drew = False
        self._numpy_seeds = 0
        self._globals_drew = False

    @property
    def drawn(self) -> bool:
        """After the context, whether another name could have given another result.

        A Python generator counts once it is used. NumPy's cannot be watched, so an unseeded one counts once
        it is made.
        """
        return self._python_drew or self._globals_drew or self._numpy_seeds > 0

    def __enter__(self) -> Self:
        global_seed = self._next_seed("the global generators") % 2**32
        self._globals = _GlobalGenerators(global_seed)
        self._compiled_globals = _CompiledGenerators(global_seed) if self._compiled else None
        self._replaced = random.Random.seed, random.seed, _numpy.bit_generator.randbits

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            self._seed(generator, a, version)

        _install(seed, partial(self._seed, _GLOBAL_PYTHON), self._numpy_seed)
        return self

    def __exit__(self, *error: object) -> None:
        _install(*self._replaced)
        self._globals_drew = self._globals.restore()
        if self._compiled_globals:
            self._globals_drew |= self._compiled_globals.restore()

    def _next_seed(self, asker: str) -> int:
        """Each function has its own series, so that a library's first import in a process shifts no other."""
        count = self._seeds_given[asker] = self._seeds_given.get(asker, 0) + 1
        return int.from_bytes(blake2b(f"{self._name} {asker} {count}".encode(), digest_size=16).digest())

    def _seed(self, generator: random.Random, a: Any = None, version: int = 2) -> None:
        _unwatch(generator)
        if a is None and (caller := _caller()).f_globals.get("__name__") != "tempfile":
            a = self._next_seed(caller.f_code.co_qualname)
            if not self._python_drew and generator is not _GLOBAL_PYTHON:
                self._watch(generator)
        _seed_python(generator, a, version)

    def _watch(self, generator: random.Random) -> None:
        """Shadows the generator's methods until its first use, after which it runs at full speed."""

        def use(method: str, *arguments: Any) -> Any:
            self._python_drew = True
            _unwatch(generator)
            return getattr(generator, method)(*arguments)

        def overwrite(state: Any) -> None:  # as a copy of another generator is
            _unwatch(generator)
            generator.setstate(state)

        vars(generator).update({method: partial(use, method) for method in _USES}, setstate=overwrite)

    def _numpy_seed(self, bits: int) -> int:
        caller = _caller()
        seed = self._next_seed(caller.f_code.co_qualname) % (1 << bits)
        if caller.f_globals.get("__name__") == "numpy.random._pickle":  # a copy, about to be overwritten
            return seed
        return _NumpySeed(seed).given(self, caller)


def seeded_entropy(name: str, compiled: bool = True) -> SeededEntropy:
    """A context in which the global generators, and any made without a seed, depend on `name` alone.

    Without `compiled`, it leaves out numba's, and so need not load any machine code.
    """
    return SeededEntropy(name, compiled)


class _NumpySeed(int):
    """A seed that counts as drawn unless the call that asked for it drops it, as `RandomState(42)` does."""

    def given(self, entropy: SeededEntropy, caller: FrameType) -> Self:
        self.entropy, self.call = entropy, (id(caller), caller.f_lasti)
        entropy._numpy_seeds += 1
        return self

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)

    def __del__(self) -> None:
        caller = sys._getframe().f_back
        if caller is not None and (id(caller), caller.f_lasti) == self.call:
            self.entropy._numpy_seeds -= 1


class _GlobalGenerators:
    """Seeds the global generators of Python and NumPy, until `restore`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.python_state, self.numpy_source = random.getstate(), _numpy.get_bit_generator()
        self.twister = _SPARE_TWISTERS.pop() if _SPARE_TWISTERS else MT19937(0)
        _numpy.set_bit_generator(self.twister)
        self._rewind()

    def _rewind(self) -> None:
        _seed_python(_GLOBAL_PYTHON, self.seed)
        np.random.seed(self.seed ^ 1)

    def restore(self) -> bool:
        """Puts back what was there. Returns whether any was used, which shows in its next number."""
        found = random.random(), np.random.random()
        self._rewind()
        unused = random.random(), np.random.random()
        random.setstate(self.python_state)
        _numpy.set_bit_generator(self.numpy_source)
        _SPARE_TWISTERS.append(self.twister)
        return found != unused


class _CompiledGenerators:
    """The same for numba's. Their state cannot be saved, so afterwards they go on from a new seed."""

    innermost: "_CompiledGenerators | None" = None

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.outer, _CompiledGenerators.innermost = _CompiledGenerators.innermost, self
        self.seed_afterwards = _reseed_numba(seed)
        if self.outer and self.seed_afterwards == _unused_numba(self.outer.seed, seed):
            self.seed_afterwards = self.outer.seed  # so that they still look unused

    def restore(self) -> bool:
        _CompiledGenerators.innermost = self.outer
        found = _reseed_numba(self.seed)
        return found != _reseed_numba(self.seed_afterwards)


@kernel
def _reseed_numba(seed: int) -> int:
    """Seeds the two generators of compiled code. Returns the number that they would have given next."""
    following = np.random.randint(0, 2**32) ^ random.getrandbits(32)
    np.random.seed(seed ^ 2)
    random.seed(seed ^ 3)
    return int(following)


def _unused_numba(seed: int, then: int) -> int:
    """The first number that numba gives after `seed`. It is left seeded with `then`."""
    _reseed_numba(seed)
    return _reseed_numba(then)


_GLOBAL_PYTHON: random.Random = random.random.__self__  # type: ignore[attr-defined]


def _install(seed_method: Any, seed_function: Any, numpy_entropy: Any) -> None:
    random.Random.seed = seed_method  # type: ignore[method-assign]
    random.seed = seed_function
    _numpy.bit_generator.randbits = numpy_entropy


def _unwatch(generator: random.Random) -> None:
    for method in (*_USES, "setstate"):
        vars(generator).pop(method, None)


def _caller() -> FrameType:
    """The code that is making a generator."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "random"):
        frame = frame.f_back
    return frame
