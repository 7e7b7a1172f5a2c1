"""Plug-ins: what a spec's name stands for. Each is found, then loaded, then identified."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from drifbench.datasets import is_dataset
from drifbench.plan import catalog, fingerprint, origins, roles
from drifbench.plan.catalog import Kind
from drifbench.plan.importer import Importer
from drifbench.plan.live import Survey
from drifbench.plan.loading import Loaded, blame, load
from drifbench.plan.origins import BuiltIn, Importable, InFile, InMemory, Origin
from drifbench.plan.reads import earlier_reads
from drifbench.plan.versions import Version

__all__ = ["Plugin", "blame", "find", "find_any", "of_parameter"]

_EITHER = tuple(catalog.PACKAGES)


@dataclass(eq=False)
class Plugin:
    name: str
    value: Any  # a class, or a configured object
    version: Version
    importer: Importer | None = None  # the built-ins have none
    home: str = ""  # only plug-ins of one home share a worker; the built-ins have none
    own: set[str] = field(default_factory=set)  # the user's imported modules, which travel by value


def find(what: object, kind: Kind, folder: Path) -> list[Plugin]:
    """The plug-ins that a spec's name stands for. Paths are relative to `folder`."""
    found = [what] if isinstance(what, Plugin) else _plugins(origins.find(what, [kind], folder), [kind])
    for plugin in found:
        roles.require(plugin.name, plugin.value, kind)
    return found


def find_any(what: object, folder: Path) -> list[tuple[Kind, Plugin]]:
    """The learners and the adversaries that a name stands for."""
    found = []
    for plugin in _plugins(origins.find(what, _EITHER, folder), _EITHER):
        kind: Kind = "adversary" if roles.plays(plugin.value, "adversary") else "learner"
        roles.require(plugin.name, plugin.value, kind)
        found.append((kind, plugin))
    return found


def of_parameter(what: object, folder: Path | None = None) -> Plugin:
    """Any object, or with a `folder` any dotted name, that is the value of a parameter."""
    origin = Importable(what, what, folder) if folder and isinstance(what, str) else origins.find_object(what)
    return _plugins(origin, _EITHER)[0]


def _plugins(origin: Origin, kinds: Sequence[Kind]) -> list[Plugin]:
    if isinstance(origin, BuiltIn):
        return [_built_in(origin)]
    started = time.time_ns()
    return _identify(origin, load(origin, kinds), started)


@cache
def _built_in(origin: BuiltIn) -> Plugin:
    cls = load(origin, _EITHER).values[origin.name]
    return Plugin(origin.name, cls, Version(fingerprint.of_shipped([origin.module])))


def _identify(origin: InFile | Importable | InMemory, loaded: Loaded, started: int) -> list[Plugin]:
    """Step three: a digest of the code, and what it read while it was imported."""
    importer, bundle = loaded.importer, loaded.importer.bundle
    own: set[str] = set()
    if any(map(is_dataset, loaded.values.values())):
        bundle.gather("drifbench.datasets.source")
    match origin:
        case InFile(path):
            importer.seal()
            code, home, file = importer.digest, importer.digest, str(path.resolve())
        case Importable(_, dotted):
            importer.seal()
            code, home = fingerprint.digest(dotted, importer.digest), importer.digest
            defining = bundle.sources.get(getattr(loaded.values[origin.name], "__module__", ""))
            file = str(defining.path.resolve()) if defining else ""
        case InMemory(value):
            survey = Survey(bundle)
            contents, own = survey.digest(value), survey.own
            module = (value if isinstance(value, type) else type(value)).__module__
            library = bundle.libraries.get(module.partition(".")[0])
            file = "" if library else _file_of(module)
            if library:
                importer.log.package = str(library)
            else:
                importer.hide_preloaded(Path(file).parent if file else Path.cwd(), keep=own)
            importer.seal()
            code = fingerprint.digest(contents, importer.digest)
            home = module if library and not own else code
    importer.log.owner = key = Version.key_of(code, file)
    reads = importer.log.take()
    if not isinstance(origin, InFile):  # a file is imported anew, and so reads anew
        reads += earlier_reads(key)
    version = Version(code, file, reads, started)
    return [Plugin(name, value, version, importer, home, own) for name, value in loaded.values.items()]


def _file_of(module: str) -> str:
    """Empty for a notebook."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return str(Path(file).resolve()) if file and not fingerprint.is_installed(Path(file)) else ""
