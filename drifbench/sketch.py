"""The opening of a built-in adversary's stream, made afresh from a stored spec, for a picture of it."""

from functools import singledispatch
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from drifbench.concepts import ConceptClass, Halfspaces, Interval, Thresholds
from drifbench.errors import InputError, RuleError
from drifbench.model.seeds import stream_name
from drifbench.model.source import Source
from drifbench.model.stream import Stream
from drifbench.model.types import Bools, Floats, Ints
from drifbench.plan import catalog
from drifbench.plan.scenario import scenario
from drifbench.plan.spec import Spec, parse
from drifbench.plan.sweep import entries
from drifbench.protocols import PROTOCOLS
from drifbench.record import ScenarioRecord

MOST_NUMBERS = 2_000_000  # steps times dimensions
MOST_POINTS, MOST_CORNERS, MOST_COPIES = 1_500, 1_000, 8
PERIODS = 8
CROSSINGS = 4  # without a period, it lasts until the drift adds up to this


class Sketch(NamedTuple):
    axis: str  # what a place is
    discrete: bool  # whether places are the numbers of a few points
    steps: Ints
    places: Floats
    labels: Bools
    target_steps: Ints
    target: Floats  # a column for each boundary


class Projection(NamedTuple):
    """The points and the target of each step, on one axis."""

    axis: str
    places: Floats
    target: Floats  # a column for each boundary, if it has any on this axis
    shown: Bools | None = None  # the steps whose points belong in the picture, if not all
    discrete: bool = False
    wraps: bool = False  # whether the axis is a circle


@singledispatch
def project(concepts: ConceptClass, xs: Floats, targets: Floats) -> Projection:
    """To draw a concept class in its own way, register a function for it. By default a point is a number."""
    return Projection("point", xs[:, 0], targets[:, :0], discrete=True)


@project.register
def _(concepts: Halfspaces, xs: Floats, targets: Floats) -> Projection:
    def turns(vectors: Floats) -> Floats:
        return np.arctan2(vectors[:, 1], vectors[:, 0]) / (2 * np.pi)

    axis = "angle (turns)" if concepts.width == 2 else "angle (turns), in one plane"
    return Projection(axis, turns(xs) % 1, (turns(targets)[:, None] + [-0.25, 0.25]) % 1, wraps=True)


@project.register
def _(concepts: Interval, xs: Floats, targets: Floats) -> Projection:
    return Projection("position", xs[:, 0], targets)


@project.register
def _(concepts: Thresholds, xs: Floats, targets: Floats) -> Projection:
    """Zooms in on what moves, which in the paper's constructions is a tiny part of the space."""
    copies, positions, no_target = xs[:, 0], xs[:, 1], targets[:, :0]
    if np.ptp(positions) == 0:
        return Projection("point", copies, no_target, discrete=True)
    if not np.ptp(targets, axis=0).any():  # only the points move
        gaps = np.abs(positions - targets[0, copies.astype(np.int64)])
        return Projection("log₂ distance to the target", np.log2(gaps + 2.0**-60), no_target)
    if targets.max() < 0.2:
        near = positions <= 2.5 * targets.max()
        return Projection("position, for all thresholds", positions, targets[:, :MOST_COPIES], near)
    return Projection("position, for the first threshold", positions, targets[:, :1], copies == 0)


def sketch(record: ScenarioRecord) -> Sketch | None:
    """None for anything but a built-in adversary that names no code and no file."""
    try:
        if record.budget == "unknown" or (source := _built_in(record)) is None:
            return None
        xs, ys, targets = [], [], []
        for chunk in Stream(source, stream_name(record.seed_name, 0), _length(source, record.steps)):
            if chunk.targets is None or chunk.which is None:
                return None
            # Copies, since the next chunk may reuse the arrays.
            xs.append(chunk.xs.copy())
            ys.append(chunk.ys == 1)
            targets.append(chunk.targets[chunk.which])
    except (InputError, RuleError):  # a stored spec need not suit the release that is installed
        return None
    return _thinned(project(source.concepts, np.concatenate(xs), np.concatenate(targets)), np.concatenate(ys))


def _built_in(record: ScenarioRecord) -> Source | None:
    """Results may come from anyone, so nothing that they name may be imported or opened."""
    spec = parse(record.spec)
    if not (record.built_in and spec.what in catalog.built_in("adversary")):
        return None
    if not all(map(_harmless, spec.parameters.values())):
        return None
    (entry,) = entries(spec, "adversary", Path(), PROTOCOLS)
    return None if entry.files else scenario(entry, None).source


def _harmless(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_harmless, value))
    return value.isidentifier() if isinstance(value, str) else not isinstance(value, Spec | list)


def _length(source: Source, most: int) -> int:
    if source.period:
        steps: float = PERIODS * source.period
    else:
        steps = source.episode or CROSSINGS / (source.delta or source.gamma or 1e-3)
    return max(int(min(steps, most, MOST_NUMBERS / source.concepts.d)), 2)


def _thinned(projection: Projection, labels: Bools) -> Sketch:
    places = projection.places
    steps = np.arange(len(labels)) if projection.shown is None else np.flatnonzero(projection.shown)
    if projection.discrete:  # point by point, or the rare ones would vanish
        _, point, counts = np.unique(places[steps], return_inverse=True, return_counts=True)
        steps = steps[np.random.default_rng(0).random(len(steps)) < MOST_POINTS / len(counts) / counts[point]]
    steps = steps[:: len(steps) // MOST_POINTS + 1]
    corners = np.arange(0, len(labels), len(labels) // MOST_CORNERS + 1)
    target = projection.target[corners].astype(np.float64)
    if projection.wraps:  # no line across the picture where it goes round
        target[1:][np.abs(np.diff(target, axis=0)) > 0.5] = np.nan
    return Sketch(projection.axis, projection.discrete, steps, places[steps], labels[steps], corners, target)
