"""Counts and depths: how they are told from ratios, and the columns that describe their bins."""

from collections.abc import Collection

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats
from rjacgh.data import cells, columns

#: What the probes table may say of a bin besides ``gc``, with the usual names of each.
_DESCRIPTIONS = {
    "target": ("target", "ontarget", "istarget"),
    "rmask": ("rmask", "repeats", "repeatcontent"),
    "map": ("map", "mapp", "mappability"),
    "count": ("count",),
    "normal_count": ("normalcount",),
}
#: The shares of a bin that bias its depth.
SHARES = ("gc", "rmask", "map")
_COUNTS = ("count", "counts", "readcount", "readcounts", "reads", "depth", "coverage")
NORMAL = "normal_count"
#: Not even the log of a count or of an intensity is larger.
MOST_LOG = 25
#: A log2 ratio does not have a median this high, and the log of a usable depth does.
LEAST_LOG_DEPTH = 3


def descriptions(table: pl.DataFrame, taken: Collection[str] = ()) -> dict[str, str]:
    """The column for each description. ``target`` holds 0 and 1, and others numbers.

    A ``count`` beside other values is kept only with that of the normal.
    """
    found = {}
    for name in table.columns:
        role = next((r for r, names in _DESCRIPTIONS.items() if columns.plain(name) in names), None)
        if role is None or role in found or name in taken:
            continue
        if _is_flag(table[name]) if role == "target" else cells.is_numeric(table[name]):
            found[role] = name
    return {role: name for role, name in found.items() if role != "count" or NORMAL in found}


def _is_flag(column: pl.Series) -> bool:
    if column.dtype != pl.Boolean and not cells.is_numeric(column):
        return False
    values = column.cast(pl.Float64, strict=False).to_numpy()
    return bool((np.isnan(values) | (values == 0) | (values == 1)).all())


def says_count(name: str) -> bool:
    """Whether a column's name says that it holds counts or depths."""
    return columns.plain(name) in _COUNTS


def is_whole(values: Floats) -> bool:
    """Whether all values, but for missing ones, are whole numbers."""
    return not (values > np.floor(values)).any()


def scale_of(values: Floats) -> tuple[str, bool]:
    """Whether depths or ratios are "count" or "log2" by their values alone, and if that is sure.

    Small positive fractions could be either. They are logs if they are large enough to be usable
    depths, unless some are 0, as the depths of a shallow genome are in its gaps.
    """
    values = values[~np.isnan(values)]
    if not len(values) or values.min() < 0:
        return "log2", bool(len(values))
    if values.max() > MOST_LOG or is_whole(values):
        return "count", bool(values.max() > 0)
    lowest = 2 ** np.unique(values)[:20]
    has_gaps = values.min() == 0 and np.abs(lowest / lowest.round() - 1).max() > 0.01
    return "log2" if np.median(values) > LEAST_LOG_DEPTH and not has_gaps else "count", False


def as_shares(values: Floats) -> Floats:
    """From 0 to 1, even if given in percent. Tracks write -1 for unknown."""
    values = np.where(values < 0, np.nan, values)
    return values / 100 if (values > 1.5).any() else values
