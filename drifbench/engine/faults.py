"""What went wrong in a trial, in the user's terms."""

import re
import traceback
from pathlib import Path
from typing import Literal, NamedTuple

from drifbench.errors import NotApplicable, RuleError
from drifbench.plan.fingerprint import PACKAGE

MOST_MESSAGE = 8000
_OURS = tuple(str(PACKAGE / part) for part in ("adapters", "checks", "engine", "plan"))


class Fault(NamedTuple):
    status: Literal["failed", "timeout", "not applicable"]
    message: str
    cause: str  # the same for every seed that fails in the same way
    by_adversary: bool = False
    fatal: bool = False  # it cost a worker or a whole timeout


def of_error(error: BaseException, by_adversary: bool) -> Fault:
    if isinstance(error, NotApplicable) and not by_adversary:
        return Fault("not applicable", str(error), "")
    if isinstance(error, RuleError):
        return Fault("failed", _clipped(str(error)), re.sub(r"\d[\d.e+-]*", "#", str(error)), by_adversary)
    report = _report(error)
    place = [(Path(frame.filename).name, frame.lineno) for frame in report.stack[-1:]]
    return Fault("failed", _clipped("".join(report.format())), f"{type(error)} {place}", by_adversary)


def of_timeout(seconds: float, error: BaseException | None, by_adversary: bool = False) -> Fault:
    where = "".join(_report(error).stack.format()) if error else "  native code\n"
    message = f"It was in:\n{where}Stopped after {seconds:g} s, by --timeout."
    return Fault("timeout", _clipped(message), "timeout", by_adversary, fatal=True)


def of_death(dump: str) -> Fault:
    """`dump` is what faulthandler wrote, if a fatal signal was the cause."""
    theirs = dump.partition(f'  File "{PACKAGE / "engine"}')[0].strip()
    last = "The worker's process died: a crash in native code, os._exit, or too little memory."
    message = f"{theirs}\n{last}".strip()
    return Fault("failed", _clipped(message), message, fatal=True)


def _report(error: BaseException) -> traceback.TracebackException:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
    return report


def _clipped(text: str) -> str:
    half, text = MOST_MESSAGE // 2, text.strip().encode(errors="backslashreplace").decode()
    return text if len(text) <= MOST_MESSAGE else f"{text[:half]}\n…\n{text[-half:]}"
