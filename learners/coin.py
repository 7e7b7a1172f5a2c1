from drifbench import Coins, CompiledLearner, Floats, Ints, Labels, Task


class Coin(CompiledLearner):
    """Predicts a class at random, each with the same chance, and learns nothing.

    It plays anything, and on two classes errs half the time. On `agnostic-ramp` even its excess error has the
    optimal exponent ⅓, so there only the ratio tells a learner from a coin.

    Example:
        >>> import drifbench
        >>> drifbench.run(learners=["coin"], only=True, adversaries=["random-drift"],
        ...               seeds=1, inline=True).trials["error"].item() > 0.49
        True

    Source: a common baseline.
    """

    takes_unlabelled = True

    def __init__(self, task: Task) -> None:
        self.coins, self.classes = Coins(task.rng), task.classes

    def advance(self, xs: Floats, ys: Ints, learn: bool) -> Labels:
        return self.coins.choose(self.classes, ys, learn)
