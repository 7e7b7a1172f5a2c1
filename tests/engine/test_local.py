"""A default run: Ray on this machine, started and stopped by the command."""

import ipaddress
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from processes import DRIFBENCH, Command, own_network

from drifbench.engine import local

SMALL = ["run", "--only", "-l", "majority", "-a", "random-drift", "--steps", "1000", "--seeds", "4"]


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_no_system_call_names_an_address_off_loopback():
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-o",
        "trace",
        "-e",
        "trace=connect,bind,sendto,sendmmsg",
    ]
    with own_network() as inside, Command(*inside, *trace, *DRIFBENCH, *SMALL) as command:
        assert command.finish()[0] == 0
    calls = re.findall(r'(\w+)\(.*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', Path("trace").read_text())
    assert {"bind", "connect"} <= {call for call, _ in calls}
    assert [(call, host) for call, host in calls if not is_loopback(host)] == []


def test_it_listens_on_loopback_and_leaves_no_process_or_file(tmp_path, write):
    write("random.py", "raise SystemExit('a file in the working folder hid a module')")
    (temporary := tmp_path / ("long" * 12)).mkdir()
    hosts, folders = set(), set()
    with Command(sys.executable, "-P", *DRIFBENCH[1:], *SMALL, TMPDIR=str(temporary)) as command:
        while command.process.poll() is None:
            for process in command.family():
                with suppress(psutil.Error):
                    folders |= set(re.findall(r"--temp[-_]dir=(\S+)", " ".join(process.cmdline())))
                    hosts |= {
                        end.ip for one in process.net_connections() for end in (one.laddr, one.raddr) if end
                    }
        status, out, err = command.finish()
    assert status == 0, err
    assert "majority" in out and "on this machine" in err
    assert hosts and all(map(is_loopback, hosts))
    assert folders and not any(map(os.path.exists, folders))
    assert not list(temporary.iterdir())


def test_a_program_finds_its_environment_as_it_left_it_even_if_ray_is_killed(write):
    write(
        "twice.py",
        """
        import os, time, psutil, drifbench

        class Killer:
            def __init__(self, task):
                next(one for one in psutil.Process().parents() if one.name() == "raylet").kill()
                time.sleep(60)
            predict = learn = lambda self: 0

        options = {"only": True, "adversaries": "random-drift", "steps": 1000, "seeds": 1}
        with drifbench.Pool():
            try:
                drifbench.run(learners=Killer, **options)
            except drifbench.RunError as error:
                print(error)
            assert not drifbench.run(learners="majority", **options).run_failed
        assert not {"RAY_AUTH_TOKEN", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"} & os.environ.keys()
        """,
    )
    with Command(sys.executable, "twice.py") as command:
        status, out, err = command.finish()
    assert status == 0, err
    assert "were killed" in out and "Run the same command again" in err


def test_ray_is_not_started_for_nothing(cli, write, monkeypatch):
    started = []
    monkeypatch.setattr(local.LocalRay, "_start_head", lambda *_: started.append(True))
    suite = write("suite.toml", "seeds = 1")
    words = ["run", "suite.toml", *SMALL[1:]]
    assert cli(*words, "--inline")[0] == cli(*words)[0] == cli(*words, "--dry-run")[0] == 0
    assert not started
    os.utime(suite, (time.time() + 10,) * 2)
    assert "Nothing to run" in cli(*words)[2] and started


def test_a_ray_that_cannot_be_kept_private_is_refused_with_the_remedy(cli, monkeypatch):
    monkeypatch.setattr(local, "OLDEST_RAY", (99, 0))
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")  # for `ray job submit`, and no concern of ours
    status, _, err = cli(*SMALL)
    assert status == 2 and "--inline" in err and "pip install" in err and "Running" not in err
    assert cli(*SMALL, "--inline")[0] == 0
