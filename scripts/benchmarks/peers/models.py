"""River's side: its models, and a stream in plain Python that is faster than its own generators."""

import random

from plain import Discounted, Nearest
from river import base, dummy, evaluate, linear_model, metrics, tree


class Plain(Discounted, base.Classifier):
    pass


class PlainNearest(Nearest, base.Classifier):
    pass


MODELS = {
    "previous-label": dummy.NoChangeClassifier,
    "majority": dummy.PriorClassifier,
    "perceptron": linear_model.Perceptron,
    "plain": Plain,
    "nearest": PlainNearest,
    "tree": tree.HoeffdingTreeClassifier,
    "adaptive-tree": lambda: tree.HoeffdingAdaptiveTreeClassifier(seed=0),
}


def drifting(steps, delta=1e-4, seed=0):
    """A threshold that sweeps up and down; nothing measures its drift."""
    uniform, threshold = random.Random(seed).random, 0.5
    for _ in range(steps):
        threshold += delta
        if not 0 < threshold < 1:
            delta = -delta
        position = uniform()
        yield {"x0": 0.0, "x1": position}, position <= threshold


def accuracy(name, stream):
    return evaluate.progressive_val_score(stream, MODELS[name](), metrics.Accuracy())
