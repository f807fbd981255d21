"""Data frames and matrices out of ``.rds``, ``.rda`` and ``.RData`` files, without R."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from rjacgh.data.cells import as_series
from rjacgh.errors import InputError, require

#: How workspaces and single objects start, in R's binary and text forms.
MAGIC = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0\0", b"A\n2\n", b"A\n3\n")
ROW_NAMES = "rownames"


def frames(data: bytes) -> dict[str, pl.DataFrame]:
    """The data frames, matrices and numeric vectors of the file, also from within lists."""
    rdata = require("rdata", "rdata")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of each class that it has no constructor for.
        parsed = rdata.parser.parse_data(data, extension=".rda" if data[:2] == b"RD" else ".rds")
        objects = list(_objects("", rdata.conversion.convert(parsed, default_encoding="utf8")))
    found = {name: frame for name, each in objects if (frame := _frame(each)) is not None}
    if not found:
        kinds = {str(np.ravel(getattr(each, "class", "other"))[0]) for _, each in objects}
        raise InputError(
            f"holds no data frame or matrix, only R objects of class {', '.join(sorted(kinds))}. "
            "In R, save their positions and log2 ratios as a data frame. For QDNAseq's read "
            "counts, correct and normalise them, then use exportBins()."
        )
    return found


def _objects(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _objects(str(key), item)
    elif isinstance(value, list):
        for i, item in enumerate(value):
            yield from _objects(f"{name}{i + 1}", item)
    else:
        yield name, value


def _frame(value: Any) -> pl.DataFrame | None:
    if hasattr(value, "to_pandas") and value.ndim in (1, 2):  # A matrix or vector with names.
        value = value.to_pandas()
        value = value.to_frame("value") if value.ndim == 1 else value
    if isinstance(value, np.ndarray) and value.dtype.kind in "fi" and value.ndim in (1, 2):
        if value.ndim == 1:
            return as_series("value", value).to_frame()
        return pl.DataFrame([as_series(f"V{i + 1}", each) for i, each in enumerate(value.T)])
    if not hasattr(value, "iloc"):
        return None
    columns = [
        as_series(f"V{name + 1}" if isinstance(name, int) else str(name), each)
        for name, each in value.items()
    ]
    if len(value) and isinstance(value.index[0], str):
        columns.insert(0, as_series(ROW_NAMES, value.index.tolist()))
    return pl.DataFrame(columns)
