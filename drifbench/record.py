"""The record of a run: all that readers need to know of it, so that they never look at installed code."""

import enum
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Written:
    """A parameter that is no plain value, such as a nested spec. It is kept as the text that names it."""

    text: str

    def __repr__(self) -> str:
        return self.text


# A tuple holds more of these.
Value = bool | int | float | str | Written | tuple[Any, ...] | None


def as_value(parameter: object) -> Value:
    """Any parameter, in a form that can be stored."""
    if isinstance(parameter, enum.Enum):
        return parameter.value if isinstance(parameter.value, str) else parameter.name
    if isinstance(parameter, bool | int | float | str | Written | None):
        return parameter
    if isinstance(parameter, PurePath):
        return str(parameter)
    if isinstance(parameter, tuple | list):
        return tuple(map(as_value, parameter))
    return Written(repr(parameter))


@dataclass(frozen=True, kw_only=True)
class PluginRecord:
    """A learner or a source of streams, with every parameter fixed."""

    name: str  # its label, or else its spec
    spec: str
    seed_name: str  # the spec, with each data file's digest in place of its path
    plugin: str  # the name without parameters
    built_in: bool
    fingerprint: str  # of all the code and data behind its results
    version: str  # of the plug-in's code, the same for all its settings
    origin: str = ""  # the user's file that defines it, if there is one
    data_digests: tuple[str, ...] = ()
    parameters: dict[str, Value] = field(default_factory=dict)  # defaults included
    shown: tuple[str, ...] = ()  # the parameters that the spec shows


@dataclass(frozen=True, kw_only=True)
class LearnerRecord(PluginRecord):
    reference: bool = False  # it knows the adversary, so it takes no rank


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a source tells of its streams. None is for what it does not know."""

    concepts: str
    setting: str
    budget: str
    d: int | None = None
    gamma: float | None = None
    delta: float | None = None
    drift_parameters: tuple[str, ...] = ()  # those that set the drift, under the plug-in's own names
    rate: float | None = None
    paper_rate: float | None = None
    floor: float | None = None
    exponent: float | None = None
    period: int | None = None
    episode: int | None = None
    short: bool = False
    classes: int = 2
    seeded: bool = True  # False if every seed gives the same stream
    changes: tuple[int, ...] = ()  # the steps at which the concept changes
    drift_is_estimated: bool = False


@dataclass(frozen=True, kw_only=True)
class ScenarioRecord(PluginRecord, Facts):
    steps: int
    protocols: dict[str, int | float] = field(default_factory=dict)  # such as {"delay": 50}


@dataclass(frozen=True)
class Assignment:
    """Who plays a scenario, on which seeds."""

    learners: tuple[int, ...]  # places in the run's list of learners
    first_seed: int
    end_seed: int

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.end_seed)


class Refusal(NamedTuple):
    """A learner said that a scenario is not applicable. Both are places in the run's lists."""

    scenario: int
    learner: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class PlanRecord:
    """What a run asks for."""

    learners: tuple[LearnerRecord, ...]
    scenarios: tuple[ScenarioRecord, ...]
    assignments: tuple[Assignment, ...]  # one for each scenario
    definitions: dict[str, str]  # each plug-in's docstring
    inputs: list[dict[str, Any]] = field(default_factory=list)  # what plug-ins read; `plan` alone uses it


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """When, where and how a run was made."""

    format: int
    id: str
    time: str
    command: str
    versions: dict[str, str]
    machine: str


@dataclass(frozen=True, kw_only=True)
class RunRecord(PlanRecord, Provenance):
    not_applicable: tuple[Refusal, ...] = ()
