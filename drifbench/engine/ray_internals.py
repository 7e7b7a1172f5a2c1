"""The private names of Ray's that drifbench uses, with their reasons; `autoscaling._request` has one more.

Ray has no public way to do any of these. pyproject.toml bounds Ray at the newest version that has passed
tests/engine/test_local.py, which traces the system calls, and test_cluster.py. `local.OLDEST_RAY` is the
oldest for which the same holds on this machine.
"""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any

import ray
from ray._private import node, ray_constants, services, utils, worker

from drifbench.engine.environment import variables_set
from drifbench.engine.signals import reinstall

_DRIVER_SETTINGS = {
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",  # or Ray 2.55 warns of a change to come
    "RAY_gcs_server_port_wait_time_s": "2",  # tries to reach the head, of which it would make 20
    # So many seconds after losing the head, Ray aborts the whole process, be it a notebook.
    "RAY_gcs_rpc_server_reconnect_timeout_s": "100000000",
}
HEAD_RESOURCE = "node:__internal_head__"  # which only the head node has

logging.getLogger("ray.widgets.util").setLevel(logging.WARNING)  # or a notebook is asked for ipywidgets


def _do_nothing(*_: object, **__: object) -> None:
    pass


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def usable_cpus() -> int:
    """Ray's count heeds a container's quota, but not this process's affinity."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(allowed, int(utils.get_num_cpus(override_docker_cpu_warning=True))))


def strip_head(dead_port: int) -> None:
    """Leaves out what a private Ray must not have, or has no use for. Nothing may listen on `dead_port`."""
    # The API server calls cloud providers' metadata addresses, even without a dashboard or usage statistics.
    node.Node.start_api_server = _do_nothing  # type: ignore[method-assign]
    # These serve only autoscaling and logs, and each takes a second of CPU to start.
    node.Node.start_monitor = _do_nothing  # type: ignore[method-assign]
    node.Node.start_log_monitor = _do_nothing  # type: ignore[method-assign]
    start_process = services.start_ray_process

    def start_without_agents(command: list[str], kind: str, **options: Any) -> Any:
        if kind == ray_constants.PROCESS_TYPE_RAYLET:
            command = [*command, *_flags_for_no_agents(dead_port)]  # of two values, it takes the last
        return start_process(command, kind, **options)

    services.start_ray_process = start_without_agents  # type: ignore[assignment]


def _flags_for_no_agents(dead_port: int) -> Iterator[str]:
    """The raylet's two agents serve only metrics and runtime environments, and hold up its start by a second.

    It insists on running something for each, and ends that by closing its input. It waits for an agent to
    report a port unless it is told one.
    """
    for agent in ("dashboard_agent", "runtime_env_agent"):
        yield f"--{agent}_command=cat"
    for service in ("metrics_agent", "metrics_export", "runtime_env_agent", "dashboard_agent_listen"):
        yield f"--{service}_port={dead_port}"


def on_loopback() -> AbstractContextManager[None]:
    """Ray reads the variable for this as it is imported, which a program may have done long ago."""
    return _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False)


def reread_settings() -> None:
    """Ray reads its RAY_* variables and its token once a process, but each private Ray has its own token."""
    ray._raylet.Config.initialize("")  # type: ignore[attr-defined]
    if loader := getattr(ray._raylet, "AuthenticationTokenLoader", None):  # tokens came with Ray 2.52
        loader.instance().reset_cache()


def quiet() -> AbstractContextManager[None]:
    """Ray reports a worker's death on standard output, which is for tables; the run gives its own account."""
    return _replaced(worker, "print_to_stdstream", _do_nothing)


def connect(address: str, empty_folder: Path) -> None:
    """`ray.init`, without its side effects on the program and on the workers."""
    with ExitStack() as stack:
        stack.enter_context(variables_set(_DRIVER_SETTINGS))
        reread_settings()
        # It would take over SIGTERM, on which a run saves its rows.
        stack.enter_context(_replaced(utils, "set_sigterm_handler", _do_nothing))
        # Under `uv run`, it would upload the working folder and build an environment for each worker.
        stack.enter_context(_replaced(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        # It would put the working folder on the workers' import path, where a random.py hides Python's.
        stack.enter_context(chdir(empty_folder))
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    reinstall(signal.SIGTERM)  # Ray's native handler would print a stack dump first
