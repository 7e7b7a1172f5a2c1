"""Finds the class behind a name: a built-in, an installed plug-in, a file, a dotted name or a live object."""

import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from drifbench.errors import InputError, suggest
from drifbench.model.estimator import is_estimator
from drifbench.model.learner import Learner
from drifbench.model.source import Source
from drifbench.plan import catalog, fingerprint
from drifbench.plan.bundle import Bundle
from drifbench.plan.catalog import Kind
from drifbench.plan.live import Survey
from drifbench.plan.naming import describe

BASES: dict[Kind, type] = {"learner": Learner, "adversary": Source}
_METHODS: dict[Kind, tuple[str, ...]] = {"learner": ("predict", "learn"), "adversary": ("blocks",)}
_EXTRAS = {"river": "river", "sklearn": "scikit-learn"}


@dataclass(eq=False)
class Plugin:
    name: str
    value: Any  # a class, or a configured estimator
    digest: str  # of its code
    bundle: Bundle
    home: str = ""  # only plug-ins of one home share a worker; the built-ins have none
    own: set[str] = field(default_factory=set)  # the user's imported modules, which travel by value


def is_ours(value: object, kind: Kind) -> bool:
    """Whether it is a class in our style, which need not inherit from ours."""
    return isinstance(value, type) and (
        issubclass(value, BASES[kind]) or all(hasattr(value, method) for method in _METHODS[kind])
    )


def _plays(value: object, kind: Kind) -> bool:
    return is_ours(value, kind) or (kind == "learner" and is_estimator(value))


def find(what: object, kind: Kind, folder: Path) -> list[Plugin]:
    """The plug-ins that a spec's name stands for. Paths are relative to `folder`."""
    if not isinstance(what, str):
        return [_playable(of_object(what), kind)]
    if match := re.fullmatch(r"(.*\.py)(?:::?(\w+))?", what):
        return _of_file(folder / Path(match[1]).expanduser(), match[2], kind)
    shipped = catalog.built_in(kind)
    if what in shipped:
        module = importlib.import_module(f"{catalog.PACKAGES[kind]}.{shipped[what].stem}")
        (cls,) = _defined(module, kind).values()
        bundle = Bundle()
        bundle.seal()
        return [Plugin(what, cls, fingerprint.of_built_in(shipped[what]), bundle)]
    installed = catalog.installed(kind)  # this reads every installed package's metadata
    if what in installed:
        if len(places := sorted(installed[what])) > 1:
            raise InputError(f"Two packages offer {what}. Name one: {' or '.join(places).replace(':', '.')}.")
        return [_playable(of_import(places[0].replace(":", "."), None, what), kind)]
    if "." in what and all(part.isidentifier() for part in what.split(".")):
        return [_playable(of_import(what, folder, what), kind)]
    other: Kind = "adversary" if kind == "learner" else "learner"
    if what in catalog.built_in(other):
        raise InputError(f"{what} is no {kind}; pass it with -{other[0]}.")
    files = [path.name for path in folder.glob("*.py")] if (folder / f"{what}.py").exists() else []
    raise InputError(f"Unknown {kind} {what!r:.80}. {suggest(what, [*shipped, *installed, *files])}")


def find_any(what: object, folder: Path) -> list[tuple[Kind, Plugin]]:
    """The learners and the adversaries that a name stands for."""
    found: list[tuple[Kind, Plugin]] = []
    errors = []
    for kind in catalog.PACKAGES:
        try:
            found += [(kind, plugin) for plugin in find(what, kind, folder)]
        except InputError as error:
            errors.append(error)
    if found:
        return found
    if isinstance(what, str) and "." not in what:
        known = [
            name for kind in catalog.PACKAGES for name in (*catalog.built_in(kind), *catalog.installed(kind))
        ]
        raise InputError(f"Unknown learner or adversary {what!r:.80}. {suggest(what, known)}")
    raise next((error for error in errors if "is incomplete" in str(error)), errors[0])


def _playable(plugin: Plugin, kind: Kind) -> Plugin:
    if not _plays(plugin.value, kind):
        styles = "predict and learn, predict_one and learn_one, or predict and partial_fit"
        needs = (
            f"to be a classifier with {styles}"
            if kind == "learner"
            else "to be a subclass of drifbench.Adversary"
        )
        raise InputError(f"{plugin.name} is no {kind}: it needs {needs}.")
    if inspect.isabstract(plugin.value):
        missing = " and ".join(sorted(plugin.value.__abstractmethods__))
        raise InputError(f"{plugin.name} is incomplete: define {missing}.")
    return plugin


def of_object(value: object) -> Plugin:
    cls = value if isinstance(value, type) else type(value)
    for kind, base in BASES.items():
        if isinstance(value, base):
            raise InputError(f"Pass the class {cls.__name__}, or drifbench.Spec({cls.__name__}, key=value).")
        if cls.__module__.startswith(catalog.PACKAGES[kind]):
            return find(cls.__module__.rpartition(".")[2].replace("_", "-"), kind, Path())[0]
    survey = Survey(Bundle())
    contents = survey.digest(value)
    survey.bundle.seal()
    digest = fingerprint.digest(contents, survey.bundle.digest)
    name = cls.__name__ if value is cls else describe(value)
    theirs = cls.__module__.partition(".")[0] in survey.bundle.libraries and not survey.own
    return Plugin(name, value, digest, survey.bundle, cls.__module__ if theirs else digest, survey.own)


def of_import(dotted: str, folder: Path | None, name: str) -> Plugin:
    """Any importable class."""
    bundle, parts = Bundle(folder and folder.absolute()), dotted.split(".")
    importlib.invalidate_caches()
    if parts[0] not in sys.modules and not bundle.locate(parts[0]):
        if parts[0] in _EXTRAS:
            raise InputError(f"{name} needs an extra that is missing: pip install {_EXTRAS[parts[0]]}")
        raise InputError(f"Cannot import {name}: there is no module {parts[0]}. Install it, or name a file.")
    bundle.gather(dotted)
    with _importing(bundle, name):
        value: Any = importlib.import_module(parts[0])
        for count, part in enumerate(parts[1:], 2):
            if not hasattr(value, part) and hasattr(value, "__path__"):
                try:
                    importlib.import_module(".".join(parts[:count]))
                except ModuleNotFoundError as error:
                    if error.name != ".".join(parts[:count]):
                        raise
            if not hasattr(value, part):
                known = [known for known in dir(value) if not known.startswith("_")]
                raise InputError(f"{'.'.join(parts[: count - 1])} has no {part}. {suggest(part, known)}")
            value = getattr(value, part)
    return Plugin(name, value, fingerprint.digest(dotted, bundle.digest), bundle, bundle.digest)


def _of_file(path: Path, wanted: str | None, kind: Kind) -> list[Plugin]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. `drifbench new {kind} {path.name}` would write one.")
    parts, root = [path.stem], path.resolve().parent
    while (root / "__init__.py").is_file() and root.name.isidentifier() and root.name != "drifbench":
        parts, root = [root.name, *parts], root.parent
    bundle = Bundle(root)
    importlib.invalidate_caches()
    if len(parts) > 1:
        bundle.gather(name := ".".join(parts))
    else:  # in a package of ours, so that relative imports work and a file called random.py hides nothing
        bundle.add("_drifbench", root)
        bundle.add(name := "_drifbench." + re.sub(r"\W", "_", path.stem), path.resolve())
    with _importing(bundle, str(path)):
        module = importlib.import_module(name)
    found = _defined(module, kind)
    if wanted and not hasattr(module, wanted):
        raise InputError(f"{path} does not define {wanted}. {suggest(wanted, found)}")
    if wanted:
        found = {wanted: getattr(module, wanted)}
    elif not found:
        raise InputError(f"{path} defines no {kind}. `drifbench new {kind} FILE.py` writes an example.")
    elif complete := {key: cls for key, cls in found.items() if not inspect.isabstract(cls)}:
        found = complete
    return [
        _playable(Plugin(key, value, bundle.digest, bundle, bundle.digest), kind)
        for key, value in found.items()
    ]


def _defined(module: ModuleType, kind: Kind) -> dict[str, Any]:
    """Its own public classes of this kind; failing those, its configured estimators."""
    public = {key: value for key, value in vars(module).items() if key[0] != "_" and _plays(value, kind)}
    classes = {key: value for key, value in public.items() if isinstance(value, type)}
    own = {cls.__name__: cls for cls in classes.values() if cls.__module__ == module.__name__}
    return own or {key: value for key, value in public.items() if key not in classes}


@contextmanager
def _importing(bundle: Bundle, name: str) -> Iterator[None]:
    try:
        with bundle.active(), redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {name}. {blame(error)}") from None
    bundle.seal()


def blame(error: BaseException) -> str:
    """An exception in the user's code, with the last line of theirs that led to it."""
    what = traceback.format_exception_only(error)[-1].strip()
    if isinstance(error, ModuleNotFoundError) and error.name in _EXTRAS:
        what += f" (pip install {_EXTRAS[error.name]})"
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}:\n    {(error.text or '').strip()}\n{what}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if frame.line and not (fingerprint.is_installed(path) or path.is_relative_to(fingerprint.PACKAGE)):
            return f"{path}, line {frame.lineno}:\n    {frame.line}\n{what}"
    return what
