"""A gate's baseline: one JSON file, with a line for each learner on each scenario."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from drifbench.errors import InputError
from drifbench.model.types import Floats, Ints
from drifbench.record import Value
from drifbench.store.files import write_atomically
from drifbench.store.records import decoded_parameters

FORMAT = 1
MARK = "drifbench_baseline"
KEYS = ["scenario", "steps", "learner"]
DIGITS = 6


@dataclass(frozen=True)
class Subject:
    """What a name in a baseline stands for, so that filters can find it when the results no longer can."""

    name: str
    plugin: str
    parameters: dict[str, Value]
    data: str = ""  # if it reads files, what identifies it wherever they lie

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.name,)


class Baseline(NamedTuple):
    pairings: pd.DataFrame  # the columns KEYS
    pairing: Ints  # for each trial, in order
    seed: Ints
    error: Floats
    mistakes: Floats  # NaN where they were not saved
    learners: list[Subject]  # both may be empty, as in a baseline of the first release
    scenarios: list[Subject]


def _listed(key: str, lines: Iterable[str]) -> str:
    return f'"{key}": [\n' + ",\n".join(lines) + "\n]"


def _text(baseline: Baseline) -> str:
    edges = baseline.pairing.searchsorted(np.arange(len(baseline.pairings) + 1)).tolist()
    seeds = baseline.seed.tolist()
    errors = [f"{error:.{DIGITS}g}" for error in baseline.error.tolist()]
    counted = np.isfinite(baseline.mistakes).all()
    mistakes = baseline.mistakes.astype(np.int64).tolist() if counted else None
    results = []
    for keys, (first, end) in zip(baseline.pairings.to_dict("records"), pairwise(edges), strict=True):
        fields = [json.dumps(keys)[1:-1], f'"seeds": {seeds[first:end]}']
        fields.append(f'"errors": [{", ".join(errors[first:end])}]')
        if mistakes:
            fields.append(f'"mistakes": {mistakes[first:end]}')
        results.append("{" + ", ".join(fields) + "}")
    sections = [
        f'"{MARK}": {FORMAT}',
        _listed("results", results),
        _listed("learners", (json.dumps(one, default=vars) for one in baseline.learners)),
        _listed("scenarios", (json.dumps(one, default=vars) for one in baseline.scenarios)),
    ]
    return "{" + ", ".join(sections) + "}\n"


def _holds_something_else(path: Path) -> bool:
    if not (path.is_file() and path.stat().st_size):
        return False
    with path.open("rb") as file:
        return MARK.encode() not in file.read(200)


def save(baseline: Baseline, path: Path) -> None:
    try:
        if not path.name:
            cause = "it names no file"
        elif _holds_something_else(path):
            cause = "it holds something else, which would be lost"
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, lambda file: file.write(_text(baseline).encode()))
            return
    except OSError as error:
        cause = str(error.strerror)
    raise InputError(f"Cannot write the baseline {path}: {cause}. Choose another file.")


def read(path: Path) -> Baseline:
    remedy = "Make one with `drifbench gate --save-baseline FILE`."
    try:
        stored = json.loads(path.read_bytes())
        if stored[MARK] <= FORMAT:
            return _decoded(stored)
    except OSError as error:
        raise InputError(f"Cannot read the baseline {path}: {error.strerror}. {remedy}") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(f"{path} is empty, damaged or no baseline. {remedy}") from None
    raise InputError(f"The baseline {path} is of a newer format. Upgrade drifbench.")


def _decoded(stored: dict[str, Any]) -> Baseline:
    rows = stored["results"]
    counts = [len(row["seeds"]) for row in rows]
    keys = [(str(row["scenario"]), int(row["steps"]), str(row["learner"])) for row in rows]
    mistakes = [row.get("mistakes", [np.nan] * len(row["seeds"])) for row in rows]
    baseline = Baseline(
        pairings=pd.DataFrame(keys, columns=KEYS),
        pairing=np.arange(len(rows)).repeat(counts),
        seed=np.fromiter(chain.from_iterable(row["seeds"] for row in rows), np.int64),
        error=np.fromiter(chain.from_iterable(row["errors"] for row in rows), np.float64),
        mistakes=np.fromiter(chain.from_iterable(mistakes), np.float64),
        learners=list(map(_subject, stored.get("learners", ()))),
        scenarios=list(map(_subject, stored.get("scenarios", ()))),
    )
    whole = counts == [len(row["errors"]) for row in rows] == list(map(len, mistakes))
    if (
        not (whole and min(counts) > 0 and np.isfinite(baseline.error).all())
        or baseline.pairings.duplicated().any()
    ):
        raise ValueError("its rows are incomplete or repeated")
    return baseline


def _subject(stored: dict[str, Any]) -> Subject:
    parameters = decoded_parameters(stored["parameters"])
    return Subject(str(stored["name"]), str(stored["plugin"]), parameters, str(stored["data"]))
