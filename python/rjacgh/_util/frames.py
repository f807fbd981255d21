"""Moving the rows of tables in a way that also works in a forked child.

Polars' thread pool does not survive a fork, and calls that enter it hang there: sorting, filtering,
gathering or dropping from a whole frame, and reading or writing one. Calls on one column do not
enter it. So the code behind `fit`, `probes`, `segments`, `summary`, `save` and `load` keeps to
those and to the functions here. All other code may use any call, after `fork.require_threads`.

That code also writes ``column[rows]`` for ``column.gather(rows)``, which starts the query engine
and takes 0.1 ms or more however few the rows are.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Mask


def take(table: pl.DataFrame, rows: NDArray[np.integer]) -> pl.DataFrame:
    """The rows with these numbers."""
    indices = pl.Series(rows.astype(np.uint32))
    return pl.DataFrame([column[indices] for column in table])


def with_columns(table: pl.DataFrame, *columns: pl.Series) -> pl.DataFrame:
    """The table with these columns added, or in the place of those of the same names."""
    return pl.DataFrame(list({column.name: column for column in (*table, *columns)}.values()))


def blanked(column: pl.Series, where: Mask) -> pl.Series:
    """The column with nulls in these rows."""
    return column.set(pl.Series(where), None) if where.any() else column


def spread_over(columns: list[pl.Series], rows: Mask) -> list[pl.Series]:
    """Columns that have a value for each marked row, with nulls added for the other rows."""
    if rows.all():
        return columns
    source = np.zeros(len(rows), np.uint32)
    source[rows] = np.arange(np.count_nonzero(rows), dtype=np.uint32)
    indices = blanked(pl.Series(source), ~rows)
    return [column[indices] for column in columns]


def run_heads(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Whether each row is followed by another value; and the value of each run of equal ones."""
    later = column.slice(1)
    earlier = column.slice(0, len(later))
    changes = later.ne_missing(earlier) if column.has_nulls() else later != earlier
    return changes, column.slice(0, 1).append(later.filter(changes))
