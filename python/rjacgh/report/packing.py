"""Data in a form that is small, quick to unpack in a browser, and inert inside a page."""

import base64
import json
import zlib
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

MISSING = -32_000


def pack(document: dict[str, Any], columns: dict[str, NDArray[Any]]) -> str:
    """Base64 of a deflated line of JSON, then columns of whole numbers; see unpack.js.

    Each column is stored as its lowest bytes, then the next ones, and so on, which deflates well.
    One that never decreases is stored as its steps.
    """
    planes, index = [], []
    for name, column in columns.items():
        if rises := bool((column[1:] >= column[:-1]).all()):
            column = np.diff(column, prepend=0)
        least = int(column.min()) if len(column) else 0
        numbers = (column - least).astype("<u8")
        width = -(-int(numbers.max(initial=0)).bit_length() // 8)
        planes.append(numbers.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes())
        index.append([name, len(column), least, width, rises])
    line = json.dumps(document | {"columns": index}, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(b"".join([line.encode(), b"\n", *planes]), 2)).decode()


def thousandths(values: NDArray[Any]) -> NDArray[Any]:
    """Numbers as `pack` takes them, with `MISSING` for NaN."""
    return np.where(np.isnan(values), MISSING, (1000.0 * values).round().clip(MISSING + 1, 1e9))


def plain(table: pl.DataFrame) -> dict[str, list[Any]]:
    """A table's columns for JSON, to four significant figures."""
    finite = pl.when(cs.float().is_finite()).then(cs.float().round_sig_figs(4))
    return table.with_columns(finite).to_dict(as_series=False)
