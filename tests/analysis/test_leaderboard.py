import numpy as np
import pandas as pd
import pytest
from fabricated import DRIFTS, FAILED, MISSING, ONE, SWEEP, noise, store
from scipy import stats

import drifbench
from drifbench import Spec

RATES = np.sqrt(4 * DRIFTS)


def test_figures_and_ties():
    errors = 0.05 * noise(0, 10)
    board = store({"c": 2 * errors, "b": 1.01 * errors, "a": errors}).leaderboard()
    assert board[["learner", "rank"]].to_numpy().tolist() == [["a", 1], ["b", 1], ["c", 3]]
    interval = stats.ttest_1samp(errors, 0).confidence_interval()
    expected = errors.mean(), *interval, errors.mean() / np.sqrt(4e-3)
    assert board.loc[0, ["error", "low", "high", "ratio"]].tolist() == pytest.approx(expected)


def test_overall_is_by_the_worst_ratio_not_the_mean():
    ratios = {"spiky": [[0.1], [0.1], [2.7]], "steady": [[1.0], [1.2], [1.0]]}
    overall = store(
        {name: RATES * r * noise(1, 8, size=1e-6) for name, r in ratios.items()}, SWEEP
    ).leaderboard(overall=True)
    assert overall[["learner", "rank"]].to_numpy().tolist() == [["steady", 1], ["spiky", 2]]
    assert overall.loc[1, ["worst_ratio", "mean_ratio"]].tolist() == pytest.approx([2.7, 0.3], rel=1e-4)
    assert overall["worst_scenario"][1] == "random-drift(d=4, delta=1e-5)"


@pytest.mark.parametrize("flag", ["failed", "missing", "not applicable"])
def test_skipping_the_hardest_scenario_earns_no_rank(flag):
    sly = 0.1 * RATES * np.ones(4)
    sly[2] = [0.0001, 0.0001, 0.0001, FAILED] if flag == "failed" else MISSING
    results = store({"sly": sly, "honest": RATES * np.ones(4)}, SWEEP, absent=[(2, 0)] * (flag[0] == "n"))
    for table in (results.leaderboard()[-2:], results.leaderboard(overall=True)):
        assert table["learner"].tolist() == ["honest", "sly"]
        assert table["rank"].tolist() == [1, pd.NA]
        assert flag in table["flag"].iloc[1]
    assert np.isnan(results.leaderboard(wide=True).set_index("learner").loc["sly"].iloc[2])


def test_stale_cells_and_references_take_no_rank():
    store({"a": [0.001] * 3, "b": [0.02] * 3, Spec("bayes"): [0.0001] * 3}, SWEEP)
    store({"a": [0.03] * 3}, ONE, version=1)
    results = store({"b": [0.02] * 3}, SWEEP)
    board = results.leaderboard().set_index("learner")
    assert board.loc["a", "flag"].tolist() == ["", "stale", "stale"]
    assert board.loc["a", "rank"].tolist() == [2, pd.NA, pd.NA]
    assert board.loc["bayes", "rank"].isna().all()
    assert results.leaderboard(overall=True).dropna(subset="rank")["learner"].tolist() == ["b"]


def test_each_setting_has_its_ranking_and_short_scenarios_count_in_none():
    scenarios = [ONE, "random-drift(delta=1e-7)", "agnostic-ramp(gamma=1e-3)"]
    results = store({"a": [0.01, 0.01]}, scenarios, steps=10_000)
    assert results.leaderboard()["flag"].tolist() == ["", "short", ""]
    assert results.leaderboard(overall=True)[["setting", "scenarios"]].to_numpy().tolist() == [
        ["realizable", 1],
        ["agnostic", 1],
    ]


def test_no_mistakes_do_not_zero_the_mean_ratio():
    assert (
        store({"a": [[0, 0], [0.1, 0.1], [0.1, 0.1]]}, SWEEP).leaderboard(overall=True)["mean_ratio"][0] > 0
    )


def test_the_overall_table_has_the_highest_floor():
    results = store({"a": [0.01, 0.01]}, [ONE, "theorem10(delta=1e-3)", "theorem11(gamma=1e-3)"])
    rows = results.leaderboard()
    assert results.leaderboard(overall=True)["floor_ratio"][0] == (rows["floor"] / rows["rate"]).max() > 0


def test_replaying_the_same_rows_is_no_evidence(write):
    write("rows.csv", "x,y\n" + "".join(f"{step % 7},{int(step % 7 > 2)}\n" for step in range(200)))
    options = {"learners": ["majority", "previous-label"], "only": True, "inline": True}
    options["adversaries"] = "replay(path=rows.csv, target=y)"
    one, twenty = (drifbench.run(seeds=seeds, out=str(seeds), **options) for seeds in (1, 20))
    pd.testing.assert_frame_equal(one.leaderboard(), twenty.leaderboard())
    assert twenty.leaderboard()[["rank", "flag"]].to_numpy().tolist() == [[1, "untested"], [2, "untested"]]
    for results in (one, twenty):
        assert results.compare("majority", "previous-label")["verdict"].tolist() == ["undecided"] * 2


def test_a_scenario_may_have_the_name_of_a_column():
    wide = store({"a": [0.1]}, ["sea(label=learner)", "led(label=mean_rank)"]).leaderboard(wide=True)
    assert wide.to_dict("records") == [{"learner": "a", "'learner'": 0.1, "'mean_rank'": 0.1, "mean_rank": 1}]


def test_a_score_has_no_interval_over_1_and_no_spread_from_rounding():
    results = store({"a": [-0.09, 0.1], "b": [0.9, 0.9 + 1e-16]}, "sea")
    assert results.leaderboard(measure="accuracy")["high"].max() == 1
    assert results.board("accuracy").table["varies"].tolist() == [True, False]
