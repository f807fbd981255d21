"""Genes, intervals and chromosome arms."""

from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Mask
from rjacgh._util.frames import blanked, spread_over
from rjacgh.data.genes import named_genes
from rjacgh.data.intervals import arms_of, band_names, chromosome_numbers
from rjacgh.errors import InputError
from rjacgh.posterior import NORMAL, Posterior, call_names, likeliest
from rjacgh.posterior.alleles import Intervals, region_columns
from rjacgh.posterior.bases import bases_before
from rjacgh.posterior.copies import counted_chances, counted_events, event_chances, events
from rjacgh.posterior.flags import as_cell, flags
from rjacgh.posterior.locate import Located, locate
from rjacgh.posterior.paths import least_step
from rjacgh.readers.intervals import read_cytobands, read_intervals

_JOINT = ("p_all_loss", "p_any_loss", "p_all_gain", "p_any_gain", "p_breakpoint")
_LEVEL = ("mean", "mean_low", "mean_high")
_EVIDENCE = pl.Series("evidence", ["probes", "no_probe", "outlier"])


def region_table(fit: Posterior, intervals: Any, cytobands: Any) -> pl.DataFrame:
    """See `Fit.regions`."""
    intervals = _own_genes(fit) if intervals is None else read_intervals(intervals)
    located = locate(fit, intervals)
    totals = np.arange(len(fit.signal.start) + 1.0)
    found = summarise(fit, located, totals, 0.5)
    counts, call = _count(located, ~np.isnan(fit.signal.values)), found["call"]
    outliers = fit.model.outliers(fit.draws)
    worst = _most_outlying(outliers, located)
    p_outlier = np.where(located.last > located.first, outliers[worst], 0)
    residual = fit.signal.values[worst] - found["mean"]
    only_outliers = (counts > 0) & (_count(located, outliers > 0.5) >= counts)
    undetermined = _undetermined(fit, located)
    no_call = undetermined | only_outliers & (call == NORMAL)
    margin = (found["mean_high"] - found["mean_low"]) / 2
    middle, called = _middle(fit, located), np.where(no_call, NORMAL, call)
    regions = Intervals(fit, located, totals, 0.5, found)
    if alleles := region_columns(fit, regions):
        event = counted_events(fit, middle, alleles[0] + alleles[1], called)
        chances = counted_chances(fit, middle, regions)
    else:
        event = events(fit, middle, found["mean"], margin, called)
        chances = event_chances(fit, middle, found["mean"], margin)
    results = [
        _EVIDENCE.gather(pl.Series((counts == 0) + 2 * only_outliers)),
        blanked(call_names(call), no_call),
        *(pl.Series(name, found[name]) for name in (*_JOINT, "p_loss", "p_gain", *_LEVEL)),
        pl.Series("observed", _observed(fit, located), nan_to_null=True),
        pl.Series("p_outlier", p_outlier),
        pl.Series("outlier_sign", np.where(p_outlier > 0.5, np.sign(residual), 0).astype(np.int8)),
        event,
        pl.Series("p_deep_deletion", np.minimum(chances[0], found["p_loss"])),
        pl.Series("p_amplification", np.minimum(chances[1], found["p_gain"])),
        *alleles,
    ]
    if cytobands is not None:
        intervals = intervals.with_columns(band_names(intervals, read_cytobands(cytobands)))
    table = _assemble(fit, intervals, located, counts, results, undetermined)
    return table.with_columns(table["evidence"].fill_null("none"))


def arm_table(fit: Posterior, cytobands: Any, min_fraction: float) -> pl.DataFrame:
    """See `Fit.arms`."""
    arms = arms_of(read_cytobands(cytobands))
    number = chromosome_numbers(arms["chrom"], fit.signal.chroms, fit.settings.build)
    arms = arms.with_columns(number=number).filter(number >= 0).sort("number", "start")
    arms = arms.drop("number").with_columns(chrom=pl.Series(fit.signal.chroms)[arms["number"]])
    located = locate(fit, arms)
    counts = _count(located, ~np.isnan(fit.signal.values))
    totals = bases_before(fit.signal)
    found = summarise(fit, located, totals, min_fraction)
    undetermined = _undetermined(fit, located)
    names = ("p_loss", "p_gain", "fraction_loss", "fraction_gain", *_LEVEL)
    results = [
        blanked(call_names(found["call"]), undetermined),
        *(pl.Series(name, found[name]) for name in names),
        *region_columns(fit, Intervals(fit, located, totals, min_fraction, found)),
    ]
    return _assemble(fit, arms, located, counts, results, undetermined).filter(pl.col.n_probes > 0)


def summarise(fit: Posterior, located: Located, totals: Floats, least: float) -> dict[str, Any]:
    """A call needs over the share ``least`` of an interval, by the running ``totals`` of sizes."""
    transitions = (fit.draws.transition, fit.model.rates(fit.draws))
    found = _core.summarise_regions(fit, least_step(fit), transitions, located, totals, least)
    return found | {"call": likeliest(found["p_loss"], found["p_gain"])}


def _own_genes(fit: Posterior) -> pl.DataFrame:
    if (genes := named_genes([fit.table])) is None:
        raise InputError(
            f"The input of sample {fit.sample!r} names no genes. Give genes or regions, such as a "
            "BED, GTF or refFlat file."
        )
    return genes


def _observed(fit: Posterior, located: Located) -> Floats:
    """The weighted mean of each interval's values; NaN if it has none."""
    values, weights = fit.signal.values, fit.signal.weights
    weights = ~np.isnan(values) * (1.0 if weights is None else weights)
    totals = (np.append(0, each.cumsum()) for each in (weights * np.nan_to_num(values), weights))
    weighted, weight = (total[located.last] - total[located.first] for total in totals)
    return np.asarray(weighted / np.where(weight > 0, weight, np.nan))


def _count(located: Located, chosen: Mask) -> Ints:
    """How many of each interval's probes are chosen."""
    probes = np.flatnonzero(chosen)
    return np.searchsorted(probes, located.last) - np.searchsorted(probes, located.first)


def _most_outlying(outliers: Floats, located: Located) -> Ints:
    """Each interval's probe with the highest outlier probability; any probe if it has none."""
    spans = zip(located.first.tolist(), located.last.tolist(), strict=True)
    return np.array([a + outliers[a:b].argmax() if b > a else 0 for a, b in spans], np.int64)


def _middle(fit: Posterior, located: Located) -> Ints:
    """Each interval's middle probe, or else its neighbour."""
    last = fit.signal.offsets[located.chromosome + 1] - 1
    return np.asarray(np.minimum((located.first + located.last) // 2, last))


def _undetermined(fit: Posterior, located: Located) -> Mask:
    """Whether at least half of an interval's probes, or else its neighbour, are undetermined."""
    if fit.undetermined is None:
        return np.zeros(len(located.first), np.bool_)
    sizes = located.last - located.first
    mostly = 2 * _count(located, fit.undetermined) >= sizes
    return np.where(sizes > 0, mostly, fit.undetermined[_middle(fit, located)])


def _assemble(
    fit: Posterior,
    intervals: pl.DataFrame,
    located: Located,
    counts: Ints,
    results: list[pl.Series],
    undetermined: Mask,
) -> pl.DataFrame:
    """The intervals with their results, which are null where there is no evidence."""
    sizes, marks = pl.Series("n_probes", counts), pl.Series("undetermined", undetermined)
    sizes, *results, marks = spread_over([sizes, *results, marks], located.rows)
    sample = pl.Series("sample", [fit.sample] * intervals.height, pl.String)
    raised = pl.Series("flags", [as_cell(flags(fit))] * intervals.height, pl.String)
    return pl.DataFrame(
        [sample, *intervals, sizes.fill_null(0), *results, marks.fill_null(False), raised]
    )
