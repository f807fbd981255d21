"""All that happens to a value before sampling, in one order: mask, covariates, sex, alleles.

Counts become ratios before that, in `counts`, since `rjacgh.read` returns ratios.
"""

import logging

import numpy as np
import polars as pl

from rjacgh._util.arrays import Codes, Mask
from rjacgh.data.alleles import has_alleles, without_alleles
from rjacgh.errors import InputError
from rjacgh.prepare import chromosomes, covariates, sex
from rjacgh.prepare.alleles.selection import with_alleles
from rjacgh.prepare.exclude import excluded
from rjacgh.prepare.mask import Reason, check_ratios, mask
from rjacgh.prepare.sex_model import Copies
from rjacgh.prepare.signal import Signal
from rjacgh.settings import Settings

__all__ = ["Copies", "Reason", "Signal", "prepare"]

log = logging.getLogger(__name__)

#: That such values are not fitted is no surprise, so it is no warning.
_EXPECTED = {"missing", "zero_weight", "absent_y", "pseudoautosomal", "excluded"}


def prepare(
    probes: pl.DataFrame,
    settings: Settings,
    sites: pl.DataFrame | None = None,
    *,
    against: Copies | None = None,
) -> Signal:
    """The signal of one sample's probes table, with its own alleles or those of ``sites``.

    ``against`` gives the copies of X and Y that the values are ratios to, if they are known.
    """
    genome = chromosomes.arrange(probes, settings)
    if sites is None and not has_alleles(genome.table):
        return _of_values(genome, settings, against)
    signal = _of_values(genome._replace(table=without_alleles(genome.table)), settings, against)
    if sites is None:
        return with_alleles(signal, genome, settings, own=True)
    return with_alleles(signal, chromosomes.arrange(sites, settings), settings, own=False)


def _of_values(genome: chromosomes.Genome, settings: Settings, against: Copies | None) -> Signal:
    table, offsets = genome.table, genome.runs[0]
    sample, given = table["sample"][0], table["log2"].to_numpy()
    check_ratios(given, sample)
    reasons = mask(table, offsets, excluded(genome, settings))
    usable = _usable(reasons, sample)
    values, notes = covariates.adjust(given, table, offsets, usable & ~genome.on_y, settings)
    values, reasons, shared, found = sex.adjust(values, reasons, genome, settings, against)
    _usable(reasons, sample)
    if values is not given and not np.array_equal(values, given, equal_nan=True):
        table = table.hstack([pl.Series("adjusted", values, nan_to_null=True)])
    signal = Signal.of(table, genome.runs, reasons, settings, notes | found, shared)
    if reasons.any():
        counts = {reason: count for reason, count in signal.set_aside.items() if count}
        log.log(
            logging.INFO if counts.keys() <= _EXPECTED else logging.WARNING,
            "sample %r: set aside %s of %s values (%s)",
            *(sample, f"{sum(counts.values()):,}", f"{table.height:,}"),
            ", ".join(f"{reason}: {count:,}" for reason, count in counts.items()),
        )
    return signal


def _usable(reasons: Codes, sample: str) -> Mask:
    if reasons.all():
        raise InputError(
            f"Sample {sample!r} has no usable value: in all {len(reasons):,} rows, log2 is "
            "missing or infinite, the bin is empty or excluded, or the weight is 0."
        )
    return np.asarray(reasons == 0)
