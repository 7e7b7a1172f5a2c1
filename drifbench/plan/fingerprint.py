"""Fingerprints: short hashes of the code and data behind a result."""

import hashlib
import re
import site
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from drifbench.plan import catalog

PACKAGE = Path(__file__).parents[1]
COMPILED = (".so", ".pyd")

# What turns a learner and a source into a row, whichever they are.
CORE = (
    "theory.py",
    "model/*.py",
    "concepts/*.py",
    "adapters/*.py",
    "measures/_*.py",
    "protocols/_*.py",
    "engine/feed.py",
    "engine/guards/*.py",
    "engine/handover.py",
    "engine/loaded.py",
    "engine/player.py",
    "engine/repeats.py",
    "engine/routes.py",
    "engine/trial.py",
    "plan/entry.py",
    "plan/protocols.py",
)
# These decide figures too, but a new one changes none that is stored. A protocol counts where it is used.
MEASURE_FILES = "measures/[!_]*.py"
# These count only for the plug-ins that import them, as the shipped learners and adversaries do.
_ON_DEMAND = ("datasets", "tables")

_LARGE = 8 << 20  # bytes; reading all of a library such as PyTorch would take seconds
_SITES = {*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")}

_STRING_OR_COMMENT = re.compile(
    r'''("""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\\n]+|\\.)*+"'''
    r"""|'''(?:[^'\\]+|\\.|'(?!''))*+'''|'(?:[^'\\\n]+|\\.)*+'|\#[^\n]*)""",
    re.DOTALL,
)
_LINE_BREAKS = re.compile(r"\s*\n")
_OUR_IMPORT = re.compile(r"^ *from (drifbench[\w.]*|\.[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def digest(*parts: str | bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="backslashreplace") if isinstance(part, str) else part
        whole.update(b"%d:%b" % (len(data), data))
    return whole.hexdigest()[:16]


def of_file(path: Path) -> str:
    stat = path.stat()
    return _of_file(path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@cache
def _of_file(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def without_prose(source: str) -> str:
    """Our own source without its comments, docstrings and blank lines.

    `ast` and `tokenize` would slow every start, and what they give differs between versions of Python.
    """
    pieces = _STRING_OR_COMMENT.split(source)
    kept, code, brackets = [], "\n", 0
    for between, token in zip(pieces[::2], [*pieces[1::2], "#"], strict=True):
        code += between
        brackets += sum(map(between.count, "([{")) - sum(map(between.count, ")]}"))
        is_docstring = token.startswith('"""') and not brackets and code.rstrip(" ").endswith("\n")
        if not (is_docstring or token.startswith("#")):
            kept += [_LINE_BREAKS.sub("\n", code), token]
            code = ""
    return "".join([*kept, _LINE_BREAKS.sub("\n", code)]).strip()


@cache
def _code(path: Path) -> str:
    """Cached, as its module is: an edit to drifbench counts from the next process."""
    return without_prose(path.read_text("utf-8"))


def of_code(*paths: Path) -> str:
    return digest(*map(_code, paths))


def our_files(patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(PACKAGE.glob(pattern))]


@cache
def core() -> str:
    """NumPy's draws may vary by version."""
    return digest(of_code(*our_files(CORE)), *np.__version__.split(".")[:2])


def of_shipped(modules: Iterable[str]) -> str:
    """Modules of drifbench, such as a built-in, with what they import from outside the core."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found and (path := _shipped_file(name)):
            found[name] = path
            waiting += _our_imports(name, path)
    return of_code(*(found[name] for name in sorted(found)))


@cache
def _shipped_file(module: str) -> Path | None:
    homes = {package: catalog.folder(kind) for kind, package in catalog.PACKAGES.items()}
    homes |= {f"drifbench.{name}": PACKAGE / name for name in _ON_DEMAND}
    parts = module.split(".")
    if (home := homes.get(".".join(parts[:2]))) is None:
        return None
    place = home.joinpath(*parts[2:])
    return next((path for path in (place / "__init__.py", place.with_suffix(".py")) if path.is_file()), None)


def _our_imports(module: str, path: Path) -> Iterator[str]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for base, names in _OUR_IMPORT.findall(_code(path)):
        absolute = f"{package}{base}".rstrip(".") if base.startswith(".") else base
        yield absolute
        yield from (f"{absolute}.{name}" for name in re.findall(r"\b[a-z_]\w*", names))


@cache
def installation() -> str:
    """All that a worker runs of drifbench, to be compared with the driver's."""
    shipped = [path for kind in catalog.PACKAGES for path in sorted(catalog.folder(kind).glob("*.py"))]
    others = our_files(
        [f"{part}/**/*.py" for part in ("engine", "measures", "plan", "protocols", *_ON_DEMAND)]
    )
    return digest(core(), of_code(*others, *shipped))


def files_of(place: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files of a package, or of a module that is one file."""
    paths = place.rglob("*") if place.is_dir() else [place]
    return sorted(path for path in paths if path.suffix in suffixes)


@cache
def of_library(place: Path, suffixes: tuple[str, ...] = (".py", *COMPILED)) -> str:
    """Cached, as its modules are."""
    parts = []
    for path in files_of(place, suffixes):
        if size := path.stat().st_size:
            parts.append(f"{path.name} {size if size > _LARGE else of_file(path)}")
    return digest(*parts)


def is_installed(path: Path) -> bool:
    if any(map(path.is_relative_to, _SITES)):
        return True
    return "site-packages" in path.parts or "dist-packages" in path.parts


def is_drifbench(path: Path) -> bool:
    return any(map(path.is_relative_to, (PACKAGE, *map(catalog.folder, catalog.PACKAGES))))
