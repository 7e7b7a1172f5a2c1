"""Words and numbers as every table shows them."""

import math
import re
from typing import Any

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Users' text, without the characters by which it could steer a terminal."""
    return _CONTROLS.sub(lambda match: " " if match[0] == "\t" else ascii(match[0])[1:-1], str(text))


def figure(value: Any, digits: int = 3) -> str:
    """A number to so many significant digits; nothing for NaN."""
    if not isinstance(value, int | float) or math.isnan(value):
        return value if isinstance(value, str) else ""
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    if abs(value) < 1e-5:
        return f"{value:.{digits - 1}e}".replace("e-0", "e-")
    return f"{value:.{max(digits - 1 - math.floor(math.log10(abs(float(f'{value:.{digits}g}')))), 0)}f}"


def roughly(count: float) -> str:
    """Such as 1.25M."""
    power = min(int(math.log10(max(count, 1))) // 3, 4)
    return f"{figure(count / 1000**power)}{' kMGT'[power]}" if power else f"{count:.0f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
