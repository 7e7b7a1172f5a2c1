"""Tables: their limits, and the files that people save them in."""

import pickle
from itertools import count

import numpy as np
import pandas as pd
import pytest
from brute_force import cube
from drifbench.adversaries.table_hop import TableHop

from drifbench.concepts import Table, read_table

ROWS = [[0, 1, 1], [1, 0, 1], [1, 1, 0], [0, 0, 0]]
TABLE = Table(ROWS)


def test_rows_may_be_strings_or_arrays_and_repeats_are_dropped():
    assert Table(["011", "101", "011", "110", "000"]) == Table(np.array(ROWS, bool)) == TABLE
    assert Table(ROWS[:3]) != TABLE
    assert pickle.loads(pickle.dumps(TABLE)) in {TABLE}


def test_the_largest_table_is_accepted():
    assert Table(cube(12)[::4]).d == 10


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "at least two different rows"),
        (["01", "01"], "at least two different rows"),
        (["01", "011"], "row 2 of the table has 3 entries; give it 2"),
        (["01", "12"], "row 2 of the table holds '2'"),
        (["0" * 13, "1" * 13], "at most 12 columns, not 13"),
        ((format(row, "012b") for row in count()), "at most 1024 different rows"),  # endless: it must stop
    ],
)
def test_a_bad_table_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        Table(rows)


def text(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


NAMED = pd.DataFrame(ROWS, list("fghk"), list("abc"))
FILES = {
    "plain": text("0,1,1\n1,0,1\n1,1,0\n0,0,0"),
    "excel": text("a,b,c,\r\n0,1,1,\r\n1,0,1,\r\n1,1,0,\r\n0,0,0,\r\n,,,\r\n", "utf-8-sig"),
    "excel without header": text("0,1,1\r\n1,0,1\r\n1,1,0\r\n0,0,0\r\n", "utf-8-sig"),
    "european excel": text("é;b;c\n0,0;1,0;1,0\n1,0;0,0;1,0\n1,0;1,0;0,0\n0,0;0,0;0,0\n", "cp1252"),
    "tabs": text("0\t1\t1\n1\t0\t1\n1\t1\t0\n0\t0\t0\n"),
    "titled": text("Parity,,\nSaved on Monday\n\na,b,c\n0,1,1\n1,0,1\n1,1,0\n0,0,0\n"),
    "r": text('"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,1\n"3",1,1,0\n"4",0,0,0\n'),
    "typed": text("# parity\n\n0, 1, 1\n1, 0, 1\n\n1, 1, 0\n0, 0, 0\n"),
    "compact": text("011\n101\n110\n000\n"),
    "numbered points": text("concept,1,2,3\nf,0,1,1\ng,1,0,1\nh,1,1,0\nk,0,0,0\n"),
    "numpy": lambda path: np.savetxt(path, ROWS, header="a b c"),
    "pandas": pd.DataFrame(ROWS).to_csv,
    "pandas without index": lambda path: pd.DataFrame(ROWS).to_csv(path, index=False),
    "pandas without header": lambda path: pd.DataFrame(ROWS).to_csv(path, header=False),
    "pandas booleans": NAMED.astype(bool).to_csv,
    "pandas named index": NAMED.rename_axis("concept").to_csv,
    "names only": lambda path: NAMED.to_csv(path, header=False),
}


@pytest.mark.parametrize("saved", FILES)
def test_files_are_read_as_people_save_them(saved, tmp_path):
    FILES[saved](tmp_path / "table.csv")
    assert TableHop(tmp_path / "table.csv").concepts == TABLE


@pytest.mark.parametrize("content", ["0,1\n1,0\n", ",0,1\n0,0,1\n1,1,0\n"])
def test_a_row_of_0_and_1_is_a_header_only_over_an_index(content, tmp_path):
    (tmp_path / "table.csv").write_text(content)
    assert read_table(tmp_path / "table.csv") == Table(["01", "10"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "at least two"),
        (b"a,b,c\n", "at least two"),
        (b"0,1,l\n1,0,1\n1,1,0\n", "row 1 of the table holds 'l'"),
        (b",1,1\n1,0,1\n1,1,0\n", "row 1 of the table holds ''"),
        (b"0,1,1\n1,0.5,1\n", "row 2 of the table holds '0.5'"),
        (b"a,b,c\n0,1,\n1,0,\n", "row 1 of the table holds ''"),
        (b"PK\3\4\0\0", "not UTF-8 text"),
        ("0,1\n1,0\n".encode("utf-16"), "save it as CSV UTF-8"),
        (b"0,1\n#DIV/0!,1\n1,0\n", "row 2 of the table holds '#DIV/0!' in column 1"),
        (b"0,1\n" * 300_000, "too large"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_by_name(content, message, tmp_path):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        read_table(tmp_path / "table.csv")


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_an_unreadable_file_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match="cannot read the table"):
        read_table(tmp_path / name)
