"""What `attack` searches: the user's ranges, and what the adversary itself offers.

An adversary may have these methods:

    search_ranges() -> dict[str, str]   for each parameter, a range or a list as a spec would write it
    search_starts() -> list[dict]       settings that are known to be hard
    explain() -> str                    what this setting does, in a sentence or two
"""

from typing import Any, NamedTuple

import numpy as np

from drifbench.errors import InputError
from drifbench.model.types import Floats
from drifbench.plan.entry import active
from drifbench.plan.plugins import blame
from drifbench.plan.scenario import Scenario, definition
from drifbench.plan.spec import Spec, parse
from drifbench.search.candidates import Builder, typical
from drifbench.search.space import Space


class Family(NamedTuple):
    """The scenarios that are searched."""

    space: Space
    example: Scenario
    starts: list[Floats]
    plain: Floats  # the defaults of the parameters that the user left to the adversary


def family_of(spec: Spec, steps: int | None, build: Builder) -> Family:
    """What the user names, with what the adversary offers for the rest."""
    example = typical(Space(spec), lambda setting: build.scenario(setting, steps))
    ranges = {
        name: text for name, text in _ask(example, "search_ranges", {}).items() if name not in spec.parameters
    }
    offered = {name: parse(f"_({name}={text})").parameters[name] for name, text in ranges.items()}
    space = Space(Spec(spec.what, **spec.parameters, **offered))
    if not space.axes:
        raise InputError(
            f"{spec!r:.200} has nothing to search. Give a parameter a range or a list, as in "
            "'staggered-jumps(size=0.5..20)'."
        )
    defaults = example.entry.defaults
    settings = _ask(example, "search_starts", [])
    if not all(isinstance(start, dict) for start in settings):
        raise InputError(f"{example.entry.plugin.name}.search_starts() must return a list of dicts.")
    starts = [space.point(defaults | start) for start in settings]
    plain = space.point({name: defaults[name] for name in offered if name in defaults})
    return Family(space, example, [np.nan_to_num(start, nan=0.5) for start in starts], plain)


def explanation(scenario: Scenario) -> str:
    """In the adversary's own words, or else by the first line of its docstring."""
    words: str = _ask(scenario, "explain", "")
    return words or definition(scenario.entry).partition("\n")[0]


def _ask(scenario: Scenario, method: str, otherwise: Any) -> Any:
    """The answer of a method that an adversary may have."""
    if not hasattr(scenario.source, method):
        return otherwise
    try:
        with active(scenario.entry):
            answer = getattr(scenario.source, method)()
    except Exception as error:
        raise InputError(f"{scenario.entry.plugin.name}.{method}() failed. {blame(error)}") from None
    if not isinstance(answer, type(otherwise)):
        raise InputError(f"{scenario.entry.plugin.name}.{method}() must return a {type(otherwise).__name__}.")
    return answer
