"""The `drifbench` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from typing import Annotated

import typer

import drifbench
from drifbench.cli import catalog, plugins, read, run, search
from drifbench.cli.options import say
from drifbench.errors import InputError, RunError

app = typer.Typer(
    help="A parallel benchmark for online learners under measured drift. Start with: drifbench run",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run.run, read.leaderboard, read.rates, read.compare, read.gate, read.report, run.stream):
    app.command()(command)
app.command()(search.attack)
app.command()(search.tune)
app.command("list")(catalog.listing)
app.command()(plugins.new)
app.command()(plugins.check)


def _version(asked: bool) -> None:
    if asked:
        print(f"drifbench {drifbench.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The arrays here are small, and a pool of BLAS threads only delays the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="drifbench")
    except (InputError, RunError) as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
