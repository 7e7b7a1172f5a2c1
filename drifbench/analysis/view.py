"""The current rows of a selection, in the lean form from which every table is computed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from drifbench.analysis.selection import Described, Selection, Shelf
from drifbench.errors import InputError
from drifbench.model.types import Floats, Ints
from drifbench.plan.spec import parse
from drifbench.store.layout import SCHEMA

_NUMBERS = ["gamma", "delta", "rate", "paper_rate", "floor", "exponent"]


class View:
    """One row for each cell and seed, sorted by both: one that is ok if there is any, and else the last.

    Attributes:
        scenarios, learners: a row for each, as the records describe them.
        cells: a row for each learner on each scenario, by scenario and then learner, given as their places.
        cell, seed, error, seconds: for each row; `error` is NaN unless the trial is ok.
        edges: cell i has the rows from edges[i] to edges[i + 1].
    """

    def __init__(self, shelf: Shelf, selection: Selection) -> None:
        self.shelf, self.selection = shelf, selection
        self.scenarios = pd.DataFrame(selection.scenarios).astype(dict.fromkeys(_NUMBERS, float))
        self.learners = pd.DataFrame(selection.learners)
        bounds = self._read()
        self.edges: Ints = self.cell.searchsorted(np.arange(len(selection.cells) + 1))
        ok = np.bincount(self.cell[~np.isnan(self.error)], minlength=len(selection.cells))
        self.cells = pd.DataFrame(
            {
                "scenario": np.array([cell.scenario for cell in selection.cells], np.int64),
                "learner": np.array([cell.learner for cell in selection.cells], np.int64),
                "seeds": ok,
                "failed": np.diff(self.edges) - ok,
                "missing": np.fromiter(self._missing(), np.int64),
                "stale": np.array([cell.stale for cell in selection.cells], np.bool_),
                "not_applicable": pd.Series([cell.not_applicable for cell in selection.cells], dtype=object),
                "bound": bounds,
            }
        )

    def _read(self) -> Floats:
        numbers = {cell.fingerprints: number for number, cell in enumerate(self.selection.cells)}
        bounds = np.full(len(numbers), np.nan)
        self.sizes: list[int] = []
        pieces: list[list[Any]] = [[np.empty(0, kind)] for kind in ("i4", "i8", "f8", "f4", "i4")]
        for part in self.shelf.parts(["error", "seconds", "bound"]):
            scenarios, learners = part.run["scenarios"], part.run["learners"]
            codes, pairs = pd.factorize(part.scenario * len(learners) + part.learner)
            places = (divmod(pair, len(learners)) for pair in pairs.tolist())
            found = [
                numbers.get((scenarios[s]["fingerprint"], learners[n]["fingerprint"]), -1) for s, n in places
            ]
            cell = np.array(found, np.int32)[codes]
            at = np.flatnonzero(cell >= 0)
            error, seconds, bound = (column.to_numpy()[at] for column in part.table.columns)
            bounds[cell[at][bound > 0]] = bound[bound > 0]
            values: tuple[Any, ...] = cell[at], part.seed[at], error, seconds, at + sum(self.sizes)
            for piece, value in zip(pieces, values, strict=True):
                piece.append(value.astype(piece[0].dtype, copy=False))
            self.sizes.append(len(cell))
        # One column at a time, since this is the peak of a long run's memory.
        columns = [np.concatenate(pieces.pop(0)) for _ in range(len(pieces))]
        order = np.lexsort((~np.isnan(columns[2]), columns[1], columns[0]))
        last = np.ones(len(order), np.bool_)
        last[:-1] = (np.diff(columns[0][order]) != 0) | (np.diff(columns[1][order]) != 0)
        order = order[last]
        self.cell, self.seed, self.error, self.seconds, self._origin = (
            columns.pop(0)[order] for _ in range(5)
        )
        return bounds

    def _missing(self) -> Iterator[int]:
        for cell, (first, end) in zip(self.selection.cells, pairwise(self.edges.tolist()), strict=True):
            count = reached = 0
            for seeds in sorted(cell.asked, key=lambda seeds: seeds.start):
                start, reached = max(seeds.start, reached), max(seeds.stop, reached)
                low, high = self.seed[first:end].searchsorted((start, reached))
                count += reached - start - (high - low)
            yield 0 if cell.not_applicable is not None else count

    def errors(self, cells: Sequence[int] | Ints) -> Floats:
        """A row for each seed that any of these cells has, and a column for each; NaN where none is ok."""
        spans = [slice(self.edges[cell], self.edges[cell + 1]) for cell in cells]
        seeds = self.seed[spans[0]]
        if not all(np.array_equal(self.seed[span], seeds) for span in spans[1:]):
            seeds = np.unique(np.concatenate([self.seed[span] for span in spans]))
        table = np.full((len(spans), len(seeds)), np.nan)
        for column, span in zip(table, spans, strict=True):
            whole = span.stop - span.start == len(seeds)
            column[slice(None) if whole else seeds.searchsorted(self.seed[span])] = self.error[span]
        return table.T

    def at(self, cells: Ints, seeds: Ints) -> Floats:
        """The error of each pair of cell and seed; NaN where no trial is ok, and for the cell -1."""
        if not len(self.cell):
            return np.full(len(cells), np.nan)
        codes, known = pd.factorize(self.seed, sort=True)  # a seed is too large to share a key with a cell
        keys = self.cell.astype(np.int64) * len(known) + codes
        rows = keys.searchsorted(cells * len(known) + known.searchsorted(seeds)).clip(max=len(keys) - 1)
        return np.where((self.cell[rows] == cells) & (self.seed[rows] == seeds), self.error[rows], np.nan)

    def stored(self, columns: Sequence[str]) -> Iterator[tuple[Ints, pa.Table]]:
        """Other columns, one file at a time: the places of its rows in this view, and those rows."""
        order = self._origin.argsort()
        origins, first = self._origin[order], 0
        for size, part in zip(self.sizes, self.shelf.parts(columns), strict=True):
            start, end = origins.searchsorted((first, first + size))
            yield order[start:end], part.table.take(origins[start:end] - first)
            first += size

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Whole rows, with a column for each parameter."""
        pieces = [(np.empty(0, np.int64), SCHEMA.empty_table()), *self.stored(SCHEMA.names)]
        table = pa.concat_tables(table for _, table in pieces)
        frame: pd.DataFrame = table.take(np.concatenate([at for at, _ in pieces]).argsort()).to_pandas()
        frame["stale"] = self.cells["stale"].to_numpy()[self.cell]
        for what, kind in (("scenario", "adversary"), ("learner", "learner")):
            described, places = getattr(self.selection, f"{what}s"), self.cells[what].to_numpy()[self.cell]
            frame[what] = getattr(self, f"{what}s")["name"].array.take(places)
            for key, values in pd.DataFrame(map(parameters, described)).items():
                if kind == "learner" or key not in ("d", "gamma", "delta"):
                    frame[f"{kind}_{key}" if key in frame else key] = values.array.take(places)
        return frame


def parameters(described: Described) -> dict[str, Any]:
    """Numbers and words as themselves, and anything else as a spec would write it."""
    values = dict(described["parameters"])
    for key, text in values.items():
        with suppress(InputError):
            value = parse(f"_(value={text})").parameters["value"]
            values[key] = value if isinstance(value, int | float | str | None) else text
    return values
