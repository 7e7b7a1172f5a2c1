"""Real plug-ins and real faults in real workers, which all these tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from processes import DRIFBENCH, figures, stored

import drifbench

SCENARIO = "random-drift(delta=1e-3)"
STEADY = """
    import math

    class Steady:
        def __init__(self, task): self.label = 0
        def predict(self, x): return self.label
        def learn(self, x, y): self.label = math.floor(y)
"""


@pytest.fixture(scope="module", autouse=True)
def pool():
    with drifbench.Pool(workers=2):
        yield


def run(learners, adversaries=SCENARIO, **options):
    options = {"only": True, "steps": 1000, "seeds": 2} | options
    return drifbench.run(learners=learners, adversaries=adversaries, **options)


def command(*learners, seeds):
    options = [word for learner in learners for word in ("-l", learner)]
    return ["run", "--only", *options, "-a", SCENARIO, "--steps", "1000", "--seeds", seeds]


def write_learner(write, top="", start="pass", answer="0"):
    """mine.py, with this code at its top, in its constructor and as its prediction."""
    methods = [
        f"__init__(self, task): {start}",
        f"predict(self, x): return {answer}",
        "learn(self, x, y): pass",
    ]
    write(
        "mine.py", f"import math, os, sys, time\n{top}\nclass Mine:" + "".join(f"\n def {m}" for m in methods)
    )


def test_every_figure_but_time_is_the_same_however_it_is_run(write):
    write(
        "guess.py",
        """
        class Guess:
            def __init__(self, task): self.rng, self.label = task.rng, 0
            def predict(self, x): return self.label
            def learn(self, x, y): self.label = y if self.rng.random() < 0.5 else self.label
        """,
    )
    learners = ["exception-tracker", "windowed-erm", "last-value", "full-history", "coin", "guess.py"]
    adversaries = ["random-drift(gamma=1e-3)", "theorem11(gamma=1e-3)", "saved-up(delta=1e-3)"]
    run(learners, adversaries, seeds=3, inline=True, out="inline")
    run(learners, adversaries, seeds=3, workers=1, out="one")
    run(learners[::-1], adversaries[::-1], seeds=3, out="two")
    assert len(figures("inline")) == 6 * 3 * 3
    assert figures("inline") == figures("one") == figures("two")


def test_the_process_stays_warm_until_an_edit_which_leaves_no_trace(write):
    def play(seeds):
        mistakes = run("mine.py", seeds=seeds, workers=1).trials["mistakes"].tolist()
        return mistakes[0], {path.name for path in Path().glob("pid-*")}

    note = "os.mkdir(f'pid-{os.getpid()}') if not os.path.isdir(f'pid-{os.getpid()}') else None"
    ones = drifbench.stream(SCENARIO, steps=1000)["y"].sum()
    write_learner(write, start=f"math.vandalised = True; {note}", answer="hasattr(math, 'vandalised')")
    first = play(1)
    assert first[0] == 1000 - ones and play(2) == first
    write_learner(write, start=note, answer="hasattr(math, 'vandalised')")
    mistakes, processes = play(2)
    assert (mistakes, len(processes)) == (ones, 2)


def test_workers_see_the_environment_and_the_folder_of_now(write, monkeypatch):
    write_learner(
        write, start="self.label = int(os.environ['LABEL']) ^ os.path.exists('flip')", answer="self.label"
    )
    learner, mistakes = Path("mine.py").absolute(), []
    for label, folder in (("0", "a"), ("1", "b"), ("1", "c")):
        (learner.parent / folder).mkdir()
        monkeypatch.chdir(learner.parent / folder)
        monkeypatch.setenv("LABEL", label)
        if folder == "c":
            Path("flip").touch()
        mistakes += run(str(learner), seeds=1).trials["mistakes"].tolist()
    assert mistakes == [mistakes[0], 1000 - mistakes[0], mistakes[0]] and mistakes[0] != 500


def test_strings_hash_alike_on_workers_and_in_the_inline_command(write):
    write_learner(write, answer="hash(str(x[1])) % 2")
    run("mine.py", seeds=1)
    words = [*DRIFBENCH, *command("mine.py", seeds="1"), "--inline", "--out", "inline"]
    subprocess.run(words, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    assert figures("inline") == figures("results")


@pytest.mark.parametrize(
    ("before", "restarts"),
    [(["bin/drifbench"], True), (["-P", "-m", "drifbench"], True), (["-m", "pdb", "-m", "drifbench"], False)],
)
def test_the_command_never_restarts_another_program(monkeypatch, before, restarts):
    from drifbench.__main__ import _is_the_whole_program

    monkeypatch.setattr(sys, "argv", ["drifbench", "run", "smoke"])
    monkeypatch.setattr(sys, "orig_argv", ["python", *before, "run", "smoke"])
    monkeypatch.setattr(sys, "gettrace", lambda: None)
    assert _is_the_whole_program() == restarts


def test_only_the_guilty_trial_fails(write, cli):
    write("steady.py", STEADY)
    unlucky = drifbench.stream(SCENARIO, seed=2, steps=1000)["x1"][500].item()
    write(
        "vandal.py",
        """
        import math, os
        class Vandal:
            def __init__(self, task):
                math.floor = lambda y: 0
                print("babble"); os.write(1, b"babble"); os.write(2, b"babble")
            def predict(self, x): return 0
            def learn(self, x, y): pass
            def play(self, xs, ys):
                xs[:], ys[:] = 0, 0
                return ys
        """,
    )
    write(
        "faulty.py",
        f"""
        import ctypes, os, resource
        def raises(): return 1 / 0
        def answers(): return 2
        def segfaults(): ctypes.string_at(0)
        def exits(): os._exit(3)
        def starves(): return bytearray(1 << 60)
        def spins():
            while True: pass
        def blocks(): sum(range(1 << 60))  # in C, where no Python signal handler runs

        class Faulty:
            def __init__(self, task, how="never"): self.how = how
            def predict(self, x): return globals()[self.how]() if x[1] == {unlucky!r} else 1
            def learn(self, x, y): pass
        """,
    )
    ways = ["raises", "answers", "segfaults", "exits", "starves", "spins", "blocks"]
    words = command("vandal.py", "steady.py", "windowed-erm", f"faulty.py(how=[{','.join(ways)}])", seeds=5)
    status, out, err = cli(*words, "--timeout", "1")

    assert status == 1
    assert "babble" not in out + err
    trials = drifbench.load().trials
    assert len(trials) == len(stored("results")) == 10 * 5
    failed = trials[trials["status"] != "ok"].set_index("how")
    assert sorted(failed.index) == sorted(ways) and set(failed["seed"]) == {2}
    assert set(failed.index[failed["status"] == "timeout"]) == {"spins", "blocks"}
    assert 'faulty.py", line 2, in raises' in failed["message"]["raises"]
    assert "drifbench/engine" not in failed["message"]["raises"]
    assert "0 or 1" in failed["message"]["answers"]
    assert 'faulty.py", line 4 in segfaults' in failed["message"]["segfaults"]
    assert "process died" in failed["message"]["exits"]
    assert "MemoryError" in failed["message"]["starves"]
    assert "in spins" in failed["message"]["spins"]
    run(["steady.py", "windowed-erm"], seeds=5, inline=True, out="calm")
    assert figures("results", learners=["Steady", "windowed-erm"]) == figures("calm")


def test_a_learner_that_always_crashes_is_given_up(write, cli):
    write_learner(write, start="os._exit(1)")
    status, out, err = cli(*command("mine.py", "majority", seeds=2000), "--format", "json")
    counts = stored("results").groupby("learner").size()
    assert (status, counts["majority"]) == (1, 2000)
    assert 5 <= counts["Mine"] <= 6
    assert err.count("process died") == 1
    assert f"Gave up on {2000 - counts['Mine']:,} more trials of Mine" in err
    assert [row["missing"] for row in json.loads(out)] == [0, 2000 - counts["Mine"]]


@pytest.mark.parametrize("victim", ["getpid", "getppid"], ids=["its process", "the actor"])
def test_a_killed_worker_s_work_is_done_by_another(write, victim):
    once = f"""
def strike():
    try:
        os.mkdir("struck")
    except FileExistsError:
        return
    os.kill(os.{victim}(), 9)
    time.sleep(60)
"""
    write_learner(write, top=once, start="strike()", answer="x[1] < 0.5")
    assert not run("mine.py", seeds=40).run_failed
    assert Path("struck").exists() and len(stored("results")) == 40
    run("mine.py", seeds=40, inline=True, out="calm")
    assert figures("results") == figures("calm")


@pytest.mark.parametrize("inline", [False, True])
def test_a_forked_child_ends_with_its_own_status(write, inline):
    fork = """
def fork():
    for end, status in ((lambda: sys.exit(3), 3), (lambda: 1 / 0, 1), (lambda: None, 0)):
        if (child := os.fork()) == 0:
            return end()
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == status
"""
    write_learner(write, top=fork, start="fork()")
    assert run("mine.py", inline=inline, timeout=60).trials["status"].tolist() == ["ok", "ok"]
    assert len(stored("results")) == 2


def test_a_crash_is_seen_and_tidied_up_though_a_child_lives_on(write):
    orphan = "(os.mkdir(f'pid-{child}'), os._exit(1)) if (child := os.fork()) else time.sleep(600)"
    write_learner(write, start=orphan)
    assert "process died" in run("mine.py", seeds=1).trials["message"].item()
    orphans = {int(path.name.removeprefix("pid-")) for path in Path().glob("pid-*")}
    assert orphans
    assert not [one for one in psutil.process_iter() if one.pid in orphans and one.status() != "zombie"]


def test_a_slow_import_is_not_a_timeout(write):
    write_learner(write, top=f"time.sleep(0 if os.getpid() == {os.getpid()} else 2)")
    assert run("mine.py", seeds=1, timeout=0.5).trials["status"].item() == "ok"
