"""A source's whole stream as arrays, and a test of a share in it."""

from types import SimpleNamespace

import numpy as np

from drifbench.model.stream import Stream


def whole(source, steps, chunk_steps=None, seed=0):
    chunks = list(Stream(source, f"test {seed}", steps, chunk_steps))
    assert all(len(chunk.ys) <= (chunk_steps or steps) and chunk.scored is None for chunk in chunks)
    names = ("xs", "ys", "best", "gamma", "delta")
    return SimpleNamespace(**{name: np.concatenate([getattr(one, name) for one in chunks]) for name in names})


def assert_share(events, expected, rounding=0.0):
    """Within four standard errors."""
    assert abs(np.mean(events) - expected) <= 4 * np.sqrt(expected * (1 - expected) / len(events)) + rounding
