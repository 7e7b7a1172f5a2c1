"""Compiles the inner loops with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from drifbench.model.kernel_cache import KERNEL_OPTIONS, cache_folder, cache_on_disk

__all__ = ["cache_folder", "kernel"]

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiles a loop over numbers and arrays. It cannot create arrays: pass in the ones that it fills.

    In return it counts no references, which would cost more than the work of a small kernel.
    """
    compiled = numba.njit(function, **KERNEL_OPTIONS)
    if not numba.config.DISABLE_JIT:
        cache_on_disk(compiled)
    return cast(F, compiled)
