"""Ctrl-C and SIGTERM, which both end a run in good order."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived."""


@contextmanager
def _handled(handler: Callable[[int, Any], object] | signal.Handlers, *numbers: int) -> Iterator[None]:
    main = threading.current_thread() is threading.main_thread()  # no other thread may set a handler
    before = {number: signal.signal(number, handler) for number in numbers if main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous or signal.SIG_DFL)


def reinstall(number: int) -> None:
    """Puts Python's handler back in place of one that native code has set."""
    with _handled(signal.SIG_IGN, number):
        pass


@contextmanager
def terminable() -> Iterator[None]:
    arrived = []

    def terminate(number: int, frame: object) -> NoReturn:
        arrived.append(number)
        raise Terminated

    try:
        with _handled(terminate, signal.SIGTERM):
            yield
    except KeyboardInterrupt:  # which is what Ray makes of any exception from a handler
        if arrived:
            raise Terminated from None
        raise


@contextmanager
def deferred() -> Iterator[None]:
    """Holds both back, for work that would leave processes or lose rows if it were cut short."""
    held: list[int] = []
    with _handled(lambda number, frame: held.append(number), signal.SIGINT, signal.SIGTERM):
        yield
    if held:
        signal.raise_signal(held[0])
