"""Data in a form that is small, quick to unpack in a browser, and inert inside a page."""

import base64
import json
import zlib
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray


def pack(document: dict[str, Any], columns: dict[str, NDArray[Any]]) -> str:
    """Base64 of a deflated line of JSON, then columns of whole numbers; see unpack.js.

    Each column is stored as its lowest bytes, then the next ones, and so on, which deflates well.
    """
    planes, index = [], []
    for name, column in columns.items():
        least = int(column.min())
        numbers = (column - least).astype("<u8")
        width = -(-int(numbers.max()).bit_length() // 8)
        planes.append(numbers.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes())
        index.append({"name": name, "length": len(column), "least": least, "width": width})
    line = json.dumps(document | {"columns": index}, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(b"".join([line.encode(), b"\n", *planes]), 2)).decode()


def plain(table: pl.DataFrame) -> dict[str, list[Any]]:
    """A table's columns for JSON, to four significant figures."""
    finite = pl.when(cs.float().is_finite()).then(cs.float().round_sig_figs(4))
    return table.with_columns(finite).to_dict(as_series=False)
