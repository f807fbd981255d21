"""A probes table as plain arrays, and back. Nothing here enters polars' thread pool."""

import json
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.probes import chromosome_runs
from rjacgh.store.container import Arrays, ensure


def to_arrays(table: pl.DataFrame) -> dict[str, NDArray[Any]]:
    """Text becomes runs, with their values in JSON; ``end`` a width; and a missing number NaN."""
    arrays = {}
    for column in table:
        if column.dtype == pl.String:
            offsets, values = chromosome_runs(column)
            arrays[f"text:{column.name}"] = np.frombuffer(json.dumps(values).encode(), np.uint8)
            arrays[f"runs:{column.name}"] = np.diff(offsets)
        elif column.name == "end":
            arrays["width:end"] = column.to_numpy() - arrays["column:start"]
        else:
            arrays[f"column:{column.name}"] = column.to_numpy()
    return arrays


def from_arrays(arrays: Arrays) -> pl.DataFrame:
    """The inverse of `to_arrays`. Arrays of other kinds are passed over."""
    height, columns = len(arrays["column:log2"]), []
    for key, array in arrays.items():
        kind, _, name = key.partition(":")
        if kind == "text":
            values = pl.Series(name, json.loads(array.tobytes()), pl.String)
            runs = arrays[f"runs:{name}"]
            ensure(runs.max() <= height == runs.sum(), "its columns differ in length")
            rows = np.repeat(np.arange(len(values), dtype=np.uint32), runs)
            columns.append(values.gather(pl.Series(rows)))
        elif kind == "width":
            columns.append(pl.Series(name, array + arrays["column:start"].astype(np.int64)))
        elif kind == "column":
            wide = array.astype(np.float64 if array.dtype.kind == "f" else np.int64, copy=False)
            columns.append(pl.Series(name, wide, nan_to_null=True))
    ensure(all(len(column) == height for column in columns), "its columns differ in length")
    return pl.DataFrame(columns)
