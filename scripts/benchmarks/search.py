"""Searches, and the warm pool that they run in."""

from harness import DRIFBENCH, command, heading, note, race, scratch, seconds

import drifbench

SMALL = {
    "learners": "windowed-erm",
    "only": True,
    "seeds": 4,
    "steps": 10_000,
    "workers": 2,
    "progress": False,
}


def small_run():
    return seconds(drifbench.run, "smoke", out=scratch(), **SMALL)


def second_run_in_a_pool():
    with drifbench.Pool():
        small_run()
        return small_run()


def search():
    heading("Searches, on two cores")
    command(
        DRIFBENCH, "run", "standard", "--inline", "--seeds", 1, "--steps", 100, "--out", scratch()
    )  # compiles
    for learner in ("windowed-erm", "exception-tracker", "adaptive"):
        took = seconds(command, DRIFBENCH, "attack", learner, "--workers", 2, "--out", scratch())
        note(f"`attack {learner}`", took, most=30)
    tuning = ["tune", "windowed-erm(window=5..5000)", "--workers", 2, "--out", scratch()]
    note("`tune 'windowed-erm(window=5..5000)'`", seconds(command, DRIFBENCH, *tuning))
    race(
        "a second small `run` in a `Pool`", second_run_in_a_pool, "a cold one", small_run, most=0.2, rounds=3
    )
