"""Machine code is reused exactly when it is still right, and a poor cache folder fails nothing."""

import errno

import pytest
from numba.core.caching import IndexDataCacheFile

from drifbench.model import kernel_cache

SOURCE = """
    import os
    import numpy as np
    from drifbench import kernel

    @kernel
    def outer():
        return table[0]

    table = np.array([int(os.environ["VALUE"])])
"""


@pytest.fixture
def fresh(write, monkeypatch, tmp_path):
    """Gives the kernel as a new process would have it."""
    monkeypatch.setattr(kernel_cache, "cache_folder", lambda: tmp_path / "cache")
    path = write("mine.py", SOURCE)

    def fresh(value):
        monkeypatch.setenv("VALUE", str(value))
        names = {"__name__": "__main__"}
        exec(compile(path.read_text(), path, "exec"), names)
        return names["outer"]

    return fresh


def test_code_is_reused_until_a_constant_that_it_froze_changes(fresh):
    for value, reused in ((1, False), (2, False), (1, True)):
        compiled = fresh(value)
        assert (compiled(), bool(compiled.stats.cache_hits)) == (value, reused)


def test_a_damaged_cache_is_replaced(fresh, tmp_path):
    fresh(1)()
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    for reused in (False, True):
        compiled = fresh(1)
        assert (compiled(), bool(compiled.stats.cache_hits)) == (1, reused)


@pytest.mark.parametrize(
    ("owner", "name", "code"),
    [
        (kernel_cache.fcntl, "flock", errno.ENOLCK),
        (kernel_cache.Path, "mkdir", errno.ENOSPC),
        (IndexDataCacheFile, "_open_for_write", errno.ENOSPC),
    ],
)
def test_a_kernel_runs_without_flock_or_room(owner, name, code, fresh, monkeypatch):
    def refuse(*arguments, **named):
        raise OSError(code, "refused")

    monkeypatch.setattr(owner, name, refuse)
    assert fresh(3)() == 3
