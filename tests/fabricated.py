"""Results folders with chosen errors, written by the real store, so that tests know the right answers."""

from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np

import drifbench
from drifbench.plan import plan, suite
from drifbench.plan.rows import CURVES, FIGURES, Ragged, Rows
from drifbench.record import Refusal
from drifbench.store.writer import Writer

FAILED, MISSING = np.nan, np.inf
ONE = "random-drift(delta=1e-3)"
SWEEP = "random-drift(delta=[1e-3, 1e-4, 1e-5])"
DRIFTS = np.array([[1e-3], [1e-4], [1e-5]])
BAYES_ERROR = 0.1  # of every scenario without a rate
HOSTILE = [
    "<script>alert(1)</script>",
    "a|b",
    "_under_ x_y",
    "$x^$ and $5",
    "[red]hot[/red]",
    "=1+1",
    r"\& %",
]


def streams(count):
    """So many scenarios without a rate."""
    return f"sea(every={list(range(1000, 1000 + count))})"


def noise(seed, *shape, size=0.01):
    """Factors around 1."""
    return 1 + size * np.random.default_rng(seed).standard_normal(shape)


def store(errors, scenarios=ONE, out="results", steps=None, first=0, version=0, absent=(), origin=""):
    """Adds a run, and loads the folder.

    `errors` gives each learner's errors by seed, or by scenario and seed. A name is a label, unless it is a
    Spec. A new `version` is an edit of every learner, and `origin` is their file. `absent` lists
    (scenario, learner) as not applicable, where their errors are not given one by one.
    """
    learners = [
        drifbench.Spec("windowed-erm", window=crc32(name.encode()) % 10**6 + 1, label=name)
        if isinstance(name, str)
        else name
        for name in errors
    ]
    seeds = range(first, first + np.shape(next(iter(errors.values())))[-1])
    scenarios = [scenarios] if isinstance(scenarios, str) else scenarios
    asked = plan.make(suite.read("standard"), learners, True, scenarios, seeds, steps).record()
    asked = replace(asked, learners=tuple(_edited(one, version, origin) for one in asked.learners))
    values = np.stack(
        [np.broadcast_to(one, (len(asked.scenarios), len(seeds))) for one in errors.values()], 1
    )
    for pair in absent:
        if MISSING not in values[pair]:
            values[pair] = MISSING
    trials, values = np.argwhere(values != MISSING) + np.array([0, 0, first]), values[values != MISSING]
    bayes = np.array([0 if one.rate else BAYES_ERROR for one in asked.scenarios])[trials[:, 0]]
    writer = Writer(Path(out), asked, "drifbench run mine.toml")
    writer.add(_rows(trials, values, bayes))
    writer.close(Refusal(*pair, "it cannot") for pair in absent)
    return drifbench.load(out)


def _edited(learner, version, origin):
    """A labelled learner stands for a plug-in of its own."""
    plugin = learner.plugin if learner.name == learner.spec else learner.name
    fingerprint = f"{learner.fingerprint}-{version}"
    return replace(learner, plugin=plugin, fingerprint=fingerprint, version=str(version), origin=origin)


def _rows(trials, errors, bayes):
    failed = np.isnan(errors)
    known = {"error": errors, "accuracy": 1 - errors - bayes, "bayes_error": bayes, "seconds": 1}
    figures = np.full((len(errors), len(FIGURES)), np.nan)
    for name, values in known.items():
        figures[:, FIGURES.index(name)] = values

    def flat(levels, present):
        return Ragged(levels[present].repeat(4).astype(np.float32), 4 * present)

    curves = dict.fromkeys(CURVES, flat(errors, np.zeros_like(failed)))
    curves |= {"curve": flat(errors, ~failed), "bayes_curve": flat(bayes, ~failed & (bayes > 0))}
    status = np.where(failed, "failed", "ok").tolist()
    return Rows(trials, status, np.where(failed, "a\nOops: <b>", "").tolist(), figures, curves)
