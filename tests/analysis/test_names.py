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
