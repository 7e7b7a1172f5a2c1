"""The schedule, driven by hand: no order of events may lose a trial or keep one twice."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drifbench.engine import faults
from drifbench.engine.player import JobResult
from drifbench.engine.schedule import Schedule, job_seconds
from drifbench.plan import plan, suite
from drifbench.plan.rows import CURVES, FIGURES, Ragged, Rows


class Plain:
    def __init__(self, task): ...
    def predict(self, x): ...
    def learn(self, x, y): ...


def planned(seeds, learners=("coin", "majority", Plain)):
    return plan.make(
        suite.read("smoke"), learners, True, ["random-drift(d=[1, 2])"], range(5, 5 + seeds), 100
    )


def scheduled(made, missing=None):
    kept = []
    tried = missing and [wanted & (np.arange(len(wanted))[:, None] == 3) for wanted in missing]
    return Schedule(made, lambda rows: kept.extend(map(tuple, rows.trials.tolist())), missing, tried), kept


def played(job, count=None, seconds=1e-4, fault=None):
    trials = job.trials[:count]
    none = Ragged.of([np.empty(0, np.float32)] * len(trials))
    texts = ["ok"] * len(trials)
    rows = Rows(trials, texts, texts, np.zeros((len(trials), len(FIGURES))), dict.fromkeys(CURVES, none))
    return JobResult(
        rows, dict.fromkeys(range(len(trials)), fault) if fault else {}, np.full(len(trials), seconds)
    )


SMALL = planned(12)


@settings(max_examples=60)
@given(st.randoms(use_true_random=False))
def test_each_missing_trial_is_kept_exactly_once(random):
    missing = [np.array([[random.random() < 0.7 for _ in range(3)] for _ in range(12)]) for _ in range(2)]
    schedule, kept = scheduled(SMALL, missing)
    out, losses = [], 0
    while not schedule.finished:
        if schedule.waiting and (not out or random.random() < 0.5):
            out += filter(None, [schedule.take(3)])
            assert all(set(job.trials[:, 1]) in ({0}, {1}, {0, 1}, {2}) for job in out)
            continue
        job = out.pop(random.randrange(len(out)))
        if losses < 2 and random.random() < 0.3:
            losses += 1
            schedule.lose(job, random.randrange(-1, len(job.trials)), faults.of_death(""))
        else:
            schedule.complete(
                job, played(job, random.randint(1, len(job.trials)), random.choice([1e-5, 0.1]))
            )
    wanted = [(s, learner, 5 + seed) for s in range(2) for seed, learner in np.argwhere(missing[s]).tolist()]
    assert Counter(kept) == Counter(wanted)
    assert (schedule.tally.done, schedule.estimates.seconds_left()) == (len(wanted), 0)


@pytest.mark.parametrize("workers", [2, 100, 1000])
def test_batches_grow_so_that_the_driver_makes_few_calls(workers):
    schedule, _ = scheduled(planned(3_000_000, ["coin"]))
    job = schedule.take(workers)
    schedule.complete(job, played(job, seconds=0.01))
    seconds = 0.01 * len(schedule.take(workers).trials)
    assert seconds == pytest.approx(job_seconds(workers), abs=0.02)
    assert workers / seconds <= 102


def test_a_worker_stays_with_the_plug_in_that_it_is_warm_for():
    schedule, _ = scheduled(planned(500))
    built_in, theirs = schedule.take(2), schedule.take(2)
    assert set(built_in.trials[:, 1]) == {0, 1} and set(theirs.trials[:, 1]) == {2}
    for _ in range(3):
        assert set(schedule.take(2, schedule.group_of(theirs)).trials[:, 1]) == {2}


def test_a_trial_that_takes_its_whole_node_down_is_found():
    schedule, kept = scheduled(SMALL)
    while job := schedule.take(1):
        if [1, 0, 9] in job.trials.tolist():
            schedule.lose(job, -1, faults.of_death(""))
        else:
            schedule.complete(job, played(job))
    (cause,) = schedule.failures.causes.values()
    assert (cause.example, cause.trials, len(set(kept))) == ((1, 0, 9), 1, 72)


def test_a_lost_node_is_not_the_trial_s_fault():
    schedule, kept = scheduled(SMALL)
    for _ in range(9):
        schedule.lose(schedule.take(1), -1, faults.of_death(""))
    assert (schedule.tally.failed, kept) == (0, [])


@pytest.mark.parametrize("ever_works", [False, True])
def test_only_a_pair_that_never_works_is_given_up(ever_works):
    schedule, kept = scheduled(planned(500, ["coin"]))
    fault, seen = faults.of_error(ZeroDivisionError(), False), set()
    while not schedule.finished:
        if job := schedule.take(1):
            first = job.trials[0, 0] not in seen
            seen.add(job.trials[0, 0])
            schedule.complete(job, played(job, 1, fault=None if first and ever_works else fault))
    assert (len(kept), schedule.failures.given_up.total()) == ((1000, 0) if ever_works else (40, 960))
    assert len(schedule.failures.causes) == 1
