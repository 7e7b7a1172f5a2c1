"""Results folders with chosen errors, written by the real store, so that tests know the right answers."""

from pathlib import Path
from zlib import crc32

import numpy as np

import drifbench
from drifbench.plan import plan, suite
from drifbench.plan.rows import FIGURES, Ragged, Rows
from drifbench.record import Refusal
from drifbench.store.writer import Writer

FAILED, MISSING = np.nan, np.inf
ONE = "random-drift(delta=1e-3)"
SWEEP = "random-drift(delta=[1e-3, 1e-4, 1e-5])"
DRIFTS = np.array([[1e-3], [1e-4], [1e-5]])
HOSTILE = [
    "<script>alert(1)</script>",
    "a|b",
    "_under_ x_y",
    "$x^$ and $5",
    "[red]hot[/red]",
    "=1+1",
    r"\& %",
]


def noise(seed, *shape, size=0.01):
    """Factors around 1."""
    return 1 + size * np.random.default_rng(seed).standard_normal(shape)


def store(errors, scenarios=ONE, out="results", steps=None, first=0, version=0, absent=()):
    """Adds a run, and loads the folder.

    `errors` gives each learner's errors by seed, or by scenario and seed. A name is a label, unless it is a
    Spec. A new `version` is an edit of every learner; `absent` lists (scenario, learner) as not applicable.
    """
    learners = [
        drifbench.Spec("windowed-erm", window=crc32(name.encode()) % 10**6 + 1 + version, label=name)
        if isinstance(name, str)
        else name
        for name in errors
    ]
    seeds = range(first, first + np.shape(next(iter(errors.values())))[-1])
    scenarios = [scenarios] if isinstance(scenarios, str) else scenarios
    made = plan.make(suite.read("standard"), learners, True, scenarios, seeds, steps)
    values = np.stack([np.broadcast_to(one, (len(made.scenarios), len(seeds))) for one in errors.values()], 1)
    for pair in absent:
        values[pair] = MISSING
    trials, values = np.argwhere(values != MISSING) + np.array([0, 0, first]), values[values != MISSING]
    writer = Writer(Path(out), made.record(), "drifbench run mine.toml")
    figures, failed = np.ones((len(values), len(FIGURES))), np.isnan(values)
    figures[:, FIGURES.index("error")], figures[:, FIGURES.index("bound")] = values, np.nan
    curve = Ragged(values[~failed].repeat(4).astype(np.float32), 4 * ~failed)
    status, message = (
        np.where(failed, *words).tolist() for words in (("failed", "ok"), ("a\nOops: <b>", ""))
    )
    writer.add(Rows(trials, status, message, figures, curve, Ragged(curve.values[:0], 0 * curve.lengths)))
    writer.close(Refusal(*pair, "it cannot") for pair in absent)
    return drifbench.load(out)
