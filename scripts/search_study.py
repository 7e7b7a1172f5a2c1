"""The figures of docs/search.md. Run it from the repository: python scripts/search_study.py [SECTION]..."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from drifbench.adversaries.composite import STARTS
from scipy import stats

import drifbench
from drifbench import Spec

PLANTED = Path(__file__).parents[1] / "tests" / "planted.py"
FAR = 10**10  # seeds from a multiple of this on give the search other seeds too
scratch = tempfile.TemporaryDirectory()


def quietly(**options):
    return {"out": tempfile.mkdtemp(dir=scratch.name), "inline": True, "progress": False, **options}


def flaws():
    """Each planted flaw: the worst of the standard suite, of the starting points, and what is found."""
    starts = [Spec("composite", **start) for start in STARTS.values()]
    for name in ("Sound", "Blind", "Upward", "Sleepy"):
        learner = f"{PLANTED}::{name}"
        found, standard = drifbench.attack(learner, **quietly()).itertuples()
        board = drifbench.run(
            learners=learner, only=True, adversaries=starts, **quietly(seeds=5)
        ).leaderboard()
        print(f"{name}: standard {standard.ratio:.2f}, starts {board['ratio'].max():.2f}, ", end="")
        print(f"found {found.ratio:.2f} on {found.spec}", flush=True)


def worst_ratios(learners, **suite):
    """By learner, and the steps that it took to play them."""
    results = drifbench.run(learners=learners, only=True, **quietly(**suite))
    return results.leaderboard().groupby("learner")["ratio"].max(), int(results.trials["steps"].sum())


def against_grid(ranges, grid, repeats=5, **suite):
    """Tunes with a fifth of the grid's steps, confirmation included, and judges on the grid's own seeds."""
    ratios, steps = worst_ratios(grid, **suite)
    effort, excess = steps // 5 - 2 * steps // len(ratios), []
    for repeat in range(1, repeats + 1):
        seeds = range(repeat * FAR, repeat * FAR + suite["seeds"])
        winner = drifbench.tune(ranges, effort=effort, **quietly(**suite | {"seeds": seeds}))["spec"][0]
        excess.append(worst_ratios(winner, **suite)[0].item() / ratios.min() - 1)
    print(
        f"{ranges.rpartition('::')[2]} on {suite}: the best of {len(ratios)} is {ratios.min():.3f}; ", end=""
    )
    print("the winners are off by", ", ".join(f"{share:+.1%}" for share in excess), flush=True)


def tuning():
    windows = Spec("windowed-erm", window=np.geomspace(5, 5000, 30).round().astype(int).tolist())
    one = {"adversaries": "random-drift", "seeds": 10}
    against_grid("windowed-erm(window=5..5000)", windows, **one)
    against_grid("windowed-erm(window=5..5000)", windows, suite="smoke", seeds=10)

    momentum = f"{PLANTED}::Momentum"
    axes = {
        "gain": np.linspace(0.5, 3, 6),
        "push": np.geomspace(1e-4, 1, 6),
        "memory": np.geomspace(2, 2e4, 6),
    }
    grid = Spec(momentum, **{name: values.tolist() for name, values in axes.items()})
    against_grid(f"{momentum}(gain=0.5..3, push=1e-4..1, memory=2.0..20000)", grid, **one | {"seeds": 5})


def coverage(repeats=200):
    """Whole attacks on a family whose settings are all equally hard, where the best seen overstates most."""
    # Without a calm, `spell` changes only the seeds.
    fixed = dict.fromkeys(("skew", "dust", "warp", "tilt", "spread", "lean", "stagger", "calm"), 1)
    fixed |= dict.fromkeys(("shift", "grain", "trap", "back", "duty", "relay"), 0)
    family, steps = Spec("composite", delta=1e-3, size=10, track=1000, keep=0.5, rest=0.5, **fixed), 5000
    pool = drifbench.run(
        learners="conservative", only=True, adversaries=family, **quietly(seeds=20_000, steps=steps)
    )
    ratios = pool.trials["error"].to_numpy() / pool.leaderboard()["rate"].item()
    truth, samples = ratios.mean(), np.random.default_rng(0).choice(ratios, (100_000, 20))
    low, high = stats.t.interval(0.95, 19, samples.mean(axis=1), stats.sem(samples, axis=1))
    print(f"Without a search, {np.mean((low <= truth) & (truth <= high)):.1%} of intervals cover", flush=True)
    covered = 0
    for repeat in range(1, repeats + 1):
        seeds = range(repeat * FAR, repeat * FAR + 20)
        found = drifbench.attack(
            "conservative", family, effort=16 * steps, **quietly(seeds=seeds, steps=steps)
        )
        covered += found["low"][0] <= truth <= found["high"][0]
    print(f"{covered} of {repeats} intervals hold the true ratio, {truth:.4f}")


if __name__ == "__main__":
    sections = {"flaws": flaws, "tuning": tuning, "coverage": coverage}
    for section in sys.argv[1:] or sections:
        sections[section]()
