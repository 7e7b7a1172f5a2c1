"""Each feature through the command and through Python, small and large, against the sum of its parts."""

from functools import partial
from pathlib import Path

from harness import DRIFBENCH, command, heading, play, race, scratch, seconds

import drifbench
from drifbench.engine.feed import Feed
from drifbench.engine.loaded import LoadedScenario
from drifbench.engine.preview import only_entry
from drifbench.plan.scenario import scenario

CASES = [  # a learner, a scenario, and the steps of a large run
    ("linear-tracker", "agrawal(width=5000)", 1_000_000),
    ("majority", "led", 10_000_000),
    ("majority", "rbf", 1_000_000),
    ("windowed-erm", "random-drift(delay=100, reveal=0.5)", 10_000_000),
    ("adaptive", "composite", 5_000_000),
    ("mine.py", "sea", 300_000),
    ("river.tree.HoeffdingTreeClassifier", "river.datasets.synth.SEA", 200_000),
]


def stream_alone(adversary, steps):
    one = scenario(only_entry(adversary), steps)
    feed = Feed(LoadedScenario(one.entry, steps), 0)
    feed.open()
    return seconds(sum, (len(chunk.ys) for chunk in feed.raw_chunks()))


def by_command(learner, adversary, steps):
    words = ["--only", "-l", learner, "-a", adversary, "--steps", steps, "--seeds", 1, "--inline"]
    return seconds(command, DRIFBENCH, "run", *words, "--out", scratch())


def by_python(learner, adversary, steps):
    return seconds(play, learner, adversary, steps=steps)


def parts(interface, learner, adversary, steps):
    """The plainest run through that interface, the stream alone, and the time inside the learner."""
    in_learner = play(learner, adversary, steps=steps).trials["seconds"].item()
    return interface("constant", "random-drift", 100) + stream_alone(adversary, steps) + in_learner


def features():
    heading("Features against their parts")
    command(DRIFBENCH, "new", "learner", "mine.py")
    for learner, adversary, large in CASES:
        for steps in (1000, large):
            for name, interface in (("command", by_command), ("Python", by_python)):
                case = learner, adversary, steps
                work = f"`{learner}` on `{adversary}`, {steps:,} steps, by {name}"
                whole, apart = partial(interface, *case), partial(parts, interface, *case)
                race(work, whole, "its parts", apart, most=2, rounds=2, warm=steps < large)
    Path("mine.py").unlink()

    learners, streams = ["majority", "previous-label", "coin"], ["sea", "led", "sine", "stagger"]
    for seeds in (10, 10_000):
        folder = scratch()
        options = {"only": True, "seeds": seeds, "steps": 100, "inline": True, "progress": False}
        drifbench.run(learners=learners, adversaries=streams, out=folder, **options)
        plain = partial(seconds, command, DRIFBENCH, "leaderboard", folder)
        for more in (["--wide", "--measure", "kappa", "--format", "latex"], ["--overall"]):
            table = partial(seconds, command, DRIFBENCH, "leaderboard", folder, *more)
            race(
                f"`leaderboard {' '.join(more)}`, {seeds:,} seeds",
                table,
                "`leaderboard`",
                plain,
                most=2,
                rounds=2,
            )
