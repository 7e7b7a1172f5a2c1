"""Options that several commands share, and the output of a table in the format asked for."""

import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from drifbench.render.text import printable

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType


class Formats(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"


Format = Annotated[Formats, Option(case_sensitive=False, help="How to print the table.")]
Folders = Annotated[
    list[Path] | None, Argument(metavar="[DIR]...", help="Results folders, which merge. [default: results]")
]
Full = Annotated[bool, Option("--full", help="Print every row, however many there are.")]
Learners = Annotated[
    list[str] | None,
    Option("--learner", "-l", metavar="NAME", help="Keep only this learner; repeat for more."),
]
Adversaries = Annotated[
    list[str] | None,
    Option("--adversary", "-a", metavar="NAME", help="Keep only these scenarios; repeat for more."),
]


def emit(
    format: Formats, frame: Callable[[], "pd.DataFrame"], shown: Callable[[int], Iterable["RenderableType"]]
) -> None:
    """Prints the frame in a text format, or else what `shown` gives for the terminal's width."""
    from drifbench.render import formats, terminal

    if format == Formats.table:
        terminal.show(shown)
    else:
        sys.stdout.write(formats.WRITERS[format](frame()))


def say(words: str) -> None:
    print(printable(words), file=sys.stderr)
