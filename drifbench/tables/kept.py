"""Keeps parsed data in memory, within one budget for the whole process."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from drifbench.model.types import Floats, Ints

MOST_KEPT_BYTES = 2**28


class Labelled(NamedTuple):
    xs: Floats
    ys: Ints


class KeptBatches:
    """Batches that are parsed once if they fit in memory, and otherwise each time that they are read."""

    def __init__(self, parse_again: Callable[[], Iterable[Labelled]]) -> None:
        self._parse_again = parse_again
        self.nbytes = 0

    def first_pass(self, parsed: Iterable[Labelled]) -> Iterator[Labelled]:
        """Hands the batches on, and keeps them if they turn out to fit."""
        batches = []
        for batch in parsed:
            self.nbytes += batch.xs.nbytes + batch.ys.nbytes
            batches.append(batch)
            if self.nbytes > MOST_KEPT_BYTES:
                batches.clear()
            yield batch
        if batches:
            self._keep(batches)

    def __iter__(self) -> Iterator[Labelled]:
        if self.nbytes > MOST_KEPT_BYTES:
            return iter(self._parse_again())
        batches = _kept.get(self) or list(self._parse_again())
        self._keep(batches)
        return iter(batches)

    def _keep(self, batches: list[Labelled]) -> None:
        for batch in batches:  # every trial gets these very arrays
            batch.xs.flags.writeable = batch.ys.flags.writeable = False
        _kept.pop(self, None)
        _kept[self] = batches
        while sum(one.nbytes for one in _kept) > MOST_KEPT_BYTES:
            del _kept[next(iter(_kept))]


# In the order of their last use. The keys are weak, so the rows of a file that has changed are freed.
_kept: WeakKeyDictionary[KeptBatches, list[Labelled]] = WeakKeyDictionary()
