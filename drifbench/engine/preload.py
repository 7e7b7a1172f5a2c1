"""Imported by a private Ray's workers as they start, which they do while the driver is still planning."""

from drifbench.engine.actor import warm_up

warm_up()
