"""Which values are measurements. Each of the others gets a reason."""

from enum import IntEnum

import numpy as np
import polars as pl

from rjacgh._util.arrays import Codes, Floats, Ints, Mask, run_lengths
from rjacgh.data.probes import EMPTY_BELOW, NOT_RATIOS, are_counts
from rjacgh.errors import InputError
from rjacgh.prepare.empty import surplus, uncovered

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
#: Measurements do not repeat a value this many times on average.
_CALL_LENGTH = 20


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
    PSEUDOAUTOSOMAL = 8
    EXCLUDED = 9
    UNRELIABLE = 10
    POOLED = 11


def check_ratios(values: Floats, sample: str) -> None:
    """Refuse counts, and calls whose log was taken: empty bins, and levels without noise."""
    if are_counts(values):
        raise InputError(f"Sample {sample!r} has counts or intensities for log2. {NOT_RATIOS}")
    if (values < EMPTY_BELOW).any():
        rest = values[values >= EMPTY_BELOW]
        if _CALL_LENGTH * (1 + np.count_nonzero(np.diff(rest))) <= len(rest):
            raise InputError(
                f"Sample {sample!r} has only empty bins and levels without noise, as a table of "
                "calls does. Give the ratios that they were made from."
            )


def require_usable(usable: Mask, table: pl.DataFrame) -> None:
    if not usable.any():
        raise InputError(
            f"Sample {table['sample'][0]!r} has no usable value: in all {table.height:,} rows, "
            "the value is missing or infinite, the bin is empty, masked or excluded, or the "
            "weight is 0."
        )


def mask(table: pl.DataFrame, offsets: Ints, excluded: Mask | None = None) -> Codes:
    """The `Reason` of each row of a sample in genome order. Counts are judged again in pools."""
    values = table["log2" if "log2" in table else "count"].to_numpy()
    reasons = np.zeros(len(values), np.uint8)

    def set_aside(reason: Reason, rows: Mask | None) -> None:
        """Later rules see these values as missing."""
        nonlocal values
        if rows is not None and rows.any():
            reasons[rows & (reasons == 0)] = reason
            values = np.where(rows, np.nan, values)

    set_aside(Reason.EXCLUDED, excluded)
    set_aside(Reason.MISSING, np.isnan(values))
    set_aside(Reason.ZERO_WEIGHT, table["weight"].to_numpy() == 0 if "weight" in table else None)
    if "log2" not in table:
        set_aside(Reason.DUPLICATE, _duplicates(values, table, offsets))
        return reasons
    set_aside(Reason.UNCOVERED, uncovered(values, table, offsets))
    set_aside(Reason.DUPLICATE, _duplicates(values, table, offsets))
    set_aside(Reason.DUPLICATE, surplus(values, offsets))
    set_aside(Reason.ZERO_FOR_MISSING, _zeros_for_missing(values))
    set_aside(Reason.SPLIT_BIN, _split_bins(values))
    return reasons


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
    repeat = np.append(False, values[1:] == values[:-1]) & (values >= EMPTY_BELOW)
    if repeat.mean() < _REPEAT_SHARE or len(np.unique(values)) < _REPEAT_DISTINCT:
        return None
    return _in_short_runs(repeat)


def _in_short_runs(marked: Mask) -> Mask:
    return marked & (run_lengths(marked) <= _LONGEST_RUN)
