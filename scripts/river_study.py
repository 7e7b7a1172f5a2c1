"""Holds every River classifier that builds with defaults, and ensembles and pipelines, to River's own loop.

Run it with `python scripts/river_study.py`. It takes a few minutes, and its status is 1 if a model differs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scipy import stats

import drifbench

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from river_models import mistakes_at_home, models

STEPS, SEEDS = 500, 20
STREAMS = ["hyperplane", "agrawal", "rbf"]  # numbers, nominal features, and five classes
FALSE_ALARMS = 0.01  # over all the comparisons of means


def play(seed, streams, seeds, inline=True):
    """Each model's mistakes on each seed, or else its status."""
    learners = [drifbench.Spec(model, label=name) for name, model in models(seed).items()]
    with tempfile.TemporaryDirectory() as out:
        options = {"steps": STEPS, "seeds": seeds, "inline": inline, "progress": False, "out": out}
        trials = drifbench.run(learners=learners, only=True, adversaries=streams, **options).trials
    outcomes = trials["mistakes"].astype(object).where(trials["status"] == "ok", trials["status"])
    grouped = outcomes.groupby([trials["learner"], trials["scenario"]], observed=True)
    return {f"{name} on {stream}": list(map(str, counts)) for (name, stream), counts in grouped}


def elsewhere(hash_seed, inline):
    command = [sys.executable, __file__, "inline" if inline else "ray"]
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def compare_processes():
    first, *others = elsewhere(1, True), elsewhere(2, True), elsewhere(3, False)
    differing = [name for name in first if any(other.get(name) != first[name] for other in others)]
    failed = [name for name, counts in first.items() if not counts[0].isdigit()]
    print(f"{len(first)} pairs of model and stream, in two processes and on Ray: {len(differing)} differ")
    return differing + failed


def compare_with_river(folder):
    rows = drifbench.stream(STREAMS[0], steps=STEPS).filter(regex=r"^(x\d+|y)$")
    rows.to_parquet(folder / "rows.parquet")
    examples = list(zip(rows.drop(columns="y").to_dict("records"), (rows["y"] == 1).tolist(), strict=True))
    recorded = drifbench.Spec("replay", path=folder / "rows.parquet", target="y", label="rows")
    seeded, unseeded = play(1, recorded, 2), play(None, recorded, SEEDS)
    names = list(models(1))
    differing = []
    for name in names:
        own = mistakes_at_home(models(1)[name], examples)
        ours = list(map(int, unseeded[f"{name} on rows"]))
        theirs = [mistakes_at_home(models(None)[name], examples) for _ in range(SEEDS)]
        constant = len({*ours, *theirs}) == 1
        alike = constant or stats.ttest_ind(ours, theirs).pvalue > FALSE_ALARMS / len(names)
        print(
            f"{name:36} seeded {seeded[f'{name} on rows'][0]:>4} and {own:4}; unseeded "
            f"{stats.tmean(ours):6.1f} ± {stats.tstd(ours):4.1f} and "
            f"{stats.tmean(theirs):6.1f} ± {stats.tstd(theirs):4.1f}"
        )
        if set(seeded[f"{name} on rows"]) != {str(own)} or not alike:
            differing.append(name)
    print(f"{len(names)} models against River's own loop: {len(differing)} differ")
    return differing


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(play(None, STREAMS, 1, inline=sys.argv[1] == "inline")))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            wrong = compare_processes() + compare_with_river(Path(scratch))
        sys.exit(f"These differ or fail: {wrong}" if wrong else 0)
