"""A plug-in's own source files, read once, so that what is fingerprinted is what runs, on any machine."""

import ast
import secrets
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from drifbench.plan import fingerprint

# The core fingerprint covers NumPy, and no result depends on the others.
IGNORED = {*sys.stdlib_module_names, "__main__", "annotated_types", "drifbench", "numba", "numpy"}
# A lone file goes in a package of ours, so that relative imports work and a random.py hides nothing.
PRIVATE_PACKAGE = "_drifbench"


class SourceFile(NamedTuple):
    path: Path  # a file, or the folder of a package without `__init__.py`
    text: bytes

    @property
    def folder(self) -> Path | None:
        """Where its submodules are, if it is a package."""
        if self.path.suffix != ".py":
            return self.path
        return self.path.parent if self.path.name == "__init__.py" else None


class Bundle:
    """Source files that travel with a plug-in, and the names of the other code that they import."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root  # looked in first, as a script's folder is
        self.token = secrets.token_hex(8)  # tells a worker that this is another load of the same files
        self.sources: dict[str, SourceFile] = {}
        self.libraries: dict[str, Path] = {}
        self.shipped: set[str] = set()  # modules of drifbench
        self.missing: set[str] = set()  # imports that lead nowhere, at least until sys.path changes
        self.words: set[str] = set()  # the strings in the sources
        self.lone_file = ""  # the name of its module, if the plug-in is a file outside any package

    def add_lone_file(self, path: Path) -> str:
        """Takes in a file that belongs to no package, and returns the name under which to import it."""
        stem = "".join(letter if letter.isalnum() else "_" for letter in path.stem)
        self.lone_file = f"{PRIVATE_PACKAGE}.{stem}"
        self.add(PRIVATE_PACKAGE, path.parent)
        self.add(self.lone_file, path)
        # A child process, such as joblib's, knows modules by name alone, and may outlive an edit.
        package = f"{PRIVATE_PACKAGE}_{fingerprint.digest(str(path.parent), self.digest())}"
        self.sources = {_in_package(name, package): source for name, source in self.sources.items()}
        self.lone_file = f"{package}.{stem}"
        return self.lone_file

    def add(self, name: str, path: Path) -> None:
        """Takes in a module, and all that it imports."""
        text = path.read_bytes() if path.suffix == ".py" else b""
        source = self.sources[name] = SourceFile(path, text)
        package = name if source.folder else name.rpartition(".")[0]
        with suppress(SyntaxError, ValueError):  # importing it will say so, with its line
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    self.words.add(node.value)
                for imported in _imported_by(node, package):
                    self.gather(imported)

    def gather(self, name: str) -> None:
        """Takes in a module by name if it is the user's own, or notes the library that it belongs to."""
        parent, _, leaf = name.rpartition(".")
        top = name.partition(".")[0]
        if top == "drifbench":
            self.shipped.add(name)
        if name in self.sources or top in IGNORED or top in self.libraries:
            return
        if parent:
            self.gather(parent)
            if parent in self.sources and (path := _submodule(self.sources[parent], leaf)):
                self.add(name, path)
        elif place := locate(name, self.root):
            self._gather_top(name, place)
        if top not in self.sources and top not in self.libraries:
            self.missing.add(name)

    def _gather_top(self, name: str, place: Path) -> None:
        if self.is_library(place):
            self.libraries[name] = place
            return
        self.add(name, place / "__init__.py" if (place / "__init__.py").is_file() else place)
        if place.is_dir() and place.parent != self.root:  # an editable library travels whole
            for path in fingerprint.files_of(place, (".py",)):
                self.gather(".".join(path.relative_to(place.parent).with_suffix("").parts))

    def is_library(self, place: Path) -> bool:
        """Whether it is installed, or else holds compiled code, which cannot travel."""
        if fingerprint.is_installed(place):
            return True
        if place.is_dir() and place.parent == self.root:
            return False
        return bool(fingerprint.files_of(place, fingerprint.COMPILED))

    def digest(self) -> str:
        """Each text goes with its module's name, but for a lone file's: renaming that is no edit."""
        modules = sorted(
            fingerprint.digest(
                "" if name == self.lone_file else _in_package(name, PRIVATE_PACKAGE), source.text
            )
            for name, source in self.sources.items()
        )
        libraries = sorted(map(fingerprint.of_library, self.libraries.values()))
        return fingerprint.digest(*modules, *libraries, fingerprint.of_shipped(self.shipped))


def locate(name: str, root: Path | None = None) -> Path | None:
    """The folder or file of a top-level module."""
    near = PathFinder.find_spec(name, [str(root)]) if root else None
    spec = near if near and near.origin else None  # a mere folder yields to a package of its name
    finders = (finder for finder in sys.meta_path if not hasattr(finder, "bundle"))
    spec = spec or next(filter(None, (finder.find_spec(name, None) for finder in finders)), near)
    if spec is None or not (spec.submodule_search_locations or spec.has_location):
        return None
    place = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""]))).absolute()
    return place if place.exists() else None  # else it is in a zip file, whose opening is watched


def _submodule(parent: SourceFile, leaf: str) -> Path | None:
    if parent.folder is None:
        return None
    for path in (parent.folder / leaf / "__init__.py", parent.folder / f"{leaf}.py"):
        if path.is_file():
            return path
    return parent.folder / leaf if (parent.folder / leaf).is_dir() else None


def _in_package(name: str, package: str) -> str:
    """Renames the private package, if the module is in it."""
    top, dot, rest = name.partition(".")
    return package + dot + rest if top.startswith(PRIVATE_PACKAGE) else name


def portable_name(name: str) -> str:
    """A module's name, the same wherever its plug-in lies."""
    return PRIVATE_PACKAGE if name.startswith(PRIVATE_PACKAGE) else name


def _imported_by(node: ast.AST, package: str) -> Iterator[str]:
    match node:
        case ast.Import():
            yield from (alias.name for alias in node.names)
        case ast.ImportFrom():
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)
        case ast.Call(ast.Name("import_module") | ast.Attribute(_, "import_module"), [ast.Constant(name)]):
            yield str(name).lstrip(".") or package
