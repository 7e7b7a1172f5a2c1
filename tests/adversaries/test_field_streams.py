"""The field's streams, against figures that were derived, or measured on MOA's generators."""

import numpy as np
import pytest
from drifbench.adversaries.agrawal import Agrawal
from drifbench.adversaries.hyperplane import Hyperplane
from drifbench.adversaries.led import Led
from drifbench.adversaries.rbf import Rbf
from drifbench.adversaries.sea import Sea
from drifbench.adversaries.sine import Sine
from drifbench.adversaries.stagger import Stagger
from numpy.random import default_rng
from whole_streams import assert_share, whole

from drifbench import StreamRequest

CHANGING = [Sea, Stagger, Sine, Led, Agrawal]


@pytest.mark.parametrize(
    ("family", "class_zero"),
    [
        (Sea, [0.32, 0.405, 0.245, 0.45125]),
        (Stagger, [24 / 27, 12 / 27, 9 / 27]),
        (Sine, [0.4597, 0.5403, 0.5637, 0.4363]),
    ],
)
def test_shares_of_the_classes(family, class_zero):
    stream = whole(family(), 25_000 * len(class_zero))
    for best, share in zip(np.split(stream.best, len(class_zero)), class_zero, strict=True):
        assert_share(best == 0, share)
    assert_share(stream.ys != stream.best, 0.1 if family is Sea else 0)


@pytest.mark.parametrize(
    ("family", "order", "disagreements"),
    [
        (Sea, (1, 2, 3, 4, 1), [0.085, 0.16, 0.20625, 0.13125]),
        (Stagger, (1, 2, 3, 1), [16 / 27, 13 / 27, 21 / 27]),
        (Sine, (2, 1, 3, 4, 2, 3), [1, 0.2683, 1, 0.2683, 0.7317]),
    ],
)
def test_exact_drift(family, order, disagreements):
    source = family(order=order, every=10, noise=0.2)
    stream = whole(source, 10 * len(order))
    assert stream.delta[10::10] == pytest.approx(disagreements, abs=5e-5)
    assert stream.gamma == pytest.approx(2 * 0.6 * stream.delta)
    assert np.count_nonzero(stream.delta) == len(disagreements)
    xs = source.points(default_rng(0), 40_000)
    assert_share(source.labels(order[1], xs) != source.labels(order[2], xs), disagreements[1])


@pytest.mark.parametrize(
    ("family", "order", "abrupt", "gradual"),
    [
        (Sea, (1, 2, 1, 4), 0.1, 0.1042),
        (Agrawal, (1, 2, 1, 4), 0.0527, 0.0773),
        (Led, (1, 3, 5, 7), 0.26, 0.2666),
    ],
)
def test_bayes_errors_of_the_usual_settings(family, order, abrupt, gradual):
    for width, error in ((0, abrupt), (20_000, gradual)):
        stream = whole(family(order=order, every=100_000, width=width), 400_000)
        assert_share(stream.ys != stream.best, error)


def test_distances_of_led():
    distances = [whole(Led(order=(0, swaps), every=1), 2).gamma[1] for swaps in range(1, 8)]
    assert distances == pytest.approx([0.8, 1.2, 1.436, 1.590, 1.696, 1.773, 1.828], abs=5e-4)
    assert whole(Led(order=(5, 3), every=100, width=20), 200).gamma.sum() == pytest.approx(1.2)
    assert 1 - Led().chances.max(axis=1).sum() == pytest.approx(0.259978, abs=1e-6)


def test_led_shows_its_digits_in_the_swapped_columns():
    stream = whole(Led(order=(2,), noise=0), 4000)
    shown = stream.xs[:, [7, 8, 2, 3, 4, 5, 6]]
    assert (shown[stream.ys == 4] == [0, 1, 1, 1, 0, 1, 0]).all() and (stream.best == stream.ys).all()
    for column in (0, 1, 9, 23):
        assert_share(stream.xs[:, column] == shown[:, 0], 0.5)


def test_the_bayes_rule_of_led_weighs_both_concepts():
    source = Led(order=(0, 7), every=2000, width=2000)
    stream = whole(source, 4000)
    shares = 1 / (1 + np.exp(-4 * (np.arange(1, 4001) - 2000) / 2000))[:, None]
    old, new = (stream.xs[:, first : first + 7].astype(int) @ 2 ** np.arange(7) for first in (0, 7))
    chances = (1 - shares) * source.chances[old] + shares * source.chances[new]
    assert chances[np.arange(4000), stream.best] == pytest.approx(chances.max(axis=1))


@pytest.mark.parametrize(
    ("concept", "class_zero", "to_next", "bayes_error"),
    [
        (1, 0.672, 0.540, 0.0492),
        (2, 0.385, 0.508, 0.0588),
        (3, 0.534, 0.508, 0.0246),
        (4, 0.385, 0.477, 0.0533),
        (5, 0.400, 0.480, 0.071),
        (6, 0.400, 0.572, 0.066),
        (7, 0.487, 0.498, 0.031),
        (8, 0.980, 0.495, 0.006),
        (9, 0.487, 0.511, 0.031),
        (10, 0.998, None, 0.001),
    ],
)
def test_concepts_of_agrawal(concept, class_zero, to_next, bayes_error):
    stream = whole(Agrawal(order=(concept,)), 60_000)
    assert_share(stream.ys == 0, class_zero, rounding=5e-4)
    assert_share(stream.ys != stream.best, bayes_error, rounding=2e-3 if concept > 4 else 0)
    if to_next:
        clean = whole(Agrawal(order=(concept, concept + 1), every=500, noise=0), 1000)
        assert clean.delta[500] == pytest.approx(to_next, abs=4 * 0.5 / 2**7)
        assert (clean.ys == clean.best).all()


@pytest.mark.parametrize("concept", [2, 5, 6, 9, 10])
def test_the_chances_behind_agrawals_bayes_rule_come_true(concept):
    """Much noise makes clipped numbers common, which are the hard case."""
    source = Agrawal(order=(concept,), noise=0.3)
    stream = whole(source, 30_000)
    chances = source.perturbed.class_one(concept, stream.xs)
    clipped = np.isin(stream.xs[:, 0], [20, 150]) | np.isin(stream.xs[:, 8], [0, 500])
    for rows in (chances < 0.2, chances > 0.2, clipped & (chances < 0.5), clipped & (chances > 0.5)):
        spread = np.sqrt(np.sum(chances[rows] * (1 - chances[rows])))
        assert abs(np.sum(stream.ys[rows] - chances[rows])) <= 4 * spread + 1


def test_features_of_agrawal():
    stream = whole(Agrawal(order=(2, 1, 4), every=10_000), 30_000)
    assert stream.gamma[10_000::10_000] == pytest.approx([1.019, 1.042], abs=4 * 0.008)
    assert stream.xs.min(axis=0)[[0, 1, 2, 3, 4, 5, 7, 8]].tolist() == [20, 0, 20, 0, 0, 0, 1, 0]
    assert stream.xs.max(axis=0).tolist() == [150, 75, 80, 4, 19, 8, 135, 30, 500]
    assert_share(stream.xs[:, 6] == 135, 0.89, rounding=5e-3)


@pytest.mark.parametrize("speed", [0.05, 1.0])  # at the second, weights change sign in one step
def test_the_estimated_drift_of_hyperplane_is_unbiased(speed):
    # With certain reversal, the weights hop between two known places.
    stream = whole(Hyperplane(speed=speed, features=3, drifting=2, reversal=1), 40_000)
    start = StreamRequest("test 0", 1).quick_rng("weights").random(3)
    here, there = (
        (stream.xs - 0.5) @ weights >= 0 for weights in (start, start + np.array([speed, speed, 0]))
    )
    assert (stream.best[::2] == here[::2]).all() and (stream.best[1::2] == there[1::2]).all()
    assert_share(here != there, stream.delta.mean())
    assert_share(stream.ys != stream.best, 0.05)


def test_hyperplane_starts_at_its_known_drift():
    deltas = [whole(Hyperplane(), 300, seed=seed).delta.mean() for seed in range(60)]
    assert np.mean(deltas) == pytest.approx(5.3e-4, rel=0.1)


def test_the_bayes_rule_of_rbf_errs_as_its_densities_say():
    source = Rbf(speed=0, features=3, centroids=8, classes=3)
    stream = whole(source, 30_000)
    centroids = source._draw_centroids(StreamRequest("test 0", 1).quick_rng("centroids"))
    offsets = stream.xs[:, :, None] - centroids.centres
    length, sigma = np.linalg.norm(offsets, axis=1), centroids.deviations
    density = np.exp(-(length**2) / (2 * sigma**2)) * length / (sigma * np.abs(offsets).max(axis=1) ** 3)
    by_class = (density * centroids.weights) @ np.eye(3)[centroids.labels]
    assert (stream.best == by_class.argmax(axis=1)).all()
    assert_share(stream.ys == stream.best, np.mean(by_class.max(axis=1) / by_class.sum(axis=1)))
    assert not stream.gamma.any() and not stream.delta.any()


@pytest.mark.parametrize(("speed", "gammas"), [(1e-4, (0.009, 0.037)), (1e-3, (0.064, 0.138))])
def test_rbf_is_as_hard_and_as_quick_as_moas(speed, gammas):
    streams = [whole(Rbf(speed=speed), 4000, seed=seed) for seed in range(8)]
    assert gammas[0] < np.median([stream.gamma.mean() for stream in streams]) < gammas[1]
    assert 0.03 < np.median([np.mean(stream.ys != stream.best) for stream in streams]) < 0.09


@pytest.mark.parametrize(
    "source",
    [*(family(every=400, width=width) for family in CHANGING for width in (0, 100)), Hyperplane(), Rbf()],
    ids=lambda source: type(source).__name__,
)
def test_a_stream_depends_on_its_seed_but_not_on_its_chunks_or_its_length(source):
    stream, longer = whole(source, 900), whole(source, 1100, chunk_steps=37)
    np.testing.assert_equal(vars(stream), {name: column[:900] for name, column in vars(longer).items()})
    assert not np.array_equal(stream.xs, whole(source, 900, seed=1).xs)
    assert not np.array_equal(stream.xs[:400], stream.xs[400:800])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sea(order=(1, 5))", "no concept 5; choose from 1, 2, 3, 4"),
        ("stagger(order=(0,))", "no concept 0"),
        ("led(order=(8,))", "no concept 8"),
        ("sine(order=())", "order is empty"),
        ("sea(order=[1, 2])", "round brackets"),
        ("agrawal(every=100, width=101)", "width=101 is over every=100"),
        ("sea(width=-1)", "width"),
        ("sea(every=0)", "every"),
        ("led(noise=0.6)", "noise"),
        ("hyperplane(drifting=11)", "drifting=11 is over features=10"),
        ("rbf(speed=-1)", "speed"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(spec, message, cli, tmp_path):
    status, _, error = cli("run", "--only", "-l", "majority", "-a", spec, "--inline")
    assert status == 2 and message in " ".join(error.split())
    assert not list(tmp_path.iterdir())
