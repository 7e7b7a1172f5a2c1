"""Works out from the runs' records which scenarios, learners and versions of their code tables show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from drifbench.errors import InputError, suggest
from drifbench.plan.spec import PREVIOUS, Spec, literal, parse, settings
from drifbench.store.reader import ResultStore

Described = dict[str, Any]  # a learner or a scenario, as a record has it


class Shelf:
    def __init__(self, folders: Any, latest: str | None = None) -> None:
        self.store = ResultStore(folders, latest)
        self.latest = [runs[-1].id for runs in self.store.folders.values() if runs]
        where = {run.id: folder for folder, runs in self.store.folders.items() for run in runs}

        def old(one: Any) -> Described:
            return vars(one) | {"parameters": {k: literal(v) for k, v in one.parameters.items()}}

        self.by_id = {
            run.id: vars(run)
            | {"folder": where[run.id], "learners": list(map(old, run.learners))}
            | {
                "scenarios": [
                    old(one) | {"seeds": [a.first_seed, a.end_seed], "learners": a.learners}
                    for one, a in zip(run.scenarios, run.assignments, strict=True)
                ]
            }
            for run in self.store.runs.values()
        }
        self.runs = list(self.by_id.values())

    def parts(self, columns: Sequence[str] = ()) -> Any:
        return (part._replace(run=self.by_id[part.run.id]) for part in self.store.parts(columns))

    @property
    def worked(self) -> set[str]:
        return {p.run["learners"][n]["fingerprint"] for p in self.parts() for n in set(p.learner[p.ok])}


@dataclass
class Cell:
    """One learner on one scenario."""

    scenario: int
    learner: int
    fingerprints: tuple[str, str]
    stale: bool  # its rows are of older code than the rest of the table's
    asked: list[range]  # the seeds that were last asked for, in each folder
    not_applicable: str | None


@dataclass
class Selection:
    scenarios: list[Described]
    learners: list[Described]
    latest: Sequence[str] | None  # the arguments of `select`
    filters: dict[str, Sequence[str]]
    cells: list[Cell] = field(default_factory=list)  # by scenario, then by learner


class _History:
    """Each name's versions, the last one last. Code that has been relabelled goes by its last name."""

    def __init__(self, runs: Sequence[dict[str, Any]], what: str) -> None:
        last = {one["fingerprint"]: one for run in runs for one in run[what]}
        self.key = {fingerprint: (one["name"], one.get("steps")) for fingerprint, one in last.items()}
        self.versions: dict[tuple[str, int | None], dict[str, Described]] = {}
        for run in runs:
            for fingerprint in (one["fingerprint"] for one in run[what]):
                versions = self.versions.setdefault(self.key[fingerprint], {})
                versions.pop(fingerprint, None)
                versions[fingerprint] = last[fingerprint]

    def version(self, key: tuple[str, int | None]) -> Described:
        return next(reversed(self.versions[key].values()))


def select(
    shelf: Shelf,
    latest: Sequence[str] | None,
    learners: Sequence[str] = (),
    adversaries: Sequence[str] = (),
) -> Selection:
    """The scenarios of the runs in `latest`, or of all for None, with every learner stored for them."""
    runs = shelf.runs
    of_scenarios, of_learners = _History(runs, "scenarios"), _History(runs, "learners")
    shown = [run for run in runs if latest is None or run["id"] in latest]
    keys = dict.fromkeys(of_scenarios.key[one["fingerprint"]] for run in shown for one in run["scenarios"])
    scenarios = _filtered([of_scenarios.version(key) for key in keys], adversaries, "scenario", latest)
    numbers = {of_scenarios.key[one["fingerprint"]]: s for s, one in enumerate(scenarios)}

    asked: dict[tuple[str, str], dict[str, range]] = {}
    # Whatever the version: if merged folders are of different code, the seeds left out must show as missing.
    of_any: dict[tuple[int, tuple[str, int | None]], dict[str, range]] = {}
    reasons: dict[tuple[str, str], str] = {}
    last: dict[tuple[int, tuple[str, int | None]], tuple[str, str]] = {}
    for run in runs:
        prints = [one["fingerprint"] for one in run["learners"]]
        for one in run["scenarios"]:
            if (s := numbers.get(of_scenarios.key[one["fingerprint"]])) is not None:
                wanted_seeds = range(*one["seeds"])
                for pair in ((one["fingerprint"], prints[number]) for number in one["learners"]):
                    asked.setdefault(pair, {})[run["folder"]] = wanted_seeds
                    last[cell := (s, of_learners.key[pair[1]])] = pair
                    of_any.setdefault(cell, {})[run["folder"]] = wanted_seeds
        for s, number, reason in run["not_applicable"]:
            reasons[run["scenarios"][s]["fingerprint"], prints[number]] = reason

    present = [of_learners.version(key) for key in dict.fromkeys(key for _, key in last)]
    now = [name for name in learners if not name.endswith(PREVIOUS)]
    chosen = _filtered(present, now, "learner", latest) if now or not learners else []
    current = len(chosen)
    for name in dict.fromkeys(learners):
        if name.endswith(PREVIOUS):
            chosen += _previous(name, present, of_learners, shelf.worked)

    filters = {"learner": learners, "scenario": adversaries}
    selection = Selection(_named_apart(scenarios), chosen, latest, filters)
    previous = {one["fingerprint"] for one in chosen[current:]}
    for s, scenario in enumerate(scenarios):
        for number, learner in enumerate(chosen):
            pair = wanted = scenario["fingerprint"], learner["fingerprint"]
            if pair not in asked and number < current:
                pair = last.get((s, of_learners.key[pair[1]]), pair)
                if pair[1] in previous:  # those rows are shown under their own name
                    continue
            if pair in asked:
                others = of_any[s, of_learners.key[pair[1]]] if number < current else {}
                seeds = list((others | asked[pair]).values())
                selection.cells.append(Cell(s, number, pair, pair != wanted, seeds, reasons.get(pair)))
    return selection


def _previous(name: str, present: list[Described], history: _History, worked: set[str]) -> list[Described]:
    keys = [(one["name"], None) for one in _filtered(present, [name.removesuffix(PREVIOUS)], "learner", None)]
    found = []
    for key in keys:
        earlier = [one for one in list(history.versions[key].values())[:-1] if one["fingerprint"] in worked]
        found += [one | {"name": key[0] + PREVIOUS} for one in earlier[-1:]]
    if not found:
        raise InputError(
            f"There is no {name}: one version is stored. Edit it, and run again into this folder."
        )
    return found


def _named_apart(scenarios: list[Described]) -> list[Described]:
    """Adds the steps to a name that has several horizons. `own_name` is without them."""
    counts = Counter(one["name"] for one in scenarios)
    ends = (f" @ {one['steps']:,} steps" * (counts[one["name"]] > 1) for one in scenarios)
    return [
        one | {"name": one["name"] + end, "own_name": one["name"]}
        for one, end in zip(scenarios, ends, strict=True)
    ]


def _filtered(found: list[Described], names: Sequence[str], what: str, latest: object) -> list[Described]:
    kept: set[int] = set()
    for name in names:
        if not (matches := matching(found, name)):
            known = [text for one in found for text in (one["plugin"], one["name"])]
            more = " Earlier runs' are shown by --all." if latest else ""
            raise InputError(f"These results have no {what} {name!r:.80}. {suggest(name, known)}{more}")
        kept.update(matches)
    return [one for place, one in enumerate(found) if place in kept or not names]


def matching(found: Sequence[Described], name: str) -> list[int]:
    """The places of those that have this name or label, or this plug-in and these of its parameters."""
    exact = [place for place, one in enumerate(found) if name in (one["name"], one["spec"], one["plugin"])]
    if exact or "(" not in name:
        return exact or [place for place, one in enumerate(found) if one["plugin"].endswith(f".{name}")]
    spec = parse(name)
    sweep = [{key: _number(literal(value)) for key, value in one.items()} for one in settings(spec)]
    return [
        place
        for place, one in enumerate(found)
        if one["plugin"] == spec.what
        and any(
            all(_number(one["parameters"].get(key, "")) == v for key, v in want.items()) for want in sweep
        )
    ]


def name_of(given: object) -> str:
    """The name to look for, of text, a Spec, a class or an estimator."""
    if isinstance(given, Spec):
        return str(given.parameters.get("label", given))
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def only(learners: Sequence[Described], name: str) -> int:
    """The place of the one learner that a name stands for. A bare name is its defaults, if they are there."""
    names = [one["name"] for one in learners]
    if name in names:
        return names.index(name)
    found = matching(learners, name.removesuffix(PREVIOUS))
    found = [place for place in found if names[place].endswith(PREVIOUS) == name.endswith(PREVIOUS)]
    if not found:
        raise InputError(f"These results have no learner {name!r:.80}. {suggest(name, names)}")
    if len(found) > 1:
        some = f"{names[found[0]]!r} and {names[found[1]]!r}"
        raise InputError(f"{name} matches {len(found)} learners, such as {some}. Name one in full.")
    return found[0]


def _number(text: str) -> str:
    return text.removesuffix(".0")
