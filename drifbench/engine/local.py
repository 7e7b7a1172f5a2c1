"""A private Ray on this machine: on loopback only, with a token, and with no call to the outside.

Starting one imports nothing heavy, so that it can come first.
"""

import os
import secrets
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import TYPE_CHECKING, Any

from drifbench.engine import environment
from drifbench.engine.host import RayLost
from drifbench.engine.local_head import kill_descendants
from drifbench.engine.signals import deferred
from drifbench.errors import InputError, RunError

if TYPE_CHECKING:
    from drifbench.engine.schedule import Schedule

OLDEST_RAY = (2, 55)  # 2.52 binds to every interface, whatever it is told
MOST_WORKERS_A_CPU = 16  # each holds some 200 MB
# A socket's path has 103 bytes on macOS. Ray takes up to 68 of them, and our own folder's name 13.
LONGEST_TEMPORARY_PATH = 22


def can_start() -> bool:
    """Whether the installed Ray is one that is known to stay private."""
    from importlib.metadata import version

    return tuple(map(int, version("ray").split(".")[:2])) >= OLDEST_RAY


def worker_count(workers: int | None, trials: int) -> int:
    from drifbench.engine import ray_internals

    cpus = ray_internals.usable_cpus()
    count = min(workers or cpus, trials)
    if count > MOST_WORKERS_A_CPU * cpus:
        raise InputError(f"{count} workers are too many for {cpus} CPUs. Leave --workers out.")
    return count


class LocalRay:
    """It begins to start at once, in the background, with `workers` ready or else one for each CPU."""

    shares_files = True

    def __init__(self, workers: int | None) -> None:
        if not can_start():
            oldest = ".".join(map(str, OLDEST_RAY))
            raise InputError(
                f"Before {oldest}, Ray cannot be started safely on this machine. Use --inline, or --address "
                f"with a cluster of your Ray's version, or upgrade: pip install 'ray>={oldest}' drifbench."
            )
        self._privacy = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds to loopback, on Linux too
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }
        self._connected = False
        self._closing = ExitStack()
        self._start_head(workers)

    def _start_head(self, workers: int | None) -> None:
        base = tempfile.gettempdir()
        if len(os.fsencode(base)) > LONGEST_TEMPORARY_PATH:
            base = "/tmp"
        self._folder = Path(tempfile.mkdtemp(prefix="drif", dir=base))
        self._closing.callback(shutil.rmtree, self._folder, ignore_errors=True)
        variables = os.environ | environment.FOR_WORKERS | self._privacy
        variables["RAY_preload_python_modules"] = "drifbench.engine.preload"
        variables["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
        variables.pop("RAY_ADDRESS", None)
        with (self._folder / "head.log").open("wb") as log:
            self._head = Popen(
                [sys.executable, "-m", "drifbench.engine.local_head", self._folder, str(workers or 0)],
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                cwd=self._folder,
                env=variables,
                process_group=0,  # Ctrl-C is for the driver alone, which saves its rows first
            )
        self._closing.callback(self._stop_head)

    def connect(self) -> None:
        if self._connected:
            return
        import ray

        from drifbench.engine import ray_internals

        assert self._head.stdout
        address = self._head.stdout.readline().decode().strip()
        if not address:
            cause = (self._folder / "head.log").read_text(errors="replace").strip()[-600:]
            raise RunError(f"Ray did not start on this machine; --inline does without it. It said:\n{cause}")
        with deferred():
            self._closing.callback(ray_internals.reread_settings)
            self._closing.enter_context(environment.variables_set(self._privacy))
            self._closing.enter_context(ray_internals.on_loopback())
            self._closing.enter_context(ray_internals.quiet())
            self._closing.callback(ray.shutdown)
            ray_internals.connect(address, self._folder)
            self._connected = True

    def require_head(self) -> None:
        if self._head.poll() is not None:
            raise RayLost("Ray's own processes on this machine were killed, perhaps for lack of memory.")

    def actor_options(self) -> dict[str, Any]:
        return {"num_cpus": 0}  # so that a later run in the same pool may have more workers

    def variables(self, named: set[str]) -> dict[str, str]:
        """Workers see the program's environment as it is now, not as it was when Ray started."""
        return os.environ | environment.FOR_WORKERS

    def capacity(self, workers: int | None, schedule: "Schedule") -> int:
        assert workers
        self.require_head()
        return workers

    def release(self) -> None:
        pass

    def close(self, actors: list[Any]) -> None:
        self._closing.close()

    def _stop_head(self) -> None:
        kill_descendants(self._head.pid)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._head.pid, signal.SIGKILL)
        self._head.communicate()
