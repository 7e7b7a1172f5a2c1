from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator

from drifbench import (
    Adversary,
    Block,
    Dimension,
    Drift,
    Floats,
    Ints,
    Noise,
    Ramp,
    Run,
    kernel,
    step_ranges,
    theory,
)
from drifbench.concepts import Interval, Segments, Thresholds

from ._motion import Walk, default_run  # noqa: TID251

BINS = 8


class RandomDrift(Adversary):
    """Thresholds wander at full speed, and the distribution may wander with them.

    Each threshold starts at random, moves at a constant speed and bounces off 0 and 1. At each step, with
    probability 1/`run`, it draws its direction afresh. `run` defaults to √(d/α); 1 is a random walk, and inf
    a steady sweep.

    With `gamma` = 0, points are uniform and the speed is δ. Otherwise each copy has 8 bins, with heights
    uniform in [½, 1½]; the mass moves linearly from one such histogram to the next as fast as γ allows, and
    the speed is δ over the largest density. `noise` flips each label with that probability.

    `d` defaults to 4. With `concepts=interval` it is 2, and the interval's two ends move so, at half the
    speed.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("random-drift(delta=1e-3, run=inf)", steps=100)
        >>> round(float(stream["delta"].max()), 9)
        0.001

    Source: Kuh, Petsche and Rivest (1991) for the walk; Bartlett and Helmbold (1998), Theorem 6, for the
    combined drift.
    """

    def __init__(
        self,
        d: Dimension | None = None,
        delta: Drift = 1e-4,
        gamma: Drift = 0.0,
        run: Run | None = None,
        noise: Noise = 0.0,
        concepts: Literal["thresholds", "interval"] = "thresholds",
    ) -> None:
        if concepts == "interval" and d not in (None, 2):
            raise ValueError(f"an interval has d = 2, not {d}; leave d out, or use concepts=thresholds")
        self.concepts = Interval() if concepts == "interval" else Thresholds(d or 4)
        self.delta, self.gamma, self.noise = delta, gamma, noise
        self.setting = "noisy" if noise else "realizable"
        self.run = run or default_run(self.concepts.d, theory.combined_drift(gamma, delta))

    def blocks(self, rng: Generator) -> Iterator[Block]:
        ends, copies = self.concepts.parameters, len(self.concepts.cells())
        walk, speed = Walk(rng, ends, self.run), self.delta * (copies / ends)
        if self.gamma:
            return self._under_moving_mass(walk, speed, copies, rng)
        return self._in_lines(walk, speed) if walk.suits_lines(speed) else self._step_by_step(walk, speed)

    def _step_by_step(self, walk: Walk, speed: float) -> Iterator[Block]:
        paths = (walk.take(np.full(len(steps), speed)) for steps in step_ranges(walk.width))
        # The first two are short, and a short trial pays more for a second block than for their steps.
        yield Block(np.concatenate((next(paths), next(paths))), noise=self.noise or None)
        for path in paths:
            yield Block(path, noise=self.noise or None)

    def _in_lines(self, walk: Walk, speed: float) -> Iterator[Block]:
        """The walk of `_step_by_step`, drawn in the same lots, but with many lots to a block."""
        lots = step_ranges(walk.width)
        for wanted in step_ranges():
            lengths, steps = [], 0
            while steps < len(wanted):
                lengths.append(len(next(lots)))
                steps += lengths[-1]
            yield Block(walk.lines(lengths, speed), steps=steps, noise=self.noise or None)

    def _under_moving_mass(self, walk: Walk, speed: float, copies: int, rng: Generator) -> Iterator[Block]:
        edges = np.arange(BINS + 1) / BINS
        cells = Segments(edges[:-1], edges[1:], copy=np.arange(copies)[:, None])
        for length, mass in _histograms(rng, len(cells), self.gamma):
            densities = np.empty(length)
            _largest_density(mass.times, mass.rows, densities)
            yield Block(walk.take(speed / densities), cells=cells, mass=mass, noise=self.noise or None)


def _histograms(rng: Generator, bins: int, gamma: float) -> Iterator[tuple[int, Ramp]]:
    """The length of each block, and the part of an endless ramp between histograms that covers it."""
    times, rows = np.zeros(0, np.int64), np.empty((0, bins))
    for steps in step_ranges(bins // BINS):
        while len(times) == 0 or times[-1] < len(steps):
            heights = 0.5 + rng.random((2 + int(3 * gamma * len(steps)), bins))
            rows = np.concatenate((rows, heights / heights.sum(axis=1, keepdims=True)))
            lengths = np.ceil(np.abs(np.diff(rows, axis=0)).sum(axis=1) / gamma).astype(np.int64)
            times = np.concatenate((times[:1] if len(times) else [0], lengths)).cumsum()
        yield len(steps), Ramp(times, rows)
        current = times.searchsorted(len(steps), side="right") - 1
        times, rows = times[current:] - len(steps), rows[current:]


@kernel
def _largest_density(times: Ints, rows: Floats, densities: Floats) -> None:
    densities[:] = 0
    for piece in range(len(times) - 1):
        first = max(times[piece], 0)
        part = densities[first : times[piece + 1]]
        surely = 0.0  # a mass that some cell keeps throughout, so that most others need no look
        for cell in range(rows.shape[1]):
            surely = max(surely, min(rows[piece, cell], rows[piece + 1, cell]))
        for cell in range(rows.shape[1]):
            if max(rows[piece, cell], rows[piece + 1, cell]) < surely:
                continue
            start = rows[piece, cell] * rows.shape[1]
            slope = (rows[piece + 1, cell] * rows.shape[1] - start) / (times[piece + 1] - times[piece])
            for t in range(len(part)):
                part[t] = max(part[t], start + slope * (t + first - times[piece]))
