"""Reads a class's parameters from its signature, and checks values against their annotations."""

import inspect
import math
from collections.abc import Collection, Mapping
from enum import EnumType
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from pydantic import AfterValidator, ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from drifbench.errors import InputError, suggest
from drifbench.plan.spec import literal

REQUIRED = inspect.Parameter.empty
_CONFIG = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
_LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_WORDS = {
    int: "a whole number",
    float: "a number",
    str: "text",
    bool: "True or False",
    Path: "a file",
    Any: "",
}


class Parameter(NamedTuple):
    default: Any
    annotation: Any


class Signature:
    """The parameters of a constructor, apart from the task.

    Values for other libraries' classes go unchecked and unconverted: they check their own, and may give 1
    and 1.0 different meanings.
    """

    def __init__(
        self,
        name: str,
        cls: type,
        takes_task: bool,
        checked: bool,
        supplied: Collection[str] = (),
        also_takes: Collection[str] = (),
    ) -> None:
        self.name = name
        self.supplied = supplied  # each trial fills these in, unless they are given
        self.also_takes = also_takes  # names that a spec may hold beside the parameters, for suggestions
        self.parameters: dict[str, Parameter] = {}
        self._adapters: dict[str, TypeAdapter[Any]] = {}
        try:
            listed = list(inspect.signature(cls).parameters.values())
        except ValueError:
            raise InputError(f"{name} has no signature, so a spec cannot give it parameters.") from None
        if takes_task and not (listed and (listed[0].name == "task" or listed[0].default is REQUIRED)):
            raise InputError(f"{name} must take the task first: def __init__(self, task, ...).")
        self.open = any(parameter.kind == parameter.VAR_KEYWORD for parameter in listed)
        for parameter in listed[1:] if takes_task else listed:
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                annotation = _annotation(cls, parameter) if checked else Any
                self.parameters[parameter.name] = Parameter(parameter.default, annotation)
        self.defaults = {
            key: one.default for key, one in self.parameters.items() if one.default is not REQUIRED
        }

    def check(self, given: Mapping[str, Any], unbuilt: Collection[str]) -> dict[str, Any]:
        """The given values, each converted to its parameter's type but for those that are not yet built."""
        for key in given:
            if key not in self.parameters and not self.open:
                known = [*self.parameters, *self.also_takes]
                raise InputError(f"{self.name} has no parameter {key}. {suggest(key, known)}")
        for key, parameter in self.parameters.items():
            if parameter.default is REQUIRED and key not in given and key not in self.supplied:
                raise InputError(f"{self.name} needs a value for {key}: write {self.name}({key}=…).")
        return {key: value if key in unbuilt else self._convert(key, value) for key, value in given.items()}

    def _convert(self, key: str, value: Any) -> Any:
        default, annotation = self.parameters.get(key, Parameter(REQUIRED, Any))
        if annotation is Any or (value is None and default is None):
            return value
        if isinstance(value, float) and math.isnan(value):
            raise InputError(f"{self.name}: {key} must be a number, not nan.")
        if isinstance(annotation, EnumType) and isinstance(value, str) and value in annotation.__members__:
            return annotation[value]
        if key not in self._adapters:
            try:
                self._adapters[key] = TypeAdapter(annotation, config=_CONFIG)
            except PydanticUserError:  # a dataclass or the like, which takes no config
                self._adapters[key] = TypeAdapter(annotation)
        try:
            # Unless it is strict, pydantic takes True for 1.
            return self._adapters[key].validate_python(value, strict=isinstance(value, bool))
        except ValidationError as error:
            wants = dict.fromkeys(fault["msg"].replace("Input should", "it must") for fault in error.errors())
            raise InputError(
                f"{self.name}: {key}={value!r:.60} will not do: {', or '.join(wants)}."
            ) from None

    def described(self) -> list[tuple[str, str]]:
        """Each parameter with its default, and the values that it takes."""
        return [
            (
                f"{key} (required)" if default is REQUIRED else f"{key}={literal(default):.60}",
                _in_words(annotation),
            )
            for key, (default, annotation) in self.parameters.items()
        ]

    def is_default(self, key: str, value: Any) -> bool:
        if key in self.supplied:
            return value is None
        default, annotation = self.parameters.get(key, Parameter(REQUIRED, Any))
        plain = isinstance(value, int | float | str | tuple) and (
            annotation is not Any or type(value) is type(default)
        )
        return value is default or (plain and bool(value == default))


def _annotation(cls: type, parameter: inspect.Parameter) -> Any:
    if parameter.annotation is REQUIRED:  # go by the default, but `rate=1` may well mean any number
        return {bool: bool, str: str, float: float, int: _WholeOrNot}.get(type(parameter.default), Any)

    def holder() -> None: ...

    holder.__annotations__ = {"value": parameter.annotation}
    try:
        names = getattr(inspect.unwrap(cls.__init__), "__globals__", {})  # type: ignore[misc]
        return get_type_hints(holder, names, include_extras=True)["value"]
    except NameError:  # imported only for type checkers
        return Any


def _in_words(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        limits = [(sign, getattr(note, name, None)) for note in parts[1:] for name, sign in _LIMITS.items()]
        return ", ".join(
            [_in_words(parts[0]), *(f"{sign} {literal(at)}" for sign, at in limits if at is not None)]
        )
    if origin is Literal:
        return " or ".join(map(literal, parts))
    if origin in (Union, UnionType):
        return " or ".join(_in_words(part) for part in parts if part is not type(None))
    return _WORDS.get(annotation, getattr(annotation, "__name__", ""))


def _whole(value: float) -> float:
    return int(value) if value.is_integer() else value


_WholeOrNot = Annotated[float, AfterValidator(_whole)]
