import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from fabricated import HOSTILE
from markdown_it import MarkdownIt

from drifbench.render import formats, terminal
from drifbench.render.latex import latex_text
from drifbench.render.text import figure, printable

NAMES = [*HOSTILE, "*a* `b` ~~c~~ &amp; ![d](e)", "a\\|b"]
FRAME = pd.DataFrame({"learner": NAMES, "error": 1 / 3, "rank": pd.array([None] * len(NAMES), "Int64")})


def test_csv_keeps_digits_and_disarms_formulas():
    back = pd.read_csv(io.StringIO(formats.as_csv(FRAME.assign(error=-1 / 4))))
    assert back["learner"].tolist() == ["'" * name.startswith("=") + name for name in NAMES]
    assert set(back["error"]) == {-1 / 4}


def test_json_is_exact():
    assert json.loads(formats.as_json(FRAME)) == [{"learner": n, "error": 1 / 3, "rank": None} for n in NAMES]


def test_markdown_reads_back_as_the_same_text():
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(formats.as_markdown(FRAME))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert ["".join(child.content for child in cell) for cell in cells[3::3]] == NAMES
    assert r"\$x^\$" in formats.as_markdown(FRAME)  # GitHub would set it as mathematics


def test_latex_leaves_no_special_character():
    for line in formats.as_latex(FRAME).partition("midrule\n")[2].splitlines()[:-2]:
        name, error, _ = line.split(" & ")
        assert error == "0.333"
        assert not re.search(r"[\\&%$#_{}~^<>|\[*]", re.sub(r"\\text\w+\{\}|\\[&%$#_{}]|\{[\[*]\}", "", name))


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.09996, "0.100"), (1234.5, "1234"), (2e-7, "2.00e-7"), (0.0, "0"), (float("nan"), "")],
)
def test_figures_have_three_digits(value, text):
    assert figure(value) == text


def test_text_cannot_steer_a_terminal():
    assert printable("a\x1b[2J\u202eb") == r"a\x1b[2J\u202eb"


def test_words_go_left_and_figures_right_whatever_their_dtype():
    frame = pd.DataFrame(
        {"name": ["a", "b"], "bound": ["vacuous", 0.1], "mean": formats.Number("1")}, dtype=object
    )
    assert formats.as_markdown(frame).splitlines()[1] == "| --- | ---: | ---: |"


SIGNS = ["α≥β", "Żółć naïve", "x₁² ½ µ 模型 🙂", "a--b", "\u0301"]


def test_latex_is_ascii_and_keeps_names_apart():
    assert latex_text("α≥β") == r"\ensuremath{\alpha}\ensuremath{\geq}\ensuremath{\beta}"
    every = [chr(code) for code in range(0x20, 0x2300)]
    assert "".join(map(latex_text, every)).isascii() and latex_text("模") != latex_text("型")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("preamble", ["", r"\usepackage{graphicx}"])
def test_latex_compiles(write, preamble):
    names = [*NAMES, *SIGNS, *("".join(map(chr, range(code, code + 32))) for code in range(0xA0, 0x400, 32))]
    table = formats.captioned(
        pd.DataFrame({"α_#": names, "error": formats.Number("-1", True, "2")}),
        "mean ± σ, 5% < 1",
        summary_rows=1,
    )
    # Plain rules stand in for booktabs, which a minimal TeX lacks.
    rules = preamble + "".join(rf"\let\{name}rule\hline" for name in ("top", "mid", "bottom"))
    write(
        "t.tex",
        rf"\documentclass{{article}}{rules}\begin{{document}}{formats.as_latex(table)}\end{{document}}",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "t.tex"], input=b"", capture_output=True
    )
    assert done.returncode == 0, done.stdout[-500:]


def test_a_long_name_breaks_between_its_words(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    name = "package.forest.AdaptiveRandomForest(rate=0.125, path=data/first.csv)"
    terminal.show(lambda _: [terminal.table(["<learner", "error"], [[name, "0.1"]])])
    lines = [line.removesuffix("0.1").strip() for line in capsys.readouterr().out.splitlines()[1:]]
    assert lines == ["package.forest.", "AdaptiveRandomForest(", "rate=0.125, path=data/", "first.csv)"]
