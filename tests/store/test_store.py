import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from fabricated import store
from processes import DRIFBENCH, Command, figures, stored

import drifbench
from drifbench.engine import backlog
from drifbench.plan import fingerprint
from drifbench.plan.spec import parse
from drifbench.record import Written
from drifbench.store import writer
from drifbench.store.layout import FORMAT, METADATA

WORDS = ["run", "--only", "-l", "coin", "-l", "majority", "-a", "theorem10(d=[1, 2])", "--steps", "500"]
REFUSES = """
    import drifbench
    class Refuses(drifbench.Learner):
        predict = learn = None
        def __init__(self, task): raise drifbench.NotApplicable("never")
"""


def run(learners=("coin", "majority"), adversaries="theorem10(d=[1, 2])", **options):
    options = {"only": True, "inline": True, "seeds": 3, "steps": 500} | options
    return drifbench.run(learners=learners, adversaries=adversaries, **options)


def test_rows_and_provenance_are_plain_parquet():
    trials = run().trials
    assert len(trials) == len(stored("results")) == 12
    (path,) = Path("results/trials").iterdir()
    provenance = json.loads(pq.read_schema(path).metadata[METADATA])
    assert provenance["format"] == FORMAT and provenance["versions"]["drifbench"] == drifbench.__version__
    assert {"machine", "time", "command"} <= provenance.keys()
    assert trials["scenario_fingerprint"].nunique() == trials["learner_fingerprint"].nunique() == 2


def test_only_what_is_missing_runs():
    run()
    run(["majority", "coin"], "theorem10(delta=0.0001, d=[2, 1.0])")
    assert len(stored("results")) == 12
    run(seeds=4)
    assert len(stored("results")) == 16
    outlook = run(["coin", "constant"], seeds=5, dry_run=True).set_index("learner")
    assert outlook.to_numpy().tolist() == [[8, 2, 1000, 0], [0, 10, 5000, 0]]
    run("constant(label=Nought)", seeds=4)
    assert set(run("constant(label=Zero)", seeds=4).trials["learner"]) == {"coin", "majority", "Zero"}
    assert len(stored("results")) == 24


def test_ray_is_not_even_imported_when_nothing_is_missing(cli, write):
    write("refuses.py", REFUSES)
    assert cli(*WORDS, "-l", "refuses.py", "--inline")[0] == 0
    with Command(sys.executable, "-X", "importtime", *DRIFBENCH[1:], *WORDS, "-l", "refuses.py") as command:
        status, out, err = command.finish()
    assert status == 0 and "Nothing to run: all 80 trials" in err and "not applicable" in out
    assert " pyarrow\n" in err and " ray\n" not in err


def test_failed_trials_are_tried_again():
    class Fragile(drifbench.Learner):
        def predict(self, x):
            return 0

        def learn(self, x, y):
            assert not Path("broken").exists()

    Path("broken").touch()
    assert set(run(Fragile).trials["status"]) == {"failed"}
    Path("broken").unlink()
    results = run(Fragile)
    assert results.trials["status"].tolist() == ["ok"] * 6 and not results.run_failed


def test_a_pair_that_was_given_up_gets_further_on_the_next_run(monkeypatch):
    class Doomed(drifbench.Learner):
        predict = learn = None

    monkeypatch.setattr(backlog, "MOST_TRIALS", 1)
    assert [len(run(Doomed, "theorem10", seeds=50).trials) for _ in range(3)] == [20, 40, 50]


def test_an_upgrade_hides_nothing_and_mixes_nothing(monkeypatch):
    before = run().leaderboard()
    monkeypatch.setattr(fingerprint, "core", lambda: "upgraded")
    pd.testing.assert_frame_equal(drifbench.load().leaderboard(), before)
    after = run("coin", seeds=2).leaderboard().groupby("learner").first()
    assert after["seeds"].to_dict() == {"coin": 2, "majority": 2}
    assert "stale" in after["flag"]["majority"] and pd.isna(after["rank"]["majority"])


def test_seed_ranges_in_separate_folders_merge():
    run(out="whole", seeds=5)
    run(out="a", seeds="0:3")
    run(out="b", seeds=range(2, 5))
    assert figures(["a", "b"]) == figures("whole")


def test_parts_fill_up_and_lose_no_row(monkeypatch):
    run(out="whole", seeds=300)
    monkeypatch.setattr(writer, "PART_ROWS", 1)
    monkeypatch.setattr(writer.Writer, "_keep_saving", lambda self: None)
    add = writer.Writer.add
    monkeypatch.setattr(writer.Writer, "add", lambda self, rows: (add(self, rows), self._save()))
    run(seeds=300)
    assert len(list(Path("results/trials").iterdir())) > 1
    assert figures("results") == figures("whole")


def test_results_outlive_a_temporary_folder():
    results = run()
    shutil.rmtree("results")
    assert len(results.trials) == 12


def cut_short(part, record):
    part.write_bytes(part.read_bytes()[:-100])
    return part


def flip_a_bit(part, record):
    group = pq.read_metadata(part).row_group(0)
    column = next(c for c in map(group.column, range(group.num_columns)) if c.path_in_schema == "error")
    data = bytearray(part.read_bytes())
    data[column.data_page_offset + column.total_compressed_size - 3] ^= 1
    part.write_bytes(data)
    return part


def newer_rows(part, record):
    table = pq.read_table(part)
    pq.write_table(table.replace_schema_metadata({METADATA: json.dumps({"format": FORMAT + 1})}), part)
    return part


def newer_record(part, record):
    record.write_text(json.dumps({"format": FORMAT + 1}))
    return record


def lose_record(part, record):
    shutil.copy(record, record.with_name("other.json"))
    record.with_name("other.json").write_text(record.read_text().replace(record.stem, "other"))
    record.unlink()
    return record


def empty_record(part, record):
    record.write_text("")
    return record


def foreign(part, record):
    pd.DataFrame({"a": [1]}).to_parquet(part.with_name("mine.parquet"))
    return part.with_name("mine.parquet")


@pytest.mark.parametrize(
    "harm", [cut_short, flip_a_bit, newer_rows, newer_record, lose_record, empty_record, foreign]
)
def test_a_file_that_cannot_be_trusted_is_named(cli, harm):
    run()
    harmed = harm(*Path("results/trials").iterdir(), *Path("results/runs").iterdir())
    for words in (["leaderboard"], [*WORDS, "--inline"]):
        status, out, err = cli(*words)
        assert (status, out) == (2, "") and harmed.name in err
        assert ("Upgrade" in err) == harm.__name__.startswith("newer")


@pytest.mark.parametrize(
    "command",
    [
        "run smoke --inline --out s3://bucket/x",
        "stream sea --out gs://bucket/x.csv",
        "report --out s3://bucket/x.html",
        "report --figures s3://bucket/x",
        "gate --save-baseline s3://bucket/x.json",
        "gate --baseline https://example.org/x.json",
        "leaderboard s3://bucket/x",
    ],
)
def test_an_address_is_not_taken_for_a_folder(cli, command):
    store({"a": [0.1]})
    status, _, error = cli(*command.split())
    assert status == 2 and "local" in error and [path.name for path in Path().iterdir()] == ["results"]


def test_parameters_come_back_as_the_values_that_they_were():
    spec = "river.tree.HoeffdingAdaptiveTreeClassifier(drift_detector=river.drift.ADWIN(delta=0.1))"
    selection = store({parse(spec): [0.1]}, ["random-drift(run=inf)", "sea"]).view.selection
    assert selection.learners[0].parameters["drift_detector"] == Written("river.drift.ADWIN(delta=0.1)")
    drift, sea = (one.parameters for one in selection.scenarios)
    assert (drift["run"], drift["concepts"], sea["order"]) == (float("inf"), "thresholds", (1, 2, 3, 4))


def test_a_folder_that_is_missing_or_empty_is_refused(cli):
    assert cli("leaderboard") == (2, "", cli("leaderboard", "results")[2])
    assert "does not exist" in cli("leaderboard")[2]
    Path("results").mkdir()
    assert "holds no results" in cli("leaderboard")[2]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_released_format_opens_whole(version):
    folder = Path(__file__).with_name(f"format{version}")
    results = drifbench.load(folder, all=True)
    expected = pd.read_csv(folder / "expected.csv")
    trials = results.trials
    pd.testing.assert_frame_equal(trials[list(expected)], expected, check_dtype=False)
    assert trials["curve"].map(len).tolist() == [10 * (status == "ok") for status in expected["status"]]
    assert results.leaderboard()["flag"].str.contains("not applicable").any()
