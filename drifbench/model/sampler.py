"""Turns an adversary's blocks into chunks of labelled, weighted points with their measured drift."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.random import Generator

from drifbench.errors import RuleError
from drifbench.model.block import Block, block_steps
from drifbench.model.checked_block import CheckedBlock
from drifbench.model.drift import Moments
from drifbench.model.labels import as_labels
from drifbench.model.source import Chunk, Source, StreamRequest
from drifbench.model.types import Bools, Floats, Ints

WARM_UP = 10  # the first of so many equal parts of a trial is not scored


class Sampler:
    """Samples one stream, once."""

    def __init__(self, adversary: Source, request: StreamRequest) -> None:
        self.adversary, self.request = adversary, request
        self.warm_up = 0 if adversary.episode else request.steps // WARM_UP
        self.cell_rng, self.point_rng = request.rng("cells"), request.rng("points")
        self.done = 0
        self.before: Moments | None = None  # the state at the last step, unless an episode has just ended

    @cached_property
    def noise_rng(self) -> Generator:
        return self.request.rng("noise")

    def chunks(self, blocks: Iterator[Block]) -> Iterator[Chunk]:
        if not hasattr(blocks, "__iter__"):
            raise RuleError("blocks() must yield its blocks, in a loop without end, rather than return one")
        episode, wanted, cells = self.adversary.episode, self.request.steps, None
        for given in blocks:
            block = CheckedBlock(given, self.adversary)
            if episode and self.done % episode == 0:
                self.before = None
            elif self.before is not None and block.cells is not cells and block.cells != cells:
                raise RuleError(
                    f"the cells changed at step {self.done}; keep them and move their mass instead"
                )
            cells = block.cells
            length, size = min(block.steps, wanted - self.done), self._chunk_steps(block)
            for first in range(0, length, size):
                steps = np.arange(first, min(first + size, length))
                yield self._chunk(block, steps)
                self.done += len(steps)
                if self.done == wanted:
                    return
                self.before = block.moment(first + len(steps) - 1)
        raise RuleError(
            f"the adversary's blocks ended after {self.done} of {wanted} steps; yield them for ever"
        )

    def _chunk_steps(self, block: CheckedBlock) -> int:
        size = self.request.chunk_steps or 2 * block_steps(block.concepts.width)
        mass_moves = len(block.mass.rows) > 1
        if mass_moves and (block.agnostic or len(block.targets) > block.steps // 8):
            size = min(size, block_steps(len(block.cells)))  # measuring will spell out the mass of each step
        return size

    def _chunk(self, block: CheckedBlock, steps: Ints) -> Chunk:
        """`steps` are numbered from the start of the block."""
        first, count = int(steps[0]), len(steps)
        scored = self._scored(block, first, count)
        uniform = self.cell_rng.random(count) if len(block.cells) > 1 else np.zeros(count)
        chosen, gamma = block.mass.choose(first, uniform)
        weight = _propose(block, first, scored, uniform, chosen)

        which = block.target_rows(steps)
        xs = block.cells.draw(chosen, block.concepts.width, self.point_rng)
        ys = best = as_labels(block.labels(which, xs), count, 2, "label")
        if block.noisy:
            ys = block.with_noise(best, first, chosen, self.noise_rng.random(count))
        delta = block.measure(steps, which, self.before, gamma)
        return Chunk(
            self.done, xs, ys, best, scored, weight, gamma, delta, block.lines or block.targets, which
        )

    def _scored(self, block: CheckedBlock, first: int, count: int) -> Bools:
        scored = np.empty(count, np.bool_)
        if block.scored is None:
            scored.fill(True)
        else:
            scored[:] = block.scored[first : first + count] if block.scored.ndim else block.scored
        if self.done < self.warm_up:
            scored[: self.warm_up - self.done] = False
        return scored


def _propose(block: CheckedBlock, first: int, scored: Bools, uniform: Floats, chosen: Ints) -> Floats | None:
    """If the block has a proposal, redraws the cells of scored steps from it, and returns their weights."""
    if block.proposal is None:
        return None
    steps, proposal = scored.nonzero()[0], block.proposal.rows[0]
    mass = block.mass.at(steps + first)
    if (mass[:, proposal == 0] > 1e-15).any():
        raise RuleError("a proposal must give mass to every cell that a scored step can fall in")
    picked, _ = block.proposal.choose(0, uniform[steps])
    chosen[steps] = picked
    weight = np.zeros(len(scored))
    weight[steps] = mass[np.arange(len(steps)), picked] / proposal[picked]
    return weight
