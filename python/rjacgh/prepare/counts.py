"""Expected depth: read counts become ratios to the counts that were expected."""

import functools
import logging
from typing import Any

import polars as pl

from rjacgh import readers
from rjacgh.data.probes import NOT_RATIOS, log2_of
from rjacgh.errors import InputError

log = logging.getLogger(__name__)

#: No reads are evidence of a loss only in a bin that should have had this many.
_LEAST_EXPECTED_READS = 5


@functools.wraps(readers.read, assigned=["__doc__"])
def read(path: readers.files.Source, **options: Any) -> pl.DataFrame:
    measured = readers.read(path, **options)
    return ratios(measured, str(path)) if measured.columns[4:5] == ["count"] else measured


def ratios(counts: pl.DataFrame, source: str) -> pl.DataFrame:
    """Log2 ratios of ``count`` to ``normal_count``, with median 0 in each sample.

    A bin with fewer reads than usual in the normal is noisier, and gets less weight in proportion.
    """
    if "normal_count" not in counts.columns:
        raise InputError(f"{source}: {NOT_RATIOS}")
    count, expected = pl.col("count"), pl.col("normal_count")
    depth = (count / expected).filter((count > 0) & (expected > 0)).median().over("sample")
    informative = (expected > 0) & ((count > 0) | (expected * depth >= _LEAST_EXPECTED_READS))
    linear = counts.select(pl.when(informative).then(count / expected / depth)).to_series()
    log2 = pl.Series("log2", log2_of(linear.to_numpy()), nan_to_null=True)
    log.warning(
        "%s: divided by the counts of the normal; %d bins have too few reads to give a value",
        *(source, log2.null_count()),
    )
    weight = (expected / expected.filter(expected > 0).median()).clip(0, 1).fill_null(0)
    if "weight" in counts.columns:
        weight *= pl.col("weight")
    return counts.rename({"count": "log2"}).with_columns(log2, weight=weight).drop("normal_count")
