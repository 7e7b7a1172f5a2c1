import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from drifbench import Adversary, Block, Dimension, Floats, Held, PositiveDrift, kernel, step_ranges, theory
from drifbench.concepts import Thresholds

TURN = 1.38  # a turn's steps over √(d/δ), at which the floor is highest
OPENING_TURNS = 5  # it only saves at first, so that it seldom has to skip a turn later
PERIOD_TURNS = 10
LEAST_SCORED_TURNS = 45  # the last nine tenths of five periods; a shorter run is flagged as short
EDGE_WIDTHS = 64  # the terms of the sum that stands for an integral in the floor


class Redraw(Adversary):
    """Each threshold is redrawn near its old value, again and again: the highest floor that is known.

    Points are uniform, and the budget is an average one. A turn lasts T = 1.38√(d/δ) steps. Then every
    threshold is drawn uniformly from a width w of about 4Tδ around its old value, and folded back into
    [0, 1]. The first five turns only save, and a turn is skipped if the savings could not pay for its largest
    move. T is lowered if w would be over 1, which needs δ ≤ ¼.

    A learner that is told the old value, and has since seen n points in that width, errs there with
    probability 1/(2(n + 2)). That would give a ratio of 0.63 as dδ → 0. The floor also allows for the ends of
    [0, 1], for skipped turns and for where a run ends, and holds on any run of at least five periods.

    Example:
        >>> round(Redraw(d=4, delta=1e-4).floor() / (4 * 1e-4) ** 0.5, 2)
        0.6

    Source: our own construction; docs/paper.md derives its floor.
    """

    budget = "average"

    def __init__(self, d: Dimension = 4, delta: PositiveDrift = 1e-4) -> None:
        self.turn = min(round(TURN * math.sqrt(d / delta)), theory.floor(1 / (4 * delta)))
        if self.turn < 1:
            raise ValueError("even a redraw from all of [0, 1] at every step spends only ¼; lower delta")
        self.concepts, self.delta = Thresholds(d), delta
        self.period = PERIOD_TURNS * self.turn
        self.unspent = 0.05 / math.sqrt(d)  # this share of the budget makes up for turns that cost more
        self.width = 4 * self.turn * delta * (1 - self.unspent)  # the mean move is a quarter of it

    def blocks(self, rng: Generator) -> Iterator[Block]:
        d, income = self.concepts.d, self.turn * self.delta
        target, savings = rng.random(d), (OPENING_TURNS - 1) * income
        yield Block(target.copy(), steps=OPENING_TURNS * self.turn)
        for steps in step_ranges(d):
            turns = math.ceil(len(steps) / self.turn)
            moves = self.width * (rng.random((turns, d)) - 0.5)
            targets = np.empty((turns, d))
            savings = _take_turns(target, savings, income, self.width / 2, moves, targets)
            yield Block(Held(np.arange(turns) * self.turn, targets), steps=turns * self.turn)

    def floor(self) -> float:
        inside = self._risks(self.width)
        # Near an end of [0, 1], a learner is also told whether the draw was folded. The threshold is then
        # uniform on a share s of the width, and s has the density 2s. This sum is below that integral.
        shares = np.arange(1, EDGE_WIDTHS) / EDGE_WIDTHS
        near_end = sum(2 * share / EDGE_WIDTHS * self._risks(share * self.width) for share in shares)
        risks = (1 - self.width) * inside + self.width * near_end
        lost_to_partial_turns = np.cumsum(risks - risks.mean()).max()
        lost_to_skips = self._expected_skips() * inside.sum()
        return float(
            risks.mean() - (lost_to_partial_turns + lost_to_skips) / (LEAST_SCORED_TURNS * self.turn)
        )

    def _risks(self, width: float) -> Floats:
        """The least chance of a mistake at each step of a turn, if each threshold is uniform on a width."""
        seen, chance = np.arange(self.turn), width / self.concepts.d
        # The mean of 1/(n + 2), where n is binomial: so many steps seen, each in the width with this chance.
        some_point = -np.expm1((seen + 2) * math.log1p(-chance))
        mean_inverse = (1 - some_point / ((seen + 2) * chance)) / ((seen + 1) * chance)
        risks: Floats = width * mean_inverse / 2
        return risks

    def _expected_skips(self) -> float:
        """An upper bound on the turns that are ever skipped.

        In units of a turn's income, a turn costs at most 2, and on average at most 1 - `unspent`, with
        variance at most 1/(3d). The spending then ever gets x ahead of the income with probability at most
        exp(-decay·x), and skip number k + 1 needs x = OPENING_TURNS - 2 + k.
        """
        decay = 6 * self.concepts.d * self.unspent
        return math.exp(-decay * (OPENING_TURNS - 2)) / (1 - math.exp(-decay))


@kernel
def _take_turns(
    target: Floats, savings: float, income: float, largest_move: float, moves: Floats, targets: Floats
) -> float:
    """Moves the target at each turn that it can afford, writes it into `targets`, and returns the savings."""
    for turn in range(len(moves)):
        savings += income
        affordable = savings >= largest_move
        for copy in range(len(target)):
            if affordable:
                moved = abs(target[copy] + moves[turn, copy])
                folded = min(moved, 2 - moved)
                savings -= abs(folded - target[copy]) / len(target)
                target[copy] = folded
            targets[turn, copy] = target[copy]
    return savings
