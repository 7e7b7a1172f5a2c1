"""Results and a baseline that the first release wrote, beside those of today."""

import json
import shutil
from pathlib import Path

import pytest

import drifbench
from drifbench.record import Written
from drifbench.store import format1, writer

DRIFT, DATA = "random-drift(d=4, delta=0.01)", "replay(path=rows.csv, target=up)"


@pytest.fixture(autouse=True)
def old(empty_folder, monkeypatch):
    """Seeds 0:3 of windowed-erm, adaptive and majority, on both scenarios."""
    shutil.copytree(Path(__file__).with_name("format1-to-pool"), "old")
    shutil.copy("old/rows.csv", ".")
    (record,) = Path("old/runs").iterdir()
    versions = json.loads(record.read_text())["versions"]
    monkeypatch.setattr(writer, "version", versions.get)
    return versions


def run(learners, out, seeds, adversaries=(DRIFT, DATA)):
    options = {"only": True, "inline": True, "steps": 500, "progress": False}
    return drifbench.run(learners=learners, adversaries=adversaries, out=out, seeds=seeds, **options)


def column(results, name, scenario=DRIFT):
    table = results.leaderboard()
    return table[table["scenario"] == scenario].set_index("learner")[name].to_dict()


def test_it_opens_with_the_new_measures_empty():
    results = drifbench.load("old")
    assert results.trials[["accuracy", "kappa", "memory"]].isna().all(axis=None)
    assert results.trials["window"].isna().all() and set(results.trials["noise"].dropna()) == {0}
    assert results.leaderboard(measure="kappa")["rank"].isna().all()
    assert column(results, "seeds", DATA)["majority"] == 1  # three copies of one trial
    assert results.rates()["family"][0] == "random-drift(d=4, delta=*)"
    assert "ratios" in results.figures(measure="accuracy")


def test_seeds_of_both_formats_pool_unless_the_learner_changed():
    run(["windowed-erm", "adaptive"], "new", "3:6", DRIFT)
    merged = drifbench.load("old", "new")
    seeds = {"windowed-erm": 6, "majority": 3, "adaptive [old]": 3, "adaptive [new]": 3}
    assert column(merged, "seeds") == seeds
    whole = run("windowed-erm", "whole", 6, DRIFT)
    assert column(merged, "error")["windowed-erm"] == column(whole, "error")["windowed-erm"]


def test_running_into_it_outdates_nothing_else():
    results = run(["majority", "constant"], "old", 3)
    table = results.leaderboard()
    assert len(table) == 8 and not results.trials["stale"].any()
    assert table["rank"].notna().sum() == 6  # two learners need a concept class
    assert results.trials.query("learner == 'majority'")["kappa"].notna().all()


def test_but_other_data_or_another_numpy_does(old):
    Path("rows.csv").write_text(Path("rows.csv").read_text().replace("\n0.", "\n1.", 1))
    results = run("constant", "old", 3)
    assert "stale" in column(results, "flag", DATA)["majority"]
    assert "stale" not in column(results, "flag")["majority"]
    shutil.copytree(Path(__file__).with_name("format1-to-pool"), "other")
    old["numpy"] = "9.9.0"
    assert "stale" in column(run("constant", "other", 3, DRIFT), "flag")["majority"]


def test_its_baseline_still_gates():
    run(["windowed-erm", "majority"], "new", 3)
    assert (
        drifbench.load("new", learners=["majority", "windowed-erm"]).gate("old/baseline.json")["passed"].all()
    )
    table = drifbench.load("new").gate("old/baseline.json")
    assert table[~table["passed"]][["learner", "detail"]].to_numpy().tolist() == [
        ["adaptive", "the results lack this learner"]
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-3", 0.001),
        ("None", None),
        ("inf", float("inf")),
        ("'a b'", "a b"),
        ("(1, up)", (1, "up")),
        ("river.drift.ADWIN(delta=0.1)", Written("river.drift.ADWIN(delta=0.1)")),
        ("{", Written("{")),
    ],
)
def test_parameters_become_values(text, value):
    assert format1.value_of(text) == value
