"""Measures the drift of the joint distribution of point and label, which is the agnostic γ."""

from typing import NamedTuple

import numpy as np

from drifbench.model.cells import Cells
from drifbench.model.concept import ConceptClass, weighted_disagreement
from drifbench.model.kernel import kernel
from drifbench.model.types import Floats


class Moments(NamedTuple):
    """The state of the world at some steps: a row for each, or for mass and noise one for all.

    Noise has a column for each cell, or one for all.
    """

    target: Floats
    mass: Floats
    noise: Floats


def joint_drift(concepts: ConceptClass, cells: Cells, before: Moments, after: Moments) -> Floats:
    """The L1 distance between joint distributions of point and label, which is the agnostic γ."""
    alike, extra = np.empty(len(after.target)), np.empty((len(after.target), len(cells)))
    _joint(before.mass, before.noise, after.mass, after.noise, alike, extra)
    return alike + weighted_disagreement(concepts, before.target, after.target, cells, extra)


@kernel
def _apart(mass: float, noise: float, next_mass: float, next_noise: float) -> float:
    """A cell's part of the joint distance, where the two targets agree."""
    flipped = mass * noise - next_mass * next_noise
    return abs(flipped) + abs(mass - next_mass - flipped)


@kernel
def _joint(
    mass: Floats, noise: Floats, next_mass: Floats, next_noise: Floats, alike: Floats, extra: Floats
) -> None:
    # `alike` is the distance if the targets agreed everywhere, and `extra` what a cell adds where they don't.
    for t in range(len(alike)):
        i, j, alike[t] = min(t, len(mass) - 1), min(t, len(noise) - 1), 0.0
        for cell in range(mass.shape[1]):
            old = mass[i, cell], noise[j, min(cell, noise.shape[1] - 1)]
            chance = next_noise[j, min(cell, next_noise.shape[1] - 1)]
            same = _apart(*old, next_mass[i, cell], chance)
            extra[t, cell] = _apart(*old, next_mass[i, cell], 1 - chance) - same
            alike[t] += same


@kernel
def steady_drift(mass: Floats, noise: Floats, gamma: Floats) -> None:
    """Fills in the joint distance from each row of mass and noise to the next, while the target stays."""
    gamma[:] = 0
    moves, fades = np.uint64(len(mass) > 1), np.uint64(len(noise) > 1)
    for cell in range(mass.shape[1]):
        own = min(cell, noise.shape[1] - 1)
        for t in range(np.uint64(len(gamma))):
            i, j = t * moves, t * fades
            gamma[t] += _apart(mass[i, cell], noise[j, own], mass[i + moves, cell], noise[j + fades, own])
