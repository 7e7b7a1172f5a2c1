"""The one reader of tables: CSV and other delimited text, ARFF and Parquet, packed or not.

`read_examples` turns a file into checked points and labels. On the way:

- `text` unpacks, decodes and numbers the rows, and `header` finds the separator and the columns' names;
- `delimited`, `arff` and `parquet` each give batches of Arrow columns, as `table_file` lays down;
- `roles` says which column is what, and `features` and `labels` turn columns into numbers.
"""

from drifbench.tables.examples import Examples, read_examples
from drifbench.tables.roles import ColumnKey, ReadOptions

__all__ = ["ColumnKey", "Examples", "ReadOptions", "read_examples"]
