"""`tune`: the setting at which a learner does best on a suite."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from drifbench.analysis.statistics import Estimate
from drifbench.engine.options import RunOptions
from drifbench.errors import InputError, counted
from drifbench.model.types import Floats
from drifbench.plan import plan as planning
from drifbench.plan import suite as suites
from drifbench.plan.entry import Entry
from drifbench.plan.plan import Plan
from drifbench.plan.scenario import Scenario
from drifbench.plan.spec import Spec, as_spec
from drifbench.render.text import roughly
from drifbench.results import Place
from drifbench.running import command_line, listed
from drifbench.search import confirmation, session
from drifbench.search.candidates import Builder, as_typed, shortened, shortest_trial, trials_for, typical
from drifbench.search.evaluator import Evaluator, Outcome, Pairing
from drifbench.search.optimiser import LEAST_UNITS, Search
from drifbench.search.progress import SearchProgress
from drifbench.search.space import Space

PLAYS_AN_AXIS = 60  # the default effort, in plays of every scenario on one seed
TIE_BREAK = 0.01  # the weight of the mean ratio: a parameter may have no effect on the worst scenario
COLUMNS = ["spec", "error", "ratio", "low", "high", "seeds", "scenario", "role", "flag"]


def tune(
    learner: object,
    suite: Place = "standard",
    *,
    adversaries: object = (),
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
    """Searches the ranges and lists in a learner's spec for the setting that a suite would rank first.

    That has the lowest worst ratio, or where no scenario has a rate the lowest mean rank. The first row is
    the winner and the second the default setting. Both are played afresh on the suite's seeds, as an ordinary
    run into `out`. The options not listed here are those of `run`.

    Args:
        learner: a spec, such as "windowed-erm(window=5..5000)".
        effort: about how many steps the search may play, before the confirmation.
        seeds: those of the confirmation, by default the suite's. The search never plays them.
        dry_run: play nothing, and return a frame of what would be searched.
    """
    options, folder = RunOptions(workers, inline, address, timeout), session.results_folder(out)
    chosen = None if seeds is None else suites.seed_range(seeds)
    length = None if steps is None else suites.step_count(steps)
    spec, adversaries = as_spec(learner), listed(adversaries)
    space = Space(spec)
    evaluator = Evaluator(folder, options, SearchProgress(progress))
    example = typical(space, lambda setting: as_typed(setting, evaluator.build.learner(setting)))
    if not space.axes:
        raise InputError(
            f"{spec!r:.200} has nothing to search. Give a parameter a range or a list, as in "
            "'windowed-erm(window=5..5000)'."
        )
    plan = planning.make(suites.read(os.fspath(suite)), [example], True, adversaries, chosen, length)
    evaluator.keep_clear_of(plan.seeds)
    contest = Tunings(evaluator, [_seen_in_search(one) for one in _ranked(plan.scenarios)])
    default_effort = PLAYS_AN_AXIS * len(space.axes) * sum(one.steps for one in contest.scenarios)
    budget = default_effort if effort is None else session.effort_steps(effort)
    session.refuse_small_effort(budget, LEAST_UNITS * contest.unit)

    opening = (
        f"Searching {counted(len(space.axes), 'parameter')} of {plan.learners[0].plugin.name} for the lowest "
        f"{contest.aim} on {counted(len(contest.scenarios), 'scenario')}, "
        f"with an effort of {roughly(budget)} steps."
    )
    evaluator.progress.describe_sources(plan)
    evaluator.progress.say(opening)
    if dry_run:
        return pd.DataFrame(space.described())
    confirming = 2 * sum(one.steps * len(own) for one, own in zip(plan.scenarios, plan.seeds, strict=True))
    with session.searching(evaluator, budget + confirming):
        default = space.point(plan.learners[0].defaults)
        starts = [] if np.isnan(default).any() else [default]
        found = Search(space, contest, starts).best(budget / contest.unit)
        if not found:
            evaluator.give_up()
        rivals = _rivals(found[0], space.unsearched(), evaluator.build)
        command = command_line(suite, [rival.spec for rival in rivals], True, adversaries, chosen, length)
        rows = _confirm(evaluator, plan, rivals, folder, command)
    return pd.DataFrame(rows, columns=COLUMNS)


def _ranked(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Those by which the overall table ranks: all that have a rate and are long enough, if there are any."""
    rated = [one for one in scenarios if one.facts.rate is not None]
    return [one for one in rated if not one.facts.short] or rated or list(scenarios)


def _seen_in_search(whole: Scenario) -> Scenario:
    """Data that is the same on every seed has no fresh seeds, so its second half is kept from the search."""
    return whole if whole.facts.seeded else shortened(whole, max(whole.steps // 2, 1))


class Tunings:
    """The contest between settings, which all meet the same streams in a round."""

    def __init__(self, evaluator: Evaluator, scenarios: list[Scenario]) -> None:
        self.evaluator, self.scenarios = evaluator, scenarios
        self.rated = scenarios[0].facts.rate is not None
        self.aim = "worst ratio" if self.rated else "mean rank" if len(scenarios) > 1 else "error"
        self.shortest = [shortest_trial(one) for one in scenarios]
        self.unit = sum(self.shortest)  # steps

    def losses(self, settings: Sequence[Spec], units: int) -> Floats:
        learners = {}
        for place, setting in enumerate(settings):
            try:
                learners[place] = self.evaluator.build.learner(setting)
            except InputError as error:
                self.evaluator.note_failure(repr(setting), str(error), played=False)
        seeds, streams = self.evaluator.fresh_seeds(), []
        for whole, shortest in zip(self.scenarios, self.shortest, strict=True):
            streams.append(trials_for(whole, units * shortest, seeds))
        outcome = self.evaluator.play(
            [Pairing(one, *stream) for one in learners.values() for stream in streams]
        )

        self._note_failures([repr(settings[place]) for place in learners], outcome)
        losses = np.full((len(settings), len(streams)), np.nan)
        losses[list(learners)] = outcome.errors.mean.reshape(-1, len(streams))
        losses /= [one.facts.rate or 1 for one in self.scenarios]
        return losses

    def _note_failures(self, names: list[str], outcome: Outcome) -> None:
        """Not being applicable is a failure where another setting plays, or if it holds everywhere."""
        refused = np.array(list(map(bool, outcome.not_applicable)), np.bool_).reshape(
            len(names), len(self.scenarios)
        )
        expected = [refused.all() or not column.all() for column in refused.T]
        for cell, (name, (place, scenario)) in enumerate(product(names, enumerate(self.scenarios))):
            if fault := outcome.faults[cell]:
                self.evaluator.note_failure(name, fault, played=True)
            elif (reason := outcome.not_applicable[cell]) and expected[place]:
                self.evaluator.note_refusal(name, name, scenario, reason)

    def scores(self, losses: Floats) -> Floats:
        """As on a leaderboard, a setting must play every scenario that another plays."""
        losses = losses[:, ~np.isnan(losses).all(axis=0)]
        scores = np.full(len(losses), np.inf)
        complete = ~np.isnan(losses).any(axis=1)
        if losses.size and self.rated:
            scores[complete] = losses[complete].max(axis=1) + TIE_BREAK * losses[complete].mean(axis=1)
        elif losses.size:
            ranks = rankdata(losses[complete], axis=0).sum(axis=1)
            # Sums of ranks differ by halves, so the mean error only breaks ties.
            scores[complete] = ranks + losses[complete].mean(axis=1) / 4
        return scores


@dataclass
class Rival:
    """A row of the table."""

    role: str
    spec: Spec
    entry: Entry


def _rivals(winner: Spec, default: Spec, build: Builder) -> list[Rival]:
    entry = build.learner(winner, labelled=True)
    rivals = [Rival("tuned", as_typed(winner, entry), entry)]
    if entry.label:
        del default.parameters["label"]
    try:
        entry = build.learner(default)
    except InputError:  # a parameter that was searched has no default
        return rivals
    if entry.fingerprint != rivals[0].entry.fingerprint:
        rivals.append(Rival("default", as_typed(default, entry), entry))
    return rivals


def _confirm(
    evaluator: Evaluator, plan: Plan, rivals: list[Rival], out: Path, command: str
) -> list[dict[str, Any]]:
    """Plays the suite as an ordinary run, and gives a row for each rival."""
    streams = list(zip(plan.scenarios, plan.seeds, strict=True))
    pairings = [Pairing(rival.entry, *stream) for rival in rivals for stream in streams]
    outcome = evaluator.play_into(out, pairings, command)
    ranked = _ranked(plan.scenarios)
    # Both are judged on what the winner can play.
    places = [at for at, one in enumerate(plan.scenarios) if one in ranked and not outcome.not_applicable[at]]
    scenarios = [plan.scenarios[place] for place in places]
    if left_out := len(ranked) - len(scenarios):
        evaluator.progress.say(f"It is not applicable to {counted(left_out, 'scenario')}, left out here.")
    summary = confirmation.mean_error if ranked[0].facts.rate is None else confirmation.worst_ratio
    rows = []
    for number, rival in enumerate(rivals):
        own = [number * len(streams) + place for place in places]
        row: dict[str, Any] = {"spec": repr(rival.spec), "role": rival.role, "seeds": 0, "scenario": ""}
        if fault := next(filter(None, outcome.faults[number * len(streams) :][: len(streams)]), ""):
            evaluator.note_failure(repr(rival.spec), fault, played=True)
            row["flag"] = "failed"
        elif any(outcome.not_applicable[place] for place in own):
            row["flag"] = "not applicable"
        else:
            row |= summary(Estimate(*(part[own] for part in outcome.errors)), scenarios)._asdict()
            row["flag"] = _caveat(scenarios)
        rows.append(row)
    return rows


def _caveat(scenarios: Sequence[Scenario]) -> str:
    if not all(one.facts.seeded for one in scenarios):
        return "half seen"
    return "short" if any(one.facts.short for one in scenarios) else ""
