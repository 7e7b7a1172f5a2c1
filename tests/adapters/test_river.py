"""River's models make the mistakes of River's own loop. `scripts/river_study.py` goes further."""

import math
from string import ascii_letters

import pytest
from adapted import COLOURS, mistakes, predictions, predictions_in_bulk, rows, task
from plugged import SCENARIO, run
from plugged import mistakes as mistakes_in_a_run
from river import (
    base,
    compose,
    ensemble,
    evaluate,
    forest,
    linear_model,
    metrics,
    naive_bayes,
    preprocessing,
    tree,
)
from river_models import mistakes_at_home, models

import drifbench
from drifbench import NotApplicable, adapters

SEEDED, UNSEEDED = models(1), models(None)


def named(examples, classes=2, nominal=False):
    """The same rows, as River's own data sets would give them."""
    for (price, colour), y in examples:
        features = {} if math.isnan(price) else {"price": price}
        if not math.isnan(colour):
            features["colour"] = COLOURS[int(colour)] if nominal else colour
        yield features, y == 1 if classes == 2 else y


@pytest.mark.parametrize("name", SEEDED)
def test_a_model_is_repeatable_and_with_every_seed_given_makes_its_own_mistakes(name):
    examples = rows(70)
    assert predictions(UNSEEDED[name], examples) == predictions(UNSEEDED[name], examples)
    ours = [mistakes(SEEDED[name], examples, name=trial) for trial in ("one", "other")]
    assert ours == [mistakes_at_home(SEEDED[name], named(examples))] * 2


def test_each_member_of_an_ensemble_draws_its_own_seed():
    with adapters.repeatable("trial"):
        bag = adapters.learner(task(), UNSEEDED["bagging"], dict).model
    assert len({member[0]._rng.random() for member in bag}) == len(bag)


def test_trained_members_start_afresh():
    members = [linear_model.Perceptron(), naive_bayes.GaussianNB()]
    voting, examples = ensemble.VotingClassifier(members), rows(30)
    own = mistakes_at_home(voting, named(examples))
    assert mistakes(voting, examples) == own


@pytest.mark.parametrize(
    ("model", "at_home"),
    [
        (tree.HoeffdingAdaptiveTreeClassifier(grace_period=20, seed=1), None),
        (compose.Discard("colour") | naive_bayes.GaussianNB(), None),
        (SEEDED["one_hot"].clone(), None),
        (
            forest.ARFClassifier(2, seed=1),
            forest.ARFClassifier(2, seed=1, nominal_attributes=["colour"]),
        ),
        (
            ensemble.BaggingClassifier(tree.HoeffdingTreeClassifier(20), 2, seed=1),
            ensemble.BaggingClassifier(
                tree.HoeffdingTreeClassifier(20, nominal_attributes=["colour"]), 2, seed=1
            ),
        ),
    ],
    ids=["tree", "discard", "one-hot", "forest", "bagging"],
)
def test_names_words_missing_values_and_many_classes(model, at_home):
    examples = rows(200, classes=4, missing=0.1)
    kind = {"classes": 4, "nominal": True}
    assert predictions_in_bulk(model, examples, **kind) == predictions(model, examples, **kind)
    ours = mistakes(model, examples, **kind)
    assert ours == mistakes_at_home(model if at_home is None else at_home, named(examples, 4, nominal=True))


class Latest(base.Classifier):
    """Like most classifiers that users write, it does not say that it takes many classes."""

    label = None

    def learn_one(self, x, y):
        self.label = y

    def predict_one(self, x):
        return self.label


def test_what_cannot_play_a_task_says_why():
    for binary in (linear_model.LogisticRegression, UNSEEDED["bagging"], UNSEEDED["kernel"]):
        with pytest.raises(NotApplicable, match="two classes, not 3"):
            predictions(binary, [], classes=3)
    with pytest.raises(NotApplicable, match=r"'colour' is nominal.*OneHotEncoder"):
        predictions(naive_bayes.GaussianNB, [], nominal=True)
    examples = rows(20, classes=3)
    assert predictions(compose.Discard() | Latest(), examples, classes=3)[1:] == [y for _, y in examples[:-1]]


def test_late_labels_count_as_in_rivers_evaluation():
    stream = drifbench.stream(SCENARIO, steps=200)
    examples = zip(stream[["x0", "x1"]].to_dict("records"), stream["y"] == 1, strict=True)
    counts = evaluate.progressive_val_score(
        examples, naive_bayes.GaussianNB(), metrics.Accuracy(), delay=30
    ).cm
    own = counts.n_samples - counts.total_true_positives + stream["y"][:30].sum()
    assert mistakes_in_a_run(naive_bayes.GaussianNB, adversaries=SCENARIO.replace(")", ", delay=30)")) == [
        own
    ]


def test_the_size_of_a_model_includes_its_parts_in_rust():
    model, stream = forest.AMFClassifier(2, seed=1), drifbench.stream(SCENARIO, steps=1000)
    ours = run(model, steps=1000).trials["memory"].item()
    mistakes_at_home(model, zip(stream[["x0", "x1"]].to_dict("records"), stream["y"] == 1, strict=True))
    assert ours == pytest.approx(model._raw_memory_usage, rel=0.2)


def walks_of_sets():
    """The orders in which Select and OneHotEncoder give letters, and the letter that wins a tied split."""
    stump = tree.HoeffdingTreeClassifier(52, tau=10, binary_split=True, nominal_attributes=["letter"])
    for step, letter in enumerate(ascii_letters):
        stump.learn_one({"letter": letter}, step % 2 == 0)
    selected = compose.Select(*ascii_letters).transform_one(dict.fromkeys(ascii_letters))
    encoded = preprocessing.OneHotEncoder({"": set(ascii_letters)}).transform_one({})
    return list(selected), [name[1:] for name in encoded], stump._root.value


def test_the_steps_that_walk_a_set_do_so_in_one_order_within_a_trial():
    before = walks_of_sets()
    with adapters.repeatable("trial"):
        assert walks_of_sets() == (sorted(ascii_letters), sorted(ascii_letters), "A")
    assert walks_of_sets() == before
    assert sorted(ascii_letters) not in before
