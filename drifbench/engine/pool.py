"""Plays a schedule on Ray actors, and replaces those that die or hang."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from drifbench import __version__
from drifbench.engine import faults, heartbeat
from drifbench.engine.actor import Actor, Lookout
from drifbench.engine.heartbeat import Reading
from drifbench.engine.player import Job
from drifbench.engine.schedule import Schedule
from drifbench.engine.status import Status, status
from drifbench.errors import InputError, RunError
from drifbench.plan import fingerprint
from drifbench.plan.data import DataFile
from drifbench.plan.rows import LEARNER, SCENARIO

GRACE = 1.0  # seconds for a trial to answer the alarm, before its worker is killed
MOST_IDLE = 30.0  # seconds, after which a cluster gets the CPU back
MOST_FALSE_STARTS = 5
PIECE = 8 << 20  # bytes of a data file in one call


@dataclass(eq=False)
class _Slot:
    actor: Any
    node: str = ""  # known once it is ready
    board: str = ""
    home: str = ""  # of the plug-in that it has run
    job: Job | None = None
    call: Any = None
    since: float = 0.0  # when it was last given a job, finished one or was looked at
    notice: Reading | None = None
    scenarios: set[int] = field(default_factory=set)
    learners: set[int] = field(default_factory=set)


class Pool:
    """One call is in flight for each actor. `boards` is the folder for them if all run on this machine."""

    def __init__(self, schedule: Schedule, shipped: dict[Any, bytes], timeout: float | None) -> None:
        self.schedule, self.shipped, self.timeout = schedule, shipped, timeout
        self.slots: list[_Slot] = []
        self.calls: dict[Any, tuple[Callable[[Any], None], Callable[[RayError], None]]] = {}
        self.sent: set[tuple[str, DataFile]] = set()
        self.lookouts: dict[str, Any] = {}  # by node
        self.false_starts = 0

    def run(self, workers: int | None, boards: str | None) -> None:
        self.boards, self.actors = boards, ray.remote(num_cpus=1, max_restarts=0)(Actor)
        counted = -math.inf
        try:
            while not self.schedule.finished:
                if monotonic() - counted > 1:
                    # One actor more than fits is what makes an autoscaler grow, or a new node get work.
                    fit = int(ray.cluster_resources().get("CPU", 0)) + (boards is None)
                    size, counted = min(workers or fit, fit), monotonic()
                self._assign()
                self._grow(size)
                self._watch()
                self._wait()
        finally:
            self._close()

    def status(self) -> Status:
        slots = list(self.slots)
        posted = [(job, notice) for slot in slots if (job := slot.job) and (notice := slot.notice)]
        return status(self.schedule, sum(bool(slot.node) for slot in slots), posted)

    def _wait(self) -> None:
        if self.calls and ray.wait(list(self.calls), timeout=0.2)[0]:
            for call in ray.wait(list(self.calls), num_returns=len(self.calls), timeout=0)[0]:
                if handlers := self.calls.pop(call, None):
                    try:
                        answer = ray.get(call)
                    except RayError as error:
                        handlers[1](error)
                    else:
                        handlers[0](answer)

    def _grow(self, size: int) -> None:
        unfinished = self.schedule.trials - self.schedule.done
        while self.schedule.waiting and len(self.slots) < min(size, unfinished):
            self.slots.append(slot := _Slot(self.actors.remote()))
            self._ask(slot, slot.actor.identify.remote(), self._identified, self._stillborn)

    def _ask(
        self, slot: _Slot, call: Any, answered: Callable[..., None], failed: Callable[..., None]
    ) -> None:
        slot.call, self.calls[call] = call, (partial(answered, slot), partial(failed, slot))

    def _identified(self, slot: _Slot, theirs: tuple[str, str]) -> None:
        if tuple(theirs) != (ours := (__version__, fingerprint.installation())):
            if self.boards:
                raise RunError("drifbench itself changed on disk during the run. Run the command again.")
            raise InputError(
                "A worker's drifbench is {} (code {}), but this is {} (code {}). ".format(*theirs, *ours)
                + "Install the same drifbench, and the same NumPy, on every node."
            )
        paths = [path for path in sys.path if path and Path(path) != Path.cwd()]
        call = slot.actor.begin.remote(self.timeout, str(Path.cwd()), paths, self.boards)
        self._ask(slot, call, self._ready, self._stillborn)

    def _ready(self, slot: _Slot, place: tuple[str, str]) -> None:
        (slot.node, slot.board), slot.since, self.false_starts = place, monotonic(), 0

    def _stillborn(self, slot: _Slot, error: RayError) -> None:
        last = str(error).strip().splitlines()[-1]
        if isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False):
            raise InputError(f"A worker cannot load drifbench ({last}). Install {__version__} on every node.")
        self._retire(slot)
        self.false_starts += 1
        if self.false_starts > MOST_FALSE_STARTS + len(self.slots):
            raise RunError(f"Workers keep dying as they start: {last}")

    def _assign(self) -> None:
        schedule, ready = self.schedule, [slot for slot in self.slots if slot.node]
        for slot in ready:
            while not slot.job and (home := schedule.home_for(slot.home)) is not None:
                if job := schedule.take(home, max(len(ready), min(len(self.slots), 2))):
                    slot.job, slot.home, slot.notice, slot.since = job, home, None, monotonic()
                    self._send(slot, job)
        for slot in ready:
            # A worker that has run a plug-in runs nothing else, whatever that did to its globals.
            if not slot.job and (
                schedule.waiting or (not self.boards and monotonic() - slot.since > MOST_IDLE)
            ):
                self._retire(slot)

    def _send(self, slot: _Slot, job: Job) -> None:
        plan = self.schedule.plan
        scenarios = {s: plan.scenarios[s] for s in set(job.trials[:, SCENARIO].tolist()) - slot.scenarios}
        learners = {n: plan.learners[n] for n in set(job.trials[:, LEARNER].tolist()) - slot.learners}
        slot.scenarios |= scenarios.keys()
        slot.learners |= learners.keys()
        with suppress(RayError):  # if the worker is gone, the job's own call will say so
            for entry in (*learners.values(), *(one.entry for one in scenarios.values())):
                for file in entry.files:
                    self._copy(slot, file)
        call = slot.actor.run.remote(
            job,
            {s: (self.shipped[one.entry], one.steps) for s, one in scenarios.items()},
            {number: self.shipped[entry] for number, entry in learners.items()},
        )
        self._ask(slot, call, self._played, self._died)

    def _copy(self, slot: _Slot, file: DataFile) -> None:
        if not self.boards and (slot.node, file) not in self.sent and ray.get(slot.actor.lacks.remote(file)):
            with file.here().open("rb") as opened:
                offset, piece = 0, b"?"
                while piece:
                    piece = opened.read(PIECE)
                    ray.get(slot.actor.receive.remote(file, piece, offset))
                    offset += len(piece)
        self.sent.add((slot.node, file))

    def _played(self, slot: _Slot, batch: Any) -> None:
        assert slot.job
        job, slot.job, slot.since = slot.job, None, monotonic()
        self.schedule.complete(job, batch)

    def _died(self, slot: _Slot, error: RayError) -> None:
        if isinstance(error, RayTaskError):  # a trial's own exception would be in its row
            raise RunError(str(error.cause) if isinstance(error.cause, RunError) else str(error))
        job = slot.job
        assert job

        def blame(notice: Reading | None) -> None:
            place = notice.place if notice and notice.job == job.number else -1
            self.schedule.lose(job, place, faults.of_death(notice.crash_stack if notice else ""))

        self._retire(slot, blame)

    def _retire(self, slot: _Slot, then: Callable[[Reading | None], None] = lambda _: None) -> None:
        ray.kill(slot.actor)
        self.calls.pop(slot.call, None)
        self.slots.remove(slot)
        slot.job = None
        if slot.board:
            self._read(slot, True, then)

    def _read(self, slot: _Slot, remove: bool, then: Callable[[Reading | None], None]) -> None:
        """Fetches a worker's board, without that worker's help. None means that its node is lost."""
        if self.boards:
            then(heartbeat.read(slot.board, remove))
        else:
            if slot.node not in self.lookouts:
                there = NodeAffinitySchedulingStrategy(slot.node, soft=False)
                lookout = ray.remote(Lookout).options(num_cpus=0, scheduling_strategy=there)
                self.lookouts[slot.node] = lookout.remote()

            def lost(error: RayError) -> None:
                self.lookouts.pop(slot.node, None)
                then(None)

            self.calls[self.lookouts[slot.node].read.remote(slot.board, remove)] = then, lost

    def _watch(self) -> None:
        now = monotonic()
        for slot in list(self.slots):
            if slot.job and now - slot.since > (0.5 if self.boards else slot.job.budget + 1):
                slot.since = math.inf  # one look at a time
                self._read(slot, False, partial(self._seen, slot, slot.job))

    def _seen(self, slot: _Slot, job: Job, notice: Reading | None) -> None:
        if slot.job is not job:
            return
        slot.since = monotonic()
        if notice and notice.job == job.number and notice.place >= 0:
            slot.notice = notice
            if self.timeout and notice.overdue > GRACE:
                self._retire(slot)
                self.schedule.lose(job, notice.place, faults.of_timeout(self.timeout, None))

    def _close(self) -> None:
        if not self.boards:  # tidy up on a Ray that will outlive us
            ends = [slot.actor.end.remote() for slot in self.slots if slot.board and not slot.job]
            if ends:
                ray.wait(ends, num_returns=len(ends), timeout=2)
        for actor in (*(slot.actor for slot in self.slots), *self.lookouts.values()):
            ray.kill(actor)
