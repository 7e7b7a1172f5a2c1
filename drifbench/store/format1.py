"""Results of format 1: reading their records, and pooling their rows with those of later formats."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from drifbench.errors import InputError
from drifbench.plan.fingerprint import digest
from drifbench.plan.spec import parse
from drifbench.record import PluginRecord, RunRecord, ScenarioRecord, Value, Written, as_value

Record = TypeVar("Record", bound=PluginRecord)

# Built-ins that no longer make the mistakes that they made in format 1. Add any that changes.
CHANGED = {"adaptive"}
VERSION = "format 1"  # which did not record the version of a plug-in

# The digests of that release's core and of its `replay`. A data file was known only through them.
_CORE, _REPLAY = "87af03c08cafdbc2", "0a7030be0265f16a"


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a record of format 1, as format 2 would have it."""
    assignments = [
        {"learners": scenario["learners"], "first_seed": first, "end_seed": end}
        for scenario in stored["scenarios"]
        for first, end in [scenario["seeds"]]
    ]
    return stored | {
        "learners": list(map(_plugin, stored["learners"])),
        "scenarios": list(map(_scenario, stored["scenarios"])),
        "assignments": assignments,
    }


def _plugin(stored: dict[str, Any]) -> dict[str, Any]:
    spec, texts = stored["spec"], dict(stored["parameters"])
    return stored | {
        "seed_name": spec,
        "version": VERSION,
        "parameters": {key: value_of(text) for key, text in texts.items()},
        "shown": [key for key, text in texts.items() if re.search(_mention(key, text), spec)],
    }


def _mention(key: str, text: str) -> str:
    return "[( ]" + re.escape(f"{key}={text}") + "[,)]"


def value_of(text: str) -> Value:
    """The value of a parameter that was stored as a spec would write it."""
    try:
        return as_value(parse(f"_(value={text})").parameters["value"])
    except InputError:
        return Written(text)


def _scenario(stored: dict[str, Any]) -> dict[str, Any]:
    scenario = _plugin(stored)
    parameters = scenario["parameters"]
    drifts = [key for key in ("gamma", "delta") if stored[key] and key in parameters]
    if not drifts:  # format 1 did not record a plug-in's own name for its drift
        budgets = [drift for drift in (stored["gamma"], stored["delta"]) if drift]
        drifts = [key for key, value in parameters.items() if isinstance(value, float) and value in budgets]
    return scenario | {"drift_parameters": drifts, "seeded": stored["setting"] != "unknown"}


def pooled(runs: Sequence[RunRecord]) -> list[RunRecord]:
    """The runs, where each unchanged built-in of format 1 has the identity that it took in a later format.

    Fingerprints differ between formats even where the figures do not. Without this, old rows would count
    as stale beside new ones.
    """
    if len({run.format == 1 for run in runs}) < 2:
        return list(runs)
    successors = _Successors([run for run in runs if run.format > 1])
    return [successors.applied_to(run) if run.format == 1 else run for run in runs]


def _numpy(run: RunRecord) -> tuple[str, ...]:
    """NumPy's draws may vary with its minor version."""
    return tuple(run.versions.get("numpy", "").split(".")[:2])


def _steps(record: PluginRecord) -> int | None:
    return record.steps if isinstance(record, ScenarioRecord) else None


class _Successors:
    """The first record in a later format of each built-in."""

    def __init__(self, later: Sequence[RunRecord]) -> None:
        self.by_spec: dict[tuple[str, int | None], list[tuple[PluginRecord, RunRecord]]] = {}
        self.versions: dict[str, str] = {}
        self.asked: set[tuple[str, str]] = set()
        for run in later:
            for record in (*run.learners, *run.scenarios):
                if record.built_in and record.plugin not in CHANGED:
                    self.by_spec.setdefault((record.spec, _steps(record)), []).append((record, run))
                    self.versions.setdefault(record.plugin, record.version)
            for scenario, assignment in zip(run.scenarios, run.assignments, strict=True):
                self.asked.update(
                    (scenario.fingerprint, run.learners[place].fingerprint) for place in assignment.learners
                )

    def applied_to(self, run: RunRecord) -> RunRecord:
        learners = tuple(self._successor(record, run) for record in run.learners)
        scenarios = tuple(self._successor(record, run) for record in run.scenarios)
        # A built-in may play more than it did, so the later format has the last word on that.
        refusals = tuple(
            refusal
            for refusal in run.not_applicable
            if (scenarios[refusal.scenario].fingerprint, learners[refusal.learner].fingerprint)
            not in self.asked
        )
        return replace(run, learners=learners, scenarios=scenarios, not_applicable=refusals)

    def _successor(self, old: Record, run: RunRecord) -> Record:
        if not old.built_in or old.plugin not in self.versions:
            return old
        for new, new_run in self.by_spec.get((old.spec, _steps(old)), []):
            if isinstance(new, type(old)) and _plays_alike(old, run, new, new_run):
                return replace(new, name=old.name)
        return replace(old, version=self.versions[old.plugin])


def _plays_alike(old: PluginRecord, old_run: RunRecord, new: PluginRecord, new_run: RunRecord) -> bool:
    if _steps(old) and _numpy(old_run) != _numpy(new_run):
        return False
    if not new.data_digests:
        return True
    entry = digest(new.spec, _REPLAY, *sorted(new.data_digests))
    return old.fingerprint == digest(entry, str(_steps(new)), digest(_CORE, *_numpy(old_run)))
