"""ARFF files as Weka and MOA write them."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from replaying import played, replayed, rows_of

from drifbench import InputError
from drifbench.tables.arff import Attribute, parse_header

HEADER = """\
@relation weather
@attribute outlook {sunny,'light rain',overcast}
@attribute day {3,1,2}
@attribute 'wind speed' numeric
@attribute play {yes,no}
@data
"""
ROWS = "sunny,1,0.5,yes\n'light rain',3,?,no\n?,2,0,no\n"
POINTS, LABELS = [["sunny", "1", 0.5], ["light rain", "3", None], [None, "2", 0]], [1, 0, 0]

SAVED = {
    "weka": HEADER + ROWS,
    "moa": HEADER.replace("weather", "'generators.SEA -f 2'\n") + "\n" + ROWS.replace("\n", ",\n") + "\n",
    "windows": "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
    "spaces after commas": (HEADER + ROWS).replace(",", ", "),
    "double quotes": (HEADER + ROWS).replace("'", '"'),
    "quotes everywhere": HEADER + "'sunny','1','0.5','yes'\n'light rain','3',?,'no'\n?,'2','0','no'\n",
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "comments": "% It's 5\" long\n" + (HEADER + ROWS).replace("\n", " % don't, {\n  % more\n"),
    "keywords": HEADER.replace("@attribute ", "  @ATTRIBUTE\t").replace("numeric", "REAL").replace("@d", "@D")
    + ROWS,
    "no space before braces": HEADER.replace(" {", "{") + ROWS,
    "keel": HEADER.replace("numeric", "real [0.0, 1.0]").replace("@data", "@outputs play\n@data") + ROWS,
    "nominal digits as decimals": HEADER + ROWS.replace(",1,", ",1.0,"),
    "unlabelled rows": HEADER + "sunny,1,7,?\n" + ROWS + "?,?,?,?\n",
    "sparse": HEADER + "{1 1, 2 0.5}\n{0 'light rain',2 ?,3 no}\n{ 0 ?, 1 2, 3 no }\n",
}


@pytest.mark.parametrize("saved", SAVED)
def test_files_are_read_as_they_are_written(saved):
    source = replayed(SAVED[saved], "", "data.arff")
    assert rows_of(source) == (POINTS, LABELS)
    assert source.features == ("outlook", "day", "wind speed")
    assert source.nominal == {0: ("sunny", "light rain", "overcast"), 1: ("3", "1", "2")}


def test_quotes_protect_commas_percent_signs_and_question_marks():
    values = r"'a,b', '50%', '?', 'it\'s', '\'(-inf-2]\'', NA"
    rows = "".join(f"{value},{'aA'[row % 2]}\n" for row, value in enumerate(values.split(", ")))
    content = f"@relation r\n@attribute v {{{values}}}\n@attribute c {{a,A}}\n@data\n{rows}"
    assert played(content, "") == ([["a,b"], ["50%"], ["?"], ["it's"], ["'(-inf-2]'"], ["NA"]], [1, 0] * 3)


def test_another_target_and_the_summary():
    source = replayed(SAVED["unlabelled rows"], "target=outlook, ignore=day", "data.arff")
    assert rows_of(source) == ([[7, None], [0.5, "yes"], [None, "no"]], [2, 2, 0])
    assert source.summary() == (
        "data.arff: 3 rows, 1 numeric and 1 nominal features, 2 missing values, "
        "3 classes (light rain, overcast, sunny); the target is column outlook; "
        "2 rows without a label left out"
    )


def test_a_date_must_be_left_out():
    content = '@relation r\n@attribute at date "yyyy-MM-dd HH:mm"\n'
    content += "@attribute s string\n@attribute y integer\n@data\n"
    content += '"2024-01-31 09:00",\'a b\',1\n"2024-01-31 10:00",c,0\n'
    with pytest.raises(InputError, match=r"column at holds dates.*ignore=at"):
        replayed(content, "")
    assert played(content, "ignore=at") == ([["a b"], ["c"]], [1, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            HEADER + ROWS + "\n% note\nfoggy,1,1,no\n",
            "column outlook, row 12: 'foggy' is not among its values",
        ),
        (HEADER + "sunny,1,calm,no\nsunny,1,calm,yes\n", "column wind speed, row 7: 'calm' is not a number"),
        (HEADER + ROWS + "sunny,1,no\n", "row 10 has 3 cells, but there are 4 columns"),
        (HEADER + ROWS + "'sunny,1,1,no % oops\n", "row 10: a quote is not closed"),
        (HEADER + ROWS + "sunny,1,1,no,{5}\n", "row 10 has a weight"),
        (HEADER + "{4 1}\n", "row 7: '4 1' in a sparse row"),
        (
            HEADER.replace("numeric", "relational") + ROWS,
            "row 4: attribute wind speed has the type 'relational'",
        ),
        (HEADER.replace("overcast}", "overcast") + ROWS, "row 2: attribute outlook has the type"),
        (HEADER.replace("@data\n", "") + ROWS, "row 6: .* is neither @attribute nor @data"),
        (HEADER.replace("@data\n", ""), "no line @data"),
        (HEADER, "no rows"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        replayed(content, "", "data.arff")


FRAGMENTS = ["@attribute ", "@data", "@relation", "numeric", "date", *"{}'\"\\,%? \ta1é"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS)).map("".join), max_size=3))
def test_any_header_gives_attributes_or_an_input_error(lines):
    for start in ("", "@attribute ", "@attribute a {"):
        with suppress(InputError):
            header = parse_header(enumerate([*(start + line for line in lines), "@data"], 1))
            assert header.attributes
            assert all(one.name and one.values != () for one in header.attributes)


WORDS = st.text("ab1 ,%{}?'\"\\é", min_size=1, max_size=6)


@settings(max_examples=60)
@given(WORDS, st.lists(WORDS, min_size=1, max_size=4, unique=True), st.sampled_from("'\""))
def test_any_quoted_names_and_values_are_read_back(name, values, quote):
    def quoted(word):
        return quote + word.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    line = f"@attribute {quoted(name)} {{{', '.join(map(quoted, values))}}}"
    assert parse_header([(1, line), (2, "@data")]).attributes == [Attribute(name, values=tuple(values))]


@pytest.mark.parametrize("repeated", ["'", "\\'", "'\\", " ", "{", "a ", "' '", ", "])
def test_a_long_bad_line_is_refused_without_backtracking(repeated):
    for start in ("@attribute ", "@attribute a {"):  # quadratic time would take minutes
        with pytest.raises(InputError):
            parse_header([(1, start + repeated * 200_000), (2, "@data")])
