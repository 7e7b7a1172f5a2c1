import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Adversary, Block, Bools, Dimension, Drift, Floats, Noise, Run, kernel, step_ranges
from drifbench.concepts import Halfspaces, dot, normalise

from ._motion import default_run, events  # noqa: TID251


class RotatingHalfspace(Adversary):
    """A plane through the origin turns at full speed.

    Points are uniform on the sphere in d dimensions, and the label is their side of the plane. Its normal
    starts at random and turns by πδ a step along a great circle. At each step, with probability 1/`run`, it
    draws its direction afresh. `run` defaults to √(d/δ); 1 is a random walk, and inf a steady turn. `noise`
    flips each label with that probability.

    Exact ERM is not feasible on halfspaces, so the learners that need it are not applicable here.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("rotating-halfspace(d=3, delta=1e-3)", steps=100)
        >>> round(float(stream["delta"].max()), 9)
        0.001

    Source: for d = 2 and run=inf, the circle of Kuh, Petsche and Rivest (1991).
    """

    def __init__(
        self,
        d: Dimension = 4,
        delta: Drift = 1e-4,
        run: Run | None = None,
        noise: Noise = 0.0,
    ) -> None:
        if d < 2:
            raise ValueError("a plane can turn only in two or more dimensions; raise d")
        self.concepts, self.delta, self.noise = Halfspaces(d), delta, noise
        self.setting = "noisy" if noise else "realizable"
        self.run = run or default_run(d, delta)

    def blocks(self, rng: Generator) -> Iterator[Block]:
        d = self.concepts.d
        normal, heading = rng.standard_normal((2, d))
        for steps in step_ranges(d):
            redraw, normals = events(rng, len(steps), 1 / self.run), np.empty((len(steps), d))
            headings = rng.standard_normal((np.count_nonzero(redraw), d))
            _turn(normal, heading, math.pi * self.delta, redraw, headings, normals)
            yield Block(normals, noise=self.noise or None)


@kernel
def _square_up(normal: Floats, heading: Floats) -> None:
    """Makes the two perpendicular and of length 1."""
    normalise(normal)
    for _ in range(2):  # once leaves too much rounding if they happen to be nearly parallel
        along = dot(normal, heading)
        for i in range(len(normal)):
            heading[i] -= along * normal[i]
    normalise(heading)


@kernel
def _turn(
    normal: Floats, heading: Floats, angle: float, redraw: Bools, headings: Floats, normals: Floats
) -> None:
    """Fills `normals`, turning from `normal` towards `heading`, and leaves those two where it ends."""
    step = complex(math.cos(angle), math.sin(angle))
    turned, used = 1 + 0j, 0  # the cosine and sine of the turn since the last heading, and the headings used
    _square_up(normal, heading)  # in every block, so that rounding cannot build up
    for t in range(len(normals)):
        for i in range(len(normal)):
            normals[t, i] = turned.real * normal[i] + turned.imag * heading[i]
        if redraw[t]:
            for i in range(len(normal)):
                normal[i], heading[i] = normals[t, i], headings[used, i]
            _square_up(normal, heading)
            turned, used = 1 + 0j, used + 1
        turned *= step
    for i in range(len(normal)):
        moved = turned * complex(normal[i], -heading[i])
        normal[i], heading[i] = moved.real, -moved.imag
