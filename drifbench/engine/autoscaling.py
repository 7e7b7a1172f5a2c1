"""The actor on a cluster's head through which a run counts the CPUs, and asks an autoscaler for more.

Both are calls that block, and then abort the process, if the head is lost; made here, they cannot harm the
driver. This module is sent by value and imports nothing of drifbench, which a head need not have.
"""

import json
import os
import threading
import time

import ray
from ray.autoscaler.sdk import request_resources
from ray.autoscaler.v2.utils import is_autoscaler_v2
from ray.experimental.internal_kv import _internal_kv_put

LEASE = 60.0  # seconds


def _request(cpus: int) -> None:
    if is_autoscaler_v2():
        request_resources(num_cpus=cpus)
    else:
        # What that call writes from Ray 2.55 on. In 2.52 it writes a form that crashes the autoscaler.
        _internal_kv_put(b"autoscaler_resource_request", json.dumps([{"CPU": 1}] * cpus), overwrite=True)


class HeadAgent:
    """A request outlives its program. So this actor does too, and withdraws one that is not renewed."""

    def __init__(self) -> None:
        self.requested = False
        self.renewed = time.monotonic()
        threading.Thread(target=self._expire, daemon=True).start()

    def ask(self, cpus: int) -> int:
        """Asks for a cluster with so many CPUs, and returns the number that it has."""
        self.renewed = time.monotonic()
        present = int(ray.cluster_resources().get("CPU", 0))
        if self.requested or cpus > present:  # a cluster has one request, so leave others' alone if we can
            _request(cpus)
            self.requested = cpus > 0
        return present

    def _expire(self) -> None:
        while time.monotonic() < self.renewed + LEASE:
            time.sleep(1)
        try:
            self.ask(0)
        finally:
            os._exit(0)
