"""`run`, `load` and `stream`: the one place that joins the plan, the engine, the store and the analysis."""

import os
import shlex
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any, Literal, overload

import pandas as pd

from drifbench.analysis.selection import name_of
from drifbench.engine import preview, signals
from drifbench.engine.schedule import Schedule
from drifbench.engine.venue import Venue
from drifbench.errors import InputError
from drifbench.plan import plan as planning
from drifbench.plan import suite as suites
from drifbench.plan.spec import Spec
from drifbench.record import Refusal
from drifbench.render.progress import Progress
from drifbench.render.text import counted, duration, roughly
from drifbench.results import Place, Results
from drifbench.results import load as load
from drifbench.store.reader import ResultStore
from drifbench.store.resume import outstanding
from drifbench.store.writer import Writer, refuse_unwritable


def _listed(given: Any) -> list[Any]:
    """One spec stands for a list of one."""
    return list(given) if type(given) in (list, tuple) or isinstance(given, Iterator) else [given]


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
        suite: "standard", "smoke", "paper", "river" or a TOML file.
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
    venue, folder, display = (
        Venue(workers, inline, address, timeout),
        Path(out).expanduser(),
        Progress(progress),
    )
    chosen = None if seeds is None else suites.seed_range(seeds)
    length = None if steps is None else suites.step_count(steps)
    refuse_unwritable(folder)
    learners, adversaries = _listed(learners), _listed(adversaries)
    plan = planning.make(suites.read(os.fspath(suite)), learners, only, adversaries, chosen, length)
    asked = plan.record()
    todo = outstanding(ResultStore([folder]), asked)
    if dry_run:
        return preview.outlook(plan, todo.missing, todo.not_applicable)

    schedule = Schedule(plan, todo.missing, todo.failed, todo.works, lambda rows: writer.add(rows))
    engine = venue.engine(schedule) if schedule.trials else None
    command = _command(suite, learners, only, adversaries, chosen, length)
    writer = Writer(folder, asked, command, todo.not_applicable)
    try:
        with signals.terminable():
            if engine is None:
                display.say(f"Nothing to run: all {counted(todo.stored, 'trial')} are already in {out}.")
            else:
                stored = f"; {todo.stored:,} more are already stored" if todo.stored else ""
                work = f"{counted(schedule.trials, 'trial')} ({roughly(schedule.all_steps)} steps)"
                display.say(f"Running {work} {engine.where}{stored}.")
                with display.following(engine.status):
                    engine.run()
    except (InputError, KeyboardInterrupt) as error:
        if not schedule.done:
            writer.discard()
        if isinstance(error, KeyboardInterrupt):
            saved = f"{counted(schedule.done, 'finished trial')} saved in {out}"
            display.say(f"Stopped, with {saved}. Run the same command again to go on.", "yellow")
        raise
    finally:
        with signals.deferred():
            writer.close(Refusal(*pair, reason) for pair, reason in schedule.not_applicable.items())
        display.conclude(schedule)
    if engine:
        failed = f", {schedule.failed:,} of them failed," if schedule.failed else ""
        took = duration(monotonic() - display.began)
        display.say(
            f"Played {counted(schedule.done, 'trial')}{failed} in {took}. The results are in {out}.\n"
        )
    return Results.of_run(folder, writer.id, failed=schedule.failed > 0)


def _command(
    suite: Place,
    learners: list[object],
    only: bool,
    adversaries: list[object],
    seeds: range | None,
    steps: int | None,
) -> str:
    """The command that gives the same figures. A class passed from Python appears by its name."""
    words = ["drifbench", "run", str(suite)] + ["--only"] * only
    for option, specs in (("-l", learners), ("-a", adversaries)):
        for spec in specs:
            words += [option, str(spec) if isinstance(spec, Spec) else name_of(spec)]
    if seeds:
        words += ["--seeds", f"{seeds.start}:{seeds.stop}".removeprefix("0:")]
    return shlex.join(words + ["--steps", str(steps)] * bool(steps))


def stream(spec: object, seed: int = 0, steps: float | None = None) -> pd.DataFrame:
    """The stream that every learner meets on this scenario and seed, with the measured drift of each step."""
    return pd.concat(map(pd.DataFrame, preview.stream(spec, seed, steps)), ignore_index=True)
