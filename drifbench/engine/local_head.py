"""The process that owns a private Ray: `python -m drifbench.engine.local_head FOLDER WORKERS`.

It starts Ray while the driver is still importing and planning, and prints the address. When its standard
input closes, as it does even if the driver is killed outright, it ends Ray and removes the folder.
"""

import gc
import logging
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import NoReturn

import psutil


def kill_descendants(head: int) -> None:
    """Ends all that this head has started. A private Ray holds nothing that a gentler end would save."""
    with suppress(psutil.Error):
        for process in psutil.Process(head).children(recursive=True):
            with suppress(OSError, psutil.Error):
                if os.getpgid(process.pid) == process.pid:  # its group may hold a plug-in's orphans
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()


def _end(folder: str) -> NoReturn:
    kill_descendants(os.getpid())
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)  # this process leads its own group
    raise SystemExit


def _end_with_the_driver(folder: str) -> None:
    os.read(0, 1)
    _end(folder)


def _start_ray(folder: str, workers: int, dead_port: int) -> str:
    import ray

    from drifbench.engine import ray_internals

    ray_internals.strip_head(dead_port)
    cpus = ray_internals.usable_cpus()
    ray.init(
        address="local",
        num_cpus=min(workers or cpus, cpus),  # Ray starts so many workers ahead of need
        num_gpus=0,
        resources={"TPU": 0},  # or Ray asks a metadata address for them
        include_dashboard=False,
        object_store_memory=(100 + 4 * max(workers, cpus)) << 20,
        log_to_driver=False,
        logging_level=logging.ERROR,
        _temp_dir=folder,
    )
    return str(ray.get_runtime_context().gcs_address)


def main(folder: str, workers: int) -> None:
    watcher = threading.Thread(target=_end_with_the_driver, args=[folder])
    watcher.start()
    gc.disable()  # this process does little but import
    with os.fdopen(os.dup(1), "w") as to_driver, socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        os.dup2(2, 1)  # Ray's processes must not hold the driver's pipe open
        try:
            address = _start_ray(folder, workers, dead_port=reserved.getsockname()[1])
        except Exception as error:
            print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
            to_driver.close()
            watcher.join()  # the driver has yet to read that from the folder
        else:
            print(address, file=to_driver, flush=True)
            os.wait()  # for any of Ray's own processes to die, which none should
    _end(folder)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
