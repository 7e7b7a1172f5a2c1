from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from drifbench import Floats, Ints, Recording
from drifbench.concepts import Unknown
from drifbench.tables import ColumnKey, ReadOptions, read_examples

Columns = ColumnKey | tuple[ColumnKey, ...]


class Replay(Recording):
    """Plays the rows of a CSV, ARFF or Parquet file in order.

    `target` is the column of labels, by name or by place from 0; -1 is the last, which is an ARFF file's
    default. `labels` names a second file that holds them instead. Classes are numbered in rising or
    alphabetical order, and `positive` plays one of them, as 1, against the rest.

    Every other column is a feature, but for those in `ignore`. A column of words is nominal, as are those in
    `nominal`. `header` says whether the first row holds names, and `decimal` whether 1,234 is over a
    thousand, where the file cannot tell.

    The drift is unknown, so there is no rate. Every row is scored, and seeds vary only the learner. The file
    is read in pieces, so it may be larger than memory.

    Example:
        >>> import drifbench, pathlib
        >>> _ = pathlib.Path("rain.csv").write_text("humidity,rain\\n0.9,yes\\n0.2,no\\n0.8,yes\\n")
        >>> drifbench.stream("replay(path=rain.csv, target=rain)")["y"].tolist()
        [1, 0, 1]

    Source: the usual test-then-train (prequential) evaluation of a learner on a recorded stream.
    """

    def __init__(
        self,
        path: Path,
        target: ColumnKey | None = None,
        ignore: Columns = (),
        positive: float | str | bool | None = None,
        decimal: Literal[".", ","] | None = None,
        header: bool | None = None,
        labels: Path | None = None,
        nominal: Columns = (),
    ) -> None:
        options = ReadOptions(
            path=path.absolute(),
            target=target,
            ignore=_as_tuple(ignore),
            nominal=_as_tuple(nominal),
            positive=None if positive is None else str(positive),
            decimal=decimal,
            header=header,
            labels=labels and labels.absolute(),
        )
        self._rows = read_examples(options)
        self.concepts = Unknown(len(self._rows.features))
        self.features = self._rows.features
        self.nominal = self._rows.nominal
        self.classes = len(self._rows.class_names)
        self.length = self._rows.length

    def examples(self) -> Iterator[tuple[Floats, Ints]]:
        return iter(self._rows)

    def summary(self) -> str:
        return self._rows.summary()


def _as_tuple(columns: Columns) -> tuple[ColumnKey, ...]:
    return columns if isinstance(columns, tuple) else (columns,)
