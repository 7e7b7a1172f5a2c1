"""Finds the parts of drifbench that are one class a file, so that adding one edits no list."""

import pkgutil
from importlib import import_module
from typing import Any


def classes_by_file(package: str, base: type) -> dict[str, Any]:
    """The subclass of `base` that each public file of a package defines, by the file's name."""
    found = {}
    for file in pkgutil.iter_modules(import_module(package).__path__):
        if file.name.startswith("_"):
            continue
        module = import_module(f"{package}.{file.name}")
        own = [
            value
            for value in vars(module).values()
            if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
        ]
        if len(own) != 1:
            raise TypeError(f"{module.__file__} must define one {base.__name__}, but defines {len(own)}")
        found[file.name] = own[0]
    return found
