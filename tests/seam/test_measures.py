"""Each measure has the value that its definition gives, on any number of classes."""

from collections import deque

import numpy as np
import pytest
from plugged import run
from sklearn.metrics import cohen_kappa_score

import drifbench
from drifbench import Chunk, InputError, Learner, Recording, Source, Spec
from drifbench.concepts import Unknown


class Given(Recording):
    """Each point holds the prediction that `Obedient` makes."""

    def __init__(self, labels: tuple[float, ...], predictions: tuple[int, ...]):
        self.concepts, self.length = Unknown(1), len(labels)
        self.features, self.chunks = (
            np.array(predictions)[:, None],
            np.array(labels),
        )  # names that Source uses

    def examples(self):
        for first in range(0, self.length, 3):
            yield self.features[first : first + 3], self.chunks[first : first + 3]


class Obedient(Learner):
    def predict(self, x):
        return int(x[0])

    def learn(self, x, y):
        pass


def trial(labels, predictions, learner=Obedient):
    given = Spec(
        Given, labels=tuple(map(float, labels)), predictions=tuple(map(int, predictions)), label="given"
    )
    return run(learner, adversaries=given, steps=None).trials.iloc[0]


def test_the_measures_of_a_small_example():
    row = trial("1100011101", "0110010101")
    assert row[["mistakes", "error", "accuracy", "kappa", "kappa_temporal"]].tolist() == pytest.approx(
        [3, 0.3, 0.7, 0.4, 0.4]
    )
    assert row[["bayes_error", "spent", "measured_delta"]].isna().all()


@pytest.mark.parametrize("classes", [2, 5, 1000])
def test_many_classes_are_counted_apart(classes):
    rng = np.random.default_rng(classes)
    labels = np.append(rng.integers(classes, size=100).repeat(2), classes - 1)
    predictions = np.where(rng.random(201) < 0.7, labels, rng.integers(classes, size=201))
    row, accuracy = trial(labels, predictions), np.mean(labels == predictions)
    repeats = np.mean(labels == np.append(0, labels[:-1]))
    assert row["accuracy"] == pytest.approx(accuracy)
    assert row["kappa"] == pytest.approx(cohen_kappa_score(labels, predictions))
    assert row["kappa_temporal"] == pytest.approx((accuracy - repeats) / (1 - repeats))


@pytest.mark.parametrize("label", [-1, 0.5, 1000, np.nan])
def test_a_label_that_is_no_class_is_refused(label):
    with pytest.raises(InputError, match="a label must be a whole number from 0 to 999"):
        trial([0, 1, label], [0, 0, 0])


def test_a_prediction_that_is_no_class_fails_the_trial():
    assert "from 0 to 2, but one was 3" in trial([0, 1, 2], [0, 3, 0])["message"]


def test_a_kappa_without_room_above_its_baseline_is_empty():
    assert trial([0, 0], [0, 0])[["kappa", "kappa_temporal"]].isna().all()


def test_the_bayes_error_is_the_noise_and_error_the_excess_over_it():
    noisy, clean = (
        run(
            "coin", adversaries=f"random-drift(delta=1e-3, noise={noise})", steps=20_000, out=str(noise)
        ).trials.iloc[0]
        for noise in (0.2, 0)
    )
    assert clean["bayes_error"] == 0 and len(clean["bayes_curve"]) == 0
    assert noisy["bayes_error"] == pytest.approx(0.2, abs=4 * np.sqrt(0.2 * 0.8 / 20_000))
    assert np.nanmean(noisy["bayes_curve"]) == pytest.approx(0.2, abs=4 * np.sqrt(0.2 * 0.8 / 18_000))
    assert noisy["error"] == pytest.approx(0.3, abs=4 * np.sqrt(0.5 / 18_000))
    assert (noisy["measured_gamma"], noisy["measured_delta"]) == (0, pytest.approx(1e-3 * noisy["spent"]))


class Hoarder(Obedient):
    def __init__(self, task, size: int = 0):
        self.task = task
        array = np.zeros(size)
        self.memory = deque([array[1:], array[2:], {"floats": [float(n) for n in range(size)]}])


def test_memory_counts_all_that_a_learner_holds_once():
    small, large = (
        trial([0, 1], [0, 1], Spec(Hoarder, size=size, label="h"))["memory"] for size in (0, 10_000)
    )
    assert small < 2000
    assert 10_000 * (8 + 8 + 24) <= large - small < 10_000 * (8 + 9 + 24)


class Dice(Source):
    """A source of a user's own, with all that a schema can hold."""

    classes, features, nominal = 6, ("colour", "weight"), {0: ("red", "blue")}

    def __init__(self, slip: str = ""):
        self.concepts, self.slip = Unknown(2), slip

    def chunks(self, request):
        rng = request.rng("dice")
        for first, count in request.spans(2):
            xs = np.column_stack((rng.integers(2, size=count), np.full(count, np.nan)))
            ys = rng.integers(7 if self.slip == "label" else 6, size=count)
            yield Chunk(first, xs[:, :1] if self.slip == "width" else xs, ys)


class Informed(Obedient):
    def __init__(self, task):
        assert (task.classes, task.features, dict(task.nominal)) == (6, Dice.features, Dice.nominal)


def test_the_baselines_and_the_template_play_any_task(cli):
    cli("new", "learner", "mine.py")
    anything = ["majority", "previous-label", "last-value", "constant(value=5)", "coin", "mine.py", Informed]
    board = run(*anything, "windowed-erm", "perceptron", adversaries=Dice, steps=3000).leaderboard()
    errors = board["error"].dropna()
    assert len(errors) == len(anything) and not board["failed"].any()
    assert errors.tolist() == pytest.approx([5 / 6] * len(anything), abs=4 * np.sqrt(5 / 36 / 3000))
    for learner in anything:
        drifbench.check(learner, adversary=Dice, steps=200)
    drifbench.check(Dice, steps=200)


@pytest.mark.parametrize(("slip", "message"), [("label", "from 0 to 5, but one was 6"), ("width", "shape")])
def test_a_slip_in_a_source_fails_the_trial(slip, message):
    assert message in run("majority", adversaries=Spec(Dice, slip=slip)).trials["message"].item()


class Shuffled(Recording):
    def __init__(self):
        self.concepts, self.length = Unknown(1), 100

    def examples(self, rng):
        yield np.zeros((100, 1)), rng.permutation(100) % 2


def test_a_recording_may_take_the_trials_randomness():
    trials = run("previous-label", adversaries=Shuffled, seeds=5).trials
    assert trials["mistakes"].nunique() > 2
    drifbench.check(Shuffled)
