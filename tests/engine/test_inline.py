"""What a trial does with learners and adversaries that misbehave, seen without Ray."""

import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from processes import figures

import drifbench
from drifbench import Adversary, Block, Learner, step_ranges
from drifbench.concepts import Thresholds
from drifbench.engine import feed


def run(learners, adversaries="random-drift(delta=1e-3)", **options):
    options = {"only": True, "inline": True, "seeds": 3, "steps": 1000} | options
    return drifbench.run(learners=learners, adversaries=adversaries, **options)


class Zero(Learner):
    def predict(self, x):
        return 0

    def learn(self, x, y):
        pass


class Greedy(Adversary):
    def __init__(self):
        self.concepts, self.delta = Thresholds(1), 1e-4

    def blocks(self, rng):
        for steps in step_ranges():
            yield Block(target=0.5 * (steps[:, None] >= 700))


def test_an_adversary_that_overspends_is_blamed_once_for_every_learner(capsys):
    results = run([Zero, "majority"], [Greedy, "theorem10"])
    failed = results.trials.query("status == 'failed'")
    assert results.run_failed and set(failed["scenario"]) == {"Greedy"} and len(failed) == 6
    assert failed["message"].str.contains("overspent at step 700").all()
    assert capsys.readouterr().err.count("Greedy failed in 6 trials") == 1


@pytest.mark.parametrize("answer", [None, 2, -1, 0.5, "1", [1], float("nan")])
def test_a_prediction_must_be_0_or_1(answer):
    class Odd(Zero):
        def predict(self, x):
            return answer

    assert run(Odd, seeds=1).trials["message"].item().startswith("a prediction must be 0 or 1")


def test_exiting_fails_only_the_trial(cli, write):
    write(
        "quits.py", "import sys\nclass Quits:\n predict = learn = __init__ = lambda self, task: sys.exit(0)"
    )
    status, out, err = cli("run", "--only", "-l", "quits.py", "-l", "coin", "-a", "theorem10", "--inline")
    assert status == 1 and "SystemExit" in err and "20 failed" in out


def test_a_hang_in_python_times_out_even_if_it_swallows_exceptions():
    class Spins(Zero):
        def predict(self, x):
            while True:
                try:
                    sum(range(1000))
                except Exception:
                    continue

    trials = run([Spins, "coin"], seeds=1, timeout=0.5).trials.set_index("learner")
    assert trials["status"].to_dict() == {"Spins": "timeout", "coin": "ok"}


def test_prints_and_global_generators_harm_nothing(capfd):
    class Loud(Zero):
        def predict(self, x):
            return random.getrandbits(1) ^ int(np.random.randint(2))

        def learn(self, x, y):
            print("noise", end="") if x[1] < 0.01 else None

    before = random.getstate()
    run(Loud, out="a")
    run(["coin", Loud], out="b", seeds="1:3")
    assert "noise" not in capfd.readouterr().out
    assert random.getstate() == before
    assert figures("a")[1:] == figures("b", learners="Loud")


def test_a_stream_too_large_to_keep_gives_the_same_figures(monkeypatch):
    run(["windowed-erm", "coin"], ["theorem12", "saved-up"], out="kept")
    monkeypatch.setattr(feed, "KEPT_BYTES", 0)
    run(["windowed-erm", "coin"], ["theorem12", "saved-up"], out="remade")
    assert figures("kept") == figures("remade")


def test_memory_does_not_grow_with_the_steps():
    peaks = []
    for steps in (1000, 200_000, 2_000_000):
        tracemalloc.start()
        run("windowed-erm", seeds=1, steps=steps)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


@pytest.mark.parametrize("spec", ["theorem11(gamma=1e-2)", "random-drift(delta=1e-2)"])
def test_the_exported_stream_is_the_one_that_is_scored(cli, spec):
    assert cli("stream", spec, "--seed", 2, "--steps", 1000, "--out", "s.parquet")[0] == 0
    stream = pd.read_parquet("s.parquet")
    pd.testing.assert_frame_equal(stream, drifbench.stream(spec, seed=2, steps=1000))
    trial = run(Zero, spec, seeds="2:3").trials.iloc[0]
    assert list(stream) == ["episode", "x0", "x1", "y", "weight", "gamma", "delta"]
    assert trial["mistakes"] == stream["y"].sum()
    assert trial["error"] == pytest.approx(
        (stream["y"] * stream["weight"]).sum() / (stream["weight"] > 0).sum()
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "smoke", "--workers", "0"], "workers"),
        (["run", "smoke", "--timeout", "-1"], "timeout"),
        (["run", "smoke", "--inline", "--address", "a:1"], "--inline"),
        (["run", "smoke", "--out", "/dev/null/results"], "not a folder"),
        (["stream", "theorem10(d=[1, 2])", "--out", "s.parquet"], "one scenario"),
        (["stream", "theorem10", "--out", "s.txt"], ".parquet"),
        (["stream", "theorem10", "--out", "nowhere/s.csv"], "Cannot write"),
        (["stream", "theorem10", "--out", "s.csv", "--seed", "-1"], "seed"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(cli, tmp_path, words, cause):
    status, out, err = cli(*words)
    assert (status, out) == (2, "") and cause in err
    assert not list(tmp_path.iterdir())
