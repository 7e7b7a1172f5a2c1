"""A Ray cluster that is already running: joining it, sizing a run to it, and noticing its loss."""

import math
import os
import socket
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import ray
import ray.cloudpickle
from ray.exceptions import RayError

from drifbench.engine import autoscaling, environment, ray_internals
from drifbench.engine.options import MOST_WORKERS
from drifbench.engine.pool import RayLost
from drifbench.engine.schedule import Schedule
from drifbench.errors import InputError

CONNECT_TIMEOUT = 5  # seconds
ASK_INTERVAL = 1.0  # seconds between calls to the head
LONGEST_SILENCE = 60.0  # seconds without an answer, after which the head counts as lost
SECONDS_A_CPU = 10.0  # the least work for which it is worth asking for a CPU
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"  # how every gRPC connection opens
_DRIVER_SETTINGS = {
    "RAY_gcs_server_port_wait_time_s": "2",  # tries to reach the head, of which it would make 20
    "RAY_gcs_rpc_server_reconnect_timeout_s": "100000000",  # after which Ray would abort this whole process
}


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
        self._closing = ExitStack()
        self._agent: Any = None  # while a run lasts
        self._question: Any = None  # the call to it that is in flight
        self._asked_at = -math.inf
        self._cpus = 0
        if address:
            with ExitStack() as stack:
                _join(address, stack)
                self._closing = stack.pop_all()

    def connect(self) -> None:
        pass

    def actor_options(self) -> dict[str, Any]:
        return {"num_cpus": 1, "runtime_env": {"env_vars": environment.FOR_WORKERS}}

    def variables(self) -> None:
        return None

    def capacity(self, workers: int | None, schedule: Schedule) -> int:
        if self._question is None and monotonic() - self._asked_at > ASK_INTERVAL:
            self._agent = self._agent or _new_agent()
            self._question, self._asked_at = (
                self._agent.ask.remote(useful_cpus(workers, schedule)),
                monotonic(),
            )
        if self._question is not None:
            self._take_answer()
        # One more than fits waits for a CPU, so that a node that joins gets work at once.
        return min(workers or MOST_WORKERS, self._cpus + 1)

    def _take_answer(self) -> None:
        if ray.wait([self._question], timeout=0)[0]:
            question, self._question = self._question, None
            try:
                self._cpus = ray.get(question)
            except RayError:
                self._agent = None  # the next question starts another
        elif monotonic() - self._asked_at > LONGEST_SILENCE:
            raise RayLost("The cluster's head has stopped answering.")

    def release(self) -> None:
        agent, self._agent, self._question, self._asked_at = self._agent, None, None, -math.inf
        if agent:
            with suppress(RayError):
                ray.get(agent.ask.remote(0), timeout=CONNECT_TIMEOUT)
                ray.kill(agent)

    def close(self) -> None:
        self._closing.close()


def _new_agent() -> Any:
    ray.cloudpickle.register_pickle_by_value(autoscaling)
    on_the_head = {ray_internals.HEAD_RESOURCE: 0.001}
    return ray.remote(num_cpus=0, resources=on_the_head, lifetime="detached")(autoscaling.HeadAgent).remote()


def _join(address: str, stack: ExitStack) -> None:
    if address != "auto":
        _knock(address)
    empty = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    stack.enter_context(ray_internals.quiet())
    stack.callback(ray.shutdown)
    try:
        with environment.variables_set(_DRIVER_SETTINGS):
            ray_internals.reread_settings()
            ray_internals.connect(address, empty)
    except (ConnectionError, RuntimeError, ValueError, ImportError, RayError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {str(error).strip():.600}") from None


def _knock(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    from_variable = address == os.environ.get("RAY_ADDRESS")
    named = f"RAY_ADDRESS={address}" if from_variable else address
    way_out = "unset RAY_ADDRESS" if from_variable else "leave the address out"
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port) or parts.scheme not in ("", "ray"):
            raise ValueError
        with socket.create_connection((parts.hostname, parts.port), CONNECT_TIMEOUT) as connection:
            connection.sendall(_HTTP2_PREFACE)
            is_web_server = connection.recv(5) == b"HTTP/"
    except ValueError:
        raise InputError(
            f"An address is HOST:PORT, ray://HOST:PORT or auto, not {named!r}. "
            f"To run on this machine, {way_out}."
        ) from None
    except OSError as error:
        raise InputError(
            f"Nothing answers at {named} ({error.strerror or error}). Check that the cluster is up. "
            f"To run on this machine, {way_out}."
        ) from None
    if is_web_server:
        raise InputError(
            f"{named} is a web server, perhaps Ray's dashboard. Give the head's port, often 6379."
        )
