"""The protocols: one `Protocol` a file. The file's name is the parameter that any scenario takes.

A scenario with several applies them in the order of their names.
"""

from drifbench.model.discovery import classes_by_file
from drifbench.model.protocol import Protocol

PROTOCOLS: dict[str, type[Protocol]] = classes_by_file(__name__, Protocol)
