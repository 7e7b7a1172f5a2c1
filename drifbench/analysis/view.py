"""The current rows of a selection, in the lean form from which every table is computed."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from drifbench.analysis import statistics
from drifbench.analysis.history import Record
from drifbench.analysis.names import Listed
from drifbench.analysis.selection import Request, select
from drifbench.model.types import Bools, Floats, Ints
from drifbench.plan.spec import literal
from drifbench.record import Value
from drifbench.store.layout import SCHEMA
from drifbench.store.reader import Part, ResultStore

_FACTS = ["steps", "concepts", "setting", "budget", "short", "seeded", "drift_is_estimated", "seed_name"]
_FACTS += ["classes"]
_NUMBERS = ["d", "gamma", "delta", "rate", "paper_rate", "floor", "exponent", "period", "episode"]

# What is held of every row. `source` is its place among all the rows of the store.
_KEYS = {"pairing": np.int32, "seed": np.int64, "source": np.int32}
_FIGURES = {"error": np.float64, "deterministic": np.float32}


class View:
    """A trial for each pairing and seed, sorted by both: one that is ok if there is any, and else the last.

    Attributes:
        scenarios, learners: a row for each, as the records describe them.
        pairings: a row for each learner on each scenario, both given by their places.
        pairing, seed, error: of each trial; `error` is NaN unless it is ok.
        edges: pairing i has the trials from edges[i] to edges[i + 1].
        hidden: how many stored trials of these pairings are on seeds that are not shown.
    """

    def __init__(self, store: ResultStore, request: Request) -> None:
        self.store = store
        self.selection = selection = select(store, request)
        self.scenarios = _frame(selection.scenarios, _FACTS + _NUMBERS).astype(dict.fromkeys(_NUMBERS, float))
        self.learners = _frame(selection.learners, ["reference"])
        self._part_sizes: list[int] = []
        columns = _one_for_each_seed(self._read())
        shown = self._on_shown_seeds(columns["pairing"], columns["seed"])
        self.hidden = len(shown) - int(np.count_nonzero(shown))
        elsewhere = np.bincount(columns["pairing"][~shown], minlength=len(selection.pairings))
        if self.hidden:
            columns = {name: values[shown] for name, values in columns.items()}
        self.pairing, self.seed, self._source = (columns[name] for name in _KEYS)
        self.error: Floats = columns["error"]
        self.edges: Ints = self.pairing.searchsorted(np.arange(len(selection.pairings) + 1))
        self.pairings = self._counts(columns["deterministic"] == 1, elsewhere)

    def _read(self) -> dict[str, NDArray[Any]]:
        numbers: dict[str, dict[str, int]] = {}
        for number, asked in enumerate(one.asked for one in self.selection.pairings):
            numbers.setdefault(asked.scenario_fingerprint, {})[asked.learner_fingerprint] = number
        kinds = _KEYS | _FIGURES
        pieces: dict[str, list[NDArray[Any]]] = {name: [np.empty(0, kind)] for name, kind in kinds.items()}
        for part in self.store.parts(list(_FIGURES)):
            pairing = self._pairings_of(part, numbers)
            rows = np.flatnonzero(pairing >= 0)
            found: dict[str, NDArray[Any]] = {
                "pairing": pairing[rows],
                "seed": part.seed[rows],
                "source": rows + sum(self._part_sizes),
            }
            found |= {name: _floats(part.table[name])[rows] for name in _FIGURES}
            for name, values in found.items():
                pieces[name].append(values.astype(kinds[name], copy=False))
            self._part_sizes.append(len(pairing))
        # One column at a time, since this is the peak of a long run's memory.
        return {name: np.concatenate(pieces.pop(name)) for name in kinds}

    def _pairings_of(self, part: Part, numbers: dict[str, dict[str, int]]) -> NDArray[np.int32]:
        """For each row, its pairing, or -1 if it is not in the selection."""
        run = self.selection.runs[part.run.id]
        codes, distinct = pd.factorize(part.scenario * len(run.learners) + part.learner)
        found = []
        for code in distinct.tolist():
            scenario, learner = divmod(code, len(run.learners))
            on_scenario = numbers.get(run.scenarios[scenario].fingerprint, {})
            found.append(on_scenario.get(run.learners[learner].fingerprint, -1))
        return np.array(found, np.int32)[codes]

    def _on_shown_seeds(self, pairing: Ints, seed: Ints) -> Bools:
        seeds = self.selection.seeds
        if seeds is None:
            return np.ones(len(seed), np.bool_)
        # Scenarios mostly share their seeds, so there are few distinct choices to go through.
        choices: dict[tuple[range, ...], int] = {}
        of_scenario = [choices.setdefault(tuple(ranges), len(choices)) for ranges in seeds]
        choice = np.array([of_scenario[one.scenario] for one in self.selection.pairings], np.int32)[pairing]
        shown = np.zeros(len(seed), np.bool_)
        for ranges, number in choices.items():
            for one in ranges:
                shown |= (choice == number) & (one.start <= seed) & (seed < one.stop)
        return shown

    def _counts(self, deterministic: Bools, elsewhere: Ints) -> pd.DataFrame:
        pairings, stored = self.selection.pairings, np.diff(self.edges)
        finished = ~np.isnan(self.error)
        ok = np.bincount(self.pairing[finished], minlength=len(pairings))
        lacking = np.fromiter(self._lacking(), np.int64)
        # A learner that refused a seed is applicable after all if every seed that is shown was played.
        refusals = [
            one.asked.refusal if incomplete else None
            for one, incomplete in zip(pairings, (lacking > 0) | (stored == 0), strict=True)
        ]
        refused = np.array([refusal is not None for refusal in refusals], np.bool_)
        expected = np.array([bool(one.expected) for one in pairings], np.bool_)
        scenario = np.array([one.scenario for one in pairings], np.int64)
        exact = self._is_exact(scenario, ok, deterministic & finished)
        return pd.DataFrame(
            {
                "scenario": scenario,
                "learner": np.array([one.learner for one in pairings], np.int64),
                "seeds": np.where(exact, 1, ok),
                "exact": exact,
                "failed": stored - ok,
                "missing": np.where(refused, 0, lacking),
                "stale": np.array([one.stale for one in pairings], np.bool_),
                "other_seeds": (stored == 0) & ~refused & ((elsewhere > 0) | ~expected),
                "not_applicable": pd.Series(refusals, dtype=object),
            }
        )

    def _lacking(self) -> Iterator[int]:
        for pairing, (first, end) in zip(self.selection.pairings, pairwise(self.edges.tolist()), strict=True):
            count = 0
            for seeds in pairing.expected:
                low, high = self.seed[first:end].searchsorted((seeds.start, seeds.stop))
                count += len(seeds) - (high - low)
            yield count

    def _is_exact(self, scenario: Ints, ok: Ints, deterministic: Bools) -> Bools:
        """Whether each pairing's trials are copies of one, because nothing in them was random."""
        exact: Bools = (ok > 0) & (np.bincount(self.pairing[deterministic], minlength=len(ok)) == ok)
        # The flag is not always there, but equal errors on the very same stream say the same.
        unseeded = ~self.scenarios["seeded"].to_numpy(np.bool_)[scenario]
        for pairing in np.flatnonzero(unseeded & (ok > 1) & ~exact):
            errors = self.error[self.edges[pairing] : self.edges[pairing + 1]]
            exact[pairing] = np.nanmin(errors) == np.nanmax(errors)
        return exact

    def figures(self, names: Sequence[str]) -> dict[str, Floats]:
        """Columns of numbers, each with a value for each trial; NaN unless the trial is ok and has one."""
        found = {name: np.full(len(self.error), np.nan) for name in names if name != "error"}
        for trials, table in self.stored(list(found)) if found else ():
            for name, values in found.items():
                values[trials] = _floats(table[name])
        for values in found.values():
            values[np.isnan(self.error)] = np.nan
        return found | {"error": self.error}

    @cached_property
    def mistakes(self) -> Floats:
        return self.figures(["mistakes"])["mistakes"]

    def estimate(self, values: Floats) -> statistics.Estimate:
        """Each pairing's mean of a value for each trial. Copies of a trial count as one."""
        found = statistics.estimate(values, self.pairing, len(self.pairings))
        return found.as_one(self.pairings["exact"].to_numpy())

    def mean(self, values: Floats) -> Floats:
        """Just the means of `estimate`, which is quicker."""
        known = ~np.isnan(values)
        owners, count = self.pairing[known], len(self.pairings)
        with np.errstate(invalid="ignore"):
            return np.bincount(owners, values[known], count) / np.bincount(owners, minlength=count)

    def by_seed(self, pairings: Ints, values: Floats) -> Floats:
        """A row for each seed that any of these pairings has, and a column of its values for each."""
        starts, counts = self.edges[pairings], self.edges[pairings + 1] - self.edges[pairings]
        column = np.arange(len(counts)).repeat(counts)
        trials = np.arange(len(column)) + (starts - (counts.cumsum() - counts)).repeat(counts)
        row, seeds = pd.factorize(self.seed[trials])
        table = np.full((len(counts), len(seeds)), np.nan)
        table[column, row] = values[trials]
        if (exact := self._exact[pairings]).any():  # it would be the same on any seed
            table[exact] = np.nanmean(table[exact], axis=1, keepdims=True)
        return table.T

    @cached_property
    def _exact(self) -> Bools:
        return self.pairings["exact"].to_numpy()

    def at(self, pairings: Ints, seeds: Ints, values: Floats) -> Floats:
        """The value of the trial of each pairing and seed; NaN where there is none, as for the pairing -1."""
        if not len(self.pairing):
            return np.full(len(pairings), np.nan)
        codes, known = pd.factorize(self.seed, sort=True)  # a seed is too large to share a key with a pairing
        keys = self.pairing.astype(np.int64) * len(known) + codes
        rows = keys.searchsorted(pairings * len(known) + known.searchsorted(seeds)).clip(max=len(keys) - 1)
        return np.where((self.pairing[rows] == pairings) & (self.seed[rows] == seeds), values[rows], np.nan)

    def stored(self, columns: Sequence[str]) -> Iterator[tuple[Ints, pa.Table]]:
        """Other columns, one file at a time: the places of its trials in this view, and their rows."""
        order = self._source.argsort(kind="stable")
        sources, first = self._source[order], 0
        for part, size in zip(self.store.parts(columns), self._part_sizes, strict=True):
            start, end = sources.searchsorted((first, first + size))
            whole = end - start == len(part.table)
            yield order[start:end], part.table if whole else part.table.take(sources[start:end] - first)
            first += size

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Whole rows, with a column for each parameter."""
        pieces = [(np.empty(0, np.int64), SCHEMA.empty_table()), *self.stored(SCHEMA.names)]
        order = np.concatenate([places for places, _ in pieces]).argsort()
        frame: pd.DataFrame = pa.concat_tables(table for _, table in pieces).take(order).to_pandas()
        frame["stale"] = self.pairings["stale"].to_numpy()[self.pairing]
        scenario, learner = (self.pairings[what].to_numpy()[self.pairing] for what in ("scenario", "learner"))
        frame["scenario"] = self.scenarios["name"].array.take(scenario)
        frame["learner"] = self.learners["name"].array.take(learner)
        of_scenarios = _parameters(self.selection.scenarios)
        of_scenarios = of_scenarios.drop(columns=["d", "gamma", "delta"], errors="ignore")
        for key, values in of_scenarios.items():
            frame[f"adversary_{key}" if key in frame else key] = values.array.take(scenario)
        for key, values in _parameters(self.selection.learners).items():
            frame[f"learner_{key}" if key in frame else key] = values.array.take(learner)
        return frame


def _frame(listed: Sequence[Listed[Record]], fields: list[str]) -> pd.DataFrame:
    names = {"name": [one.name for one in listed], "title": [one.title for one in listed]}
    return pd.DataFrame(names | {field: [getattr(one.record, field) for one in listed] for field in fields})


def _floats(column: pa.ChunkedArray) -> Floats:
    values: Floats = column.cast(pa.float64()).to_numpy()
    return values


def _one_for_each_seed(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Sorts the rows, and keeps of each trial the last that is ok, or else the last."""
    order = np.lexsort((~np.isnan(columns["error"]), columns["seed"], columns["pairing"]))
    last = np.ones(len(order), np.bool_)
    last[:-1] = (np.diff(columns["pairing"][order]) != 0) | (np.diff(columns["seed"][order]) != 0)
    order = order[last]
    return {name: columns.pop(name)[order] for name in list(columns)}


def _parameters(listed: Sequence[Listed[Record]]) -> pd.DataFrame:
    return pd.DataFrame(
        [{key: _in_a_column(value) for key, value in one.parameters.items()} for one in listed]
    )


def _in_a_column(value: Value) -> object:
    """Numbers and words as themselves, and anything else as a spec would write it."""
    return value if isinstance(value, int | float | str | None) else literal(value)
