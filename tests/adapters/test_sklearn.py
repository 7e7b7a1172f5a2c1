"""scikit-learn's models get each task in a form that means what it should, or are not applicable."""

from itertools import pairwise

import numpy as np
import pytest
from adapted import predictions, rows
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from drifbench import NotApplicable


def sgd():
    return SGDClassifier(random_state=1)


def at_home(examples, encode, classes):
    model, made = sgd(), [0]
    for (x, y), (following, _) in pairwise(examples):
        model.partial_fit([encode(*x)], [y], classes=range(classes))
        made.append(model.predict([encode(*following)])[0])
    return made


def one_hot(colour):
    return [colour == 0, colour == 1, colour == 2]


@pytest.mark.parametrize(
    ("steps", "missing", "encode"),
    [
        ([], 0, lambda price, colour: [price, *one_hot(colour)]),
        (
            [SimpleImputer(strategy="constant")],
            0.2,
            lambda price, colour: [np.nan_to_num(price), *one_hot(colour)],
        ),
        (
            [make_column_transformer((OneHotEncoder(), ["colour"]), (PolynomialFeatures(), ["price"]))],
            0,
            lambda price, colour: [*one_hot(colour)[::-1], 1, price, price**2],  # in the words' order
        ),
    ],
    ids=["one-hot", "imputed", "by name"],
)
def test_nominal_and_missing_values_and_many_classes(steps, missing, encode):
    examples = rows(25, classes=3, missing=missing)
    ours = predictions(make_pipeline(*steps, sgd()), examples, classes=3, nominal=True)
    assert ours == at_home(examples, encode, 3)
    assert len(set(ours)) > 1


def test_categorical_naive_bayes_knows_the_values_that_it_has_not_yet_seen():
    examples = [((0.0, colour), int(colour == 1)) for colour in (0.0, 1.0, 2.0) * 3]
    assert predictions(CategoricalNB, examples, nominal=True)[-3:] == [0, 1, 0]


def test_a_missing_value_that_it_cannot_take_makes_it_not_applicable():
    with pytest.raises(NotApplicable, match="SimpleImputer"):
        predictions(sgd(), rows(20, missing=0.2))


@pytest.mark.parametrize(
    "step",
    [PCA(1), SimpleImputer(), make_column_transformer((StandardScaler(), ["price"]))],
    ids=lambda step: type(step).__name__,
)
def test_a_step_that_needs_all_the_data_is_not_fitted_on_one_row(step):
    with pytest.raises(NotApplicable, match=f"{type(step).__name__} learns from data"):
        predictions(make_pipeline(step, sgd()), [])
