import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Interval
from numpy.random import Generator

from drifbench import Chunk, Count, Drift, Floats, Ints, Labels, Source, StreamRequest, kernel
from drifbench.concepts import Unknown

MOST_FEATURES = 100  # densities hold a power of that order, which must fit a float


class _Centroids(NamedTuple):
    """Each has a column in the tables, and a place in the lists."""

    centres: Floats
    centres_before: Floats
    velocities: Floats
    deviations: Floats
    weights: Floats
    labels: Ints


class Rbf(Source):
    """Random RBF: points scatter round labelled centroids that move, which is incremental drift.

    Each of the `centroids` has a centre in the unit cube of `features` dimensions, one of the `classes`, and
    a deviation and a weight that are uniform in [0, 1]; the seed draws them all. A point is a centre, chosen
    by weight, plus a normal length in the direction of a uniform draw from [−1, 1]ⁿ. After each step the
    first `drifting` centres (by default all) move by `speed` in straight lines, and turn at the walls.

    The Bayes rule takes the class with the most density. The drift is an unbiased estimate.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("rbf(speed=1e-3)", steps=2000)
        >>> bool(0.04 < stream["gamma"].mean() < 0.2)
        True

    Source: Bifet, Holmes, Pfahringer, Kirkby and Gavaldà (2009), as in MOA's RandomRBFGeneratorDrift.
    """

    drift_is_estimated = True

    def __init__(
        self,
        speed: Drift = 1e-4,
        features: Annotated[int, Interval(ge=1, le=MOST_FEATURES)] = 10,
        classes: Annotated[int, Interval(ge=2, le=1000)] = 5,
        centroids: Annotated[int, Interval(ge=2, le=10_000)] = 50,
        drifting: Count | None = None,
    ) -> None:
        self.speed, self.classes, self.centroids = speed, classes, centroids
        self.drifting = drifting or centroids
        if self.drifting > centroids:
            raise ValueError(f"drifting={drifting} is over centroids={centroids}; lower it, or leave it out")
        self.features = tuple(f"x{i}" for i in range(features))
        self.concepts = Unknown(features)

    def _draw_centroids(self, rng: Generator) -> _Centroids:
        centres, velocities = rng.random((2, len(self.features), self.centroids))
        velocities *= self.speed / np.linalg.norm(velocities, axis=0)
        velocities[:, self.drifting :] = 0
        deviations, weights = rng.random((2, self.centroids))
        labels = rng.integers(self.classes, size=self.centroids)
        return _Centroids(centres, centres.copy(), velocities, deviations, weights / weights.sum(), labels)

    def chunks(self, request: StreamRequest) -> Iterator[Chunk]:
        width, centroids = len(self.features), self._draw_centroids(request.quick_rng("centroids"))
        choice_rng, direction_rng, length_rng = map(request.quick_rng, ("choices", "directions", "lengths"))
        scratch, densities = np.empty((2, self.centroids)), np.empty((2, self.classes))
        for first, count in request.spans(width):
            chosen = choice_rng.choice(self.centroids, count, p=centroids.weights)
            lengths = length_rng.standard_normal(count) * centroids.deviations[chosen]
            xs = direction_rng.uniform(-1, 1, (count, width))
            xs *= (lengths / np.linalg.norm(xs, axis=1))[:, None]
            best, gamma, delta = np.empty(count, np.int16), np.empty(count), np.empty(count)
            _play(centroids, chosen, xs, best, gamma, delta, scratch, densities)
            ys = centroids.labels[chosen].astype(np.int16)
            yield Chunk(first, xs, ys, best=best, gamma=gamma, delta=delta)


@kernel
def _play(
    centroids: _Centroids,
    chosen: Ints,
    xs: Floats,
    best: Labels,
    gamma: Floats,
    delta: Floats,
    scratch: Floats,
    densities: Floats,
) -> None:
    """`xs` comes as offsets from the chosen centres, and leaves as points."""
    now, before = densities[0], densities[1]
    for t in range(len(xs)):
        x, scale = xs[t], 0.0
        for i in range(len(x)):
            scale = max(scale, abs(x[i]))
            x[i] += centroids.centres[i, chosen[t]]
        best[t] = _weigh_classes(centroids, centroids.centres, x, scale, scratch, now)
        delta[t] = best[t] != _weigh_classes(centroids, centroids.centres_before, x, scale, scratch, before)
        # The L1 distance is twice the mass by which this step's distribution exceeds the last one's.
        label = centroids.labels[chosen[t]]
        gamma[t] = 2 * max(0, 1 - before[label] / now[label])
        _move(centroids)


@kernel
def _weigh_classes(
    centroids: _Centroids, centres: Floats, x: Floats, scale: float, scratch: Floats, densities: Floats
) -> int:
    """Fills in each class's density at x, up to a factor that `scale` keeps near 1. Returns the densest.

    Directions favour the cube's corners, so this is no Gaussian: at the offset z it is proportional to
    exp(−‖z‖² / 2σ²) ‖z‖ / (σ max|zᵢ|ⁿ).
    """
    squares, largest = scratch[0], scratch[1]
    squares[:] = 0
    largest[:] = 0
    for i in range(len(x)):
        for c in range(len(squares)):
            offset = x[i] - centres[i, c]
            squares[c] += offset * offset
            largest[c] = max(largest[c], abs(offset))
    densities[:] = 0
    for c in range(len(squares)):
        deviation = centroids.deviations[c]
        along_ray = math.exp(-squares[c] / (2 * deviation**2)) / deviation
        spreading = math.sqrt(squares[c]) * (scale / largest[c]) ** len(x)
        densities[centroids.labels[c]] += centroids.weights[c] * along_ray * spreading
    densest = 0
    for label in range(len(densities)):
        if densities[label] > densities[densest]:
            densest = label
    return densest


@kernel
def _move(centroids: _Centroids) -> None:
    centres, velocities = centroids.centres, centroids.velocities
    for i in range(centres.shape[0]):
        for c in range(centres.shape[1]):
            centroids.centres_before[i, c] = centres[i, c]
            moved = centres[i, c] + velocities[i, c]
            centres[i, c] = min(max(moved, 0), 1)
            velocities[i, c] = velocities[i, c] if moved == centres[i, c] else -velocities[i, c]
