"""The process in which an actor's trials are played.

Each plug-in gets one of its own, so that nothing it does to Python's global state reaches another's trials.
On Linux it is forked from the actor, which has never run a plug-in: a clean, warm process then costs
milliseconds, where a new Ray worker costs a second. The same goes for replacing one that crashed or hangs.
"""

import ctypes
import faulthandler
import multiprocessing
import os
import signal
import stat
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from time import monotonic
from typing import NamedTuple

from drifbench.engine import faults
from drifbench.engine.faults import Fault
from drifbench.engine.heartbeat import BETWEEN_TRIALS, Heartbeat, Posted, Reading
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.engine.player import Job, JobResult, Player
from drifbench.errors import RunError
from drifbench.plan.rows import LEARNER, SCENARIO
from drifbench.plan.shipping import unship

GRACE = 1.0  # seconds for a trial to answer the alarm, before its process is killed
POLL = 0.1  # seconds between looks at a process that is playing
_PR_SET_PDEATHSIG = 1  # of Linux's prctl

# The system libraries of macOS do not survive a fork.
_PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class ProcessSettings(NamedTuple):
    """Jobs share a process only if all of these are equal."""

    code: str  # identifies the plug-ins that may run in it
    folder: str
    import_paths: tuple[str, ...]
    variables: tuple[tuple[str, str], ...]
    keeps_node_variables: bool  # beside those
    timeout: float | None


class ShippedScenario(NamedTuple):
    entry: bytes
    steps: int


class RunEntries(NamedTuple):
    """Some of a run's scenarios and learners, ready to be sent, by their numbers in its plan."""

    run: int
    scenarios: dict[int, ShippedScenario]
    learners: dict[int, bytes]

    def updated(self, new: "RunEntries") -> "RunEntries":
        """With the new ones added, in place; or just those, if they are of another run."""
        if new.run != self.run:
            return new
        self.scenarios.update(new.scenarios)
        self.learners.update(new.learners)
        return self

    def needed_for(self, job: Job, had: "RunEntries") -> "RunEntries":
        """Those that the job needs, and that are not among the ones that its receiver has had."""
        scenarios = set(job.trials[:, SCENARIO].tolist())
        learners = set(job.trials[:, LEARNER].tolist())
        if had.run == self.run:
            scenarios -= had.scenarios.keys()
            learners -= had.learners.keys()
        return RunEntries(
            self.run,
            {number: self.scenarios[number] for number in scenarios},
            {number: self.learners[number] for number in learners},
        )


NO_ENTRIES = RunEntries(run=-1, scenarios={}, learners={})  # of no run, so it is never updated in place


class Lost(NamedTuple):
    """The process is gone, and with it the job's rows."""

    place: int  # of the trial that it was playing, or BETWEEN_TRIALS
    fault: Fault


class PlayerProcess:
    """The actor's end."""

    def __init__(self, settings: ProcessSettings) -> None:
        self._timeout = settings.timeout
        self._entries = NO_ENTRIES
        self._job = -1
        self._killed = False
        self._posted = _PROCESSES.RawValue(Posted)
        self._posted.place = BETWEEN_TRIALS
        self._connection, their_connection = _PROCESSES.Pipe()
        self._crash_report, their_crash_report = _PROCESSES.Pipe(duplex=False)
        arguments = (settings, self._posted, their_connection, their_crash_report)
        self._process = _PROCESSES.Process(target=_serve, args=arguments)  # type: ignore[attr-defined]
        self._process.start()
        their_connection.close()
        their_crash_report.close()

    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def start_job(self, job: Job, entries: RunEntries) -> None:
        new_entries = entries.needed_for(job, had=self._entries)
        self._job, self._entries = job.number, self._entries.updated(new_entries)
        with suppress(OSError):  # if it has died, `wait` will say so
            self._connection.send((job, new_entries))

    def wait(self, patience: float) -> JobResult | Reading | Lost:
        """The job's outcome, or a reading if it is still under way after so many seconds."""
        deadline = monotonic() + patience
        while not self._connection.poll(POLL):
            reading: Reading = self._posted.reading()
            if not self.is_alive():  # a child of the plug-in's may be holding the connection open
                return self._died()
            if self._timeout and reading.is_in(self._job) and reading.overdue > GRACE:
                self.kill()
                return Lost(reading.place, faults.of_timeout(self._timeout, None))
            if monotonic() > deadline:
                return reading
        try:
            answer: JobResult | RunError = self._connection.recv()
        except (EOFError, OSError):
            return self._died()
        if isinstance(answer, RunError):
            raise answer
        return answer

    def kill(self) -> None:
        """Ends it, with any processes that a plug-in has left in its group."""
        if self._killed:  # by now its number may be another's
            return
        self._killed = True
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()

    def _died(self) -> Lost:
        self.kill()
        report = os.read(self._crash_report.fileno(), 1 << 16) if self._crash_report.poll() else b""
        reading = self._posted.reading()
        place = reading.place if reading.is_in(self._job) else BETWEEN_TRIALS
        return Lost(place, faults.of_death(report.decode(errors="replace")))


def _serve(
    settings: ProcessSettings, posted: Posted, connection: Connection, crash_report: Connection
) -> None:
    _part_from_the_actor(keep=connection)
    _adopt(settings)
    os.set_blocking(crash_report.fileno(), False)  # nobody reads it before this process is dead
    faulthandler.enable(crash_report.fileno(), all_threads=False)
    heartbeat, entries = Heartbeat(posted, settings.timeout), NO_ENTRIES
    while True:
        job, new_entries = connection.recv()
        if new_entries.run != entries.run:
            player = _player_of(new_entries, heartbeat)
        entries = entries.updated(new_entries)
        try:
            connection.send(player.run(job))
        except RunError as error:
            connection.send(RunError(str(error)))


def _player_of(entries: RunEntries, heartbeat: Heartbeat) -> Player:
    def scenario(number: int) -> LoadedScenario:
        shipped = entries.scenarios[number]
        return LoadedScenario(unship(shipped.entry), shipped.steps)

    def learner(number: int) -> LoadedLearner:
        return LoadedLearner(unship(entries.learners[number]))

    return Player(heartbeat, scenario, learner)


def _part_from_the_actor(keep: Connection) -> None:
    os.setpgid(0, 0)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # even a hang ends with the actor
    faulthandler.disable()
    for number in (
        signal.SIGTERM,
        signal.SIGSEGV,
        signal.SIGABRT,
        signal.SIGBUS,
        signal.SIGFPE,
        signal.SIGILL,
    ):
        signal.signal(number, signal.SIG_DFL)  # Ray's handlers would act in the actor's name
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
        with suppress(OSError):
            # Ray learns that an actor has died from its sockets closing, so they must not stay open here.
            if descriptor != keep.fileno() and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.dup2(null, descriptor, inheritable=False)
    for output in (1, 2):  # a learner that prints at each step would fill the disk with Ray's logs
        os.dup2(null, output)
    multiprocessing.set_start_method(None, force=True)  # a plug-in may choose its own


def _adopt(settings: ProcessSettings) -> None:
    with suppress(OSError):  # another machine need not have the driver's folder
        os.chdir(settings.folder)
    sys.path += [path for path in settings.import_paths if path not in sys.path]
    if not settings.keeps_node_variables:
        os.environ.clear()
    os.environ.update(settings.variables)
