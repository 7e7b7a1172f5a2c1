"""The Ray actor. It plays nothing itself, but watches over the processes that do."""

import atexit
import gc

import ray
from numba.core.registry import cpu_target

from drifbench import __version__
from drifbench.engine.heartbeat import Reading
from drifbench.engine.player import Job, JobResult
from drifbench.engine.player_process import NO_ENTRIES, Lost, PlayerProcess, ProcessSettings, RunEntries
from drifbench.plan import fingerprint
from drifbench.plan.data import DataFile

MOST_PROCESSES = 3  # kept warm, of which one plays; each may hold a large library


def warm_up() -> None:
    """Has numba load its tables here, once, rather than in each process that is forked from here."""
    cpu_target.target_context.refresh()
    gc.freeze()  # or each of those would scan, and so copy, all that has been imported


class Actor:
    """No call takes long: while a job is under way, the answer is a `Reading`, and the driver asks again."""

    def __init__(self) -> None:
        self.processes: dict[ProcessSettings, PlayerProcess] = {}  # the least recently used first
        self.playing: PlayerProcess | None = None
        self.entries = NO_ENTRIES
        atexit.register(self._kill_processes)  # or `multiprocessing` would wait for them, for ever

    def identify(self) -> tuple[str, str]:
        """Its drifbench. This call stays as it is in every version, so that a mismatch can be explained."""
        return __version__, fingerprint.installation()

    def begin(self) -> str:
        """Returns its node."""
        warm_up()
        return str(ray.get_runtime_context().get_node_id())

    def lacks(self, file: DataFile) -> bool:
        return file.find() is None

    def receive(self, file: DataFile, piece: bytes, offset: int) -> None:
        file.receive(piece, offset)

    def play(
        self, job: Job, settings: ProcessSettings, new_entries: RunEntries, patience: float
    ) -> JobResult | Reading | Lost:
        """Starts a job, given those of its entries that this actor has not had in this run."""
        self.entries = self.entries.updated(new_entries)
        self.playing = self._process_for(settings)
        self.playing.start_job(job, self.entries)
        return self.wait(patience)

    def wait(self, patience: float) -> JobResult | Reading | Lost:
        assert self.playing
        outcome = self.playing.wait(patience)
        if not isinstance(outcome, Reading):
            self.playing = None
        return outcome

    def abandon(self) -> None:
        """Stops the job of a run that has ended early."""
        if self.playing:
            self.playing.kill()
            self.playing = None

    def _process_for(self, settings: ProcessSettings) -> PlayerProcess:
        for key, process in list(self.processes.items()):
            if not process.is_alive():
                self.processes.pop(key).kill()
        if settings in self.processes:
            self.processes[settings] = self.processes.pop(settings)  # moves it to the end
        else:
            if len(self.processes) == MOST_PROCESSES:
                self.processes.pop(next(iter(self.processes))).kill()
            self.processes[settings] = PlayerProcess(settings)
        return self.processes[settings]

    def _kill_processes(self) -> None:
        for process in self.processes.values():
            process.kill()
