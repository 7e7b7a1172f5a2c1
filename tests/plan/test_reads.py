"""A change to a file is noticed even where Python itself never opens it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
from plugged import CONSTANT, mistakes, to_play

READS = {
    "Folder": "pandas.read_parquet('table')['value'][0]",
    "Shell": "subprocess.check_output('cat value.txt | cat', shell=True)",
    "System": """os.system('grep -q 0 "the value.txt"') > 0""",
    "Address": "next(sqlite3.connect('file:value.db?mode=ro', uri=True).execute('pragma user_version'))[0]",
    "Access": "os.access('is 1', os.R_OK)",
}


def store(value):
    Path("table").mkdir(exist_ok=True)
    pd.DataFrame({"value": [value]}).to_parquet("table/part.parquet")
    for name in ("value.txt", "the value.txt", f"is {value}"):
        Path(name).write_text(str(value))
    with closing(sqlite3.connect("value.db")) as database:
        database.execute(f"pragma user_version = {value}")


def test_files_that_other_code_reads_are_inputs(write):
    source = "import os, sqlite3, subprocess, pandas" + CONSTANT
    learners = [
        write(f"{name}.py", source.replace("Mine", name).replace("= value", f"= int({read})"))
        for name, read in READS.items()
    ]
    for value in (0, 1):
        store(value)
        assert mistakes(*learners) == mistakes(f"constant(value={value})", out=str(value)) * len(READS)
        assert to_play(*learners) == []
