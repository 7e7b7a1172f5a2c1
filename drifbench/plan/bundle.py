"""A plug-in's own source files, read once, so that what is fingerprinted is what runs, on any machine."""

import ast
import linecache
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from drifbench.errors import RunError
from drifbench.model.kernel_cache import cache_folder, cached_under
from drifbench.plan import fingerprint

# The core fingerprint covers drifbench and NumPy, and no result depends on the others.
IGNORED = {*sys.stdlib_module_names, "__main__", "annotated_types", "drifbench", "numba", "numpy"}


class Source(NamedTuple):
    path: Path  # a file, or the folder of a package without `__init__.py`
    text: bytes

    @property
    def folder(self) -> Path | None:
        """Where its submodules are, if it is a package."""
        if self.path.suffix != ".py":
            return self.path
        return self.path.parent if self.path.name == "__init__.py" else None


class Bundle:
    """Source files that travel with a plug-in, and the installed libraries that they import.

    While it is active it is an import hook, and its modules stand in for any others of their names.
    """

    def __init__(self, root: Path | None = None) -> None:
        self.root = root  # looked in first, as a script's folder is
        self.sources: dict[str, Source] = {}
        self.libraries: dict[str, Path] = {}
        self.modules: dict[str, ModuleType] = {}
        self.digest = ""  # set by `seal`; until then, whatever is imported joins

    def add(self, name: str, path: Path) -> None:
        """Takes in a module, and all that it imports."""
        text = path.read_bytes() if path.suffix == ".py" else b""
        source = self.sources[name] = Source(path, text)
        with suppress(SyntaxError):  # importing it will say so, with its line
            for imported in _imports(ast.parse(text), name if source.folder else name.rpartition(".")[0]):
                self.gather(imported)

    def gather(self, name: str) -> None:
        """Takes in a module by name if it is the user's own, or notes the library that it belongs to."""
        parent, _, leaf = name.rpartition(".")
        top = name.partition(".")[0]
        if name in self.sources or top in IGNORED or top in self.libraries:
            return
        if parent:
            self.gather(parent)
            if parent in self.sources and (folder := self.sources[parent].folder):
                paths = (folder / leaf / "__init__.py", folder / f"{leaf}.py", folder / leaf)
                if path := next((p for p in paths if (p.is_file() if p.suffix else p.is_dir())), None):
                    self.add(name, path)
        elif place := self.locate(name):
            local = place.parent == self.root
            if fingerprint.is_installed(place) or (
                (place.is_file() or not local) and fingerprint.files_of(place, fingerprint.COMPILED)
            ):
                self.libraries[name] = place
                return
            self.add(name, place / "__init__.py" if (place / "__init__.py").is_file() else place)
            if place.is_dir() and not local:  # an editable library, which may import its parts by any means
                for path in sorted(place.rglob("*.py")):
                    self.gather(".".join(path.relative_to(place.parent).with_suffix("").parts))

    def locate(self, name: str) -> Path | None:
        """The folder or file of a top-level module."""
        near = PathFinder.find_spec(name, [str(self.root)]) if self.root else None
        finders = (finder for finder in sys.meta_path if not isinstance(finder, Bundle))
        spec = near if near and near.origin else None  # a mere folder yields to a package of its name
        spec = spec or next(filter(None, (finder.find_spec(name, None) for finder in finders)), near)
        if spec and spec.submodule_search_locations:
            return Path(next(iter(spec.submodule_search_locations))).absolute()
        return Path(spec.origin).absolute() if spec and spec.origin and spec.has_location else None

    def current_digest(self) -> str:
        texts = sorted(source.text for source in self.sources.values())
        return fingerprint.digest(*texts, *sorted(map(fingerprint.of_library, self.libraries.values())))

    def seal(self) -> None:
        self.digest = self.current_digest()

    @contextmanager
    def active(self) -> Iterator[None]:
        if self.digest and not self.sources and not self.root:
            yield
            return
        hidden = {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}
        sys.modules.update(self.modules)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self.modules = {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}
            sys.modules.update(hidden)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if not self.digest and top not in IGNORED:
            # Reading the source misses an import that is computed, or that follows a change to sys.path.
            place = self.sources[top].path if top in self.sources else self.locate(top)
            if place and not fingerprint.is_installed(place):
                self.gather(name)
        if source := self.sources.get(name):
            spec = ModuleSpec(name, self, origin=str(self._on_disk(name, source)))  # type: ignore[arg-type]
            spec.submodule_search_locations = [str(source.folder)] if source.folder else None
            spec.has_location = True
            return spec
        beside = name in self.libraries and self.libraries[name].parent == self.root
        return PathFinder.find_spec(name, [str(self.root)]) if beside else None

    def _on_disk(self, name: str, source: Source) -> Path:
        """A file with this very text, which numba and tracebacks read. If need be, a copy."""
        with suppress(OSError):
            if not source.text or source.path.read_bytes() == source.text:
                return source.path
        copy = cache_folder() / "sources" / fingerprint.digest(name, source.text) / source.path.name
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.text)
        return copy

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        linecache.checkcache(module.__file__)
        code = compile(self.sources[module.__name__].text, str(module.__file__), "exec", dont_inherit=True)
        module.__dict__["__fingerprint__"] = key = self.digest or self.current_digest()
        with cached_under(key):
            exec(code, module.__dict__)

    def __reduce__(self) -> tuple[Any, ...]:
        versions = {name: fingerprint.of_library(place, (".py",)) for name, place in self.libraries.items()}
        return _arrive, (self.digest, self.root, self.sources, versions)


_arrived: dict[tuple[object, ...], Bundle] = {}


def _arrive(digest: str, root: Path | None, sources: dict[str, Source], versions: dict[str, str]) -> Bundle:
    """A bundle on a worker: one copy of each, and only where its libraries are the driver's."""
    key = digest, *sources
    if key not in _arrived:
        bundle = Bundle(root)
        bundle.sources, bundle.digest = sources, digest
        for name, version in versions.items():
            place = bundle.locate(name)
            if place is None or fingerprint.of_library(place, (".py",)) != version:
                state = f"has another version of {name}" if place else f"lacks {name}"
                raise RunError(f"A worker {state}. Install the same version on every node as here.")
            bundle.libraries[name] = place
        _arrived[key] = bundle
    return _arrived[key]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield base
                    yield from (f"{base}.{alias.name}" for alias in node.names)
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(_, "import_module"), [ast.Constant(name)]
            ):
                yield str(name).lstrip(".") or package
