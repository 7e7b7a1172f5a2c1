"""The rows of a search's table. Each figure comes from seeds that played no part in the choice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from drifbench.analysis.statistics import LEVEL, Estimate, combined
from drifbench.model.types import Floats
from drifbench.plan.scenario import Scenario


class Figures(NamedTuple):
    """`low` and `high` are a 95% interval for the ratio, or for the error where there is no ratio."""

    error: float
    ratio: float
    low: float
    high: float
    seeds: int
    scenario: str  # on which the ratio is worst
    steps: int


def _margins(errors: Estimate, chance: float) -> Floats:
    """A mean is so far above its expectation with this chance, and likewise below. NaN with one seed."""
    margins: Floats = special.stdtrit(errors.seeds - 1, 1 - chance) * errors.standard_error
    return margins


def _least(scenarios: Sequence[Scenario]) -> float:
    """Under noise, a learner may by luck make fewer mistakes than the best predictor."""
    return 0.0 if all(one.facts.setting == "realizable" for one in scenarios) else -np.inf


def worst_ratio(errors: Estimate, scenarios: Sequence[Scenario]) -> Figures:
    """The largest of several noisy ratios is too large, so the lower limit allows for their number."""
    rates = np.array([one.facts.rate for one in scenarios])
    worst = int((errors.mean / rates).argmax())
    low = ((errors.mean - _margins(errors, LEVEL / 2 / len(scenarios))) / rates).max()
    high = ((errors.mean + _margins(errors, LEVEL / 2)) / rates).max()
    return Figures(
        error=float(errors.mean[worst]),
        ratio=float(errors.mean[worst] / rates[worst]),
        low=float(np.maximum(low, _least(scenarios))),
        high=float(high),
        seeds=int(errors.seeds[worst]),
        scenario=scenarios[worst].name,
        steps=scenarios[worst].steps,
    )


def mean_error(errors: Estimate, scenarios: Sequence[Scenario]) -> Figures:
    """Over the scenarios. One with a single trial adds no spread, and all such give no interval."""
    count, repeated = len(scenarios), errors.seeds > 1
    parts = Estimate(errors.mean, np.where(repeated, errors.standard_error, 0), np.maximum(errors.seeds, 2))
    mean = combined(parts, np.full(count, 1 / count), np.zeros(count, np.int64), 1)
    exact = ~repeated & np.array([not one.facts.seeded for one in scenarios])
    margin = _margins(mean, LEVEL / 2)[0] if repeated.any() and (repeated | exact).all() else np.nan
    return Figures(
        error=float(mean.mean[0]),
        ratio=np.nan,
        low=float(np.maximum(mean.mean[0] - margin, _least(scenarios))),
        high=float(mean.mean[0] + margin),
        seeds=int(errors.seeds.max()),
        scenario=scenarios[0].name if count == 1 else "",
        steps=max(one.steps for one in scenarios),
    )
