import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import drifbench
from drifbench.search.candidates import Builder
from drifbench.search.tune import Tunings

QUIET = {"inline": True, "progress": False}


def searched(columns):
    return pd.concat(
        pd.read_parquet(path, columns=columns) for path in Path("results/search").rglob("*.parquet")
    )


def test_with_a_fifth_of_a_grids_steps_it_comes_within_three_percent():
    suite = {"adversaries": "random-drift(delta=1e-3)", "seeds": 10, "steps": 10_000, **QUIET}
    windows = drifbench.Spec("windowed-erm", window=np.geomspace(5, 5000, 30).round().astype(int).tolist())
    grid = drifbench.run(learners=windows, only=True, out="grid", **suite)
    tuned, default = drifbench.tune("windowed-erm(window=5..5000)", effort=4e5, **suite).itertuples()

    assert tuned.ratio < 1.03 * grid.leaderboard()["ratio"].min() < default.ratio
    trials = searched(["seed", "steps"])
    assert trials["steps"].sum() + 2 * 10 * 10_000 <= grid.trials["steps"].sum() / 5
    assert trials["seed"].min() >= 10
    board = drifbench.load().leaderboard()
    assert board["ratio"].tolist() == pytest.approx([tuned.ratio, default.ratio])


def test_a_nested_river_model_is_tuned_on_streams_without_a_rate(cli):
    pytest.importorskip("river")
    learner = "river.linear_model.LogisticRegression(optimizer=river.optim.SGD(lr=1e-6..1), label=best)"
    options = ["-a", "hyperplane", "-a", "sine", "--steps", 200, "--seeds", 2, "--effort", 6000, "--inline"]
    status, out, error = cli("tune", learner, *options, "--format", "json")
    assert (status, "mean rank" in error) == (0, True), error
    tuned, default = json.loads(out)
    assert float(tuned["spec"].partition("lr=")[2].partition(")")[0]) > 0.01
    assert tuned["error"] < default["error"]
    assert "best" in drifbench.load().leaderboard()["learner"].tolist()


def test_without_a_rate_the_mean_rank_decides_and_not_the_mean_error():
    contest = Tunings(None, [Builder().scenario(drifbench.Spec("sea"), None)] * 4)
    unplayable, failed = np.nan, [0.0, np.nan, 0.0, np.nan]
    errors = np.array([[0.11, 0.11, 0.1, unplayable], [0.1, 0.1, 0.9, unplayable], failed])
    scores = contest.scores(errors)
    assert scores[1] < scores[0] < scores[2] == np.inf


def test_the_mean_ratio_breaks_a_tie_in_the_worst():
    contest = Tunings(None, [Builder().scenario(drifbench.Spec("theorem10"), None)] * 2)
    assert contest.scores(np.array([[3, 2.0], [3, 0.5], [2.9, 2.9]])).argsort().tolist() == [2, 1, 0]


def test_half_of_a_recording_is_kept_from_the_search(write, cli):
    write("rows.csv", "x,y\n" + "".join(f"{row},{int(row % 10 > 0)}\n" for row in range(100)))
    write("guess.py", """
        import drifbench
        class Guess(drifbench.Learner):
            def __init__(self, task, label_given: int):
                self.predict, self.learn = lambda x: label_given, lambda x, y: None
            predict = learn = None
        """)  # fmt: skip
    status, out, error = cli(
        "tune", "guess.py(label_given=0..1)", "-a", "replay(path=rows.csv, target=y)", "--inline"
    )
    assert status == 0, error
    assert "guess.py(label_given=1)" in out and "0.100" in out and "first half" in out
    assert set(searched(["steps"])["steps"]) == {50}


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("windowed-erm", "nothing to search"),
        ("windowed-erm(window=50..5)", "is empty"),
        ("windowed-erm(window=-9..-1)", "will not do"),
        ("windowed-erm(window=5..50)", "cannot play sea"),
    ],
)
def test_bad_input_is_refused(learner, message, cli):
    status, _, error = cli("tune", learner, "-a", "sea", "--steps", 100, "--inline")
    assert (status, message in error) == (2, True), error
    assert not Path("results/runs").exists()
