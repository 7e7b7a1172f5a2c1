import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval
from numpy.random import Generator

from drifbench import Adversary, Block, Dimension, Drift, Ramp, step_ranges, theory
from drifbench.concepts import Thresholds

from ._legs import Motion, Style  # noqa: TID251
from ._tracks import Distribution, Level, Tracks, atom_counts, ramp, track_edges  # noqa: TID251

Share = Annotated[float, Interval(ge=0, le=1)]
Factor = Annotated[float, Interval(ge=1e-3, le=1e3)]
Amount = Annotated[float, Interval(ge=1e-3, le=1e6)]
AmountOrNone = Annotated[float, Interval(ge=0, le=1e6)]

LONGEST_PERIOD = 100  # in units of time; a slower attack does not lengthen the scenario further

# In a list, the value that turns a feature off gets half of the search's attention.
RANGES = {
    "skew": "0.02..50",
    "shift": "0.0..1.0",
    "track": "1.0..1000.0",
    "dust": "0.01..1",
    "warp": "[1, 1.0..1000.0]",
    "grain": "[0, 0.03..3]",
    "trap": "[0, 2.0..20.0]",
    "size": "0.02..100",
    "tilt": "0.03..30",
    "spread": "0..1.5",
    "lean": "0.1..10",
    "keep": "0.0..1.0",
    "back": "[0, 0.0..1.0]",
    "duty": "0.0..1.0",
    "stagger": "0.0..1.0",
    "spell": "1.0..60.0",
    "rest": "0.1..0.9",
    "calm": "[0.0..1.0, 1]",
    "relay": "0.0..1.0",
    "tide": "[False, True]",
    "rush": "0.0..1.0",
}
SWEEP: dict[str, float] = {"size": 0.2, "keep": 1, "duty": 1}
STARTS: dict[str, dict[str, float]] = {
    "staggered jumps": {},
    "random walk": {"size": 0.02, "duty": 1},
    "sweep": SWEEP,
    "saved-up jumps": {"size": 25, "stagger": 0},
    "glides and flips": {"size": 100, "track": 30},
    "there and back": {"size": 1, "duty": 1, "back": 1},
    "small tracks": {"track": 2},
    "twins": SWEEP | {"trap": 6},
    "comb": SWEEP | {"duty": 0, "trap": 12, "grain": 1, "warp": 30, "skew": 0.15},
}


class Composite(Adversary):
    """A wide family of attacks on thresholds, which `drifbench attack` searches. Every setting is legal.

    Each threshold moves within a track, which is part of its copy, in one leg after another. It earns an
    equal share of δ, and pays for the mass that it crosses. No move is made until the budget covers it.
    Masses are in units of √(α/d) and times in units of √(d/α), so a setting carries to other drifts. Below,
    x runs evenly from −½ on the first copy to ½ on the last.

    The distribution:
        skew     a copy's mass is proportional to skew^x
        shift    which copy counts as the first, as a share of d
        track    the mass of a track, up to that of its copy
        dust     the share of a copy's other mass that is spread beside the track, and not at 0
        warp     a track has 32 cells of equal mass, each so many times as long as the one before
        grain    tracks are atoms of about this mass; only under an average budget, without a tide
        trap     the first threshold rests between two almost equal atoms of this mass. With grain, it moves
                 on a grainy track of twice this mass, and the other tracks are continuous
        tide     γ empties the even tracks as it fills the odd ones, and back. On an empty track, the
                 threshold or the trap is placed afresh
        rush     a tide waits, and moves in this last share of its time; only under an average budget

    The motion:
        size     the mean mass of a leg,
        tilt     times tilt^x,
        spread   times a lognormal number with mean 1 and this σ,
        lean     times √lean upwards, or over it downwards
        keep     the chance of keeping the direction
        back     the chance that a leg is undone by the next
        duty     the share of the time spent moving: 0 jumps, and 1 never stops
        stagger  0 moves the thresholds together, and 1 in turn
        spell    the time of a calm and a storm
        rest     the calm's share of that time
        calm     a threshold's income in the calm, over that in the storm
        relay    0 gives the copies their storms together, and 1 in turn

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("composite(budget=max, size=0.2, keep=1, duty=1)", steps=100)
        >>> round(float(stream["delta"].max()), 9)
        0.0001

    Source: it joins random walks, sweeps and jumps with the ideas of Bartlett and Helmbold (1998), Theorems
    8, 10 and 12.
    """

    def __init__(
        self,
        d: Dimension = 4,
        delta: Drift = 1e-4,
        gamma: Drift = 0.0,
        budget: Literal["average", "max"] = "average",
        skew: Factor = 1.0,
        shift: Share = 0.0,
        track: Amount = 1000.0,
        dust: Share = 1.0,
        warp: Annotated[float, Interval(ge=1, le=1000)] = 1.0,
        grain: AmountOrNone = 0.0,
        trap: AmountOrNone = 0.0,
        tide: bool = True,
        rush: Share = 1.0,
        size: Amount = 2.5,
        tilt: Factor = 1.0,
        spread: Annotated[float, Interval(ge=0, le=3)] = 0.0,
        lean: Factor = 1.0,
        keep: Share = 0.5,
        back: Share = 0.0,
        duty: Share = 0.0,
        stagger: Share = 1.0,
        spell: Amount = 10.0,
        rest: Annotated[float, Interval(ge=0, le=0.99)] = 0.5,
        calm: Share = 1.0,
        relay: Share = 0.0,
    ) -> None:
        alpha = theory.combined_drift(gamma, delta)
        if not alpha:
            raise ValueError("its units come from the drift, so gamma and delta cannot both be 0")
        self.concepts, self.gamma, self.delta, self.budget = Thresholds(d), gamma, delta, budget
        mass_unit, self.time_unit = math.sqrt(alpha / d), math.sqrt(d / alpha)
        saves = budget == "average"
        self.tidal, self.rush = tide and gamma > 0, rush if saves else 1.0
        x = np.linspace(-0.5, 0.5, d) if d > 1 else np.zeros(1)

        copy_mass = skew**x / np.sum(skew**x)
        track_mass = np.minimum(track * mass_unit, copy_mass)
        if trap:
            track_mass[0] = min(2 * max(trap, 1e-3) * mass_unit, copy_mass[0] / 2)
        # An atom is crossed at one step, which only savings can pay for.
        grainy = grain > 0 and saves and not self.tidal
        atoms = atom_counts(track_mass, max(grain, 1e-9) * mass_unit) if grainy else np.zeros(d, np.int64)
        if trap:
            atoms[1:] = 0
        self.tracks = Tracks(
            copies=(np.arange(d) + min(int(shift * d), d - 1)) % d,
            mass=track_mass,
            dust=dust * (copy_mass - track_mass),
            at_zero=(1 - dust) * (copy_mass - track_mass),
            atoms=atoms,
            edges=track_edges(warp),
            twins=trap > 0 and not grainy,
        )
        self.leg_mass = size * mass_unit * tilt**x
        self.style = Style(
            float(delta),
            saves,
            spell * self.time_unit,
            *map(float, (spread, lean, keep, back, duty, stagger, rest, calm, relay)),
        )
        self.period = self._period()

    def _period(self) -> int | None:
        """The longest of a leg that is waited for, a spell and a full tide."""
        style, times = self.style, []
        if self.delta and style.duty < 1:
            times.append(np.minimum(self.leg_mass, self.tracks.mass).max() * self.concepts.d / self.delta)
        if style.calm < 1:
            times.append(style.spell_steps)
        if self.tidal:
            times.append(2 * self.tracks.tide_steps(self.gamma))
        return theory.ceil(min(max(times), LONGEST_PERIOD * self.time_unit)) if times else None

    def blocks(self, rng: Generator) -> Iterator[Block]:
        distribution = Distribution(self.tracks, self.tidal, rng)
        motion = Motion(self.tracks, self.leg_mass, self.style, rng)
        if self.tidal:
            for start, end in pairwise(distribution.levels(rng)):
                yield from self._tide(distribution, motion, start, end)
        mass = Ramp([0], distribution.mass(Level(np.ones(2), pair=0)))
        for steps in step_ranges(self.concepts.d):
            targets = motion.take(np.ones((len(steps), 2)))
            if self.tracks.twins:
                targets[:, self.tracks.copies[0]] = distribution.lower_twins[0]
            yield Block(targets, cells=distribution.cells, mass=mass)

    def _tide(self, distribution: Distribution, motion: Motion, start: Level, end: Level) -> Iterator[Block]:
        """The steps from one turn of the tide up to the next."""
        steps, done = self.tracks.tide_steps(self.gamma), 0
        waits = steps - max(theory.ceil(self.rush * steps), 1)
        masses = distribution.mass(start), distribution.mass(end)
        while done < steps:
            numbers = np.arange(min(steps - done, max(2**16 // self.concepts.d, 64)))
            fullness = ramp(start.fullness, end.fullness, waits - done, steps - done).at(numbers)
            targets = motion.take(fullness)
            if self.tracks.twins:
                resting = targets[:, self.tracks.copies[0]]
                resting[:] = distribution.lower_twins[end.pair]
                if done == 0:  # it can move for free only from a step at which the twins are empty
                    resting[0] = distribution.lower_twins[start.pair]
            yield Block(targets, cells=distribution.cells, mass=ramp(*masses, waits - done, steps - done))
            done += len(targets)

    def search_ranges(self) -> dict[str, str]:
        """What `attack` searches: every parameter that can make a difference under this budget."""
        idle = set()
        if self.concepts.d == 1:
            idle |= {"skew", "shift", "tilt", "stagger", "relay"}
        if not self.gamma:
            idle |= {"tide", "rush"}
        if self.budget == "max":
            idle |= {"grain", "rush"}
        return {name: values for name, values in RANGES.items() if name not in idle}

    def search_starts(self) -> list[dict[str, float]]:
        """Known attacks, from which a search sets out."""
        tides = (True, False) if self.gamma else (True,)
        return [{**start, "tide": tide} for start in STARTS.values() for tide in tides]

    def explain(self) -> str:
        """What this setting does, in plain words."""
        return f"{self._motion_in_words()} {self._distribution_in_words()}".strip()

    def _motion_in_words(self) -> str:
        style, tracks = self.style, self.tracks
        moving = slice(1 if tracks.twins else 0, None)
        if not self.delta or not len(tracks.mass[moving]):
            return "No threshold moves across any mass."
        legs = np.minimum(self.leg_mass, tracks.mass)[moving]
        manner = "jump" if style.saves else "glide at the full speed of the budget"
        if style.duty > 0.25:
            manner = "move steadily" if style.duty > 0.75 else "move and rest by turns"
        words = [f"The thresholds {manner}, in legs that cross about {100 * legs.mean():.2g}% of the mass"]
        if style.back > 0.5 or (legs >= tracks.mass[moving]).all() or style.keep < 0.25:
            words.append("mostly to and fro")
        elif style.keep > 0.75:
            words.append("mostly onwards")
        if not 0.5 < style.lean < 2:
            words.append(f"further {'upwards' if style.lean > 1 else 'downwards'}")
        if style.calm < 0.75:
            words.append(f"with a calm and a storm every {style.spell_steps:,.0f} steps")
        return ", ".join(words) + "."

    def _distribution_in_words(self) -> str:
        tracks, words = self.tracks, []
        copy_mass = tracks.mass + tracks.dust + tracks.at_zero
        if copy_mass.max() > 1.5 * copy_mass.mean():
            words.append(f"copy {tracks.copies[copy_mass.argmax()]} has {copy_mass.max():.0%} of the mass")
        if tracks.twins:
            words.append(f"the threshold of copy {tracks.copies[0]} rests between two almost equal points")
        if tracks.atoms.any():
            where = "every copy" if tracks.atoms.all() else f"copy {tracks.copies[0]}"
            words.append(f"points repeat on {where}")
        if tracks.edges[0] < 1e-3:
            words.append("points crowd towards 0")
        if self.tidal:
            words.append("the mass round each threshold drains away, and it comes back in a new place")
        sentence = "; ".join(words)
        return f"{sentence[0].upper()}{sentence[1:]}." if words else ""
