"""River and scikit-learn models play as they would in their own libraries, seeded and fresh."""

import random
import sys
import warnings

import numpy as np
import pytest
from plugged import SCENARIO, mistakes, run
from river import drift, ensemble, evaluate, forest, linear_model, metrics, preprocessing, tree
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import drifbench
from drifbench import Estimator, InputError, Spec


def by_river(model, steps):
    """River leaves out a step without a prediction, where we predict 0."""
    stream = drifbench.stream(SCENARIO, steps=steps)
    examples = list(zip(stream[["x0", "x1"]].to_dict("records"), stream["y"] == 1, strict=True))
    counts = evaluate.progressive_val_score(examples, model, metrics.Accuracy()).cm
    skipped = stream["y"][: steps - counts.n_samples]
    return counts.n_samples - counts.total_true_positives + skipped.sum()


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        (
            "river.tree.HoeffdingTreeClassifier(grace_period=50)",
            tree.HoeffdingTreeClassifier(grace_period=50),
        ),
        (
            "river.tree.HoeffdingAdaptiveTreeClassifier(drift_detector=river.drift.ADWIN(delta=0.1), seed=1)",
            tree.HoeffdingAdaptiveTreeClassifier(drift_detector=drift.ADWIN(delta=0.1), seed=1),
        ),
        (None, preprocessing.StandardScaler() | linear_model.LogisticRegression()),
        (None, forest.ARFClassifier(n_models=2, seed=3)),
        (None, ensemble.VotingClassifier([linear_model.Perceptron(), tree.HoeffdingTreeClassifier()])),
    ],
    ids=["tree", "nested", "pipeline", "forest", "voting"],
)
def test_mistakes_equal_rivers_own_evaluation(spec, model):
    assert mistakes(spec or model, steps=600) == [by_river(model, 600)]


def test_mistakes_equal_a_plain_scikit_learn_loop():
    stream = drifbench.stream(SCENARIO, steps=100)
    xs, ys = stream[["x0", "x1"]].to_numpy(), stream["y"].to_numpy()
    scaler, model, wrong = StandardScaler(), SGDClassifier(random_state=1), ys[0]
    for t in range(99):
        x = scaler.partial_fit(xs[[t]]).transform(xs[[t]])
        wrong += model.partial_fit(x, ys[[t]], [0, 1]).predict(scaler.transform(xs[[t + 1]]))[0] != ys[t + 1]
    assert mistakes(make_pipeline(scaler, model), steps=100) == [wrong]  # trained by now, which must not show


class Bagged(Estimator):
    model = preprocessing.StandardScaler() | ensemble.BaggingClassifier(linear_model.Perceptron(), 3)


@pytest.mark.parametrize(
    "learner",
    [
        "river.forest.ARFClassifier(n_models=2, grace_period=5)",
        "river.drift.DriftRetrainingClassifier(model=river.forest.ARFClassifier(n_models=2))",
        "sklearn.neural_network.MLPClassifier(hidden_layer_sizes=(3,), learning_rate_init=0.3)",
        Bagged.model,
        Bagged,
    ],
    ids=range(5),
)
def test_an_unset_seed_comes_from_the_trial(learner):
    xs, noise = np.random.default_rng(0).normal(size=(2, 50))
    np.savetxt("data.csv", np.c_[xs, xs > 5 * noise], header="x y")
    options = {"adversaries": "replay(path=data.csv, target=y)", "seeds": 4}
    counts = mistakes(learner, **options)
    assert len(set(counts)) > 1  # the stream is the same on each seed
    assert mistakes(learner, **options | {"seeds": "2:4", "out": "again"}) == counts[2:]


def test_a_trained_model_starts_afresh_and_is_left_alone():
    model = linear_model.Perceptron()
    model.learn_one({"x0": 50.0, "x1": -70.0}, True)
    weights = model.weights
    assert mistakes(model, seeds=2) == mistakes("perceptron", seeds=2, out="other")
    assert model.weights == weights


class Sometimes:
    """Predicts 1, except while the number of labels that it has learned is in one of the gaps."""

    def __init__(self, gaps=()):
        self.gaps, self.labels = gaps, 0

    def predict_one(self, x):
        return None if any(start <= self.labels < end for start, end in self.gaps) else True

    def learn_one(self, x, y):
        assert list(x) == ["x0", "x1"] and type(y) is bool
        self.labels += 1


@pytest.mark.parametrize("gaps", [((0, 150),), ((0, 30), (170, 200)), ((195, 200),)], ids=str)
def test_no_prediction_counts_as_0_while_a_model_warms_up(gaps):
    ys = drifbench.stream(SCENARIO, steps=200)["y"].to_numpy()
    predictions = np.ones(200)
    for start, end in gaps:
        predictions[start:end] = 0
    assert mistakes(Spec(Sometimes, gaps=gaps)) == [np.sum(predictions != ys)]


@pytest.mark.parametrize("start", [0, 150])
def test_a_model_that_never_predicts_or_stops_for_good_fails(start):
    silent = Spec(Sometimes, gaps=((start, 10**6),))
    (trial,) = run(silent).trials.itertuples()
    assert trial.status == "failed"
    assert f"None throughout its last {200 - start} labels" in trial.message
    with pytest.raises(drifbench.CheckError, match="predicted None"):
        drifbench.check(silent)


def test_a_subclass_that_has_its_own_predict_is_asked():
    class Contrary(Estimator):
        model = Sometimes()

        def predict(self, x):
            return 1 - super().predict(x)

    assert mistakes(Contrary) == mistakes("constant", out="other")


class Guess:
    def __init__(self, seed=42):
        self.rng = random.Random(seed)

    def predict_one(self, x):
        return self.rng.random() < 0.5

    def learn_one(self, x, y):
        pass


def test_a_seed_that_equals_its_default_is_kept():
    ys, rng = drifbench.stream(SCENARIO, steps=200)["y"], random.Random(42)
    assert mistakes(Spec(Guess, seed=42)) == [sum((rng.random() < 0.5) != y for y in ys)]


def test_a_warning_at_every_step_is_shown_once():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        mistakes("sklearn.naive_bayes.GaussianNB()", steps=20)
    assert 0 < len(shown) == len({(warning.filename, warning.lineno) for warning in shown})


def test_nested_specs_sweep_and_have_one_name():
    name = "river.linear_model.LogisticRegression"
    learners = [
        f"{name}(optimizer=river.optim.SGD(lr=[0.01, 0.5]), l2=0.0)",
        f"{name}(optimizer=river.optim.SGD)",
        Spec(name, optimizer=Spec("river.optim.SGD", lr=0.5)),
    ]
    assert run(*learners).trials["learner"].tolist() == [
        f"{name}(optimizer=river.optim.SGD())",
        f"{name}(optimizer=river.optim.SGD(lr=0.5))",
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("river.tree.HoefdingTreeClassifier()", "Did you mean HoeffdingTreeClassifier"),
        ("river.tree.HoeffdingTreeClassifier(grace_perod=5)", "Did you mean grace_period"),
        ("river.ensemble.BaggingClassifier()", "needs a value for model"),
        ("river.preprocessing.StandardScaler() | river.linear_model.Perceptron()", "pipeline.*file"),
        ("river.drift.ADWIN()", "is no learner"),
        ("sklearn.svm.SVC()", "partial_fit"),
        ("sklearn.linear_model.SGDClassifier(loss=hing)", "Cannot build.*'loss' parameter"),
    ],
)
def test_a_bad_spec_is_refused_before_anything_runs(spec, message):
    with pytest.raises(InputError, match=message):
        run(spec)


@pytest.mark.parametrize(
    ("module", "package"), [("river", "river"), ("sklearn", "scikit-learn"), ("capymoa", "capymoa")]
)
def test_a_missing_extra_gives_the_install_command(module, package, monkeypatch, write):
    monkeypatch.setattr(sys, "path", [path for path in sys.path if "site-packages" not in path])
    monkeypatch.delitem(sys.modules, module, raising=False)
    for spec in (f"{module}.linear_model.Perceptron()", write("mine.py", f"import {module}")):
        with pytest.raises(InputError, match=f"pip install {package}"):
            run(spec)
