"""Counts: what a table measured, how many reads that is, and the ratios that `read` gives."""

import functools
import logging
from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core, readers
from rjacgh._util.arrays import Floats, Ints, Mask, relative
from rjacgh.data import depths
from rjacgh.data.depths import NORMAL
from rjacgh.data.probes import log2_of
from rjacgh.errors import InputError, counted

log = logging.getLogger(__name__)

#: No reads are evidence of a loss only in a bin that should have had this many.
_LEAST_EXPECTED_READS = 5
#: A mean depth is turned into reads of this length. Few sequencers give shorter ones.
_READ_LENGTH = 100


@functools.wraps(readers.read, assigned=["__doc__"])
def read(path: readers.files.Source, **options: Any) -> pl.DataFrame:
    found = readers.read(path, **options)
    return ratios(found, str(path)) if NORMAL in found and "log2" not in found else found


def ratios(counts: pl.DataFrame, source: str) -> pl.DataFrame:
    """Log2 ratios of ``count`` to ``normal_count``, with median 0 in each sample, and the counts.

    A bin with fewer reads than usual in the normal is noisier, and gets less weight in proportion.
    """
    count, expected = pl.col("count"), pl.col(NORMAL)
    depth = (count / expected).filter((count > 0) & (expected > 0)).median().over("sample")
    informative = (expected > 0) & ((count > 0) | (expected * depth >= _LEAST_EXPECTED_READS))
    linear = counts.select(pl.when(informative).then(count / expected / depth)).to_series()
    log2 = pl.Series("log2", log2_of(linear.to_numpy()), nan_to_null=True)
    log.info("%s: divided by the counts of the normal", source)
    if log2.has_nulls():
        log.warning(
            "%s: too few reads for a value in %s", source, counted(log2.null_count(), "bin")
        )
    weight = pl.Series("weight", _weights(counts[NORMAL].to_numpy()))
    if "weight" in counts.columns:
        weight *= counts["weight"]
    own = counts.rename({"count": "log2"}).drop(NORMAL).with_columns(log2, weight)
    return own.hstack([counts["count"], counts[NORMAL]])


def _weights(normal: Floats) -> Floats:
    return np.nan_to_num(relative(normal)).clip(0, 1)


def measured(table: pl.DataFrame, may_be_counts: bool, may_guess: bool = True) -> pl.DataFrame:
    """One sample's table with either ``count`` or ``log2``, whichever is the measurement.

    Ratios that `ratios` made give way to their counts, unless they have been edited. A frame's
    values are in ``log2`` whatever they are, so they are looked at if they ``may_be_counts``.
    """
    columns = {column.name: column for column in table}
    if "log2" not in columns:
        return table
    log2 = columns["log2"].to_numpy()
    if "count" in columns and NORMAL in columns:
        count, normal = columns["count"].to_numpy(), columns[NORMAL].to_numpy()
        both = (count > 0) & (normal > 0)
        if both.any() and np.ptp(log2[both] - np.log2(count[both] / normal[both])) < 1e-3:
            columns["log2"] = columns.pop("count").alias("count")
            if "weight" in columns:
                weight, given = columns["weight"].to_numpy(), _weights(normal)
                own = np.divide(weight, given, np.ones(len(given)), where=given > 0)
                columns["weight"] = pl.Series("weight", own, nan_to_null=True)
            return pl.DataFrame(list(columns.values()))
    scale, is_sure = depths.scale_of(log2) if may_be_counts else ("log2", True)
    if scale == "count" and (is_sure or may_guess):
        columns.pop("count", None)
        columns["log2"] = columns["log2"].alias("count")
        return pl.DataFrame(list(columns.values()))
    return table


def checked(table: pl.DataFrame, name: str) -> Floats:
    """A column of counts."""
    values: Floats = table[name].to_numpy()
    if (values < 0).any():
        first = table.row(int((values < 0).argmax()), named=True)
        raise InputError(
            f"Sample {first['sample']!r} has a {name} of {first[name]:g} at {first['chrom']}:"
            f"{first['start']}. Counts and depths cannot be negative; write NA if it is missing, "
            "or state scale='log2' (--scale log2) if these are logs."
        )
    return values


def reads_per_unit(counts: Floats, widths: Ints) -> Floats:
    """For each bin, the reads that a value of 1 stands for: 1 for counts, and more for depths."""
    return np.ones(len(counts)) if depths.is_whole(counts) else 1 + widths / _READ_LENGTH


def scaled_to(reads: Floats, shape: Floats, kinds: list[Mask]) -> Floats:
    """``shape`` with the sum of ``reads`` in each kind of bin. Either may hold NaN."""
    expected, known = np.full(len(reads), np.nan), ~np.isnan(reads + shape)
    for kind in kinds:
        expected[kind] = shape[kind] * reads[kind & known].sum() / (shape[kind & known].sum() or 1)
    return expected


def understatement(reads: Floats, expected: Floats) -> float:
    """How many times more reads there must have been, since none are steadier than Poisson's.

    This undoes a division of the depths by their mean, or by anything else.
    """
    bins = np.flatnonzero((expected > 0) & ~np.isnan(reads))
    jumps = np.diff(reads[bins] / expected[bins])
    z = jumps / np.sqrt(1 / expected[bins[1:]] + 1 / expected[bins[:-1]])
    # The spread is 0 if most bins are empty, and the mean square is large with any outlier.
    dispersion = max(_core.spread(z) ** 2, float(np.minimum(z**2, 9).mean()) if len(z) else 1)
    return 1 / min(max(dispersion, 1e-6), 1)


def log2_of_reads(reads: Floats) -> Floats:
    """With half a read added, whose mean is then the log of the expected count."""
    return np.log2(reads + 0.5)
