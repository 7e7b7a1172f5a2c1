"""Any table as CSV, JSON, Markdown or LaTeX."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from drifbench.render.latex import latex_text
from drifbench.render.text import figure, printable

# Keys of a frame's `attrs`, for Markdown and LaTeX: what its figures are, and how many last rows sum it up.
CAPTION, SUMMARY_ROWS = "caption", "summary_rows"

_PAGE_CHARACTERS = 70
_FITTED = r"""% With the package graphicx, this shrinks the table to fit the line.
\providecommand{\fitted}[1]{\ifdefined\resizebox
  \noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}\else#1\fi}"""


@dataclass
class Number:
    """A figure that is already worded, or a word in its place. It is set to the right, and maybe in bold."""

    words: str
    bold: bool = False
    spread: str = ""
    room: str = ""  # a neighbour's spread, to leave blank so that the means of a column line up

    def __str__(self) -> str:
        return f"{self.words} ± {self.spread}" if self.spread else self.words


class _Dialect(NamedTuple):
    escape: Callable[[str], str]
    bold: str  # with %s for the words
    spread: str  # likewise
    minus: str
    blank: str = ""  # takes up the room of %s, if the format can


def captioned(frame: pd.DataFrame, caption: str, summary_rows: int = 0) -> pd.DataFrame:
    frame = frame.copy()
    frame.attrs = {CAPTION: caption, SUMMARY_ROWS: summary_rows}
    return frame


def as_csv(frame: pd.DataFrame) -> str:
    def inert(value: Any) -> Any:  # a spreadsheet would run text that starts like a formula
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value

    frame = frame.copy()
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].map(inert)
    return frame.rename(columns=inert).to_csv(index=False, lineterminator="\n")


def as_json(frame: pd.DataFrame) -> str:
    """A list of rows, one a line. pandas' own writer would round to ten digits."""
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return "[" + ",".join(f"\n{json.dumps(row, ensure_ascii=False)}" for row in rows) + "\n]\n"


def markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)  # a_b is safe as it is
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_MARKDOWN = _Dialect(markdown_text, bold="**%s**", spread=" ± %s", minus="-")
_LATEX = _Dialect(
    latex_text, bold=r"\textbf{%s}", spread=r" {\scriptsize$\pm$ %s}", minus="−", blank=r"\phantom{%s}"
)


def _rows(frame: pd.DataFrame, dialect: _Dialect) -> list[list[str]]:
    """The header, then the rows."""

    def worded(value: Any) -> str:
        if pd.isna(value):
            return ""
        if not isinstance(value, float | Number):
            return dialect.escape(printable(value).replace("\n", " "))
        number = value if isinstance(value, Number) else Number(figure(value))
        words = dialect.escape(re.sub("^-", dialect.minus, number.words))
        if number.spread:
            words += dialect.spread % number.spread
        elif number.room and dialect.blank:
            words += dialect.blank % (dialect.spread % number.room)
        return dialect.bold % words if number.bold else words

    return [list(map(worded, row)) for row in [frame.columns, *frame.to_numpy(object).tolist()]]


def _of_figures(column: "pd.Series[Any]") -> bool:
    """Figures are set to the right, also where some are words. Under pandas 2, text too has the kind O."""
    if column.dtype.kind != "O":
        return column.dtype.kind in "if"
    return any(isinstance(value, int | float | Number) for value in column.dropna())


def as_markdown(frame: pd.DataFrame) -> str:
    header, *rows = _rows(frame, _MARKDOWN)
    rule = ["---:" if _of_figures(column) else "---" for _, column in frame.items()]
    lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
    if caption := frame.attrs.get(CAPTION):
        lines += ["", markdown_text(caption)]
    return "\n".join([*lines, ""])


def as_latex(frame: pd.DataFrame) -> str:
    """For the package booktabs."""
    header, *rows = (" & ".join(row) + r" \\" for row in _rows(frame, _LATEX))
    if summary_rows := frame.attrs.get(SUMMARY_ROWS):
        rows.insert(len(rows) - summary_rows, r"\midrule")
    columns = "".join("r" if _of_figures(column) else "l" for _, column in frame.items())
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    if caption := frame.attrs.get(CAPTION):
        # Inside the tabular, which so stays one box for \resizebox, but outside its columns.
        note = rf"\parbox{{0.9\linewidth}}{{\raggedright\footnotesize {latex_text(caption)}}}"
        lines.append(rf"\noalign{{\smallskip\hbox{{{note}}}}}")
    lines.append(r"\end{tabular}")
    if _characters_wide(frame) > _PAGE_CHARACTERS:
        lines = [_FITTED, r"\fitted{%", *lines[:-1], lines[-1] + "}"]
    return "\n".join([*lines, ""])


def _characters_wide(frame: pd.DataFrame) -> int:
    """Roughly, going by the heads and the first rows."""
    return sum(max(map(len, column)) + 2 for column in zip(*_rows(frame[:20], _MARKDOWN), strict=True))


WRITERS = {"csv": as_csv, "json": as_json, "markdown": as_markdown, "latex": as_latex}
