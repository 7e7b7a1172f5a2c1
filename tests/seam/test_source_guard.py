"""A seed's stream does not depend on the seeds that were played before it."""

import numpy as np
import pytest
from plugged import mistakes, run

from drifbench import Adversary, Block, Recording
from drifbench.concepts import Thresholds, Unknown

GENERATOR = np.random.default_rng(0)
POINTS = np.linspace(0, 1, 20_000)[:, None]


class Counted(Adversary):
    built = 0

    def __init__(self):
        self.concepts, self.delta = Thresholds(1), 1.0
        Counted.built += 1

    def blocks(self, rng):
        while True:
            yield Block(rng.random(1), steps=50)


class OwnGenerator(Counted):
    def blocks(self, rng):
        return super().blocks(GENERATOR)


class ShufflesInPlace(Recording):
    def __init__(self):
        self.concepts, self.length = Unknown(1), len(POINTS)

    def examples(self, rng):
        rng.shuffle(POINTS)
        yield POINTS, POINTS[:, 0] > 0.5


@pytest.mark.parametrize(("source", "cause"), [(OwnGenerator, "GENERATOR"), (ShufflesInPlace, "POINTS")])
def test_carrying_state_fails_every_trial_by_name(source, cause):
    trials = run("constant", adversaries=source, seeds=3).trials
    assert trials["message"].str.contains(f"two different streams.*{cause}").tolist() == [True] * 3


def test_a_counter_is_harmless():
    three = mistakes("constant", adversaries=Counted, seeds=3)
    assert mistakes("constant", adversaries=Counted, seeds="2:3", out="other") == three[2:]
