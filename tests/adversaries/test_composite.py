"""The library measures every step of a stream, and raises RuleError at one that is over budget."""

import math

import numpy as np
import pytest
from drifbench.adversaries.composite import STARTS, Composite
from hypothesis import example, given, settings
from hypothesis import strategies as st

import drifbench


def logarithmic(low, high):
    return st.floats(math.log(low), math.log(high)).map(lambda power: min(max(math.exp(power), low), high))


def measured(steps, **setting):
    return drifbench.stream(drifbench.Spec("composite", **setting), steps=steps)


share, factor, amount = st.floats(0, 1), logarithmic(1e-3, 1e3), logarithmic(1e-3, 1e3)
any_setting = st.fixed_dictionaries(
    {
        "d": st.sampled_from([1, 2, 3, 4, 9]),
        "delta": logarithmic(1e-9, 1),
        "gamma": st.just(0.0) | logarithmic(1e-9, 0.1),
        "budget": st.sampled_from(["max", "average"]),
    },
    optional={
        **dict.fromkeys(["shift", "dust", "rush", "keep", "back", "duty", "stagger", "calm", "relay"], share),
        **dict.fromkeys(["skew", "tilt", "lean"], factor),
        **dict.fromkeys(["track", "grain", "trap", "size", "spell"], amount),
        "warp": logarithmic(1, 1000),
        "tide": st.booleans(),
        "spread": st.floats(0, 3),
        "rest": st.floats(0, 0.99),
    },
)


@settings(max_examples=100)
@given(any_setting)
@example({"d": 4, "delta": 0.0, "gamma": 1e-3, "budget": "max", "trap": 2.0, "track": 2.0})
@example({"d": 1, "delta": 1.0, "gamma": 1.0, "budget": "max", "trap": 5e-324, "grain": 5e-324})
def test_every_setting_keeps_to_its_budget(setting):
    steps = 60 if setting["gamma"] > 0.01 else 1500  # a fast tide makes a block of every few steps
    stream = measured(steps, **setting)
    for name in ("gamma", "delta"):
        drift = stream[name].to_numpy()[1:]
        used = drift if setting["budget"] == "max" else drift.cumsum() / np.arange(1, steps)
        assert used.max() <= setting[name] * (1 + 1e-6) + 1e-15
    assert Composite(**setting).explain().endswith(".")


@pytest.mark.parametrize("budget", ["max", "average"])
@pytest.mark.parametrize("name", STARTS)
def test_the_known_attacks_spend_nearly_all_their_budget(name, budget):
    assert measured(100_000, budget=budget, **STARTS[name])["delta"].mean() > 0.9e-4


def test_a_tide_spends_gamma_and_moves_the_thresholds_for_free():
    stream = measured(5000, delta=0, gamma=1e-3, track=2, trap=2)
    assert stream["gamma"].mean() == pytest.approx(1e-3, rel=0.02)
    assert stream["delta"].max() == 0
    assert (stream.filter(like="target").nunique() > 5).all()


@pytest.mark.parametrize(("d", "delta"), [(4, 1e-3), (4, 1e-4), (16, 1e-4)])
def test_legs_and_waits_scale_with_the_drift(d, delta):
    drift = measured(5000, d=d, delta=delta, size=2)["delta"].to_numpy()
    jumps = np.flatnonzero(drift)
    assert drift[jumps] == pytest.approx(2 * math.sqrt(delta / d))
    assert np.diff(jumps).mean() * d == pytest.approx(2 * math.sqrt(d / delta), rel=0.01)


def test_nothing_moves_in_a_full_calm():
    drift = measured(4000, size=0.2, duty=1, spell=10, rest=0.75, calm=0)["delta"].to_numpy().reshape(2, 2000)
    assert drift[:, 1:1500].max() == 0
    assert drift[:, 1502:].mean() == pytest.approx(4e-4, rel=0.05)
