"""Seeds that could only repeat a trial, and learners that refuse some seeds."""

from pathlib import Path

import pytest
from processes import stored

import drifbench
from drifbench import Learner, NotApplicable
from drifbench.engine import schedule

FILE = "replay(path=rows.csv, target=y)"


def run(learners, adversaries, **options):
    return drifbench.run(learners=learners, adversaries=adversaries, only=True, inline=True, **options)


@pytest.fixture(autouse=True)
def rows(empty_folder):
    Path("rows.csv").write_text("x,y\n" + "".join(f"{i},{i // 7 % 2}\n" for i in range(300)))


def test_only_a_learner_that_draws_randomness_plays_every_seed_of_a_file(capsys):
    trials = run(["previous-label", "coin"], FILE, seeds=20).trials.groupby("learner")
    err = capsys.readouterr().err
    assert trials["seed"].agg(sorted).tolist() == [list(range(20))] * 2
    assert trials["mistakes"].agg(set)["previous-label"] == {42} and trials["mistakes"].nunique()["coin"] > 5
    assert trials["seconds"].nunique()["previous-label"] == 1
    assert "Running 40 trials (at most 12.0k steps)" in err
    assert "Played 21 trials" in err and "copied 19 more" in err
    assert err.count("300 rows") == 1


def test_labels_that_are_revealed_at_random_make_every_seed_count(capsys):
    trials = run("previous-label", "replay(path=rows.csv, target=y, reveal=[0.3, 0.5])", seeds=10).trials
    err = capsys.readouterr().err
    assert trials["mistakes"].nunique() > 4 and "Played 20 trials" in err and err.count("300 rows") == 1


class Choosy(Learner):
    def __init__(self, task, share):
        if task.rng.random() < share:
            raise NotApplicable("a poor start")

    def predict(self, x):
        return 0

    def learn(self, x, y):
        pass


@pytest.mark.parametrize("scenario", [FILE, "theorem10"])
def test_refusing_some_seeds_fails_them_however_the_run_is_cut_up(monkeypatch, scenario):
    learner = drifbench.Spec(Choosy, share=0.8)
    whole = run(learner, scenario, seeds=30, steps=300, out="whole")
    monkeypatch.setattr(schedule, "job_seconds", lambda workers: 1e-9)
    for seeds in ("20:30", 1, 30):
        pieces = run(learner, scenario, seeds=seeds, steps=300, out="pieces")
    statuses = [results.trials.sort_values("seed")["status"].tolist() for results in (whole, pieces)]
    assert statuses[0] == statuses[1] and len(statuses[0]) == 30 and set(statuses[0]) == {"ok", "failed"}
    assert whole.run_failed and whole.leaderboard()["rank"].isna().all()


@pytest.mark.parametrize("scenario", [FILE, "theorem10"])
def test_refusing_every_seed_is_no_failure(scenario, capsys):
    results = run([drifbench.Spec(Choosy, share=1), "coin"], scenario, seeds=30, steps=300)
    assert not results.run_failed and set(stored("results")["learner"]) == {"coin"}
    assert results.leaderboard()["flag"].str.contains("not applicable").tolist() == [False, True]
    assert "30 more were not applicable" in capsys.readouterr().err
