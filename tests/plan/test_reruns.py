"""An edit reruns exactly what it touches, in this process or the next, inline or on workers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from plugged import CONSTANT, SCENARIO, mistakes, run, to_play
from river import linear_model, optim

from drifbench.plan.sweep import entries

USES = CONSTANT.replace("return self.value", "return VALUE")


@pytest.fixture
def learners(write, monkeypatch, tmp_path):
    """Each reads its prediction from a different kind of place."""
    write("own.py", "VALUE = 0" + USES.replace("Mine", "Own"))
    write("imports.py", "from helper import VALUE" + USES.replace("Mine", "Imports"))
    write("helper.py", "from deeper import VALUE")
    write("deeper.py", "VALUE = 0")
    write("uses.py", "from editable import VALUE" + USES.replace("Mine", "Uses"))
    write(
        "src/editable/__init__.py", "import importlib\nVALUE = importlib.import_module(__name__ + '.v').VALUE"
    )
    write("src/editable/v.py", "VALUE = 0")
    monkeypatch.syspath_prepend(tmp_path / "src")
    reads = CONSTANT.replace("value: int = 0", "file: Path").replace("= value", "= int(file.read_text()[-1])")
    write("reads.py", "from pathlib import Path" + reads)
    write("value.txt", "VALUE = 0")
    write("unused.py", "VALUE = 0")
    return ["own.py", "imports.py", "uses.py", "reads.py(file=value.txt, label=Reads)", "constant"]


@pytest.mark.parametrize(
    ("file", "touched"),
    [
        ("own.py", ["Own"]),
        ("deeper.py", ["Imports"]),
        ("src/editable/v.py", ["Uses"]),
        ("value.txt", ["Reads"]),
        ("unused.py", []),
    ],
)
def test_an_edit_reruns_what_it_touches_and_undoing_it_nothing(file, touched, learners, tmp_path):
    zeros, path = mistakes(*learners)[-1], tmp_path / file
    text = path.read_text()
    path.write_text(text.replace("VALUE = 0", "VALUE = 1"))
    assert to_play(*learners) == touched
    trials = run(*learners).trials
    assert trials["learner"][trials["mistakes"] != zeros].tolist() == touched
    path.write_text(text)
    assert to_play(*learners) == []
    assert set(mistakes(*learners)) == {zeros}


def test_moving_or_labelling_a_plug_in_reruns_nothing(write):
    run(write("mine.py", CONSTANT))
    write("elsewhere/renamed.py", CONSTANT)
    assert to_play("elsewhere/renamed.py(label=new, value=0)") == []


def test_an_edit_to_recorded_data_reruns_it(write):
    options = {"adversaries": ["replay(path=data.csv, target=y)", SCENARIO]}
    write("data.csv", "x,y\n1,0\n2,1\n3,0\n")
    assert mistakes("constant", **options)[0] == 1
    write("data.csv", "x,y\n1,0\n2,1\n3,1\n")
    assert run("constant", dry_run=True, **options)[["stored", "trials"]].values.tolist() == [[1, 1]]
    assert mistakes("constant", **options)[0] == 2


def test_a_kernel_is_compiled_anew_when_a_kernel_that_it_calls_is_edited(write):
    compiled = "from drifbench import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    write(
        "mine.py",
        compiled.format("import helper", "outer", "helper.inner()") + USES.replace("VALUE", "outer()"),
    )
    for value in (0, 1):
        write("helper.py", compiled.format("", "inner", value))
        board = run("mine.py", f"constant(value={value})").trials.set_index("learner")["mistakes"]
        assert board["Mine"] == board["constant(value=1)" if value else "constant"]


def cell(source, names):
    """Runs code as a notebook does: in __main__, and from no file."""
    exec(compile(source, "<cell>", "exec"), names)
    return names["Mine"]


@pytest.mark.parametrize(
    ("edit", "reruns"),
    [
        ("\n\n# only a comment" + USES, False),
        ("unrelated = 1", False),
        ("def value(): return 1", True),
        ("SETTINGS['value'] = 1", True),
        ("Mine.learn = lambda self, x, y: 1", True),
    ],
    ids=range(5),
)
def test_a_class_in_memory_reruns_when_what_it_uses_changes(edit, reruns):
    names, source = {"__name__": "__main__"}, "SETTINGS = {'value': 0}\ndef value(): return SETTINGS['value']"
    run(cell(source + USES.replace("VALUE", "value()"), names))
    assert to_play(cell(edit.replace("VALUE", "value()"), names)) == ["Mine"] * reruns


def test_an_estimator_reruns_when_a_nested_setting_changes():
    run(linear_model.LogisticRegression(optim.SGD(0.1)))
    assert to_play(linear_model.LogisticRegression(optim.SGD(0.1))) == []
    assert to_play(linear_model.LogisticRegression(optim.SGD(0.2))) == [
        "LogisticRegression(optimizer=SGD(lr=Constant(learning_rate=0.2)))"
    ]


WRAPPED = {
    "attribute": "def value(): return value.held\nvalue.held = EDIT",
    "wraps": "import functools, numpy\n@functools.wraps(numpy.mean)\ndef value(): return EDIT",
    "cache": "import functools\n@functools.cache\ndef value(): return EDIT",
    "ufunc": "import numpy\nu = numpy.frompyfunc(lambda x: EDIT, 1, 1)\ndef value(): return u(0)",
    "kernel": "from drifbench import kernel\n@kernel\ndef value(): return EDIT",
    "vectorize": "import numba\n@numba.vectorize\ndef u(x): return EDIT\ndef value(): return u(0)",
    "jitclass": "from numba.experimental import jitclass\n@jitclass([])\nclass C:\n"
    " def __init__(self): pass\n def get(self): return EDIT\ndef value(): return C().get()",
    "by text": "HELD = EDIT\ndef value(): return globals()['HELD']",
}


@pytest.mark.parametrize("source", WRAPPED.values(), ids=WRAPPED)
def test_a_notebooks_function_is_followed_however_it_is_wrapped(source):
    def fingerprint(value):
        text = source.replace("EDIT", value) + USES.replace("VALUE", "value()")
        return next(entries(cell(text, {"__name__": "__main__"}), "learner", Path())).fingerprint

    assert fingerprint("0") == fingerprint("0") != fingerprint("1")


SCRIPT = """
    import dataclasses, enum, json, sys
    import drifbench
    from river import linear_model, preprocessing
    from imported import Imported

    class Side(enum.Enum):
        LOW, HIGH = 0, 1

    @dataclasses.dataclass
    class Live(drifbench.Learner):
        task: drifbench.Task
        side: Side = Side.LOW
        def predict(self, x):
            assert self.side is Side.HIGH
            return self.side.value if "x" in {"x", "y", "z"} else None
        def learn(self, x, y):
            pass

    learners = [
        drifbench.Spec(Live, side=list(Side)), Imported, "random.py", "reads.py",
        preprocessing.StandardScaler() | linear_model.LogisticRegression(),
    ]
    adversaries = ["my files/sweep.py", "replay(path=data.csv, target=y)"]
    options = dict(learners=learners, only=True, adversaries=adversaries, seeds=1, steps=100)
    if sys.argv[1] == "first":
        for where in ({"workers": 1}, {"inline": True, "out": "inline"}):
            trials = drifbench.run(**options, **where).trials
            print(trials[["learner", "status", "message", "mistakes"]].to_json())
    else:
        print(json.dumps(drifbench.run(**options, dry_run=True)["trials"].tolist()))
"""


def test_a_scripts_plug_ins_play_on_workers_and_resume_in_another_process(write, cli):
    def script(word, hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        done = subprocess.run([sys.executable, "code/s.py", word], capture_output=True, env=environment)
        assert done.returncode == 0, done.stderr.decode()
        return list(map(json.loads, done.stdout.splitlines()))

    write("code/s.py", SCRIPT)
    write("code/imported.py", "VALUE = 1" + USES.replace("Mine", "Imported"))
    write("random.py", "import helper, random\nVALUE = random.randint(1, 1)" + USES.replace("Mine", "Random"))
    write("helper.py", "")
    write("reads.py", CONSTANT.replace("= value", "= int(open('w.txt').read())"))
    write("w.txt", "0")
    write("data.csv", "x,y\n1,0\n2,1\n3,0\n")
    cli("new", "adversary", "my files/sweep.py")
    on_workers, inline = script("first", "1")
    assert list(on_workers["status"].values()) == (["failed"] + ["ok"] * 5) * 2
    assert 's.py", line 14, in predict\n    assert self.side is Side.HIGH' in on_workers["message"]["0"]
    assert on_workers == inline
    write("code/imported.py", "VALUE = 1 - 1" + USES.replace("Mine", "Imported"))
    write("w.txt", "1")
    assert script("second", "2") == [[2, 0, 2, 0, 2, 0]]  # what failed, and what was edited
