"""Chooses where a schedule is played: inline, on a private Ray, on a cluster, or on the program's Ray."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from drifbench.engine import local
from drifbench.engine.inline import Inline
from drifbench.engine.options import RunOptions
from drifbench.engine.pool import PROGRAMS_RAY, THIS_MACHINE, Pool
from drifbench.engine.schedule import Schedule
from drifbench.engine.status import Status


class Engine(NamedTuple):
    where: str  # completes the sentence "Running 10 trials ..."
    run: Callable[[], None]
    status: Callable[[], Status]  # may be asked from another thread


@contextmanager
def engine_for(schedule: Schedule, options: RunOptions) -> Iterator[Engine]:
    """Refuses a bad address before it yields. It uses the enclosing `Pool`, if there is one."""
    if options.inline:
        inline = Inline(schedule, options.timeout)
        yield Engine("in this process", inline.run, inline.status)
        return
    with Pool() as pool:
        address, workers = pool.address_for(options.address), options.workers or pool.workers
        if address == THIS_MACHINE:
            workers = local.worker_count(workers, schedule.tally.trials)
            where = f"on {workers} Ray {'worker' if workers == 1 else 'workers'} on this machine"
        elif address == PROGRAMS_RAY:
            where = f"on {PROGRAMS_RAY}"
        else:
            where = f"on the Ray cluster at {address}"

        from drifbench.engine.dispatcher import Dispatcher  # here, so that an inline run never imports Ray

        dispatcher = Dispatcher(schedule, next(pool.run_numbers), options.timeout, workers, pool.idle_workers)
        with pool.hosting(address, workers) as host:

            def run() -> None:
                host.connect()
                dispatcher.run(host)

            yield Engine(where, run, dispatcher.status)
