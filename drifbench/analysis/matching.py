"""Finds a baseline's rows among the results, and says what differs where they are not."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Generic

import numpy as np
import pandas as pd

from drifbench.analysis.history import Record
from drifbench.analysis.names import Listed, matching, with_parameters
from drifbench.analysis.selection import select
from drifbench.analysis.view import View
from drifbench.errors import InputError
from drifbench.model.types import Bools, Ints
from drifbench.plan.spec import parse, write
from drifbench.record import ScenarioRecord, as_value
from drifbench.store.baseline import Baseline, Subject

_MOST_RANGES = 3


def subject(listed: Listed[Record]) -> Subject:
    record = listed.record
    data = write(record.seed_name, getattr(record, "protocols", {})) if record.data_digests else ""
    return Subject(record.name + listed.place, record.plugin, dict(listed.parameters), data)


class _Side(Generic[Record]):
    """The learners, or the scenarios, of a baseline and of the results."""

    def __init__(
        self, names: "pd.Series[str]", described: list[Subject], listed: Sequence[Listed[Record]]
    ) -> None:
        self.listed = listed
        self.present = [subject(one) for one in listed]
        known = {one.name: one for one in described}
        self.undescribed = set(names) - set(known)
        self.subjects = [known.get(name) or self._from_name(name) for name in names.unique()]
        here = {one.name for one in self.present}
        by_data = {one.data: one.name for one in self.present if one.data and one.name not in known}
        moved = {one.name: by_data[one.data] for one in self.subjects if one.data in by_data}
        self.names = names
        self.names_now = names.map(lambda name: name if name in here else moved.get(name, name))

    def _from_name(self, name: str) -> Subject:
        """The name is a spec or a label. Defaults are taken from the results' settings of that plug-in."""
        with suppress(InputError):
            spec = parse(name)
            records = (one.record for one in self.listed if one.plugin == spec.what)
            defaults = {
                key: value for one in records for key, value in one.parameters.items() if key not in one.shown
            }
            given = {key: as_value(value) for key, value in spec.parameters.items()}
            return Subject(name, str(spec.what), defaults | given)
        return Subject(name, name, {})

    def kept_by(self, filters: Sequence[str]) -> Bools:
        """Which of the baseline's rows these filters ask for, whether or not the results have them."""
        if not filters:
            return np.ones(len(self.names), np.bool_)
        wanted = {self.subjects[place].name for name in filters for place in self._matches(name)}
        if any(self._finds_a_label(name) for name in filters):
            # Then a bare name without a description may well be another label of that plug-in.
            wanted.update(name for name in self.undescribed if "(" not in name)
        return (self.names.isin(wanted) | self.names_now.isin([one.name for one in self.present])).to_numpy()

    def _matches(self, name: str) -> list[int]:
        found = matching(self.subjects, name)
        # In the results, a full name stands for itself alone; there the same must hold.
        if "(" in name and not any(name in one.aliases for one in self.listed):
            with suppress(InputError):
                found += with_parameters(self.subjects, name)
        return found

    def _finds_a_label(self, name: str) -> bool:
        found = (self.listed[place].record for place in matching(self.listed, name))
        return any(record.name not in (record.spec, name) for record in found)


class Match:
    """A baseline's rows, set against the pairings of a view.

    Attributes:
        pairing: for each row, its pairing now, or -1.
        wanted: whether the view's filters ask for it.
    """

    def __init__(self, view: View, baseline: Baseline) -> None:
        self.view, self.baseline = view, baseline
        selection, rows = view.selection, baseline.pairings
        learners = _Side(rows["learner"], baseline.learners, selection.learners)
        scenarios = _Side(rows["scenario"], baseline.scenarios, selection.scenarios)
        self.keys = rows.assign(scenario=scenarios.names_now, learner=learners.names_now)
        places = pd.MultiIndex.from_frame(keys_of(view))
        self.pairing: Ints = places.get_indexer(pd.MultiIndex.from_frame(self.keys))
        self.wanted = learners.kept_by(selection.request.learners)
        self.wanted = self.wanted & scenarios.kept_by(selection.request.adversaries)
        if not self.wanted.any():  # the filters left nothing, and that must not pass
            self.wanted = ~self.wanted

    def difference(self, row: int) -> str:
        """Why trials of this row of the baseline are not in the results."""
        view, pairing = self.view, self.pairing[row]
        if pairing < 0:
            return self._absence(*self.keys.iloc[row])
        if reason := view.pairings["not_applicable"].iat[pairing]:
            return f"it is now not applicable: {reason}"
        trials = slice(view.edges[pairing], view.edges[pairing + 1])
        first, end = self.baseline.pairing.searchsorted((row, row + 1))
        then, now = _ranges(self.baseline.seed[first:end]), _ranges(view.seed[trials])
        return f"the baseline has seeds {then}, and the results {now or 'none'}"

    def _absence(self, scenario: str, steps: int, learner: str) -> str:
        shown = [one.record.steps for one in self.view.selection.scenarios if subject(one).name == scenario]
        if shown and steps not in shown:
            return f"the baseline has {steps:,} steps, and the results {shown[0]:,}"
        if not shown:
            if scenario in self._earlier_scenarios:
                return "the latest run lacks this scenario; --all takes earlier runs too"
            return "the results lack this scenario"
        names = [one.name for one in self.view.selection.learners if one.record.name == learner]
        if learner in names:
            return "this learner did not play this scenario"
        return f"the results have {' and '.join(names)} instead" if names else "the results lack this learner"

    @cached_property
    def _earlier_scenarios(self) -> set[str]:
        request = replace(self.view.selection.request, all=True, learners=(), adversaries=())
        stored: list[Listed[ScenarioRecord]] = select(self.view.store, request).scenarios
        return {subject(one).name for one in stored}


def keys_of(view: View) -> pd.DataFrame:
    """What a baseline knows each pairing by."""
    scenarios = view.scenarios.assign(name=[one.record.name + one.place for one in view.selection.scenarios])
    scenarios = scenarios.take(view.pairings["scenario"].to_numpy()).reset_index(drop=True)
    learners = view.learners["name"].array.take(view.pairings["learner"].to_numpy())
    return pd.DataFrame({"scenario": scenarios["name"], "steps": scenarios["steps"], "learner": learners})


def _ranges(seeds: Ints) -> str:
    """As --seeds takes them, such as 0:10."""
    runs = [run for run in np.split(seeds, np.flatnonzero(np.diff(seeds) != 1) + 1) if len(run)]
    texts = [f"{run[0]}:{run[-1] + 1}" for run in runs[:_MOST_RANGES]]
    return ", ".join(texts if len(runs) <= _MOST_RANGES else [*texts, "…"])
