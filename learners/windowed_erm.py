from typing import Literal

from drifbench import Bools, CompiledLearner, Count, Floats, Ints, NotApplicable, Task, theory

from ._tuning import drift_between_labels, is_told_at_once  # noqa: TID251


class WindowedErm(CompiledLearner):
    """Predicts as the concept that best fits the last few examples.

    Let c0 and c1 be the fewest disagreements with the last `window` examples of any concept that labels the
    point 0, and 1. It predicts 1 iff c1 < c0. The default window is ⌈√(d/α)⌉, or ⌈d^⅓ γ^−⅔⌉ in the agnostic
    setting, and everything when there is no drift. `tuning=theorem14` takes ⌈2 d^⅕ γ^−⅖⌉ − 1.

    It is told the drift, and needs a concept class with exact ERM. The window counts labelled examples, so
    under `reveal=P` it is tuned for the drift from one to the next: γ/P and δ/P.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["windowed-erm(window=100)"], only=True, adversaries=["theorem10"],
        ...               seeds=2, inline=True).trials["status"].tolist()
        ['ok', 'ok']

    Source: Helmbold and Long (1994); Long (1999); Bartlett and Helmbold (1998), Theorem 14.
    """

    takes_unlabelled = True

    def __init__(
        self, task: Task, window: Count | None = None, tuning: Literal["optimal", "theorem14"] = "optimal"
    ) -> None:
        gamma, delta = drift_between_labels(task)
        if window is None and tuning == "theorem14":
            if task.setting != "agnostic" or not gamma > 0:
                raise NotApplicable("Theorem 14 tunes for the agnostic setting, with gamma > 0")
            window = max(theory.theorem14_window(task.d, gamma), 1)
            if is_told_at_once(task):
                self.guarantee = theory.theorem14_bound(task.d, gamma)
        elif window is None:
            window = theory.optimal_window(task.d, gamma, delta, task.setting)
        self.window = task.concepts.window(window)

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Bools:
        c0, c1 = self.window.advance(xs, ys, learn)
        return c1 < c0
