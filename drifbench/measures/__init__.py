"""The measures of a trial: one `Measure` a file. The file's name is its column, and its `--measure`."""

from drifbench.model.discovery import classes_by_file
from drifbench.model.measure import Measure

MEASURES: dict[str, type[Measure]] = classes_by_file(__name__, Measure)
