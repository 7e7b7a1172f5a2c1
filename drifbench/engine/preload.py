"""Imported by a private Ray's workers as they start, which they do while the driver is still planning."""

import gc

gc.disable()  # importing makes much to scan, and little garbage
try:
    from drifbench.engine.actor import warm_up

    warm_up()
finally:
    gc.enable()
