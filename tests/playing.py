"""Plays learners on streams directly, without the planner or the engine's pool."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from hypothesis import settings

from drifbench import Adversary, Task
from drifbench.engine.trial import Turns, play
from drifbench.model.seeds import generator
from drifbench.model.stream import Stream

generated = settings(derandomize=True, deadline=None, max_examples=60, database=None)


class Scripted(Adversary):
    """Plays the blocks that it is given. Its budgets are loose unless stated."""

    gamma, delta = 2.0, 1.0

    def __init__(self, concepts, blocks, **attributes):
        self.concepts, self.script = concepts, blocks
        vars(self).update(attributes)

    def blocks(self, rng):
        return iter(self.script)


def task_on(concepts, gamma=0.0, delta=1e-3, budget="max", setting="realizable"):
    return Task(concepts, gamma, delta, budget, setting, generator("learner"))


def task_for(adversary):
    return task_on(adversary.concepts, adversary.gamma, adversary.delta, adversary.budget, adversary.setting)


def unrolled(adversary, steps, chunk_steps=None, name="stream"):
    """A whole stream, as one array for each column."""
    pieces = [
        {
            **{key: getattr(chunk, key) for key in ("xs", "ys", "best", "scored", "gamma", "delta")},
            "weight": chunk.scored * (1.0 if chunk.weight is None else chunk.weight),
            "target": chunk.targets[chunk.which],
        }
        for chunk in Stream(adversary, name, steps, chunk_steps)
    ]
    return SimpleNamespace(**{key: np.concatenate([piece[key] for piece in pieces]) for key in pieces[0]})


def errors(learner, adversary, steps, seeds, protocols=()):
    """The error on each seed. Episodic adversaries play whole episodes."""
    steps -= steps % (adversary.episode or 1)
    build = partial(learner, task_for(adversary))
    streams = (Stream(adversary, f"seed {seed}", steps) for seed in range(seeds))
    scores = (play(Turns(build, stream, protocols), stream, stream) for stream in streams)
    return np.array([score.measures["error"] for score in scores])


def assert_mean(values, expected, slack=0.0, resolution=0.15):
    """The mean is within four standard errors, plus `slack`. That margin must be narrow enough to tell."""
    margin = 4 * np.std(values, ddof=1) / np.sqrt(len(values)) + slack
    assert margin < resolution * abs(expected), f"a margin of {margin:.3g} says little about {expected:.3g}"
    assert abs(np.mean(values) - expected) <= margin, f"{np.mean(values):.5g} ≠ {expected:.5g} ± {margin:.2g}"
