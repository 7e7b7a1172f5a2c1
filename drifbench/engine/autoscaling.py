"""The actor on a cluster's head through which a run counts the CPUs, and asks an autoscaler for more.

Both are calls that block, and then abort the process, if the head is lost; made here, they cannot harm the
driver. This module is sent by value and imports nothing of drifbench, which a head need not have.
"""

import os
import threading
import time

import ray
from ray.autoscaler.sdk import request_resources

LEASE = 60.0  # seconds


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
            request_resources(num_cpus=cpus)
            self.requested = cpus > 0
        return present

    def _expire(self) -> None:
        while time.monotonic() < self.renewed + LEASE:
            time.sleep(1)
        try:
            self.ask(0)
        finally:
            os._exit(0)
