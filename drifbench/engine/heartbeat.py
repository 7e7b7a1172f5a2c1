"""Where a worker posts what it is doing, so that this is known even when it has crashed or hangs."""

import ctypes
import math
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from types import FrameType
from typing import NamedTuple

from numba.core import event

BETWEEN_TRIALS = -1  # in place of a trial's place in its job
SHORTEST_PAUSE_LIMIT = 120.0  # seconds: a large library on a network disk can take a minute to import
PAUSE_LIMIT_IN_TIMEOUTS = 10
ALARM_INTERVAL = 0.1  # seconds; it repeats, since a pause moves the deadline and a learner may catch it


class Overdue(BaseException):
    """Raised inside a trial that is out of time. Not an Exception, so that a learner does not swallow it."""


class Reading(NamedTuple):
    """What a heartbeat says at one moment."""

    job: int
    place: int  # of the trial in its job, or BETWEEN_TRIALS
    steps: int  # that the trial has reached
    seconds: float  # that the trial has taken, pauses aside
    compiling: float  # seconds for which it has been compiling, or 0
    overdue: float  # seconds past its deadline; negative before it

    def is_in(self, job: int) -> bool:
        """Whether a trial of this job is under way."""
        return self.job == job and self.place != BETWEEN_TRIALS


class Posted(ctypes.Structure):
    """What a heartbeat keeps, in memory that another process may share. Times are by `monotonic`."""

    _fields_ = (
        ("job", ctypes.c_int64),
        ("place", ctypes.c_int64),
        ("steps", ctypes.c_int64),
        ("began", ctypes.c_double),  # moved later by the length of each pause
        ("deadline", ctypes.c_double),
        ("paused_since", ctypes.c_double),  # 0 if not paused
        ("compiling_since", ctypes.c_double),  # 0 if not compiling
    )

    def reading(self) -> Reading:
        now = monotonic()
        return Reading(
            job=self.job,
            place=self.place,
            steps=self.steps,
            seconds=(self.paused_since or now) - self.began,
            compiling=now - self.compiling_since if self.compiling_since else 0.0,
            overdue=now - self.deadline,
        )


class _Pause(NamedTuple):
    began: float
    deadline_before: float


class Heartbeat(event.Listener):  # type: ignore[misc]
    """A trial's clock and its progress, kept in `posted` if another process is to read them.

    The clock stops inside `paused()`, and while numba compiles. A process that a plug-in has forked ends as
    soon as it comes back to `start`, `reach` or `stop`, so that it never goes on as a second worker.
    """

    def __init__(self, posted: Posted | None, timeout: float | None) -> None:
        self.timeout = timeout
        self.timed_out = False  # whether Overdue was raised in the current or last trial
        self._process = os.getpid()
        self._pauses: list[_Pause] = []  # those under way, outermost first
        self._seconds_paused = 0.0
        self._compilations = 0  # under way: numba's lock is re-entrant
        self._posted = Posted() if posted is None else posted
        self._posted.place = BETWEEN_TRIALS
        event.register("numba:compiler_lock", self)
        self._handler_before = signal.signal(signal.SIGALRM, self._on_alarm) if timeout else None

    def close(self) -> None:
        self.stop()
        event.unregister("numba:compiler_lock", self)
        if self.timeout:
            signal.signal(signal.SIGALRM, self._handler_before)

    def start(self, job: int, place: int) -> None:
        self._end_if_forked()
        posted, now = self._posted, monotonic()
        self.timed_out = False
        self._pauses.clear()  # an Overdue may have cut one short
        posted.began = now
        posted.deadline = now + (self.timeout or math.inf)
        posted.paused_since = 0
        posted.steps = 0
        posted.job = job
        posted.place = place
        if self.timeout:
            signal.setitimer(signal.ITIMER_REAL, self.timeout, ALARM_INTERVAL)

    def reach(self, steps: int) -> None:
        self._end_if_forked()
        self._posted.steps = steps

    def stop(self) -> float:
        """Returns the trial's seconds, pauses aside."""
        self._end_if_forked()
        self._posted.place = BETWEEN_TRIALS
        if self.timeout:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return monotonic() - float(self._posted.began)

    def clock(self) -> float:
        """Seconds from an arbitrary origin, without the pauses that have ended."""
        return monotonic() - self._seconds_paused

    def read(self) -> Reading:
        return self._posted.reading()

    @contextmanager
    def paused(self, limit: float | None = None) -> Iterator[None]:
        """Time in here is neither the learner's nor counted towards the timeout.

        Under a timeout, a pause within a trial has a limit of its own, so that a hang in it still ends.
        """
        if not self.timeout:
            limit = math.inf
        elif limit is None:
            limit = max(SHORTEST_PAUSE_LIMIT, PAUSE_LIMIT_IN_TIMEOUTS * self.timeout)
        self._end_if_forked()
        self._pause(limit)
        try:
            yield
        finally:
            self._end_if_forked()
            self._resume()

    def _pause(self, limit: float) -> None:
        posted, now = self._posted, monotonic()
        deadline_before, posted.deadline = posted.deadline, now + limit
        if not self._pauses:
            posted.paused_since = now
        self._pauses.append(_Pause(now, deadline_before))

    def _resume(self) -> None:
        if not self._pauses:  # a trial began within the pause
            return
        posted, pause = self._posted, self._pauses.pop()
        length = monotonic() - pause.began
        if not self._pauses:
            self._seconds_paused += length
            posted.began += length
            posted.paused_since = 0
        posted.deadline = pause.deadline_before + length

    def on_start(self, _: object) -> None:
        """numba has taken its compiler's lock."""
        if os.getpid() == self._process:
            self._compilations += 1
            if self._compilations == 1:
                self._pause(math.inf)
                self._posted.compiling_since = monotonic()

    def on_end(self, _: object) -> None:
        if os.getpid() == self._process:
            self._compilations -= 1
            if self._compilations == 0:
                self._posted.compiling_since = 0
                self._resume()

    def _on_alarm(self, number: int, frame: FrameType | None) -> None:
        if self._posted.place != BETWEEN_TRIALS and monotonic() >= self._posted.deadline:
            self.timed_out = True
            raise Overdue

    def _end_if_forked(self) -> None:
        if os.getpid() != self._process:
            _exit_as_python_would(sys.exception())


def _exit_as_python_would(error: BaseException | None) -> None:
    """Ends a forked child with its own status, but without the clean-up that belongs to its parent."""
    status = 0
    if isinstance(error, SystemExit):
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
    elif error:
        traceback.print_exception(error)
        status = 1
    with suppress(OSError, ValueError):
        sys.stderr.flush()
    os._exit(status)
