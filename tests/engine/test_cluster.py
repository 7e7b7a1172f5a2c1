"""A real cluster of several nodes, in a network of its own. Its nodes cannot see the driver's files."""

import os
import shlex
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import ray
from processes import DRIFBENCH, Command, figures, own_network, stored

import drifbench
from drifbench.model.kernel_cache import cache_folder

RAY = Path(sys.executable).with_name("ray")
HEAD = "127.0.0.1:6390"
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "test"}
OPTIONS = {"only": True, "steps": 1000, "seeds": 100}


def node(inside, hidden, temporary, *options, **environment):
    start = [RAY, "start", "--block", "--object-store-memory=80000000", *options]
    script = f"mount -t tmpfs none {shlex.quote(str(hidden))} && mount -t tmpfs none {temporary} && exec "
    return Command(
        *inside, "unshare", "-m", "sh", "-c", script + shlex.join(map(str, start)), **QUIET, **environment
    )


def test_nodes_come_and_go_and_get_the_code_and_the_data(write, tmp_path, monkeypatch):
    project = tmp_path / "project"
    write("project/rule.py", "def flip(y): return 1 - y")
    write("project/table.csv", "1,0,0\n0,1,0\n0,0,1\n")
    write(
        "project/mine.py",
        """
        import os, time
        from pathlib import Path

        class Mine:
            def __init__(self, task):
                self.label = int(os.environ["FIRST_LABEL"])
                if "NODE" in os.environ:
                    Path(os.environ["NODE"]).touch()
                    time.sleep(float(os.environ["PAUSE"]))
            def predict(self, x): return self.label
            def learn(self, x, y):
                import rule
                self.label = rule.flip(y)
        """,
    )
    learners, adversary = [f"{project}/mine.py"], f"table-hop(table='{project}/table.csv', delta=1e-2)"
    words = ["run", "--only", "-l", *learners, "-a", adversary, "--steps", "1000", "--seeds", "100"]
    with own_network() as inside, ExitStack() as stack:
        (temporary := tmp_path / "t").mkdir()
        ray_folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        head = [
            "--head",
            "--port=6390",
            "--num-cpus=0",
            "--include-dashboard=false",
            f"--temp-dir={ray_folder}",
        ]
        started = stack.enter_context(node(inside, project, temporary, *head))
        started.until(lambda: "runtime started" in started.out.read_text() + started.err.read_text())

        def join(name, pause):
            environment = {"NODE": str(tmp_path / name), "PAUSE": pause, "TMPDIR": str(temporary)}
            worker = node(inside, project, temporary, f"--address={HEAD}", "--num-cpus=1", **environment)
            return stack.enter_context(worker)

        driver = stack.enter_context(
            Command(*inside, *DRIFBENCH, *words, **QUIET, RAY_ADDRESS=HEAD, FIRST_LABEL="1")
        )
        first = join("first", "0.5")
        first.until(lambda: len(stored("results")) or driver.process.poll() is not None)
        join("second", "0")
        first.kill()
        status, _, err = driver.finish()
        assert status == 0, err
        assert f"on the Ray cluster at {HEAD}" in err
        assert (tmp_path / "first").exists() and (tmp_path / "second").exists()

        write(
            "program.py",
            f"""
            import ray, sys, drifbench
            ray.init("{HEAD}")
            results = drifbench.run(learners="coin", only=True, adversaries="theorem10", seeds=2, out="own")
            assert len(results.trials) == 2 and ray.get(ray.remote(lambda: 7).remote()) == 7

            class Hashes:
                def __init__(self, task): assert not sys.flags.hash_randomization
                predict = learn = lambda self, *example: 0
            assert not drifbench.run(learners=Hashes, only=True, adversaries="theorem9", seeds=1, steps=100,
                                     out="hashed").run_failed

            class Hangs:
                predict = learn = __init__ = lambda self, task: sum(range(1 << 60))
            results = drifbench.run(learners=Hangs, only=True, adversaries="theorem9", seeds=1, timeout=0.1,
                                    out="hung")
            assert results.trials["status"].tolist() == ["timeout"]

            from drifbench.plan import fingerprint
            fingerprint.installation = lambda: "edited"
            drifbench.run(learners="coin", only=True, adversaries="theorem10", seeds=3, out="own")
            """,
        )
        with Command(*inside, sys.executable, "program.py", **QUIET) as program:
            err = program.finish()[2]
        assert "on this program's Ray" in err
        assert "InputError: A worker's drifbench is" in err

    monkeypatch.setenv("FIRST_LABEL", "1")
    drifbench.run(learners=learners, adversaries=adversary, inline=True, out="calm", **OPTIONS)
    assert len(stored("results")) == 100
    assert figures("results") == figures("calm")
    assert drifbench.load("own").leaderboard()["missing"].tolist() == [0]


def test_the_recipe_works_as_written_and_a_run_asks_for_cpus_and_survives_its_head(write, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "clusters.md").read_text("utf-8")
    recipe = page.partition("## By hand\n\n```sh\n")[2].partition("```")[0].replace("HEAD", "127.0.0.1")
    if not hasattr(ray.exceptions, "AuthenticationError"):
        recipe = recipe.split("\n", 2)[2]
    write(
        "slow.py",
        """
        import time
        class Slow:
            def __init__(self, task): time.sleep(0.1)
            def predict(self, x): return 0
            def learn(self, x, y): pass
        """,
    )
    write(
        "program.py",
        """
        import os, re, signal, subprocess, threading, time, psutil, drifbench
        from drifbench.engine import cluster
        cluster.LONGEST_SILENCE = 1

        def until_requested(cpus):
            while True:
                status = subprocess.run(["ray", "status"], capture_output=True, text=True).stdout
                if re.findall(r"(\\d+) from request_resources", status) == cpus:
                    return
                time.sleep(0.5)

        def interrupt():
            until_requested(["500"])
            os.kill(os.getpid(), signal.SIGINT)

        def kill_the_head():
            while not list(os.scandir("lost/trials") if os.path.exists("lost/trials") else []):
                time.sleep(0.1)
            for one in psutil.process_iter(["name"]):
                if one.info["name"] == "gcs_server" and os.getsid(one.pid) == os.getsid(0):  # this test's own
                    one.kill()

        def run(meanwhile, out):
            threading.Thread(target=meanwhile, daemon=True).start()
            drifbench.run(learners="slow.py", only=True, adversaries="theorem10", steps=100, seeds=200_000,
                          out=out, workers=500)

        with drifbench.Pool(address="127.0.0.1:6379"):
            try:
                run(interrupt, "interrupted")
            except KeyboardInterrupt:
                until_requested([])
            try:
                run(kill_the_head, "lost")
            except drifbench.RunError as error:
                print("caught:", error)
        """,
    )
    with own_network() as inside, tempfile.TemporaryDirectory(dir="/tmp") as home:
        fresh = {"HOME": home, "RAY_TMPDIR": home, "PATH": f"{RAY.parent}:{os.environ['PATH']}"}
        fresh |= {"DRIFBENCH_CACHE": str(cache_folder()), "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
        script = f"{recipe}\n{sys.executable} program.py"
        with Command(*inside, "bash", "-ec", script, **fresh) as shell:
            status = shell.process.wait(240)
            out, err = shell.out.read_text(), shell.err.read_text()
    assert status == 0, err
    assert "Played 500 trials" in err and "caught: The cluster's head at 127.0.0.1:6379 is lost" in out
    saved = len(stored("lost"))
    assert saved and f"{saved} finished trials saved in lost. Run the same command again" in err
    assert "Traceback" not in err


def test_an_address_that_does_not_answer_is_refused(cli, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, err = cli("run", "smoke", "--address", "{}:{}".format(*unused.getsockname()))
    assert status == 2 and "Nothing answers at 127.0.0.1" in err and "Running" not in err
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as web:
        web.finish_request = lambda request, _: (request.recv(99), request.sendall(b"HTTP/1.1 400"))
        threading.Thread(target=web.handle_request).start()
        assert "is a web server at" in cli("run", "smoke", "--address", f"127.0.0.1:{web.server_port}")[2]
    assert "HOST:PORT" in cli("run", "smoke", "--address", "nonsense")[2]
    monkeypatch.setenv("RAY_ADDRESS", "nonsense")
    assert "unset RAY_ADDRESS" in cli("run", "smoke")[2]
    assert not Path("results").exists()
