"""Pieces of terminal output. Users' text always goes in as Text, which Rich does not read as markup."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from drifbench.errors import counted
from drifbench.render.text import printable

# A long name may break after a space, an opening bracket, a slash or a dot between words.
_PIECE = re.compile(r".+?(?:[ (/]|\.(?=[^\W\d])|$)")


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def show(parts: Callable[[int], Iterable[RenderableType]]) -> None:
    """Prints what `parts` gives for the width of standard output, without padding at the ends of lines."""
    out = console()
    with out.capture() as captured:
        out.print(Group(*parts(out.width)), crop=False)
    sys.stdout.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))


def text(words: object, style: str = "") -> Text:
    return Text(printable(words), style)


def rest(count: int, most: int, noun: str) -> Iterator[Text]:
    """A line for what a table left out."""
    if count > most:
        yield text(f"… and {counted(count - most, f'more {noun}')}; --full shows all.", "dim")


class _Wrapped:
    """Words in a table. Rich alone would fold a long dotted name in the middle of a word."""

    def __init__(self, words: Text) -> None:
        self.words = words

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement.get(console, options, self.words)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for line in self.words.split(allow_blank=True):
            breaks, start = [], 0
            for piece in _PIECE.finditer(line.plain):
                if (
                    piece.start() > start
                    and cell_len(line.plain[start : piece.end()].rstrip()) > options.max_width
                ):
                    breaks.append(start := piece.start())
            for part in line.divide(breaks):
                part.rstrip()
                yield part


class _Key:
    def __init__(self, entries: Sequence[str], separator: str) -> None:
        self.entries, self.separator = entries, separator

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        lines = [self.entries[0]]
        for entry in self.entries[1:]:
            if cell_len(lines[-1] + self.separator + entry) > options.max_width:
                lines.append(entry)
            else:
                lines[-1] += self.separator + entry
        yield _Wrapped(text("\n".join(lines)))


def key_line(entries: Sequence[str], separator: str = "  ") -> RenderableType:
    """What stands above a table, such as a key to its heads. A line breaks between entries, if it can."""
    return _Key(entries, separator)


def table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]], gap: int = 2) -> Table:
    """A header that starts with < is of words, which may fold; the rest are of figures, which never do."""
    grid = Table(box=None, pad_edge=False, padding=(0, 0, 0, gap), header_style="dim")
    lines = [[entry if isinstance(entry, Text) else text(entry) for entry in row] for row in rows]
    columns: list[Sequence[RenderableType]] = []
    for place, header in enumerate(headers):
        entries = [line[place] if place < len(line) else text("") for line in lines]
        if header.startswith("<"):
            grid.add_column(text(header.removeprefix("<")), overflow="fold")
            columns.append(list(map(_Wrapped, entries)))
        else:
            head, *entries = _set_right([text(header), *entries])
            grid.add_column(head, no_wrap=True, overflow="fold")
            columns.append(entries)
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    return grid


def _set_right(entries: list[Text]) -> list[Text]:
    """Rich would first drop the spaces at the end, which stand for a mark or a spread and so align digits."""
    width = max(entry.cell_len for entry in entries)
    return [text(" " * (width - entry.cell_len)) + entry for entry in entries]


def used_columns(headers: Sequence[str], rows: Sequence[Sequence[str | Text]]) -> Table:
    """A table without the columns that are empty."""
    used = [place for place in range(len(headers)) if any(row[place] for row in rows)]
    return table([headers[place] for place in used], ([row[place] for place in used] for row in rows))
