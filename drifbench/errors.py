"""The exceptions that drifbench raises on purpose."""

from collections.abc import Iterable


class _Explained(Exception):
    def _render_traceback_(self) -> list[str]:
        """What a notebook shows. The message says it all, and our frames would bury it."""
        return [f"{type(self).__name__}: {self}"]


class InputError(_Explained, ValueError):
    """Bad input. The message names the cause and the remedy; the command exits with status 2."""


class RunError(RuntimeError):
    """The run cannot go on, for a reason outside any trial; the command exits with status 1."""


class CheckError(_Explained, AssertionError):
    """`drifbench.check` found a broken rule. The message says what is wrong, and how to mend it."""


class NotApplicable(Exception):
    """Raised by a learner's constructor for a task that it cannot play. This is not a failure."""


class RuleError(Exception):
    """A learner or an adversary broke a rule of the game, which fails the trial."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest choice, or else all of them."""
    from difflib import get_close_matches

    known = {choice.lower(): choice for choice in choices}
    longer = [key for key, choice in known.items() if len(word) > 3 and word in choice]
    if close := get_close_matches(word.lower(), longer or known, n=1, cutoff=0 if longer else 0.6):
        return f"Did you mean {known[close[0]]}?"
    if not known:
        return "There are none."
    names = sorted(known.values())
    return f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
