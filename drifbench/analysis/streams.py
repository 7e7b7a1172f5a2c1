"""Ranks and tests across streams, as Demšar (2006) advises where figures have no common scale.

The stream is the unit. Seeds only make its figure more exact, and scenarios that play the same stream, as
under several delays, are averaged into one.
"""

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from drifbench.analysis.statistics import LEVEL, Ranking, holm_adjusted, in_order_of
from drifbench.model.types import Bools, Floats

_DIGITS = 12  # sums in another order must not break a tie


class SignedRanks(NamedTuple):
    p_value: float
    sign: float  # negative if the differences are mostly negative


def wilcoxon(differences: Floats) -> SignedRanks:
    """The two-sided signed-rank test. Streams without a difference are left out."""
    differences = differences.round(_DIGITS)
    differences = differences[differences != 0]
    if len(differences) < 2:
        return SignedRanks(1.0, float(np.sign(differences.sum())))
    from scipy import stats  # here, since it takes longer to import than most tables take to make

    signed = stats.rankdata(np.abs(differences)) @ np.sign(differences)
    return SignedRanks(float(stats.wilcoxon(differences).pvalue), float(np.sign(signed)))


def streams_needed(tests: int) -> int:
    """With fewer, not even winning on every stream is significant after correcting for so many tests."""
    return int(np.ceil(np.log2(2 * max(tests, 1) / LEVEL)))


class AcrossStreams:
    """`losses` has a row for each stream and a column for each learner. Lower is better."""

    def __init__(self, losses: pd.DataFrame) -> None:
        self.losses = losses.round(_DIGITS)
        self.streams, self.learners = losses.shape
        self.mean_rank: pd.Series[float] = self.losses.rank(axis=1).mean()
        self.streams_needed = streams_needed(self.learners * (self.learners - 1) // 2)
        self.testable = self.learners > 1 and self.streams >= self.streams_needed

    @cached_property
    def friedman_p(self) -> float:
        """That all learners are alike. For two, which Friedman's test does not take, it is Wilcoxon's."""
        if self.learners < 2 or self.streams < 2:
            return np.nan
        if self.learners == 2:
            return float(self.pairs["p_value"].iloc[0])
        if (self.losses.nunique(axis=1) == 1).all():
            return 1.0
        from scipy import stats

        return float(stats.friedmanchisquare(*self.losses.to_numpy().T).pvalue)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each two learners, given by their places, with the one that does better first."""
        values, rows = self.losses.to_numpy(), []
        for first, second in combinations(range(self.learners), 2):
            test = wilcoxon(values[:, first] - values[:, second])
            ahead, behind = (second, first) if test.sign > 0 else (first, second)
            gaps = values[:, behind] - values[:, ahead]
            rows.append((ahead, behind, (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum(), test.p_value))
        table = pd.DataFrame(rows, columns=["learner", "other", "wins", "ties", "losses", "p_value"])
        return table.assign(holm_p=holm_adjusted(table["p_value"].to_numpy(np.float64)))

    @cached_property
    def beats(self) -> Bools:
        """At [i, j], whether i is significantly better than j. Friedman's test must reject first."""
        beats = np.zeros((self.learners, self.learners), np.bool_)
        if self.testable and self.friedman_p <= LEVEL:
            significant = self.pairs[self.pairs["holm_p"] <= LEVEL]
            beats[significant["learner"], significant["other"]] = True
        return beats

    def ranking(self) -> Ranking:
        """1 plus the number that beat each; or, with too few streams for a test, the order of mean ranks."""
        if self.testable:
            rank = in_order_of(np.asarray(self.mean_rank, np.float64), 1 + self.beats.sum(axis=0))
        else:
            rank = np.asarray(self.mean_rank.rank(method="min"), np.int64)
        return Ranking(rank, np.full(self.learners, self.learners > 1 and not self.testable))

    def alike(self) -> list[list[int]]:
        """Groups that cover every pair that is not told apart, by places in the order of mean rank.

        Mostly a group is a run of neighbours, no two of which differ. But Wilcoxon's test need not follow
        the mean ranks, so a learner may also have a group of further ones that it does not differ from.
        """
        order = self.mean_rank.to_numpy().argsort(kind="stable")
        differ = (self.beats | self.beats.T)[np.ix_(order, order)]
        groups, covered_until = [], 0
        for start in range(self.learners):
            end = start + 1
            while end < self.learners and not differ[start:end, end].any():
                end += 1
            if end - start > 1 and end > covered_until:
                groups.append(list(range(start, end)))
                covered_until = end
            if further := [other for other in range(end, self.learners) if not differ[start, other]]:
                groups.append([start, *further])
        return groups
