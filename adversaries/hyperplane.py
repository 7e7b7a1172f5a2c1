from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Interval

from drifbench import Chunk, Count, Dimension, Drift, Floats, Labels, Noise, Source, StreamRequest, kernel
from drifbench.concepts import Unknown


class Hyperplane(Source):
    """The rotating hyperplane: the weights of a linear rule wander, which is incremental drift.

    Points are uniform in the unit cube of `features` dimensions, and class 1 is w·(x − ½) ≥ 0. Weights start
    uniform in [0, 1]. After each step the first `drifting` of them (by default all) move by `speed`, upward
    at first, and each then turns round with probability `reversal`. `noise` flips each label with that
    probability. The weights wander without bound, so the drift slowly decays. It is an unbiased estimate.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("hyperplane(speed=1e-3)", steps=2000)
        >>> bool(3e-4 < stream["delta"].mean() < 9e-4)
        True

    Source: Hulten, Spencer and Domingos (2001), in the form of MOA's HyperplaneGenerator.
    """

    drift_is_estimated = True

    def __init__(
        self,
        speed: Drift = 1e-3,
        noise: Noise = 0.05,
        features: Dimension = 10,
        drifting: Count | None = None,
        reversal: Annotated[float, Interval(ge=0, le=1)] = 0.1,
    ) -> None:
        self.speed, self.noise, self.reversal, self.drifting = speed, noise, reversal, drifting or features
        if self.drifting > features:
            raise ValueError(f"drifting={drifting} is over features={features}; lower it, or leave it out")
        self.features = tuple(f"x{i}" for i in range(features))
        self.concepts = Unknown(features)

    def chunks(self, request: StreamRequest) -> Iterator[Chunk]:
        width = len(self.features)
        point_rng, noise_rng, turn_rng = map(request.quick_rng, ("points", "noise", "turns"))
        weights, velocity = request.quick_rng("weights").random(width), np.zeros(width)
        velocity[: self.drifting] = self.speed
        before = weights.copy()
        for first, count in request.spans(width):
            xs, turns = point_rng.random((count, width)), turn_rng.random((count, self.drifting))
            best, delta = np.empty(count, np.int16), np.empty(count)
            _play(xs, turns, self.reversal, before, weights, velocity, best, delta)
            ys = best ^ (noise_rng.random(count) < self.noise)
            yield Chunk(first, xs, ys, best=best, gamma=2 * (1 - 2 * self.noise) * delta, delta=delta)


@kernel
def _play(
    xs: Floats,
    turns: Floats,
    reversal: float,
    before: Floats,
    weights: Floats,
    velocity: Floats,
    best: Labels,
    delta: Floats,
) -> None:
    for t in range(len(xs)):
        margin, margin_before, axis, largest = 0.0, 0.0, 0, 0.0
        for i in range(len(weights)):
            margin += weights[i] * (xs[t, i] - 0.5)
            margin_before += before[i] * (xs[t, i] - 0.5)
            if abs(weights[i]) > largest:
                axis, largest = i, abs(weights[i])
        best[t] = margin >= 0

        # On the line through the point along any axis, the rules differ between their two crossings. That
        # length has the mean δ, and varies least along the axis of the largest weight.
        crossing = min(max(xs[t, axis] - margin / weights[axis], 0), 1)
        crossing_before = min(max(xs[t, axis] - margin_before / before[axis], 0), 1)
        between = abs(crossing - crossing_before)
        delta[t] = between if (weights[axis] < 0) == (before[axis] < 0) else 1 - between

        for i in range(turns.shape[1]):
            before[i] = weights[i]
            weights[i] += velocity[i]
            velocity[i] *= 1 - 2 * (turns[t, i] < reversal)
