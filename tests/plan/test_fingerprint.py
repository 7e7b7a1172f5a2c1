"""An edit to drifbench outdates stored trials if it can change a figure, and only then."""

import ast
import io
import re
import shutil
import tokenize

import pytest
from plugged import SCENARIO, run

from drifbench.plan import catalog, fingerprint, plugins, versions


def test_nothing_but_comments_and_docstrings_is_left_out_of_our_source():
    folders = (
        fingerprint.PACKAGE / "model",
        fingerprint.PACKAGE / "plan",
        *map(catalog.folder, catalog.PACKAGES),
    )
    for path in (path for folder in folders for path in folder.glob("*.py")):
        source = path.read_text("utf-8")
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        docstrings = {node.lineno for node in ast.walk(ast.parse(source)) if is_docstring(node)}
        code = [
            one.string for one in tokens if one.type != tokenize.COMMENT and one.start[0] not in docstrings
        ]
        assert squeezed(fingerprint.without_prose(source)) == squeezed("".join(code)), path


def squeezed(code):
    """From Python 3.12 on, the tokens of an f-string lose their doubled braces."""
    return re.sub(r"([{}])\1+", r"\1", "".join(code.split()))


def is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def forget_code():
    for cached in (
        fingerprint._code,
        fingerprint._shipped_file,
        fingerprint.core,
        plugins._built_in,
        versions.core_digest,
    ):
        cached.cache_clear()


@pytest.fixture
def package(monkeypatch, tmp_path):
    """A copy of the source, which fingerprints read in place of the real one."""
    run("constant", dry_run=True)  # so that no module is first imported with the copy's path
    copies = {kind: tmp_path / kind for kind in catalog.PACKAGES}
    ignore = shutil.ignore_patterns("__pycache__")
    for kind, copy in copies.items():
        catalog.built_in(kind)
        shutil.copytree(catalog.folder(kind), copy, ignore=ignore)
    monkeypatch.setattr(catalog, "folder", copies.get)
    monkeypatch.setattr(
        fingerprint, "PACKAGE", shutil.copytree(fingerprint.PACKAGE, tmp_path / "drifbench", ignore=ignore)
    )
    forget_code()
    yield tmp_path
    forget_code()


def test_an_edit_to_drifbench_outdates_what_it_decides(package, write):
    write("data.csv", "x,y\n1,0\n2,1\n")
    options = {"adversaries": [SCENARIO, "theorem9(delta=1e-2)", "replay(path=data.csv, target=y)"]}
    run("constant", **options)
    code, prose = "\nEDITED = 1\n", '\n# A comment.\n\n"""A docstring."""\n'
    for file, added, outdated in [
        ("drifbench/model/seeds.py", prose, 0),
        ("drifbench/measures/kappa.py", prose, 0),
        ("learner/constant.py", prose, 0),
        ("drifbench/render/text.py", code, 0),
        ("drifbench/store/reader.py", code, 0),
        ("drifbench/measures/new.py", code, 0),
        ("drifbench/protocols/new.py", code, 0),
        ("learner/coin.py", code, 0),
        ("drifbench/tables/__init__.py", code, 1),
        ("adversary/_rising.py", code, 1),
        ("learner/constant.py", code, 3),
        ("drifbench/model/seeds.py", code, 3),
        ("drifbench/measures/kappa.py", code, 3),
        ("drifbench/engine/trial.py", code, 3),
    ]:
        path = package / file
        before = path.read_text("utf-8") if path.exists() else ""
        path.write_text(before + added, "utf-8")
        forget_code()
        assert run("constant", dry_run=True, **options)["trials"].sum() == outdated, file
        path.write_text(before, "utf-8")
