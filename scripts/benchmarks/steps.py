"""Seconds a step on one core."""

from functools import partial
from pathlib import Path

from harness import HERE, heading, moa, note, per_step, play, python_peer, race, seconds

import drifbench
from drifbench.model.stream import Stream
from drifbench.plan.scenario import scenario
from drifbench.plan.sweep import entries

SIMPLE = ["previous-label", "majority", "perceptron"]
TWO = "random-drift(d=2)"  # two numbers a point and two moving parameters, as MOA's generator is given
ONE = "random-drift(d=1)"
PLAIN = f"{HERE}/peers/plain.py::Discounted"
TREE = "river.tree.HoeffdingTreeClassifier()"


def agreement():
    """Where the algorithm is the same, both sides must make the same mistakes on the same stream."""
    stream = drifbench.stream(ONE, steps=20_000)
    stream[["x0", "x1", "y"]].to_csv("stream.csv", index=False, header=False)
    cases = [(name, "River", python_peer(), name) for name in SIMPLE]
    # MOA's majority breaks ties towards 0 rather than as River does, and its perceptron has a sigmoid.
    cases += [(SIMPLE[0], "MOA", moa()(), SIMPLE[0])]
    cases += [("windowed-erm(window=1000)", "NumPy", python_peer(), "refit")]
    cases += [(PLAIN, "River", python_peer(), "plain"), (TREE, "River", python_peer(), "tree")]
    print("\n### The same mistakes\n\n| Learner | Peer | Ours | Theirs |\n|---|---|---|---|")
    for learner, name, peer, model in cases:
        trial = play(learner, ONE, steps=len(stream)).trials.iloc[0]
        theirs = int(peer("mistakes", model, Path("stream.csv").absolute()))
        print(f"| `{trial['learner']}` | {name} | {trial['mistakes']} | {theirs} |", flush=True)
        assert trial["mistakes"] == theirs


def learners():
    heading("Simple learners, a step")
    for name in SIMPLE:
        ours = per_step(name, TWO, 30_000_000)
        # A fresh JVM for each, so that its compiler sees one kind of learner.
        race(f"`{name}`", ours, "MOA", partial(moa()(), "learn", name, 2, 10_000_000), least=2)
        race(f"`{name}`", ours, "River", partial(python_peer(), "learn", name, 200_000), least=20)


def windows():
    heading("Windows, a step")
    refit = partial(python_peer(), "learn", "refit", 30_000)
    for name in ("windowed-erm(window={})", "exception-tracker(window={}, exceptions=32)"):
        for window in (1000, 100, 10_000, 100_000):
            ours, least = per_step(name.format(window), ONE, 4_000_000), 75 if window == 1000 else 15
            race(f"`{name.format(window)}`", ours, "NumPy refit at 1,000", refit, least=least)
    for steps in (1_000_000, 10_000_000):
        ours = per_step("full-history", ONE, steps)
        race(f"`full-history`, {steps:,} steps", ours, "NumPy refit at 1,000", refit, least=15, rounds=3)
    for name in ("windowed-erm", "exception-tracker", "last-value", "full-history", "adaptive"):
        sides = (per_step(name, adversary, 2_000_000) for adversary in ("theorem11", "theorem10"))
        race(f"`{name}` on `theorem11`", next(sides), "on `theorem10`", next(sides), least=0.5)


def streams():
    def drawn(adversary, steps=10_000_000):
        return seconds(sum, (len(chunk.ys) for chunk in Stream(adversary, "bench", steps))) / steps

    heading("Streams with their drift measured, a step")
    peers = {}
    specs = ["random-drift", "random-drift(run=inf)", "random-drift(run=1)", "random-drift(gamma=1e-4)"]
    specs += [
        "random-drift(noise=0.1)",
        "random-drift(concepts=interval)",
        "theorem9",
        "theorem10",
        "theorem11",
    ]
    specs += ["theorem12", "saved-up", "staggered-jumps", "shattered-reset", "agnostic-ramp", "table-hop"]
    for spec in [*specs, "rotating-halfspace"]:
        adversary = scenario(*entries(spec, "adversary", Path()), None).source
        width = adversary.concepts.width
        peers[width] = peers.get(width) or partial(moa()(), "generate", "-", width, 5_000_000)
        race(
            f"`{spec}`",
            partial(drawn, adversary),
            f"MOA's hyperplane, width {width}",
            peers[width],
        )


def classes():
    heading("Other learners and classes, and d, a step")
    usual = per_step("windowed-erm", "random-drift", 3_000_000)
    cases = [(name, "random-drift(concepts=interval)") for name in ("windowed-erm", "exception-tracker")]
    cases += [(name, "table-hop") for name in ("windowed-erm", "exception-tracker(window=4, exceptions=0)")]
    cases += [(name, "rotating-halfspace") for name in ("perceptron", "conservative")]
    cases += [(name, "random-drift") for name in ("constant", "coin", "last-value")]
    cases += [
        ("bayes", name)
        for name in ("theorem10", "theorem11", "theorem12", "shattered-reset", "agnostic-ramp")
    ]
    for name, adversary in cases:
        ours = per_step(name, adversary, 3_000_000)
        race(f"`{name}` on `{adversary}`", ours, "`windowed-erm` on thresholds", usual, least=0.25, rounds=3)
    for d in (1, 16, 64, 256):
        cost = per_step("windowed-erm", f"random-drift(d={d}, delta=1e-5)", 1_000_000)
        note(f"`windowed-erm` on `random-drift`, d={d}", min(cost(), cost()))


def plugins():
    heading("Plug-ins and data, a step")
    river = partial(python_peer(), "learn")
    race(
        "plain Python learner",
        per_step(PLAIN, TWO, 3_000_000),
        "River",
        partial(river, "plain", 500_000),
        least=2,
    )
    nearest = per_step(f"{HERE}/peers/plain.py::Nearest", TWO, 300_000)
    race("plain Python learner that reads its input", nearest, "River", partial(river, "nearest", 100_000))
    drifbench.stream(TWO, steps=500_000)[["x0", "x1", "y"]].to_csv("same.csv", index=False, header=False)
    same = partial(python_peer(), "replay", "tree", Path("same.csv").absolute())
    race(
        "River's Hoeffding tree",
        per_step(TREE, TWO, 500_000),
        "River, the same numbers in a list",
        same,
        least=1,
    )
    ours, tree = per_step("adaptive", "random-drift", 2_000_000), partial(river, "adaptive-tree", 30_000)
    race("`adaptive`", ours, "River's Hoeffding adaptive tree", tree, least=30)

    rows = drifbench.stream("rotating-halfspace(d=10)", steps=300_000).filter(regex="^[xy]")
    rows.to_csv(path := Path("data.csv").absolute(), index=False, float_format="%.6f")

    def replay():
        path.touch()  # so that it is checked and fingerprinted again, as on a first run
        return per_step("constant", f"replay(path='{path}', target=y)", len(rows))()

    race("`replay`, 11 columns", replay, "River's `iter_csv`", partial(python_peer(), "read", path), least=2)
