"""Whether errors have risen since a baseline: three tests, each for a way in which a learner gets worse.

Together they should fail a learner that is as good as before in under 1% of runs.
`scripts/statistics_study.py` measures that, and their power.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from drifbench.analysis import statistics
from drifbench.analysis.statistics import Estimate
from drifbench.model.types import Bools, Floats, Ints

ROW_LEVEL = 0.01  # two-sided, for all rows together
LEARNER_LEVEL = 0.002  # two-sided, for all learners together
FAR = 0.5  # a change of over this share of the usual error is a large one
UNUSUAL = 6  # times the median change among its row's trials, for a trial to stand out
# √(2n) has about unit variance for a count n. At this distance between two such roots, five broken trials
# against none mended are enough, and equal learners get there under 1% of the time, however often they break.
BROKEN_DISTANCE = 3.1


class Trials(NamedTuple):
    """Each trial of a baseline. Its row is its learner on its scenario."""

    row: Ints
    before: Floats
    now: Floats  # NaN if it is not there


def rises(trials: Trials, learner: Ints, exact: Bools, tolerance: float) -> pd.DataFrame:
    """A row for each of the baseline's, given the number of its learner and whether it is `exact` now."""
    count = len(learner)
    before = statistics.estimate(trials.before, trials.row, count)
    now = statistics.estimate(trials.now, trials.row, count)
    rise = statistics.estimate(trials.now - trials.before, trials.row, count)
    lost = rise.seeds < before.seeds
    was_exact = ~(before.standard_error > 1e-12 * np.abs(before.mean))
    rise = rise.as_one(exact & was_exact)
    broke, mended = _broken_and_mended(trials, count, tolerance)
    on_its_own = statistics.holm(rise.p_value(), ROW_LEVEL)
    throughout = _rose_throughout(rise, np.fmax(np.abs(before.mean), np.abs(now.mean)), learner, tolerance)
    distance = np.sqrt(2 * np.bincount(learner, broke)) - np.sqrt(2 * np.bincount(learner, mended))
    breaks = (distance >= BROKEN_DISTANCE)[learner] & (broke > 0)
    return pd.DataFrame(
        {
            "baseline": before.mean,
            "now": now.mean,
            "rise": rise.mean,
            "half": rise.half_width(),
            "compared": rise.seeds,
            "lost": lost,
            "on_its_own": on_its_own,
            "throughout": throughout[learner],
            "broke": np.where(breaks, broke, 0),
        }
    )


def _rose_throughout(rise: Estimate, larger: Floats, learner: Ints, tolerance: float) -> Bools:
    """By learner, whether its mean rise over all its scenarios is significant and over the tolerance."""
    count = learner.max() + 1
    tested = (rise.seeds > 1) & (larger > 0)
    weights = 1 / (larger[tested] * np.bincount(learner[tested], minlength=count)[learner[tested]])
    share = statistics.combined(rise.take(tested), weights, learner[tested], count)
    return statistics.holm(share.p_value(), LEARNER_LEVEL) & (share.mean > tolerance / (1 + tolerance))


def _broken_and_mended(trials: Trials, count: int, tolerance: float) -> tuple[Floats, Floats]:
    """By row, how many trials rose far beyond the rest, and how many fell so.

    A few ruined trials widen a t-test's interval as much as they move its mean, so it cannot see them.
    Swapping before and now swaps the two counts, so for equal learners neither is likelier.
    """
    change = trials.now - trials.before
    usual_change = pd.Series(np.abs(change)).groupby(trials.row).transform("median")
    usual_error = (
        pd.Series(np.abs(np.minimum(trials.now, trials.before))).groupby(trials.row).transform("median")
    )
    limit = np.maximum(UNUSUAL * usual_change, max(FAR, tolerance) * usual_error).to_numpy()
    broke, mended = (np.bincount(trials.row, moved, count) for moved in (change > limit, -change > limit))
    return broke.astype(np.float64), mended.astype(np.float64)
