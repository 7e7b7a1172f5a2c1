"""Names for array types, and the annotations by which parameters are checked."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Interval
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Labels = NDArray[np.int16]  # classes, counted from 0
Point = tuple[float, ...]

UNLABELLED = -1  # in place of a label that has not arrived

MOST_CLASSES = 1000
MOST_D = 4096
MOST_STEPS = 2_000_000_000  # a window counts in 32 bits
LEAST_DRIFT = 1e-9  # below this, rounding is larger than the tolerance to which drift is measured

Dimension = Annotated[int, Interval(ge=1, le=MOST_D)]
Count = Annotated[int, Interval(ge=1, le=MOST_STEPS)]
Drift = Annotated[float, Interval(ge=0, le=1)]
PositiveDrift = Annotated[float, Interval(ge=LEAST_DRIFT, le=1)]
Noise = Annotated[float, Interval(ge=0, lt=0.5)]
Run = Annotated[float, Ge(1)]
