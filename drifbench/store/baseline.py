"""A gate's baseline: one JSON file, with a line for each learner on each scenario."""

import errno
import json
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from drifbench.errors import InputError
from drifbench.model.types import Floats, Ints
from drifbench.store.files import write_atomically

FORMAT = 1
KEYS = ["scenario", "steps", "learner"]
DIGITS = 6


class Baseline(NamedTuple):
    cells: pd.DataFrame  # the columns KEYS
    cell: Ints  # for each trial, in order
    seed: Ints
    error: Floats


def save(baseline: Baseline, path: Path) -> None:
    edges = baseline.cell.searchsorted(np.arange(len(baseline.cells) + 1)).tolist()
    seeds, errors = baseline.seed.tolist(), list(map(f"%.{DIGITS}g".__mod__, baseline.error.tolist()))
    lines = (
        f'{json.dumps(cell)[:-1]}, "seeds": {seeds[first:end]}, "errors": [{", ".join(errors[first:end])}]}}'
        for cell, (first, end) in zip(baseline.cells.to_dict("records"), pairwise(edges), strict=True)
    )
    text = f'{{"drifbench_baseline": {FORMAT}, "results": [\n' + ",\n".join(lines) + "\n]}\n"
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                theirs = b"drifbench_baseline" not in file.read(200)
            if theirs:
                raise FileExistsError(errno.EEXIST, "it holds something else, which would be lost")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, lambda file: file.write(text.encode()))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it names no file")
        raise InputError(f"Cannot write the baseline {path}: {cause}. Choose another file.") from None


def read(path: Path) -> Baseline:
    remedy = "Make one with `drifbench gate --save-baseline FILE`."
    try:
        stored = json.loads(path.read_bytes())
        if stored["drifbench_baseline"] > FORMAT:
            raise InputError(f"The baseline {path} is of a newer format. Upgrade drifbench.")
        rows = stored["results"]
        counts = [len(row["seeds"]) for row in rows]
        baseline = Baseline(
            pd.DataFrame(
                [(str(r["scenario"]), int(r["steps"]), str(r["learner"])) for r in rows], None, KEYS
            ),
            np.arange(len(rows)).repeat(counts),
            np.fromiter(chain.from_iterable(row["seeds"] for row in rows), np.int64),
            np.fromiter(chain.from_iterable(row["errors"] for row in rows), np.float64),
        )
        whole = counts == [len(row["errors"]) for row in rows] and np.isfinite(baseline.error).all()
        if not (whole and min(counts) > 0) or baseline.cells.duplicated().any():
            raise ValueError
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the baseline {path}: {error.strerror}. {remedy}") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(f"{path} is empty, damaged or no baseline. {remedy}") from None
    return baseline
