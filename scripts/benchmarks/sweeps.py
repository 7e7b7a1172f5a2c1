"""Memory, overhead and reading at scale."""

import json
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from commands import run
from harness import HERE, PEERS, command, heading, note, python_peer, race, scratch, seconds

import drifbench
from drifbench.engine.schedule import job_seconds

# The command, and then the driver's own peak memory, CPU time and number of jobs.
MEASURED = """
import atexit, json, resource, sys, time
from drifbench.cli import main
from drifbench.engine.schedule import Schedule
jobs, complete = [], Schedule.complete
Schedule.complete = lambda *arguments: (complete(*arguments), jobs.append(time.process_time()))

def report():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"megabytes": peak / 1e6, "jobs": len(jobs), "cpu": jobs[-1] - jobs[0]}))

atexit.register(report)
main()
"""
SHORT = ["--only", "-l", "majority", "-l", "previous-label", "--steps", 100, "--workers", 2]
SHORT += ["-a", "random-drift(delta=[1e-2, 3e-3, 1e-3, 3e-4, 1e-4])"]


def measured(*words, out=None):
    """The peak is read in a grandchild, because a child's count starts at its parent's size."""
    shell = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", MEASURED]
    return json.loads(command(*shell, "run", *words, "--out", out or scratch()).splitlines()[-1])


def memory():
    def peak(learner, steps):
        words = ["--only", "-l", learner, "-a", "random-drift", "--seeds", 1, "--inline", "--steps", steps]
        return measured(*words)["megabytes"]

    heading("Memory of one trial")
    for learner in ("windowed-erm", "adaptive"):
        peak(learner, 1000)  # compiles
        sides = partial(peak, learner, 10**8), "10 million steps", partial(peak, learner, 10**7)
        race(f"`{learner}`, 100 million steps", *sides, most=1.1, rounds=1, warm=False, unit="MB")
    peak("full-history", 1000)
    grown = peak("full-history", 10**7) - peak("full-history", 1000)
    note("`full-history` at 10 million steps", grown / 10, "bytes a step", most=100)


def million():
    heading("A million trials of 100 steps, on two workers")
    measured(*SHORT, "--seeds", 10)
    small, large, folder = measured(*SHORT, "--seeds", 10_000), {}, scratch()
    each = seconds(lambda: large.update(measured(*SHORT, "--seeds", 100_000, out=folder))) / 1e6
    once = {"rounds": 1, "warm": False}
    race(
        "driver's memory",
        lambda: large["megabytes"],
        "100,000 trials",
        lambda: small["megabytes"],
        most=1.5,
        unit="MB",
        **once,
    )
    note("files", len(list(Path(folder).rglob("*.*"))), "files", most=999)
    race(
        "a trial, all included",
        lambda: each,
        "joblib as it comes, a call that does and stores nothing",
        partial(python_peer(), "joblib", 200_000),
    )
    race("a trial, all included", lambda: each, "benchopt, an empty run", _benchopt, least=50, **once)

    # Two runs of one length, with many rows a call and with one, give the driver's cost for each.
    few = measured(
        "--only", "-l", "majority", "-a", "random-drift", "--steps", 2e7, "--seeds", 60, "--workers", 2
    )
    call = few["cpu"] / few["jobs"]
    row = (large["cpu"] - call * large["jobs"]) / 1e6
    note("driver's CPU for a call", call)
    note("driver's CPU for a row", row)
    load = 1000 * (call / job_seconds(1000) + row / 0.01)
    note("driver's estimated load at 1,000 cores, with trials of 10 ms", load, "cores", most=1)

    pandas = "`pandas.read_parquet`", partial(seconds, pd.read_parquet, Path(folder) / "trials")
    board = partial(seconds, lambda: repr(drifbench.load(folder)))
    race("leaderboard", board, *pandas, most=3)
    again = {"learners": SHORT[2:5:2], "only": True, "adversaries": SHORT[-1], "steps": 100, "seeds": 100_000}
    race("resume", partial(seconds, drifbench.run, out=folder, progress=False, **again), *pandas, most=3)
    drifbench.load(folder).gate(save_baseline="baseline.json")
    for name, arguments in (("compare", SHORT[2:5:2]), ("gate", ["baseline.json"]), ("rates", [])):
        ours = partial(
            seconds, lambda name, more: getattr(drifbench.load(folder), name)(*more), name, arguments
        )
        race(f"`{name}`", ours, "leaderboard", board, most=2)

    def report(results):
        results.report("report.html")
        return Path("report.html").stat().st_size / 1e3

    few_seeds = drifbench.run(out=scratch(), progress=False, inline=True, **again | {"seeds": 100})
    sides = partial(report, drifbench.load(folder)), "1,000 trials", partial(report, few_seeds)
    race("report's size", *sides, most=1.1, unit="kB", **once)


def _benchopt():
    def sweep(runs):
        command("cp", "-r", HERE / "peers/empty", folder := Path(scratch()) / "empty")
        words = [PEERS / "bin/benchopt", "run", folder, "--no-plot", "-j", 2, "-r", runs]
        return seconds(command, *words)

    return (sweep(1002) - sweep(2)) / 1000  # without its start-up


def workers():
    heading("Two workers against one, from command to table")
    slow = "river.tree.HoeffdingTreeClassifier"
    for other, seeds in (("exception-tracker", 130), (slow, 11), (slow, 22)):
        words = ["--only", "-l", "windowed-erm", "-l", other, "--seeds", seeds, "--steps", 500_000]
        words += ["-a", "random-drift(delta=[1e-3, 3e-4, 1e-4], run=[1, inf])"]
        two, one = (partial(run, *words, "--workers", count) for count in (2, 1))
        work = f"`windowed-erm` and `{other}`, {seeds} seeds"
        race(work, two, "one worker", one, least=1.8, rounds=1, warm=False)
