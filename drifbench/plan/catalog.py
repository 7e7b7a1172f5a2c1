"""The names on offer, found by looking and without importing them."""

import re
import sys
from functools import cache, lru_cache
from importlib.metadata import EntryPoint, distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

Kind = Literal["learner", "adversary"]
PACKAGES: dict[Kind, str] = {"learner": "drifbench.learners", "adversary": "drifbench.adversaries"}


@cache
def folder(kind: Kind) -> Path:
    """Where the built-ins lie."""
    spec = find_spec(PACKAGES[kind])
    assert spec and spec.origin
    return Path(spec.origin).parent


@cache
def built_in(kind: Kind) -> dict[str, Path]:
    return {path.stem.replace("_", "-"): path for path in sorted(folder(kind).glob("[!_.]*.py"))}


def installed(kind: Kind) -> dict[str, list[str]]:
    """What other packages offer, in the entry-point group named as our package is: dotted names by name."""
    found: dict[str, set[str]] = {}
    for point in _entry_points(_state_of_path()):
        if point.group == PACKAGES[kind]:
            found.setdefault(point.name, set()).add(f"{point.module}.{point.attr}")
    return {name: sorted(places) for name, places in found.items()}


def _state_of_path() -> tuple[tuple[Path, int], ...]:
    """Changes when a package is installed."""
    return tuple((path, path.stat().st_mtime_ns) for path in map(Path, sys.path) if path.is_dir())


@lru_cache(maxsize=1)
def _entry_points(state_of_path: object) -> list[EntryPoint]:
    """Cached, since it reads every installed package's metadata."""
    return [
        point
        for package in distributions()
        for point in package.entry_points
        if point.group in PACKAGES.values()
    ]


def suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted((Path(__file__).parents[1] / "suites").glob("*.toml"))}


def summary(path: Path) -> str:
    """The first line of the docstring of a built-in."""
    match = re.search(r'^class [A-Z].*\n +"""(.*?)(?:""")?$', path.read_text("utf-8"), re.MULTILINE)
    return match[1] if match else ""


def sort_of_source(path: Path) -> Literal["adversary", "data", "stream"]:
    """Of a built-in, by its base class. Importing it would make `list` wait for numba."""
    match = re.search(r"^class [A-Z]\w*\((\w+)\)", path.read_text("utf-8"), re.MULTILINE)
    base = match[1] if match else ""
    if base == "Recording":
        return "data"
    return "stream" if base == "Source" or base.startswith("Changing") else "adversary"
