"""Works out from the runs' records which scenarios, learners, versions of their code and seeds to show."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from drifbench.analysis.history import Lineage, Record, lineages
from drifbench.analysis.names import Listed, give_titles, matching
from drifbench.errors import InputError, suggest
from drifbench.plan.spec import PREVIOUS
from drifbench.record import LearnerRecord, RunRecord, ScenarioRecord
from drifbench.store import format1
from drifbench.store.reader import ResultStore

Learner = Listed[LearnerRecord]
Scenario = Listed[ScenarioRecord]


@dataclass(frozen=True)
class Request:
    """What a reader asks for. By default, the scenarios and seeds of each folder's latest run."""

    all: bool = False
    seeds: range | None = None
    learners: Sequence[str] = ()
    adversaries: Sequence[str] = ()


@dataclass(slots=True)
class Asked:
    """What the runs asked of one version of a learner on one version of a scenario."""

    scenario_fingerprint: str
    learner_fingerprint: str
    age: int = 0  # the place of the last such run
    seeds: dict[Path, range] = field(default_factory=dict)  # those last asked for, in each folder
    refusal: str | None = None  # why it is not applicable


class Pairing(NamedTuple):
    """One learner on one scenario, both given by their places in the selection."""

    scenario: int
    learner: int
    asked: Asked
    stale: bool  # its rows are of older code than the rest of the table's
    expected: list[range]  # the seeds that it should have; they do not overlap


class Selection(NamedTuple):
    request: Request
    runs: dict[str, RunRecord]  # by id, the oldest first
    scenarios: list[Scenario]
    learners: list[Learner]
    seeds: list[list[range]] | None  # those shown of each scenario, or None for all that are stored
    pairings: list[Pairing]  # by scenario, then by learner


def select(store: ResultStore, request: Request) -> Selection:
    """The scenarios that were asked for, with every learner stored for them."""
    runs = {run.id: run for run in format1.pooled(list(store.runs.values()))}
    folders = {folder: [runs[run.id] for run in own] for folder, own in store.folders.items() if own}
    ages = {run_id: age for age, run_id in enumerate(runs)}
    folders = dict(sorted(folders.items(), key=lambda item: ages[item[1][-1].id]))
    asked = _asked(folders, ages)

    scenarios = _scenarios(folders, request)
    versions = (version for one in scenarios for version in (*one.earlier, one.record.fingerprint))
    learners = _learners(folders, {learner for version in versions for learner in asked[version]})
    learners = _chosen(learners, request, store, runs)

    seeds = _shown_seeds(folders, scenarios, request)
    pairings = list(_pairings(scenarios, learners, asked, seeds, request))
    return Selection(request, runs, scenarios, learners, seeds, pairings)


def _asked(folders: dict[Path, list[RunRecord]], ages: dict[str, int]) -> dict[str, dict[str, Asked]]:
    """By the scenario's fingerprint, then by the learner's."""
    asked: dict[str, dict[str, Asked]] = {}
    for folder, runs in folders.items():
        for run in runs:
            for scenario, assignment in zip(run.scenarios, run.assignments, strict=True):
                on_scenario, seeds = asked.setdefault(scenario.fingerprint, {}), assignment.seeds
                for learner in (run.learners[place].fingerprint for place in assignment.learners):
                    if (one := on_scenario.get(learner)) is None:
                        one = on_scenario[learner] = Asked(scenario.fingerprint, learner)
                    one.age = max(one.age, ages[run.id])
                    one.seeds[folder] = seeds
            for refusal in run.not_applicable:
                on_scenario = asked[run.scenarios[refusal.scenario].fingerprint]
                on_scenario[run.learners[refusal.learner].fingerprint].refusal = refusal.reason
    return asked


def _scenarios(folders: dict[Path, list[RunRecord]], request: Request) -> list[Scenario]:
    shown: list[Lineage[ScenarioRecord]] = []
    for folder, runs in folders.items():
        found = lineages(folder, [run.scenarios for run in runs])
        current = {lineage.current.fingerprint: lineage for lineage in found}
        shown += found if request.all else [current[one.fingerprint] for one in runs[-1].scenarios]
    scenarios = _merged(shown)
    horizons = Counter(name for name, _ in {(one.name, one.record.steps) for one in scenarios})
    for one in scenarios:
        if horizons[one.name] > 1:
            one.horizon = f" @ {one.record.steps:,} steps"
    _tell_apart(scenarios)
    give_titles(scenarios, show_swept=False)
    return _filtered(scenarios, request.adversaries, "scenario", request)


def _learners(folders: dict[Path, list[RunRecord]], present: set[str]) -> list[Learner]:
    """Those of which any version is among the fingerprints that are present."""
    learners = _merged(
        lineage
        for folder, runs in folders.items()
        for lineage in lineages(folder, [run.learners for run in runs])
        if not present.isdisjoint(lineage.versions)
    )
    _tell_apart(learners)
    give_titles(learners, show_swept=True)
    return learners


def _merged(found: Iterable[Lineage[Record]]) -> list[Listed[Record]]:
    """The same code in several folders is listed once, by the name that the last of them gives it."""
    merged: dict[str, Listed[Record]] = {}
    for lineage in found:
        *earlier, current = lineage.versions.values()
        listed = Listed(
            current, {one.fingerprint: one for one in earlier}, lineage.outdated, str(lineage.folder)
        )
        if twin := merged.get(current.fingerprint):
            listed.earlier = twin.earlier | listed.earlier
            listed.outdated &= twin.outdated
        merged[current.fingerprint] = listed
    return list(merged.values())


def _tell_apart(listed: Sequence[Listed[Record]]) -> None:
    """Where different code goes by one name, adds the folder of each, or else its file."""
    namesakes: dict[str, list[Listed[Record]]] = {}
    settings: dict[str, list[Listed[Record]]] = {}
    for one in listed:
        namesakes.setdefault(one.name, []).append(one)
        if one.record.name == one.record.spec and not one.outdated:
            settings.setdefault(one.plugin, []).append(one)
    clashes = [group for group in namesakes.values() if len(group) > 1]
    clashes += [group for group in settings.values() if _differ_in_code(group)]
    places: dict[Listed[Record], list[str]] = {}
    for group in clashes:
        files_in_folders = Counter(folder for folder, _ in {(one.folder, one.record.origin) for one in group})
        for one in group:
            places[one] = [one.folder] if len(files_in_folders) > 1 else []
            if files_in_folders[one.folder] > 1:
                places[one].append(one.record.origin.removeprefix("../"))
    for one, words in places.items():
        one.place = f" [{' '.join(words) or one.record.fingerprint[:6]}]"


def _differ_in_code(settings: Sequence[Listed[Record]]) -> bool:
    versions = {one.record.version for one in settings} - {format1.VERSION}
    return len(versions) > 1 and len({(one.folder, one.record.origin) for one in settings}) > 1


def _filtered(
    found: list[Listed[Record]], names: Sequence[str], what: str, request: Request
) -> list[Listed[Record]]:
    kept: set[int] = set()
    for name in names:
        if not (matches := matching(found, name)):
            known = [text for one in found for text in (one.plugin, one.name)]
            more = "" if request.all else " Earlier runs' are shown by --all."
            raise InputError(f"These results have no {what} {name!r:.80}. {suggest(name, known)}{more}")
        kept.update(matches)
    return [one for place, one in enumerate(found) if place in kept or not names]


def _chosen(
    learners: list[Learner], request: Request, store: ResultStore, runs: dict[str, RunRecord]
) -> list[Learner]:
    """The learners that the request names, and after them the earlier versions that it names."""
    earlier = [name for name in dict.fromkeys(request.learners) if name.endswith(PREVIOUS)]
    present = [name for name in request.learners if name not in earlier]
    chosen = _filtered(learners, present, "learner", request) if present or not earlier else []
    if earlier:
        worked = {
            runs[part.run.id].learners[place].fingerprint
            for part in store.parts()
            for place in set(part.learner[part.ok].tolist())
        }
        for name in earlier:
            edited = _filtered(learners, [name.removesuffix(PREVIOUS)], "learner", request)
            chosen += _previous(name, edited, worked)
    return list({one.record.fingerprint: one for one in chosen}.values())


def _previous(name: str, learners: list[Learner], worked: set[str]) -> list[Learner]:
    found = []
    for learner in learners:
        if earlier := [record for record in learner.earlier.values() if record.fingerprint in worked]:
            found.append(replace(learner, record=earlier[-1], earlier={}, outdated=False, previous=True))
    if not found:
        raise InputError(
            f"There is no {name}: one version is stored. Edit it, and run again into this folder."
        )
    return found


def _shown_seeds(
    folders: dict[Path, list[RunRecord]], scenarios: list[Scenario], request: Request
) -> list[list[range]] | None:
    if request.seeds is not None:
        return [[request.seeds] for _ in scenarios]
    if request.all:
        return None
    latest: dict[str, list[range]] = {}
    for runs in folders.values():
        for scenario, assignment in zip(runs[-1].scenarios, runs[-1].assignments, strict=True):
            latest.setdefault(scenario.fingerprint, []).append(assignment.seeds)
    return [union(latest[one.record.fingerprint]) for one in scenarios]


def _pairings(
    scenarios: list[Scenario],
    learners: list[Learner],
    asked: dict[str, dict[str, Asked]],
    seeds: list[list[range]] | None,
    request: Request,
) -> Iterator[Pairing]:
    """Each learner on each scenario in their current versions, or else in those that played last."""
    learner_of, scenario_of = _owners(learners), _owners(scenarios)
    for place, scenario in enumerate(scenarios):
        versions = [
            one for one in (*scenario.earlier, scenario.record.fingerprint) if scenario_of[one] == place
        ]
        candidates = [one for version in versions for one in asked[version].values()]
        candidates = [one for one in candidates if one.learner_fingerprint in learner_of]
        chosen: dict[int, Pairing] = {}
        for one in sorted(candidates, key=lambda one: one.age):
            number = learner_of[one.learner_fingerprint]
            if number in chosen and _is_current(chosen[number].asked, scenario, learners[number]):
                continue
            learner = learners[number]
            stale = scenario.outdated or learner.outdated or not _is_current(one, scenario, learner)
            expected = union(one.seeds.values() if request.seeds is None else [request.seeds])
            if seeds is not None:
                expected = overlap(expected, seeds[place])
            chosen[number] = Pairing(place, number, one, stale, expected)
        yield from (chosen[number] for number in sorted(chosen))


def _is_current(asked: Asked, scenario: Scenario, learner: Learner) -> bool:
    return (
        asked.scenario_fingerprint == scenario.record.fingerprint
        and asked.learner_fingerprint == learner.record.fingerprint
    )


def _owners(listed: Sequence[Listed[Record]]) -> dict[str, int]:
    """By fingerprint, the place under which its rows are shown; its own, if it is listed itself."""
    owners = {fingerprint: place for place, one in enumerate(listed) for fingerprint in one.earlier}
    return owners | {one.record.fingerprint: place for place, one in enumerate(listed)}


def union(ranges: Iterable[range]) -> list[range]:
    """The same numbers, in ranges that are in order and apart."""
    joined: list[range] = []
    for one in sorted(ranges, key=lambda one: one.start):
        if joined and one.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, one.stop))
        else:
            joined.append(one)
    return joined


def overlap(some: list[range], others: list[range]) -> list[range]:
    if some == others:
        return some
    shared = (range(max(a.start, b.start), min(a.stop, b.stop)) for a in some for b in others)
    return [one for one in shared if one]
