"""The `list` command."""

import inspect
import textwrap
import tomllib
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, secho

from drifbench.cli.options import Format, Formats, emit
from drifbench.plan import catalog
from drifbench.render.text import printable

WIDTH = 80
_HEADINGS = {
    "learner": "Learners (-l)",
    "stream": "Standard drifting streams (-a)",
    "data": "Your own data (-a)",
    "adversary": "Adversaries: worst-case drift within a budget, with a known optimal rate (-a)",
    "installed": "Streams and adversaries from installed packages (-a)",
    "suite": "Suites",
}
_FOOTNOTES = {
    "learner": "Or a file of yours, or a dotted name such as river.forest.ARFClassifier.",
    "data": "River's data sets play by dotted name, such as river.datasets.Phishing.",
}


class _Offer(NamedTuple):
    kind: str
    name: str
    summary: str
    group: str


def listing(
    name: Annotated[str | None, Argument(help="Show this one's definition and parameters.")] = None,
    format: Format = Formats.table,
) -> None:
    """List the learners, streams, adversaries and suites, or describe one."""
    if name in catalog.suites():
        print(catalog.suites()[name or ""].read_text("utf-8"), end="")
    elif name:
        _describe(name)
    elif format == Formats.table:
        _print_groups(_offers())
    else:
        import pandas as pd

        emit(format, lambda: pd.DataFrame(_offers()), lambda _: [])


def _offers() -> list[_Offer]:
    offers = []
    for kind in catalog.PACKAGES:
        built_in = catalog.built_in(kind)
        for name, path in built_in.items():
            group = kind if kind == "learner" else catalog.sort_of_source(path)
            offers.append(_Offer(kind, name, catalog.summary(path), group))
        for name, places in catalog.installed(kind).items():
            summary = f"Installed: {', '.join(places)}"
            if name in built_in:
                summary += ". The built-in has this name, so write the dotted one."
            offers.append(_Offer(kind, name, summary, kind if kind == "learner" else "installed"))
    for name, path in catalog.suites().items():
        offers.append(_Offer("suite", name, tomllib.loads(path.read_text("utf-8"))["description"], "suite"))
    return offers


def _print_groups(offers: list[_Offer]) -> None:
    indent = max(len(offer.name) for offer in offers) + 4
    for group, heading in _HEADINGS.items():
        members = [offer for offer in offers if offer.group == group]
        if not members:
            continue
        secho(heading, bold=True)
        for offer in members:
            first = f"  {offer.name}".ljust(indent)
            lines = textwrap.fill(offer.summary, WIDTH, initial_indent=first, subsequent_indent=" " * indent)
            print(printable(lines))
        if group in _FOOTNOTES:
            print(f"  {_FOOTNOTES[group]}")
        print()
    print("`drifbench list NAME` shows a definition, and the parameters with their defaults.")


def _describe(name: str) -> None:
    from drifbench import Adversary
    from drifbench.plan.plugins import find_any
    from drifbench.plan.spec import parse
    from drifbench.plan.sweep import signature_of
    from drifbench.protocols import PROTOCOLS

    for kind, plugin in find_any(parse(name).what, Path()):
        has_budget = isinstance(plugin.value, type) and issubclass(plugin.value, Adversary)
        noun = "stream" if kind == "adversary" and not has_budget else kind
        secho(printable(f"{plugin.name} ({noun})\n"), bold=True)
        text = inspect.cleandoc(plugin.value.__doc__ or "It has no docstring.")  # not its base class's
        for paragraph in printable(text).split("\n\n"):
            laid_out = any(mark in paragraph for mark in ("\n ", "\n-", ">>>"))
            print(paragraph if laid_out else textwrap.fill(paragraph, WIDTH), end="\n\n")
        described = signature_of(plugin, kind).described()
        secho("Parameters" if described else "It has no parameters.", bold=bool(described))
        width = max((len(setting) for setting, _ in described), default=0)
        for setting, allowed in described:
            print(printable(f"  {setting:{width}}  {allowed}".rstrip()))
        if kind == "adversary":
            print(f"\nAny scenario also takes {', '.join(f'{name}=' for name in PROTOCOLS)} and label=.")
