"""Inside a trial, whatever is left unseeded is repeatable, and yet each generator has a seed of its own."""

import copy
import random
import secrets
import tempfile
import uuid

import numba
import numpy as np
import pytest

from drifbench.model.entropy import seeded_entropy


@numba.njit
def compiled_draw():
    return np.random.random()


def reseeded():
    random.seed()
    return random.random()


UNSEEDED = {
    "global": random.random,
    "global, seeded from the system": reseeded,
    "numpy's global": np.random.normal,
    "numba's global": compiled_draw,
    "Random": lambda: random.Random().gauss(),
    "Random's bits": lambda: random.Random(None).randrange(10**12),
    "a copy": lambda: copy.deepcopy(random.Random()).random(),
    "default_rng": lambda: np.random.default_rng().random(),
    "RandomState": lambda: np.random.RandomState().rand(),
    "a copy of numpy's": lambda: copy.deepcopy(np.random.default_rng()).random(),
}
SEEDED = {
    "nothing": lambda: 0,
    "never used": lambda: random.Random() and 0,
    "Random": lambda: copy.deepcopy(random.Random(5)).random(),
    "default_rng": lambda: copy.deepcopy(np.random.default_rng(5)).random(),
    "RandomState": lambda: copy.deepcopy(np.random.RandomState(5)).rand(),
}


def draws(name, draw):
    with seeded_entropy(name) as entropy:
        numbers = [draw() for _ in range(3)]
    return numbers, entropy.drawn


@pytest.mark.parametrize("draw", UNSEEDED.values(), ids=UNSEEDED)
def test_what_is_unseeded_depends_on_the_name_alone(draw):
    numbers, drawn = draws("a", draw)
    assert drawn
    assert draws("a", draw)[0] == numbers
    assert len({*numbers, *draws("b", draw)[0]}) == 6


@pytest.mark.parametrize("draw", SEEDED.values(), ids=SEEDED)
def test_what_is_seeded_is_as_outside_and_is_not_drawn(draw):
    assert draws("a", draw) == ([draw()] * 3, False)


def test_a_generator_that_is_made_once_in_a_process_shifts_no_other():
    with seeded_entropy("a"):
        random.Random(), np.random.default_rng()
        numbers = [UNSEEDED["Random"]() for _ in range(3)]
    assert numbers == draws("a", UNSEEDED["Random"])[0]


def test_everything_is_restored_even_after_an_error_in_a_nested_context():
    random.seed(1), np.random.seed(1)
    with seeded_entropy("outer") as outer, pytest.raises(ZeroDivisionError), seeded_entropy("inner"):
        random.random() / np.random.randint(1)
    assert not outer.drawn
    assert (random.random(), np.random.rand()) == (random.Random(1).random(), np.random.RandomState(1).rand())
    assert random.Random.seed.__module__ == random.seed.__module__ == "random"
    assert type(np.random.SeedSequence().entropy) is int


@pytest.mark.parametrize(
    "draw", [secrets.token_hex, uuid.uuid4, lambda: next(tempfile._RandomNameSequence())]
)
def test_secrets_and_names_keep_the_real_entropy(draw):
    first, drawn = draws("a", draw)
    assert not drawn
    assert not set(first) & set(draws("a", draw)[0])
