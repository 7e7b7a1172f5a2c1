"""The examples in docstrings and in the docs run."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

import drifbench
from drifbench.plan import catalog

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ["learners", "adversaries", "data", "suites", "python", "streams", "libraries", "protocols"]
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHIPPED = [
    f"{package}.{path.stem}"
    for kind, package in catalog.PACKAGES.items()
    for path in catalog.built_in(kind).values()
]


@pytest.mark.parametrize("module", SHIPPED)
def test_a_built_in_has_an_example_that_holds(module):
    failed, tried = doctest.testmod(importlib.import_module(module), verbose=False)
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES)
def test_the_code_of_a_page_runs(page, cli, monkeypatch):
    whole = drifbench.run

    def briefly(*suite, **options):
        short = {} if page == "data" else {"steps": 200}
        results = whole(*suite, **options | short | {"seeds": 1, "inline": True})
        assert options.get("dry_run") or not results.run_failed
        return results

    monkeypatch.setattr(drifbench, "run", briefly)
    blocks, names = BLOCK.findall((DOCS / f"{page}.md").read_text("utf-8")), {"__name__": "__main__"}
    assert blocks
    for file, language, code in blocks:
        if file:
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for command in code.replace("\\\n", " ").splitlines():
                status, *output = cli(*shlex.split(command)[1:])
                assert status == 0, (command, output)


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            if not path.is_file() or (heading and heading not in anchors(path)):
                broken.append((page.name, target, heading))
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
