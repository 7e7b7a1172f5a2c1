"""A resumed folder equals a fresh one, whatever a plug-in reads and however it gets at it."""

import os
import random
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from plugged import SCENARIO, mistakes, run, to_play

LEARNER = """
import importlib, importlib.util, json, os, runpy, sys
from pathlib import Path
from drifbench import Learner
HERE = Path(__file__).parent
{top}
class {name}(Learner):
    def __init__(self, task):
        self.steps = 0
        self.value = int({early})
    def predict(self, x):
        return self.value
    def learn(self, x, y):
        self.steps += 1
        if self.steps == 150:
            self.value = int({late})
"""
BY_LOCATION = """
def module():
    spec = importlib.util.spec_from_file_location("any", HERE / "by_path.py")
    spec.loader.exec_module(found := importlib.util.module_from_spec(spec))
    return found
"""
KEEPS_NOTES = """
def noted(value):
    with open(HERE / "log.txt", "a") as log:
        print("trial", file=log)
    path = HERE / "notes.json"
    path.write_text(json.dumps([*(json.loads(path.read_text()) if path.exists() else []), os.times()[4]]))
    return value
"""


def learner(name, top="", early="0", late="self.value", folder="code"):
    path = Path(folder, f"{name.lower()}.py")
    path.parent.mkdir(exist_ok=True)
    path.write_text(LEARNER.format(name=name, top=top, early=early, late=late))
    return str(path)


def text(path, form="{}"):
    def edit(value):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(form.format(value))

    return edit


def presence(path):
    return lambda value: text(path)("") if value else Path(path).unlink(missing_ok=True)


def variable(name):
    return lambda value: os.environ.update({name: "1"}) if value else os.environ.pop(name, None)


# Each way in which a 0 or a 1 may reach a learner: how it is set, and how it is read.
WAYS = {
    "AtImport": (text("a.txt"), {"top": "V = open('a.txt').read()", "early": "V"}),
    "Beside": (text("code/b.txt"), {"early": "(HERE / 'b.txt').read_text()"}),
    "Late": (text("c.txt"), {"late": "Path('c.txt').resolve().read_text()"}),
    "Flag": (presence("flag"), {"early": "Path('flag').exists()"}),
    "Listed": (presence("many/1.w"), {"early": "len(list(Path('many').glob('*.w')))"}),
    "Variable": (variable("DRIFBENCH_TEST_A"), {"top": "V = os.getenv('DRIFBENCH_TEST_A', 0)", "early": "V"}),
    "LateVariable": (variable("DRIFBENCH_TEST_B"), {"late": "'DRIFBENCH_TEST_B' in os.environ"}),
    "Computed": (text("code/h1.py", "V = {}"), {"late": "importlib.import_module('h' + str(1)).V"}),
    "Lazy": (
        text("code/lib/far.py", "V = {}"),
        {"top": "sys.path.insert(0, str(HERE / 'lib'))", "early": "__import__('far').V"},
    ),
    "Located": (text("code/by_path.py", "V = {}"), {"top": BY_LOCATION, "early": "module().V"}),
    "Run": (text("ran.py", "V = {}"), {"early": "runpy.run_path('ran.py')['V']"}),
    "Native": (
        lambda value: pq.write_table(pa.table({"v": [value]}), "w.parquet"),
        {"top": "import pyarrow.parquet as pq", "early": "pq.read_table('w.parquet')['v'][0].as_py()"},
    ),
    "Resource": (
        text("code/pack/v.txt"),
        {
            "top": "import importlib.resources",
            "early": "(importlib.resources.files('pack') / 'v.txt').read_text()",
        },
    ),
    "InThread": (
        text("e.txt"),
        {
            "top": "from concurrent.futures import ThreadPoolExecutor",
            "early": "ThreadPoolExecutor().submit(Path('e.txt').read_text).result()",
        },
    ),
    "Logs": (text("d.txt"), {"top": KEEPS_NOTES, "early": "noted(open('d.txt').read())"}),
}
COLUMNS = ["learner", "seed", "status", "mistakes"]


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in ("DRIFBENCH_TEST_A", "DRIFBENCH_TEST_B"):
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)


@pytest.mark.parametrize("sequence", range(2))
def test_any_sequence_of_edits_and_runs_ends_as_a_fresh_folder_would(sequence):
    rng = random.Random(sequence)
    specs = {name: learner(name, **reading) for name, (_, reading) in WAYS.items()}
    Path("many").mkdir()
    text("code/pack/__init__.py")("")
    values, played = {}, set()
    for turn in range(5):
        for name in rng.sample(sorted(WAYS), 7 if turn else len(WAYS)):
            values[name] = 1 - values.get(name, rng.randrange(2))
            WAYS[name][0](values[name])
        names, seeds = rng.sample(sorted(WAYS), 10), rng.randint(1, 2)
        chosen = [specs[name] for name in names]
        asked = {name: {(name, values[name], seed) for seed in range(seeds)} for name in names}

        assert to_play(*chosen, seeds=seeds) == [name for name in names if asked[name] - played]
        played.update(*asked.values())
        resumed = run(*chosen, seeds=seeds).trials.query("learner in @names and seed < @seeds")
        fresh = run(*chosen, seeds=seeds, out=f"fresh{turn}").trials
        assert set(fresh["status"]) == {"ok"}, fresh["message"].dropna().tolist()
        assert sorted(resumed[COLUMNS].values.tolist()) == sorted(fresh[COLUMNS].values.tolist())


def test_two_copies_of_a_learner_with_their_own_weights_stay_apart():
    specs = []
    for value in (0, 1):
        text(f"v{value}/w.txt")(value)
        specs.append(
            learner("Mine", early="(HERE / 'w.txt').read_text()", folder=f"v{value}") + f"(label=v{value})"
        )
    expected = mistakes("constant(value=[0, 1])", out="constants")
    assert mistakes(*specs) == expected
    assert to_play(*reversed(specs)) == []
    apart = [
        run(spec, out=f"alone{place}").trials["learner_fingerprint"][0] for place, spec in enumerate(specs)
    ]
    assert apart[0] != apart[1]
    assert to_play(specs[1], out="alone0") == ["v1"]
    shutil.move("v0", "moved")
    assert to_play("moved/mine.py") == []


def test_helpers_that_swap_their_contents_are_an_edit():
    spec = learner("Mine", top="import one, other", early="one.V")
    for first in (0, 1):
        text("code/one.py", "V = {}")(first)
        text("code/other.py", "V = {}")(1 - first)
        assert to_play(spec) == ["Mine"]
        run(spec)


def test_a_helper_that_the_program_has_already_imported_is_watched_too(monkeypatch):
    spec = learner("Mine", early="importlib.import_module('pre' + 'loaded'.lower()).V")
    text("code/preloaded.py", "V = {}")(0)
    monkeypatch.syspath_prepend(Path("code").resolve())
    monkeypatch.setitem(sys.modules, "preloaded", __import__("preloaded"))
    run(spec)
    text("code/preloaded.py", "V = {}")(1)
    assert mistakes(spec) == mistakes("constant(value=1)", out="other")
    del sys.modules["preloaded"]


def test_a_default_file_that_a_learner_wrote_is_an_input_from_then_on():
    top = "P = Path('c.txt')\ndef load():\n    P.exists() or P.write_text('0')\n    return P.read_text()"
    run(spec := learner("Mine", top=top, early="load()"))
    assert to_play(spec) == []
    text("c.txt")(1)
    assert to_play(spec) == ["Mine"]


def test_a_file_that_somebody_edits_during_a_run_is_played_again(capsys):
    text("w.txt")(0)
    spec = learner("Mine", early="open('w.txt').read()", late="os.system('echo 1 > w.txt')")
    run(spec, progress=True)
    assert "w.txt changed during the run" in capsys.readouterr().err
    assert to_play(spec) == ["Mine"]


def test_what_an_adversary_reads_reruns_its_scenarios_and_no_others(write):
    write(
        "mine.py",
        """
        import numpy as np
        from drifbench import Recording
        from drifbench.concepts import Unknown

        class Mine(Recording):
            concepts, length = Unknown(1), 4
            def examples(self):
                yield np.zeros((4, 1)), np.loadtxt("labels.txt") > 0
        """,
    )
    options = {"adversaries": ["mine.py", SCENARIO]}
    specs = learner("Honest", early="open('w.txt').read()"), "constant"
    text("w.txt")(0)
    write("labels.txt", "0 0 0 1")
    assert mistakes(*specs, **options)[:2] == [1, 1]
    write("labels.txt", "0 1 1 1")
    assert run(*specs, dry_run=True, **options)["trials"].tolist() == [1, 1]
    assert mistakes(*specs, **options)[:2] == [3, 3]
    text("w.txt")(1)
    assert to_play(*specs, **options) == ["Honest"]


def test_the_same_data_by_another_path_gives_the_same_trials(write):
    for name in ("a.csv", "other/b.csv"):
        write(name, "x,y\n" + "1,0\n2,1\n" * 50)
    first, second = ({"adversaries": f"replay(path={name}, target=y)"} for name in ("a.csv", "other/b.csv"))
    assert mistakes("coin", **first) == mistakes("coin", **second, out="fresh")
    assert to_play("coin", **second) == []
