"""The example in docs/concepts.md works with the built-in learners, unchanged."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from drifbench.learners.exception_tracker import ExceptionTracker
from drifbench.learners.full_history import FullHistory
from drifbench.learners.windowed_erm import WindowedErm
from playing import Scripted, errors, task_for, unrolled

from drifbench import UNLABELLED, Block, NotApplicable
from drifbench.concepts import Halfspaces, Interval, Table, Thresholds
from drifbench.errors import RuleError

PAGE = Path(__file__).parents[2] / "docs" / "concepts.md"


@pytest.fixture
def pulse(tmp_path):
    (source,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "bands.py").write_text(source, encoding="utf-8")
    return runpy.run_path(str(tmp_path / "bands.py"))["Pulse"](delta=1e-3)


def test_its_drift_is_measured_and_its_budget_spent(pulse):
    assert np.median(unrolled(pulse, 2000).delta) == pytest.approx(1e-3)


def test_windowed_erm_tracks_it_and_full_history_does_not(pulse):
    assert errors(WindowedErm, pulse, 2500, 1) < 2 * 1e-3**0.5 < errors(FullHistory, pulse, 2500, 1) / 3


def test_the_tracker_is_not_applicable_without_an_orientation(pulse):
    with pytest.raises(NotApplicable, match="orientation"):
        ExceptionTracker(task_for(pulse))


def test_its_window_takes_unlabelled_rows(pulse):
    stream, task = unrolled(pulse, 200), task_for(pulse)
    told = np.random.default_rng(0).random(200) < 0.6
    learner, expected = WindowedErm(task, window=10), []
    for x, y, known in zip(stream.xs, stream.ys, told, strict=True):
        expected.append(learner.predict(x))
        if known:
            learner.learn(x, y)
    found = WindowedErm(task, window=10).play(stream.xs, np.where(told, stream.ys, UNLABELLED))
    assert found.tolist() == expected


class OneCellWithoutMass(Interval):
    def disagreement(self, before, after, cells, mass):
        return abs(after - before).sum(axis=1)


class ManyCellsWithoutMass(Thresholds):
    def disagreement(self, before, after, cells, mass):
        return abs(after - before).mean(axis=1)


@pytest.mark.parametrize(
    ("concepts", "targets"),
    [
        (Halfspaces(2), [[1, 0], [np.cos(0.1 * np.pi), np.sin(0.1 * np.pi)]]),
        (Thresholds(2), [[0.3, 0.5], [0.5, 0.5]]),
        (Interval(), [[0.3, 0.5], [0.4, 0.5]]),
        (Table(["0" * 10, "1" + "0" * 9]), [[0], [1]]),
        (OneCellWithoutMass(), [[0.3, 0.5], [0.4, 0.5]]),
    ],
)
def test_relabelling_a_tenth_of_the_mass_is_a_joint_drift_of_a_fifth(concepts, targets):
    adversary = Scripted(concepts, [Block(np.array(targets))], setting="agnostic", delta=0.0)
    assert unrolled(adversary, 2).gamma[1] == pytest.approx(0.2)


@pytest.mark.parametrize(("setting", "mass"), [("agnostic", None), ("realizable", [0.9, 0.1])])
def test_a_class_that_ignores_the_mass_of_its_cells_is_caught(setting, mass):
    block = Block(np.array([[0.3, 0.5], [0.5, 0.5]]), mass=mass)
    with pytest.raises(RuleError, match="ignores its argument mass"):
        unrolled(Scripted(ManyCellsWithoutMass(2), [block], setting=setting), 2)
