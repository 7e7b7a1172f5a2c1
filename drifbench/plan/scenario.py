"""Scenarios: a source with every parameter fixed, its protocols, a number of steps, and its yardsticks."""

import inspect
import math
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any

from drifbench import theory
from drifbench.errors import InputError, RuleError
from drifbench.model.protocol import total_lag, total_share
from drifbench.model.schema import schema_of
from drifbench.model.source import Source
from drifbench.model.types import MOST_STEPS
from drifbench.plan import fingerprint
from drifbench.plan.entry import Entry, active
from drifbench.plan.plugins import blame
from drifbench.plan.protocols import protocol_code, protocol_settings, protocols_of
from drifbench.plan.spec import write
from drifbench.plan.versions import core_digest
from drifbench.record import Facts

LEAST_PERIODS, LEAST_WINDOWS = 5, 10  # with fewer, a scenario is flagged as short


@dataclass(eq=False)
class Scenario:
    entry: Entry
    steps: int
    protocols: dict[str, Any]  # such as {"delay": 50}; none at its default
    facts: Facts
    source: Source  # only to be looked at: each stream has its own
    core: str = field(default_factory=core_digest)  # the version of drifbench

    @property
    def spec(self) -> str:
        """The source's canonical spec, followed by the protocols."""
        if not self.protocols:
            return self.entry.spec
        added = write("", self.protocols)
        return f"{self.entry.spec[:-1]}, {added[1:]}" if self.entry.shown else self.entry.spec + added

    @property
    def name(self) -> str:
        return self.entry.label or self.spec

    @property
    def fingerprint(self) -> str:
        protocols = write("", self.protocols)
        return fingerprint.digest(
            self.entry.fingerprint, protocols, protocol_code(self.protocols), str(self.steps), self.core
        )

    @property
    def summary(self) -> str:
        """A line for a run to print, or nothing."""
        return type(self.source).summary(self.source)


def scenario(entry: Entry, steps: int | None) -> Scenario:
    """Builds the source once, to check it and to learn its budgets."""
    protocols = protocol_settings(entry)
    try:
        with active(entry), redirect_stdout(sys.stderr):
            source = entry.source()
            if not isinstance(source, Source):
                raise ValueError("an adversary must be a subclass of drifbench.Adversary")
            source.check_attributes()
            _put_drift_in_name(entry, source)
            steps = source.scenario_steps(steps)
            if steps > MOST_STEPS:
                raise ValueError(
                    f"it needs {steps:,} steps, over the limit of {MOST_STEPS:,}; raise the drift"
                )
            return Scenario(entry, steps, protocols, _facts(entry, source, steps), source)
    except (Exception, SystemExit) as error:
        explained = isinstance(error, ValueError | RuleError)
        cause = str(error).rstrip(".") + "." if explained else blame(error)
        raise InputError(f"{entry.spec:.200}: {cause}") from None


def _put_drift_in_name(entry: Entry, source: Source) -> None:
    """An adversary's name, from which its seeds come, has d and the drift even at their defaults."""
    if source.budget == "unknown":
        return
    for key, value in (
        ("d", source.concepts.d),
        ("gamma", float(source.gamma)),
        ("delta", float(source.delta)),
    ):
        if value and key in entry.defaults and entry.defaults[key] in (None, value):
            entry.shown.setdefault(key, value)
    if not {"gamma", "delta"} & entry.shown.keys():  # it has its own name for the drift
        for key, default in entry.defaults.items():
            if isinstance(default, float) and default and default in (source.gamma, source.delta):
                entry.shown.setdefault(key, default)


def _drift_parameters(entry: Entry, source: Source) -> tuple[str, ...]:
    budgets = {"gamma": source.gamma, "delta": source.delta}
    if usual := tuple(key for key, drift in budgets.items() if drift > 0 and key in entry.shown):
        return usual
    numbers = {key: value for key, value in entry.shown.items() if isinstance(value, float) and value}
    return tuple(key for key, value in numbers.items() if value in budgets.values())


def _facts(entry: Entry, source: Source, steps: int) -> Facts:
    protocols, floor = protocols_of(entry), source.floor()
    facts = Facts(
        concepts=source.concepts.name,
        setting=source.setting,
        budget=source.budget,
        floor=None if floor is None else float(floor),
        period=source.period,
        episode=source.episode,
        classes=schema_of(source).classes,
        seeded=bool(source.seeded) or any(protocol.random for protocol in protocols),
        # Through the class, since a plug-in may keep data of its own in `self.changes`.
        changes=tuple(map(int, type(source).changes(source, steps))),
        drift_is_estimated=bool(source.drift_is_estimated),
    )
    if source.budget == "unknown":
        return facts

    d, gamma, delta, setting = (
        int(source.concepts.d),
        float(source.gamma),
        float(source.delta),
        source.setting,
    )
    share, lag = total_share(protocols), total_lag(protocols)
    rate = theory.rate(d, gamma, delta, setting, share, lag)
    labels = theory.optimal_window(d, gamma / share, delta / share, setting) or 0
    settling = max(LEAST_PERIODS * (source.period or 0), LEAST_WINDOWS * (math.ceil(labels / share) + lag))
    return replace(
        facts,
        d=d,
        gamma=gamma,
        delta=delta,
        drift_parameters=_drift_parameters(entry, source),
        rate=rate,
        paper_rate=None if protocols else theory.paper_rate(d, gamma, delta, source.budget, setting),
        exponent=rate and (source.exponent or (1 / 3 if setting == "agnostic" else 1 / 2)),
        short=steps < settling,
    )


def definition(entry: Entry) -> str:
    """The docstring of a plug-in, up to its example."""
    value = entry.plugin.value
    text = vars(value).get("__doc__") if isinstance(value, type) else None
    return inspect.cleandoc(text or "").partition("\nExample")[0].partition("\nParameters")[0].strip()
