"""`check`: tries a learner or an adversary against the rules, and says how to mend what breaks them."""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from drifbench.checks import adversary, learner
from drifbench.engine.inline import sheltered
from drifbench.errors import CheckError
from drifbench.plan.plugins import find_any
from drifbench.plan.spec import as_spec
from drifbench.plan.suite import step_count
from drifbench.plan.sweep import entries


class Verdict(NamedTuple):
    name: str
    findings: list[str]  # what is wrong, and how to mend it
    tried: str  # what was checked

    def __str__(self) -> str:
        if not self.findings:
            return textwrap.fill(f"{self.name} passes: {self.tried}.", 80, break_on_hyphens=False)
        return "\n".join([f"{self.name} fails:", *map(_item, self.findings)])


def _item(finding: str) -> str:
    words, *code = finding.split("\n")
    item = textwrap.fill(words, 80, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
    return "\n    ".join([item, *code])


def verdicts(spec: object, adversaries: Iterable[object], steps: float | str | None) -> Iterator[Verdict]:
    """One for each setting of each learner and adversary that the spec names."""
    spec, length = as_spec(spec), None if steps is None else step_count(steps)
    for kind in dict.fromkeys(kind for kind, _ in find_any(spec.what, Path())):
        for entry in entries(spec, kind, Path()):
            with sheltered():
                findings, tried = (
                    learner.examine(entry, list(adversaries), length)
                    if kind == "learner"
                    else adversary.examine(entry, length)
                )
            yield Verdict(entry.name, findings, tried)


def check(spec: object, *, adversary: object = None, steps: int | None = None) -> None:
    """Raises CheckError, an AssertionError, if a learner or an adversary breaks a rule.

    Args:
        spec: a spec, a class or a configured estimator.
        adversary: what a learner is tried on, if it plays none of the built-in concept classes.
        steps: how long to play; by default 1,000 for a learner, and as in a run for an adversary.
    """
    __tracebackhide__ = True  # pytest then shows the user's line
    found = verdicts(spec, [] if adversary is None else [adversary], steps)
    if failed := [str(verdict) for verdict in found if verdict.findings]:
        raise CheckError("\n".join(failed))
