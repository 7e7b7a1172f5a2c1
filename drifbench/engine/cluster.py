"""A Ray cluster that is already running: joining it, sizing a run to it, and noticing its loss."""

import math
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic
from typing import Any

import ray
import ray.cloudpickle
from ray.exceptions import RayError

from drifbench.engine import addresses, autoscaling, environment, ray_internals
from drifbench.engine.host import RayLost
from drifbench.engine.options import MOST_WORKERS
from drifbench.engine.schedule import Schedule
from drifbench.errors import InputError

ASK_INTERVAL = 1.0  # seconds between calls to the head
LONGEST_SILENCE = 15.0  # seconds without an answer, after which the head counts as lost
SECONDS_A_CPU = 10.0  # the least work for which it is worth asking for a CPU
_OF_A_MACHINE = {"CUDA_VISIBLE_DEVICES", "HOME", "HOSTNAME", "JAVA_HOME", "PATH", "PWD", "TMPDIR", "USER"}


def useful_cpus(workers: int | None, schedule: Schedule) -> int:
    """What the remaining work can use, up to `workers`."""
    most = min(workers or MOST_WORKERS, schedule.playable)
    if workers and schedule.estimates.is_a_guess:
        return most
    return min(most, math.ceil(schedule.estimates.seconds_left() / SECONDS_A_CPU))


class Cluster:
    """Joins the cluster at this address; for None, uses the Ray that the program has started."""

    shares_files = False

    def __init__(self, address: str | None) -> None:
        self._agent: Any = None  # while a run lasts
        self._question: Any = None  # the call to it that is in flight
        self._asked_at = -math.inf
        self._cpus = 0
        with ExitStack() as stack:
            if address:
                _join(address, stack)
            if address in (None, "auto"):
                address = ray.get_runtime_context().gcs_address
            # A program that uses ray:// may have no route to the address that Ray names.
            self._watched = address if address and addresses.answers(address) else None
            self._closing = stack.pop_all()

    def connect(self) -> None:
        pass

    def require_head(self) -> None:
        if self._watched and not addresses.answers(self._watched, patience=LONGEST_SILENCE):
            raise RayLost(f"The cluster's head at {self._watched} is lost. Start it again, or name another.")

    def actor_options(self) -> dict[str, Any]:
        return {"num_cpus": 1, "runtime_env": {"env_vars": environment.FOR_WORKERS}}

    def variables(self, named: set[str]) -> dict[str, str]:
        """Rows are stored under the driver's values, so workers must see those. No others leave it."""
        return {name: os.environ[name] for name in sorted(named - _OF_A_MACHINE) if name in os.environ}

    def capacity(self, workers: int | None, schedule: Schedule) -> int:
        if monotonic() - self._asked_at > ASK_INTERVAL:
            self.require_head()
            self._asked_at = monotonic()
            if self._question is None:
                self._agent = self._agent or _new_agent()
                self._question = self._agent.ask.remote(useful_cpus(workers, schedule))
        if self._question is not None and ray.wait([self._question], timeout=0)[0]:
            question, self._question = self._question, None
            try:
                self._cpus = ray.get(question)
            except RayError:
                self._agent = None  # the next question starts another
        # One more than fits waits for a CPU, so that a node that joins gets work at once.
        return min(workers or MOST_WORKERS, self._cpus + 1)

    def release(self) -> None:
        agent, self._agent = self._agent, None
        self._question, self._asked_at = None, -math.inf
        if agent:
            with suppress(RayError):  # its lease will then do this
                ray.get(agent.ask.remote(0), timeout=addresses.CONNECT_TIMEOUT)
                ray.kill(agent)

    def close(self, actors: list[Any]) -> None:
        with self._closing, suppress(ConnectionError):
            if ray.is_initialized() and (not self._watched or addresses.answers(self._watched)):
                for actor in actors:
                    ray.kill(actor)


def _new_agent() -> Any:
    ray.cloudpickle.register_pickle_by_value(autoscaling)  # type: ignore[no-untyped-call]
    on_the_head = {ray_internals.HEAD_RESOURCE: 0.001}
    agent_class = ray.remote(autoscaling.HeadAgent)
    return agent_class.options(num_cpus=0, resources=on_the_head, lifetime="detached").remote()


def _join(address: str, stack: ExitStack) -> None:
    if address != "auto":
        addresses.refuse_unreachable(address)
    empty = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    stack.enter_context(ray_internals.quiet())
    stack.callback(ray.shutdown)
    try:
        ray_internals.connect(address, empty)
    except (ConnectionError, RuntimeError, ValueError, ImportError, RayError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {str(error).strip():.600}") from None
