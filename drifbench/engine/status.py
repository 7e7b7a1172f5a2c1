"""What an engine tells a progress display, which asks from another thread."""

from collections.abc import Iterable
from typing import NamedTuple

from drifbench.engine.failures import Trial
from drifbench.engine.heartbeat import Reading
from drifbench.engine.player import Job
from drifbench.engine.schedule import Schedule

LONG_TRIAL = 5.0  # seconds, after which a trial is named
LONG_COMPILATION = 0.7  # seconds; loading compiled code from the cache takes less


class Status(NamedTuple):
    done: int
    trials: int
    failed: int
    done_steps: int
    steps: int
    workers: int
    seconds_left: float  # 0 while some learner has not been timed
    compiling: bool
    longest: str  # the trial that has taken longest so far, if that is long


def status(schedule: Schedule, workers: int, readings: Iterable[tuple[Job, Reading]]) -> Status:
    tally, estimates = schedule.tally, schedule.estimates
    running = {
        Trial(*job.trials[reading.place].tolist()): reading
        for job, reading in readings
        if reading.is_in(job.number)
    }
    return Status(
        done=tally.done,
        trials=tally.trials,
        failed=tally.failed,
        done_steps=tally.done_steps + sum(reading.steps for reading in running.values()),
        steps=tally.steps,
        workers=workers,
        seconds_left=0 if estimates.is_a_guess else estimates.seconds_left() / max(workers, 1),
        compiling=any(reading.compiling > LONG_COMPILATION for reading in running.values()),
        longest=_longest(schedule, running),
    )


def _longest(schedule: Schedule, running: dict[Trial, Reading]) -> str:
    trial = max(running, key=lambda trial: running[trial].seconds, default=None)
    if trial is None or running[trial].seconds <= LONG_TRIAL:
        return ""
    reading = running[trial]
    learner, scenario = schedule.plan.learners[trial.learner], schedule.plan.scenarios[trial.scenario]
    return (
        f"{learner.name} on {scenario.name}, seed {trial.seed}, has taken {reading.seconds:.0f} s "
        f"to reach step {reading.steps:,} of {scenario.steps:,} (--timeout sets a limit)"
    )
