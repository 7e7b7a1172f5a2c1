"""From a setting to what plays it, and back to a spec that the user can type."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from drifbench import theory
from drifbench.errors import InputError
from drifbench.plan.catalog import Kind
from drifbench.plan.entry import Entry
from drifbench.plan.plugins import Plugin
from drifbench.plan.scenario import LEAST_PERIODS, Scenario, scenario
from drifbench.plan.spec import Spec
from drifbench.plan.sweep import entries, try_building
from drifbench.protocols import PROTOCOLS
from drifbench.search.space import Space

T = TypeVar("T")
TRIES = 32
WINDOWS = 100  # the shortest trial lasts so many of the best windows


class Builder:
    """Builds the candidates of one search, loading each plug-in once."""

    def __init__(self) -> None:
        self._loaded: dict[tuple[Kind, object], Plugin] = {}

    def learner(self, setting: Spec, labelled: bool = False) -> Entry:
        """Candidates go without the user's label, since all would have the same."""
        entry = self._entry(setting, "learner")
        try_building(entry)
        if not labelled:
            entry.label = None
        return entry

    def scenario(self, setting: Spec, steps: int | None) -> Scenario:
        entry = self._entry(setting, "adversary")
        entry.label = None
        return scenario(entry, steps)

    def _entry(self, setting: Spec, kind: Kind) -> Entry:
        key = kind, setting.what if isinstance(setting.what, str) else id(setting.what)
        spec = Spec(self._loaded.get(key, setting.what), **setting.parameters)
        entry, *others = entries(spec, kind, Path(), PROTOCOLS if kind == "adversary" else ())
        if others:
            raise InputError(
                f"A search takes one {kind}, but {entry.name} and {others[0].name} were both given. "
                "Give one value for each parameter, or name one class as 'file.py::Class'."
            )
        self._loaded[key] = entry.plugin
        return entry


def shortened(whole: Scenario, most_steps: int) -> Scenario:
    return whole if whole.steps <= most_steps else scenario(whole.entry, most_steps)


def trials_for(whole: Scenario, steps: int, seeds: range) -> tuple[Scenario, range]:
    """About so many steps: one short trial, or whole ones on as many of these seeds as it takes."""
    return shortened(whole, steps), seeds[: max(round(steps / whole.steps), 1)]


def shortest_trial(whole: Scenario) -> int:
    """The fewest steps that say something. Where the drift is not known, that is all of them."""
    facts, source = whole.facts, whole.source
    if facts.rate is None:
        return whole.steps
    window = theory.optimal_window(source.concepts.d, source.gamma, source.delta, source.setting) or 0
    return min(max(WINDOWS * window, LEAST_PERIODS * (facts.period or 0), facts.episode or 0), whole.steps)


def typical(space: Space, build: Callable[[Spec], T]) -> T:
    """What is built from the middle of a space, or from elsewhere if that is refused."""
    refusals = []
    for point in [np.full(len(space.axes), 0.5), *np.random.default_rng(0).random((TRIES, len(space.axes)))]:
        try:
            return build(space.setting(point))
        except InputError as error:
            refusals.append(error)
            if not space.axes:
                break
    raise refusals[0]


def as_typed(setting: Spec, entry: Entry) -> Spec:
    """The setting without what is at its default. Unlike the entry's own spec, it names the user's file."""
    kept = {
        key: value if isinstance(value, int | float) else setting.parameters.get(key, value)
        for key, value in entry.shown.items()
    }
    kept |= {key: value for key, value in setting.parameters.items() if key in (*entry.set_aside, "label")}
    first = [key for key in ("d", "gamma", "delta") if key in kept]
    return Spec(setting.what, **{key: kept[key] for key in [*first, *sorted(kept)]})
