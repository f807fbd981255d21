"""All that happens to a value before sampling, in one order: mask, covariates, sex, alleles.

Counts become ratios before that, in `counts`, since `rjacgh.read` returns ratios.
"""

import logging

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints
from rjacgh.data.alleles import has_alleles, without_alleles
from rjacgh.data.probes import in_genome_order
from rjacgh.errors import InputError
from rjacgh.prepare import covariates, sex
from rjacgh.prepare.alleles.selection import with_alleles
from rjacgh.prepare.mask import Reason, check_ratios, mask
from rjacgh.prepare.signal import Signal
from rjacgh.settings import Settings

__all__ = ["Reason", "Signal", "prepare"]

log = logging.getLogger(__name__)

#: That such values are not fitted is no surprise, so it is no warning.
_EXPECTED = {"missing", "zero_weight", "absent_y"}


def prepare(probes: pl.DataFrame, settings: Settings, sites: pl.DataFrame | None = None) -> Signal:
    """The signal of one sample's probes table, with its own alleles or those of ``sites``."""
    table, offsets = in_genome_order(probes)
    if sites is None and not has_alleles(table):
        return _of_values(table, offsets, settings)
    signal = _of_values(without_alleles(table), offsets, settings)
    if sites is None:
        return with_alleles(signal, table, settings, own=True)
    return with_alleles(signal, in_genome_order(sites)[0], settings, own=False)


def _of_values(table: pl.DataFrame, offsets: Ints, settings: Settings) -> Signal:
    sample, given = table["sample"][0], table["log2"].to_numpy()
    check_ratios(given, sample)
    reasons = mask(table, offsets)
    usable = reasons == 0
    if not usable.any():
        raise InputError(
            f"Sample {sample!r} has no usable value: in all {table.height:,} rows, log2 is "
            "missing or infinite, the bin is empty, or the weight is 0."
        )
    runs = offsets, [*map(table["chrom"].item, offsets[:-1].tolist())]
    rows = sex.rows_of(*runs, settings.build)
    values, notes = covariates.adjust(given, table, offsets, usable & ~rows["Y"], settings)
    values, found = sex.adjust(values, table, rows, usable, settings)
    if found.get("y_status") == "absent":
        reasons[rows["Y"] & ~np.isnan(given)] = Reason.ABSENT_Y
    if values is not given and not np.array_equal(values, given, equal_nan=True):
        table = table.hstack([pl.Series("adjusted", values, nan_to_null=True)])
    signal = Signal.of(table, runs, reasons, settings, notes | found)
    if reasons.any():
        counts = {reason: count for reason, count in signal.set_aside.items() if count}
        log.log(
            logging.INFO if counts.keys() <= _EXPECTED else logging.WARNING,
            "sample %r: set aside %s of %s values (%s)",
            *(sample, f"{sum(counts.values()):,}", f"{table.height:,}"),
            ", ".join(f"{reason}: {count:,}" for reason, count in counts.items()),
        )
    return signal
