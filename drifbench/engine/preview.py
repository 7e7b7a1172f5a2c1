"""Looks at a run or a stream without playing it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drifbench.engine.feed import Feed
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.errors import InputError, NotApplicable, RunError
from drifbench.model.source import Chunk
from drifbench.model.types import Bools
from drifbench.plan.entry import Entry
from drifbench.plan.plan import Plan
from drifbench.plan.plugins import blame
from drifbench.plan.scenario import Scenario, scenario
from drifbench.plan.suite import step_count, whole
from drifbench.plan.sweep import entries
from drifbench.protocols import PROTOCOLS
from drifbench.record import Refusal


def dry_run(plan: Plan, missing: list[Bools], not_applicable: list[Refusal]) -> pd.DataFrame:
    """For each learner: the trials that are stored, and the trials and steps that would run."""
    refused = {(refusal.scenario, refusal.learner) for refusal in not_applicable}
    learners = [LoadedLearner(entry) for entry in plan.learners]
    counts = [dict.fromkeys(("stored", "trials", "steps", "not_applicable"), 0) for _ in learners]
    for place, one in enumerate(plan.scenarios):
        seeds = len(plan.seeds[place])
        for number, left in zip(plan.players[place], missing[place].sum(axis=0).tolist(), strict=True):
            if (place, number) in refused or (left and not _applicable(one, learners[number])):
                counts[number]["not_applicable"] += seeds
            else:
                counts[number]["stored"] += seeds - left
                counts[number]["trials"] += left
                counts[number]["steps"] += left * one.steps
    frame = pd.DataFrame(counts)
    frame.insert(0, "learner", [entry.name for entry in plan.learners])
    return frame


def _applicable(one: Scenario, learner: LoadedLearner) -> bool:
    """Only a built-in is asked: a plug-in's constructor is run by workers alone."""
    try:
        if learner.trusted:
            scenario = LoadedScenario(one.entry, one.steps)
            learner.build(scenario, one.source, scenario.task(one.source, ""))
    except Exception as error:  # any other would be a trial that runs, and fails
        return not isinstance(error, NotApplicable)
    return True


def only_entry(spec: object) -> Entry:
    found = list(entries(spec, "adversary", Path(), PROTOCOLS))
    if len(found) > 1:
        raise InputError(
            f"A stream is of one scenario, but this names {len(found)}. Give one value, or one class."
        )
    return found[0]


def stream(
    spec: object, seed: int, steps: float | str | None, out: Path | None = None
) -> Iterator[dict[str, NDArray[Any]]]:
    """The columns of a stream, a chunk at a time. `weight` is 0 where a step is not scored."""
    if (number := whole(seed)) is None or number < 0:
        raise InputError(f"A seed is a whole number from 0 on, not {seed!r}.")
    one = scenario(only_entry(spec), None if steps is None else step_count(steps))
    if out and out.exists() and any(out.samefile(file.path) for file in one.entry.files):
        raise InputError(f"{out} is the stream's own data, which would be lost. Choose another --out.")
    feed = Feed(LoadedScenario(one.entry, one.steps), number)
    try:
        episode = feed.open().source.episode or one.steps
        for chunk in feed.raw_chunks():
            yield _columns(chunk, episode)
    except Exception as error:
        raise RunError(f"{one.name} failed. {blame(error)}") from None


def _columns(chunk: Chunk, episode: int) -> dict[str, NDArray[Any]]:
    count = len(chunk.ys)
    weight = np.ones(count) if chunk.weight is None else chunk.weight
    unknown = np.full(count, np.nan)
    return {
        "episode": np.arange(chunk.first, chunk.first + count) // episode,
        **{f"x{place}": column for place, column in enumerate(chunk.xs.T)},
        "y": chunk.ys,
        "weight": weight if chunk.scored is None else chunk.scored * weight,
        "gamma": unknown if chunk.gamma is None else chunk.gamma,
        "delta": unknown if chunk.delta is None else chunk.delta,
    }
