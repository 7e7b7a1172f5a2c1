"""`check` passes what keeps the rules, and names each way of breaking them. `run` stops a peeker itself."""

import random
import re

import numpy as np
import pytest
from plugged import run

import drifbench
from drifbench import Adversary, Block, CheckError, CompiledLearner, Learner, bounce, step_ranges
from drifbench.concepts import Thresholds
from drifbench.plan import catalog

NEEDS = {"replay": "(path=data.csv, target=y)"}


@pytest.mark.parametrize("name", [name for kind in catalog.PACKAGES for name in catalog.built_in(kind)])
def test_every_built_in_passes(name, write):
    write("data.csv", "x,y\n1,0\n2,1\n")
    drifbench.check(
        name + NEEDS.get(name, ""), steps=30_000 if name in catalog.built_in("adversary") else 400
    )


class Honest(Learner):
    def __init__(self, task):
        self.task, self.edges = task, [0.5] * task.d

    def predict(self, x):
        return int(x[1] <= self.edges[int(x[0])])

    def learn(self, x, y):
        if Honest.predict(self, x) != y:
            self.edges[int(x[0])] = x[1]


class Fast(Honest):
    def play(self, xs, ys):
        predictions = []
        for x, y in zip(xs, ys, strict=True):
            predictions.append(self.predict(x))
            self.learn(x, y)
        return predictions


class Signs(Honest):
    def predict(self, x):
        return 2 * super().predict(x) - 1


class Untrained(Honest):
    def predict(self, x):
        return None


class Crashes(Honest):
    def learn(self, x, y):
        self.edges[0] = 1 / self.task.delta


class Counts(Honest):
    def predict(self, x):
        self.edges[int(x[0])] += 0.01
        return super().predict(x)


class FlipsInPredict(Honest):
    def predict(self, x):
        return self.task.rng.integers(2)


class UsesRandom(Honest):
    def learn(self, x, y):
        super().learn(x, y)
        self.edges[0] += 1e-12 * random.random()


class SeedsNumpy(Honest):
    def __init__(self, task):
        super().__init__(task)
        np.random.seed(0)
        self.edges = np.random.rand(task.d)


class Unseeded(Honest):
    def __init__(self, task):
        self.edges = np.random.default_rng().random(task.d)

    def learn(self, x, y):
        pass


class FixedSeed(Honest):
    def __init__(self, task):
        self.rng = np.random.default_rng(42)
        self.edges = self.rng.random(task.d)


class InClass(Honest):
    edges = [0.5] * 4

    def __init__(self, task):
        pass


EDGES = [0.5] * 4


class InModule(Honest):
    def __init__(self, task):
        self.edges = EDGES


class InDefault(Honest):
    def __init__(self, task, memory={}):  # noqa: B006
        self.edges = memory.setdefault("edges", [0.5] * 4)


class ForgetsBetweenChunks(Fast):
    def play(self, xs, ys):
        self.edges = [0.5] * 4
        return super().play(xs, ys)


class NeverLearns(Honest):
    def play(self, xs, ys):
        return [self.predict(x) for x in xs]


class ReturnsLabels(Honest):
    def play(self, xs, ys):
        return ys


class LearnsFirst(Fast):
    def play(self, xs, ys):
        super().play(xs, ys)
        return super().play(xs, ys)


class PeeksSeldom(Fast):
    def play(self, xs, ys):
        return np.where(np.arange(len(ys)) % 7 == 0, ys, super().play(xs, ys))


class CentresOnTheFuture(Honest):
    def play(self, xs, ys):
        return xs[:, 1] <= np.median(xs[:, 1])


class PeeksFromTheInstance(Honest):
    def __init__(self, task):
        super().__init__(task)
        self.play = lambda xs, ys: ys


class PeeksCompiled(CompiledLearner):
    def advance(self, xs, ys, learn):
        return ys


class LeavesNotes(Learner):
    notes = {}  # noqa: RUF012

    def predict(self, x):
        return self.notes.get(x, 0)

    def learn(self, x, y):
        pass

    def play(self, xs, ys):
        self.notes.update(zip(map(tuple, xs.tolist()), ys.tolist(), strict=True))
        return ys


PEEKERS = [ReturnsLabels, LearnsFirst, PeeksSeldom, PeeksFromTheInstance, PeeksCompiled]


class Sweep(Adversary):
    speed = 1

    def __init__(self, delta: float = 1e-3):
        self.concepts, self.delta = Thresholds(2), delta

    def blocks(self, rng):
        start = rng.random(2)
        for steps in step_ranges():
            yield Block(bounce(start + self.speed * self.delta * steps[:, None]))


class Overspends(Sweep):
    speed = 1.01


class FixedStart(Sweep):
    def blocks(self, rng):
        return super().blocks(np.random.default_rng(0))


class FreshStart(Sweep):
    def blocks(self, rng):
        return super().blocks(np.random.default_rng())


class Boasts(Sweep):
    def floor(self):
        return 0.05


class Modest(Sweep):
    def floor(self):
        return 1e-4


class Ends(Sweep):
    def blocks(self, rng):
        yield next(super().blocks(rng))


class Raises(Sweep):
    def blocks(self, rng):
        yield Block(rng.random(2), steps=self.span)


@pytest.mark.parametrize("good", [Honest, Fast, Sweep, Modest, "river.tree.HoeffdingTreeClassifier()"])
def test_what_keeps_the_rules_passes(good):
    drifbench.check(good, steps=2000)


@pytest.mark.parametrize(
    ("faulty", "finding"),
    [
        (Signs, "must be 0 or 1, but one was -1"),
        (Untrained, "must be 0 or 1, but one was None"),
        (Crashes, r"crashed on theorem12.*1 / self.task.delta.*ZeroDivisionError"),
        (Counts, "predict changes later predictions"),
        (FlipsInPredict, "predict changes later predictions"),
        (UsesRandom, "global generator.*task.rng"),
        (SeedsNumpy, "global generator.*task.rng"),
        (Unseeded, "unseeded one.*task.rng"),
        (FixedSeed, "self.rng starts the same on every seed"),
        (InClass, "shared between trials, through InClass.edges"),
        (InModule, "shared between trials, through EDGES"),
        (InDefault, "shared between trials, through a default argument of InDefault.__init__"),
        (NeverLearns, "play differs from predict and learn at step .* For each row"),
        (ForgetsBetweenChunks, "several chunks"),
        *[(peeker, "play looks ahead.* label") for peeker in PEEKERS],
        (CentresOnTheFuture, "play looks ahead.* later points"),
        (Overspends, "overspent at step 1: delta is 0.00101.*Move less"),
        (FixedStart, "ignores the seed"),
        (FreshStart, "same seed differ"),
        (Boasts, r"claims a floor of 0.05, but \S+ errs at 0.0"),
        (Ends, "blocks ended after 64"),
        (Raises, "crashed.*self.span"),
    ],
)
def test_each_fault_is_named(faulty, finding):
    with pytest.raises(AssertionError) as caught:
        drifbench.check(faulty, steps=3000 if issubclass(faulty, Adversary) else None)
    assert caught.type is CheckError
    assert re.search(f"^{faulty.__name__}.* fails:.*{finding}", " ".join(str(caught.value).split()))


def test_no_peeker_reaches_a_leaderboard():
    board = run(Fast, *PEEKERS, CentresOnTheFuture, LeavesNotes, seeds=2, steps=600).leaderboard()
    assert board["learner"][board["rank"].notna() | board["error"].notna()].tolist() == ["Fast"]
    assert board["failed"].tolist() == [0] + [2] * (len(PEEKERS) + 2)


def test_a_learner_is_tried_on_the_adversary_that_is_named(write):
    class ForData(Learner):
        def __init__(self, task):
            if task.features != ("x",):
                raise drifbench.NotApplicable("it wants real data")

        predict, learn = (lambda self, x: 0), (lambda self, x, y: None)

    write("data.csv", "x,y\n1,0\n2,1\n")
    drifbench.check(ForData, adversary="replay(path=data.csv, target=y)")
    with pytest.raises(CheckError, match=r"it wants real\s+data"):
        drifbench.check(ForData)


def test_the_command_exits_with_0_1_or_2(cli, write):
    write("two.py", "class Two:\n    predict = learn = lambda self, *_: 2\n    def __init__(self, task): ...")
    status, out, _ = cli("check", "constant(value=[0, 1])")
    assert (status, out.count("passes")) == (0, 2)
    status, out, _ = cli("check", "two.py")
    assert (status, out.splitlines()[0]) == (1, "Two fails:")
    assert cli("check", "majorty") == (
        2,
        "",
        "Error: Unknown learner or adversary 'majorty'. Did you mean majority?\n",
    )
