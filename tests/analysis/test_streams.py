import numpy as np
import pandas as pd
import pytest
from fabricated import FAILED, ONE, noise, store, streams
from scipy import stats

import drifbench
from drifbench.analysis.streams import AcrossStreams, streams_needed

COUNT = 12
LEVELS = np.random.default_rng(0).uniform(0.05, 0.3, (COUNT, 1))  # streams differ far more than learners
ERRORS = {
    "good": 0.7 * LEVELS * noise(1, COUNT, 1, size=0.03),
    "fair": LEVELS * noise(2, COUNT, 1, size=0.03),
    "twin": LEVELS * noise(3, COUNT, 1, size=0.03),
}


def test_mean_ranks_and_tests_are_scipys():
    results = store(ERRORS, streams(COUNT))
    table = results.leaderboard(overall=True).set_index("learner")
    figures = np.hstack(list(ERRORS.values()))
    assert table["mean_rank"][list(ERRORS)].tolist() == pytest.approx(stats.rankdata(figures, axis=1).mean(0))
    assert table["friedman_p"].iloc[0] == pytest.approx(stats.friedmanchisquare(*figures.T).pvalue)
    assert table["rank"].to_dict() == {"good": 1, "fair": 2, "twin": 2}
    pair = results.pairs().set_index(["learner", "other"]).loc["good", "fair"]
    p = stats.wilcoxon(figures[:, 0], figures[:, 1]).pvalue
    assert pair[["wins", "p_value", "holm_p"]].tolist() == pytest.approx([COUNT, p, 3 * p])


def test_a_higher_measure_turns_the_order_round_and_not_the_ranks():
    results = store(ERRORS, streams(COUNT))
    by_accuracy = results.leaderboard(measure="accuracy")
    assert by_accuracy["learner"].tolist() == results.leaderboard()["learner"].tolist()
    assert by_accuracy["accuracy"].tolist() == pytest.approx(0.9 - by_accuracy["error"])
    overall = results.compare("good", "fair", measure="accuracy").iloc[-1]
    assert (overall["scenario"], overall["verdict"]) == ("overall", "better") and overall["difference"] > 0
    assert results.leaderboard(measure="bayes_error")["rank"].isna().all()


def test_many_seeds_do_not_make_up_for_few_streams():
    results = store({name: errors[:3] * noise(4, 30) for name, errors in ERRORS.items()}, streams(3))
    table = results.leaderboard(overall=True)
    assert table["learner"][0] == "good" and set(table["flag"]) == {"untested"}
    assert results.compare("good", "fair")["verdict"].tolist() == ["better"] * 3 + ["undecided"]


def test_one_stream_under_many_delays_is_one_stream():
    results = store(ERRORS, f"sea(delay={list(range(1, COUNT + 1))})")
    assert set(results.leaderboard(overall=True)["streams"]) == {1}
    assert results.compare("good", "fair")["verdict"].iloc[-1] == "undecided"


def test_a_learner_that_skips_a_stream_has_no_mean_rank():
    sly = 0.1 * LEVELS
    sly[3] = FAILED
    table = store(ERRORS | {"sly": sly}, streams(COUNT)).leaderboard(overall=True)
    assert table["learner"].iloc[-1] == "sly" and table["mean_rank"].iloc[[0, -1]].tolist() == pytest.approx(
        [1, np.nan], nan_ok=True
    )


def test_scenarios_with_a_rate_keep_their_own_ranking():
    store({"a": [0.1, 0.11], "b": [0.2, 0.22]}, [ONE, streams(2)])
    results = drifbench.load()
    assert results.leaderboard(overall=True)["setting"].unique().tolist() == ["realizable", "by mean rank"]
    assert results.compare("a", "b")["scenario"].tolist()[-2:] == ["overall, without a rate", "overall"]


def test_equal_learners_are_seldom_told_apart():
    runs, rng = 150, np.random.default_rng(5)
    tables = (pd.DataFrame(rng.random((COUNT, 1)) * rng.lognormal(0, 0.2, (COUNT, 4))) for _ in range(runs))
    alarms = np.mean([AcrossStreams(table).beats.any() for table in tables])
    assert alarms <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / runs)


def test_the_streams_said_to_be_needed_are_just_enough():
    for count, told_apart in ((streams_needed(3) - 1, False), (streams_needed(3), True)):
        table = pd.DataFrame(np.arange(1, count + 1)[:, None] * [1.0, 2, 4])
        assert (AcrossStreams(table).pairs["holm_p"] <= 0.05).any() == told_apart


def test_the_diagram_joins_exactly_the_pairs_that_are_not_told_apart():
    across = AcrossStreams(pd.DataFrame([[1.0, 2, 3, 4]]))
    across.beats = np.array([[0, 1, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]], bool)
    assert across.alike() == [[0, 2], [1, 2, 3]]
