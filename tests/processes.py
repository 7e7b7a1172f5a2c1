"""Runs the command as a user does, in processes of its own, and finds every process that it starts."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pandas as pd
import psutil
import pytest

import drifbench

# Ray gives its workers a low priority, at which they would starve beside the other tests.
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112

DRIFBENCH = [sys.executable, "-m", "drifbench"]
FIGURES = ["scenario", "learner", "seed", "status", "error", "mistakes", "spent", "bound", "curve", "cycle"]
_LOOPBACK_UP = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))  # SIOCSIFFLAGS: up and running
print(flush=True)
sys.stdin.read()
"""


class Command:
    """A running command. Its descendants inherit a mark, by which they are found even as orphans."""

    def __init__(self, *words, **environment):
        self.mark = uuid.uuid4().hex
        self.out, self.err = (Path(f"{self.mark}.{name}").absolute() for name in ("out", "err"))
        with self.out.open("w") as out, self.err.open("w") as err:
            environment = os.environ | environment | {"TEST_MARK": self.mark}
            self.process = subprocess.Popen(
                list(map(str, words)), stdout=out, stderr=err, env=environment, start_new_session=True
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        for process in self.family():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    def family(self):
        # Ray's workers overwrite their environment with a title, but they stay in our session.
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                ours = os.getsid(process.pid) == self.process.pid
                if (ours or process.environ().get("TEST_MARK") == self.mark) and process.status() != "zombie":
                    found.append(process)
        return found

    def until(self, condition):
        """Waits for something that must happen while it runs."""
        found = until(lambda: condition() or self.process.poll() is not None)
        assert self.process.poll() is None, self.err.read_text()
        return found

    def finish(self):
        """Its status, standard output and standard error, once it has ended and left nothing behind."""
        status = self.process.wait(240)
        until(lambda: not self.family(), 20)
        return status, self.out.read_text(), self.err.read_text()


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def figures(folder, **filters):
    """Every figure of the current trials but time, in a form that compares with ==."""
    trials = drifbench.load(folder, **filters).trials[FIGURES].sort_values(FIGURES[:3])
    return [
        [value.tobytes() if hasattr(value, "flat") else repr(value) for value in row] for row in trials.values
    ]


def stored(folder):
    """Every row on disk, as pandas reads them."""
    some = any(Path(folder).glob("trials/*.parquet"))
    return pd.read_parquet(Path(folder) / "trials") if some else pd.DataFrame(columns=FIGURES)


@cache
def can_isolate():
    tools = all(map(shutil.which, ("unshare", "nsenter")))
    return tools and subprocess.run(["unshare", "-rnm", "true"], capture_output=True).returncode == 0


@contextmanager
def own_network():
    """Yields the words that put a command in a network with nothing but loopback."""
    if not can_isolate():
        pytest.skip("needs Linux network namespaces, since Ray's own start-up calls outside addresses")
    words = ["unshare", "-rn", sys.executable, "-c", _LOOPBACK_UP]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield ["nsenter", "--target", holder.pid, "--user", "--net", "--preserve-credentials"]
