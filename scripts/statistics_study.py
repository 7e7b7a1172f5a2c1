"""Measures how often drifbench's intervals, comparisons, rankings and gate are right.

usage: python scripts/statistics_study.py [FOLDER]

It plays a pool of seeds of `smoke` once (FOLDER keeps them for the next time), and then gives the product's
own statistics many runs' worth of them.
"""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from drifbench.learners.windowed_erm import WindowedErm

import drifbench
from drifbench import Bools, Floats, Ints, Learner, Results, Spec, Task
from drifbench.analysis import gate, statistics
from drifbench.analysis.compare import compare
from drifbench.analysis.streams import AcrossStreams, wilcoxon

POOL, RUNS, SAMPLES = 200, 1_000, 10_000
TRACKERS = ["adaptive", "exception-tracker", "windowed-erm"]
ERROR = 0  # the place of the errors among a learner's figures
GATE_SEEDS, DEFAULT_SEEDS = 10, 20  # those of `smoke`, and of other suites


class Careless(Learner):
    """Windowed ERM that flips a prediction by chance. `twin` changes nothing but its random numbers."""

    def __init__(self, task: Task, twin: int = 0) -> None:
        self.erm = WindowedErm(task)
        self.salt = task.rng.integers(2**62, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
        self.step = 0

    def flips(self, count: int) -> Bools:
        """For the next steps, by a hash of their numbers, so that predicting changes nothing."""
        mixed = np.arange(self.step + 1, self.step + count + 1, dtype=np.uint64) * self.salt
        mixed = (mixed ^ (mixed >> np.uint64(32))) * self.salt
        return mixed < 0.02 * 2.0**64

    def predict(self, x: tuple[float, ...]) -> int:
        return int(self.erm.predict(x) ^ self.flips(1)[0])

    def learn(self, x: tuple[float, ...], y: int) -> None:
        self.erm.learn(x, y)
        self.step += 1

    def play(self, xs: Floats, ys: Ints) -> Bools:
        predictions = np.asarray(self.erm.play(xs, ys), np.bool_) ^ self.flips(len(ys))
        self.step += len(ys)
        return predictions


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder, self.rng = folder, np.random.default_rng(0)
        self.smoke = cache(self._smoke)
        everyone = self.smoke("pool", (Spec(Careless, twin=[0, 1]), "constant"), POOL, only=False).view
        figures = np.stack([everyone.error, everyone.mistakes])
        figures = figures.reshape(2, len(everyone.scenarios), len(everyone.learners), POOL)
        # By learner: its errors and its counts of mistakes, each by scenario and seed.
        self.pools = dict(zip(everyone.learners["name"], np.moveaxis(figures, 2, 0), strict=True))
        self.dead = self.pools.pop("constant")
        self.twins = np.stack([self.pools.pop("Careless"), self.pools.pop("Careless(twin=1)")])
        # The scored steps of a trial: an episode may have only one, and otherwise the first tenth is not.
        steps, episode = everyone.scenarios["steps"], everyone.scenarios["episode"]
        self.scored = (steps / episode.fillna(10 / 9)).to_numpy(np.int64)[:, None]

    def _smoke(self, name: str, learners: object, seeds: int, only: bool = True) -> Results:
        out = self.folder / name
        return drifbench.run("smoke", learners=learners, only=only, seeds=seeds, out=out, inline=True)

    def seeds(self, count: int = GATE_SEEDS) -> Ints:
        return self.rng.choice(POOL, count, replace=False)

    def twins_drawn(self, count: int = GATE_SEEDS) -> tuple[Floats, Floats, Ints]:
        """Twins are exchangeable, so swapping them at random makes their true difference exactly 0."""
        seeds = self.seeds(count)
        first, second = self.twins[..., seeds]
        swapped = self.rng.random(first[ERROR].shape) < 0.5
        return np.where(swapped, second, first), np.where(swapped, first, second), seeds

    def killed(self, figures: Floats, seeds: Ints, share: float) -> Floats:
        """On so many of its trials, by chance, the learner predicts a constant."""
        return np.where(self.rng.random(figures[ERROR].shape) < share, self.dead[..., seeds], figures)

    def fails(self, before: Floats, after: Floats, tolerance: float = gate.TOLERANCE) -> bool:
        """Whether one learner's figures on `smoke` fail the gate."""
        board = self.smoke("one", "constant", GATE_SEEDS).board()
        board.view.error, board.view.mistakes = before.reshape(2, -1)
        baseline = gate.snapshot(board.view)
        board.view.error, board.view.mistakes = after.reshape(2, -1)
        return not gate.judge(board, baseline, tolerance, None)["passed"].all()

    def samples(self, names: Iterable[str], count: int = GATE_SEEDS) -> Iterator[tuple[Floats, Ints]]:
        """For each run: the figures of one of these learners, in turn, on some seeds; and those seeds."""
        for name in islice(cycle(names), RUNS):
            seeds = self.seeds(count)
            yield self.pools[name][..., seeds], seeds


def share(name: str, hits: Iterable[bool]) -> None:
    counted = list(hits)
    mean = np.mean(counted)
    error = np.sqrt(mean * (1 - mean) / len(counted))
    print(f"{name}: {mean:.1%} of {len(counted):,} runs (standard error {error:.1%})", flush=True)


def coverage(study: Study) -> None:
    """A pool stands for its population: samples are drawn from it, and its mean is the truth."""
    groups, covered = np.arange(SAMPLES).repeat(DEFAULT_SEEDS), {}
    for name, pool in study.pools.items():
        for scenario, errors in enumerate(pool[ERROR]):
            found = statistics.estimate(study.rng.choice(errors, len(groups)), groups, SAMPLES)
            inside = np.abs(found.mean - errors.mean()) <= found.half_width()
            covered[f"{name} on scenario {scenario + 1}"] = inside.mean()
    lowest = min(covered, key=covered.__getitem__)
    median = np.median(list(covered.values()))
    print(f"95% intervals cover {median:.1%} in the median of {len(covered)} cases, at {DEFAULT_SEEDS} seeds")
    print(f"  The lowest: {covered[lowest]:.1%}, {lowest}")


def equal_learners(study: Study) -> None:
    view = study.smoke("two", ("constant", "majority"), DEFAULT_SEEDS).view

    def called_different() -> bool:
        first, second, _ = study.twins_drawn(DEFAULT_SEEDS)
        view.error = np.stack([first[ERROR], second[ERROR]], axis=1).ravel()
        return bool(compare(view, 0, 1).frame()["verdict"].isin(["better", "worse"]).any())

    share("Twins are called different anywhere", (called_different() for _ in range(RUNS)))
    share("Twins fail the gate", (study.fails(*study.twins_drawn()[:2]) for _ in range(RUNS)))
    share("  with --tolerance 0", (study.fails(*study.twins_drawn()[:2], 0) for _ in range(RUNS)))
    for dead in (0.03, 0.1, 0.3):
        drawn = (study.twins_drawn() for _ in range(RUNS))
        hits = (
            study.fails(study.killed(a, seeds, dead), study.killed(b, seeds, dead)) for a, b, seeds in drawn
        )
        share(f"  if both are dead on {dead:.0%} of their trials", hits)
    unrelated = (np.split(figures, 2, axis=-1) for figures, _ in study.samples(study.pools, 2 * GATE_SEEDS))
    share("A learner fails against itself on other seeds", (study.fails(*halves) for halves in unrelated))


def worse_learners(study: Study) -> None:
    for dead in (0.1, 0.3):
        drawn = (study.twins_drawn() for _ in range(RUNS))
        hits = (study.fails(before, study.killed(after, seeds, dead)) for before, after, seeds in drawn)
        share(f"A randomised learner that is dead on {dead:.0%} of its trials is caught", hits)
        samples = study.samples(TRACKERS)
        hits = (study.fails(figures, study.killed(figures, seeds, dead)) for figures, seeds in samples)
        share("  and one of the trackers", hits)

    def a_quarter_worse(figures: Floats) -> Floats:
        errors, mistakes = figures
        extra = study.rng.binomial(study.scored, 0.25 * errors.mean(axis=1, keepdims=True), errors.shape)
        return np.stack([errors + extra / study.scored, mistakes + extra])

    hits = (study.fails(figures, a_quarter_worse(figures)) for figures, _ in study.samples(study.pools))
    share("A learner with 25% more mistakes is caught", hits)


def across_streams(rng: np.random.Generator) -> None:
    """Streams differ widely in how hard they are, and each learner's figure varies by chance around that."""

    def figures(streams: int, learners: int) -> Floats:
        return rng.uniform(0.02, 0.4, (streams, 1)) * rng.lognormal(0, 0.2, (streams, learners))

    for streams, learners in ((12, 3), (12, 6), (30, 10)):
        tests = [AcrossStreams(pd.DataFrame(figures(streams, learners))) for _ in range(RUNS)]
        name = f"{learners} equal learners on {streams} streams"
        share(f"Friedman's test rejects {name}", (test.friedman_p <= statistics.LEVEL for test in tests))
        share("  and Wilcoxon-Holm then tells any two apart", (test.beats.any() for test in tests))
    p_values = (wilcoxon(np.subtract(*figures(12, 2).T)).p_value for _ in range(RUNS))
    share(
        "compare tells two equal learners apart across 12 streams", (p <= statistics.LEVEL for p in p_values)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pooled = Study(Path(sys.argv[1] if sys.argv[1:] else scratch))
        worse_learners(pooled)
        equal_learners(pooled)
        coverage(pooled)
    across_streams(np.random.default_rng(0))
