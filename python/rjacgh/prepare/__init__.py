"""All that happens to a value before sampling, in one order.

That is: mask, expected depth, covariates, sex, alleles.
"""

import logging

import numpy as np
import polars as pl

from rjacgh.data.alleles import has_alleles, without_alleles
from rjacgh.data.depths import NORMAL, SHARES
from rjacgh.errors import InputError
from rjacgh.prepare import chromosomes, counts, covariates, sex
from rjacgh.prepare.alleles.selection import with_alleles
from rjacgh.prepare.exclude import excluded
from rjacgh.prepare.expected import NO_SOURCES, Sources, divide
from rjacgh.prepare.mask import Reason, check_ratios, mask, require_usable
from rjacgh.prepare.signal import Signal
from rjacgh.settings import Settings

__all__ = ["NO_SOURCES", "Reason", "Signal", "Sources", "prepare"]

log = logging.getLogger(__name__)

#: That such values are not fitted is no surprise, so it is no warning.
_EXPECTED = {
    "missing",
    "zero_weight",
    "absent_y",
    "pseudoautosomal",
    "excluded",
    "unreliable",
    "pooled",
}


def prepare(
    probes: pl.DataFrame,
    settings: Settings,
    sites: pl.DataFrame | None = None,
    *,
    sources: Sources = NO_SOURCES,
) -> Signal:
    """The signal of one sample's probes table, with its own alleles or those of ``sites``."""
    # A file of SNPs has the normal's depths anyway, and there the normal gives the genotypes.
    if sources.reference and NORMAL in probes and not has_alleles(probes):
        raise InputError(
            f"Sample {probes['sample'][0]!r} has both a normal and a reference, and can be divided "
            "by only one. Leave out normal= (--normal) or the column normal_count, and build the "
            "reference with that normal among the others."
        )
    genome = chromosomes.arrange(probes, settings)
    if sites is None and not has_alleles(genome.table):
        return _of_values(genome, settings, sources)
    signal = _of_values(genome._replace(table=without_alleles(genome.table)), settings, sources)
    if sites is None:
        return with_alleles(signal, genome, settings, own=True)
    return with_alleles(signal, chromosomes.arrange(sites, settings), settings, own=False)


def _of_values(genome: chromosomes.Genome, settings: Settings, sources: Sources) -> Signal:
    of_logs = sources.reference is not None and sources.reference.reads is None
    table = counts.measured(genome.table, may_be_counts=any(sources), may_guess=not of_logs)
    table = sources.tracks.describe(table) if sources.tracks else table
    genome, offsets, sample = genome._replace(table=table), genome.runs[0], table["sample"][0]
    if "log2" in table:
        check_ratios(table["log2"].to_numpy(), sample)
    reasons = mask(table, offsets, excluded(genome, settings))
    require_usable(reasons == 0, table)
    divided = None
    if sources.reference or "log2" not in table:
        divided = divide(genome, reasons, settings, sources)
        table, values, reasons, notes = divided[:4]
        genome, given = genome._replace(table=table), table["log2"].to_numpy()
    else:
        given, telling = table["log2"].to_numpy(), (reasons == 0) & ~genome.on_y
        named = (*(SHARES if sources.tracks else ()), *settings.covariates)
        values, notes = covariates.adjust(given, table, offsets, telling, named)
    against = divided.copies if divided else None
    values, reasons, shared, found = sex.adjust(values, reasons, genome, settings, against)
    if sources.reference and not sources.reference.knows_y and found.get("y_status") != "absent":
        reasons[genome.on_y & (reasons == 0)] = Reason.UNRELIABLE
        found = {key: note for key, note in found.items() if not key.startswith("y_")}
    if divided:  # A pool is set aside as a whole.
        reasons = np.where(reasons[divided.carriers], reasons[divided.carriers], reasons)
    require_usable(reasons == 0, table)
    if values is not given and not np.array_equal(values, given, equal_nan=True):
        table = table.hstack([pl.Series("adjusted", values, nan_to_null=True)])
    signal = Signal.of(table, genome.runs, reasons, settings, notes | found, shared)
    if reasons.any():
        found = {reason: count for reason, count in signal.set_aside.items() if count}
        log.log(
            logging.INFO if found.keys() <= _EXPECTED else logging.WARNING,
            "sample %r: set aside %s of %s values (%s)",
            *(sample, f"{sum(found.values()):,}", f"{table.height:,}"),
            ", ".join(f"{reason}: {count:,}" for reason, count in found.items()),
        )
    return signal
