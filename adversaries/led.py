import numpy as np
from numpy.random import Generator

from drifbench import (
    Bools,
    ChangingDistributions,
    Count,
    Floats,
    Ints,
    Labels,
    Mix,
    Noise,
    Order,
    Width,
    kernel,
)

SEGMENTS = 7
COLUMNS = 24
DISPLAYS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
# Bit i of a pattern is segment i, and bit i of a row is column i.
CODES = np.array([int(display[::-1], 2) for display in DISPLAYS.split()])
PATTERNS = 2**SEGMENTS


class Led(ChangingDistributions):
    """The LED display: ten digits on seven noisy segments, which move to other columns.

    The digits are equally likely, and `noise` flips each segment with that probability. Seventeen fair bits
    follow, and all 24 features are nominal. Concept d, from 0 to 7, swaps columns i and 7 + i for all i < d.

    The concepts of `order` play in turn and then again, each for `every` steps. `width` = 0 makes the changes
    abrupt; otherwise they are gradual, over about so many steps. The drift is exact. The Bayes rule ties on a
    fifth of the points, so δ counts only the changes of label that it cannot avoid.

    Example:
        >>> import drifbench
        >>> stream = drifbench.stream("led(order=(1, 3), every=100)", steps=200)
        >>> round(float(stream["gamma"][100]), 9)
        1.2

    Source: Breiman, Friedman, Olshen and Stone (1984), with drift as in MOA's LEDGeneratorDrift.
    """

    features = tuple(f"x{column}" for column in range(COLUMNS))
    classes = len(CODES)
    numbers = tuple(range(SEGMENTS + 1))

    def __init__(
        self, order: Order = (1, 2, 3, 4), every: Count = 25_000, width: Width = 0, noise: Noise = 0.1
    ) -> None:
        super().__init__(order, every, width)
        self.noise, self.nominal = noise, dict.fromkeys(range(COLUMNS), ("0", "1"))
        flips = np.bitwise_count(np.arange(PATTERNS)[:, None] ^ CODES)
        # The probability of each pattern of segments (a row) with each digit (a column).
        self.chances = noise**flips * (1 - noise) ** (SEGMENTS - flips) / len(CODES)
        self.nearest = self.chances.argmax(axis=1)

    def draw(self, mix: Mix, rng: Generator) -> tuple[Floats, Labels, Labels]:
        count = len(mix.shares)
        rows, ys, best = np.empty(count, np.int64), np.empty(count, np.int16), np.empty(count, np.int16)
        _draw_rows(rng.random((count, SEGMENTS + 2)), self.noise, mix.old, mix.new, mix.is_new, rows, ys)
        _best_digits(rows, mix.old, mix.new, mix.shares, self.chances, self.nearest, best)
        xs = np.empty((count, COLUMNS))
        _spell_out(rows, xs)
        return xs, ys, best

    def joint(self, old: int, new: int, rng: Generator) -> tuple[Floats, Floats]:
        # A region is a pattern under the old concept, with the fair bits that the new one takes for segments.
        fair_bits = np.arange(2 ** abs(new - old)) << min(old, new)
        moved = (2**old - 1) ^ (2**new - 1)
        patterns = np.repeat(np.arange(PATTERNS), len(fair_bits))
        new_patterns = (patterns & ~moved) | np.tile(fair_bits, PATTERNS)
        return self.chances[patterns] / len(fair_bits), self.chances[new_patterns] / len(fair_bits)


@kernel
def _swapped(row: int, swaps: int) -> int:
    differing = (row ^ (row >> SEGMENTS)) & ((1 << swaps) - 1)
    return row ^ differing ^ (differing << SEGMENTS)


@kernel
def _draw_rows(
    uniforms: Floats, noise: float, old: int, new: int, is_new: Bools, rows: Ints, ys: Labels
) -> None:
    for t in range(len(rows)):
        ys[t] = int(uniforms[t, SEGMENTS] * len(CODES))
        fair_bits = int(uniforms[t, SEGMENTS + 1] * (1 << (COLUMNS - SEGMENTS)))
        row = CODES[ys[t]] | (fair_bits << SEGMENTS)
        for segment in range(SEGMENTS):
            row ^= int(uniforms[t, segment] < noise) << segment
        rows[t] = _swapped(row, old + (new - old) * is_new[t])


@kernel
def _best_digits(
    rows: Ints, old: int, new: int, shares: Floats, chances: Floats, nearest: Ints, best: Labels
) -> None:
    for t in range(len(rows)):
        as_old, as_new = _swapped(rows[t], old) % PATTERNS, _swapped(rows[t], new) % PATTERNS
        best[t], most = nearest[as_old], 0.0
        if as_old == as_new:
            continue
        for digit in range(len(CODES)):
            chance = (1 - shares[t]) * chances[as_old, digit] + shares[t] * chances[as_new, digit]
            if chance > most:
                best[t], most = digit, chance


@kernel
def _spell_out(rows: Ints, xs: Floats) -> None:
    for t in range(len(rows)):
        row = rows[t]
        for column in range(COLUMNS):
            xs[t, column] = (row >> column) & 1
