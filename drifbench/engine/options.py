"""How and where a run is played. None of this changes a figure."""

import threading
from dataclasses import dataclass

from drifbench.errors import InputError

MOST_WORKERS = 10_000
LONGEST_TIMEOUT = 1e8  # seconds; the system's timer takes no more


@dataclass(frozen=True)
class RunOptions:
    workers: int | None = None
    inline: bool = False
    address: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        workers, timeout = self.workers, self.timeout
        if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MOST_WORKERS):
            raise InputError(f"workers is a whole number from 1 to {MOST_WORKERS:,}, not {workers!r}.")
        if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < LONGEST_TIMEOUT):
            raise InputError(f"timeout is a positive number of seconds, not {timeout!r}.")
        if not isinstance(self.address, str | None):
            raise InputError(f"An address is HOST:PORT, ray://HOST:PORT or auto, not {self.address!r}.")
        if self.inline and (self.address or (workers or 1) > 1):
            raise InputError("--inline runs in this one process, so it takes no --address or --workers.")
        if self.inline and timeout and threading.current_thread() is not threading.main_thread():
            raise InputError("An inline run can keep a timeout only in the main thread. Use workers.")
