"""Moving the rows of tables in a way that also works in a forked child.

Polars' thread pool does not survive a fork, and calls that enter it hang there: sorting, filtering,
gathering or dropping from a whole frame, and reading or writing one. Calls on one column do not
enter it. So the code behind `fit`, `probes`, `segments`, `summary`, `save` and `load` keeps to
those and to the functions here. All other code may use any call, after `fork.require_threads`.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Mask


def take(table: pl.DataFrame, rows: NDArray[np.integer]) -> pl.DataFrame:
    """The rows with these numbers."""
    indices = pl.Series(rows)
    return pl.DataFrame([column.gather(indices) for column in table])


def with_columns(table: pl.DataFrame, *columns: pl.Series) -> pl.DataFrame:
    """The table with these columns added, or in the place of those of the same names."""
    return pl.DataFrame(list({column.name: column for column in (*table, *columns)}.values()))


def blanked(column: pl.Series, where: Mask) -> pl.Series:
    """The column with nulls in these rows."""
    if not where.any():
        return column
    return column.gather(pl.Series(np.arange(len(where))).scatter(np.flatnonzero(where), None))


def spread_over(columns: list[pl.Series], rows: Mask) -> list[pl.Series]:
    """Columns that have a value for each marked row, with nulls added for the other rows."""
    if rows.all():
        return columns
    source = pl.Series(rows.cumsum(dtype=np.uint32) - rows).scatter(np.flatnonzero(~rows), None)
    return [column.gather(source) for column in columns]
