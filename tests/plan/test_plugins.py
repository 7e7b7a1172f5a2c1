"""Every way of bringing a plug-in, and what a user is told when it goes wrong."""

import sys
from pathlib import Path

import pytest
from drifbench.learners.constant import Constant
from plugged import CONSTANT, SCENARIO, mistakes, run

from drifbench import InputError, Learner, Spec
from drifbench.plan.entry import active
from drifbench.plan.sweep import entries

USES = CONSTANT.replace("return self.value", "return VALUE")
WAYS = {
    "sibling": ("a/mine.py", {"a/mine.py": "from helper import VALUE" + USES, "a/helper.py": "VALUE = 1"}),
    "late import": (
        "mine.py",
        {"mine.py": USES.replace("return", "from helper import VALUE; return"), "helper.py": "VALUE = 1"},
    ),
    "folder beside it": (
        "mine.py",
        {"mine.py": "from lib.deep import VALUE" + USES, "lib/deep.py": "VALUE = 1"},
    ),
    "changed sys.path": (
        "a/mine.py",
        {
            "a/mine.py": "import sys; sys.path.append(__file__[:-9] + 'b')\nfrom far import VALUE" + USES,
            "b/far.py": "VALUE = 1",
        },
    ),
    "package": (
        "pack/sub/mine.py::Mine",
        {
            "pack/__init__.py": "from .values import ONE",
            "pack/values.py": "ONE = 1",
            "pack/sub/__init__.py": "",
            "pack/sub/mine.py": "from ..values import ONE as VALUE" + USES,
        },
    ),
    "relative import without a package": (
        "a/mine.py",
        {"a/mine.py": "from .helper import VALUE" + USES, "a/helper.py": "VALUE = 1"},
    ),
    "a package's __init__": (
        "pack/__init__.py",
        {"pack/__init__.py": "from .v import VALUE" + USES, "pack/v.py": "VALUE = 1"},
    ),
    "dotted name": ("pack.mine.Mine(value=1)", {"pack/__init__.py": "", "pack/mine.py": CONSTANT}),
    "random.py": ("random.py", {"random.py": "import random\nVALUE = random.randint(1, 1)" + USES}),
    "odd path": ("my work (old)/é 1.2.py(value=1)", {"my work (old)/é 1.2.py": CONSTANT}),
    "main guard": ("mine.py(value=1)", {"mine.py": CONSTANT + "if __name__ == '__main__':\n    1 / 0"}),
    "no base class": ("mine.py:Mine(value=1)", {"mine.py": CONSTANT.replace("(Learner)", "")}),
    "abstract base": (
        "mine.py",
        {"mine.py": "VALUE = 1" + USES + "class Base(Learner): ...\nclass _Hidden(Mine): ..."},
    ),
    "built-in as a base": (
        "mine.py(value=1)",
        {"mine.py": "from drifbench.learners.constant import Constant\nclass Mine(Constant): ..."},
    ),
    "dataclass": (
        "mine.py(side=high, scale=2)",
        {
            "mine.py": """
                from __future__ import annotations
                import enum
                from dataclasses import dataclass, field
                from typing import TYPE_CHECKING
                from drifbench import Learner
                if TYPE_CHECKING:
                    from drifbench import Task

                class Side(enum.Enum):
                    LOW, HIGH = "low", "high"

                @dataclass
                class Mine(Learner):
                    task: Task
                    side: Side = Side.LOW
                    scale: float = 1
                    seen: list[int] = field(default_factory=list)
                    def predict(self, x):
                        return self.side is Side.HIGH and type(self.scale) is float
                    def learn(self, x, y):
                        self.seen.append(y)
            """
        },
    ),
    "enum by name": (
        "mine.py(side=HIGH)",
        {
            "mine.py": "import enum\nSide = enum.Enum('Side', 'LOW HIGH')"
            + CONSTANT.replace("value: int = 0", "side: Side = Side.LOW").replace(
                "= value", "= side.value - 1"
            )
        },
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_file_loads(way, write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    spec, files = WAYS[way]
    for name, text in files.items():
        write(name, text)
    mine, ones, zeros = mistakes(spec, "constant(value=1)", "constant")
    assert mine == ones != zeros
    assert not {"helper", "pack", "lib", "far"} & sys.modules.keys()


def test_a_file_gives_all_that_it_defines_and_sweeps(write):
    write("mine.py", CONSTANT + "class Other(Mine): ...")
    trials = run("mine.py(value=[0, 1])").trials
    assert trials["learner"].tolist() == ["Mine", "Mine(value=1)", "Other", "Other(value=1)"]
    assert trials["value"].tolist() == [0, 1, 0, 1]
    assert run(Path("mine.py"), out="other").trials["learner"].tolist() == ["Mine", "Other"]


def test_a_file_may_hold_just_a_configured_estimator(write):
    write("mine.py", "from river import linear_model\nplain = linear_model.Perceptron()")
    trials = run("mine.py", "perceptron").trials
    assert trials["learner"].tolist() == ["plain", "perceptron"]
    assert trials["mistakes"].nunique() == 1


def test_two_helpers_of_one_name_stay_apart(write):
    for value in (0, 1):
        write(f"v{value}/mine.py", USES.replace("return", "from helper import VALUE; return"))
        write(f"v{value}/helper.py", f"VALUE = {value}")
    with pytest.raises(InputError, match=r"Two different learners are called Mine.*label"):
        run("v0/mine.py", "v1/mine.py")
    labelled = mistakes("v0/mine.py(label=zero)", "v1/mine.py(label=one)")
    assert labelled == mistakes("constant(value=[0, 1])", out="other")


@pytest.fixture
def install(write, monkeypatch, tmp_path):
    def install(package, points):
        write(f"site-packages/{package}/__init__.py", CONSTANT)
        write(f"site-packages/{package}-1.dist-info/METADATA", f"Name: {package}\nVersion: 1\n")
        write(f"site-packages/{package}-1.dist-info/entry_points.txt", points)
        monkeypatch.syspath_prepend(tmp_path / "site-packages")
        monkeypatch.setitem(sys.modules, package, None)  # so that it is forgotten afterwards
        del sys.modules[package]

    return install


def test_entry_points(install, write, cli):
    install("acme", "[drifbench.learners]\nacme-one = acme:Mine\n[drifbench.adversaries]\nwave = acme.a:A")
    cli("new", "adversary", "site-packages/acme/a.py")
    trials = run("acme-one(value=1)", adversaries="wave(d=2)").trials
    assert trials[["learner", "scenario", "status"]].values.tolist() == [
        ["acme-one(value=1)", "wave(d=2, delta=1e-3)", "ok"]
    ]
    assert "acme-one" in cli("list")[1]
    assert "value=0" in cli("list", "acme-one")[1]
    assert "Did you mean acme-one?" in cli("run", "-l", "acme-on")[2]
    install("rival", "[drifbench.learners]\nacme-one = rival:Mine")
    with pytest.raises(InputError, match=r"Two packages offer acme-one. Name one: acme.Mine or rival.Mine"):
        run("acme-one")


def test_an_installed_plug_in_with_a_built_ins_name_is_pointed_out(install, cli):
    install("shadowed", "[drifbench.learners]\nconstant = shadowed:Mine")
    _, _, error = cli("run", "--only", "-l", "constant", "-a", SCENARIO, "--dry-run")
    assert "write shadowed.Mine" in error
    assert "The built-in has this name" in " ".join(cli("list")[1].split())


def test_a_seed_that_is_given_stays_even_if_it_is_the_default(write):
    write(
        "mine.py",
        """
        class Mine:
            def __init__(self, seed=1): self.seed = seed
            def predict_one(self, x): return self.seed == 1
            def learn_one(self, x, y): pass
        """,
    )
    trials = run("mine.py(seed=1)", "constant(value=1)").trials
    assert trials["learner"].tolist() == ["Mine(seed=1)", "constant(value=1)"]
    assert trials["mistakes"].nunique() == 1


def test_two_labels_for_one_setting_are_two_rows():
    assert run("coin(label=a)", "coin", "coin(label=b)").trials["learner"].tolist() == ["a", "b"]


def test_a_child_process_can_import_the_file_that_started_it(write):
    pool = """
import multiprocessing
from helper import ONE
def one(): return ONE
def from_child():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(one).get(60)
"""
    write("a/helper.py", "ONE = 1")
    learner = CONSTANT.replace("from drifbench import Learner", "").replace("(Learner)", "")
    write("a/mine.py", pool + learner.replace("= value", "= from_child()"))
    (entry,) = entries("a/mine.py", "learner", Path())
    with active(entry):
        assert entry.learner(None).value == 1


class Rule(Learner):
    def __init__(self, task, rule=None, value: int = 0):
        self.rule = rule or (lambda x: value)

    def predict(self, x):
        return self.rule(x)

    def learn(self, x, y):
        pass


def test_classes_and_specs_from_python():
    counts = mistakes(Spec(Rule, value=[0, 1]), Spec(Rule, rule=[lambda x: 0, lambda x: 1]))
    assert counts == 2 * mistakes(Spec(Constant, value=[0, 1]), out="other")
    assert run(Constant, "constant", out="third").trials["learner"].tolist() == ["constant"]
    with pytest.raises(InputError, match="Pass the class Rule"):
        run(Rule(None))


@pytest.mark.parametrize(
    ("spec", "text", "message"),
    [
        ("mine.py", "x = 1\ny = x / 0", "mine.py, line 2:\n    y = x / 0\nZeroDivisionError"),
        ("mine.py", "import helper", "helper.py, line 2:\n    raise KeyError(x)\nKeyError: 3"),
        ("mine.py", "x = 1\ndef f(:", "mine.py, line 2:\n    def f(:\nSyntaxError"),
        (
            "mine.py",
            "import json\njson.loads('')",
            "line 2:\n    json.loads('')\njson.decoder.JSONDecodeError",
        ),
        ("mine.py", "import absent", "line 1:\n    import absent\nModuleNotFoundError"),
        ("mine.py", "raise SystemExit(0)", "line 1:\n    raise SystemExit(0)"),
        ("mine.py", "x = 1", "mine.py defines no learner"),
        ("mine.py", CONSTANT.replace("def learn", "def fit"), "Mine is incomplete: define learn"),
        ("mine.py", CONSTANT.replace("task, ", ""), "must take the task first"),
        ("mine.py::Mien", CONSTANT, "Did you mean Mine?"),
        ("mine", CONSTANT, "Did you mean mine.py?"),
        ("mine.py(valu=1)", CONSTANT, "Did you mean value?"),
        ("mine.py(value=0.5)", CONSTANT, "value=0.5 will not do"),
        ("other.py", CONSTANT, "There is no file other.py"),
        ("absent.Mine", CONSTANT, "there is no module absent"),
    ],
    ids=range(15),
)
def test_a_fault_in_a_file_is_explained(spec, text, message, write, cli):
    write("mine.py", text)
    write("helper.py", "x = 3\nraise KeyError(x)")
    status, out, error = cli("run", "-l", spec, "--inline", "--dry-run")
    assert (status, out, message in error, "Traceback" in error) == (2, "", True, False), error
    assert not Path("results").exists()


def test_a_fault_in_a_trial_shows_the_users_line(write):
    write("mine.py", CONSTANT.replace("pass", "self.value = x[7]"))
    (message,) = run("mine.py").trials["message"]
    assert 'mine.py", line 9, in learn\n    self.value = x[7]' in message
    assert "engine" not in message


def test_a_fault_in_an_adversarys_constructor_shows_the_users_line(cli):
    cli("new", "adversary", "mine.py")
    Path("mine.py").write_text(Path("mine.py").read_text().replace("Thresholds(d)", "Thresholds(dd)"))
    status, _, error = cli("run", "-a", "mine.py")
    assert (status, "line 14:" in error, "NameError" in error) == (2, True, True), error
