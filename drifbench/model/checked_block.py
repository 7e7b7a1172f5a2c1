"""A block checked and put in one form, from which any run of its steps can be sampled and measured."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from drifbench.errors import RuleError
from drifbench.model.block import Block, Held, Ramp, as_rows, piece_at
from drifbench.model.concept import weighted_disagreement
from drifbench.model.drift import Moments, joint_drift, steady_drift
from drifbench.model.kernel import kernel
from drifbench.model.lines import Lines
from drifbench.model.source import Source
from drifbench.model.types import Bools, Floats, Ints, Labels


@cache
def _equal_mass(cells: int) -> Ramp:
    ramp = Ramp([0], np.full(cells, 1 / cells))
    ramp.even = True
    return ramp


class CheckedBlock:
    """Steps are numbered from the start of the block."""

    def __init__(self, block: Block, adversary: Source) -> None:
        if not isinstance(block, Block):
            raise RuleError(f"blocks() must yield Block objects, not {type(block).__name__}")
        self.concepts, self.agnostic = adversary.concepts, adversary.setting == "agnostic"
        self.cells = self.concepts.cells() if block.cells is None else block.cells
        lengths = set() if block.steps is None else {int(block.steps)}

        self.lines: Lines | None = None  # if set, it stands in for `targets`, whose one row is then unused
        if isinstance(block.target, Held):
            self.targets, self.times = block.target.rows, block.target.times
        elif isinstance(block.target, Lines):
            self._follow(block, block.target)
        else:
            self.targets = as_rows(block.target)
            self.times = _ONCE if np.ndim(block.target) < 2 else _EVERY_STEP
            if self.times is _EVERY_STEP:
                lengths.add(len(self.targets))
        if self.targets.shape[1] != self.concepts.parameters:
            raise RuleError(
                f"a target has {self.concepts.parameters} numbers, not {self.targets.shape[1]}; for a target "
                f"at each step, give an array of shape (steps, {self.concepts.parameters})"
            )

        if block.mass is None or isinstance(block.mass, Ramp):
            self.mass = block.mass or _equal_mass(len(self.cells))
        else:
            rows = as_rows(block.mass)
            self.mass = Ramp(np.arange(len(rows)), rows)
            lengths |= {len(rows)} - {1}
        self.proposal = None if block.proposal is None else Ramp([0], block.proposal)
        for ramp in (self.mass, self.proposal):
            if ramp and ramp.rows.shape[1] != len(self.cells):
                raise RuleError(f"there are {len(self.cells)} cells, but mass for {ramp.rows.shape[1]}")

        self.noisy = block.noise is not None
        self.noise = _NO_NOISE if block.noise is None else self._noise(block.noise, adversary)
        lengths |= {len(self.noise)} - {1}
        self.scored: Bools | None = None if block.scored is None else np.asarray(block.scored, np.bool_)
        if self.scored is not None and self.scored.ndim:
            lengths.add(len(self.scored))

        if len(lengths) != 1 or min(lengths) < 1:
            found = f"its arrays disagree: {sorted(lengths)}" if len(lengths) > 1 else "pass steps="
            raise RuleError(f"a block needs one number of steps, of at least 1; {found}")
        self.steps = lengths.pop()

    def _follow(self, block: Block, lines: Lines) -> None:
        """Keeps the lines if the concept class can follow them, and otherwise spells them out."""
        if block.steps is None or block.steps < 1:
            raise RuleError("a block with Lines needs a number of steps, of at least 1; pass steps=")
        is_uniform = block.cells is None and block.mass is None and not self.agnostic
        drift = self.concepts.drift_along(lines, int(block.steps)) if is_uniform else None
        self.times = _EVERY_STEP
        if drift is None:
            self.targets = lines[np.arange(block.steps)]
        else:
            self.lines, self.drift_along_lines, self.targets = lines, drift, np.empty((1, lines.width))

    def labels(self, which: Ints, xs: Floats) -> Bools:
        """Before any noise. `which` is from `target_rows`."""
        if self.lines:
            return self.concepts.label_along(self.lines, which, xs)
        return self.concepts.label(self.targets, which, xs)

    def _noise(self, given: ArrayLike, adversary: Source) -> Floats:
        noise = as_rows(given)
        if not (noise.min() >= 0 and noise.max() <= 0.5 and noise.shape[1] in (1, len(self.cells))):
            raise RuleError("noise is a probability of at most 0.5: one number, or one for each cell")
        if adversary.setting == "realizable" and noise.any():
            raise RuleError('an adversary with noise must state setting = "noisy" or "agnostic"')
        return noise

    def with_noise(self, best: Labels, first: int, chosen: Ints, uniform: Floats) -> Labels:
        """The labels of the steps from `first` on, which fell in these cells."""
        ys = np.empty_like(best)
        _flip(best, self.noise, first, chosen, uniform, ys)
        return ys

    def target_rows(self, steps: Ints) -> Ints:
        """The row of `targets` that holds at each of these steps, which are consecutive."""
        if self.times is _EVERY_STEP:
            return steps
        rows = np.empty(len(steps), np.int64)
        _held_rows(self.times, steps[0], rows)
        return rows

    def moment(self, step: int) -> Moments:
        """A copy of the state at one step."""
        steps = np.array([step])
        target = self.lines[steps] if self.lines else self.targets.take(self.target_rows(steps), axis=0)
        return self._moments(steps, target)

    def _moments(self, steps: Ints, targets: Floats) -> Moments:
        noise = self.noise.take(steps, axis=0, mode="clip") if self.agnostic else _NO_NOISE
        return Moments(targets, self._mass_rows(steps), noise)

    def _mass_rows(self, steps: Ints) -> Floats:
        return self.mass.rows if len(self.mass.rows) == 1 else self.mass.at(steps)

    def measure(self, steps: Ints, which: Ints, before: Moments | None, gamma: Floats) -> Floats:
        """δ on arrival at each step, given the state before the first. Completes `gamma` likewise."""
        delta, first = np.zeros(len(steps)), int(steps[0])
        if before is not None:
            now = self.moment(first)
            if self.agnostic:
                gamma[:1] = joint_drift(self.concepts, self.cells, before, now)
            else:
                if first == 0 and before.mass is not now.mass:
                    gamma[0] = np.abs(now.mass - before.mass).sum()
                delta[:1] = self._disagreement(before, now.target)
        if self.agnostic:
            noise = self.noise if len(self.noise) == 1 else self.noise[first:]
            steady_drift(self._mass_rows(steps), noise, gamma[1:])
        if self.lines:
            delta[1:] = self.drift_along_lines[first + 1 : first + len(steps)]
        if self.lines or which[0] == which[-1]:
            return delta

        # The steps that the target leaves, and the places of those at which it arrives.
        targets, left = self.targets[which[0] : which[-1] + 1], steps[:-1]
        moves: slice | Ints = slice(1, None)
        if self.times is not _EVERY_STEP:
            left = self.times[which[0] + 1 : which[-1] + 1] - 1
            moves = left + (1 - first)
        earlier = self._moments(left, targets[:-1])
        if self.agnostic:
            gamma[moves] = joint_drift(
                self.concepts, self.cells, earlier, self._moments(left + 1, targets[1:])
            )
        else:
            delta[moves] = self._disagreement(earlier, targets[1:])
        return delta

    def _disagreement(self, before: Moments, targets: Floats) -> Floats:
        if self.mass.even and before.mass is self.mass.rows:  # what a class assumes if it ignores the mass
            return self.concepts.disagreement(before.target, targets, self.cells, before.mass)
        return weighted_disagreement(self.concepts, before.target, targets, self.cells, before.mass)


@kernel
def _held_rows(times: Ints, first: int, rows: Ints) -> None:
    start, piece = 0, 0
    while start < len(rows):
        piece = piece_at(times, first + start, piece)
        end = len(rows) if piece + 1 == len(times) else min(times[piece + 1] - first, len(rows))
        for t in range(np.uint64(start), np.uint64(end)):
            rows[t] = piece
        start = end


@kernel
def _flip(best: Labels, noise: Floats, first: int, chosen: Ints, uniform: Floats, ys: Labels) -> None:
    by_step, by_cell = noise.shape[0] > 1, noise.shape[1] > 1
    for t in range(len(ys)):
        chance = noise[np.uint64((first + t) * by_step), np.uint64(chosen[t] * by_cell)]
        ys[t] = best[t] ^ (uniform[t] < chance)


_ONCE, _EVERY_STEP, _NO_NOISE = np.zeros(1, np.int64), np.empty(0, np.int64), np.zeros((1, 1))
