import pandas as pd
import pytest
from fabricated import FAILED, MISSING, ONE, SWEEP, store

import drifbench
from drifbench import InputError, Spec

SMALL = {"only": True, "adversaries": "theorem10(delta=1e-2)", "steps": 1000, "seeds": 3, "inline": True}


def shown(results, column):
    return sorted(set(results.leaderboard()[column]))


def test_the_latest_runs_scenarios_with_every_learner_stored_for_them():
    store({"old": [0.1]}, [ONE, "theorem10"])
    results = store({"new": [0.2]})
    assert shown(results, "scenario") == ["random-drift(d=4, delta=1e-3)"]
    assert shown(results, "learner") == ["new", "old"]
    assert len(drifbench.load(all=True).leaderboard()) == 3
    with pytest.raises(InputError, match="--all"):
        drifbench.load(adversaries="theorem10")


def test_an_edit_supersedes_and_its_undoing_restores():
    store({"a": [0.1]})
    with pytest.raises(InputError, match="one version"):
        drifbench.load(learners="a@previous")
    assert store({"a": [0.2]}, version=1).trials["error"].tolist() == [0.2]
    assert drifbench.load(learners="a@previous").trials["error"].tolist() == [0.1]
    assert store({"a": [MISSING]}).trials["error"].tolist() == [0.1]


def test_a_new_label_renames_stored_rows():
    store({Spec("coin"): [0.5, 0.4]})
    trials = store({Spec("coin", label="toss"): [MISSING, MISSING]}).trials
    assert trials[["learner", "error"]].to_numpy().tolist() == [["toss", 0.5], ["toss", 0.4]]


def test_a_success_outlives_a_failure_in_either_order():
    store({"a": [FAILED, 0.2]})
    assert store({"a": [0.1, FAILED]}).trials["error"].tolist() == [0.1, 0.2]


def test_folders_merge_with_each_seed_once():
    store({"a": [0.1, 0.2]}, out="one")
    store({"a": [0.2, 0.3, MISSING]}, out="two", first=1)
    board = drifbench.load("one", "two", "one").leaderboard()
    assert board.loc[0, ["seeds", "missing", "error"]].tolist() == pytest.approx([3, 1, 0.2])


def test_horizons_are_kept_apart():
    store({"a": [0.1]}, steps=1000)
    store({"a": [0.2]}, steps=2000)
    assert [name[-11:] for name in shown(drifbench.load(all=True), "scenario")] == [
        "1,000 steps",
        "2,000 steps",
    ]


def test_filters_take_names_and_parameters_however_spelled():
    store({Spec("constant", value=1): [0.1], Spec("constant"): [0.1], "b": [0.1]}, [SWEEP, "theorem10"])
    assert shown(drifbench.load(learners="constant"), "learner") == ["constant", "constant(value=1)"]
    results = drifbench.load(adversaries="random-drift(delta=[0.001, 1e-5])", learners="constant(value=1.0)")
    assert results.trials[["delta", "value"]].to_numpy().tolist() == [[1e-3, 1], [1e-5, 1]]
    with pytest.raises(InputError, match="Did you mean constant"):
        drifbench.load(learners="konstant")


def test_errors_are_looked_up_by_pairing_and_seed():
    view = store({"a": [0.1, MISSING], "b": [FAILED, 0.4]}, first=2**52).view
    pairings, seeds = view.pairing[[0, 0, 1, 2]], view.seed[[0, 2, 1, 2]]
    assert view.at(pairings, seeds, view.error).tolist() == pytest.approx(
        [0.1, FAILED, FAILED, 0.4], nan_ok=True
    )


def test_previous_passes_over_a_version_that_never_worked(write):
    for answer in (0, 2, 1):
        write("mine.py", f"class Mine:\n __init__ = learn = lambda *_: None\n predict = lambda *_: {answer}")
        results = drifbench.run(learners="mine.py", **SMALL)
    assert results.compare("Mine", "Mine@previous")["verdict"].iloc[-1] == "worse"


def test_the_latest_runs_seeds_are_shown_and_no_others_count():
    store({"a": [0.1, FAILED, 0.1], "tuned": [0.01] * 3})
    results = store({"a": [0.3, 0.5]}, first=100)
    table = results.leaderboard().set_index("learner")
    assert table.loc["a", ["rank", "seeds", "failed", "error"]].tolist() == pytest.approx([1, 2, 0, 0.4])
    assert table.loc["tuned", "flag"] == "other seeds" and pd.isna(table.loc["tuned", "rank"])
    assert results.gate(max_ratio=100)["passed"].all() and "6 more trials" in repr(results)
    assert drifbench.load(seeds="2:101").trials["seed"].tolist() == [2, 100, 2]
    assert len(drifbench.load(all=True).trials) == 8
    with pytest.raises(InputError, match="no trial on the seeds 50:60"):
        drifbench.load(seeds="50:60")


def test_an_edit_outdates_every_setting_of_that_plug_in_and_no_other():
    settings = {Spec("windowed-erm", window=window): [0.1] for window in (5, 6, 7)}
    store(settings | {"other": [0.1]})
    trials = store({Spec("windowed-erm", window=6): [0.4]}, version=1).trials
    assert trials[~trials["stale"]]["learner"].tolist() == ["windowed-erm(window=6)", "other"]
    assert not store({Spec("windowed-erm", window=6): [0.1]}).trials["stale"].any()  # it is undone


def test_namesakes_in_merged_folders_are_told_apart():
    store({"Mine": [0.1], "same": [0.3]}, out="one")
    store({"Mine": [0.2]}, out="two", version=1)
    merged = drifbench.load("one", "two")
    assert merged.leaderboard()["learner"].tolist() == ["Mine [one]", "Mine [two]", "same"]
    assert merged.compare("Mine [one]", "Mine [two]")["difference"][0] == pytest.approx(-0.1)
    assert len(drifbench.load("one", "two", learners="Mine").trials) == 2


def test_namesakes_from_two_files_are_no_edit_but_a_moved_file_is_the_same():
    store({Spec("coin"): [0.1]}, origin="a/mine.py")
    results = store({Spec("coin"): [0.2]}, origin="b/mine.py", version=1)
    assert shown(results, "learner") == ["coin [a/mine.py]", "coin [b/mine.py]"]
    assert not results.trials["stale"].any()
    for origin, version in (("a.py", 0), ("a.py", 1), ("b.py", 1), ("b.py", 2)):
        results = store({Spec("coin"): [version / 10]}, out="moved", origin=origin, version=version)
    assert results.trials[["learner", "error"]].to_numpy().tolist() == [["coin", 0.2]]


def test_a_learner_that_refused_some_seeds_has_no_rank_and_fails_the_gate():
    results = store({"sly": [0.01, MISSING], "b": [0.1, 0.1]}, absent=[(0, 0)])
    assert results.leaderboard()["rank"].tolist() == [1, pd.NA]
    assert results.gate(max_ratio=9)["passed"].tolist() == [False, True]
    assert results.compare("sly", "b")["verdict"].tolist() == ["undecided"] * 2
    assert drifbench.load(seeds=1).leaderboard()["rank"].tolist() == [1, 2]


def test_a_class_or_a_spec_names_its_rows():
    class Mine(drifbench.Learner):
        def __init__(self, task, answer=0):
            self.predict = lambda x: answer

        predict = learn = lambda *_: None

    results = drifbench.run(learners=[Spec(Mine, answer=[0, 1]), "coin"], **SMALL)
    assert results.compare(Mine, Spec(Mine, answer=1))["verdict"].iloc[-1] == "better"
    assert drifbench.load(learners=Mine).trials["learner"].nunique() == 2
