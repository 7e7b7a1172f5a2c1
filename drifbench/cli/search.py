"""The commands that search: `attack` and `tune`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import drifbench
from drifbench.cli.options import Format, Formats, emit
from drifbench.cli.run import Address, Inline, Out, Timeout, Workers

Effort = Annotated[
    str | None,
    Option(metavar="STEPS", help="About how many steps to search for. [default: by what is searched]"),
]
Seeds = Annotated[
    str | None,
    Option(metavar="N|FIRST:END", help="The seeds that confirm the finding. [default: the suite's, or 20]"),
]
Steps = Annotated[str | None, Option(metavar="N", help="Steps of each scenario. [default: as in a run]")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be searched, and play nothing.")]


def attack(
    learner: Annotated[str, Argument(help="Such as mine.py or 'windowed-erm(window=100)'.")],
    adversary: Annotated[
        str,
        Option(
            "--adversary",
            "-a",
            metavar="SPEC",
            help="What to search, such as 'composite(budget=max)' or 'staggered-jumps(size=0.5..20)'.",
        ),
    ] = "composite",
    effort: Effort = None,
    seeds: Seeds = None,
    steps: Steps = None,
    out: Out = Path("results"),
    workers: Workers = None,
    inline: Inline = False,
    address: Address = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    format: Format = Formats.table,
) -> None:
    """Search for the scenario on which a learner does worst."""
    options: dict[str, Any] = {"effort": effort, "seeds": seeds, "steps": steps, "out": out}
    options |= {"workers": workers, "inline": inline, "address": address, "timeout": timeout}
    with _pool(workers, address, early=not (inline or dry_run)):
        frame = drifbench.attack(learner, adversary, dry_run=dry_run, **options)

        from drifbench.render.finding import show_attack, show_space

        given = {"--seeds": seeds, "--steps": steps}
        repeat = [word for name, value in given.items() if value for word in (name, value)]
        emit(
            format,
            lambda: frame,
            lambda _: show_space(frame) if dry_run else show_attack(frame, learner, repeat),
        )


def tune(
    learner: Annotated[str, Argument(help="With ranges or lists, such as 'windowed-erm(window=5..5000)'.")],
    suite: Annotated[str, Argument(help="A suite's name, or a TOML file.")] = "standard",
    adversary: Annotated[
        list[str] | None,
        Option(
            "--adversary",
            "-a",
            metavar="SPEC",
            help="Tune on this adversary in place of the suite's; repeat for more.",
        ),
    ] = None,
    effort: Effort = None,
    seeds: Seeds = None,
    steps: Steps = None,
    out: Out = Path("results"),
    workers: Workers = None,
    inline: Inline = False,
    address: Address = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    format: Format = Formats.table,
) -> None:
    """Search for the setting at which a learner does best."""
    options: dict[str, Any] = {"effort": effort, "seeds": seeds, "steps": steps, "out": out}
    options |= {"workers": workers, "inline": inline, "address": address, "timeout": timeout}
    with _pool(workers, address, early=not (inline or dry_run)):
        frame = drifbench.tune(learner, suite, adversaries=adversary or [], dry_run=dry_run, **options)

        from drifbench.render.finding import show_space, show_tuning

        emit(format, lambda: frame, lambda _: show_space(frame) if dry_run else show_tuning(frame))
    if not dry_run and (frame["flag"] == "failed").any():
        raise Exit(1)


@contextmanager
def _pool(workers: int | None, address: str | None, early: bool) -> Iterator[None]:
    """In it, Ray may start while the search is imported, and stops after the table is shown."""
    from drifbench.engine.signals import Terminated

    with drifbench.Pool(workers) as pool:
        if early:
            pool.start_early(workers, address)
        try:
            yield
        except Terminated:
            raise Exit(143) from None
        sys.stdout.flush()
