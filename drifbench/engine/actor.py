"""The Ray actors: a player with what it needs on another machine, and the reader of a node's boards."""

import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from drifbench import __version__
from drifbench.engine.board import Board
from drifbench.engine.heartbeat import Reading, read
from drifbench.engine.player import Batch, Contestant, Job, Player
from drifbench.plan import fingerprint
from drifbench.plan.data import DataFile
from drifbench.plan.entry import unship


class Actor:
    def identify(self) -> tuple[str, str]:
        """Its drifbench. This call stays as it is in every version, so that a mismatch can be explained."""
        return __version__, fingerprint.installation()

    def begin(
        self, timeout: float | None, folder: str, paths: list[str], boards: str | None
    ) -> tuple[str, str]:
        """Returns its node, and the path of its board there."""
        import ray

        with suppress(OSError):  # another machine need not have the driver's folder
            os.chdir(folder)
        sys.path += [path for path in paths if path not in sys.path]
        for stream in (1, 2):  # a learner that prints at each step would fill the disk with Ray's logs
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        handle, self.board = tempfile.mkstemp(prefix="drifbench-", dir=boards)
        os.close(handle)
        self.scenarios: dict[int, tuple[bytes, int]] = {}
        self.learners: dict[int, bytes] = {}
        scenario = cache(lambda s: Contestant(unship(self.scenarios[s][0]), self.scenarios[s][1]))
        learner = cache(lambda number: Contestant(unship(self.learners[number])))
        self.player = Player(Board(Path(self.board), timeout), scenario, learner)
        return ray.get_runtime_context().get_node_id(), self.board

    def lacks(self, file: DataFile) -> bool:
        return file.find() is None

    def receive(self, file: DataFile, piece: bytes, offset: int) -> None:
        file.receive(piece, offset)

    def run(self, job: Job, scenarios: dict[int, tuple[bytes, int]], learners: dict[int, bytes]) -> Batch:
        """Plays a job, given those of its entries that are new here."""
        self.scenarios |= scenarios
        self.learners |= learners
        return self.player.run(job)

    def end(self) -> None:
        Path(self.board).unlink()


class Lookout:
    def read(self, path: str, remove: bool) -> Reading:
        return read(path, remove)
