"""The space and the search, on functions whose best points are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drifbench.analysis.statistics import Estimate
from drifbench.plan.spec import Range, Spec, parse
from drifbench.search import confirmation
from drifbench.search.candidates import Builder
from drifbench.search.optimiser import Search
from drifbench.search.space import Space


class Noisy:
    """A contest whose noise falls with the effort, as that of trials does."""

    def __init__(self, loss, noise=0.03):
        self.loss, self.noise, self.rng, self.spent = loss, noise, np.random.default_rng(0), 0

    def losses(self, settings, units):
        self.spent += len(settings) * units
        exact = np.array([[self.loss(**setting.parameters)] for setting in settings], float)
        return exact + self.rng.normal(0, self.noise / np.sqrt(units), exact.shape)

    def scores(self, losses):
        return np.nan_to_num(losses[:, 0], nan=np.inf)


def values(text, *shares):
    space = Space(parse(f"it(x={text})"))
    return [space.setting(np.array([share])).parameters["x"] for share in shares]


def test_a_range_is_whole_or_logarithmic_as_its_ends_say():
    assert values("1..4", 0, 0.24, 0.26, 0.74, 0.76, 1) == [1, 1, 2, 3, 4, 4]
    assert values("1.0..4", 0, 0.5, 1) == [1, 2.5, 4]
    assert values("1e-4..1", 0, 0.25, 1) == [1e-4, 1e-3, 1]
    assert values("0.999..0.9999", 0.5) == [0.99945]
    assert values("[off, 1.0..3]", 0, 0.49, 0.5, 0.75) == ["off", "off", 1, 2]


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9), st.floats(0, 1))
def test_rounding_never_leaves_the_range(low, width, share):
    space = Space(Spec("it", x=Range(low, low + width)))
    assert low <= space.setting(np.array([share])).parameters["x"] <= low + width


def test_nested_specs_are_searched_and_fall_back_to_their_defaults():
    space = Space(parse("outer(kept=1, inner=a.B(rate=0.0..1, kept=2), either=[a.C(n=1..3), a.D()])"))
    assert (
        repr(space.setting(np.array([0.5, 1, 0])))
        == "outer(kept=1, inner=a.B(rate=0.5, kept=2), either=a.C(n=3))"
    )
    assert repr(space.unsearched()) == "outer(kept=1, inner=a.B(kept=2))"


def test_it_finds_an_optimum_in_noise_within_its_effort():
    def bowl(a, b, c):
        return 1 + (np.log10(a) - 1) ** 2 + 4 * (b - 0.3) ** 2 + (c != "right")

    contest = Noisy(bowl)
    best = Search(Space(parse("it(a=1..1000, b=0.0..1, c=[left, right])")), contest).best(600)[0]
    assert bowl(**best.parameters) < 1.02
    assert 500 < contest.spent <= 600


def test_a_small_grid_is_raced_whole_and_failures_are_left_out():
    contest = Noisy(lambda n, kind: np.nan if n == 1 else n + (kind == "b"))
    ranking = Search(Space(parse("it(n=1..4, kind=[a, b])")), contest).best(50)
    assert ranking[0].parameters == {"n": 2, "kind": "a"}
    assert Search(Space(parse("it(n=0.0..1)")), Noisy(lambda n: np.nan)).best(50) == []


def test_what_makes_no_difference_goes_back_to_its_default():
    space = Space(parse("it(a=0.0..1, b=0.0..1, c=0.0..1)"))
    contest = Noisy(lambda a, b, c: 1 + (b - 0.8) ** 2, noise=0.001)
    best = Search(space, contest, plain=space.point({"a": 0.1, "b": 0.1, "c": 0.1})).best(600)[0]
    assert best.parameters == {"a": 0.1, "b": pytest.approx(0.8, abs=0.05), "c": 0.1}


@pytest.mark.parametrize(
    ("summary", "ratios"),
    [("worst_ratio", [1]), ("worst_ratio", [1] * 30), ("worst_ratio", [1, 0.5]), ("mean_error", [0.5, 1.5])],
)
def test_the_interval_of_a_confirmation_covers(summary, ratios):
    rng, repeats, seeds = np.random.default_rng(1), 2000, 20
    scenarios = [Builder().scenario(Spec("random-drift", d=1, delta=1), None)] * len(ratios)  # its rate is 1
    covered = 0
    for _ in range(repeats):
        errors = rng.poisson(100 * np.array(ratios), (seeds, len(ratios))) / 100
        means = Estimate(errors.mean(0), errors.std(0, ddof=1) / np.sqrt(seeds), np.full(len(ratios), seeds))
        figures = getattr(confirmation, summary)(means, scenarios)
        covered += figures.low <= 1 <= figures.high
    assert 0.95 - 3 * np.sqrt(0.95 * 0.05 / repeats) < covered / repeats < 0.99
