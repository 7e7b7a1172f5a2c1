"""Plays a schedule on Ray actors, and replaces those that die."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from drifbench import __version__
from drifbench.engine import faults
from drifbench.engine.actor import Actor
from drifbench.engine.backlog import BUILT_IN, code_of
from drifbench.engine.heartbeat import BETWEEN_TRIALS, Reading
from drifbench.engine.host import RayHost, RayLost
from drifbench.engine.player import Job, JobResult
from drifbench.engine.player_process import NO_ENTRIES, Lost, ProcessSettings, RunEntries, ShippedScenario
from drifbench.engine.schedule import Schedule
from drifbench.engine.status import Status, status
from drifbench.errors import InputError, RunError
from drifbench.plan import fingerprint
from drifbench.plan.data import DataFile
from drifbench.plan.shipping import ship

LONGEST_IDLE = 30.0  # seconds, after which a cluster gets a worker's CPU back
MOST_FAILED_STARTS = 5  # in a row, beyond one for each worker
PIECE_BYTES = 8 << 20  # of a data file in one call
POLL = 0.2  # seconds


@dataclass(eq=False)
class Worker:
    """The driver's view of an actor, which has at most one call in flight."""

    actor: Any
    identified: bool = False
    node: str = ""  # known once it is ready to play
    group: str | None = None  # of its last job
    job: Job | None = None
    reading: Reading | None = None  # the latest of that job
    idle_since: float = 0.0
    entries: RunEntries = NO_ENTRIES  # that it has been sent


class Dispatcher:
    """One run. It takes its workers from `idle`, and puts back those that are still good."""

    def __init__(
        self,
        schedule: Schedule,
        run: int,
        timeout: float | None,
        most_workers: int | None,
        idle: list[Worker],
    ) -> None:
        plan = schedule.plan
        self.schedule, self.timeout, self.most_workers, self.idle = schedule, timeout, most_workers, idle
        self.entries = RunEntries(
            run,
            {
                number: ShippedScenario(ship(one.entry), one.steps)
                for number, one in enumerate(plan.scenarios)
            },
            {number: ship(entry) for number, entry in enumerate(plan.learners)},
        )
        self.workers: list[Worker] = []
        self.calls: dict[Any, Worker] = {}
        self.files_on_nodes: set[tuple[str, DataFile]] = set()
        self.failed_starts = 0

    def run(self, host: RayHost) -> None:
        self.host = host
        self.settings = self._shared_settings()
        head_is_lost = False
        try:
            while not self.schedule.finished:
                self._grow(host.capacity(self.most_workers, self.schedule))
                self._give_out_jobs()
                self._take_answers()
        except RayLost:
            head_is_lost = True
            raise
        except ConnectionError:  # which is how a client of ray:// learns of it
            head_is_lost = True
            raise RayLost("The cluster's head is lost. Start it again, or name another.") from None
        finally:
            if not head_is_lost:
                self._tidy_up()

    def status(self) -> Status:
        workers = list(self.workers)
        readings = [(job, reading) for one in workers if (job := one.job) and (reading := one.reading)]
        return status(self.schedule, sum(bool(one.node) for one in workers), readings)

    def _shared_settings(self) -> ProcessSettings:
        """Those of the built-in learners' process, in which a user's adversaries run too."""
        folder, plan = Path.cwd(), self.schedule.plan
        scenarios = [one.entry for one in plan.scenarios]
        importers = {plugin.importer for entry in (*plan.learners, *scenarios) for plugin in entry.plugins}
        named = {word for importer in importers if importer for word in importer.bundle.words}
        return ProcessSettings(
            code=" ".join(sorted(set(map(code_of, scenarios)) - {BUILT_IN})),
            folder=str(folder),
            import_paths=tuple(path for path in sys.path if path and Path(path) != folder),
            variables=tuple(self.host.variables(named).items()),
            keeps_node_variables=not self.host.shares_files,
            timeout=self.timeout,
        )

    def _grow(self, capacity: int) -> None:
        while self.schedule.waiting and len(self.workers) < min(capacity, self.schedule.playable):
            if self.idle:
                worker = self.idle.pop()
                worker.idle_since = monotonic()
            else:
                self.host.require_head()
                worker = Worker(ray.remote(max_restarts=0, **self.host.actor_options())(Actor).remote())
                self.calls[worker.actor.identify.remote()] = worker
            self.workers.append(worker)

    def _give_out_jobs(self) -> None:
        ready = [worker for worker in self.workers if worker.node]
        # The first worker to be ready must leave some work to the next.
        sharing = max(len(ready), min(len(self.workers), 2))
        for worker in ready:
            if worker.job:
                continue
            if job := self.schedule.take(sharing, worker.group):
                self._send(worker, job)
            elif not self.host.shares_files and monotonic() - worker.idle_since > LONGEST_IDLE:
                self._retire(worker)

    def _send(self, worker: Worker, job: Job) -> None:
        worker.job, worker.group, worker.reading = job, self.schedule.group_of(job), None
        new_entries = self.entries.needed_for(job, had=worker.entries)
        worker.entries = worker.entries.updated(new_entries)
        if not self.host.shares_files:
            with suppress(RayError):  # if the worker is gone, the job's own call will say so
                self._copy_files(worker, new_entries)
        settings = self.settings._replace(code=f"{worker.group} against {self.settings.code}")
        self.calls[worker.actor.play.remote(job, settings, new_entries, _patience(job))] = worker

    def _copy_files(self, worker: Worker, new_entries: RunEntries) -> None:
        plan = self.schedule.plan
        entries = [plan.learners[number] for number in new_entries.learners]
        entries += [plan.scenarios[number].entry for number in new_entries.scenarios]
        for file in (file for entry in entries for file in entry.files):
            if (worker.node, file) not in self.files_on_nodes and self._await(
                worker.actor.lacks.remote(file)
            ):
                with file.here().open("rb") as opened:
                    while piece := opened.read(PIECE_BYTES):
                        self._await(worker.actor.receive.remote(file, piece, opened.tell() - len(piece)))
                    self._await(worker.actor.receive.remote(file, b"", opened.tell()))
            self.files_on_nodes.add((worker.node, file))

    def _await(self, call: Any) -> Any:
        while not ray.wait([call], timeout=POLL)[0]:
            self.host.require_head()
        return ray.get(call)

    def _take_answers(self) -> None:
        if not self.calls or not ray.wait(list(self.calls), timeout=POLL)[0]:
            return
        answered, _ = ray.wait(list(self.calls), num_returns=len(self.calls), timeout=0)
        for call in answered:
            worker = self.calls.pop(call)
            try:
                answer = ray.get(call)
            except RayError as error:
                self._on_error(worker, error)
            else:
                self._on_answer(worker, answer)

    def _on_answer(self, worker: Worker, answer: Any) -> None:
        if worker.job:
            self._on_outcome(worker, worker.job, answer)
        elif worker.identified:
            worker.node, worker.idle_since = answer, monotonic()
            self.failed_starts = 0
        else:
            self._refuse_other_installation(*answer)
            worker.identified = True
            self.calls[worker.actor.begin.remote()] = worker

    def _on_outcome(self, worker: Worker, job: Job, outcome: JobResult | Reading | Lost) -> None:
        if isinstance(outcome, Reading):
            worker.reading = outcome
            self.calls[worker.actor.wait.remote(_patience(job))] = worker
            return
        worker.job, worker.idle_since = None, monotonic()
        if isinstance(outcome, Lost):
            self.schedule.lose(job, outcome.place, outcome.fault)
        else:
            self.schedule.complete(job, outcome)

    def _refuse_other_installation(self, version: str, code: str) -> None:
        if (version, code) == (__version__, fingerprint.installation()):
            return
        if self.host.shares_files:
            raise RunError("drifbench itself changed on disk during the run. Run the command again.")
        raise InputError(
            f"A worker's drifbench is {version} (code {code}), but this is {__version__} "
            f"(code {fingerprint.installation()}). "
            "Install the same drifbench, and the same NumPy, on every node."
        )

    def _on_error(self, worker: Worker, error: RayError) -> None:
        job = worker.job
        self._retire(worker)
        if job is None:
            self._on_failed_start(error)
        elif isinstance(error, RayTaskError):  # a trial's own exception would be in its row
            raise RunError(str(error.cause) if isinstance(error.cause, RunError) else str(error))
        else:
            self.schedule.lose(job, BETWEEN_TRIALS, faults.of_death(""))

    def _on_failed_start(self, error: RayError) -> None:
        lines = str(error).strip().splitlines()
        if isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False):
            raise InputError(
                f"A worker cannot load drifbench ({lines[-1]}). Install {__version__} on every node."
            )
        self.failed_starts += 1
        if self.failed_starts <= MOST_FAILED_STARTS + len(self.workers):
            return
        if isinstance(error, OutOfMemoryError):
            raise RunError(
                "Ray kills the workers as they start, because their machine is nearly out of memory. "
                "Free some, or use fewer --workers, and run the same command to go on."
            )
        raise RunError(f"Workers keep dying as they start. Ray says: {' '.join(lines):.600}")

    def _retire(self, worker: Worker) -> None:
        self.host.require_head()
        ray.kill(worker.actor)
        self.workers.remove(worker)
        worker.job = None

    def _tidy_up(self) -> None:
        with suppress(RayLost, ConnectionError):  # there is then nothing left to tidy
            self._put_back_workers()
            self.host.release()

    def _put_back_workers(self) -> None:
        for worker in list(self.workers):
            if not worker.node:
                self._retire(worker)
                continue
            if worker.job:
                worker.actor.abandon.remote()
                worker.job = None
            self.idle.append(worker)


def _patience(job: Job) -> float:
    """Seconds before an actor reports on a job that it has not finished."""
    return job.budget
