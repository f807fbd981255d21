"""The arms that a sample has gained, lost, or left with one allele."""

from typing import NamedTuple

import numpy as np
import polars as pl

from rjacgh.data.genome import CENTROMERES, CHROMOSOME_LENGTHS, chromosome_key
from rjacgh.fitting.result import Fit
from rjacgh.plots.axis import GenomeAxis
from rjacgh.posterior.alleles import Regions, has_loh
from rjacgh.posterior.bases import bases_before
from rjacgh.posterior.copies import total_copies
from rjacgh.posterior.locate import locate
from rjacgh.posterior.regions import summarise

#: As in `Fit.arms`, an arm has an event if over this share of what its probes cover has it.
_LEAST_SHARE = 0.8
#: Probes must cover this much of an arm, or a panel's one gene would speak for all of it.
_LEAST_COVERED = 1 / 3


class Arms(NamedTuple):
    #: ``arm chrom start end p_gain p_loss p_loh``, for those that can be judged.
    table: pl.DataFrame
    #: How many there are in all.
    total: int
    #: Whether no centromere is known, so that these are whole chromosomes.
    are_whole: bool


def judged_arms(fit: Fit, arms: pl.DataFrame | None, usual: int | None) -> Arms:
    """Given the ``usual`` copies of a polyploid tumour, gains and losses count from those."""
    build = fit.signal.nearest_build(fit.settings.build)
    are_whole = arms is None and build is None
    arms = _default_arms(fit, build) if arms is None else arms
    located, totals = locate(fit, arms), bases_before(fit.signal)
    table, first, last = arms.filter(located.rows), located.first, located.last
    lengths = (table["end"] - table["start"] + 1).to_numpy()
    judged = totals[last] - totals[first] >= _LEAST_COVERED * lengths
    middle = (first + last)[judged] // 2
    found = summarise(fit, located, totals, _LEAST_SHARE)
    chances = {name: found[name][judged] for name in ("p_gain", "p_loss")}
    chances["p_loh"], known = np.zeros(len(middle)), np.ones(len(middle), np.bool_)
    if karyotypes := fit.interpretation.karyotypes:
        regions = Regions(fit, first[judged], last[judged], totals, _LEAST_SHARE)
        paired = (fit.signal.normal_copies(2)[middle] == 2) & ~fit.unknown_copies[middle]
        chances["p_loh"] = regions.most(has_loh(karyotypes), True) * paired
        if usual:
            copies, known = total_copies(karyotypes.states), paired
            chances["p_gain"] = regions.most(copies > usual, True)
            chances["p_loss"] = regions.most(copies < usual, True)
    if fit.undetermined is not None:
        known &= ~fit.undetermined[middle]
    table = table.filter(judged).with_columns(**chances, middle=middle).filter(known)
    return Arms(table.sort("middle"), len(arms), are_whole)


def _default_arms(fit: Fit, build: str | None) -> pl.DataFrame:
    """Those of a human autosome; any other chromosome is taken whole."""
    axis, rows = GenomeAxis.of_signal(fit.signal), []
    centromeres, lengths = (CENTROMERES[build], CHROMOSOME_LENGTHS[build]) if build else ({}, {})
    for chrom, label, end in zip(axis.chroms, axis.labels, np.diff(axis.borders), strict=True):
        key = chromosome_key(chrom)
        length = lengths.get(key, int(end))
        if key in centromeres:
            before, after = centromeres[key]
            rows += [(f"{label}p", chrom, 1, before), (f"{label}q", chrom, after, length)]
        else:
            rows += [(label, chrom, 1, length)]
    return pl.DataFrame(rows, ["arm", "chrom", "start", "end"], orient="row")
