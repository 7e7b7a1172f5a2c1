"""Measures the drift of a stream while it passes from one joint distribution to another."""

import numpy as np

from drifbench.model.kernel import kernel
from drifbench.model.types import Bools, Floats, Ints


class MixtureDrift:
    """Follows one change from its first step to its last.

    `old` and `new` hold the probability of each region of points (a row) with each label (a column).
    """

    def __init__(self, old: Floats, new: Floats) -> None:
        self.distance = float(np.abs(new - old).sum())
        rule = np.empty(len(old), np.int64)  # the Bayes rule's label for each region
        will_change = np.empty(len(old), np.bool_)
        _start_rule(old, new, rule, will_change)
        changing = np.flatnonzero(will_change)
        self.old, self.new, self.first_rule = old.take(changing, 0), new.take(changing, 0), rule[changing]
        self.restart()

    def restart(self) -> None:
        """Goes back to before the change."""
        self.share, self.rule = 0.0, self.first_rule.copy()

    def advance(self, shares: Floats) -> tuple[Floats, Floats]:
        """γ and δ of the next steps, given the new concept's share at each."""
        gamma, delta = np.empty(len(shares)), np.zeros(len(shares))
        gamma[0], gamma[1:] = shares[0] - self.share, shares[1:] - shares[:-1]
        gamma *= self.distance
        _follow_rule(self.old, self.new, shares, self.rule, delta)
        self.share = shares[-1]
        return np.abs(gamma, out=gamma), delta


@kernel
def _mixed(old: Floats, new: Floats, share: float, label: int) -> float:
    return (1 - share) * old[label] + share * new[label]  # type: ignore[no-any-return]


@kernel
def _best_label(old: Floats, new: Floats, share: float) -> int:
    """Of labels that tie, this takes the one that will last, so that breaking ties never counts as drift."""
    best = 0
    for label in range(1, len(old)):
        lead = _mixed(old, new, share, label) - _mixed(old, new, share, best)
        if lead > 0 or (lead == 0 and new[label] > new[best]):
            best = label
    return best


@kernel
def _is_beaten(old: Floats, new: Floats, share: float, label: int) -> bool:
    return _mixed(old, new, share, _best_label(old, new, share)) > _mixed(old, new, share, label)


@kernel
def _start_rule(old: Floats, new: Floats, rule: Ints, will_change: Bools) -> None:
    for region in range(len(rule)):
        rule[region] = _best_label(old[region], new[region], 0.0)
        will_change[region] = _is_beaten(old[region], new[region], 1.0, rule[region])


@kernel
def _follow_rule(olds: Floats, news: Floats, shares: Floats, rule: Ints, delta: Floats) -> None:
    """Adds a region's probability to δ at each step at which its best label changes."""
    for region in range(len(rule)):
        old, new, low = olds[region], news[region], 0
        # Probabilities are linear in the share, so a beaten label stays beaten, and bisection finds when.
        while _is_beaten(old, new, shares[-1], rule[region]):
            high = len(shares) - 1
            while low < high:
                middle = (low + high) // 2
                if _is_beaten(old, new, shares[middle], rule[region]):
                    high = middle
                else:
                    low = middle + 1
            rule[region] = _best_label(old, new, shares[low])
            for label in range(len(old)):
                delta[low] += _mixed(old, new, shares[low], label)
