"""Reading files, against River's readers."""

from functools import partial
from pathlib import Path

import numpy as np
from drifbench.adversaries.replay import Replay
from harness import heading, python_peer, race, seconds

ROWS = 200_000


def arff(name, numeric, nominal):
    """A file with so many attributes of each kind, and a class."""
    rng, path = np.random.default_rng(0), Path(name).absolute()
    header = ["@relation benchmark"]
    header += [f"@attribute x{place} numeric" for place in range(numeric)]
    header += [f"@attribute w{place} {{0,1}}" for place in range(nominal)]
    header += ["@attribute class {0,1}", "@data"]
    rows = np.c_[rng.random((ROWS, numeric)), rng.integers(2, size=(ROWS, nominal + 1))]
    formats = ["%.6f"] * numeric + ["%d"] * (nominal + 1)
    np.savetxt(path, rows, formats, ",", header="\n".join(header), comments="")
    return path


def csv(columns, cells=2_000_000):
    rows, path = np.random.default_rng(0).random((cells // columns, columns)), Path(f"{columns}.csv")
    rows[:, -1] = rows[:, 0] > 0.5
    np.savetxt(path, rows, "%.3f", ",", header=",".join(f"x{place}" for place in range(columns)), comments="")
    return path


def read(path):
    """Seconds to parse and check a file, and to go through its points and labels."""
    path.touch()  # so that it is not taken from memory
    return seconds(lambda: list(Replay(path, target=-1).examples()))


def files():
    heading("Files")
    for shape, numeric, nominal in (("Electricity", 7, 1), ("Covertype", 10, 44)):
        path = arff(f"{shape}.arff", numeric, nominal)
        race(
            f"a row of ARFF, shaped as {shape}",
            lambda path=path: read(path) / ROWS,
            "River's `iter_arff`",
            partial(python_peer(), "read_arff", path, ROWS),
            least=5,
        )
    wide, narrow = partial(read, csv(8000)), partial(read, csv(500))
    race("12 MB of CSV in 8,000 columns", wide, "the same in 500", narrow, most=3)
