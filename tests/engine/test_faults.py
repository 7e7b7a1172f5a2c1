"""Faults that strike the command itself, each compared with an undisturbed run."""

import os
import signal
import sys
from pathlib import Path

import pytest
from processes import DRIFBENCH, Command, figures, stored

import drifbench

SCENARIO = "random-drift(delta=1e-3)"
STEADY = """
    import math, sys, time

    class Steady:
        def __init__(self, task):
            self.label = 0
            time.sleep(0 if "pytest" in sys.modules else 0.05)  # slow in a command, so that it can be struck
        def predict(self, x): return self.label
        def learn(self, x, y): self.label = math.floor(y)
"""


def run(*learners, seeds):
    options = [word for learner in learners for word in ("-l", learner)]
    return ["run", "--only", *options, "-a", SCENARIO, "--steps", "1000", "--seeds", seeds]


def undisturbed(*learners, seeds):
    drifbench.run(
        learners=learners, only=True, adversaries=SCENARIO, steps=1000, seeds=seeds, inline=True, out="calm"
    )
    return figures("calm")


def test_a_stuck_trial_is_named_and_ctrl_c_saves_the_rest(write):
    write("stuck.py", "class Stuck:\n predict = learn = __init__ = lambda self, task: sum(range(1 << 60))")
    with Command(*DRIFBENCH, *run("stuck.py", "majority", seeds=3), "--workers", "1") as command:
        command.until(lambda: "Stuck on random-drift(d=4, delta=1e-3), seed 0" in command.err.read_text())
        os.killpg(command.process.pid, signal.SIGINT)  # as a terminal does
        status, _, err = command.finish()
    assert status == 130
    assert "3 finished trials saved" in err and "same command" in err and "Traceback" not in err
    assert figures("results") == undisturbed("majority", seeds=3)


@pytest.mark.parametrize(("number", "expected"), [(signal.SIGTERM, 143), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_run_that_is_killed_leaves_no_process_and_resumes(write, cli, number, expected):
    write("steady.py", STEADY)
    words = run("steady.py", seeds=600)
    with Command(*DRIFBENCH, *words, "--workers", "2") as command:
        command.until(lambda: len(stored("results")))
        assert cli("leaderboard")[0] == 0  # and it can be read meanwhile
        folders = {
            word for one in command.family() for word in one.cmdline() if word.startswith("--temp_dir=")
        }
        command.process.send_signal(number)
        assert command.finish()[0] == expected
    assert [Path(word.partition("=")[2]).exists() for word in folders] == [False]
    saved = len(stored("results"))
    status, _, err = cli(*words, "--inline")
    assert status == 0 and f"Running {600 - saved} trials" in err
    assert len(stored("results")) == 600
    assert figures("results") == undisturbed("steady.py", seeds=600)


def test_a_full_disk_loses_only_the_last_rows(write, cli):
    write("steady.py", STEADY)
    write(
        "cramped.py",
        """
        import pathlib, resource, threading, time
        from drifbench.cli import main

        def fill():
            while not (parts := list(pathlib.Path("results").glob("trials/*.parquet"))):
                time.sleep(0.05)
            resource.setrlimit(resource.RLIMIT_FSIZE, (parts[0].stat().st_size,) * 2)

        threading.Thread(target=fill, daemon=True).start()
        main()
        """,
    )
    words = [*run("steady.py", seeds=600), "--inline"]
    with Command(sys.executable, "cramped.py", *words) as command:
        status, _, err = command.finish()
    saved = len(stored("results"))
    assert status == 1 and "Traceback" not in err
    assert f"{saved} trials are saved. Make room" in err
    assert len(list(Path("results/trials").iterdir())) == 1
    assert cli(*words)[0] == 0
    assert figures("results") == undisturbed("steady.py", seeds=600)


def test_two_runs_share_a_folder(write):
    write("steady.py", STEADY)
    words = [*DRIFBENCH, *run("steady.py", seeds=30), "--inline"]
    with Command(*words) as first, Command(*words) as second:
        assert first.finish()[0] == second.finish()[0] == 0
    assert len(stored("results")) > 30
    assert drifbench.load().leaderboard()["seeds"].tolist() == [30]
    assert figures("results") == undisturbed("steady.py", seeds=30)
