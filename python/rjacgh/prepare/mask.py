"""Which values are measurements. Each of the others gets a reason."""

from enum import IntEnum

import numpy as np
import polars as pl

from rjacgh._util.arrays import Codes, Floats, Ints, Mask, run_lengths

#: Values below this stand for empty bins, as CNVkit's -20 does after normalisation has moved it.
_EMPTY_BELOW = -15
#: No genome has lost every copy of this share, so past it empty bins are ones the assay left out.
_MAX_EMPTY = 0.4
#: Zeros stand for missing values only if they are this share of all; fewer would do little harm.
_ZERO_SHARE = 0.1
#: They must also be this many times as common as any other value, which rounding does not cause.
_ZERO_EXCESS = 10
#: With fewer other distinct values than this, the data are rounded coarsely and zeros are real.
_ZERO_DISTINCT = 20
#: Bins that were split in two repeat half of the values, and those split further repeat more.
_REPEAT_SHARE = 0.4
#: Among this many distinct values, rounding cannot make so many neighbours equal.
_REPEAT_DISTINCT = 50
#: A longer run of zeros or repeats may be a flat stretch, and is kept.
_LONGEST_RUN = 12


class Reason(IntEnum):
    """Why a value is set aside. Saved fits hold these numbers, so new ones go at the end."""

    NONE = 0
    MISSING = 1
    ZERO_WEIGHT = 2
    UNCOVERED = 3
    DUPLICATE = 4
    ZERO_FOR_MISSING = 5
    SPLIT_BIN = 6
    ABSENT_Y = 7


def mask(table: pl.DataFrame, offsets: Ints) -> Codes:
    """The `Reason` of each row of a sample in genome order."""
    values = table["log2"].to_numpy()
    reasons: Codes = np.isnan(values) * np.uint8(Reason.MISSING)

    def set_aside(reason: Reason, rows: Mask | None) -> None:
        """Later rules see these values as missing."""
        nonlocal values
        if rows is not None and rows.any():
            reasons[rows & (reasons == 0)] = reason
            values = np.where(rows, np.nan, values)

    set_aside(Reason.ZERO_WEIGHT, table["weight"].to_numpy() == 0 if "weight" in table else None)
    set_aside(Reason.UNCOVERED, _uncovered(values))
    set_aside(Reason.DUPLICATE, _duplicates(values, table, offsets))
    set_aside(Reason.ZERO_FOR_MISSING, _zeros_for_missing(values))
    set_aside(Reason.SPLIT_BIN, _split_bins(values))
    return reasons


def _uncovered(values: Floats) -> Mask | None:
    empty = values < _EMPTY_BELOW
    too_many = np.count_nonzero(empty) > _MAX_EMPTY * np.count_nonzero(~np.isnan(values))
    return empty if too_many else None


def _duplicates(values: Floats, table: pl.DataFrame, offsets: Ints) -> Mask:
    """A row that repeats the place and value of the one before is not a new measurement."""
    same = np.append(False, values[1:] == values[:-1])
    for edge in (table["start"].to_numpy(), table["end"].to_numpy()):
        same[1:] &= edge[1:] == edge[:-1]
    same[offsets[:-1]] = False
    return same


def _zeros_for_missing(values: Floats) -> Mask | None:
    """Some programs write 0 for a missing value, which would pull every level towards normal."""
    zero = values == 0
    count = np.count_nonzero(zero)
    if count < _ZERO_SHARE * len(values):
        return None
    others = np.unique(values[~zero & ~np.isnan(values)], return_counts=True)[1]
    if len(others) < _ZERO_DISTINCT or count < _ZERO_EXCESS * others.max():
        return None
    return _in_short_runs(zero)


def _split_bins(values: Floats) -> Mask | None:
    """Bins that were split after measuring repeat each value, which is evidence only once."""
    repeat = np.append(False, values[1:] == values[:-1])
    if repeat.mean() < _REPEAT_SHARE or len(np.unique(values)) < _REPEAT_DISTINCT:
        return None
    return _in_short_runs(repeat)


def _in_short_runs(marked: Mask) -> Mask:
    return marked & (run_lengths(marked) <= _LONGEST_RUN)
