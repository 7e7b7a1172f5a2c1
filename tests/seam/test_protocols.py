"""Labels arrive exactly when a protocol says, by every route, and windowed ERM follows the stated rates."""

from functools import partial

import numpy as np
import pytest
from drifbench.learners.windowed_erm import WindowedErm
from hypothesis import given
from hypothesis import strategies as st
from playing import generated
from plugged import mistakes, run

import drifbench
from drifbench import CompiledLearner, InputError, Learner, Spec
from drifbench.engine.handover import NOT_ASKED, Handover
from drifbench.model.protocol import NEVER, Protocol


class Listed(Protocol):
    """Holds each label back by its own number of steps, or for None for ever."""

    def __init__(self, lags):
        self.lags = np.array([NEVER if lag is None else lag for lag in lags])

    def postpone(self, due, rng):
        return due + self.lags[due - 1]


@generated
@given(st.lists(st.none() | st.integers(0, 9), min_size=1, max_size=30), st.integers(1, 12))
def test_any_protocol_is_followed_wherever_chunks_end(lags, size):
    steps = np.arange(len(lags))
    expected = []
    for t in steps:
        expected.append(("predict", t))
        expected += [("learn", old) for old, lag in enumerate(lags) if lag is not None and old + lag == t]
    handover, events = Handover([Listed(lags)], "name"), []
    for first in steps[::size]:
        part = steps[first : first + size]
        rows = handover.exchange(first, part[:, None].astype(float), part.astype(np.int16))
        for (x,), y, answer in zip(rows.xs, rows.ys, rows.answers, strict=True):
            assert y in (x, drifbench.UNLABELLED) and answer in (x, NOT_ASKED)
            events += [("predict", x)] * int(answer == x) + [("learn", x)] * int(y == x)
    assert events == expected


class Echo(Learner):
    """Predicts the label that it learned last."""

    last = 0

    def predict(self, x):
        return self.last

    def learn(self, x, y):
        self.last = y


@pytest.mark.parametrize("delay", [1, 2, 70, 500])
def test_predicting_step_t_a_learner_has_the_labels_up_to_t_less_the_delay(delay):
    ys = drifbench.stream("random-drift(delta=1e-2)", steps=200)["y"].to_numpy()
    known = np.concatenate((np.zeros(delay), ys))[:200]
    counts = mistakes(Echo, "previous-label", adversaries=f"random-drift(delta=1e-2, delay={delay})")
    assert counts == [np.count_nonzero(known != ys)] * 2


class Counting(Learner):
    def __init__(self, task):
        assert (task.reveal, task.delay) == (0.25, 3)
        self.labels = 0

    def predict(self, x):
        return int(self.labels < 500)

    def learn(self, x, y):
        self.labels += 1


def test_labels_are_revealed_as_often_as_asked_and_every_step_is_scored(write):
    write("zeros.csv", "x,y\n1,1\n" + "1,0\n" * 3999)
    counts = mistakes(
        Counting, adversaries="replay(path=zeros.csv, target=y, reveal=0.25, delay=3)", steps=None, seeds=8
    )
    deviation = np.sqrt(500 * 0.75) / 0.25  # of the wait for the 500th label
    assert len(set(counts)) > 4 and abs(np.mean(counts) - 2001) < 4 * deviation / np.sqrt(8)


class OldStyle(CompiledLearner):
    """Written without a thought of missing labels."""

    def __init__(self, task):
        self.inner = WindowedErm(task, window=20)

    def advance(self, xs, ys, learn):
        assert ys.min() >= 0
        return self.inner.advance(xs, ys, learn)


class Overriding(WindowedErm):
    def advance(self, xs, ys, learn):
        assert ys.min() >= 0
        return super().advance(xs, ys, learn)


class Stepwise(Learner):
    def __init__(self, task):
        inner = WindowedErm(task, window=20)
        self.predict, self.learn = inner.predict, inner.learn

    predict = learn = None


@pytest.mark.parametrize("protocol", ["delay=7", "reveal=0.4", "delay=3, reveal=0.7"])
@pytest.mark.parametrize("adversary", ["random-drift(delta=1e-2", "theorem11(gamma=1e-3"])
def test_every_route_makes_the_same_mistakes(adversary, protocol):
    learners = "windowed-erm(window=20)", OldStyle, Spec(Overriding, window=20), Stepwise
    late = mistakes(*learners, adversaries=f"{adversary}, {protocol})", steps=600)
    assert len(set(late)) == 1
    assert late[:1] != mistakes(learners[0], adversaries=f"{adversary})", steps=600)


def test_protocols_sweep_name_the_scenario_and_change_no_point():
    board = run(
        "constant", "bayes", adversaries="theorem10(delta=1e-3, delay=[1, 11], reveal=[1, 0.25])"
    ).leaderboard()
    constant = board[board["learner"] == "constant"]
    ends = [")", ", reveal=0.25)", ", delay=11)", ", delay=11, reveal=0.25)"]
    assert constant["scenario"].tolist() == [f"theorem10(d=4, delta=1e-3{end}" for end in ends]
    assert constant["error"].nunique() == constant["floor"].nunique() == 1
    root = np.sqrt(4e-3)
    assert constant["rate"].tolist() == pytest.approx([root, 2 * root, root + 0.01, 2 * root + 0.01])
    assert board[board["learner"] == "bayes"]["error"].notna().tolist() == [True, False, False, False]


def test_an_adversarys_own_parameter_comes_before_a_protocol(cli):
    cli("new", "adversary", "mine.py")
    with open("mine.py", "a") as file:  # noqa: PTH123
        file.write("class Own(Mine):\n    def __init__(self, delay: float = 0.5): super().__init__()\n")
    rates = run("majority", adversaries="mine.py::Own(delay=[0.5, 100])").leaderboard()["rate"]
    assert len(rates) == 2 and rates.nunique() == 1


@pytest.mark.parametrize("setting", ["delay=0", "delay=1.5", "reveal=0", "reveal=1.1", "reveal=some"])
def test_a_bad_value_is_refused(setting):
    with pytest.raises(InputError, match=f"random-drift: {setting.partition('=')[0]}="):
        run("majority", adversaries=f"random-drift({setting})")


@pytest.mark.parametrize("sweep", ["reveal=[1, 0.25, 0.0625]", "delay=[1, 200, 800]"])
def test_windowed_erm_follows_the_rate(sweep):
    """The error grows at least threefold, while its ratio to the rate stays within a constant."""
    play = partial(run, "windowed-erm", steps=100_000, seeds=3)
    board = play(adversaries=f"random-drift(delta=1e-4, run=inf, {sweep})").leaderboard()
    assert board["low"].iloc[-1] > 3 * board["high"].iloc[0]
    assert (board["low"] / board["rate"]).min() > 0.7 and (board["high"] / board["rate"]).max() < 1.4
