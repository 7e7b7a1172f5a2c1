"""`drifbench.Pool`: one Ray and its warm workers, for many runs. It imports Ray only when one needs it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, ClassVar

from drifbench.engine import local
from drifbench.engine.host import RayHost
from drifbench.engine.options import RunOptions
from drifbench.engine.signals import deferred
from drifbench.errors import InputError, RunError

if TYPE_CHECKING:
    from drifbench.engine.dispatcher import Worker

THIS_MACHINE = "local"  # as Ray spells that address
PROGRAMS_RAY = "this program's Ray"  # in place of an address


class Pool:
    """Keeps Ray and its workers warm, for every `run`, `attack` and `tune` within its `with` block.

    Ray starts when it is first needed, and stops at the end of the block. An edited plug-in is noticed as it
    always is, and gets a clean process. A pool within a pool is the outer one.

    Args:
        workers: the default for the calls in the block.
        address: a Ray cluster, by default RAY_ADDRESS. It is the same for every call in the block.

    Example:
        with drifbench.Pool():
            for window in (50, 200, 800):
                print(drifbench.run("smoke", learners=f"windowed-erm(window={window})", only=True))
    """

    _open: ClassVar["Pool | None"] = None
    _opening: ClassVar = threading.Lock()

    def __init__(self, workers: int | None = None, address: str | None = None) -> None:
        RunOptions(workers=workers, address=address)  # checks them
        self.workers, self.address = workers, address
        self.idle_workers: list[Worker] = []
        self.run_numbers = count()
        self._host: RayHost | None = None
        self._host_address = ""
        self._blocks = 0  # the `with` blocks that are using it
        self._playing = threading.RLock()

    def __enter__(self) -> "Pool":
        with Pool._opening:
            pool = Pool._open or self
            if self.address and pool.address not in (None, self.address):
                raise _other_address(pool.address, self.address)
            pool.address = pool.address or self.address
            pool._blocks += 1
            Pool._open = pool
        return pool

    def __exit__(self, *_: object) -> None:
        with Pool._opening:
            pool = Pool._open
            assert pool
            pool._blocks -= 1
            if pool._blocks == 0:
                Pool._open = None
                pool._close_host()

    def start_early(self, workers: int | None = None, address: str | None = None) -> None:
        """Starts a private Ray in the background, if a run with these options would use one."""
        if self._host is None and self.address_for(address) == THIS_MACHINE and local.can_start():
            self._open_host(THIS_MACHINE, workers or self.workers)

    def address_for(self, address: str | None) -> str:
        """Where a run that is given this address plays."""
        address = address or self.address
        if self._host and self._host_address != PROGRAMS_RAY:
            if address not in (None, self._host_address):
                raise _other_address(self._host_address, address)
            return self._host_address
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            if address:
                raise InputError(
                    "This program has already started Ray, which the run will use. Drop address=."
                )
            return PROGRAMS_RAY
        return address or _default_address()

    @contextmanager
    def hosting(self, address: str, workers: int | None) -> Iterator[RayHost]:
        """Its Ray, for one run at a time. A cluster has been joined; a private Ray may still be starting."""
        with self._playing:
            if self._host_address != address:
                self._close_host()
                self._open_host(address, workers)
            assert self._host
            try:
                yield self._host
            except RunError:  # Ray itself may be the cause, so the next run starts afresh
                self._close_host()
                raise

    def _open_host(self, address: str, workers: int | None) -> None:
        if address == THIS_MACHINE:
            with deferred():
                self._host, self._host_address = local.LocalRay(workers), address
            return
        from drifbench.engine.cluster import Cluster

        self._host = Cluster(None if address == PROGRAMS_RAY else address)
        self._host_address = address

    def _close_host(self) -> None:
        host, self._host, self._host_address = self._host, None, ""
        with deferred():
            actors = [worker.actor for worker in self.idle_workers]
            self.idle_workers.clear()
            if host:
                host.close(actors)


def _default_address() -> str:
    address = os.environ.get("RAY_ADDRESS", "")
    # An http address there is for `ray job submit`, and is nothing that a driver could join.
    return address if address and not address.startswith(("http://", "https://")) else THIS_MACHINE


def _other_address(ours: str | None, theirs: str | None) -> InputError:
    return InputError(
        f"This Pool plays at {ours}, not at {theirs}. Give the address to Pool(address=...) alone."
    )
