"""Every River classifier that builds with defaults, some ensembles and pipelines, and River's own loop."""

import importlib
import inspect
import pkgutil

import river
from river import (
    base,
    compose,
    drift,
    ensemble,
    feature_extraction,
    forest,
    imblearn,
    linear_model,
    multiclass,
    neighbors,
    optim,
    preprocessing,
    tree,
)

NOT_FOR_FEATURES = ("api", "compat", "conftest", "datasets", "misc")  # misc has only a classifier of texts


def default_classifiers():
    found = {}
    for package in pkgutil.iter_modules(river.__path__):
        if package.name.startswith("_") or package.name in NOT_FOR_FEATURES:
            continue
        for name, cls in inspect.getmembers(
            importlib.import_module(f"river.{package.name}"), inspect.isclass
        ):
            if issubclass(cls, base.Classifier) and not inspect.isabstract(cls):
                parameters = inspect.signature(cls).parameters.values()
                if all(one.default is not one.empty for one in parameters):
                    found[name] = cls
    return found


def models(seed):
    """By name. With a seed of None, no part is seeded."""

    def logistic():
        return linear_model.LogisticRegression(optim.SGD(0.1))

    def adaptive_tree():
        return tree.HoeffdingAdaptiveTreeClassifier(grace_period=20, seed=seed)

    def seeded(cls):
        return cls(seed=seed) if "seed" in inspect.signature(cls).parameters else cls()

    defaults = {name: seeded(cls) for name, cls in default_classifiers().items()}
    projected = preprocessing.GaussianRandomProjector(n_components=1, seed=seed) | logistic()
    random_resets = drift.DummyDriftDetector("random", t_0=40, w=20, dynamic_cloning=True, seed=seed)
    return defaults | {
        "KNNClassifier": neighbors.KNNClassifier(engine=neighbors.SWINN(maxlen=60, warm_up=30, seed=seed)),
        "bagging": ensemble.BaggingClassifier(projected, n_models=5, seed=seed),
        "leveraging": ensemble.LeveragingBaggingClassifier(tree.HoeffdingTreeClassifier(), 3, seed=seed),
        "boosting": ensemble.AdaBoostClassifier(adaptive_tree(), n_models=3, seed=seed),
        "voting": ensemble.VotingClassifier([adaptive_tree(), forest.AMFClassifier(2, seed=seed)]),
        "stacking": ensemble.StackingClassifier([adaptive_tree(), logistic()], logistic()),
        "resetting": forest.ARFClassifier(n_models=2, drift_detector=random_resets, seed=seed),
        "retraining": drift.DriftRetrainingClassifier(forest.ARFClassifier(n_models=2, seed=seed)),
        "sampling": imblearn.RandomOverSampler(logistic(), {False: 0.5, True: 0.5}, seed=seed),
        "one_vs_rest": preprocessing.StandardScaler() | multiclass.OneVsRestClassifier(logistic()),
        "one_hot": (
            (compose.SelectType(float) | preprocessing.StandardScaler())
            + (compose.SelectType(str) | preprocessing.OneHotEncoder())
        )
        | linear_model.SoftmaxRegression(),
        "kernel": feature_extraction.RBFSampler(n_components=3, seed=seed) | logistic(),
    }


def mistakes_at_home(model, examples):
    """A missing prediction counts as class 0."""
    wrong = 0
    for features, label in examples:
        features = dict(features)
        wrong += (model.predict_one(features) or 0) != label
        model.learn_one(features, label)
    return wrong
