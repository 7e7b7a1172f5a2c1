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
    more_mistakes: Floats  # now than before, as a plain count; NaN if that is not known


def rises(trials: Trials, learner: Ints, exact: Bools, tolerance: float) -> pd.DataFrame:
    """A row for each of the baseline's, given the number of its learner and whether it is `exact` now."""
    count = len(learner)
    before = statistics.estimate(trials.before, trials.row, count)
    now = statistics.estimate(trials.now, trials.row, count)
    rise = statistics.estimate(trials.now - trials.before, trials.row, count)
    lost = rise.seeds < before.seeds
    was_exact = ~(before.standard_error > 1e-12 * np.abs(before.mean))
    rise = rise.as_one(exact & was_exact)
    on_its_own = statistics.holm(rise.p_value(), ROW_LEVEL)
    throughout = _rose_throughout(rise, np.fmax(np.abs(before.mean), np.abs(now.mean)), learner, tolerance)
    # Twice, since a dead trial may do a little better where a constant guess is good, and offset the rest.
    broke = [_broken(trials, learner, max(far, tolerance)) for far in (FAR, 2 * FAR)]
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
            "broke": np.max(broke, axis=0),
        }
    )


def _rose_throughout(rise: Estimate, larger: Floats, learner: Ints, tolerance: float) -> Bools:
    """By learner, whether its mean rise over all its scenarios is significant and over the tolerance."""
    count = learner.max() + 1
    tested = (rise.seeds > 1) & (larger > 0)
    weights = 1 / (larger[tested] * np.bincount(learner[tested], minlength=count)[learner[tested]])
    share = statistics.combined(rise.take(tested), weights, learner[tested], count)
    return statistics.holm(share.p_value(), LEARNER_LEVEL) & (share.mean > tolerance / (1 + tolerance))


def _broken(trials: Trials, learner: Ints, share: float) -> Floats:
    """By row, how many trials rose by this share and far beyond the rest, if its learner has too many such.

    A few ruined trials widen a t-test's interval as much as they move its mean, so it cannot see them. Here
    they are set against the trials that fell so far. For equal learners, neither kind is likelier.
    """

    def usual(values: Floats) -> Floats:
        return pd.Series(np.abs(values)).groupby(trials.row).transform("median").to_numpy()

    change, level = trials.now - trials.before, usual(np.minimum(trials.now, trials.before))
    far = np.abs(change) > np.maximum(UNUSUAL * usual(change), share * level)
    # Where steps are weighted, one chance mistake can multiply an error. Then the count of them stays put.
    by_chance = np.sign(change) * trials.more_mistakes <= UNUSUAL * usual(trials.more_mistakes)
    broke = np.bincount(trials.row, far & ~by_chance & (change > 0), len(learner))
    mended = np.bincount(trials.row, far & ~by_chance & (change < 0), len(learner))
    distance = np.sqrt(2 * np.bincount(learner, broke)) - np.sqrt(2 * np.bincount(learner, mended))
    return np.where(distance[learner] >= BROKEN_DISTANCE, broke, 0.0)
