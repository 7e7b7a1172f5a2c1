"""Searches, from command to table."""

from harness import DRIFBENCH, command, heading, note, scratch, seconds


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
