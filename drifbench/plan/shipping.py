"""Sends an entry, with the user's code, to a worker on any machine."""

import io
import linecache
import marshal
import pickle
import sys
from contextlib import ExitStack
from types import CodeType
from typing import Any

import cloudpickle

from drifbench.errors import InputError
from drifbench.plan.entry import Entry, active
from drifbench.plan.watch import Watching


def ship(entry: Entry) -> bytes:
    own = {sys.modules[name] for plugin in entry.plugins for name in plugin.own}
    importers = [plugin.importer for plugin in entry.plugins if plugin.importer]
    try:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        with active(entry):
            _Pickler(pickled := io.BytesIO()).dump(entry)
        return pickle.dumps((importers, pickled.getvalue()))
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(
            f"{entry.name} cannot be sent to workers: {error}. Name it as 'file.py::Class', or run inline."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def unship(shipped: bytes) -> Entry:
    importers, pickled = pickle.loads(shipped)
    with ExitStack() as stack:
        for importer in dict.fromkeys(importers):
            stack.enter_context(importer.active())
        if importers:  # the driver did not see the import of a package that its program had already made
            stack.enter_context(Watching(importers[0].log))
        entry: Entry = pickle.loads(pickled)
    return entry


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends code with its file's name and text, so that a worker's traceback shows the user's line."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):
            return _code, (marshal.dumps(value), linecache.getlines(value.co_filename))
        return super().reducer_override(value)


def _code(marshalled: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    linecache.cache[code.co_filename] = 0, None, lines, code.co_filename  # without a time, it is kept
    return code
