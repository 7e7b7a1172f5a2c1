"""The motion of `composite`: each threshold earns a share of δ, and spends it on one leg after another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from drifbench import Floats, kernel

from ._tracks import Tracks  # noqa: TID251

Record = Any  # one item of a structured array; numba gives its fields as attributes
LEGS_A_STEP = 2  # so that a step in which a leg ends is not partly wasted
SPARE_DRAWS = 2048
LENGTH, KEEP, BACK, PLACE = range(4)  # the columns of the random numbers for a leg

# Places and lengths are counted in atoms on a grainy track, and in whole tracks on a continuous one.
MOVER = np.dtype(
    [
        ("copy", np.int64),
        ("parity", np.int64),  # 1 if a tide counts its track as odd
        ("grainy", np.bool_),
        ("units", float),  # on the track
        ("top", float),  # the highest place
        ("unit_mass", float),
        ("mean_leg", float),
        ("ahead", float),  # in its spell, as a share of one
        ("purse", float),  # what it has earned and not yet spent
        ("place", float),
        ("origin", float),  # of the present leg
        ("goal", float),
        ("direction", float),
        ("undoable", np.bool_),  # the present leg does not itself undo one
        ("under_way", np.bool_),
    ],
    align=True,
)
# What the movers share: the budget that is not yet spent, who is served first, and the counts so far.
SHARED = np.dtype([("savings", float), ("first", np.int64), ("step", np.int64), ("drawn", np.int64)])


class Style(NamedTuple):
    """How every threshold moves. The fields without a comment are the parameters of `composite`."""

    delta: float
    saves: bool  # whether unspent δ is kept for later steps
    spell_steps: float
    spread: float
    lean: float
    keep: float
    back: float
    duty: float
    stagger: float
    rest: float
    calm: float
    relay: float


class Motion:
    """One seed's thresholds, but for one that rests between twins."""

    def __init__(self, tracks: Tracks, leg_mass: Floats, style: Style, rng: Generator) -> None:
        self.style, self.edges, self.rng, self.d = style, tracks.edges, rng, len(tracks.copies)
        movers = np.zeros(self.d, MOVER)
        movers["copy"], movers["parity"] = tracks.copies, tracks.odd
        movers["grainy"] = tracks.atoms > 0
        movers["units"] = np.maximum(tracks.atoms, 1)
        movers["top"] = np.maximum(tracks.atoms - 1, 1)  # past the last atom lies dust, which has a cost
        movers["unit_mass"] = tracks.mass / movers["units"]
        movers["mean_leg"] = leg_mass / movers["unit_mass"]
        movers["ahead"] = style.relay * np.arange(self.d) / self.d
        movers["direction"] = rng.choice((-1, 1), self.d)
        moving = slice(1 if tracks.twins else 0, None)
        self.movers, self.shared = movers[moving], np.zeros(1, SHARED)
        in_turn = np.linspace(0, 1, len(self.movers), endpoint=False)
        self.movers["purse"] = -style.stagger * in_turn * np.minimum(leg_mass, tracks.mass)[moving]
        _begin(self.movers, style, self._draws(len(self.movers)))

    def take(self, fullness: Floats) -> Floats:
        """The target at the next steps, given how full the even and the odd tracks are at each.

        It has fewer rows than `fullness` if the legs used up their random numbers.
        """
        targets = np.empty((len(fullness), self.d))
        draws = self._draws(8 * LEGS_A_STEP * self.d + min(len(fullness), SPARE_DRAWS))
        return targets[: _run(self.movers, self.shared, self.style, self.edges, fullness, draws, targets)]

    def _draws(self, legs: int) -> Floats:
        draws, spread = self.rng.random((legs, 4)), self.style.spread
        draws[:, LENGTH] = self.rng.lognormal(-(spread**2) / 2, spread, legs) if spread else 1
        return draws


@kernel
def _start_leg(mover: Record, style: Style, draws: Floats, row: int) -> None:
    undo = mover.undoable and draws[row, BACK] < style.back
    if undo:
        mover.goal = mover.origin
    else:
        if draws[row, KEEP] >= style.keep:
            mover.direction = -mover.direction
        stretch = np.sqrt(style.lean if mover.direction > 0 else 1 / style.lean)
        length = mover.mean_leg * draws[row, LENGTH] * stretch
        if mover.grainy:
            length = max(np.rint(length), 1.0)
        if not 0 <= mover.place + mover.direction * length <= mover.top:
            mover.direction = 1.0 if mover.place < mover.top / 2 else -1.0
        mover.goal = min(max(mover.place + mover.direction * length, 0.0), mover.top)
    mover.origin, mover.undoable, mover.under_way = mover.place, not undo, False


@kernel
def _start_anywhere(mover: Record, style: Style, draws: Floats, row: int) -> None:
    place = draws[row, PLACE] * mover.units
    mover.place, mover.undoable = np.floor(place) if mover.grainy else place, False
    _start_leg(mover, style, draws, row)


@kernel
def _begin(movers: NDArray[np.void], style: Style, draws: Floats) -> None:
    for number in range(len(movers)):
        _start_anywhere(movers[number], style, draws, number)


@kernel
def _position(mover: Record, edges: Floats) -> float:
    """The threshold in [0, 1]. It passes an atom only when the whole of that has been paid for."""
    place = mover.place
    if mover.grainy:
        place = (np.floor(place) if mover.goal > mover.origin else np.ceil(place)) + 0.5
    cells = place / mover.units * (len(edges) - 1)
    cell = min(int(cells), len(edges) - 2)
    return float(min(edges[cell] + (cells - cell) * (edges[cell + 1] - edges[cell]), edges[cell + 1]))


@kernel
def _income(mover: Record, style: Style, step: int, mean: float) -> float:
    """It is lower in the calm part of a spell than in the storm."""
    if style.calm == 1:
        return mean
    in_storm = mean / (style.rest * style.calm + 1 - style.rest)
    spells = step / style.spell_steps + mover.ahead
    return style.calm * in_storm if spells - np.floor(spells) < style.rest else in_storm


@kernel
def _advance(mover: Record, shared: Record, style: Style, draws: Floats, price: float, most: float) -> bool:
    """Moves by a mass of at most `most`, at `price` a unit. Says whether the budget held it back."""
    for _ in range(LEGS_A_STEP):
        cost = abs(mover.goal - mover.place) * price
        mover.under_way = mover.under_way or mover.purse >= (1 - style.duty) * cost
        if not mover.under_way:
            break
        wanted = max(min(cost, most, mover.purse), 0.0)
        paid = min(wanted, shared.savings)
        mover.purse -= paid
        shared.savings -= paid
        most -= paid
        if paid < cost:
            if mover.goal > mover.place:
                mover.place = min(mover.place + paid / price, mover.goal)
            else:
                mover.place = max(mover.place - paid / price, mover.goal)
            return bool(paid < wanted)
        mover.place = mover.goal
        _start_leg(mover, style, draws, shared.drawn)
        shared.drawn += 1
    return False


@kernel
def _run(
    movers: NDArray[np.void],
    shared_row: NDArray[np.void],
    style: Style,
    edges: Floats,
    fullness: Floats,
    draws: Floats,
    targets: Floats,
) -> int:
    """Fills in rows of `targets`, and returns how many. No move is made that `savings` has not paid for."""
    shared, count = shared_row[0], len(movers)
    mean_income = style.delta / max(count, 1)
    shared.drawn = 0
    for t in range(len(targets)):
        if shared.drawn + LEGS_A_STEP * count > len(draws):
            return t
        shared.savings = style.delta + (shared.savings if style.saves else 0.0)
        first, anyone_held_back = shared.first, False
        for turn in range(first, first + count):
            number = turn if turn < count else turn - count
            mover = movers[number]
            targets[t, mover.copy] = _position(mover, edges)
            income = _income(mover, style, shared.step, mean_income)
            mover.purse += income
            price = mover.unit_mass * fullness[t, mover.parity]
            if price == 0:  # on an empty track, any move is free
                _start_anywhere(mover, style, draws, shared.drawn)
                shared.drawn += 1
                continue
            most = income / style.duty if style.duty else np.inf
            if _advance(mover, shared, style, draws, price, most) and not anyone_held_back:
                shared.first, anyone_held_back = number, True
        shared.step += 1
    return len(targets)
