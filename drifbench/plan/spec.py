"""Specs such as `theorem10(d=4, delta=[1e-3, 1e-4])`: reading them, sweeping them and writing them."""

import ast
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from pathlib import PurePath
from typing import Any, NoReturn

from drifbench.errors import InputError

PREVIOUS = "@previous"  # after a learner's name: its version before the last edit
MOST_SETTINGS = 100_000
MOST_CHARACTERS = 2_000_000
_DEEPEST = 20

_WORD = r"""[^\s()\[\]{},='"]+"""
# A quote that is never closed takes the rest, so that no text is scanned twice.
_QUOTED = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_TOKEN = re.compile(rf"{_QUOTED}|\{{[^{{}}]*\}}|{_WORD}|\S", re.DOTALL)
_NAME = re.compile(r"([^=]*?\.py(?:::\w+)?(?=\s*(?:\(|$))|[^(]*)(.*)", re.DOTALL)
_FIRST = {"d": 0, "gamma": 1, "delta": 2}
_CONSTANTS = {"true": True, "false": False, "none": None}


class Spec:
    """A learner or an adversary with parameters. A list sweeps, and `label` sets the name that tables show.

    Text does the same, but this also takes a class or an estimator: `Spec(Mine, decay=[0.9, 0.99])`.
    """

    def __init__(self, what: object, /, **parameters: Any) -> None:
        self.what, self.parameters = str(what) if isinstance(what, PurePath) else what, parameters

    def __repr__(self) -> str:
        name = self.what if isinstance(self.what, str) else getattr(self.what, "__name__", "…")
        return write(name, self.parameters)


@dataclass(frozen=True, repr=False)
class Range:
    """`LOW..HIGH` in a spec: the values that `attack` and `tune` search, both ends included."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not -1e300 < self.low < self.high < 1e300:
            raise InputError(f"The range {self!r:.80} is empty or endless. Write LOW..HIGH, as in 5..5000.")

    def __repr__(self) -> str:
        return f"{literal(self.low)}..{literal(self.high)}"

    @property
    def whole(self) -> bool:
        """Whether it holds whole numbers only, as it does if both ends are written as such."""
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def logarithmic(self) -> bool:
        return self.low > 0 and self.high >= 10 * self.low


def as_spec(given: object) -> Spec:
    """Text, a path, a class or an estimator, as a spec."""
    if isinstance(given, str):
        return parse(given)
    return given if isinstance(given, Spec) else Spec(given)


def parse(text: str) -> Spec:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A spec may have {MOST_CHARACTERS:,} characters; put large data in a file.")
    match = _NAME.fullmatch(text.strip())
    assert match
    name, reader = match[1].strip(), _Reader(match[2], text)
    if not name or (".py" not in name and not re.fullmatch(_WORD, name)):
        reader.fail("it must start with one name")
    parameters = reader.parameters(0) if reader.take("(") else {}
    if reader.take("|"):
        raise InputError("A spec cannot hold a pipeline. Put `model = a | b` in a .py file, and name that.")
    if reader.tokens:
        reader.fail(f"{reader.tokens[-1]} follows the closing bracket")
    return Spec(name, **parameters)


class _Reader:
    """Python's own parser would refuse bare words such as `class`, `data/a.csv` and `windowed-erm`."""

    def __init__(self, rest: str, whole: str) -> None:
        self.tokens: list[str] = _TOKEN.findall(rest)[::-1]
        self.whole = whole

    def fail(self, cause: str) -> NoReturn:
        raise InputError(
            f"Cannot read the spec {self.whole!r:.200}: {cause:.200}. Write NAME(key=value, ...)."
        )

    def take(self, token: str) -> bool:
        return bool(self.tokens and self.tokens[-1] == token and self.tokens.pop())

    def next(self) -> str:
        return self.tokens.pop() if self.tokens else self.fail("a closing bracket is missing")

    def until(self, end: str) -> Iterator[None]:
        while not self.take(end):
            yield
            if not self.take(",") and self.tokens[-1:] != [end]:
                self.fail(f"a comma or {end} must come before {self.next()}")

    def parameters(self, depth: int) -> dict[str, Any]:
        found = {}
        for _ in self.until(")"):
            key = self.next()
            if not (key.isidentifier() and self.take("=")):
                self.fail(f"{key} is not of the form key=value")
            if key in found:
                self.fail(f"{key} is given twice")
            found[key] = self.value(depth + 1)
        return found

    def value(self, depth: int) -> Any:
        token = self.next()
        if depth > _DEEPEST:
            self.fail("it is nested too deeply")
        if token in ("[", "("):
            items = [self.value(depth + 1) for _ in self.until("]" if token == "[" else ")")]
            return items if token == "[" else tuple(items)
        if ends := _range_ends(token):
            return Range(*ends)
        if re.fullmatch(_WORD, token):
            return Spec(token, **self.parameters(depth)) if self.take("(") else _bare(token)
        try:
            return ast.literal_eval(token)
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            self.fail("a quote is not closed" if token[0] in "'\"" else f"{token} is not a value")


def _range_ends(word: str) -> tuple[float, float] | None:
    before, _, after = word.partition("..")
    low, high = _bare(before), _bare(after)
    return (low, high) if {type(low), type(high)} <= {int, float} else None


def _bare(word: str) -> Any:
    for number in (int, float):
        try:
            return number(word)
        except ValueError:
            continue
    return _CONSTANTS.get(word.lower(), word)


def settings(spec: Spec) -> list[dict[str, Any]]:
    """The parameters of each point of the sweep."""
    axes = [_choices(key, value) for key, value in spec.parameters.items()]
    if (count := math.prod(map(len, axes))) > MOST_SETTINGS:
        raise InputError(f"{spec!r:.80} sweeps {count:,} settings; the limit is {MOST_SETTINGS:,}.")
    return [dict(zip(spec.parameters, values, strict=True)) for values in product(*axes)]


def _choices(key: str, value: Any) -> list[Any]:
    if isinstance(value, Spec):
        return [Spec(value.what, **one) for one in settings(value)]
    if isinstance(value, range) or getattr(value, "ndim", 0) == 1:
        value = list(islice(value, MOST_SETTINGS + 1))
    if not isinstance(value, list):
        return [value]
    if not value:
        raise InputError(f"{key}=[] sweeps nothing. List at least one value.")
    return [one for item in value for one in (_choices(key, item) if isinstance(item, Spec) else [item])]


def write(name: str, parameters: Mapping[str, Any]) -> str:
    inside = ", ".join(f"{key}={literal(value)}" for key, value in parameters.items())
    return f"{name}({inside})" if inside else name


def canonical(name: str, parameters: Mapping[str, Any]) -> str:
    """The spec with its parameters in their one order: d and the drift, and then by the alphabet."""
    keys = sorted(parameters, key=lambda key: (_FIRST.get(key, len(_FIRST)), key))
    return write(name, {key: parameters[key] for key in keys})


def literal(value: Any) -> str:
    """The one spelling of a value, which `parse` reads back."""
    if isinstance(value, float):
        return _scientific(value) if 0 < abs(value) < 0.01 else repr(float(value))
    if isinstance(value, str | PurePath):
        text = str(value)
        is_word = re.fullmatch(r"[\w./~-]+", text) and _bare(text) == text and not _range_ends(text)
        return text if is_word else repr(text)
    if isinstance(value, tuple | list):
        items = ", ".join(map(literal, value))
        if isinstance(value, list) and any(isinstance(item, Range) for item in value):
            return f"[{items}]"  # only a search has these; any other list that is left is one value
        return f"({items},)" if len(value) == 1 else f"({items})"
    return repr(value)


@lru_cache(maxsize=1024)
def _scientific(value: float) -> str:
    """The shortest, such as 1e-4."""
    spellings = (f"{value:.{digits}e}" for digits in range(17))
    return next(text for text in spellings if float(text) == value).replace("e-0", "e-")
