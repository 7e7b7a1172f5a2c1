import json
from pathlib import Path

import numpy as np
import pytest
from fabricated import FAILED, MISSING, ONE, SWEEP, noise, store

import drifbench
from drifbench import InputError, Spec
from drifbench.analysis import regression

BASE = 0.05 * noise(0, 3, 10, size=0.2)


@pytest.fixture(autouse=True)
def baseline(empty_folder):
    assert store({"a": BASE, "b": BASE}, SWEEP, out="before").gate(save_baseline="base.json")["passed"].all()


def blamed(table):
    return table[~table["passed"]][["learner", "verdict"]].to_numpy().tolist()


def test_a_regression_is_both_large_and_significant_and_names_outlive_edits():
    mine = BASE * [[1.25], [1.05], [1]]
    mine[2, 0] += 0.2
    results = store({"a": mine, "b": BASE / 2, "c": BASE}, SWEEP, version=1)
    table = results.gate("base.json")
    assert blamed(table) == [["a", "regressed"]]
    assert table["change"][0] == pytest.approx(0.25, rel=1e-4)
    assert sorted(set(table["verdict"])) == ["improved", "new", "ok", "regressed", "undecided"]
    assert len(blamed(results.gate("base.json", tolerance=0.01))) == 2
    assert not blamed(results.gate("base.json", tolerance=0.3))


def test_rounding_is_no_regression():
    before = store({"a": [0.1234564] * 5}, out="exact")
    before.gate(save_baseline="exact.json")
    assert not blamed(before.gate("exact.json", tolerance=0))


@pytest.mark.parametrize(
    ("errors", "options", "count"),
    [
        ({"a": BASE}, {}, 3),
        ({"a": BASE[0], "b": BASE[0]}, {"scenarios": ONE}, 4),
        ({"a": BASE[:, :9], "b": BASE[:, :9]}, {}, 6),
        ({"a": BASE, "b": BASE}, {"first": 100}, 6),
        ({"a": BASE, "b": BASE}, {"steps": 50_000}, 6),
        ({"a": BASE, "b": BASE}, {"absent": [(0, 1)]}, 1),
        ({"a": BASE * MISSING, "b": BASE * MISSING}, {}, 6),
    ],
)
def test_what_the_baseline_has_must_be_there(errors, options, count):
    table = store(errors, **{"scenarios": SWEEP} | options).gate("base.json")
    assert [verdict for _, verdict in blamed(table)] == ["missing"] * count


def test_a_failure_fails_and_saves_no_baseline():
    assert blamed(store({"a": [0.1, FAILED]}).gate(save_baseline="new.json")) == [["a", "failed"]]
    assert not Path("new.json").exists()


def test_results_of_older_code_do_not_pass():
    store({"a": BASE[0]}, ONE, out="before", version=1)
    assert blamed(drifbench.load("before", all=True).gate("base.json")) == [["a", "stale"]] * 2


def test_one_seed_cannot_excuse_a_rise():
    store({"a": [0.1]}, out="lone").gate(save_baseline="lone.json")
    assert blamed(store({"a": [0.2]}).gate("lone.json")) == [["a", "one seed"]]


def test_filters_narrow_the_baseline_but_not_to_nothing():
    store({"a": BASE, "c": BASE}, [SWEEP])
    assert not blamed(drifbench.load(learners="a").gate("base.json"))
    assert blamed(drifbench.load(learners="c").gate("base.json"))
    store({"a": BASE[0]}, ONE)
    assert len(blamed(drifbench.load(learners="a", adversaries="random-drift").gate("base.json"))) == 2


def test_max_ratio_needs_no_baseline_but_needs_a_ratio():
    rate = np.sqrt(4e-3)
    assert blamed(store({"a": [1.9 * rate], "b": [2.1 * rate]}).gate(max_ratio=2)) == [
        ["b", "over max ratio"]
    ]
    assert blamed(store({"a": [0.1]}, "random-drift(delta=0)").gate(max_ratio=2)) == [
        ["a", "nothing to compare"]
    ]


def test_a_baseline_does_not_grow_for_ever():
    results = store({"a": 0.1 * noise(1, 3000)})
    results.gate(save_baseline="long.json")
    assert len(json.loads(Path("long.json").read_text())["results"][0]["errors"]) == 1000
    assert not blamed(results.gate("long.json"))


def test_bad_input():
    results, good = drifbench.load("before"), Path("base.json").read_text()
    empty = '{"drifbench_baseline": 1, "results": []}'
    for text in ("", "[]", empty, good[:200], good.replace('"errors": [', '"errors": [NaN, ')):
        Path("bad.json").write_text(text)
        with pytest.raises(InputError, match="no baseline"):
            results.gate("bad.json")
    for options in ({}, {"baseline": "absent"}, {"max_ratio": np.nan}, {"save_baseline": "before"}):
        with pytest.raises(InputError):
            results.gate(**options)


TEN = f"random-drift(delta=1e-3, run={list(range(1, 11))})"


def test_a_few_ruined_trials_are_a_regression_though_no_row_shows_it_alone():
    before = 0.05 * noise(1, 10, 10, size=0.1)
    store({"a": before}, TEN, out="ten").gate(save_baseline="ten.json")
    now = 0.05 * noise(2, 10, 10, size=0.1)
    now[range(6), range(6)] = 0.3
    results = store({"a": now}, TEN)
    table = results.gate("ten.json")
    assert blamed(table) == [["a", "regressed"]] * 6 and (table["low"] < 0).all()
    assert table["detail"][0] == "1 of 10 trials got far worse"
    assert not blamed(results.gate("ten.json", tolerance=1))


@pytest.mark.parametrize(
    ("dead_before", "dead_now", "least", "most"),
    [(0, 0.3, 0.99, 1), (0, 0.1, 0.9, 1), (0, 0.6, 0.99, 1), (0, 0, 0, 0.01), (0.3, 0.3, 0, 0.01)],
)
def test_how_often_a_learner_with_dead_trials_fails(dead_before, dead_now, least, most):
    runs, rng = 100, np.random.default_rng(3)
    row, learner, exact = np.arange(10).repeat(10), np.zeros(10, np.int64), np.zeros(10, bool)

    def fails():
        before, now = (
            np.where(rng.random(100) < dead, 0.3, rng.normal(0.05, 0.005, 100))
            for dead in (dead_before, dead_now)
        )
        found = regression.rises(
            regression.Trials(row, before, now, 9000 * (now - before)), learner, exact, 0.1
        )
        large = found["rise"] > 0.1 * found["baseline"]
        return (large & (found["on_its_own"] | found["throughout"] | (found["broke"] > 0))).any()

    slack = 2 * np.sqrt(0.01 * 0.99 / runs)
    assert least - slack <= np.mean([fails() for _ in range(runs)]) <= most + slack


def test_one_heavily_weighted_mistake_ruins_no_trial():
    before, now = np.full(100, 0.01), np.tile([0.07] + [0.01] * 9, 10)
    chance = np.random.default_rng(4).normal(0, 20, 100)
    for more_mistakes, broken in ((chance, 0), (chance + 9000 * (now - before), 10)):
        trials = regression.Trials(np.arange(10).repeat(10), before, now, more_mistakes)
        assert (
            regression.rises(trials, np.zeros(10, np.int64), np.zeros(10, bool), 0.1)["broke"].sum() == broken
        )


def test_few_seeds_cannot_excuse_a_large_rise():
    store({"a": [0.03, 0.04]}, out="two").gate(save_baseline="two.json")
    assert blamed(store({"a": [0.3, 0.5]}).gate("two.json")) == [["a", "few seeds"]]


def test_a_filter_with_parameters_or_over_labels_hides_nothing_that_is_missing():
    short, long = (
        Spec("windowed-erm", window=size, label=name) for size, name in ((3, "short"), (6, "long"))
    )
    options = {"only": True, "inline": True, "seeds": 2, "steps": 200}
    drifbench.run(learners=[short, long], adversaries=SWEEP, out="all", **options).gate(
        save_baseline="all.json"
    )
    drifbench.run(learners=short, adversaries=ONE, **options)
    bare = json.loads(Path("all.json").read_text())
    del bare["learners"], bare["scenarios"]
    Path("bare.json").write_text(json.dumps(bare))  # as the first release wrote it
    for file in ("all.json", "bare.json"):
        for name in ("random-drift(d=4)", "random-drift(noise=0)", "random-drift(delta=[1e-3, 1e-4, 1e-5])"):
            assert len(blamed(drifbench.load(learners="short", adversaries=name).gate(file))) == 2
        assert blamed(drifbench.load(learners="windowed-erm", adversaries=ONE).gate(file)) == [
            ["long", "missing"]
        ]
        assert not blamed(drifbench.load(learners="short", adversaries=ONE).gate(file))


@pytest.mark.parametrize(
    ("options", "detail"),
    [
        ({"first": 100}, "the baseline has seeds 0:10, and the results 100:110"),
        ({"steps": 50_000}, "the baseline has 100,000 steps, and the results 50,000"),
        ({"scenarios": "theorem10(d=[1, 2, 3])"}, "the results lack this scenario"),
        ({"scenarios": "theorem10(d=[1, 2, 3])", "out": "before"}, "--all"),
        ({"absent": [(0, 0)]}, "not applicable: it cannot"),
    ],
)
def test_missing_says_what_differs(options, detail):
    assert (
        detail
        in store({"a": BASE, "b": BASE}, **{"scenarios": SWEEP} | options).gate("base.json")["detail"][0]
    )


def test_the_same_data_by_another_path_passes_and_other_data_does_not(write):
    def run(path, rows):
        write(path, "x,y\n" + "1,0\n2,1\n" * 10 + rows)
        spec = f"replay(path={path}, target=y)"
        return drifbench.run(
            learners="coin", only=True, adversaries=spec, out=f"{path}.out", seeds=2, inline=True
        )

    run("a.csv", "3,1\n").gate(save_baseline="data.json")
    assert run("elsewhere/b.csv", "3,1\n").gate("data.json")["verdict"].tolist() == ["ok"]
    assert blamed(run("c.csv", "3,0\n").gate("data.json")) == [["coin", "missing"]]
