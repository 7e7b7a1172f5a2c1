import json
import shlex
from pathlib import Path

import pytest
from drifbench.adversaries.composite import STARTS

import drifbench
from drifbench.search.evaluator import Evaluator

PLANTED = Path(__file__).parents[1] / "planted.py"
SMALL = {"seeds": 3, "steps": 2000, "inline": True, "progress": False}
FLAGS = ["--seeds", 3, "--steps", 2000, "--inline"]
SWEEP = """
    import numpy as np
    from drifbench import Adversary, Block, bounce, step_ranges
    from drifbench.concepts import Thresholds

    class Sweep(Adversary):
        def __init__(self, pace: float = 0.1):
            if pace < 0.05:
                raise ValueError("too slow")
            self.concepts, self.delta, self.pace = Thresholds(1), 1e-2, pace

        def blocks(self, rng):
            for steps in step_ranges(1):
                yield Block(bounce(self.pace * self.delta * steps[:, None]))  # over budget if pace > 1

        def search_ranges(self):
            return {"pace": "0.01..3"}

        def explain(self):
            return f"It sweeps at {self.pace} of the budget."
"""
LATE = """
    from pathlib import Path
    import drifbench

    class Late(drifbench.Learner):
        def __init__(self, task):
            self.steps = self.guess = 0

        def predict(self, x):
            return self.guess

        def learn(self, x, y):
            self.steps += 1
            if self.steps == 1200:
                self.guess = int(Path("guess.txt").read_text())
"""


@pytest.fixture
def small_standard(monkeypatch, write):
    """The real one would compile every adversary."""
    path = write("small.toml", 'adversaries = ["composite(delta=1e-2, size=[0.02, 0.2, 20], keep=1)"]')
    monkeypatch.setattr("drifbench.plan.catalog.suites", lambda: {"standard": path})


pytestmark = pytest.mark.usefixtures("small_standard")


@pytest.mark.parametrize("flaw", ["Blind", "Upward"])
def test_it_finds_a_planted_flaw_that_no_starting_point_is_made_for(flaw):
    learner = f"{PLANTED}::{flaw}"
    starts = [drifbench.Spec("composite", delta=1e-3, **start) for start in STARTS.values()]
    known = drifbench.run(learners=learner, only=True, adversaries=starts, **SMALL).leaderboard()
    found = drifbench.attack(learner, "composite(delta=1e-3)", effort=7e5, **SMALL).iloc[0]
    assert found["ratio"] > 1.25 * known["ratio"].max()


def test_it_finds_that_a_learner_sleeps_when_all_is_calm():
    options = SMALL | {"effort": 6e5, "steps": 6000}
    found = drifbench.attack(f"{PLANTED}::Sleepy", "composite(delta=1e-3)", **options).iloc[0]
    assert found["ratio"] > 2  # awake, it is proved to stay near √2


def test_a_users_adversary_is_searched_past_its_failures_and_the_finding_repeats(write, cli):
    write("mine.py", SWEEP)
    status, out, error = cli("attack", "conservative", "-a", "mine.py", *FLAGS)
    assert status == 0, error
    assert "overspent" in error and "too slow" in error
    assert "at least" in out and "It sweeps at" in out and "worst on standard" in out
    assert cli("leaderboard")[0] == 2  # no candidate, and not the finding either

    _, table, error = cli("attack", "conservative", "-a", "mine.py", *FLAGS, "--format", "json")
    found, standard = json.loads(table)
    assert 0.85 < float(found["spec"].removeprefix("mine.py(pace=")[:-1]) <= 1
    assert "size=0.2)" in standard["spec"]
    command = shlex.split(out.splitlines()[-1])
    (row,) = json.loads(cli(*command[1:], "--inline", "--format", "json")[1])
    assert (row["ratio"], row["low"] / row["rate"]) == pytest.approx((found["ratio"], found["low"]))


def test_it_resumes_after_an_interruption_and_finds_the_same_on_ray(monkeypatch, capsys):
    def attack(**options):
        family = "random-drift(delta=1e-2, run=1.0..100, d=[1, 2])"
        return drifbench.attack("conservative", family, **SMALL | {"effort": 6e4} | options)

    def files():
        return set(Path("results").rglob("*.parquet"))

    def interrupted(self, pairings, play=Evaluator.play):
        if len(files()) == 2:
            raise KeyboardInterrupt
        return play(self, pairings)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Evaluator, "play", interrupted)
        attack(progress=True)
    assert "Run the same command again" in capsys.readouterr().err
    resumed = attack()
    assert len(files()) == len({path.parent for path in files()}) > 2  # no round was played twice
    assert resumed.equals(attack(out="elsewhere", inline=False, workers=2))


def test_an_edit_to_a_file_that_only_the_confirmation_reads_is_noticed(write):
    write("late.py", LATE)
    options = SMALL | {"effort": 4000, "steps": 1500}  # most of the search's trials have 1,000 steps
    errors = []
    for guess in "01":
        write("guess.txt", guess)
        family = "random-drift(d=1, delta=1e-2, run=1.0..9)"
        errors.append(drifbench.attack("late.py", family, **options)["error"][0])
    assert errors[0] != errors[1]


def test_without_a_rate_it_maximises_the_error():
    found = drifbench.attack("previous-label", "sea(noise=0.0..0.5)", effort=4e4, **SMALL).iloc[0]
    assert found.isna()["ratio"]
    assert found["low"] < found["error"] < found["high"]
    assert float(found["spec"].removeprefix("sea(noise=")[:-1]) < 0.1  # noise shrinks the excess error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["conservative", "-a", "theorem10"], "nothing to search"),
        (["conservative", "-a", "theorem10(d=[4])"], "nothing to search"),
        (["conservative", "-a", "composite(size=3..1)"], "is empty"),
        (["conservative", "-a", "composite(size=[])"], "nothing to search"),
        (["conservative", "-a", "composite(sise=1..3)"], "Did you mean size"),
        (["conservative", "--effort", "lots"], "whole number of steps"),
        (["conservative", "--effort", "10"], "Give --effort 8000"),
        (["windowed-erm(window=[1, 2])"], "takes one learner"),
        (["conservative", "-a", "sea(noise=[0, 0.1])"], "cannot play sea"),
    ],
)
def test_bad_input_is_refused(arguments, message, cli):
    status, _, error = cli("attack", *arguments, *FLAGS)
    assert (status, message in error) == (2, True), error


def test_a_learner_that_always_fails_has_no_finding(write, cli):
    write("bad.py", "import drifbench\nclass Bad(drifbench.Learner):\n    predict = learn = lambda *_: 1 / 0")
    status, out, error = cli("attack", "bad.py", "--effort", 10_000, *FLAGS)
    assert (status, out, "ZeroDivisionError" in error) == (1, "", True)
