"""Concept classes, and what it takes to write one."""

from drifbench.concepts.halfspaces import Halfspaces
from drifbench.concepts.interval import Interval
from drifbench.concepts.sphere import Sphere, dot, normalise
from drifbench.concepts.table import Table
from drifbench.concepts.table_file import read_table
from drifbench.concepts.threshold_history import ThresholdHistory
from drifbench.concepts.thresholds import Thresholds
from drifbench.concepts.unknown import Unknown
from drifbench.model.cells import Cells, Segments
from drifbench.model.concept import ConceptClass, Window
from drifbench.model.lines import Lines

__all__ = [
    "Cells",
    "ConceptClass",
    "Halfspaces",
    "Interval",
    "Lines",
    "Segments",
    "Sphere",
    "Table",
    "ThresholdHistory",
    "Thresholds",
    "Unknown",
    "Window",
    "dot",
    "normalise",
    "read_table",
]
