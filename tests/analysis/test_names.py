from pathlib import Path

from fabricated import store

import drifbench
from drifbench import Spec


def titles(results):
    return results.leaderboard().set_index("learner")["title"].to_dict()


def test_a_sweep_shows_its_defaults_and_keeps_its_stored_names():
    results = store({Spec("constant"): [0.1], Spec("constant", value=1): [0.2], Spec("majority"): [0.3]})
    assert titles(results) == {
        "constant": "constant(value=0)",
        "constant(value=1)": "constant(value=1)",
        "majority": "majority",
    }
    assert titles(drifbench.load(learners="constant(value=0)")) == {"constant": "constant(value=0)"}
    assert results.compare("constant(value=0)", "constant(value=1)")["difference"][0] < 0


def test_dotted_names_are_as_short_as_stays_distinct():
    names = ["river.naive_bayes.GaussianNB", "sklearn.naive_bayes.GaussianNB", "river.dummy.PriorClassifier"]
    results = store({Spec(name): [0.1] for name in names} | {"my.own.Label": [0.2]})
    assert list(titles(results).values()) == [
        "river.GaussianNB",
        "sklearn.GaussianNB",
        "PriorClassifier",
        "my.own.Label",
    ]


def test_a_data_file_is_called_by_its_name_unless_another_has_it_too(empty_folder):
    for number, name in enumerate(["a/rain.csv", "a/wind.csv", "b/wind.csv"]):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"x,y\n{number},0\n0.5,1\n")
    specs = ["replay(path=a/rain.csv, target=y, delay=2)", "replay(path=[a/wind.csv, b/wind.csv], target=y)"]
    assert store({"a": [0.1]}, specs).view.scenarios["title"].tolist() == [
        "rain.csv(delay=2, target=y)",
        "replay(path=a/wind.csv, target=y)",
        "replay(path=b/wind.csv, target=y)",
    ]
