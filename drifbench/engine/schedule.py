"""Hands out jobs, and takes in what became of them. It knows nothing of Ray."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from drifbench.engine import repeats
from drifbench.engine.backlog import BUILT_IN, Backlog
from drifbench.engine.estimates import TimeEstimates
from drifbench.engine.failures import Failures, Pair, Trial
from drifbench.engine.faults import Fault
from drifbench.engine.heartbeat import BETWEEN_TRIALS
from drifbench.engine.player import Job, JobResult
from drifbench.engine.refusals import Refusals
from drifbench.model.types import Bools, Ints
from drifbench.plan.plan import Plan
from drifbench.plan.rows import CURVES, FIGURES, LEARNER, SCENARIO, Ragged, Rows

SHORTEST_JOB = 0.02  # seconds
BUDGET_IN_JOBS = 3  # a worker hands back the rest of a job that takes so many times too long


def job_seconds(workers: int) -> float:
    """Long enough that the driver makes at most 100 calls a second, however many workers it feeds."""
    return max(0.25, workers / 100)


@dataclass
class Tally:
    """The totals shrink when trials turn out not to need playing."""

    trials: int = 0
    steps: int = 0
    done: int = 0  # trials that were played, and have a row
    done_steps: int = 0
    failed: int = 0  # of those
    copied: int = 0  # rows besides, for seeds that could only repeat a trial


class Schedule:
    """Plays the missing trials of a plan, by default all, and gives their rows to `keep`.

    Args:
        missing: for each scenario, by seed and player, whether the trial is wanted.
        tried: likewise, those of them that have failed in an earlier run.
        working: the pairs of scenario and learner that an earlier run has played without fault.
    """

    def __init__(
        self,
        plan: Plan,
        keep: Callable[[Rows], None],
        missing: list[Bools] | None = None,
        tried: list[Bools] | None = None,
        working: Iterable[tuple[int, int]] = (),
    ) -> None:
        self.plan, self.keep = plan, keep
        self.tally = Tally()
        self.failures = Failures(plan, working)
        self.repeats = repeats.Repeats(plan)
        self._refusals = Refusals(plan)
        self._backlog = Backlog(plan)
        self._steps = np.array([one.steps for one in plan.scenarios])
        self.estimates = TimeEstimates(self._steps, [group == BUILT_IN for group in self._backlog.groups])
        self._jobs_under_way: Counter[str] = Counter()  # by group
        self._job_numbers = count()
        missing = missing or [
            np.ones((len(seeds), len(players)), np.bool_)
            for seeds, players in zip(plan.seeds, plan.players, strict=True)
        ]
        self._queue(missing, tried)

    def _queue(self, missing: list[Bools], tried: list[Bools] | None) -> None:
        retries = []
        for scenario in np.argsort(-self._steps, kind="stable").tolist():  # short ones last, to end evenly
            counts = missing[scenario].sum(axis=0)
            if not counts.any():
                continue
            self.estimates.expect(scenario, np.array(self.plan.players[scenario]), counts)
            self.tally.trials += int(counts.sum())
            self.tally.steps += int(counts.sum()) * int(self._steps[scenario])
            wanted = self.repeats.hold_back(scenario, missing[scenario])
            if tried and tried[scenario].any():
                retries.append((scenario, wanted & tried[scenario]))
                wanted = wanted & ~tried[scenario]
            self._backlog.add(scenario, wanted)
        # Last, so that a pair that was given up gets further on each run.
        for scenario, wanted in retries:
            self._backlog.add(scenario, wanted)

    @property
    def not_applicable(self) -> dict[Pair, str]:
        return self._refusals.not_applicable

    @property
    def waiting(self) -> bool:
        return bool(self._backlog.waiting_groups())

    @property
    def finished(self) -> bool:
        return not self.waiting and not self._jobs_under_way.total()

    @property
    def playable(self) -> int:
        """The trials that could be under way at once."""
        return self.tally.trials - self.tally.done - self.repeats.held

    def group_of(self, job: Job) -> str:
        return self._backlog.groups[int(job.trials[0, LEARNER])]

    def take(self, workers: int, warm_group: str | None = None) -> Job | None:
        """The next job for one of so many workers, if any waits. A group that it is warm for comes first."""
        share = self.estimates.seconds_left() / (2 * workers)  # so that the workers end together
        seconds = min(job_seconds(workers), max(share, SHORTEST_JOB))
        while groups := self._backlog.waiting_groups():
            # On a tie the built-ins go first, so that their rows are saved even if a plug-in hangs.
            least_busy = min(groups, key=lambda group: (self._jobs_under_way[group], group != BUILT_IN))
            group = warm_group if warm_group is not None and warm_group in groups else least_busy
            trials = self._backlog.take(group, seconds, self.estimates, self._still_wanted)
            if len(trials):
                self._jobs_under_way[group] += 1
                return Job(next(self._job_numbers), trials, BUDGET_IN_JOBS * job_seconds(workers))
        return None

    def complete(self, job: Job, batch: JobResult) -> None:
        """Takes in the rows of the job's first trials, or of all."""
        rows = batch.rows
        self.plan.versions.note(batch.reads)
        self._jobs_under_way[self.group_of(job)] -= 1
        self._backlog.put_back(job.trials[len(rows.trials) :])
        self.estimates.observe(rows.trials, batch.seconds)

        ok = np.ones(len(rows.trials), np.bool_)
        ok[list(batch.faults)] = False
        for pair in _pairs_of(rows.trials[ok]):
            self.failures.note_success(pair)
        refused = np.zeros_like(ok)
        for place, fault in batch.faults.items():
            trial = Trial(*rows.trials[place].tolist())
            if fault.status == "not applicable":
                refused[place] = True
                self._refusals.note(trial, fault.message, built_in=self.group_of(job) == BUILT_IN)
            else:
                self._note_failure(trial, fault)
        self._drop(rows.trials[refused])
        self._keep(rows.only(~refused) if refused.any() else rows)
        self._release_repeats(rows)
        self._overrule_refusals()

    def lose(self, job: Job, place: int, fault: Fault) -> None:
        """The job's process is gone: in the trial at `place`, or for BETWEEN_TRIALS in none that is known."""
        self._jobs_under_way[self.group_of(job)] -= 1
        was_playing = place != BETWEEN_TRIALS
        if not was_playing and len(job.trials) > 1:  # if a trial is to blame, halving will find it
            for half in reversed(np.array_split(job.trials, 2)):
                self._backlog.put_back_apart(half)
            return
        place = place if was_playing else 0
        suspect = Trial(*job.trials[place].tolist())
        self._backlog.put_back(np.delete(job.trials, place, axis=0))
        if self.failures.retry_after_loss(suspect, fault, was_playing):
            self._backlog.put_back_apart(np.array([suspect]))
        else:
            self._release_repeats(self._fail([(suspect, fault)]))
            self._overrule_refusals()

    def _still_wanted(self, trials: Ints) -> Ints:
        """Drops the trials of pairs that are not applicable or given up."""
        if not (self.not_applicable or self.failures.causes):
            return trials
        for pair in _pairs_of(trials):
            if pair in self.not_applicable or self.failures.is_given_up(pair):
                unwanted = (trials[:, SCENARIO] == pair.scenario) & (trials[:, LEARNER] == pair.learner)
                dropped = np.concatenate((trials[unwanted], self.repeats.release(pair)))
                self._drop(dropped)
                if pair not in self.not_applicable:
                    self.failures.given_up[pair.learner] += len(dropped)
                trials = trials[~unwanted]
        return trials

    def _release_repeats(self, rows: Rows) -> None:
        if not self.repeats.held:
            return
        for place, (scenario, learner, _) in enumerate(rows.trials.tolist()):
            held = self.repeats.release(Pair(scenario, learner))
            if len(held) and repeats.is_deterministic(rows, place):
                self._drop(held)
                self.tally.copied += len(held)
                self.keep(repeats.copies(rows, place, held))
            else:
                self._backlog.put_back(held)

    def _overrule_refusals(self) -> None:
        for pair in filter(self.failures.has_played, self._refusals.undecided_pairs()):
            overruled = self._refusals.overrule(pair)
            self._reinstate(np.array([trial for trial, _ in overruled]))
            self._fail(overruled)

    def _note_failure(self, trial: Trial, fault: Fault) -> None:
        self.tally.failed += 1
        self.failures.note_failure(trial, fault)

    def _fail(self, failed: list[tuple[Trial, Fault]]) -> Rows:
        """Makes and keeps the rows of failures that no worker has made one for."""
        for trial, fault in failed:
            self._note_failure(trial, fault)
        no_curve = Ragged.of([np.empty(0, np.float32)] * len(failed))
        rows = Rows(
            np.array([trial for trial, _ in failed]),
            [fault.status for _, fault in failed],
            [fault.message for _, fault in failed],
            np.full((len(failed), len(FIGURES)), np.nan),
            dict.fromkeys(CURVES, no_curve),
        )
        self._keep(rows)
        return rows

    def _keep(self, rows: Rows) -> None:
        self.estimates.strike_off(rows.trials)
        self.tally.done += len(rows.trials)
        self.tally.done_steps += self._steps_of(rows.trials)
        self.keep(rows)

    def _drop(self, trials: Ints) -> None:
        self.estimates.strike_off(trials)
        self.tally.trials -= len(trials)
        self.tally.steps -= self._steps_of(trials)

    def _reinstate(self, trials: Ints) -> None:
        """Undoes `_drop`, for trials of one pair."""
        self.estimates.expect(trials[0, SCENARIO], trials[:1, LEARNER], np.array([len(trials)]))
        self.tally.trials += len(trials)
        self.tally.steps += self._steps_of(trials)

    def _steps_of(self, trials: Ints) -> int:
        return int(self._steps[trials[:, SCENARIO]].sum())


def _pairs_of(trials: Ints) -> list[Pair]:
    distinct = set(zip(trials[:, SCENARIO].tolist(), trials[:, LEARNER].tolist(), strict=True))
    return [Pair(*pair) for pair in distinct]
