"""Opens a table in its format, and says which columns are the features and which is the target."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from drifbench.errors import InputError, suggest
from drifbench.tables import parquet
from drifbench.tables.arff import ArffFile, is_arff
from drifbench.tables.delimited import DelimitedFile
from drifbench.tables.header import SEPARATORS, places_of
from drifbench.tables.table_file import MOST_COLUMNS, TableFile
from drifbench.tables.text import listed, shown, unpacked

ColumnKey = int | str  # a column's place, from 0 or back from -1, or its name

# What `drifbench stream` writes beside the points and their label `y`.
_STREAM_BOOKKEEPING = ("episode", "weight", "gamma", "delta")


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `replay`, which describes them."""

    path: Path
    target: ColumnKey | None = None
    ignore: tuple[ColumnKey, ...] = ()
    nominal: tuple[ColumnKey, ...] = ()
    positive: str | None = None
    decimal: str | None = None
    header: bool | None = None
    labels: Path | None = None


class Roles(NamedTuple):
    table: TableFile
    features: list[int]  # their places in the table
    nominal: set[int]  # the features that the user calls nominal
    unnamed: list[int]  # columns that trailing separators make, which must stay empty
    label_table: TableFile  # the same table, unless the labels have a file of their own
    target: int  # its place in `label_table`
    nominal_target: bool


def assign_roles(options: ReadOptions) -> Roles:
    if options.labels is None:
        table = label_table = _opened(options.path, options.target, options.header)
    else:
        table = _opened(options.path, None, options.header)
        # Without `target` there is one column, whose labels may hold spaces.
        separators = SEPARATORS if options.target is not None else SEPARATORS.replace(" ", "")
        label_table = _opened(options.labels, options.target, options.header, separators)
    target = _target(label_table, options)

    left_out = {_place(table, key) for key in options.ignore} | set(table.row_names)
    nominal = {_place(table, key) for key in options.nominal}
    if label_table is table:
        left_out.add(target)
    if _is_saved_stream(table):
        left_out.update(map(table.names.index, _STREAM_BOOKKEEPING))
    rest = [place for place in range(len(table.names)) if place not in left_out]
    features = [place for place in rest if table.names[place]]
    if not features:
        raise InputError("it needs a column of features beside the target")
    unnamed = [place for place in rest if not table.names[place]]
    return Roles(
        table, features, nominal, unnamed, label_table, target, label_table is table and target in nominal
    )


def _opened(
    path: Path, target: ColumnKey | None, header: bool | None, separators: str = SEPARATORS
) -> TableFile:
    """The contents tell the format, whatever the file is called."""
    with unpacked(path) as stream:
        start = stream.read(len(parquet.MAGIC))
    table: TableFile
    if start == parquet.MAGIC:
        table = parquet.ParquetFile(path)
    elif is_arff(path):
        table = ArffFile(path)
    else:
        table = DelimitedFile(path, target, header, separators)
    if len(table.names) > MOST_COLUMNS:
        raise InputError(f"{len(table.names):,} columns are over the limit of {MOST_COLUMNS:,}")
    return table


def _is_saved_stream(table: TableFile) -> bool:
    return table.names[0] == "episode" and {"y", *_STREAM_BOOKKEEPING} <= set(table.names)


def _data_columns(table: TableFile) -> list[int]:
    return [place for place, name in enumerate(table.names) if name and place not in table.row_names]


def _target(table: TableFile, options: ReadOptions) -> int:
    if options.target is not None:
        return _place(table, options.target)
    if table.default_target is not None:
        return table.default_target
    if _is_saved_stream(table):
        return table.names.index("y")
    columns = _data_columns(table)
    if options.labels and len(columns) == 1:
        return columns[0]
    question = f"say which column{f' of {options.labels.name}' if options.labels else ''} holds the labels"
    if table.has_header:
        names = listed([shown(table.names[place]) for place in columns])
        raise InputError(f"{question}, with target=NAME; it has {names}")
    raise InputError(
        f"{question}, with target=0 for the first or target=-1 for the last; "
        "or name their file, with labels=FILE"
    )


def _place(table: TableFile, key: ColumnKey) -> int:
    """A number is a place, unless a column has that very name."""
    if isinstance(key, int) and str(key) not in table.names:
        columns = _data_columns(table)
        if not -len(columns) <= key < len(table.names):
            raise InputError(f"there is no column {key}; the places are 0 to {len(table.names) - 1}")
        return key if key >= 0 else columns[key]
    places = places_of(str(key), table.names)
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are called {key}; rename all but one, or give the place")
    if places:
        return places[0]
    if not table.has_header:
        raise InputError(
            f"there is no column {key}, since the first row is taken for data, as with header=False. "
            "Give columns by place, as in target=-1; or write header=True, if that row holds names"
        )
    raise InputError(
        f"there is no column {key}. {suggest(str(key), (shown(one) for one in table.names if one))}"
    )
