"""The protocols that a scenario's spec asks for, such as `delay=50`."""

import inspect
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from drifbench.model.protocol import Protocol
from drifbench.plan import fingerprint
from drifbench.plan.entry import Entry
from drifbench.plan.parameters import Signature
from drifbench.protocols import PROTOCOLS


def protocol_settings(entry: Entry) -> dict[str, Any]:
    """The checked value of each protocol that is not at its default, in the order in which they apply."""
    settings = {}
    for name in PROTOCOLS:
        if name in entry.set_aside:
            signature = _signature(entry.plugin.name, name)
            value = signature.check({name: entry.set_aside[name]}, ())[name]
            if not signature.is_default(name, value):
                settings[name] = value
    return settings


def protocols_of(entry: Entry) -> list[Protocol]:
    return [PROTOCOLS[name](**{name: value}) for name, value in protocol_settings(entry).items()]


def protocol_code(names: Iterable[str]) -> str:
    return fingerprint.of_code(*(Path(inspect.getfile(PROTOCOLS[name])) for name in names))


@cache
def _signature(adversary: str, protocol: str) -> Signature:
    return Signature(adversary, PROTOCOLS[protocol], takes_task=False, checked=True)
