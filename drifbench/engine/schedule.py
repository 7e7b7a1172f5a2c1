"""Decides what runs next, in batches of what size, and when to give up. It knows nothing of Ray."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import numpy as np

from drifbench.engine.faults import Fault
from drifbench.engine.player import Batch, Job
from drifbench.model.types import Bools, Ints
from drifbench.plan.plan import Plan
from drifbench.plan.rows import CURVES, FIGURES, LEARNER, SCENARIO, SEED, Ragged, Rows

SET_UP = 3000  # what a trial costs before its first step, in steps
MOST_TRIALS = 20_000  # in a job
STRIKES, FATAL = 20, 4  # a pair that never works is given up after 20 exceptions, or 5 crashes or timeouts
WARY, HOPELESS = 5, 40  # after so many of those, a learner that never works gets one try a scenario, or none
MOST_LOSSES = 10  # of one trial, with a worker that could not say what it was doing


def job_seconds(workers: int) -> float:
    """Long enough that the driver makes at most 100 calls a second, however many workers it feeds."""
    return max(0.25, workers / 100)


@dataclass
class Cause:
    """Trials that failed in the same way."""

    culprit: str
    fault: Fault
    example: tuple[int, int, int]
    trials: int = 0
    scenarios: set[int] = field(default_factory=set)


class Schedule:
    """`missing[s][i, j]` says whether scenario s still needs its i-th seed from its j-th player.

    `failed` marks those of them that have been tried before.
    """

    def __init__(
        self,
        plan: Plan,
        missing: list[Bools],
        failed: list[Bools],
        works: set[tuple[int, int]],
        keep: Callable[[Rows], None],
    ):
        self.plan, self.keep = plan, keep
        self.works = works  # pairs of scenario and learner with a trial that is ok
        self.good = {learner for _, learner in works}
        self.steps = np.array([one.steps for one in plan.scenarios])
        self.homes = ["".join(plugin.home for plugin in entry.plugins) for entry in plan.learners]
        # Seconds a step, as last measured. A bad first guess is harmless: a worker hands back the rest.
        self.pace = np.array([2e-6 if home else 2e-7 for home in self.homes])
        self.measured = np.zeros((2, len(plan.learners)))  # all the seconds so far, and their steps
        self.left = np.zeros(len(plan.learners))  # steps, set-up included
        self.queues: dict[str, deque[Ints | Callable[[], Ints]]] = {"": deque()}
        self.trials = self.all_steps = self.done = self.done_steps = self.failed = 0
        # Earlier failures go last, so that a pair that was given up gets further on each run.
        self._queue([wanted & ~again for wanted, again in zip(missing, failed, strict=True)])
        self._queue(failed)
        self.out: Counter[str] = Counter()  # jobs under way, by home
        self.numbers = count()
        self.causes: dict[tuple[str, str], Cause] = {}
        self.not_applicable: dict[tuple[int, int], str] = {}
        self.closed: set[tuple[int, int]] = set()
        self.given_up: Counter[int] = Counter()  # trials, by learner
        self.strikes: Counter[tuple[int, int]] = Counter()
        self.fatal: Counter[int] = Counter()
        self.deaths: Counter[tuple[int, ...]] = Counter()

    def _queue(self, missing: list[Bools]) -> None:
        for s in np.argsort(-self.steps, kind="stable").tolist():  # the short ones last, to end evenly
            if not missing[s].any():
                continue
            players, counts = np.array(self.plan.players[s]), missing[s].sum(axis=0)
            self.left[players] += counts * float(self.steps[s] + SET_UP)
            self.trials += int(counts.sum())
            self.all_steps += int(counts.sum()) * int(self.steps[s])
            homes = [self.homes[learner] for learner in self.plan.players[s]]
            for home in dict.fromkeys(home for home, left in zip(homes, counts, strict=True) if left):
                columns, seeds = [one == home for one in homes], self.plan.seeds[s]
                size = max(MOST_TRIALS // sum(columns), 1)
                self.queues.setdefault(home, deque()).extend(
                    partial(_spell, s, players, columns, missing[s][first : first + size], seeds[first])
                    for first in range(0, len(seeds), size)
                )

    @property
    def waiting(self) -> bool:
        return any(self.queues.values())

    @property
    def finished(self) -> bool:
        return not self.waiting and not self.out.total()

    def seconds_left(self) -> float:
        """For one worker, at each learner's mean pace so far."""
        seconds, steps = self.measured
        return float(self.left @ np.divide(seconds, steps, out=self.pace.copy(), where=steps > 0))

    def home_for(self, tainted: str) -> str | None:
        """What a worker should take up. One that has run a plug-in may run only that plug-in's home."""
        if tainted or self.queues[""]:
            return tainted if self.queues[tainted] else None
        return min(
            (home for home, queue in self.queues.items() if queue), key=self.out.__getitem__, default=None
        )

    def take(self, home: str, workers: int) -> Job | None:
        budget = min(job_seconds(workers), max(self.seconds_left() / (2 * workers), 0.02))
        queue, pieces, room, seconds = self.queues[home], [], MOST_TRIALS, budget
        while queue and seconds > 0 and room > 0:
            piece = queue.popleft()
            piece = self._open_only(piece() if callable(piece) else piece)
            if len(piece) == 0:
                continue
            cost = np.cumsum(self.pace[piece[:room, LEARNER]]) * (self.steps[piece[0, SCENARIO]] + SET_UP)
            size = min(int(cost.searchsorted(seconds)) + 1, len(cost))
            # End with a whole stream if that costs little more, since the next job would make it again.
            whole = size + int((piece[size : size + len(self.pace), SEED] == piece[size - 1, SEED]).sum())
            if whole <= len(cost) and cost[whole - 1] < seconds + budget:
                size = whole
            if size < len(piece):
                queue.appendleft(piece[size:])
            pieces.append(piece[:size])
            room, seconds = room - size, seconds - cost[size - 1]
        if not pieces:
            return None
        self.out[home] += 1
        return Job(next(self.numbers), np.concatenate(pieces), 3 * job_seconds(workers))

    def _open_only(self, piece: Ints) -> Ints:
        """Without the trials of pairs that are not applicable or given up."""
        if len(piece) == 0 or not (self.closed or self.fatal):
            return piece
        s = int(piece[0, SCENARIO])
        for learner in self.plan.players[s]:
            hopeless = self.fatal[learner] >= HOPELESS and learner not in self.good
            if (s, learner) in self.closed or hopeless:
                dropped = piece[:, LEARNER] == learner
                self._drop(piece[dropped], learner if (s, learner) not in self.not_applicable else None)
                piece = piece[~dropped]
        return piece

    def _drop(self, trials: Ints, given_up: int | None) -> None:
        self.trials -= len(trials)
        self.all_steps -= self._settle(trials)
        if given_up is not None and len(trials):
            self.given_up[given_up] += len(trials)

    def _settle(self, trials: Ints) -> int:
        steps = self.steps[trials[:, SCENARIO]]
        self.left -= np.bincount(trials[:, LEARNER], steps + SET_UP, len(self.left))
        return int(steps.sum())

    def _put_back(self, trials: Ints) -> None:
        if len(trials):
            pieces = np.split(trials, np.flatnonzero(np.diff(trials[:, SCENARIO])) + 1)
            self.queues[self.homes[trials[0, LEARNER]]].extendleft(reversed(pieces))

    def complete(self, job: Job, batch: Batch) -> None:
        trials, ok = batch.rows.trials, np.ones(len(batch.seconds), np.bool_)
        ok[list(batch.faults)] = False
        self.out[self.homes[job.trials[0, LEARNER]]] -= 1
        self._put_back(job.trials[len(trials) :])

        learners, size = trials[:, LEARNER], len(self.pace)
        work = np.bincount(learners, self.steps[trials[:, SCENARIO]] + SET_UP, size)
        seconds = np.bincount(learners, batch.seconds, size)
        np.divide(seconds, work, out=self.pace, where=work > 0)
        self.measured += seconds, work
        pairs = {divmod(pair, size) for pair in set((trials[ok, SCENARIO] * size + learners[ok]).tolist())}
        self.works |= pairs
        self.good |= {learner for _, learner in pairs}

        stored = np.ones(len(trials), np.bool_)
        for place, fault in batch.faults.items():
            stored[place] = fault.status != "not applicable"
            self._note(trials[place], fault)
        self._drop(trials[~stored], None)
        self._keep(batch.rows if stored.all() else batch.rows.only(stored))

    def lose(self, job: Job, place: int, fault: Fault) -> None:
        """Its worker is gone, in the trial at `place`, or for -1 in none that is known."""
        self.out[self.homes[job.trials[0, LEARNER]]] -= 1
        suspect = job.trials[max(place, 0)]
        key = (*suspect.tolist(), place < 0)
        self.deaths[key] += 1
        # A death may come from outside, so the trial is tried again, unless its learner is known to crash.
        known = fault.status == "timeout" or (self.fatal[key[LEARNER]] and key[LEARNER] not in self.good)
        self._put_back(np.delete(job.trials, max(place, 0), axis=0))
        if self.deaths[key] < (MOST_LOSSES if place < 0 else 1 if known else 2):
            self._put_back(suspect[None])
            return
        self._note(suspect, fault)
        nothing, figures = Ragged.of([np.empty(0, np.float32)]), np.full((1, len(FIGURES)), np.nan)
        self._keep(
            Rows(suspect[None], [fault.status], [fault.message], figures, dict.fromkeys(CURVES, nothing))
        )

    def _keep(self, rows: Rows) -> None:
        self.done += len(rows.trials)
        self.done_steps += self._settle(rows.trials)
        self.keep(rows)

    def _note(self, trial: Ints, fault: Fault) -> None:
        s, learner, seed = trial.tolist()
        if fault.status == "not applicable":
            self.not_applicable[s, learner] = fault.message
            self.closed.add((s, learner))
            return
        culprit = self.plan.scenarios[s].entry if fault.by_adversary else self.plan.learners[learner]
        name = culprit.label or culprit.plugin.name
        cause = self.causes.setdefault((name, fault.cause), Cause(name, fault, (s, learner, seed)))
        cause.trials += 1
        cause.scenarios.add(s)
        self.failed += 1
        self.strikes[s, learner] += FATAL if fault.fatal else 1
        if fault.fatal:
            self.fatal[learner] += 1
        wary = fault.fatal and self.fatal[learner] > WARY and learner not in self.good
        if (self.strikes[s, learner] >= STRIKES or wary) and (s, learner) not in self.works:
            self.closed.add((s, learner))


def _spell(scenario: int, players: Ints, columns: list[bool], missing: Bools, first_seed: int) -> Ints:
    seeds, places = missing[:, columns].nonzero()
    return np.column_stack((np.full(len(seeds), scenario), players[columns][places], seeds + first_seed))
