"""What an engine tells a progress display, which asks from another thread."""

from collections.abc import Iterable
from typing import NamedTuple

from drifbench.engine.heartbeat import Reading
from drifbench.engine.player import Job
from drifbench.engine.schedule import Schedule

LONG = 5.0  # seconds, after which a trial is named


class Status(NamedTuple):
    done: int
    trials: int
    failed: int
    done_steps: int
    steps: int
    workers: int
    seconds_left: float
    compiling: bool
    longest: str  # the trial that has taken longest so far, if that is long


def status(schedule: Schedule, workers: int, posted: Iterable[tuple[Job, Reading]]) -> Status:
    running = [(notice, job) for job, notice in posted if notice.job == job.number and notice.place >= 0]
    longest = ""
    if running and (slowest := max(running, key=lambda pair: pair[0].seconds))[0].seconds > LONG:
        notice, job = slowest
        s, learner, seed = job.trials[notice.place].tolist()
        scenario = schedule.plan.scenarios[s]
        longest = (
            f"{schedule.plan.learners[learner].name} on {scenario.entry.name}, seed {seed}, "
            f"has taken {notice.seconds:.0f} s to reach step {notice.steps:,} of {scenario.steps:,} "
            "(--timeout sets a limit)"
        )
    return Status(
        schedule.done,
        schedule.trials,
        schedule.failed,
        schedule.done_steps + sum(notice.steps for notice, _ in running),
        schedule.all_steps,
        workers,
        schedule.seconds_left() / max(workers, 1),
        any(notice.compiling > 0.7 for notice, _ in running),
        longest,
    )
