"""The distribution of `composite`: where the mass lies on each copy, and how a tide moves it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from drifbench import Bools, Floats, Ints, Ramp, theory
from drifbench.concepts import Segments

TRACK_CELLS = 32
MOST_ATOMS = 2**20  # in a cell, so that neighbours stay far more than a rounding error apart
TWIN_GAP = 1e-12  # relative to their position
TIDAL_TWINS = 64  # the places at which a tide may bring the twins back


@dataclass(frozen=True)
class Tracks:
    """The part of each copy in which its threshold moves, and the mass around it.

    Every array but `edges` has an item for each copy, in the order of `copies`.
    """

    copies: Ints
    mass: Floats  # on the track, when it is full
    dust: Floats  # spread over the two ends of [0, 1], outside the track
    at_zero: Floats
    atoms: Ints  # how many points carry the track's mass; 0 if it is continuous
    edges: Floats  # they cut every track into cells of equal mass
    twins: bool  # whether the first track's mass lies on two atoms instead

    @property
    def odd(self) -> Bools:
        """A tide fills the odd tracks as it empties the even ones."""
        return (np.arange(len(self.copies)) % 2).astype(np.bool_)

    def tide_steps(self, gamma: float) -> int:
        """How long a tide takes to empty one half of the tracks and fill the other."""
        distance = 2 * max(self.mass[self.odd].sum(), self.mass[~self.odd].sum())
        return theory.ceil(distance / gamma)


def track_edges(warp: float) -> Floats:
    """Each cell is `warp` times as long as the one before. One more at each end is left for the dust."""
    lengths = warp ** np.arange(TRACK_CELLS + 2.0)
    edges: Floats = lengths.cumsum()[:-1] / lengths.sum()
    return edges if warp > 1 else edges[[0, -1]]  # equal cells are one cell, which is quicker to measure


def atom_counts(track_mass: Floats, atom_mass: float) -> Ints:
    """The same number in each cell of a track, and at least one."""
    with np.errstate(over="ignore"):
        in_a_cell = np.rint(track_mass / TRACK_CELLS / atom_mass).clip(1, MOST_ATOMS)
    counts: Ints = TRACK_CELLS * in_a_cell.astype(np.int64)
    return counts


class Level(NamedTuple):
    """The distribution when there is no tide, or at a turn of the tide."""

    fullness: Floats  # of the even tracks and of the odd ones: 0 or 1
    pair: int  # the twins that hold the first track's mass


class Distribution:
    """One seed's cells, with the mass on them at each level."""

    def __init__(self, tracks: Tracks, tidal: bool, rng: Generator) -> None:
        self.tracks = tracks
        edges, cells_a_track = tracks.edges, len(tracks.edges) - 1
        pairs = 0 if not tracks.twins else TIDAL_TWINS if tidal else 1
        # A lone pair has a fixed place, or the luck of the draw would decide whole trials.
        along = rng.random(pairs) if tidal else np.full(pairs, 1 / 3)
        self.lower_twins = np.interp(along * cells_a_track, np.arange(len(edges)), edges)
        twins = np.column_stack((self.lower_twins, self.lower_twins * (1 + TWIN_GAP)))

        # A copy has the atom at 0, dust, its track and dust again. The twins come after all the copies.
        points = np.zeros((len(tracks.copies), cells_a_track + 3))
        points[:, 0] = 1
        points[:, 2:-1] = tracks.atoms[:, None] // cells_a_track
        ordinary = Segments(
            np.r_[0, 0, edges], np.r_[0, edges, 1], copy=tracks.copies[:, None], points=points
        )
        table = ordinary.table
        if pairs:
            table = np.concatenate((table, Segments.atoms(twins, copy=tracks.copies[0]).table))
        copy, low, high, points = table.T
        self.cells = Segments(low, high, copy=copy, points=points)

    def mass(self, level: Level) -> Floats:
        """On each cell. What the tracks lack lies on the first copy's atom at 0."""
        tracks, cells_a_track = self.tracks, len(self.tracks.edges) - 1
        on_tracks = tracks.mass * level.fullness[tracks.odd.astype(np.int64)]
        mass = np.empty((len(tracks.copies), cells_a_track + 3))
        mass[:, 0] = tracks.at_zero
        mass[0, 0] += (tracks.mass - on_tracks).sum()
        mass[:, 1] = mass[:, -1] = tracks.dust / 2
        mass[:, 2:-1] = on_tracks[:, None] / cells_a_track
        on_twins = np.zeros((len(self.lower_twins), 2))
        if tracks.twins:
            mass[0, 2:-1] = 0
            on_twins[level.pair] = on_tracks[0] / 2
        return np.concatenate((mass.ravel(), on_twins.ravel()))

    def levels(self, rng: Generator) -> Iterator[Level]:
        """The turns of the tide. Twins that have been emptied come back in a random place."""
        pair = 0
        for turn in count():
            odd = turn % 2
            if self.tracks.twins and not odd:
                pair = int(rng.integers(TIDAL_TWINS))
            yield Level(np.array([1.0 - odd, odd]), pair)


def ramp(start: Floats, end: Floats, waits: int, steps: int) -> Ramp:
    """Stays at `start` until step `waits`, and is at `end` at `steps`. Either may lie before the block."""
    return Ramp([min(waits, 0) - 1, waits, steps], [start, start, end])
