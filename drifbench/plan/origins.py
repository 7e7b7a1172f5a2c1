"""Step one, finding: where the code behind a spec's name lies. Nothing is imported."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from drifbench.errors import InputError, suggest
from drifbench.plan import catalog
from drifbench.plan.catalog import Kind
from drifbench.plan.roles import BASES
from drifbench.plan.spec import literal

_DATA_SUFFIXES = (".arff", ".bz2", ".csv", ".data", ".gz", ".parquet", ".tsv", ".txt", ".xz", ".zip")


class BuiltIn(NamedTuple):
    name: str
    module: str


class InFile(NamedTuple):
    path: Path
    wanted: str | None  # the name after `::`


class Importable(NamedTuple):
    name: str
    dotted: str
    folder: Path | None  # looked in before the installed packages


class InMemory(NamedTuple):
    value: object


Origin = BuiltIn | InFile | Importable | InMemory


def find(what: object, kinds: Sequence[Kind], folder: Path) -> Origin:
    """Paths are relative to `folder`."""
    if not isinstance(what, str):
        return find_object(what)
    if match := re.fullmatch(r"(.*\.py)(?:::?(\w+))?", what):
        path = folder / os.path.expanduser(match[1])  # noqa: PTH111 (pathlib raises for an unknown ~user)
        if not os.path.isfile(path):  # noqa: PTH113 (and for a name that is too long)
            raise InputError(
                f"There is no file {path}. `drifbench new {kinds[0]} {path.name}` would write one."
            )
        return InFile(path, match[2])
    for kind in kinds:
        offered = catalog.installed(kind).get(what, [])
        if what in catalog.built_in(kind):
            for dotted in offered:
                _report_shadowed(what, dotted)
            return BuiltIn(what, f"{catalog.PACKAGES[kind]}.{catalog.built_in(kind)[what].stem}")
        if len(offered) > 1:
            raise InputError(f"Two packages offer {what}. Name one: {' or '.join(offered)}.")
        if offered:
            return Importable(what, offered[0], None)
    is_data = what.lower().endswith(_DATA_SUFFIXES) or os.path.isfile(folder / what)  # noqa: PTH113
    if is_data and "adversary" in kinds:
        raise InputError(
            f"{what:.200} is no adversary. To play its rows, write 'replay(path={literal(what):.200})'."
        )
    if "." in what and all(part.isidentifier() for part in what.split(".")):
        return Importable(what, what, folder)
    raise InputError(_unknown(what, kinds, folder))


def find_object(value: object) -> Origin:
    cls = value if isinstance(value, type) else type(value)
    if isinstance(value, tuple(BASES.values())):
        raise InputError(f"Pass the class {cls.__name__}, or drifbench.Spec({cls.__name__}, key=value).")
    package, _, module = cls.__module__.rpartition(".")
    name = module.replace("_", "-")
    for kind, home in catalog.PACKAGES.items():
        if package == home and name in catalog.built_in(kind) and issubclass(cls, BASES[kind]):
            return BuiltIn(name, cls.__module__)
    return InMemory(value)


@cache
def _report_shadowed(name: str, dotted: str) -> None:
    """Once for each process. It is no error, since the built-in suites must mean the same everywhere."""
    print(
        f"{name} is the built-in. To play the installed plug-in of that name, write {dotted}.",
        file=sys.stderr,
    )


def _unknown(name: str, kinds: Sequence[Kind], folder: Path) -> str:
    for other in catalog.PACKAGES:
        if name in catalog.built_in(other):
            return f"{name} is no {kinds[0]}; pass it with -{other[0]}."
    known = [known for kind in kinds for known in (*catalog.built_in(kind), *catalog.installed(kind))]
    if os.path.isfile(folder / f"{name}.py"):  # noqa: PTH113
        known.append(f"{name}.py")
    message = f"Unknown {' or '.join(kinds)} {name!r:.80}. {suggest(name, known)}"
    if list(kinds) == ["adversary"]:
        message += (
            " For your own data, write replay(path=FILE); for one of River's data sets, its dotted name, "
            "such as river.datasets.Phishing."
        )
    return message
