"""`run`: joins the plan, the engine and the store."""

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from drifbench.analysis.names import name_of
from drifbench.engine import preview, signals
from drifbench.engine.engines import Engine, engine_for
from drifbench.engine.head_start import expects_work
from drifbench.engine.host import RayLost
from drifbench.engine.options import RunOptions
from drifbench.engine.pool import Pool
from drifbench.engine.schedule import Schedule
from drifbench.errors import InputError
from drifbench.plan import plan as planning
from drifbench.plan import suite as suites
from drifbench.plan.plan import Plan
from drifbench.plan.rows import Rows
from drifbench.plan.spec import Spec
from drifbench.record import Refusal
from drifbench.render.progress import Progress
from drifbench.results import Place, Results
from drifbench.store.reader import ResultStore
from drifbench.store.resume import Outstanding, outstanding
from drifbench.store.writer import Writer, refuse_unwritable


@overload
def run(
    suite: Place = ...,
    *,
    learners: object = ...,
    only: bool = ...,
    adversaries: object = ...,
    seeds: int | range | str | None = ...,
    steps: float | str | None = ...,
    out: Place = ...,
    workers: int | None = ...,
    inline: bool = ...,
    address: str | None = ...,
    timeout: float | None = ...,
    dry_run: Literal[False] = ...,
    progress: bool = ...,
) -> Results: ...
@overload
def run(suite: Place = ..., *, dry_run: Literal[True], **options: Any) -> pd.DataFrame: ...
def run(  # type: ignore[misc]
    suite: Place = "standard",
    *,
    learners: object = (),
    only: bool = False,
    adversaries: object = (),
    seeds: int | range | str | None = None,
    steps: float | str | None = None,
    out: Place = "results",
    workers: int | None = None,
    inline: bool = False,
    address: str | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
    progress: bool = True,
) -> Results | pd.DataFrame:
    """Plays the trials of a suite that `out` does not yet hold, and returns its results.

    A trial that fails is a row with its message, not an exception. Bad input raises `InputError`.

    Args:
        suite: "standard", "smoke", "field", "paper", "river" or a TOML file.
        learners: specs, classes or configured estimators, added to the suite's.
        only: play just `learners`, without the suite's.
        adversaries: specs or classes, in place of the suite's.
        seeds: a count, or a range such as range(100, 120) or "100:120".
        steps: the length of every scenario.
        out: the results folder, which gathers runs.
        workers: how many Ray actors play at once; by default one for each CPU.
        inline: play in this process, without Ray.
        address: a Ray cluster, by default RAY_ADDRESS. A Ray that this program has started is used as it is.
        timeout: the seconds that one trial may take.
        dry_run: play nothing, and return a frame of the trials that are stored and those that would run.
        progress: report on standard error, or in a notebook's cell.
    """
    if not (isinstance(suite, str | PathLike) and isinstance(out, str | PathLike)):
        raise InputError("suite and out are names or paths. Pass a learner as learners=[...].")
    options = RunOptions(workers, inline, address, timeout)
    folder, display = Path(out).expanduser(), Progress(progress)
    seed_range = None if seeds is None else suites.seed_range(seeds)
    step_count = None if steps is None else suites.step_count(steps)
    refuse_unwritable(folder)
    learners, adversaries = listed(learners), listed(adversaries)
    with Pool() as pool:
        if not (inline or dry_run) and expects_work(folder, [suite, *learners, *adversaries]):
            pool.start_early(workers, address)
        plan = planning.make(
            suites.read(os.fspath(suite)), learners, only, adversaries, seed_range, step_count
        )
        if dry_run:
            todo = _outstanding(plan, folder)
            return preview.dry_run(plan, todo.missing, todo.not_applicable)
        command = command_line(suite, learners, only, adversaries, seed_range, step_count)
        display.describe_sources(plan)
        return play(plan, folder, options, display, command)


def play(plan: Plan, folder: Path, options: RunOptions, display: Progress, command: str) -> Results:
    """Plays and stores the trials of a plan that the folder does not yet hold."""
    todo = _outstanding(plan, folder)

    def save(rows: Rows) -> None:
        if plan.settle(rows.trials):
            writer.revise(plan.record)
        writer.add(rows)

    schedule = Schedule(plan, save, todo.missing, todo.failed, todo.works)
    with signals.terminable(), ExitStack() as stack:
        # First, so that a refused address leaves no record of a run.
        engine = stack.enter_context(engine_for(schedule, options)) if schedule.waiting else None
        writer = Writer(folder, plan.record(), command, todo.not_applicable)
        if engine:
            display.starting(schedule, engine.where, todo.stored)
            _play_and_save(engine, schedule, writer, display, folder)
        else:
            writer.close()
            display.nothing_to_run(todo.stored, folder)
    return Results.of_run(folder, writer.id, failed=schedule.tally.failed > 0)


def _outstanding(plan: Plan, folder: Path) -> Outstanding:
    store = ResultStore([folder])
    plan.resume(store.runs.values())
    return outstanding(store, plan.record())


def _play_and_save(
    engine: Engine, schedule: Schedule, writer: Writer, display: Progress, folder: Path
) -> None:
    try:
        with display.following(engine.status):
            engine.run()
    except (InputError, KeyboardInterrupt, RayLost) as error:
        if not schedule.tally.done:
            writer.discard()
        if not isinstance(error, InputError):
            display.stopped(schedule, folder)
        raise
    finally:
        with signals.deferred():
            if schedule.plan.versions.finish():
                writer.revise(schedule.plan.record)
            writer.close(Refusal(*pair, reason) for pair, reason in schedule.not_applicable.items())
        display.conclude(schedule)
    display.finished(schedule, folder)
    for name in schedule.plan.versions.changed_files():
        display.say(f"{name} changed during the run. Run again, to replay the trials that read it.", "yellow")


def listed(given: Any) -> list[Any]:
    """One spec stands for a list of one."""
    return list(given) if type(given) in (list, tuple) or isinstance(given, Iterator) else [given]


def command_line(
    suite: Place,
    learners: list[object],
    only: bool,
    adversaries: list[object],
    seeds: range | None,
    steps: int | None,
) -> str:
    """The command that gives the same figures. A class passed from Python appears by its name."""
    words = ["drifbench", "run", str(suite)]
    if only:
        words.append("--only")
    for option, specs in (("-l", learners), ("-a", adversaries)):
        for spec in specs:
            words += [option, str(spec) if isinstance(spec, Spec) else name_of(spec)]
    if seeds:
        words += ["--seeds", f"{seeds.start}:{seeds.stop}".removeprefix("0:")]
    if steps:
        words += ["--steps", str(steps)]
    return shlex.join(words)
