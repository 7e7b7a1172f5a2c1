"""The environment variables under which trials are played, and a way to set some for a while."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Python orders a set of strings differently in each process, and some models sum over such a set.
HASH_SEED = {"PYTHONHASHSEED": "0"}
# There is a worker for each CPU already.
ONE_THREAD = {
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
FOR_WORKERS = HASH_SEED | ONE_THREAD


@contextmanager
def variables_set(variables: Mapping[str, str]) -> Iterator[None]:
    """Afterwards these are as they were. Changes to any others are kept."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
