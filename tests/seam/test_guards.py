"""A learner that breaks the rules fails in `run`, whatever else is played, and an honest one never does."""

import collections
import functools
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from plugged import mistakes, run

from drifbench import CheckError, CompiledLearner, Learner, Spec, check, kernel
from drifbench.engine.guards.shared_state import SharedState

STEPS = 30_000


@kernel
def _track(edges, xs, ys, learn, peeks, predictions):
    for t in range(len(ys)):
        copy, position = int(xs[t, 0]), xs[t, 1]
        predictions[t] = position <= edges[copy]
        if learn and ys[t] >= 0 and predictions[t] != ys[t]:
            edges[copy] = position
            if peeks[t]:
                predictions[t] = ys[t]


class Tracker(CompiledLearner):
    """It looks at its own label on the steps from `first` to `end`, and only from row `row` of a chunk."""

    takes_unlabelled = True

    def __init__(self, task, first: int = 0, end: int = 0, row: int = 0):
        self.edges, self.seen, self.when = np.full(task.d, 0.5), 0, (first, end, row)

    def advance(self, xs, ys, learn):
        (first, end, row), rows = self.when, np.arange(len(ys))
        peeks = (first <= self.seen + rows) & (self.seen + rows < end) & (rows >= row)
        _track(self.edges, xs, ys, learn, peeks, predictions := np.empty(len(ys), np.int64))
        self.seen += len(ys) * learn
        return predictions


def statuses(*learners, **options):
    options = {"steps": STEPS, "seeds": 3, "adversaries": "random-drift(delta=1e-3)"} | options
    trials = run(*learners, **options).trials
    return trials.groupby("learner", sort=False)["status"].agg(list).tolist()


@pytest.mark.parametrize(("first", "end"), [(0, STEPS), (3000, STEPS), (26_000, STEPS), (12_000, 16_000)])
@pytest.mark.parametrize("protocol", ["", ", reveal=0.8"])
def test_a_peek_fails_each_trial_wherever_it_is(first, end, protocol):
    found = statuses(
        Spec(Tracker, first=first, end=end),
        Tracker,
        adversaries=f"random-drift(delta=1e-3{protocol})",
        seeds="1:4",
    )
    assert found == [["failed"] * 3, ["ok"] * 3]


@pytest.mark.parametrize(
    "peek", [{"first": 20_000, "end": 20_400}, {"first": 20_000, "end": STEPS, "row": 1}]
)
def test_a_brief_peek_and_one_inside_chunks_lose_the_rank(peek):
    board = run(Spec(Tracker, **peek), Tracker, steps=STEPS, seeds=3).leaderboard().set_index("learner")
    assert board["rank"].notna().to_dict() == {name: name == "Tracker" for name in board.index}


def test_a_verdict_depends_on_the_trial_alone():
    peeker = Spec(Tracker, first=20_000, end=20_500)
    (alone,) = statuses(peeker, seeds="1:13")
    assert set(alone) == {"ok", "failed"}
    assert statuses("coin", peeker, seeds="7:13", out="other")[1] == alone[6:]


class Counts(Learner):
    def __init__(self, task):
        self.counts = {}

    def predict(self, x):
        return int(self.counts.get((x[0], int(x[1] * 20)), 0) > 0)

    def learn(self, x, y):
        key = x[0], int(x[1] * 20)
        self.counts[key] = self.counts.get(key, 0) + 2 * y - 1


class InClass(Counts):
    counts = collections.defaultdict(lambda: 0)  # noqa: RUF012

    def __init__(self, task):
        pass


LAST = None


class WarmStart(Counts):
    def __init__(self, task):
        global LAST
        self.counts = LAST = dict(LAST or {})


class Added(Counts):
    def __init__(self, task):
        self.counts = Added.kept = getattr(Added, "kept", {})


class Late(Counts):
    """Uses what it kept only long after the opening."""

    kept = {}  # noqa: RUF012
    seen = 0

    def learn(self, x, y):
        self.seen += 1
        if self.seen == 1500:
            self.counts = self.kept
        super().learn(x, y)


class LateAndLarge(Late):
    kept = dict.fromkeys(range(50_000), 0)


@functools.cache
def _table():
    return {}


class LateAndCached(Late):
    kept = property(lambda self: _table())


class OnSomeScenarios(Counts):
    kept = {}  # noqa: RUF012

    def __init__(self, task):
        self.counts = self.kept if task.delta > 5e-3 else dict(self.kept)


class OnDisk(Counts):
    def __init__(self, task):
        file = Path("trials.txt")
        self.counts, self.flip = {}, int(file.read_text() == "0") if file.exists() else 0
        file.write_text(str(self.flip))

    def predict(self, x):
        return super().predict(x) ^ self.flip


@pytest.mark.parametrize(
    ("leaker", "cause"),
    [
        (InClass, "InClass.counts"),
        (WarmStart, "LAST"),
        (Added, "Added.kept"),
        (Late, "Late.kept"),
        (LateAndLarge, "LateAndLarge.kept"),
        (LateAndCached, "the cache of _table"),
        (OnDisk, "a file"),
    ],
)
def test_carrying_state_fails_every_trial_by_name(leaker, cause):
    trials = run(leaker, steps=2000, seeds=4).trials
    assert trials["message"].str.contains(cause).tolist() == [True] * 4


def test_check_names_a_large_value():
    class Large(Counts):
        counts = dict.fromkeys(range(50_000), 0)

        def __init__(self, task):
            pass

    with pytest.raises(CheckError, match=r"Large\.counts"):
        check(Large, steps=200)


def test_a_large_mapped_file_is_not_read_into_memory(tmp_path):
    class Mapped(Counts):
        rows = np.memmap(tmp_path / "rows", mode="w+", dtype=float, shape=1 << 26)

    tracemalloc.start()
    SharedState(Mapped, whole_package=False).checksums()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < Mapped.rows.nbytes / 2


def test_a_leak_on_one_scenario_reaches_no_other():
    options = {"steps": 2000, "seeds": 2}
    trials = run(OnSomeScenarios, adversaries="random-drift(delta=[1e-2, 1e-3])", **options).trials
    assert trials["status"].tolist() == ["failed", "failed", "ok", "ok"]
    assert trials["mistakes"][2:].tolist() == mistakes(
        Counts, adversaries="random-drift(delta=1e-3)", out="other", **options
    )


class KeepsTheFirst(Counts):
    """A second trial with the same seed comes out the same, but one on another scenario would not."""

    flip = None

    def __init__(self, task):
        self.counts = {}
        if KeepsTheFirst.flip is None:
            KeepsTheFirst.flip = int(task.delta > 5e-3)

    def predict(self, x):
        return super().predict(x) ^ self.flip


def test_a_value_kept_from_the_first_trial_does_not_reach_the_next():
    both = mistakes(KeepsTheFirst, adversaries="random-drift(delta=[1e-2, 1e-3])")
    assert both[1:] == mistakes(Counts, adversaries="random-drift(delta=1e-3)", out="other")


LOG, TABLE = [], None


@functools.cache
def _squared(number):
    return number * number


class Tidy(Counts):
    """Keeps a log, a counter and two caches, none of which changes a prediction."""

    built = 0

    def __init__(self, task):
        global TABLE
        super().__init__(task)
        Tidy.built += 1
        LOG.append("loaded" if TABLE is None else _squared(2))
        TABLE = np.zeros(100_000) if TABLE is None else TABLE


def test_harmless_shared_state_passes_and_is_left_alone():
    assert mistakes(Tidy, seeds=4) == mistakes(Counts, seeds=4, out="other")
    assert LOG.count("loaded") == 1 and len(LOG) >= 4


class SlowToAsk(Learner):
    def predict(self, x):
        time.sleep(1e-3)
        return int(x[1] < 0.5)

    def learn(self, x, y):
        pass

    def play(self, xs, ys):
        return xs[:, 1] < 0.5


def test_the_guards_time_is_not_the_learners():
    (trial,) = run(SlowToAsk, steps=10_000, timeout=0.4).trials.to_dict("records")
    assert trial["status"] == "ok"
