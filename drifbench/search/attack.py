"""`attack`: the scenario on which a learner does worst."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from drifbench.analysis.statistics import Estimate
from drifbench.engine.options import RunOptions
from drifbench.errors import InputError, counted
from drifbench.model.source import DEFAULT_STEPS
from drifbench.model.types import Floats
from drifbench.plan import suite as suites
from drifbench.plan.entry import Entry
from drifbench.plan.plan import DEFAULT_SEEDS
from drifbench.plan.scenario import Scenario
from drifbench.plan.spec import Spec, as_spec, parse, settings
from drifbench.render.text import roughly
from drifbench.results import Place
from drifbench.search import confirmation, session
from drifbench.search.candidates import as_typed, shortest_trial, trials_for
from drifbench.search.evaluator import Evaluator, Pairing
from drifbench.search.family import explanation, family_of
from drifbench.search.optimiser import LEAST_UNITS, Search, race
from drifbench.search.progress import SearchProgress

UNITS_AN_AXIS = 100  # the default effort, in shortest trials
STANDARD_SHARE = 0.15  # of the effort, spent besides on finding the worst of the standard suite
STANDARD_UNIT = 20_000  # steps
STANDARD_FINALISTS = 2
COLUMNS = ["spec", "error", "ratio", "low", "high", "seeds", "steps", "role", "flag", "description"]


def attack(
    learner: object,
    adversary: object = "composite",
    *,
    effort: float | str | None = None,
    seeds: int | range | str | None = None,
    steps: float | str | None = None,
    out: Place = "results",
    workers: int | None = None,
    inline: bool = False,
    address: str | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Searches for the scenario on which a learner has its highest ratio, or else its highest error.

    The first row is the finding, played afresh on `seeds`. The second is the learner's worst scenario of the
    suite "standard", if it plays that. The options not listed here are those of `run`.

    Args:
        learner: a spec, a class or a configured estimator.
        adversary: a spec whose ranges and lists are searched, with any ranges that the adversary offers.
        effort: about how many steps the search may play, before the confirmation.
        seeds: those of the confirmation, by default 20. The search never plays them.
        out: the results folder. What is played goes into its folder `search`, and never into a leaderboard.
        dry_run: play nothing, and return a frame of what would be searched.
    """
    options, folder = RunOptions(workers, inline, address, timeout), session.results_folder(out)
    fresh = DEFAULT_SEEDS if seeds is None else suites.seed_range(seeds)
    length = None if steps is None else suites.step_count(steps)
    evaluator = Evaluator(folder, options, SearchProgress(progress))
    evaluator.keep_clear_of([fresh])
    victim = evaluator.build.learner(as_spec(learner), labelled=True)
    family = family_of(as_spec(adversary), length, evaluator.build)
    unit = shortest_trial(family.example)
    budget = UNITS_AN_AXIS * len(family.space.axes) * unit if effort is None else session.effort_steps(effort)
    session.refuse_small_effort(budget, LEAST_UNITS * unit)

    contest = Attacks(evaluator, victim, length, unit, rated=family.example.facts.rate is not None)
    opening = (
        f"Searching {counted(len(family.space.axes), 'parameter')} of {family.example.entry.plugin.name} "
        f"against {victim.name}, with an effort of {roughly(budget)} steps."
    )
    evaluator.progress.say(opening)
    if dry_run:
        return pd.DataFrame(family.space.described())
    confirming = len(fresh) * (family.example.steps + STANDARD_FINALISTS * (length or DEFAULT_STEPS))
    with session.searching(evaluator, int((1 + STANDARD_SHARE) * budget) + confirming):
        found = Search(family.space, contest, family.starts, family.plain).best(budget / unit)
        # A candidate may yet fail on a seed of the confirmation, and then the next best stands in.
        finding = next(filter(None, (contest.confirm([setting], fresh) for setting in found)), None)
        if finding is None:
            evaluator.give_up()
        rows = [finding | {"role": "found"}]
        if standard := _worst_of_standard(evaluator, victim, length, fresh, STANDARD_SHARE * budget):
            rows.append(standard | {"role": "standard"})
    return pd.DataFrame(rows, columns=COLUMNS)


@dataclass
class Attacks:
    """The contest between scenarios. More units first lengthen the trial, and then add seeds."""

    evaluator: Evaluator
    learner: Entry
    steps: int | None  # of every whole scenario, if the user says
    unit: int  # steps
    rated: bool  # whether scenarios are compared by their ratios, or else by their errors
    must_apply: bool = True  # whether to report a scenario to which the learner is not applicable

    def losses(self, settings: Sequence[Spec], units: int) -> Floats:
        steps, pairings = units * self.unit, {}
        seeds = self.evaluator.fresh_seeds()
        for place, setting in enumerate(settings):
            try:
                pairings[place] = Pairing(self.learner, *trials_for(self._scenario(setting), steps, seeds))
            except InputError as error:
                self.evaluator.note_failure(repr(setting), str(error), played=False)
        errors = self._play([settings[place] for place in pairings], list(pairings.values()))
        rates = [one.scenario.facts.rate if self.rated else 1 for one in pairings.values()]
        losses = np.full((len(settings), 1), np.nan)
        losses[list(pairings), 0] = -errors.mean / np.array(rates, float)
        return losses

    def scores(self, losses: Floats) -> Floats:
        return np.where(np.isnan(losses[:, 0]), np.inf, losses[:, 0])

    def _scenario(self, setting: Spec) -> Scenario:
        whole = self.evaluator.build.scenario(setting, self.steps)
        if self.rated and whole.facts.rate is None:
            raise InputError("It has no drift, and so no ratio to compare with the others'.")
        return whole

    def _play(self, settings: Sequence[Spec], pairings: Sequence[Pairing]) -> Estimate:
        outcome = self.evaluator.play(pairings)
        for setting, pairing, fault, reason in zip(
            settings, pairings, outcome.faults, outcome.not_applicable, strict=True
        ):
            name = repr(as_typed(setting, pairing.scenario.entry))
            if fault:
                self.evaluator.note_failure(name, fault, played=True)
            elif reason and self.must_apply:
                self.evaluator.note_refusal(name, self.learner.name, pairing.scenario, reason)
        return outcome.errors

    def confirm(self, settings: Sequence[Spec], seeds: range) -> dict[str, Any] | None:
        """The table's row for the worst of these scenarios, unless a trial fails."""
        scenarios = [self.evaluator.build.scenario(setting, self.steps) for setting in settings]
        errors = self._play(settings, [Pairing(self.learner, one, seeds) for one in scenarios])
        if np.isnan(errors.mean).any():
            return None
        figures = (confirmation.worst_ratio if self.rated else confirmation.mean_error)(errors, scenarios)
        worst = [one.name for one in scenarios].index(figures.scenario)
        scenario = scenarios[worst]
        return figures._asdict() | {
            "spec": repr(as_typed(settings[worst], scenario.entry)),
            "flag": "short" if scenario.facts.short else "",
            "description": explanation(scenario),
        }


def _worst_of_standard(
    evaluator: Evaluator, learner: Entry, steps: int | None, seeds: range, effort: float
) -> dict[str, Any] | None:
    """A race picks out the hardest scenarios, since playing the whole suite would outlast the search."""
    sweeps = [parse(text) for group in suites.read("standard").groups for text in group.adversaries]
    scenarios = [Spec(sweep.what, **setting) for sweep in sweeps for setting in settings(sweep)]
    unit = min(steps or STANDARD_UNIT, STANDARD_UNIT)
    contest = Attacks(evaluator, learner, steps, unit, rated=True, must_apply=False)
    hardest = race(contest, scenarios, effort / unit, keep=STANDARD_FINALISTS)[:STANDARD_FINALISTS]
    return contest.confirm([scenarios[place] for place in hardest], seeds) if hardest else None
