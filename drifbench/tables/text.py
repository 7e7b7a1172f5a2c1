"""Unpacks and decodes a file, and hands out its rows some at a time."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from drifbench.errors import InputError

# All in characters. The first piece is small because it is studied closely: for the header, the kinds of the
# columns and the decimal mark. Each column has a fixed cost in each piece, so wide files get larger pieces.
FIRST_PIECE = 2**16
PIECE = 2**21
PIECE_PER_COLUMN = 2**10
LONGEST_ROW = 2**20

# What the libraries raise for a file that is cut short, or is not what its name says.
DAMAGE = (
    OSError,
    EOFError,
    NotImplementedError,
    pa.ArrowException,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
)

EMPTY_ROW = r'[,;|"\t\v\f\x1a-\x1f\x85\p{Z}]*'  # \p{Z} is any kind of space
_NOT_DATA = re.compile(
    r"(.*/)?(__MACOSX/.*|\..*|(readme|licen[cs]e)[^/]*|.*\.(names|md|pdf)|)", re.IGNORECASE
)


class Rows(NamedTuple):
    """Some rows of text, joined by line breaks, with the numbers that a spreadsheet would give them."""

    numbers: Sequence[int]
    text: str

    def lines(self) -> list[str]:
        return self.text.split("\n") if self.numbers else []

    def after(self, number: int) -> Self:
        skipped = bisect(self.numbers, number)
        if not skipped:
            return self
        return self._replace(numbers=self.numbers[skipped:], text="\n".join(self.lines()[skipped:]))

    def without(self, pattern: str) -> Self:
        """Leaves out the rows that the pattern matches whole."""
        # One search of the text is much quicker than one for each row, and usually finds nothing.
        text = pa.array([f"\n{self.text}\n"], pa.string())
        if not pc.match_substring_regex(text, f"\n(?:{pattern})\n")[0].as_py():
            return self
        lines = self.lines()
        matched = pc.match_substring_regex(pa.array(lines, pa.string()), f"^(?:{pattern})$")
        kept = pc.invert(matched).to_numpy(zero_copy_only=False).tolist()
        return self._replace(
            numbers=list(compress(self.numbers, kept)), text="\n".join(compress(lines, kept))
        )


def unpacked(path: Path) -> IO[bytes]:
    """The bytes of a file, unpacked if its name ends in .zip, .xz, .gz, .bz2 or .zst."""
    name = path.name.lower()
    if re.search(r"\.(tar(\.\w+)?|tgz|7z|rar)$", name):
        raise InputError("this kind of archive cannot be read; unpack it, and name the data file")
    if name.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:  # the member keeps the file open for itself
            return archive.open(_only_data_file(archive))
    if name.endswith(".xz"):
        return lzma.open(path)
    stream: IO[bytes] = pa.input_stream(str(path))
    return stream


def _only_data_file(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [member for member in archive.infolist() if not _NOT_DATA.fullmatch(member.filename)]
    if not members:
        raise InputError("the archive holds no data file")
    if len(members) > 1:
        names = [shown(PurePosixPath(member.filename).name) for member in members]
        raise InputError(f"the archive holds {len(names)} files: {listed(names)}; unpack it, and name one")
    if members[0].flag_bits & 1:
        raise InputError("the archive has a password; unpack it, and name the data file")
    return members[0]


def pieces(path: Path, columns: int = 0, multiline_cells: bool = True) -> Iterator[Rows]:
    """The rows of a text file that has about so many columns.

    With `multiline_cells`, a line break between double quotes becomes a space, and does not end its row.
    """
    first, size = 1, FIRST_PIECE
    # An escape such as \xe9 keeps different words of an 8-bit encoding apart.
    with io.TextIOWrapper(unpacked(path), "utf-8-sig", errors="backslashreplace") as file:
        while text := file.read(size) + file.readline(LONGEST_ROW):
            if "\0" in text:
                raise InputError("this is not UTF-8 text; save it as CSV UTF-8")
            if len(text) >= size + LONGEST_ROW:
                raise InputError(f"a row has over {LONGEST_ROW:,} characters; is this a table?")
            if multiline_cells and '"' in text:
                text = _join_multiline_cells(text, file, first)
            text = text.removesuffix("\n")
            count = text.count("\n") + 1
            yield Rows(range(first, first + count), text)
            first += count
            size = max(PIECE, PIECE_PER_COLUMN * columns)


def _join_multiline_cells(text: str, file: io.TextIOBase, first: int) -> str:
    """Reads on to the end of the last row, if the text stops inside quotes."""
    lines, quotes, added = [text], text.count('"'), 0
    while quotes % 2:
        line = file.readline(LONGEST_ROW)
        added += len(line)
        if not line or added > LONGEST_ROW:
            number = next(at for at, row in enumerate(text.split("\n"), first) if row.count('"') % 2)
            raise InputError(f"a quote in row {number} is not closed; close it or remove it")
        lines.append(line)
        quotes += line.count('"')
    parts = "".join(lines).split('"')
    parts[1::2] = [quoted.replace("\n", " ") for quoted in parts[1::2]]
    return '"'.join(parts)


def split_cells(lines: Iterable[str], separator: str) -> list[list[str]]:
    """The cells of each line. Unlike Arrow's reader, this takes runs of spaces and rows of any length."""
    try:
        rows = csv.reader((line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise InputError(f"{error}; is this a CSV file?") from None


def shown(text: str) -> str:
    """A name or a word from a file, short and harmless enough for a message."""
    start = text if len(text) <= 40 else f"{text[:39]}…"
    return start if start.isprintable() else repr(start)


def listed(words: Sequence[str], most: int = 20) -> str:
    """The first few words, and the last."""
    return ", ".join(words if len(words) <= most else [*words[: most - 1], "…", words[-1]])
