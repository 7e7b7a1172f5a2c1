"""Changing concepts: the timetable, the Bayes rule and the drift, and a user's own family."""

import numpy as np
import pytest
from drifbench.adversaries.sea import Sea
from drifbench.adversaries.stagger import Stagger
from hypothesis import given, settings
from hypothesis import strategies as st
from whole_streams import assert_share, whole

import drifbench
from drifbench.model.mixture import MixtureDrift
from drifbench.model.timetable import Timetable


class Thirds(drifbench.ChangingConcepts):
    """Three classes on a line. Concept 2 shifts both borders by 0.1, so the two differ on 0.2."""

    features, numbers, classes = ("x", "other"), (1, 2), 3

    def points(self, rng, count):
        return np.column_stack([rng.random(count), rng.normal(size=count)])

    def labels(self, concept, xs):
        return np.digitize(xs[:, 0], [0.2 + 0.1 * concept, 0.5 + 0.1 * concept])


def test_concepts_play_in_turn_and_then_again():
    source = Stagger(order=(3, 3, 1), every=50)
    stream = whole(source, 330)
    concepts = np.repeat([3, 3, 1, 3, 3, 1, 3], 50)[:330]
    assert (
        stream.ys == np.where(concepts == 1, source.labels(1, stream.xs), source.labels(3, stream.xs))
    ).all()
    assert source.changes(330) == np.flatnonzero(stream.delta).tolist() == [100, 150, 250, 300]
    assert source.changes(300) == [100, 150, 250]


def test_a_gradual_change_follows_the_sigmoid():
    stream = whole(Stagger(order=(1, 3), every=20_000, width=10_000, noise=0.1), 40_000)
    shares = 1 / (1 + np.exp(-4 * (np.arange(1, 40_001) - 20_000) / 10_000))
    apart = 21 / 27
    np.testing.assert_allclose(stream.gamma[1:], np.diff(shares) * 2 * 0.8 * apart, rtol=1e-6)
    assert np.flatnonzero(stream.delta).tolist() == [20_000]
    assert stream.delta[20_000] == pytest.approx(apart)
    errors = 0.1 + 0.8 * apart * np.minimum(shares, 1 - shares)
    for wrong, expected in zip(np.split(stream.ys != stream.best, 8), np.split(errors, 8), strict=True):
        assert_share(wrong, expected.mean())


def test_a_stream_that_ends_with_its_order_does_not_fade_into_the_next_round():
    source = Sea(order=(1, 2), every=1000, width=200)
    assert whole(source, 2000).gamma[-100:].sum() < 1e-7 < 1e-2 < whole(source, 2001).gamma[-100:].sum()


@settings(max_examples=60)
@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.integers(1, 30), st.floats(0, 1))
def test_changes_never_overlap_and_each_is_completed(order, every, fraction):
    timetable, stop = Timetable(tuple(order), every, int(fraction * every)), -np.inf
    for change in timetable.changes(100):
        assert stop <= change.start <= change.position < change.stop
        shares, stop = change.shares(change.start, change.stop), change.stop
        assert np.diff(shares, prepend=0).min() >= -1e-15 and shares[-1] == pytest.approx(1, abs=1e-15)
        assert (shares > 0.5).argmax() == change.position - change.start


@pytest.mark.parametrize("seed", range(3))
def test_the_drift_of_a_mixture_is_that_of_its_definition(seed):
    rng = np.random.default_rng(seed)
    old, new = rng.dirichlet(np.ones(200), 2).reshape(2, 40, 5)
    shares = np.concatenate([[0], np.sort(rng.random(30)), [1]])
    drift = MixtureDrift(old, new)
    gamma, delta = np.hstack([drift.advance(shares[1:12]), drift.advance(shares[12:])])
    joints = old + shares[:, None, None] * (new - old)
    np.testing.assert_allclose(gamma, np.abs(np.diff(joints, axis=0)).sum(axis=(1, 2)))
    switches = np.diff(joints.argmax(axis=2), axis=0) != 0
    np.testing.assert_allclose(delta, (switches * joints[1:].sum(axis=2)).sum(axis=1))


def test_a_family_needs_no_formula_and_may_have_many_classes():
    source = Thirds(every=10_000, noise=0.3)
    stream = whole(source, 20_000)
    assert source.drift_is_estimated and not Sea().drift_is_estimated
    assert stream.delta[10_000] == pytest.approx(0.2, abs=4 * 0.4 / 256)
    assert stream.gamma[10_000] == pytest.approx(2 * (0.7 - 0.15) * stream.delta[10_000])
    for shift, share in enumerate([0.7, 0.15, 0.15]):
        assert_share((stream.ys - stream.best) % 3 == shift, share)


def test_a_family_passes_the_check_and_does_not_depend_on_chunks():
    drifbench.check(drifbench.Spec(Thirds, every=300, width=100), steps=1000)
    one, other = (whole(Thirds(every=300, width=100, noise=0.1), 1000, size) for size in (None, 7))
    np.testing.assert_equal(vars(one), vars(other))


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"points": lambda self, rng, count: rng.random((count, 3))}, "a column for each feature"),
        ({"labels": lambda self, concept, xs: xs[:, 0]}, "a whole number from 0 to 2"),
        ({"labels": lambda self, concept, xs: 1}, "one label for each"),
        ({"disagreement": lambda self, old, new, rng: 20}, "from 0 to 1"),
        ({"disagreement": lambda self, old, new, rng: 0.1}, "labels differ on 0.[12]"),
        ({"features": ()}, "name its features"),
        ({"numbers": ()}, "list its concepts"),
    ],
)
def test_a_flawed_family_is_told_what_is_wrong(flaw, message):
    with pytest.raises(Exception, match=message):
        whole(type("Flawed", (Thirds,), flaw)(every=10), 20)


def test_a_constructor_that_forgets_its_base_is_told():
    class Forgetful(Thirds):
        def __init__(self): ...

    with pytest.raises(drifbench.InputError, match=r"must call super\(\).__init__"):
        drifbench.stream(Forgetful)
