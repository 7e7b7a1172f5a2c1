from functools import cache
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from drifbench import Bools, Coins, CompiledLearner, Count, Floats, Ints, NotApplicable, Task, theory

from ._tuning import drift_between_labels, is_told_at_once  # noqa: TID251

_tuned = cache(theory.tracker)  # short episodes build a learner every hundred steps


class ExceptionTracker(CompiledLearner):
    """The paper's algorithm: the one-inclusion strategy, with exceptions, on a window.

    A label is possible if some concept gives it to the point and disagrees with at most `exceptions` of the
    last `window` examples. With one possible label it predicts that. With two, it follows the concept class's
    orientation of the one-inclusion graph. With none (overflow) it flips a coin, or with `overflow=nearest`
    takes the label with fewer disagreements. On thresholds and intervals, until it overflows, it predicts as
    ERM on the same window does.

    `tuning` sets both numbers as Theorem 6 or Theorem 8 does, by default to suit the budget. That needs the
    realizable setting and 0 < dα < 1; elsewhere give both `window` and `exceptions`. The window counts
    labelled examples, so under `reveal=P` it is tuned for α/P.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["exception-tracker(window=400, exceptions=32)"], only=True,
        ...               adversaries=["random-drift"], seeds=1, inline=True).trials["error"].item() < 0.03
        True

    Source: Bartlett and Helmbold (1998), section 3 and Theorems 6 and 8.
    """

    takes_unlabelled = True

    def __init__(
        self,
        task: Task,
        window: Count | None = None,
        exceptions: Annotated[int, Ge(0)] | None = None,
        tuning: theory.Tuning | None = None,
        overflow: Literal["coin", "nearest"] = "coin",
    ) -> None:
        if window is None or exceptions is None:
            tuning = tuning or theory.tuning_for(task.budget)
            alpha = theory.combined_drift(*drift_between_labels(task))
            tuned = _tuned(tuning, task.d, alpha) if task.setting == "realizable" else None
            if tuned is None:
                raise NotApplicable(
                    "its tunings need the realizable setting and 0 < dα < 1; give window and exceptions"
                )
            # Theorem 8 holds under either budget, Theorem 6 only when every step is bounded.
            theorem_holds = (tuning == "theorem8" or task.budget == "max") and is_told_at_once(task)
            if window is None and exceptions is None and theorem_holds:
                self.guarantee = tuned.bound
            if window is None:
                window = tuned.window
            if exceptions is None:
                exceptions = tuned.exceptions
        self.window = task.concepts.oriented_window(window, exceptions)
        self.exceptions = exceptions
        self.coins = Coins(task.rng) if overflow == "coin" else None

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        c0, c1 = self.window.advance(xs, ys, learn)
        predictions = c1 < c0
        if self.coins:
            overflows = (np.minimum(c0, c1) > self.exceptions).nonzero()[0]
            if len(overflows):
                predictions[overflows] = self.coins.choose(2, ys[overflows], learn)
        return predictions
