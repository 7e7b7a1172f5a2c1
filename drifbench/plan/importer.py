"""Imports a bundle's files, apart from any other plug-in's files of the same names."""

import importlib
import linecache
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

from drifbench.errors import RunError
from drifbench.model.entropy import seeded_entropy
from drifbench.model.kernel_cache import cache_folder, cached_under
from drifbench.plan import fingerprint
from drifbench.plan.bundle import IGNORED, Bundle, SourceFile, locate, portable_name
from drifbench.plan.reads import NATIVE_FORMATS, Log

_STUB = """\
# Lets a child process of a plug-in, such as one of joblib's, import the plug-in's file.
import sys

__path__ = [{root!r}]
sys.path.append({root!r})
sys.dont_write_bytecode = True
for name in {helpers!r}:
    sys.modules.pop(name, None)
"""


class Importer:
    """An import hook while it is active. Its modules, and its additions to `sys.path`, last just as long."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.log = Log()
        self.log.words = bundle.words
        self.digest = ""  # set by `seal`. Until then what is imported joins the bundle; later it is a read.
        self._modules: dict[str, ModuleType] = {}
        self._preloaded: set[str] = set()
        self._path_before: list[str] = []
        self._path_after: list[str] = []
        self._depth = 0
        self._counted = 0, ""
        self._cover()

    def hide_preloaded(self, folder: Path, keep: Collection[str] = ()) -> None:
        """Has the user's modules in this folder imported anew, or an import of one would pass unseen."""
        kept = {name.partition(".")[0] for name in keep} | IGNORED
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            is_there = isinstance(file, str) and file.startswith(f"{folder}/") and file.endswith(".py")
            if is_there and "-packages/" not in str(file) and name.partition(".")[0] not in kept:
                self._preloaded.add(name)

    def seal(self) -> None:
        """Ends the loading."""
        with self.active():
            for name in sorted(self.bundle.missing):  # the plug-in may have added its folder to sys.path
                self.bundle.gather(name)
        self.digest = self.bundle.digest()
        self._cover()
        beside = [source.path.parent for name, source in self.bundle.sources.items() if source.text][:1]
        for word in self.bundle.words:
            if word.endswith(NATIVE_FORMATS) and word.isprintable():
                for path in (Path(word), *(folder / word for folder in beside)):
                    self.log.add("named", str(path))

    def _cover(self) -> None:
        self.log.covered |= {str(source.path) for source in self.bundle.sources.values() if source.text}
        self.log.covered |= set(map(str, self.bundle.libraries.values()))

    @contextmanager
    def active(self) -> Iterator[None]:
        path, writes_no_bytecode = list(sys.path), sys.dont_write_bytecode
        hidden = self._remove_modules()
        sys.modules.update(self._modules)
        sys.path[:] = [*self._path_before, *path, *self._path_after]
        extended = list(sys.path)
        sys.meta_path.insert(0, self)
        sys.dont_write_bytecode = True  # Python trusts a .pyc file after an edit within the same second
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            sys.dont_write_bytecode = writes_no_bytecode
            sys.meta_path.remove(self)
            self._modules |= self._remove_modules()
            sys.modules.update(self._modules | hidden if self._depth else hidden)
            if sys.path != extended:
                path += self._keep_additions(extended)
            sys.path[:] = path

    def _remove_modules(self) -> dict[str, ModuleType]:
        names = (*self.bundle.sources, *self._preloaded)
        return {name: sys.modules.pop(name) for name in names if name in sys.modules}

    def _keep_additions(self, before: list[str]) -> list[str]:
        """Keeps the plug-in's additions to `sys.path` for itself. Returns those that libraries made."""
        first_old = next((place for place, entry in enumerate(sys.path) if entry in before), 0)
        added = [entry for entry in sys.path if entry not in before]
        libraries = [entry for entry in added if fingerprint.is_installed(Path(entry))]
        in_front = [entry for entry in sys.path[:first_old] if entry not in libraries]
        self._path_after += [entry for entry in added if entry not in libraries + in_front]
        self._path_before[:0] = in_front
        return libraries

    def offer_to_children(self) -> None:
        """Makes the files importable in processes that the plug-in starts, which inherit only `sys.path`."""
        bundle = self.bundle
        if not (bundle.sources and bundle.root):
            return
        self._path_after.append(root := str(bundle.root))
        if package := bundle.lone_file.partition(".")[0]:
            stub = cache_folder() / "packages" / package / "__init__.py"
            helpers = [name for name in bundle.sources if not name.startswith(package)]
            text = _STUB.format(root=root, helpers=sorted(helpers))
            with suppress(OSError):  # most plug-ins start no process, and need no room in the cache
                _write(stub, text.encode())
            self._path_after.append(str(stub.parents[1]))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        bundle, top = self.bundle, name.partition(".")[0]
        if name not in bundle.sources and top not in IGNORED and top not in bundle.libraries:
            self._discover(name, top)
        if source := bundle.sources.get(name):
            spec = ModuleSpec(name, self, origin=str(_on_disk(name, source)))  # type: ignore[arg-type]
            spec.submodule_search_locations = [str(source.folder)] if source.folder else None
            spec.has_location = True
            return spec
        if name in bundle.libraries and bundle.libraries[name].parent == bundle.root:
            return PathFinder.find_spec(name, [str(bundle.root)])
        return None

    def _discover(self, name: str, top: str) -> None:
        """An import that the source does not show, because it is computed or follows a change to sys.path."""
        bundle = self.bundle
        if name != top and top not in bundle.sources:
            return
        place = bundle.sources[top].path if name != top else locate(top, bundle.root)
        if place and (name != top or not bundle.is_library(place)):
            sources, libraries = set(bundle.sources), set(bundle.libraries)
            bundle.gather(name)
            self._cover()
            if self.digest:
                for module in bundle.sources.keys() - sources:
                    self.log.add("file", str(bundle.sources[module].path))
                for library in bundle.libraries.keys() - libraries:
                    self.log.add("library", library)
        elif self.log.caller(sys._getframe(2)) == "user":
            self.log.add("library", name)
            if not place and bundle.root:
                self.log.add("exists", str(bundle.root / f"{name}.py"))

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        linecache.checkcache(module.__file__)
        code = compile(self.bundle.sources[name].text, str(module.__file__), "exec", dont_inherit=True)
        module.__dict__["__fingerprint__"] = key = self.digest or self._unsealed_digest()
        # A generator that it makes on import is then the same in every process.
        with cached_under(key), seeded_entropy(f"import {portable_name(name)}", compiled=False):
            exec(code, module.__dict__)
        self._modules[name] = module

    def get_data(self, path: str) -> bytes:
        """For `pkgutil.get_data`."""
        return Path(path).read_bytes()

    def get_resource_reader(self, name: str) -> object:
        """For `importlib.resources`."""
        source = self.bundle.sources[name]
        file = source.folder / "__init__.py" if source.folder else source.path
        return SourceFileLoader(name, str(file)).get_resource_reader(name)

    def _unsealed_digest(self) -> str:
        """Worked out again only when the bundle has grown: a library may have a thousand modules."""
        if self._counted[0] != len(self.bundle.sources):
            self._counted = len(self.bundle.sources), self.bundle.digest()
        return self._counted[1]

    def __reduce__(self) -> tuple[Any, ...]:
        libraries = {name: _portable(place) for name, place in self.bundle.libraries.items()}
        return _arrive, (self.bundle, libraries, self.digest, self.log.owner, self._preloaded)


def _portable(library: Path) -> str:
    """A digest without the compiled files, which differ between machines."""
    return fingerprint.of_library(library, (".py",))


_arrived: WeakValueDictionary[str, Importer] = WeakValueDictionary()


def _arrive(
    bundle: Bundle, libraries: dict[str, str], digest: str, owner: str, preloaded: set[str]
) -> Importer:
    """An importer on a worker: one for each load, and only where its libraries are the driver's."""
    if known := _arrived.get(bundle.token):
        return known
    importlib.invalidate_caches()
    for name, expected in libraries.items():
        place = locate(name, bundle.root)
        if place is None or _portable(place) != expected:
            state = f"has another version of {name}" if place else f"lacks {name}"
            raise RunError(f"A worker {state}. Install the same version on every node as here.")
        bundle.libraries[name] = place
    importer = _arrived[bundle.token] = Importer(bundle)
    importer.digest, importer.log.owner, importer._preloaded = digest, owner, preloaded
    importer.offer_to_children()
    return importer


def _on_disk(name: str, source: SourceFile) -> Path:
    """A file with this very text, which numba and tracebacks read. If need be, a copy."""
    copy = cache_folder() / "sources" / fingerprint.digest(name, source.text) / source.path.name
    with suppress(OSError):
        if not source.text or source.path.read_bytes() == source.text:
            return source.path
    with suppress(OSError):
        _write(copy, source.text)
    return copy


def _write(path: Path, text: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
