"""The Python peers. Each line of input names a function and its arguments, and is answered with a number."""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from models import accuracy, drifting
from river import stream
from river.datasets import synth


def refit(positions, labels, window=1000):
    """Windowed ERM as people write it: a sort and a cumulative sum at each step. Returns its mistakes."""
    weights, wrong = 1 - 2 * labels, 0
    for t, x in enumerate(positions):
        held = positions[max(t - window, 0) : t]
        order = held.argsort()
        costs = np.concatenate(([0], weights[max(t - window, 0) : t][order].cumsum()))
        below = held[order].searchsorted(x)
        wrong += (costs[below:].min() < costs[: below + 1].min()) != labels[t]
    return wrong


def timed(work, count):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) / count


def learn(name, steps):
    if name != "refit":
        return timed(lambda: accuracy(name, drifting(int(steps))), int(steps))
    positions = np.random.default_rng(0).random(int(steps))
    labels = (positions <= np.abs(1e-4 * np.arange(int(steps)) % 2 - 1)).astype(int)
    return timed(lambda: refit(positions, labels), int(steps))


def examples(path):
    with Path(path).open() as file:
        return [({"x0": float(a), "x1": float(b)}, y == "1") for a, b, y in csv.reader(file)]


def replay(name, path):
    rows = [(*x.values(), y) for x, y in examples(path)]
    return timed(lambda: accuracy(name, (({"x0": a, "x1": b}, y) for a, b, y in rows)), len(rows))


def mistakes(name, path):
    rows = examples(path)
    if name == "refit":
        return refit(np.array([x["x1"] for x, _ in rows]), np.array([int(y) for _, y in rows]))
    counts = accuracy(name, rows).cm
    skipped = len(rows) - int(
        counts.total_weight
    )  # River leaves out a missing prediction, which we count as 0
    return counts.total_weight - counts.total_true_positives + sum(y for _, y in rows[:skipped])


def read(path):
    header, *rows = Path(path).read_text().splitlines()
    converters = dict.fromkeys(header.split(","), float)
    return timed(lambda: sum(1 for _ in stream.iter_csv(path, target="y", converters=converters)), len(rows))


def read_arff(path, rows):
    return timed(lambda: sum(1 for _ in stream.iter_arff(path, target="class")), int(rows))


def rbf(steps):
    generator = synth.RandomRBFDrift(seed_model=1, seed_sample=1, n_classes=5, change_speed=1e-4)
    return timed(lambda: sum(y for _, y in generator.take(int(steps))), int(steps))


def joblib(calls):
    return timed(lambda: Parallel(n_jobs=2)(delayed(int)() for _ in range(int(calls))), int(calls))


if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = line.split()
        print(globals()[name](*arguments), flush=True)
