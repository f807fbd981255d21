"""A probes table as members of a fit file, and back."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl

from rjacgh.data.probes import chromosome_runs
from rjacgh.store.container import ensure

#: Lists the columns. A column of text has its labels there, and its array holds their indices.
_COLUMNS = "table.json"


def to_members(table: pl.DataFrame) -> dict[str, Any]:
    """A missing number becomes NaN."""
    members: dict[str, Any] = {_COLUMNS: dict.fromkeys(table.columns)}
    for column in table:
        if column.dtype == pl.String:
            offsets, members[_COLUMNS][column.name] = chromosome_runs(column)
            array = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint32), np.diff(offsets))
        else:
            array = column.to_numpy()
        members[_member_of(column.name)] = array
    return members


def from_members(members: Mapping[str, Any]) -> pl.DataFrame:
    columns = []
    for name, labels in members[_COLUMNS].items():
        array = members[_member_of(name)]
        if labels is None:
            wide = array.astype(np.float64 if array.dtype.kind == "f" else np.int64, copy=False)
            columns.append(pl.Series(name, wide, nan_to_null=True))
        else:
            indices = pl.Series(array.astype(np.uint32, casting="safe"))
            columns.append(pl.Series(name, labels, pl.String)[indices])
    ensure(len({len(column) for column in columns}) == 1, "its columns differ in length")
    return pl.DataFrame(columns)


def _member_of(column: str) -> str:
    return f"table/{quote(column, safe='')}.npy"
