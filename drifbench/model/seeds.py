"""Random generators that depend on a name and on nothing else."""

import random
from hashlib import shake_256
from typing import Any, Self

import numpy as np
from numpy.random import PCG64, SFC64, Generator
from numpy.random.bit_generator import ISpawnableSeedSequence

GENERATORS = (random.Random, Generator, np.random.RandomState)


class HashedSeeds(ISpawnableSeedSequence):
    """Seeds from a hash: NumPy's own SeedSequence would be a large part of a short trial."""

    def __init__(self, name: bytes) -> None:
        # Only the digest is kept, so a learner's generator does not lead back to the stream's name.
        self.digest, self.children = shake_256(name).digest(32), 0
        self.copied = False

    def __getstate__(self) -> dict[str, Any]:
        self.copied = True  # with its generator, and what a copy draws cannot be seen from here
        return vars(self)

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(shake_256(self.digest).digest(n_words * np.dtype(dtype).itemsize), dtype)

    def spawn(self, n_children: int) -> list[Self]:
        first, self.children = self.children, self.children + n_children
        return [type(self)(self.digest + b"%d" % child) for child in range(first, self.children)]

    def generator(self) -> Generator:
        return Generator(PCG64(self))  # type: ignore[arg-type]


def generator(name: str) -> Generator:
    return HashedSeeds(name.encode()).generator()


def quick_generator(name: str) -> Generator:
    """Draws twice as fast. The older streams keep `generator`, since their points must stay as they are."""
    return Generator(SFC64(HashedSeeds(name.encode())))  # type: ignore[arg-type]


def is_unused(rng: Generator) -> bool:
    """Whether one that `generator` made has not been drawn from or copied, and has spawned no others."""
    seeds = rng.bit_generator.seed_seq
    assert isinstance(seeds, HashedSeeds)
    if seeds.children or seeds.copied:
        return False
    return rng.bit_generator.state == seeds.generator().bit_generator.state


def stream_name(scenario: str, seed: int) -> str:
    """All of a stream's randomness comes from this."""
    return f"{scenario} seed {seed}"


def learner_name(stream: str, learner: str) -> str:
    """All of a learner's randomness in one trial comes from this."""
    return f"{stream} learner {learner}"
