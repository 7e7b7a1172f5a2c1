"""The search: successive halving over Sobol points, CMA-ES from the best of them, and a play-off.

It knows nothing of learners. Its every choice follows from the losses that it is told, so a search that is
run again asks for the same trials, and finds them stored.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from cmaes import CMA
from scipy.stats import qmc

from drifbench.model.types import Floats
from drifbench.plan.spec import Spec
from drifbench.search.space import Space

# How the effort is divided. Where nothing can be simplified, that share goes to refining.
EXPLORING, REFINING, SIMPLIFYING, PLAY_OFF = 0.3, 0.3, 0.15, 0.25
LEAST_UNITS = 4  # of effort: with less, two settings cannot be compared twice
CUT = 3  # a round of a race keeps one setting in so many
MOST_POINTS = 1024  # in the first round; more effort then goes to longer trials
FINALISTS = 3
GENERATIONS = 12  # the least of CMA-ES that is worth a second start, or a longer trial
MOST_GENERATIONS = 30
LONGEST_STEP = 0.15  # CMA-ES starts with this step in the cube, or with the Sobol points' spacing if less
EARLY_SHARE = 0.65  # of exploring, before the starting points join in
PARSIMONY = 0.001  # the share of its score that a setting gives up for each parameter off its default


class Contest(Protocol):
    """What is searched for. Its unit of effort is the least play that says something about a setting."""

    def losses(self, settings: Sequence[Spec], units: int) -> Floats:
        """Plays on fresh seeds. A row for each setting, and a column for each scenario; NaN if it fails."""

    def scores(self, losses: Floats) -> Floats:
        """The lowest is best, and a failure is infinite. They compare only the rows of one table."""


def race(
    contest: Contest, settings: Sequence[Spec], units: float, keep: int, handicaps: Floats | None = None
) -> list[int]:
    """Successive halving, towards the best `keep` settings. Gives the places of its last round, best first.

    A setting that fails is out. A handicap is the share by which a setting's score is made worse.
    """
    alive = np.arange(len(settings))
    rounds = max(math.ceil(math.log(len(alive) / keep, CUT) - 1e-9), 1)
    totals = np.zeros((len(alive), 1))  # each scenario gets a column in the first round
    played = 0
    for rounds_left in range(rounds, 0, -1):
        each = max(int(units / rounds_left / len(alive)), 1)
        units, played = units - each * len(alive), played + each
        totals = totals + each * contest.losses([settings[place] for place in alive.tolist()], each)
        scores = contest.scores(totals / played)
        if handicaps is not None:
            scores = scores * (1 + np.sign(scores) * handicaps[alive])
        best = scores.argsort(kind="stable")[: np.isfinite(scores).sum()]
        if rounds_left > 1:
            best = best[: max(math.ceil(len(alive) / CUT), keep)]
        alive, totals = alive[best], totals[best]
        if len(alive) <= keep:
            break
    places: list[int] = alive.tolist()
    return places


class Search:
    """`starts` are points that are known to be good. `plain` has the defaults, and NaN where none counts."""

    def __init__(
        self, space: Space, contest: Contest, starts: Sequence[Floats] = (), plain: Floats | None = None
    ) -> None:
        self.space, self.contest, self.starts = space, contest, list(starts)
        self.plain = np.full(len(space.axes), np.nan) if plain is None else plain

    def best(self, units: float) -> list[Spec]:
        """The best few settings that about this effort finds, the best first. Empty if all of them failed."""
        if grid := self.space.every_point(most=min(int(units / 3), MOST_POINTS)):
            return self._settings(self._ranking(grid, units))
        simplifies = not np.isnan(self.plain).all()
        refining = REFINING if simplifies else REFINING + SIMPLIFYING
        early = EXPLORING * units * (EARLY_SHARE if self.starts else 1)
        points = self._spread(early)
        explored = self._explore(points, early, EXPLORING * units - early)
        if not explored:
            return []
        spacing = len(points) ** (-1 / len(self.space.axes))
        entrants = explored + self._refine(explored, min(spacing, LONGEST_STEP), refining * units)
        if not simplifies:
            return self._settings(self._ranking(entrants, PLAY_OFF * units))
        finalists = self._race(entrants, PLAY_OFF * units / 2, keep=1)
        simpler = self._simplify(finalists[0], SIMPLIFYING * units) if finalists else []
        entrants = finalists + simpler + explored[:1]
        return self._settings(self._ranking(entrants, PLAY_OFF * units / 2, parsimony=PARSIMONY))

    def _settings(self, points: Sequence[Floats]) -> list[Spec]:
        return [self.space.setting(point) for point in points]

    def _race(self, points: Sequence[Floats], units: float, keep: int) -> list[Floats]:
        return self._ranking(points, units, keep)[:keep]

    def _ranking(
        self, points: Sequence[Floats], units: float, keep: int = 1, parsimony: float = 0
    ) -> list[Floats]:
        distinct = list({repr(self.space.setting(point)): point for point in points}.values())
        if not distinct:
            return []
        handicaps = parsimony * np.array([len(self._changed(point)) for point in distinct])
        return [distinct[at] for at in race(self.contest, self._settings(distinct), units, keep, handicaps)]

    def _changed(self, point: Floats) -> list[int]:
        """The axes on which a point is off its default."""
        axes = (axis for axis in self.space.axes if not np.isnan(self.plain[axis.number]))
        return [
            axis.number for axis in axes if axis.at(point[axis.number]) != axis.at(self.plain[axis.number])
        ]

    def _spread(self, units: float) -> list[Floats]:
        """As many even points as a race can afford."""
        count = min(max(int(units / 2), 3), MOST_POINTS)
        return list(qmc.Sobol(len(self.space.axes), seed=0).random_base2(math.ceil(math.log2(count)))[:count])

    def _explore(self, points: list[Floats], early_units: float, late_units: float) -> list[Floats]:
        """The starts skip the early rounds, whose short trials could drop one by chance."""
        if not self.starts:
            return self._race(points, early_units, keep=FINALISTS)
        survivors = self._race(points, early_units, keep=math.ceil(len(points) / CUT**3))
        return self._race(self.starts + survivors, late_units, keep=FINALISTS)

    def _refine(self, origins: Sequence[Floats], step: float, units: float) -> list[Floats]:
        """CMA-ES from one origin or several. Gives its late means, and its last generations' best."""
        axes = len(self.space.axes)
        size = 4 + int(4 * math.log(axes))
        chains = min(max(int(units / (4 * GENERATIONS * size)), 1), len(origins))
        each = max(int(units / (chains * size * GENERATIONS) / 1.5), 1)
        generations = min(int(units / (chains * size * each)), MOST_GENERATIONS)
        each = max(int(units / (chains * size * max(generations, 1))), 1)
        # Unbounded, and clipped afterwards: the best setting often lies on a face of the cube.
        optimisers = [CMA(origin.copy(), step, seed=1, population_size=size) for origin in origins[:chains]]
        found = []
        for generations_left in range(generations, 0, -1):
            asked = np.array([[optimiser.ask() for _ in range(size)] for optimiser in optimisers])
            points = asked.clip(0, 1)
            settings = self._settings(list(points.reshape(-1, axes)))
            scores = self.contest.scores(self.contest.losses(settings, each)).reshape(chains, size)
            # It goes by ranks alone. Straying from the cube costs a rank for each first step.
            ranks = scores.argsort(kind="stable").argsort() + np.linalg.norm(asked - points, axis=2) / step
            for chain, optimiser in enumerate(optimisers):
                optimiser.tell(list(zip(asked[chain], ranks[chain], strict=True)))
                if generations_left <= 3:
                    found += [optimiser.mean.clip(0, 1), points[chain, scores[chain].argmin()]]
        return found

    def _simplify(self, point: Floats, units: float) -> list[Floats]:
        """The point with more and more parameters back at their defaults, the least missed first."""
        changed = self._changed(point)
        if not changed or units < 2 * len(changed):
            return []
        singly = [self._reset(point, [axis]) for axis in changed]
        losses = self.contest.losses(self._settings(singly), int(units / 2 / len(changed)))
        order = [changed[place] for place in self.contest.scores(losses).argsort(kind="stable")]
        simpler = [self._reset(point, order[: count + 1]) for count in range(len(order))]
        return self._ranking(simpler, units / 2, FINALISTS, PARSIMONY)[:FINALISTS]

    def _reset(self, point: Floats, axes: list[int]) -> Floats:
        point = point.copy()
        point[axes] = self.plain[axes]
        return point
