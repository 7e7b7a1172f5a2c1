"""The entry point of the `drifbench` command."""

import gc
import os
import sys
from pathlib import Path

from drifbench.engine.environment import HASH_SEED

COMMANDS_THAT_PLAY = ("attack", "check", "run", "tune")


def _is_the_whole_program() -> bool:
    """False under a debugger, a profiler or a test, which a restart would throw away."""
    before_the_arguments = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    programs = [Path(word).name for word in before_the_arguments if not word.startswith("-")]
    return programs == ["drifbench"] and sys.gettrace() is None


def main() -> None:
    plays = len(sys.argv) > 1 and sys.argv[1] in COMMANDS_THAT_PLAY
    if plays and not HASH_SEED.items() <= os.environ.items() and _is_the_whole_program():
        # Workers have this seed, and Python takes it only as it starts.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | HASH_SEED)

    gc.set_threshold(50_000)  # at Python's 700, a fifth of the start-up goes to scanning new modules

    from drifbench import cli

    cli.main()


if __name__ == "__main__":
    main()
