"""The commands that play: `run` and `stream`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import drifbench
from drifbench.cli.options import Format, Formats, emit, say
from drifbench.cli.read import print_leaderboard

Out = Annotated[Path, Option(metavar="DIR", help="The results folder, which gathers runs.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Trials to play at once. [default: one for each CPU]")
]
Inline = Annotated[bool, Option("--inline", help="Play in this process, without Ray.")]
Address = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Use this Ray cluster. [default: RAY_ADDRESS]")
]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="Stop any trial that takes longer.")]


def run(
    suite: Annotated[str, Argument(help="standard, smoke, field, paper, river or a TOML file.")] = "standard",
    learner: Annotated[
        list[str] | None,
        Option(
            "--learner",
            "-l",
            metavar="SPEC",
            help="Add a learner, such as mine.py or 'windowed-erm(window=[50, 200])'.",
        ),
    ] = None,
    only: Annotated[bool, Option("--only", help="Play just the learners given by -l.")] = False,
    adversary: Annotated[
        list[str] | None,
        Option(
            "--adversary",
            "-a",
            metavar="SPEC",
            help="Play this adversary in place of the suite's; repeat for more.",
        ),
    ] = None,
    seeds: Annotated[
        str | None,
        Option(metavar="N|FIRST:END", help="Seeds 0 to N-1, or a range. [default: the suite's, or 20]"),
    ] = None,
    steps: Annotated[
        str | None, Option(metavar="N", help="Steps of each scenario. [default: 100,000, or ten periods]")
    ] = None,
    out: Out = Path("results"),
    workers: Workers = None,
    inline: Inline = False,
    address: Address = None,
    timeout: Timeout = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would run, and what is already stored.")
    ] = False,
    format: Format = Formats.table,
) -> None:
    """Play a suite's missing trials, and print the leaderboard."""
    from drifbench.engine.head_start import expects_work
    from drifbench.engine.signals import Terminated

    learners, adversaries = learner or [], adversary or []
    options: dict[str, Any] = {"learners": learners, "only": only, "adversaries": adversaries}
    options |= {"seeds": seeds, "steps": steps, "out": out, "timeout": timeout}
    options |= {"workers": workers, "inline": inline, "address": address}
    if dry_run:
        from drifbench.render.dry_run import show

        frame = drifbench.run(suite, dry_run=True, **options)
        emit(format, lambda: frame, lambda _: show(frame, out))
        return
    # In this pool, Ray starts while `drifbench.run` is imported, and stops after the table is shown.
    with drifbench.Pool(workers) as pool:
        if not inline and expects_work(out, [suite, *learners, *adversaries]):
            pool.start_early(workers, address)
        try:
            results: drifbench.Results = drifbench.run(suite, dry_run=False, **options)
        except Terminated:
            raise Exit(143) from None
        print_leaderboard(results, format)
        sys.stdout.flush()
    raise Exit(int(results.run_failed))


def stream(
    spec: Annotated[str, Argument(help="An adversary, such as 'theorem10(delta=1e-3)'.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .parquet or .csv file to write.")],
    seed: Annotated[int, Option(metavar="N", help="Which of the scenario's streams.")] = 0,
    steps: Annotated[str | None, Option(metavar="N", help="[default: as in a run]")] = None,
) -> None:
    """Write one stream, with its measured drift, to a file."""
    from drifbench.engine import preview
    from drifbench.errors import counted
    from drifbench.store.export import export

    rows = export(preview.stream(spec, seed, steps, out), out)
    say(f"Wrote {counted(rows, 'step')} to {out}.")
