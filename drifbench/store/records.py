"""A run's record as JSON, and back."""

import json
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from drifbench.record import RunRecord, Value, Written


def encoded(run: RunRecord) -> bytes:
    return json.dumps(run, default=vars).encode()


def decoded(stored: dict[str, Any]) -> RunRecord:
    """Raises ValueError, KeyError or TypeError if it is no record of the present format."""
    for plugin in (*stored["learners"], *stored["scenarios"]):
        plugin["parameters"] = decoded_parameters(plugin["parameters"])
    run = _validator().validate_python(stored)
    _check_places(run)
    return run


def decoded_parameters(stored: dict[str, Any]) -> dict[str, Value]:
    return {key: _value(value) for key, value in dict(stored).items()}


def _value(stored: Any) -> Value:
    if isinstance(stored, list):
        return tuple(map(_value, stored))
    value: Value = Written(str(stored["text"])) if isinstance(stored, dict) else stored
    return value


@cache
def _validator() -> TypeAdapter[RunRecord]:
    return TypeAdapter(RunRecord)


def _check_places(run: RunRecord) -> None:
    learners = {place for assignment in run.assignments for place in assignment.learners}
    learners.update(refusal.learner for refusal in run.not_applicable)
    scenarios = {refusal.scenario for refusal in run.not_applicable}
    if (
        len(run.assignments) != len(run.scenarios)
        or not learners.issubset(range(len(run.learners)))
        or not scenarios.issubset(range(len(run.scenarios)))
    ):
        raise ValueError("it refers to a learner or a scenario that it does not describe")
