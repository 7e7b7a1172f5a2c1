import json
import subprocess
import sys

import numpy as np
import pytest
from fabricated import DRIFTS, FAILED, HOSTILE, SWEEP, noise, store, streams

from drifbench import Spec

NAME = HOSTILE[4]
TABLES = {
    "leaderboard": "scenario learner rank seeds failed error low high rate ratio paper_rate floor bound flag",
    "leaderboard --overall": "learner rank worst_ratio worst_scenario mean_ratio",
    "leaderboard --measure accuracy": "scenario learner rank accuracy low high",
    "rates": "family learner exponent low high optimal flag",
    f"compare {NAME} a|b": "scenario difference low high verdict",
    f"compare {NAME} a|b --measure accuracy": "accuracy other_accuracy verdict",
    "gate --max-ratio 100": "scenario learner verdict",
}


@pytest.fixture
def results(empty_folder):
    return store({name: (1 + i / 5) * DRIFTS**0.5 * noise(i, 3, 8) for i, name in enumerate(HOSTILE)}, SWEEP)


@pytest.mark.parametrize("command", TABLES)
def test_every_table_comes_in_every_format(cli, results, command):
    out = {}
    for format in ("table", "csv", "json", "markdown", "latex"):
        status, out[format], error = cli(*command.split(), "--format", format)
        assert (status, error) == (0, "")
    rows = json.loads(out["json"])
    assert set(TABLES[command].split()) <= rows[0].keys()
    assert out["csv"].count("\n") == out["latex"].count("\\\\\n") == len(rows) + 1
    assert out["markdown"].count(" |\n") == len(rows) + 2
    assert "<script" not in out["markdown"] + out["latex"] and r"\footnotesize" in out["latex"]
    assert NAME in out["table"] or command.startswith("gate")


@pytest.mark.parametrize("command", ["leaderboard", "leaderboard --wide", "rates", "gate --max-ratio 0.1"])
def test_long_names_and_many_scenarios_fit_80_columns_with_their_figures(cli, command):
    scenarios = "random-drift(delta=[1e-3, 3e-4, 1e-4], run=[1, 2, 3], noise=0.125)"
    store({"x" * 150: [0.123] * 2, "short": [0.01, FAILED]}, scenarios)
    out = cli(*command.split())[1]
    assert max(map(len, out.splitlines())) <= 80 and "…" not in out
    assert "6.15" in out or "0.123" in out
    assert "fail" in out


def test_wide_is_the_table_for_a_paper(cli):
    spread = np.array([-0.01, -0.01, 0, 0.01, 0.01])
    errors = {
        "a": np.add(spread, [[0.1], [0.3]]),
        "b": 2 * spread + [[0.2], [0.1]],
        "c": [[0.3] * 5, [0] * 4 + [FAILED]],
    }
    store(errors, ["sea", "led"])
    *table, _, caption = cli("leaderboard", "--wide", "--measure", "accuracy", "--format", "markdown")[
        1
    ].splitlines()
    assert table == [
        "| scenario | a | b | c | Bayes limit |",
        "| --- | ---: | ---: | ---: | ---: |",
        "| sea | **0.8000 ± 0.0100** | 0.7000 ± 0.0200 | 0.6000 | 0.9000 |",
        "| led | 0.6000 ± 0.0100 | **0.8000 ± 0.0200** | failed | 0.9000 |",
        "| mean rank | **1.50** | **1.50** |  |  |",
    ]
    assert caption.startswith("accuracy: ") and "standard deviation over 5 seeds" in caption
    assert "excess" in cli("leaderboard", "--wide", "--format", "latex")[1]
    assert "0.100 ± 0.010*" in cli("leaderboard", "--wide")[1]
    assert cli("leaderboard", "--wide", "--format", "csv")[1].startswith("learner,sea,led,mean_rank\na,0.1")


def test_many_scenarios_without_a_rate_show_their_figures(cli):
    store({"a": [0.123], "b": [0.456]}, streams(13))
    out = cli("leaderboard")[1]
    assert out.count("0.123*") == out.count("0.456") == 13 and "mean rank over 13 streams" in out


def test_rates_prints_a_flag_in_place_of_a_number_and_says_how_to_sweep(cli):
    store({"stuck": 0.3 * DRIFTS**0.01}, SWEEP)
    assert "none saturated" in cli("rates")[1]
    assert "d=[2, 4, 8]" in cli("rates", "--against", "d")[1]


def test_learners_on_different_scenarios_get_no_blank_matrix(cli):
    for d in (1, 2, 3):
        store({f"on{d}": [0.1]}, f"theorem10(d={d}, delta=[1e-3, 3e-4, 1e-4])")
    out = cli("leaderboard", "--all")[1]
    assert (
        "9 scenarios\nNot run on all" in out
        and "drifbench rates" in " ".join(out.split())
        and "Ratio on each" not in out
    )


def test_an_edit_is_compared_and_gated(cli, write):
    source = """
        from drifbench import Learner
        class Mine(Learner):
            def __init__(self, task): pass
            def predict(self, x): return %s
            def learn(self, x, y): pass
    """
    run = ["run", "--only", "-l", "mine.py", "-a", "theorem10(delta=1e-3)", "--steps", 1000, "--inline"]
    write("mine.py", source % "0")
    assert cli(*run)[0] == cli("gate", "--save-baseline", "base.json")[0] == 0
    assert cli("gate", "--baseline", "base.json")[:2] == (
        0,
        "Gate passed. Of 1 result: 1 ok. Errors may rise by 10%.\n",
    )
    write("mine.py", source % "True")
    assert cli(*run)[0] == 0
    assert "Mine is worse than Mine@previous" in cli("compare", "Mine", "Mine@previous")[1]
    status, out, _ = cli("gate", "--baseline", "base.json", "--format", "markdown")
    assert status == 1 and out.startswith("### Gate failed") and "| Mine | theorem10" in out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("rates nowhere", "does not exist"),
        ("leaderboard --wide --overall", "Choose one"),
        ("compare a|b nobody", "no learner"),
        ("compare a|b a|b@previous", "one version"),
        ("leaderboard --measure acuracy", "Did you mean accuracy"),
        ("compare a|b =1+1 --measure bayes_error", "describes the stream"),
        ("leaderboard --seeds 5:2", "eeds"),
        ("gate", "nothing to compare"),
        ("gate --max-ratio 1 --tolerance -1", "from 0 on"),
        ("report --out results", ".html"),
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, results, command, cause):
    status, out, error = cli(*command.split())
    assert (status, out, error.count("\n")) == (2, "", 1) and cause in error


def test_a_report_says_when_it_cannot_be_written(cli, results, write):
    write("file", "")
    status, _, error = cli("report", "--out", "file/page.html")
    assert status == 2 and "Cannot write" in error


def test_tables_import_nothing_slow(results):
    script = """if True:
        import sys
        from drifbench.cli import app
        assert "numpy" not in sys.modules
        for command in ("leaderboard", "rates", "compare a|b =1+1", "gate --max-ratio 9"):
            app(command.split(), standalone_mode=False)
        assert not {"matplotlib", "scipy.stats", "jinja2", "ray"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_no_command_writes_over_a_file_of_another_kind(cli, write):
    mine, data = write("mine.py", "precious"), write("data.csv", "x,y\n1,0\n2,1\n")
    assert cli("run", "--only", "-l", "coin", "-a", "theorem10", "--seeds", 2, "--inline")[0] == 0
    assert cli("gate", "--save-baseline", mine)[0] == 2
    assert cli("stream", "replay(path=data.csv, target=y)", "--out", data)[0] == 2
    assert (mine.read_text(), data.read_text()) == ("precious", "x,y\n1,0\n2,1\n")
    assert cli("gate", "--save-baseline", "b.json")[0] == cli("gate", "--save-baseline", "b.json")[0] == 0
    assert "may rise by 1,000%" in cli("gate", "--baseline", "b.json", "--tolerance", 10)[1]


def test_a_lead_for_want_of_seeds_is_marked_and_not_shared(cli):
    store({"a": [0.3, 0.35, 0.4], "b": [0.5, 1.7, 5]})
    row = cli("leaderboard", "--wide", "--format", "markdown")[1].splitlines()[2]
    assert row.count("**") == 2 and "untested" in cli("leaderboard", "--wide")[1]
    assert "1?  a" in cli("leaderboard")[1]


def test_a_drift_of_another_name_makes_a_family(cli, write):
    write(
        "mine.py",
        """
        from drifbench.adversaries.random_drift import RandomDrift
        class Mine(RandomDrift):
            def __init__(self, speed=1e-3): super().__init__(delta=speed)
        """,
    )
    cli(
        "run",
        "--only",
        "-l",
        "windowed-erm",
        "-a",
        "mine.py(speed=[1e-3, 3e-4, 1e-4])",
        "--seeds",
        2,
        "--inline",
    )
    (row,) = json.loads(cli("rates", "--format", "json")[1])
    assert (row["family"], row["points"]) == ("Mine(speed=*)", 3)


def test_means_line_up_whether_or_not_they_have_a_spread(cli):
    store({"a": [[0.1, 0.2], [0.3, 0.3]], "b": [[0.4, 0.5], [0.6, 0.7]]}, ["sea", "led"])
    _, varied, steady, *_ = cli("leaderboard", "--wide")[1].splitlines()
    assert varied.index("0.150") == steady.index("0.300")
    assert r"0.300\phantom{ {\scriptsize" in cli("leaderboard", "--wide", "--format", "latex")[1]


def test_heads_are_numbered_only_where_that_saves_a_block(cli):
    def heads(count):
        store({f"a-longer-name--{i}": [0.1 + i / 10, 0.5] for i in range(count)}, "sea", f"r{count}")
        return cli("leaderboard", f"r{count}", "--wide")[1]

    assert "(1)" in heads(4) and "(1)" not in heads(5)  # which take two blocks either way


def test_a_caption_says_what_a_tie_and_a_missing_mean_rank_mean(cli):
    store({"a": [0.1] * 2, "b": [0.1] * 2, "c": [0.3, FAILED]}, streams(2))
    caption = cli("leaderboard", "--wide", "--measure", "accuracy", "--format", "markdown")[1]
    assert "within 2% in their shortfall from 1" in caption and "among the 2 learners" in caption
    assert "within 2%." in cli("leaderboard", "--wide", "--format", "markdown")[1]


def test_one_learner_has_no_mean_rank_and_a_refusal_no_seeds(cli):
    store({"a": [0.1, 0.2]}, streams(2), absent=[(1, 0)])
    out = cli("leaderboard")[1]
    assert "mean rank" not in out and "0 seeds" not in out and "2 seeds of" in out


def test_list_calls_a_stream_a_stream(cli):
    assert cli("list", "sea")[1].startswith("sea (stream)")
    assert cli("list", "theorem10")[1].startswith("theorem10 (adversary)")


def test_tables_for_a_paper_say_what_they_are_of(cli):
    store({Spec("constant"): [0.1, 0.2], Spec("constant", value=1): [0.3, 0.4]}, streams(2))
    overall = cli("leaderboard", "--overall", "--format", "markdown")[1]
    assert overall.startswith("| learner | rank | mean_rank | flag |") and "over 2 streams" in overall
    compared = cli("compare", "constant", "constant(value=1)", "--format", "markdown")[1]
    assert "constant(value=0) against constant(value=1)" in compared
