"""Saves a file, and reads it as `replay` does."""

from pathlib import Path

import numpy as np

from drifbench.plan.sweep import entries


def save(name, content):
    """`content` is text, bytes, or a function that writes the file."""
    if callable(content):
        content(name)
    else:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def replayed(content, options="target=label", name="data.csv"):
    save(name, content)
    (entry,) = entries(f"replay(path={name}, {options})", "adversary", Path())
    return entry.source()


def rows_of(source, *rng):
    """Its points, with words for nominal values and None for missing ones, and its labels."""
    xs, ys = map(np.concatenate, zip(*source.examples(*rng), strict=True))

    def shown(place, value):
        if np.isnan(value):
            return None
        return source.nominal[place][int(value)] if place in source.nominal else value

    return [[shown(*item) for item in enumerate(x)] for x in xs.tolist()], ys.tolist()


def played(*arguments, **keywords):
    return rows_of(replayed(*arguments, **keywords))
