"""The scale of a file's values: settled by its format, stated by the user, or asked for."""

import logging
import math
import re
from collections.abc import Collection

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats
from rjacgh.data import cells, columns, depths
from rjacgh.data.genome import matching_keys
from rjacgh.data.probes import EMPTY_BIN, NOT_RATIOS, are_counts, distinct, log2_of, same_places
from rjacgh.data.sentinels import codes_in
from rjacgh.errors import InputError, listed
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

SCALES = {
    "log2": "log2 ratios",
    "log10": "log10 ratios",
    "ln": "natural logs of ratios",
    "linear": "linear ratios, where 1 is normal",
    "copies": "copy numbers, where 2 is normal",
    "counts": "read counts or depths",
    "log2_counts": "the log2 of read counts or depths",
}
_LOG_FACTORS = {"log10": math.log2(10), "ln": math.log2(math.e)}
_NORMAL_LEVELS = {"linear": 1, "copies": 2}
#: Fewer values than this say little about their scale.
_ENOUGH = 20
#: No sample's median is this many times the normal level, or this small a part of it.
_FARTHEST = 5
_ASK = (
    "State the scale with scale= (--scale): 'log2', 'log10', 'ln', 'linear' (1 is normal), "
    "'copies' (2 is normal), 'counts' or 'log2_counts'."
)


def settle(table: Table, names: Collection[str], rule: str | None) -> str:
    """The scale of the columns ``names`` under a format's rule, or an error that asks for it."""
    if rule in SCALES:
        return rule
    if rule == "ask":
        raise InputError(f"GEO leaves the scale to the submitter. {_ASK}{geo_notes(table)}")
    found = {scale: name for name in names if (scale := _scale_of(table.frame[name], rule))}
    if found.keys() == {"counts", "log2_counts"} and all(
        not (table.frame[name] < 0).any() for name in names
    ):
        return "counts"  # Those of a shallow sample look like logs.
    if len(found) > 1:
        said = " and ".join(f"'{name}' {SCALES[scale]}" for scale, name in found.items())
        raise InputError(
            f"its columns seem to be on different scales: {said}. Remove those that are not "
            f"samples. {_ASK}"
        )
    return next(iter(found), "log2")


def geo_notes(table: Table) -> str:
    """What a series matrix says about its own values."""
    notes = ""
    if re.search(r'(?m)^!Sample_channel_count\W+1"?\s', table.preamble):
        notes += " Its arrays have one channel, so it may hold intensities, which are not ratios."
    if said := re.search(r'(?m)^!Sample_data_processing\W+([^"\t\n]{1,300})', table.preamble):
        notes += f" It says: {said[1]!r}."
    return notes


def _typical(column: pl.Series) -> Floats:
    """Some of the values, without those that stand for something else on any scale."""
    values: Floats = column.to_numpy()[:: 1 + len(column) // 5000]
    # -1 often stands for a missing linear value, and 0 for a bin without reads.
    values = values[np.isfinite(values) & (values != -1) & (values != 0)]
    if codes := codes_in(values):
        values = values[~np.isin(values, codes)]
    return np.asarray(values)


def check_stated(column: pl.Series, scale: str) -> None:
    """Refuse counts and intensities, whichever scale of ratios the user has stated for them."""
    if scale.endswith("counts") or len(values := _typical(column)) < _ENOUGH:
        return
    median, is_whole = float(np.median(values)), bool((values == values.round()).all())
    if scale in _NORMAL_LEVELS:
        is_far = not 1 / _FARTHEST < median / _NORMAL_LEVELS[scale] < _FARTHEST
        is_counts = median > 0 and (is_far or (is_whole and scale == "linear"))
    else:
        is_counts = are_counts(values)
    if is_counts:
        raise InputError(
            f"column '{column.name}' has {'whole numbers with ' * is_whole}median {median:.4g}, "
            f"so it holds counts or intensities, not {SCALES[scale]}. {NOT_RATIOS}"
        )


def _scale_of(column: pl.Series, rule: str | None) -> str | None:
    if named := re.search(r"log[ _]?10|(?<![a-z])ln[ ._]?ratio", column.name.lower()):
        return "log10" if named[0].startswith("log") else "ln"
    if depths.says_count(column.name):
        return "counts"
    if not len(values := _typical(column)):
        return None
    median, negative = float(np.median(values)), float(np.mean(values < 0))
    if columns.says_log2(column.name):
        # Over 3, it is the log of a depth. A name that the user chose may be wrong altogether.
        is_linear = rule == "table" and negative < 0.02 and median > 0.5
        doubtful = (median > 3 or is_linear) and len(values) >= _ENOUGH
    elif rule == "track" or columns.is_value(column.name):
        doubtful = (negative < 0.02 and median > 0.5) or (negative == 0 and len(values) >= 200)
    else:
        doubtful = negative < 0.02 and median > 0.5
    if not doubtful:
        return "log2"
    if rule == "igv" and negative == 0 and 1.5 < median < 6:
        return "copies"
    if median > depths.LEAST_LOG_DEPTH:
        is_log = columns.says_log2(column.name) and median <= depths.MOST_LOG
        if is_log or negative or depths.scale_of(column.to_numpy())[0] == "log2":
            return "log2_counts"
    # Copy numbers that were called are whole too, but come in runs.
    is_noisy = 2 * np.count_nonzero(np.diff(column.head(5000).to_numpy())) > min(len(column), 5000)
    if median > depths.LEAST_LOG_DEPTH or (
        depths.is_whole(values) and (values.max() > 20 or (is_noisy and len(values) >= _ENOUGH))
    ):
        return "counts"
    raise InputError(
        f"column '{column.name}' has median {median:.4g} and next to no negative values, so it "
        f"does not look like log2 ratios. {_ASK}"
    )


def convert(probes: pl.DataFrame, scale: str, source: str) -> pl.DataFrame:
    """Turn values on ``scale`` into ``count``, or else ``log2``. A negative ratio is missing."""
    if scale == "log2":
        return probes
    if scale == "log2_counts":
        log.warning("%s: took the values for %s", source, SCALES[scale])
        probes = probes.with_columns(from_log2(probes["log2"]))
    if scale.endswith("counts"):
        if "count" in probes.columns:
            raise InputError("'count' cannot be a covariate of counts; give it another name.")
        return probes.rename({"log2": "count"})
    values = probes["log2"].to_numpy()
    notes = ""
    if scale in _LOG_FACTORS:
        with np.errstate(over="ignore"):
            log2 = np.where(values == EMPTY_BIN, EMPTY_BIN, values * _LOG_FACTORS[scale])
    else:
        zero, negative = np.count_nonzero(values == 0), np.count_nonzero(values < 0)
        if 4 * np.count_nonzero((values < 0) & (values != -1)) > len(values):
            raise InputError(f"{negative:,} values are negative, so they are not {SCALES[scale]}.")
        log2 = log2_of(values / _NORMAL_LEVELS[scale])
        if zero or negative:
            notes = f"; {zero} zeros are empty bins and {negative} negative values are missing"
    log.warning("%s: converted to log2 from %s%s", source, SCALES[scale], notes)
    log2[np.isinf(log2)] = np.nan
    return probes.with_columns(pl.Series("log2", log2, nan_to_null=True))


def from_log2(logs: pl.Series) -> pl.Series:
    """Counts or depths, of which that of an empty bin is 0."""
    return (2.0**logs * (logs > EMPTY_BIN)).alias(logs.name)


def with_normal(tumours: pl.DataFrame, normal: pl.DataFrame) -> pl.DataFrame:
    """Counts, with those of a normal in the same bins as ``normal_count``."""
    for counts in (tumours["count"], normal["count"]):
        if (counts < 0).any():
            cells.refuse(counts, counts < 0, "normal= divides counts, not logs")
    if len(names := distinct(normal["sample"])) > 1:
        raise InputError(f"the normal must be one sample, but has {listed(names)}.")

    def key(probes: pl.DataFrame) -> pl.Expr:
        return pl.col("chrom").replace(matching_keys(distinct(probes["chrom"]))).alias("key")

    if same_places(tumours, normal):
        joined = tumours.with_columns(normal_count=normal["count"])
    else:
        bins = ["key", "start", "end"]
        reference = normal.select(key(normal), "start", "end", normal_count="count")
        joined = (
            tumours.with_columns(key(tumours))
            .join(reference.unique(bins, keep="first"), on=bins, how="left", maintain_order="left")
            .drop("key")
        )
    if 2 * joined["normal_count"].null_count() > joined.height:
        raise InputError("most of its bins are not in the normal. Count both in the same bins.")
    return joined
