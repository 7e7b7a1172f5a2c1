"""Scenarios: an adversary with every parameter fixed, a number of steps, and its yardsticks."""

import inspect
import math
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import get_args

from drifbench import theory
from drifbench.errors import InputError
from drifbench.model.adversary import Adversary, Recording
from drifbench.model.concept import ConceptClass
from drifbench.model.types import LEAST_DRIFT, MOST_D, MOST_STEPS
from drifbench.plan import fingerprint
from drifbench.plan.entry import Entry, active
from drifbench.plan.plugins import blame
from drifbench.record import Facts

DEFAULT_STEPS = 100_000
DEFAULT_PERIODS = 10
LEAST_PERIODS, LEAST_WINDOWS = 5, 10  # with fewer, a scenario is flagged as short


@dataclass(eq=False)
class Scenario:
    entry: Entry
    steps: int
    facts: Facts
    adversary: Adversary  # only to be looked at: each stream has its own

    @property
    def fingerprint(self) -> str:
        return fingerprint.digest(self.entry.fingerprint, str(self.steps), fingerprint.core())


def stream_name(spec: str, seed: int) -> str:
    """All of a stream's randomness comes from this."""
    return f"{spec} seed {seed}"


def scenario(entry: Entry, steps: int | None) -> Scenario:
    """Builds the adversary once, to check it and to learn its budgets."""
    try:
        with active(entry), redirect_stdout(sys.stderr):
            adversary = entry.plugin.value(**entry.arguments())
            _check(adversary)
            _show_drift(entry, adversary)
            steps = _horizon(adversary, steps)
            return Scenario(entry, steps, _facts(entry, adversary, steps), adversary)
    except (Exception, SystemExit) as error:
        cause = str(error).rstrip(".") + "." if isinstance(error, ValueError) else blame(error)
        raise InputError(f"{entry.spec:.200}: {cause}") from None


def _check(adversary: Adversary) -> None:
    if not isinstance(adversary, Adversary):
        raise ValueError("an adversary must be a subclass of drifbench.Adversary")
    if not isinstance(getattr(adversary, "concepts", None), ConceptClass):
        raise ValueError("its constructor must set self.concepts, for example to Thresholds(d)")
    if isinstance(adversary, Recording):
        return
    if not callable(adversary.floor):
        raise ValueError("its floor must be a method: def floor(self): return ...")
    if not 1 <= adversary.concepts.d <= MOST_D:
        raise ValueError(f"d must be from 1 to {MOST_D}")
    for name in ("gamma", "delta"):
        drift = getattr(adversary, name)
        if not (drift == 0 or LEAST_DRIFT <= drift <= 2):
            raise ValueError(f"{name} must be 0, or from {LEAST_DRIFT:.0e} to 2, not {drift}")
    for name, choices in (("budget", theory.Budget), ("setting", theory.Setting)):
        if getattr(adversary, name) not in (known := get_args(choices)[:-1]):
            raise ValueError(f"its {name} must be one of {', '.join(known)}")
    for name in ("period", "episode"):
        if (count := getattr(adversary, name)) is not None and not (count >= 1 and isinstance(count, int)):
            raise ValueError(f"its {name} must be a whole number of steps, not {count!r}")


def _show_drift(entry: Entry, adversary: Adversary) -> None:
    """A scenario's name shows d and the drift even at their defaults."""
    for key in () if isinstance(adversary, Recording) else ("d", "gamma", "delta"):
        if key in entry.defaults and key not in entry.shown:
            value = adversary.concepts.d if key == "d" else getattr(adversary, key)
            if value and entry.defaults[key] in (None, value):
                entry.shown[key] = value if key == "d" else float(value)
    if not {"gamma", "delta"} & entry.shown.keys():  # it has its own name for the drift
        for key, default in entry.defaults.items():
            if isinstance(default, float) and default and default in (adversary.gamma, adversary.delta):
                entry.shown.setdefault(key, default)


def _horizon(adversary: Adversary, steps: int | None) -> int:
    if isinstance(adversary, Recording):
        return min(adversary.length, steps or MOST_STEPS)
    steps = steps or max(DEFAULT_STEPS, DEFAULT_PERIODS * (adversary.period or 0))
    if adversary.episode:
        steps = -(-steps // adversary.episode) * adversary.episode
    if steps > MOST_STEPS:
        raise ValueError(f"it needs {steps:,} steps, over the limit of {MOST_STEPS:,}; raise the drift")
    return steps


def _drift_parameters(entry: Entry, adversary: Adversary) -> tuple[str, ...]:
    budgets = {"gamma": adversary.gamma, "delta": adversary.delta}
    if usual := tuple(key for key, drift in budgets.items() if drift > 0 and key in entry.shown):
        return usual
    numbers = {key: value for key, value in entry.shown.items() if isinstance(value, float) and value}
    return tuple(key for key, value in numbers.items() if value in budgets.values())


def _facts(entry: Entry, adversary: Adversary, steps: int) -> Facts:
    d = 0 if isinstance(adversary, Recording) else int(adversary.concepts.d)
    gamma, delta = float(adversary.gamma), float(adversary.delta)
    setting, floor = adversary.setting, adversary.floor()
    window = theory.optimal_window(d, gamma, delta, setting)
    rate = theory.rate(d, gamma, delta, setting)
    return Facts(
        concepts=adversary.concepts.name,
        setting=setting,
        budget=adversary.budget,
        d=d or None,
        gamma=None if math.isnan(gamma) else gamma,
        delta=None if math.isnan(delta) else delta,
        drift_parameters=_drift_parameters(entry, adversary),
        rate=rate,
        paper_rate=theory.paper_rate(d, gamma, delta, adversary.budget, setting),
        floor=None if floor is None else float(floor),
        exponent=rate and (adversary.exponent or (1 / 3 if setting == "agnostic" else 1 / 2)),
        period=adversary.period,
        episode=adversary.episode,
        short=steps < max(LEAST_PERIODS * (adversary.period or 0), LEAST_WINDOWS * (window or 0)),
        seeded=not isinstance(adversary, Recording),
    )


def definition(entry: Entry) -> str:
    """The docstring of a plug-in, up to its example."""
    value = entry.plugin.value
    text = vars(value).get("__doc__") if isinstance(value, type) else None
    return inspect.cleandoc(text or "").partition("\nExample")[0].partition("\nParameters")[0].strip()
