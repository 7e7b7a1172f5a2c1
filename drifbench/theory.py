"""Rates, bounds and tunings from Bartlett and Helmbold (1998) and Long (1999), as pure functions."""

import math
from typing import Literal, NamedTuple

Budget = Literal["max", "average", "unknown"]
Setting = Literal["realizable", "noisy", "agnostic", "unknown"]
Tuning = Literal["theorem6", "theorem8"]


def ceil(value: float) -> int:
    """Rounds up, but not over a rounding error: √(4/1e-4) gives 200."""
    return math.ceil(value * (1 - 1e-12))


def floor(value: float) -> int:
    """Rounds down, but not over a rounding error."""
    return math.floor(value * (1 + 1e-12))


def combined_drift(gamma: float, delta: float) -> float:
    """The paper's α."""
    return 2 * gamma + delta


def gamma_from_kl(divergence: float) -> float:
    """The L1 drift that a Kullback-Leibler divergence allows, by Pinsker's inequality."""
    return math.sqrt(2 * divergence)


class Tracker(NamedTuple):
    """The exception tracker as a theorem tunes it, with the order of that theorem's guarantee."""

    window: int
    exceptions: int
    order: float

    @property
    def bound(self) -> float:
        return 75 * self.order


def tuning_for(budget: Budget) -> Tuning:
    return "theorem8" if budget == "average" else "theorem6"


def tracker(tuning: Tuning, d: int, alpha: float) -> Tracker | None:
    """None outside the theorems' condition 0 < dα < 1."""
    if not 0 < d * alpha < 1:
        return None
    if tuning == "theorem6":
        wide = d + ceil(1.5 * math.log(1 / (d * alpha)))
        return Tracker(floor(math.sqrt(wide / alpha)), 2 * wide, math.sqrt(wide * alpha))
    wide = d + ceil(math.log(1 / (d * alpha)))
    return Tracker(floor(math.cbrt(wide**2 / alpha)), 2 * wide, math.cbrt(wide * alpha))


def optimal_window(d: int, gamma: float, delta: float, setting: Setting) -> int | None:
    """The window with which ERM reaches the optimal order; None when the drift is zero or unknown."""
    alpha = combined_drift(gamma, delta)
    if not alpha > 0:
        return None
    return ceil(math.cbrt(d / gamma**2) if setting == "agnostic" else math.sqrt(d / alpha))


def theorem14_window(d: int, gamma: float) -> int:
    return ceil(2 * math.pow(d, 1 / 5) * math.pow(gamma, -2 / 5)) - 1


def theorem14_order(d: int, gamma: float) -> float | None:
    """None outside the theorem's condition 0 < γ ≤ 1/d²."""
    return math.pow(d, 2 / 5) * math.pow(gamma, 1 / 5) if 0 < gamma <= 1 / d**2 else None


def theorem14_bound(d: int, gamma: float) -> float | None:
    order = theorem14_order(d, gamma)
    return None if order is None else 19 * order * math.sqrt(math.log(2 / order))


def rate(
    d: int, gamma: float, delta: float, setting: Setting, reveal: float = 1.0, lag: float = 0
) -> float | None:
    """The optimal order of the error, with constant 1; None when the drift is zero or unknown.

    If only the share `reveal` of labels arrive, there is 1/`reveal` as much drift from one to the next. If
    they are `lag` steps late, that much more drift goes unseen. Both terms are derived, not published.
    """
    alpha = combined_drift(gamma, delta)
    if not alpha > 0:
        return None
    learning = math.cbrt(d * gamma / reveal) if setting == "agnostic" else math.sqrt(d * alpha / reveal)
    return learning + lag * alpha


def paper_rate(d: int, gamma: float, delta: float, budget: Budget, setting: Setting) -> float | None:
    """The order of the paper's guarantee; None where no theorem of the paper applies."""
    if setting == "agnostic":
        return theorem14_order(d, gamma)
    tuned = tracker(tuning_for(budget), d, combined_drift(gamma, delta))
    return tuned.order if tuned and setting == "realizable" else None
