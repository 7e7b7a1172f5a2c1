"""The exponent of each learner's error against drift, or against d, within each family of scenarios."""

import numpy as np
import pandas as pd

from drifbench import theory
from drifbench.analysis import statistics
from drifbench.analysis.flags import flagged
from drifbench.analysis.leaderboard import Board
from drifbench.errors import InputError
from drifbench.plan.spec import canonical
from drifbench.record import ScenarioRecord, Value, Written

COLUMNS = ["family", "learner", "exponent", "low", "high", "optimal", "points"]
COLUMNS += ["worst_ratio", "floor_ratio", "slope", "flag"]
LEAST_POINTS = 3
SATURATED = 0.2  # the best fixed threshold errs at ¼ however fast the target moves, so curves bend here
HORIZONS = 1.1  # the most by which the longest horizon of a family may exceed the shortest


def family(scenario: ScenarioRecord, against: str) -> str:
    """The scenario's spec, with * for what varies. With two drifts, a family keeps their ratio."""
    parameters: dict[str, Value] = {key: scenario.parameters[key] for key in scenario.shown}
    varying = ("d",) if against == "d" else scenario.drift_parameters
    parameters |= {key: Written("*") for key in varying if key in parameters}
    if scenario.gamma and scenario.delta and set(varying) == {"gamma", "delta"}:
        parameters["gamma"] = Written(f"{scenario.gamma / scenario.delta:.3g}*delta")
    return canonical(scenario.plugin, parameters)


def points(board: Board, against: str = "drift") -> pd.DataFrame:
    """The pairings that have a rate, each with its `family` and its place `x` on the axis."""
    if against not in ("drift", "d"):
        raise InputError(f"An exponent is against drift or d, not {against!r:.60}.")
    facts, table = board.view.scenarios, board.table
    alpha = theory.combined_drift(facts["gamma"], facts["delta"])  # type: ignore[arg-type]
    drift = facts["gamma"].where(facts["setting"] == "agnostic", alpha)
    # Namesakes of other code are another family, but another horizon is not: that is flagged.
    families = [family(one.record, against) + one.place for one in board.view.selection.scenarios]
    added = pd.DataFrame(
        {
            "family": families,
            "x": facts["d"] if against == "d" else drift,
            "optimal": facts["exponent"],
            "episodic": facts["episode"].notna(),
        }
    )
    return table[(table["rate"] > 0) & ~table["refused"]].join(added, on="scenario_number")


def fit(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each family and learner. `slope` is the line through the logarithms, whatever its flags."""
    points = points.assign(
        family_number=pd.factorize(points["family"])[0],
        log_x=np.log(points["x"]),
        floor_ratio=points["floor"] / points["rate"],
        saturated=points["error"] > SATURATED,
        zero=points["error"] <= 0,
        lacking=points["seeds"] + points["failed"] == 0,
    )
    each = points.groupby(["family_number", "learner_number"])
    fits = each[["family", "learner", "title", "optimal", "budget", "reference"]].first()
    groups = each.ngroup()
    # The slope is a weighted sum of the logarithms, and the streams of different scenarios are independent.
    centred = points["log_x"] - each["log_x"].transform("mean")
    weights = centred / (centred**2).groupby(groups).transform("sum")
    error = points["error"].where(points["error"] > 0).to_numpy()
    logs = statistics.Estimate(
        np.log(error), points["standard_error"].to_numpy() / error, points["seeds"].to_numpy(np.float64)
    )
    slope = statistics.combined(logs, weights.to_numpy(), np.asarray(groups, np.int64), len(fits))

    count = each["x"].nunique()
    seen = each[["saturated", "short", "zero", "failed", "stale", "lacking"]].any()
    flags = {
        "too few points": count < LEAST_POINTS,
        "saturated": seen["saturated"],
        "short horizon": seen["short"],
        # A learner that starts afresh in each episode cannot tell the horizon.
        "mixed horizons": (each["steps"].max() > HORIZONS * each["steps"].min()) & ~each["episodic"].all(),
        "zero errors": seen["zero"],
        "failed": seen["failed"],
        "stale": seen["stale"],
        "missing": seen["lacking"],
    }
    fits = flagged(fits.assign(slope=np.where(count > 1, slope.mean, np.nan), points=count), flags)
    exponent, half = fits["slope"].mask(fits["flags"].astype(bool)), slope.half_width()
    return fits.assign(
        exponent=exponent,
        low=exponent - half,
        high=exponent + half,
        worst_ratio=each["ratio"].max(),
        floor_ratio=each["floor_ratio"].max(),
    ).reset_index()
