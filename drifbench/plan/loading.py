"""Step two, loading: imports the code of an origin, and picks out what plays."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from drifbench import adapters
from drifbench.errors import InputError, suggest
from drifbench.plan import fingerprint, roles
from drifbench.plan.bundle import Bundle, locate
from drifbench.plan.catalog import Kind
from drifbench.plan.importer import Importer
from drifbench.plan.naming import describe
from drifbench.plan.origins import BuiltIn, Importable, InFile, InMemory, Origin
from drifbench.plan.watch import Watching


class Loaded(NamedTuple):
    values: dict[str, Any]  # classes or configured objects, by name
    importer: Importer  # of the user's files, if there are any


def load(origin: Origin, kinds: Sequence[Kind]) -> Loaded:
    match origin:
        case BuiltIn(name, module):
            (cls,) = _defined(importlib.import_module(module), kinds).values()
            return Loaded({name: cls}, Importer(Bundle()))
        case InFile():
            return _load_file(origin, kinds)
        case Importable():
            return _load_dotted(origin)
        case InMemory(value):
            name = value.__name__ if isinstance(value, type) else describe(value)
            return Loaded({name: value}, Importer(Bundle()))


def _load_file(origin: InFile, kinds: Sequence[Kind]) -> Loaded:
    path, wanted = origin
    parts, root = [path.stem], path.resolve().parent
    while (root / "__init__.py").is_file() and root.name.isidentifier() and root.name != "drifbench":
        parts, root = [root.name, *parts], root.parent
    importlib.invalidate_caches()
    bundle = Bundle(root)
    with _explained(str(path)):
        if len(parts) > 1:
            bundle.gather(module_name := ".".join(parts))
        else:
            module_name = bundle.add_lone_file(path.resolve())
    importer = Importer(bundle)
    importer.hide_preloaded(root)
    with _importing(importer, str(path)):
        module = importlib.import_module(module_name)

    found = _defined(module, kinds)
    if wanted:
        if not hasattr(module, wanted):
            raise InputError(f"{path} does not define {wanted}. {suggest(wanted, found)}")
        return Loaded({wanted: getattr(module, wanted)}, importer)
    if not found:
        raise InputError(
            f"{path} defines no {kinds[0]}. `drifbench new {kinds[0]} FILE.py` writes an example."
        )
    complete = {name: value for name, value in found.items() if not inspect.isabstract(value)}
    return Loaded(complete or found, importer)


def _defined(module: ModuleType, kinds: Sequence[Kind]) -> dict[str, Any]:
    """Of each kind, its own public classes; failing those, its configured objects."""
    found: dict[str, Any] = {}
    for kind in kinds:
        classes, objects = {}, {}
        for name, value in vars(module).items():
            if name.startswith("_") or not roles.plays(value, kind):
                continue
            if not isinstance(value, type):
                objects[name] = value
            elif value.__module__ == module.__name__:
                classes[value.__name__] = value
        found |= classes or objects
    return found


def _load_dotted(origin: Importable) -> Loaded:
    name, dotted, folder = origin
    bundle, top = Bundle(folder and folder.absolute()), dotted.partition(".")[0]
    importlib.invalidate_caches()
    if top not in sys.modules and not locate(top, bundle.root):
        if top in adapters.EXTRAS:
            raise InputError(f"{name} needs an extra that is missing: pip install {adapters.EXTRAS[top]}")
        raise InputError(f"Cannot import {name}: there is no module {top}. Install it, or name a file.")
    with _explained(name):
        bundle.gather(dotted)
    importer = Importer(bundle)
    if top in bundle.libraries:
        importer.log.package = str(bundle.libraries[top])
    elif bundle.root and bundle.sources:
        importer.hide_preloaded(bundle.root)
    with _importing(importer, name):
        value = _resolve(dotted)
    return Loaded({name: value}, importer)


def _resolve(dotted: str) -> Any:
    reached, *parts = dotted.split(".")
    value = importlib.import_module(reached)
    for part in parts:
        if not hasattr(value, part) and hasattr(value, "__path__"):
            try:
                importlib.import_module(f"{reached}.{part}")
            except ModuleNotFoundError as error:
                if error.name != f"{reached}.{part}":
                    raise
        if not hasattr(value, part):
            known = [known for known in dir(value) if not known.startswith("_")]
            if part == parts[-1]:  # a class is wanted, and River names modules as it does their classes
                known = [name for name in known if not inspect.ismodule(vars(value).get(name))] or known
            raise InputError(f"{reached} has no {part}. {suggest(part, known)}")
        value, reached = getattr(value, part), f"{reached}.{part}"
    return value


@contextmanager
def _importing(importer: Importer, name: str) -> Iterator[None]:
    importer.offer_to_children()
    with _explained(name), importer.active(), Watching(importer.log), redirect_stdout(sys.stderr):
        yield


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {name}. {blame(error)}") from None


def blame(error: BaseException) -> str:
    """An exception in the user's code, with the last line of theirs that led to it."""
    what = traceback.format_exception_only(error)[-1].strip() + adapters.import_hint(error)
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}:\n    {(error.text or '').strip()}\n{what}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if frame.line and not (fingerprint.is_installed(path) or path.is_relative_to(fingerprint.PACKAGE)):
            return f"{path}, line {frame.lineno}:\n    {frame.line}\n{what}"
    return what
