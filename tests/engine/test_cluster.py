"""A real cluster of several nodes, in a network of its own. Its nodes cannot see the driver's files."""

import shlex
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from processes import DRIFBENCH, Command, figures, own_network, stored

import drifbench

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


def test_nodes_come_and_go_and_get_the_code_and_the_data(write, tmp_path):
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
                self.label = 0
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

        driver = stack.enter_context(Command(*inside, *DRIFBENCH, *words, **QUIET, RAY_ADDRESS=HEAD))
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
            import ray, drifbench
            ray.init("{HEAD}")
            results = drifbench.run(learners="coin", only=True, adversaries="theorem10", seeds=2, out="own")
            assert len(results.trials) == 2 and ray.get(ray.remote(lambda: 7).remote()) == 7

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

    drifbench.run(learners=learners, adversaries=adversary, inline=True, out="calm", **OPTIONS)
    assert len(stored("results")) == 100
    assert figures("results") == figures("calm")
    assert drifbench.load("own").leaderboard()["missing"].tolist() == [0]


def test_an_address_that_does_not_answer_is_refused(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, err = cli("run", "smoke", "--address", "{}:{}".format(*unused.getsockname()))
    assert status == 2 and "Nothing answers at 127.0.0.1" in err
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as web:
        web.finish_request = lambda request, _: (request.recv(99), request.sendall(b"HTTP/1.1 400"))
        threading.Thread(target=web.handle_request).start()
        assert "is a web server at" in cli("run", "smoke", "--address", f"127.0.0.1:{web.server_port}")[2]
    assert "HOST:PORT" in cli("run", "smoke", "--address", "nonsense")[2]
    assert "holds no results" in cli("leaderboard")[2]
