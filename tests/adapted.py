"""Plays another library's model on a few rows, without the planner or the engine."""

import numpy as np

from drifbench import Task, adapters
from drifbench.concepts import Unknown
from drifbench.model.seeds import generator

COLOURS = ("red", "green", "blue")


def task(classes=2, nominal=False, name="trial"):
    """Its features are a price and a colour, which is a number unless it is `nominal`."""
    features, values = ("price", "colour"), {1: COLOURS} if nominal else {}
    return Task(Unknown(2), np.nan, np.nan, "max", "unknown", generator(name), classes, features, values)


def rows(count, classes=2, missing=0.0):
    """Green points are of class 0, and the price decides the others."""
    rng = np.random.default_rng(0)
    xs = np.c_[rng.random(count), rng.integers(3, size=count)]
    ys = np.where(xs[:, 1] == 1, 0, xs[:, 0] * classes).astype(int)
    xs[rng.random(xs.shape) < missing] = np.nan
    return list(zip(map(tuple, xs.tolist()), ys.tolist(), strict=True))


def predictions(model, examples, name="trial", arguments=dict, **kind):
    with adapters.repeatable(name):
        learner, made = adapters.learner(task(name=name, **kind), model, arguments), []
        for x, y in examples:
            made.append(learner.predict(x))
            learner.learn(x, y)
    return made


def mistakes(model, examples, **options):
    made = predictions(model, examples, **options)
    return sum(prediction != y for prediction, (_, y) in zip(made, examples, strict=True))


def predictions_in_bulk(model, examples, **kind):
    xs, ys = map(np.array, zip(*examples, strict=True))
    with adapters.repeatable("trial"):
        return adapters.learner(task(**kind), model, dict).step_through(xs, ys)
