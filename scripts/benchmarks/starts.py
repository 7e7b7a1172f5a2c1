"""What a small run costs: after an edit, and in a warm pool."""

import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

from commands import BARE_RAY
from harness import DRIFBENCH, command, heading, race, scratch, seconds

import drifbench

PLAIN = """
class Plain:
    def __init__(self, task): self.label = 0
    def predict(self, x): return self.label
    def learn(self, x, y): self.label = y
"""
edits = count()


def edit(path):
    with Path(path).open("a") as file:
        print(f"EDIT = {next(edits)}", file=file)


def until_the_table(path, out):
    """Seconds from the command to the last line of its output."""
    edit(path)
    began = time.perf_counter()
    words = [DRIFBENCH, "run", "smoke", "-l", path, "--workers", "2", "--out", out]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        times = [time.perf_counter() for _ in process.stdout]
    assert process.returncode == 0
    return times[-1] - began


def small_run(learner):
    options = {"only": True, "adversaries": "random-drift", "steps": 10_000, "seeds": 4, "workers": 2}
    assert not drifbench.run(learners=learner, out=scratch(), progress=False, **options).run_failed


def cold(learner):
    return seconds(small_run, learner)


def warm(learner, edited=False):
    with drifbench.Pool():
        small_run(learner)
        if edited:
            edit(learner)
        return seconds(small_run, learner)


def starts():
    heading("Small runs")
    Path("plain.py").write_text(PLAIN)
    command(DRIFBENCH, "new", "learner", "mine.py")
    bare = "bare Ray, two actors", partial(seconds, command, sys.executable, "-c", BARE_RAY)
    for path, what in (("plain.py", "a learner of three lines"), ("mine.py", "`drifbench new`'s learner")):
        ours = partial(until_the_table, path, scratch())
        race(f"`run smoke -l` after an edit, to the table: {what}", ours, *bare, most=0.8, rounds=3)
    for what, learner, edited in (
        ("a built-in", "windowed-erm", False),
        ("a file", "plain.py", False),
        ("a file that was edited", "plain.py", True),
    ):
        sides = partial(warm, learner, edited), "the same without a pool", partial(cold, learner)
        race(f"a second run in a `Pool`: {what}", *sides, most=0.2, rounds=3)
