"""Plays a search's candidates as ordinary runs, each in a folder of its own that no reader looks at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from drifbench.analysis.statistics import Estimate, estimate
from drifbench.engine.options import RunOptions
from drifbench.errors import InputError, RunError, counted
from drifbench.plan.entry import Entry
from drifbench.plan.plan import Plan
from drifbench.plan.scenario import Scenario
from drifbench.running import play
from drifbench.search.candidates import Builder
from drifbench.search.progress import SearchProgress
from drifbench.store.reader import ResultStore

FOLDER = "search"  # within the results folder
# Each round has a block of seeds. It skips the first, since a plug-in plays round-numbered seeds twice.
FIRST_SEED, SEEDS_A_ROUND = 10**9, 10**7
MOST_FAILURES = 5  # causes that are shown


class Pairing(NamedTuple):
    """A learner on a scenario. Within one run, a scenario has the same seeds for every learner."""

    learner: Entry
    scenario: Scenario
    seeds: range


@dataclass
class Failure:
    """Candidates that failed in the same way, with the message of the first."""

    message: str
    played: bool  # False if they were refused, or the learner was not applicable
    candidates: list[str] = field(default_factory=list)


class Outcome(NamedTuple):
    """For each pairing: its error over the seeds, which is NaN unless every trial was ok, and why not."""

    errors: Estimate
    faults: list[str]
    not_applicable: list[str]


class Evaluator:
    """For one search: it hands out seeds, plays rounds, and gathers the candidates that fail."""

    def __init__(self, out: Path, options: RunOptions, progress: SearchProgress) -> None:
        self.folder, self.options, self.progress = out / FOLDER, options, progress
        self.build = Builder()
        self.next_seed = FIRST_SEED
        self.failures: dict[str, Failure] = {}

    def keep_clear_of(self, reserved: Sequence[range]) -> None:
        """No candidate will play these seeds, which are those of the confirmation."""
        self.next_seed = max(self.next_seed, *(seeds.stop for seeds in reserved))

    def fresh_seeds(self) -> range:
        """More than a round can use, of which nothing has played any."""
        self.next_seed += SEEDS_A_ROUND
        return range(self.next_seed - SEEDS_A_ROUND + 1, self.next_seed)

    def note_failure(self, candidate: str, message: str, played: bool) -> None:
        last_line = message.strip().rpartition("\n")[2]
        kind = re.sub(r"\(.*\)|[-+.\de]*\d", "", last_line)  # each candidate has its own spec and numbers
        failure = self.failures.setdefault(kind, Failure(message, played))
        if candidate not in failure.candidates:
            failure.candidates.append(candidate)

    def note_refusal(self, candidate: str, learner: str, scenario: Scenario, reason: str) -> None:
        cause = f"{learner} cannot play {scenario.entry.plugin.name}: {reason.rstrip('.')}."
        self.note_failure(candidate, f"{cause} Name another adversary with -a.", played=False)

    def give_up(self) -> NoReturn:
        """Ends a search in which nothing could be played."""
        failure = max(self.failures.values(), key=lambda one: (one.played, len(one.candidates)))
        if not failure.played:
            raise InputError(failure.message)
        raise RunError(f"Every candidate failed, first {failure.candidates[0]}:\n{failure.message}")

    def report_failures(self) -> None:
        failures = sorted(self.failures.values(), key=lambda one: -len(one.candidates))
        for failure in failures[:MOST_FAILURES]:
            self.progress.failed(failure.candidates, failure.message)
        if others := sum(len(failure.candidates) for failure in failures[MOST_FAILURES:]):
            self.progress.say(f"… and {counted(others, 'more candidate')}, for other causes.")

    def play(self, pairings: Sequence[Pairing]) -> Outcome:
        if not pairings:
            return Outcome(Estimate(*np.empty((3, 0))), [], [])
        names = [
            (one.learner.seed_name, one.scenario.spec, one.scenario.steps, one.seeds) for one in pairings
        ]
        folder = self.folder / sha256(repr(names).encode()).hexdigest()[:16]
        return self.play_into(folder, pairings, command="a round of a search")

    def play_into(self, folder: Path, pairings: Sequence[Pairing], command: str) -> Outcome:
        plan, cells = _plan_of(pairings)
        with self.progress.round(_steps_of(plan)) as display:
            trials = play(plan, folder, self.options, display, command).trials
        return _outcome(plan, trials, cells, folder)


def _plan_of(pairings: Sequence[Pairing]) -> tuple[Plan, list[int]]:
    """The plan, in which equal settings are one, and each pairing's cell in a scenario × learner table."""
    plan, places = Plan(), []
    learners: dict[str, int] = {}
    scenarios: dict[str, int] = {}
    for learner, scenario, seeds in pairings:
        player = learners.setdefault(learner.fingerprint, len(learners))
        if player == len(plan.learners):
            plan.learners.append(learner)
        number = scenarios.setdefault(scenario.fingerprint, len(scenarios))
        if number == len(plan.scenarios):
            plan.scenarios.append(scenario)
            plan.players.append([])
            plan.seeds.append(seeds)
        if player not in plan.players[number]:
            plan.players[number].append(player)
        places.append((number, player))
    for players in plan.players:
        players.sort()
    return plan, [number * len(learners) + player for number, player in places]


def _steps_of(plan: Plan) -> int:
    scenarios = zip(plan.scenarios, plan.players, plan.seeds, strict=True)
    return sum(scenario.steps * len(players) * len(seeds) for scenario, players, seeds in scenarios)


def _outcome(plan: Plan, trials: pd.DataFrame, cells: list[int], folder: Path) -> Outcome:
    # Fingerprints are final only after the run, since they cover what the trials read.
    scenarios = {one.fingerprint: place for place, one in enumerate(plan.scenarios)}
    learners = {one.fingerprint: place for place, one in enumerate(plan.learners)}
    scenario = trials["scenario_fingerprint"].map(scenarios)
    trials = trials.assign(cell=scenario * len(learners) + trials["learner_fingerprint"].map(learners))
    trials = trials.dropna(subset="cell").astype({"cell": np.int64})
    is_copy = (trials["deterministic"] == 1) & trials["cell"].duplicated()  # and so no evidence
    trials = trials[~is_copy]
    errors = estimate(trials["error"].to_numpy(), trials["cell"].to_numpy(), len(scenarios) * len(learners))

    failed = trials[trials["status"] != "ok"]
    faults = dict(zip(failed["cell"], failed["message"], strict=True))
    errors.mean[list(faults)] = np.nan
    refusals = {}
    if not errors.seeds[cells].all():
        *_, latest = ResultStore([folder]).runs.values()
        refusals = {one.scenario * len(learners) + one.learner: one.reason for one in latest.not_applicable}
    return Outcome(
        Estimate(*(part[cells] for part in errors)),
        [faults.get(cell, "") for cell in cells],
        [refusals.get(cell, "") for cell in cells],
    )
