"""A whole file as checked points and labels, parsed once if it fits in memory."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from drifbench.errors import InputError, counted
from drifbench.model.types import Ints
from drifbench.tables.features import FeatureReader
from drifbench.tables.kept import KeptBatches, Labelled
from drifbench.tables.labels import LabelFile, LabelReader
from drifbench.tables.roles import ReadOptions, Roles, assign_roles
from drifbench.tables.text import DAMAGE, listed, shown
from drifbench.tables.words import NO_VALUE


class _Pass:
    """One reading of a file. Nominal values and labels come numbered as they first appear."""

    def __init__(self, roles: Roles, decimal: str | None) -> None:
        self.roles = roles
        self.features = FeatureReader(roles, decimal)
        self.labels = LabelReader(roles)
        self.unlabelled = 0

    def __iter__(self) -> Iterator[Labelled]:
        roles = self.roles
        label_file = None if roles.label_table is roles.table else LabelFile(roles, self.labels)
        last_needed = roles.features[-1] if label_file else max(roles.features[-1], roles.target)
        for batch in roles.table.batches(last_needed + 1):
            xs = self.features.read(batch)
            ys = label_file.take(len(xs)) if label_file else self.labels.read(batch)
            labelled = np.flatnonzero(ys != NO_VALUE)
            self.unlabelled += len(xs) - len(labelled)
            if len(labelled) == len(xs):
                yield Labelled(xs, ys)
            elif len(labelled):
                yield Labelled(xs[labelled], ys[labelled])
        if label_file:
            label_file.check_count()


class Examples:
    """The rows of a file that has been checked whole. Iterate for its points and labels, some at a time.

    Attributes:
        length: the number of rows that have a label.
        features: their names.
        nominal: the values of each nominal feature, by its place in a point.
        class_names: the label of each class.
        missing: the number of missing values.
        unlabelled: the number of rows that were left out.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._roles = roles = assign_roles(options)
        self._batches = KeptBatches(lambda: _Pass(roles, options.decimal))
        first_pass = _Pass(roles, options.decimal)
        self.length = self.missing = 0
        for batch in self._batches.first_pass(first_pass):
            self.length += len(batch.ys)
            self.missing += int(np.count_nonzero(np.isnan(batch.xs)))
        self.unlabelled = first_pass.unlabelled
        if not self.length + self.unlabelled:
            raise InputError("there are no rows under the header")
        first_pass.features.check_words()

        self.features = _distinct([roles.table.names[place] for place in roles.features])
        self.class_names, self._class_of_value = first_pass.labels.classes(options.positive)
        self.nominal: dict[int, tuple[str, ...]] = {}
        self._sorted_places: dict[int, Ints] = {}
        for feature, vocabulary in sorted(first_pass.features.vocabularies.items()):
            if vocabulary.declared:
                self.nominal[feature] = roles.table.declared_values[vocabulary.place]
            else:
                words = vocabulary.sorted_words()
                self.nominal[feature] = tuple(words)
                self._sorted_places[feature] = vocabulary.places_among(words)

    def __iter__(self) -> Iterator[Labelled]:
        for xs, ys in self._batches:
            if self._sorted_places:
                xs = xs.copy()
            for feature, places in self._sorted_places.items():
                present = ~np.isnan(xs[:, feature])
                xs[present, feature] = places[xs[present, feature].astype(np.int64)]
            yield Labelled(xs, self._class_of_value[ys])

    def summary(self) -> str:
        """One line that says what was read."""
        roles = self._roles
        target = roles.label_table.title(roles.target)
        if roles.label_table is not roles.table:
            target = shown(roles.label_table.path.name)
        line = (
            f"{shown(roles.table.path.name)}: {counted(self.length, 'row')}, "
            f"{len(self.features) - len(self.nominal):,} numeric and {len(self.nominal):,} nominal features, "
            f"{counted(self.missing, 'missing value')}, "
            f"{len(self.class_names):,} classes ({listed(list(map(shown, self.class_names)), 5)}); "
            f"the target is {target}"
        )
        if self.unlabelled:
            line += f"; {counted(self.unlabelled, 'row')} without a label left out"
        return line


_checked: dict[ReadOptions, tuple[object, Examples]] = {}  # each with the version of its files


def read_examples(options: ReadOptions) -> Examples:
    """Checks every row, once in a process for each version of the file. Raises InputError for a bad one."""
    try:
        stats = [path.stat() for path in (options.path, options.labels) if path]
        version = [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
        if options not in _checked or _checked[options][0] != version:
            _checked.pop(options, None)
            _checked[options] = version, Examples(options)
    except DAMAGE as error:
        raise InputError(f"cannot read the file: {error}") from None
    return _checked[options][1]


def _distinct(names: list[str]) -> tuple[str, ...]:
    """A repeated name gets .1, .2, …, since River's models would see only one of its columns."""
    taken = set(names)
    repeats: Counter[str] = Counter()
    distinct = []
    for name in names:
        free = name
        if name in repeats:
            while free in taken:
                repeats[name] += 1
                free = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(free)
        distinct.append(free)
    return tuple(distinct)
