import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from drifbench import Adversary, Block, Held, PositiveDrift, step_ranges, theory
from drifbench.concepts import Table, read_table

ALL_BUT_ONE = tuple("1" * i + "0" + "1" * (7 - i) for i in range(8))


class TableHop(Adversary):
    """The target hops between the rows of any table of zeros and ones, on an average budget.

    Each row is a concept, and points are uniform on the columns. The target starts at a random row and picks
    another at random. It rests until it has saved the share of columns in which they differ, hops, and picks
    again. Its period is the longest such rest.

    `table` is the path of a CSV file, or the rows themselves, as in ("0110", "1010") or ((0, 1), (1, 1)). It
    has at most 12 columns and 1,024 different rows. The default is the complements of the singletons on 8
    points, where d = 1 and ERM's ties to 0 are no legal orientation: the exception tracker needs the real
    graph. To see that graph matter, give the tracker at most 2 exceptions and a window shorter than the table
    is wide.

    Example:
        >>> hop = TableHop(("000", "011", "101", "110"), delta=1e-3)
        >>> hop.concepts.d, hop.period
        (2, 667)

    Source: the general setting of Bartlett and Helmbold (1998), section 3, with the budget of Theorem 8.
    """

    concepts: Table
    budget = "average"
    exponent = 1.0  # on finitely many points, remembering each label costs one mistake for each change
    period: int

    def __init__(
        self, table: tuple[str | tuple[int, ...], ...] | Path = ALL_BUT_ONE, delta: PositiveDrift = 1e-4
    ) -> None:
        self.concepts = read_table(table) if isinstance(table, Path) else Table(table)
        self.delta = delta
        points = self.concepts.matrix.shape[1]
        # Each row as the bits of a number, and the steps of rest that pay for so many differing bits.
        self.masks = (self.concepts.matrix @ (1 << np.arange(points))).astype(np.uint16)
        self.rests = np.array([theory.ceil(apart / points / delta) for apart in range(points + 1)])
        self.period = int(self.rests[np.bitwise_count(self.masks[:, None] ^ self.masks).max()])

    def blocks(self, rng: Generator) -> Iterator[Block]:
        count = len(self.masks)
        row = rng.integers(count)
        for steps in step_ranges(1):
            shifts = rng.integers(1, count, math.ceil(len(steps) / self.period))
            rows = np.append(row, row + shifts.cumsum()) % count
            rests = self.rests[np.bitwise_count(self.masks[rows[:-1]] ^ self.masks[rows[1:]])]
            yield Block(Held(rests.cumsum() - rests, rows[:-1, None]), steps=int(rests.sum()))
            row = rows[-1]
