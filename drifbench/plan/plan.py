"""The plan of a run: which learners play which scenarios, on which seeds."""

import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from drifbench.errors import InputError
from drifbench.model.learner import Reference
from drifbench.model.seeds import generator
from drifbench.plan.catalog import Kind
from drifbench.plan.entry import Entry, active, entries
from drifbench.plan.plugins import blame
from drifbench.plan.scenario import Scenario, definition, scenario
from drifbench.plan.spec import MOST_SETTINGS, literal
from drifbench.plan.suite import Group, Suite
from drifbench.protocols import PROTOCOLS
from drifbench.record import Assignment, LearnerRecord, PlanRecord, PluginRecord, ScenarioRecord, as_value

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
            learners=learners, scenarios=scenarios, assignments=assignments, definitions=definitions
        )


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
        self.numbers: dict[str, int] = {}  # by fingerprint: a learner's or a scenario's place in the plan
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
        return found

    def learners(self, specs: Sequence[object], from_suite: bool) -> list[Entry]:
        found = self.entries(specs, "learner", from_suite)
        for entry, source in found:
            with self.reading(source):
                try_building(entry)
        return [entry for entry, _ in found]

    def add(
        self, found: list[tuple[Entry, object]], learners: list[Entry], seeds: range, steps: int | None
    ) -> None:
        plan = self.plan
        players = []
        for entry in learners:
            players.append(number := self.numbers.setdefault(entry.fingerprint, len(plan.learners)))
            if number == len(plan.learners):
                plan.learners.append(entry)
            plan.learners[number].label = entry.label or plan.learners[number].label
        self.pairs += len(found) * len(set(players))
        self.trials += len(found) * len(set(players)) * len(seeds)
        _limit(self.pairs, MOST_PAIRS, "pairs of learner and scenario")
        _limit(self.trials, MOST_TRIALS, "trials")
        for entry, source in found:
            with self.reading(source):
                one = scenario(entry, steps)
            number = self.numbers.setdefault(one.fingerprint, len(plan.scenarios))
            if number == len(plan.scenarios):
                plan.scenarios.append(one)
                plan.players.append([])
                plan.seeds.append(seeds)
            elif plan.seeds[number] != seeds:
                raise InputError(f"{one.name} is in two groups with different seeds. Give both the same.")
            plan.scenarios[number].entry.label = entry.label or plan.scenarios[number].entry.label
            plan.players[number] = sorted({*plan.players[number], *players})


def try_building(entry: Entry) -> None:
    """Another library's constructor is what checks its parameters."""
    if entry.foreign or entry.parts:
        try:
            with active(entry):
                model = (entry.built if entry.foreign else entry.arguments)(generator(entry.spec))
                getattr(model, "_validate_params", bool)()  # scikit-learn would wait for the first example
        except Exception as error:
            raise InputError(f"Cannot build {entry.spec:.200}. {blame(error)}") from None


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
