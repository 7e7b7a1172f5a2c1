"""adaptive is told nothing, follows Bayes' rule, and tracks as well as its page says."""

import math
import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from drifbench.adversaries.agnostic_ramp import AgnosticRamp
from drifbench.adversaries.composite import Composite
from drifbench.adversaries.random_drift import RandomDrift
from drifbench.adversaries.saved_up import SavedUp
from drifbench.adversaries.staggered_jumps import StaggeredJumps
from drifbench.adversaries.theorem10 import Theorem10
from drifbench.adversaries.theorem11 import Theorem11
from drifbench.adversaries.theorem12 import Theorem12
from drifbench.learners import _filters as filters
from drifbench.learners._ranks import Ranks
from drifbench.learners.adaptive import Adaptive
from drifbench.learners.windowed_erm import WindowedErm
from playing import errors, task_on, unrolled
from scipy import integrate, stats

from drifbench import UNLABELLED, NotApplicable, theory
from drifbench.concepts import Halfspaces, Interval, Thresholds

BOTH_CLASSES = [
    RandomDrift(d=2, delta=1e-3, noise=0.1),
    RandomDrift(delta=1e-3, noise=0.1, concepts="interval"),
]


def predictions(concepts, xs, ys):
    return Adaptive(task_on(concepts)).play(xs, ys)


def ratios(adversary, steps, seeds, learner=Adaptive):
    rate = theory.rate(adversary.concepts.d, adversary.gamma, adversary.delta, adversary.setting)
    return errors(learner, adversary, steps, seeds) / rate


def assert_under(values, limit):
    """The mean is under the limit by three standard errors."""
    assert np.mean(values) + 3 * stats.sem(values) < limit


@pytest.mark.parametrize("adversary", BOTH_CLASSES)
def test_it_reads_nothing_but_the_concept_class(adversary):
    concepts, stream = adversary.concepts, unrolled(adversary, 5000)
    blind = SimpleNamespace(concepts=concepts, d=concepts.d, width=concepts.width)  # the rest would raise
    np.testing.assert_array_equal(
        Adaptive(blind).play(stream.xs, stream.ys), predictions(concepts, stream.xs, stream.ys)
    )


@pytest.mark.parametrize("adversary", BOTH_CLASSES)
def test_steps_chunks_and_unlabelled_rows_change_nothing(adversary):
    concepts, stream = adversary.concepts, unrolled(adversary, 40_000)
    whole, learner, found = predictions(concepts, stream.xs, stream.ys), Adaptive(task_on(concepts)), []
    for t in range(1100):  # past several refits of the ranks
        learner.predict(tuple(stream.xs[-t]))
        found.append(learner.predict(tuple(stream.xs[t])))
        learner.learn(tuple(stream.xs[t]), int(stream.ys[t]))
    for rows in np.split(np.arange(1100, 40_000), [0, 1, 948, 20_000]):
        found.extend(learner.play(stream.xs[rows], stream.ys[rows]))
    np.testing.assert_array_equal(found, whole)
    doubled = np.column_stack((np.full(40_000, UNLABELLED), stream.ys)).ravel()
    np.testing.assert_array_equal(
        predictions(concepts, stream.xs.repeat(2, axis=0), doubled), whole.repeat(2)
    )


@pytest.mark.parametrize("point", [0.1, 0.39, 0.42, 0.95])
@pytest.mark.parametrize(("sign", "evidence"), [(1, 1.0), (-1, 1.0), (1, 0.8), (-1, -0.3)])
def test_an_update_has_the_moments_of_the_exact_posterior(point, sign, evidence):
    belief = np.zeros(1, filters.FIELDS)[0]
    k = int(np.flatnonzero((filters.SHIFT == 1) & (filters.WIDENING == 1))[0])
    mean, variance, slope, rest = (
        0.4,
        1e-3,
        0.02,
        1e-7,
    )  # speed = slope·(place − mean) + noise of variance rest
    for name, value in (
        ("place", mean),
        ("place_var", variance),
        ("covariance", slope * variance),
        ("speed_var", slope**2 * variance + rest),
        ("evidence", evidence),
    ):
        belief[name] = value
    prior = stats.t(4, mean, math.sqrt(variance / 2))

    def moment(power):
        def weighed(place):
            return (place - mean) ** power * (1 + (place - mean) ** 2 / (2 * variance)) ** -2.5

        below, above = (
            integrate.quad(weighed, *ends, epsabs=0)[0] for ends in ((-np.inf, point), (point, np.inf))
        )
        return (1 - sign * evidence) * below + (1 + sign * evidence) * above

    shift = moment(1) / moment(0)
    spread = moment(2) / moment(0) - shift**2
    filters.look(belief, k, np.float32(point))
    assert belief["side"][k] == pytest.approx(1 - 2 * prior.cdf(point), abs=1e-6)
    filters.update(belief, k, np.float32(point), np.float32(sign))
    found = [belief[name][k] for name in ("place", "speed", "place_var", "covariance", "speed_var")]
    found[0] -= mean
    expected = [shift, slope * shift, spread, slope * spread, slope**2 * spread + rest]
    np.testing.assert_allclose(found, expected, rtol=5e-3)


def fitted(ranks, draw, refits, held, mistake_rate=0.0):
    for _ in range(refits):
        while not ranks.is_due(mistake_rate):
            ranks.of(draw(1024), np.zeros(1024, np.int64))
        ranks.refit(held, mistake_rate)


def ranks_of(ranks, xs):
    return ranks.of(np.array(xs, float), np.full(len(xs), UNLABELLED))[1]


def test_the_sample_for_the_ranks_grows_while_mistakes_are_rare_and_stays_bounded():
    rng, ranks, sizes = np.random.default_rng(0), Ranks(copies=1, width=1), []
    for mistake_rate in (0.0, 0.01, 0.5):
        fitted(ranks, lambda count: rng.random((count, 1)), 12, np.zeros((1, 1)), mistake_rate)
        sizes.append(len(ranks.sample))
    assert sizes == [32768, 4096, 512]


def test_a_refit_makes_ranks_uniform_and_keeps_held_places():
    rng, ranks = np.random.default_rng(0), Ranks(copies=3, width=2)  # the last copy sees no point

    def draw(count):
        copies = rng.integers(2, size=count)
        return np.stack((copies, rng.random(count) ** (1 + 9 * copies)), axis=1)

    watched = [[0, 0.3], [1, 1e-4], [2, 0.7]]
    held = ranks_of(ranks, watched)[:, None]
    fitted(ranks, draw, 7, held)
    np.testing.assert_allclose(held[:, 0], ranks_of(ranks, watched))
    xs = draw(2000)
    assert all(
        stats.kstest(ranks_of(ranks, xs[xs[:, 0] == copy]), "uniform").pvalue > 1e-3 for copy in (0, 1)
    )


def test_a_repeated_position_stands_in_the_middle_of_its_share_of_the_ranks():
    rng, ranks = np.random.default_rng(0), Ranks(copies=1, width=1)
    atoms = np.array([[0], [0.5], [np.nextafter(0.5, 1)], [1]])
    fitted(ranks, lambda count: rng.choice(atoms, count, p=[0.1, 0.2, 0.3, 0.4]), 7, np.zeros((1, 1)))
    np.testing.assert_allclose(ranks_of(ranks, atoms), [0.05, 0.2, 0.45, 0.8], atol=0.02)
    _, middles, offsets = ranks.of(rng.choice(atoms, 500, p=[0.1, 0.2, 0.3, 0.4]), np.zeros(500, np.int64))
    assert stats.kstest(middles + offsets, "uniform").pvalue > 1e-3


@pytest.mark.parametrize(
    ("adversary", "limit"),
    [
        (RandomDrift(d=1, delta=1e-3), 0.65),
        (RandomDrift(d=16, delta=1e-4), 0.65),
        (RandomDrift(delta=1e-4, run=1), 0.2),
        (RandomDrift(delta=1e-4, run=math.inf), 0.5),
        (RandomDrift(delta=5e-4, gamma=2.5e-4), 0.5),
        (RandomDrift(delta=1e-4, concepts="interval"), 0.65),
        (SavedUp(delta=1e-3), 0.5),
        (StaggeredJumps(delta=1e-3), 0.82),
        (Composite(size=0.2, keep=1, duty=1, trap=6), 0.5),  # a threshold between two nearly equal atoms
        (Composite(size=0.2, keep=1, duty=1, trap=12, grain=1, warp=30, skew=0.15), 0.6),
        (Composite(delta=5e-5, gamma=2.5e-5, size=0.2, keep=1, duty=1, trap=6), 0.7),  # ever new atoms
        (Theorem10(delta=1e-3), 0.3),
        (Theorem11(gamma=1e-2), 0.2),
        (Theorem12(gamma=1e-3), 0.17),
    ],
)
def test_its_ratio_on_realizable_scenarios(adversary, limit):
    assert_under(ratios(adversary, 50_000, 6), limit)


@pytest.mark.parametrize(
    ("adversary", "factor"),
    [
        (RandomDrift(delta=1e-4, noise=0.1), 1.0),
        (RandomDrift(delta=3e-5, noise=0.1, concepts="interval"), 1.0),
        (AgnosticRamp(gamma=1e-3), 1.35),
    ],
)
def test_under_noise_it_keeps_up_with_the_best_window(adversary, factor):
    tuned = theory.optimal_window(adversary.concepts.d, adversary.gamma, adversary.delta, adversary.setting)
    windows = [partial(WindowedErm, window=int(tuned * scale)) for scale in (0.7, 1, 1.5)]
    best = min((ratios(adversary, 80_000, 8, window) for window in windows), key=np.mean)
    assert_under(ratios(adversary, 80_000, 8) - factor * best, 0)


@pytest.mark.parametrize(
    "warp",
    [
        lambda u: 2 ** (300 * (u - 1)),
        lambda u: (np.floor(8 * u) + 1e-6 * (8 * u % 1)) / 8,
        lambda u: 1e3 * u - 50,
    ],
    ids=["geometric", "clumps", "beyond the unit interval"],
)
def test_the_spacing_of_positions_hardly_matters(warp):
    adversary = RandomDrift(d=2, delta=5e-4)
    stream = unrolled(adversary, 100_000)
    warped = np.stack((stream.xs[:, 0], warp(stream.xs[:, 1])), axis=1)
    plain, bent = (predictions(adversary.concepts, xs, stream.ys) != stream.ys for xs in (stream.xs, warped))
    assert_under((bent - 1.1 * plain)[10_000:].reshape(10, -1).mean(axis=1), 0)


def test_under_noise_it_finds_an_interval_that_appears_from_nowhere():
    rng, found = np.random.default_rng(0), []
    for low in np.linspace(0.05, 0.85, 8):
        xs = rng.random((30_000, 1))
        clean = (np.arange(30_000) > 10_000) & (low <= xs[:, 0]) & (xs[:, 0] <= low + 0.08)
        noisy = clean ^ (rng.random(30_000) < 0.1)
        found.append((predictions(Interval(), xs, noisy) != clean)[20_000:].mean())
    assert_under(found, 0.01)  # missing it costs 0.08


def test_it_finds_a_threshold_in_a_clump_that_the_ranks_have_not_seen():
    rng, clumps, points = np.random.default_rng(0), 40, 500
    inside = rng.random((clumps, points))
    positions = (rng.random((clumps, 1)) + 1e-11 * inside).ravel()
    ys = (inside <= rng.random((clumps, 1))).ravel()
    wrong = predictions(Thresholds(1), np.stack((0 * positions, positions), axis=1), ys) != ys
    assert_under(wrong.reshape(clumps, -1).sum(axis=1), 2 * math.log(points))


@pytest.mark.parametrize("concepts", [Thresholds(1), Interval()])
@pytest.mark.parametrize(
    "positions", [[0.5], [0.0, 1.0], [0, 5e-324, 0.5, np.nextafter(0.5, 1)], [-1e300, 1e300]]
)
def test_it_recovers_from_degenerate_streams(concepts, positions):
    rng, learner = np.random.default_rng(0), Adaptive(task_on(concepts))

    def points(values):
        return np.stack((0 * values, values), axis=1)[:, -concepts.width :]

    for ys in (np.zeros(20_000), np.ones(20_000), np.arange(5000) % 2, rng.integers(2, size=5000)):
        learner.play(points(rng.choice(positions, len(ys))), ys)
        assert all(np.isfinite(learner.boundaries[name]).all() for name in learner.boundaries.dtype.names)
        assert (learner.boundaries["place_var"] > 0).all()
    values = rng.random(20_000)
    ys = (values <= 0.6) & ((values >= 0.2) | (concepts.width == 2))
    assert (learner.play(points(values), ys) != ys)[15_000:].mean() < 0.005


def test_its_memory_is_bounded():
    adversary = RandomDrift(d=2, delta=1e-3)
    stream, learner = unrolled(adversary, 250_000), Adaptive(task_on(adversary.concepts))
    learner.play(stream.xs, stream.ys)
    assert len(pickle.dumps(learner)) < 100_000  # the points played would take 4 MB


@pytest.mark.parametrize(
    "x", [(2, 0.5), (-1, 0.5), (math.nan, 0.5), (0, math.nan), (0, math.inf), (0.5,), (0, 0, 0)]
)
def test_it_refuses_a_point_outside_its_class(x):
    with pytest.raises(ValueError, match="a point is"):
        Adaptive(task_on(Thresholds(2))).predict(x)


def test_other_classes_are_not_applicable():
    with pytest.raises(NotApplicable, match="thresholds and intervals"):
        Adaptive(task_on(Halfspaces(2)))


def test_a_stale_map_is_refitted_early_once_mistakes_rise():
    rng, ranks = np.random.default_rng(0), Ranks(copies=1, width=1)
    fitted(ranks, lambda count: rng.random((count, 1)), 12, np.zeros((1, 1)))
    ranks.of(rng.random((2000, 1)), np.zeros(2000, np.int64))
    assert ranks.is_due(0.1) and not ranks.is_due(1e-4)
