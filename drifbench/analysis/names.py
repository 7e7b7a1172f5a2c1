"""Names of learners and scenarios: finding those that a user means, and the titles that people read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Generic, Protocol

from drifbench.analysis.history import Record
from drifbench.errors import InputError, suggest
from drifbench.plan.spec import PREVIOUS, Spec, canonical, literal, parse, settings
from drifbench.record import LearnerRecord, PluginRecord, Value, Written, as_value

_DOTTED_CLASS = re.compile(r"(?<![\w./'\"-])([a-z_]\w*\.)(?:\w+\.)*(?=[A-Z]\w*(?:\(|$))")


@dataclass(eq=False)
class Listed(Generic[Record]):
    """A learner or a scenario, as a table lists it."""

    record: Record
    earlier: dict[str, Record]  # its versions before that one, by fingerprint, the oldest first
    outdated: bool
    folder: str
    stem: str = ""  # its title, without the suffix
    horizon: str = ""  # its steps, if a namesake has others
    place: str = ""  # its folder or its file, if a namesake has other code
    previous: bool = False  # it is listed as the version before an edit

    @property
    def suffix(self) -> str:
        return self.horizon + self.place + (PREVIOUS if self.previous else "")

    @property
    def name(self) -> str:
        """What identifies it, in frames, CSV and JSON."""
        return self.record.name + self.suffix

    @property
    def title(self) -> str:
        """What people read: shorter than the name, or fuller in a sweep."""
        return (self.stem or self.record.name) + self.suffix

    @property
    def aliases(self) -> tuple[str, ...]:
        return self.name, self.title, self.record.name, self.record.name + self.place, self.record.spec

    @property
    def plugin(self) -> str:
        return self.record.plugin

    @property
    def parameters(self) -> Mapping[str, Value]:
        return self.record.parameters


class Findable(Protocol):
    @property
    def aliases(self) -> tuple[str, ...]: ...
    @property
    def plugin(self) -> str: ...
    @property
    def parameters(self) -> Mapping[str, Value]: ...


def name_of(given: object) -> str:
    """The name to look for, of text, a Spec, a class or an estimator."""
    if isinstance(given, Spec):
        return str(given.parameters.get("label", given))
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def matching(found: Sequence[Findable], name: str) -> list[int]:
    """The places of those that have this name or label, or this plug-in and these of its parameters."""
    exact = [place for place, one in enumerate(found) if name in one.aliases or _is_plugin(one, name)]
    if exact or "(" not in name:
        return exact
    return with_parameters(found, name)


def with_parameters(found: Sequence[Findable], name: str) -> list[int]:
    """The places of those that have this spec's plug-in, and its parameters at any point of its sweep."""
    spec = parse(name)
    sweep = [{key: _comparable(as_value(value)) for key, value in one.items()} for one in settings(spec)]

    def fits(one: Findable) -> bool:
        own = {key: _comparable(one.parameters[key]) for key in spec.parameters if key in one.parameters}
        return own in sweep

    return [place for place, one in enumerate(found) if _is_plugin(one, str(spec.what)) and fits(one)]


def _is_plugin(one: Findable, name: str) -> bool:
    return one.plugin == name or one.plugin.endswith(f".{name}")


def _comparable(value: Value) -> object:
    return value.text.removesuffix("()") if isinstance(value, Written) else value


def only(learners: Sequence[Listed[LearnerRecord]], name: str) -> int:
    """The place of the one learner that a name stands for. A bare name is its defaults, if they are there."""
    names = [one.name for one in learners]
    if name in names:
        return names.index(name)
    found = matching(learners, name.removesuffix(PREVIOUS))
    found = [place for place in found if learners[place].previous == name.endswith(PREVIOUS)]
    at_defaults = [place for place in found if learners[place].record.name == learners[place].plugin]
    if len(at_defaults) == 1:
        return at_defaults[0]
    if not found:
        raise InputError(f"These results have no learner {name!r:.80}. {suggest(name, names)}")
    if len(found) > 1:
        some = f"{names[found[0]]!r} and {names[found[1]]!r}"
        raise InputError(f"{name} matches {len(found)} learners, such as {some}. Name one in full.")
    return found[0]


def give_titles(listed: Sequence[Listed[Record]], show_swept: bool) -> None:
    """Shortens dotted names and paths as far as they stay distinct. A label stays as the user wrote it."""
    records = [one.record for one in listed]
    full = _with_swept_values(records) if show_swept else [record.name for record in records]
    for one, name in zip(listed, full, strict=True):
        one.stem = name
    for keep in (r"\1", ""):  # first river.tree.Tree as river.Tree, then as Tree
        shorter = [
            _after_its_file(record) or _shortened(record, name, keep)
            for record, name in zip(records, full, strict=True)
        ]
        sharing = Counter(short for short, _ in set(zip(shorter, full, strict=True)))
        for one, short in zip(listed, shorter, strict=True):
            if sharing[short] == 1:
                one.stem = short


def _after_its_file(record: PluginRecord) -> str:
    """A built-in that only plays a file is called after it, as in `weather.csv(delay=10)`."""
    if not (
        record.built_in and record.data_digests and record.name == record.spec and "path" in record.shown
    ):
        return ""
    file = PurePath(str(record.parameters["path"]))
    others = {key: record.parameters[key] for key in record.shown if key != "path"}
    if isinstance(labels := others.get("labels"), str):
        others["labels"] = PurePath(labels).name
    return canonical(file.name, others)


def _shortened(record: PluginRecord, name: str, keep: str) -> str:
    return _DOTTED_CLASS.sub(keep, name) if record.name == record.spec and "." in name else name


def _with_swept_values(records: Sequence[PluginRecord]) -> list[str]:
    """The names, with every parameter that differs between settings of a plug-in, even at its default."""
    values: dict[str, dict[str, set[str]]] = {}
    for record in records:
        if record.name == record.spec:
            for key, value in record.parameters.items():
                values.setdefault(record.plugin, {}).setdefault(key, set()).add(literal(value))
    names = []
    for record in records:
        swept = {key for key, seen in values.get(record.plugin, {}).items() if len(seen) > 1}
        if record.name != record.spec or swept.issubset(record.shown):
            names.append(record.name)
        else:
            keys = swept.union(record.shown).intersection(record.parameters)
            names.append(canonical(record.plugin, {key: record.parameters[key] for key in keys}))
    return names
