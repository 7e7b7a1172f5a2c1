"""`linear-tracker` against River's adaptive forest."""

import time

from harness import heading, note, play, race
from river import forest

import drifbench

STREAM = "hyperplane"  # ten numeric features


def in_learner(learner, adversary, steps):
    """Seconds a step, in the learner alone."""
    return lambda: play(learner, adversary, steps=steps).trials["seconds"].item() / steps


def at_home(cls, steps):
    """Seconds a step in a plain loop, over rows that are ready."""
    rows = drifbench.stream(STREAM, steps=steps)
    examples = list(zip(rows.filter(regex=r"^x\d+$").to_dict("records"), rows["y"] == 1, strict=True))

    def loop():
        model, began = cls(), time.perf_counter()
        for features, label in examples:
            model.predict_one(features)
            model.learn_one(features, label)
        return (time.perf_counter() - began) / steps

    return loop


def linear():
    heading("`linear-tracker`, a step")
    ours, theirs = in_learner("linear-tracker", STREAM, 1_000_000), at_home(forest.ARFClassifier, 100_000)
    race("ten features", ours, "River's adaptive forest", theirs, least=50, rounds=3)
    note("1,000 features", in_learner("linear-tracker", "rotating-halfspace(d=1000)", 5000)())
