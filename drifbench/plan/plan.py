"""The plan of a run: which learners play which scenarios, on which seeds."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from drifbench.errors import InputError
from drifbench.model.learner import Reference
from drifbench.model.types import Ints
from drifbench.plan.catalog import Kind
from drifbench.plan.entry import Entry
from drifbench.plan.reads import drain
from drifbench.plan.rows import LEARNER, SCENARIO
from drifbench.plan.scenario import Scenario, definition, scenario
from drifbench.plan.spec import MOST_SETTINGS, literal
from drifbench.plan.suite import Group, Suite
from drifbench.plan.sweep import entries, try_building
from drifbench.plan.versions import Version, Versions, core_version
from drifbench.protocols import PROTOCOLS
from drifbench.record import (
    Assignment,
    LearnerRecord,
    PlanRecord,
    PluginRecord,
    RunRecord,
    ScenarioRecord,
    as_value,
)

DEFAULT_SEEDS = range(20)
MOST_TRIALS = 100_000_000
MOST_LEARNERS = 2_000  # a leaderboard tests every pair
MOST_PAIRS = 1_000_000


@dataclass
class Plan:
    """Scenario s is played by the learners numbered players[s], on seeds[s]."""

    learners: list[Entry] = field(default_factory=list)
    scenarios: list[Scenario] = field(default_factory=list)
    players: list[list[int]] = field(default_factory=list)
    seeds: list[range] = field(default_factory=list)
    versions: Versions = field(default_factory=Versions)

    def resume(self, runs: Iterable[RunRecord]) -> None:
        """Takes up the versions of these earlier runs, oldest first, wherever their inputs are unchanged."""
        for entry in (*self.learners, *(one.entry for one in self.scenarios)):
            _share_versions(entry, self.versions)
        self.versions.note(drain())  # what sources read while they were tried
        core = self.versions.share(core_version())
        self.versions.resume(stored for run in runs for stored in run.inputs)
        self.versions.settle([core])
        for one in self.scenarios:
            one.core = core.digest

    def settle(self, trials: Ints) -> bool:
        """To be called before the rows of these trials are saved. Returns whether the record has changed."""
        return self.versions.settle(self._versions_in(trials))

    def _versions_in(self, trials: Ints) -> Iterator[Version]:
        learners = [self.learners[number] for number in set(trials[:, LEARNER].tolist())]
        sources = [self.scenarios[number].entry for number in set(trials[:, SCENARIO].tolist())]
        yield from (plugin.version for entry in learners + sources for plugin in entry.plugins)

    def record(self) -> PlanRecord:
        learners = tuple(
            LearnerRecord(**vars(_described(entry, entry.fingerprint)), reference=is_reference(entry))
            for entry in self.learners
        )
        scenarios = tuple(map(_scenario_record, self.scenarios))
        assignments = tuple(
            Assignment(tuple(players), seeds.start, seeds.stop)
            for players, seeds in zip(self.players, self.seeds, strict=True)
        )
        every = [*self.learners, *(one.entry for one in self.scenarios)]
        definitions = {
            entry.plugin.name: definition(entry) for entry in {e.plugin: e for e in every}.values()
        }
        return PlanRecord(
            learners=learners,
            scenarios=scenarios,
            assignments=assignments,
            definitions=definitions,
            inputs=self.versions.record(),
        )


def _share_versions(entry: Entry, versions: Versions) -> None:
    for plugin in entry.plugins:
        if plugin.importer:
            plugin.version = versions.share(plugin.version)


def is_reference(entry: Entry) -> bool:
    return inspect.isclass(entry.plugin.value) and issubclass(entry.plugin.value, Reference)


def _described(entry: Entry, fingerprint: str) -> PluginRecord:
    return PluginRecord(
        name=entry.name,
        spec=entry.spec,
        seed_name=entry.seed_name,
        plugin=entry.plugin.name,
        built_in=not entry.plugin.home,
        fingerprint=fingerprint,
        version=entry.version,
        origin=entry.plugin.version.origin,
        data_digests=tuple(file.digest for file in entry.files),
        parameters={key: as_value(value) for key, value in (entry.parameters | entry.shown).items()},
        shown=tuple(entry.shown),
    )


def _scenario_record(one: Scenario) -> ScenarioRecord:
    source = _described(one.entry, one.fingerprint)
    described = replace(
        source,
        name=one.name,
        spec=one.spec,
        parameters=source.parameters | one.protocols,
        shown=(*source.shown, *one.protocols),
    )
    return ScenarioRecord(**vars(described), **vars(one.facts), steps=one.steps, protocols=one.protocols)


def make(
    suite: Suite,
    learners: Sequence[object],
    only: bool,
    adversaries: Sequence[object],
    seeds: range | None,
    steps: int | None,
) -> Plan:
    """The suite, with `learners` added or in place of its own, and `adversaries` in place of its own."""
    if only and not learners:
        raise InputError("--only keeps just the learners that you give: add one with -l.")
    maker = _Maker(suite)
    added = maker.learners(learners, from_suite=False)
    groups = suite.groups
    if adversaries:
        everyone = [spec for group in suite.groups for spec in group.learners]
        groups = [Group(suite.top.learners or everyone, [], suite.top.seeds, suite.top.steps)]
    for group in groups:
        players = ([] if only else maker.learners(group.learners, from_suite=True)) + added
        found = maker.entries(adversaries or group.adversaries, "adversary", from_suite=not adversaries)
        if not players or not found:
            lacking = "adversaries" if players else "learners"
            raise InputError(
                f"{suite.path} names no {lacking}. Add {lacking} = [...], or pass -{lacking[0]}."
            )
        maker.add(found, players, seeds or group.seeds or DEFAULT_SEEDS, steps or group.steps)
    if not groups:
        raise InputError(f"{suite.path} names no adversaries. Add adversaries = [...], or pass -a.")
    _distinct("learners", [(entry.name, None) for entry in maker.plan.learners])
    _distinct("scenarios", [(one.name, one.steps) for one in maker.plan.scenarios])
    return maker.plan


class _Maker:
    def __init__(self, suite: Suite) -> None:
        self.suite, self.plan = suite, Plan()
        self.numbers: dict[str, tuple[int, Entry]] = {}  # by fingerprint: the place, and the first entry
        self.pairs = self.trials = 0

    @contextmanager
    def reading(self, given: object) -> Iterator[None]:
        """Adds the suite's line to errors about one of its specs."""
        try:
            yield
        except InputError as error:
            if not isinstance(given, str):
                raise
            raise InputError(f"{self.suite.where(given, given.partition('(')[0])}: {error}") from None

    def entries(self, specs: Sequence[object], kind: Kind, from_suite: bool) -> list[tuple[Entry, object]]:
        """Each entry, with its text in the suite if that is where it comes from."""
        found: list[tuple[Entry, object]] = []
        set_aside = PROTOCOLS if kind == "adversary" else {}
        for given in specs:
            source, folder = (given, self.suite.path.parent) if from_suite else (None, Path())
            with self.reading(source):
                found += [(entry, source) for entry in entries(given, kind, folder, set_aside)]
            _limit(len(found), MOST_LEARNERS if kind == "learner" else MOST_SETTINGS, f"{kind} settings")
        for entry, _ in found:
            _share_versions(entry, self.plan.versions)
        return found

    def learners(self, specs: Sequence[object], from_suite: bool) -> list[Entry]:
        found = self.entries(specs, "learner", from_suite)
        for entry, source in found:
            with self.reading(source):
                try_building(entry)
        return [entry for entry, _ in found]

    def number(self, one: Entry | Scenario, entry: Entry, listed: Sized) -> int:
        """Its place in the plan's list, which is the next if it is new.

        The same thing twice is played once, under its label. Under two labels, it is played for each.
        """
        number, first = self.numbers.setdefault(one.fingerprint, (len(listed), entry))
        if entry.label and first.label not in (None, entry.label):
            entry.repeated = True  # which puts its label into its fingerprint, so that it counts as new
            return self.number(one, entry, listed)
        first.label = first.label or entry.label
        return number

    def add(
        self, found: list[tuple[Entry, object]], learners: list[Entry], seeds: range, steps: int | None
    ) -> None:
        plan = self.plan
        players = []
        for entry in learners:
            players.append(number := self.number(entry, entry, plan.learners))
            if number == len(plan.learners):
                plan.learners.append(entry)
        self.pairs += len(found) * len(set(players))
        self.trials += len(found) * len(set(players)) * len(seeds)
        _limit(self.pairs, MOST_PAIRS, "pairs of learner and scenario")
        _limit(self.trials, MOST_TRIALS, "trials")
        for entry, source in found:
            with self.reading(source):
                one = scenario(entry, steps)
            number = self.number(one, entry, plan.scenarios)
            if number == len(plan.scenarios):
                plan.scenarios.append(one)
                plan.players.append([])
                plan.seeds.append(seeds)
            elif plan.seeds[number] != seeds:
                raise InputError(f"{one.name} is in two groups with different seeds. Give both the same.")
            plan.players[number] = sorted({*plan.players[number], *players})


def _limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"{count:,} {what} are over the limit of {most:,} a run. Split the sweep.")


def _distinct(what: str, names: list[tuple[str, int | None]]) -> None:
    """Takes each name with its steps, if any: one scenario may be played at several lengths."""
    for (name, _), count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"Two different {what} are called {literal(name)}. Give each its own label, as in "
                "'NAME(label=first)' or drifbench.Spec(thing, label='first')."
            )
