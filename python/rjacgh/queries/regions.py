"""Genes, intervals and chromosome arms."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh.biology.annotate import Scale, blanked
from rjacgh.draws import Floats
from rjacgh.posterior.probes import CALLS, GAIN, LOSS, NORMAL
from rjacgh.probes import distinct
from rjacgh.queries.locate import Places, chromosome_numbers, locate
from rjacgh.queries.posterior import Posterior, covered_bases, outlier_probabilities, running_total
from rjacgh.readers.intervals import read_cytobands, read_intervals

if TYPE_CHECKING:
    from rjacgh.result import Fit

_JOINT = ("p_all_loss", "p_any_loss", "p_all_gain", "p_any_gain", "p_breakpoint")
_LEVEL = ("mean", "mean_low", "mean_high")
_EVIDENCE = pl.Series("evidence", ["probes", "no_probe", "outlier"])


def region_table(fit: "Fit", intervals: Any, cytobands: Any) -> pl.DataFrame:
    """See `Fit.regions`."""
    intervals = read_intervals(intervals)
    places = locate(fit, intervals)
    found = _summarise(fit, places, np.arange(len(fit.layout.start) + 1.0), 0.5)
    counts, call = _count(places, ~np.isnan(fit.layout.values)), _likeliest(found)
    outliers = outlier_probabilities(fit)
    worst = _most_outlying(outliers, places)
    p_outlier = np.where(places.last > places.first, outliers[worst], 0)
    residual = fit.layout.values[worst] - found["mean"]
    only_outliers = (counts > 0) & (_count(places, outliers > 0.5) >= counts)
    undetermined = _undetermined(fit, places)
    no_call = undetermined | only_outliers & (call == NORMAL)
    margin = (found["mean_high"] - found["mean_low"]) / 2
    results = [
        _EVIDENCE.gather(pl.Series((counts == 0) + 2 * only_outliers)),
        blanked(CALLS.gather(pl.Series(call)), no_call),
        *(pl.Series(name, found[name]) for name in (*_JOINT, "p_loss", "p_gain", *_LEVEL)),
        pl.Series("p_outlier", p_outlier),
        pl.Series("outlier_sign", np.where(p_outlier > 0.5, np.sign(residual), 0).astype(np.int8)),
        Scale.of(fit).events(
            places.chromosome, found["mean"], margin, np.where(no_call, NORMAL, call)
        ),
    ]
    if cytobands is not None:
        intervals = intervals.with_columns(_band_names(intervals, read_cytobands(cytobands)))
    table = _assemble(fit, intervals, places, counts, results, undetermined)
    return table.with_columns(table["evidence"].fill_null("none"))


def arm_table(fit: "Fit", cytobands: Any, min_fraction: float) -> pl.DataFrame:
    """See `Fit.arms`."""
    bands = read_cytobands(cytobands).with_columns(arm=pl.col("band").str.extract("([pq])"))
    number = chromosome_numbers(bands["chrom"], fit.layout.chroms, fit.settings.build)
    arms = (
        bands.with_columns(number=number)
        .filter(pl.col("number") >= 0, pl.col("arm").is_not_null())
        .group_by("number", "arm")
        .agg(_short(pl.first("chrom")), pl.min("start"), pl.max("end"))
        .sort("number", "start")
    )
    chrom = pl.Series(fit.layout.chroms).gather(arms["number"])
    arms = arms.with_columns(arm=pl.col("chrom") + pl.col("arm"), chrom=chrom).drop("number")
    places = locate(fit, arms)
    counts = _count(places, ~np.isnan(fit.layout.values))
    found = _summarise(fit, places, running_total(covered_bases(fit.layout)), min_fraction)
    undetermined = _undetermined(fit, places)
    names = ("p_loss", "p_gain", "fraction_loss", "fraction_gain", *_LEVEL)
    results = [
        blanked(CALLS.gather(pl.Series(_likeliest(found))), undetermined),
        *(pl.Series(name, found[name]) for name in names),
    ]
    return _assemble(fit, arms, places, counts, results, undetermined).filter(pl.col.n_probes > 0)


def _summarise(fit: "Fit", places: Places, reach: Floats, min_fraction: float) -> dict[str, Floats]:
    draws = fit.draws
    rates = draws.trace("rate").flatten() if fit.settings.model == "robust" else None
    transitions = (draws.state_offsets, draws.transition, rates)
    return _core.summarise_regions(Posterior.of(fit), transitions, places, reach, min_fraction)


def _likeliest(found: dict[str, Floats]) -> NDArray[np.intp]:
    """The call, where normal means neither mostly lost nor mostly gained, and wins a tie."""
    loss, gain = found["p_loss"], found["p_gain"]
    is_normal = 1 - loss - gain >= np.maximum(loss, gain)
    return np.where(is_normal, NORMAL, np.where(loss >= gain, LOSS, GAIN))


def _count(places: Places, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
    """How many of each interval's probes are chosen."""
    probes = np.flatnonzero(chosen)
    return np.searchsorted(probes, places.last) - np.searchsorted(probes, places.first)


def _most_outlying(outliers: Floats, places: Places) -> NDArray[np.int64]:
    """Each interval's probe with the highest outlier probability; any probe if it has none."""
    spans = zip(places.first.tolist(), places.last.tolist(), strict=True)
    return np.array([a + outliers[a:b].argmax() if b > a else 0 for a, b in spans], np.int64)


def _undetermined(fit: "Fit", places: Places) -> NDArray[np.bool_]:
    """Whether at least half of an interval's probes, or else its neighbour, are undetermined."""
    if fit.undetermined is None:
        return np.zeros(len(places.first), np.bool_)
    nearest = np.minimum(places.first, fit.layout.offsets[places.chromosome + 1] - 1)
    sizes = places.last - places.first
    mostly = 2 * _count(places, fit.undetermined) >= sizes
    return np.where(sizes > 0, mostly, fit.undetermined[nearest])


def _assemble(
    fit: "Fit",
    intervals: pl.DataFrame,
    places: Places,
    counts: NDArray[np.int64],
    results: list[pl.Series],
    undetermined: NDArray[np.bool_],
) -> pl.DataFrame:
    """The intervals with their results, which are null where there is no evidence."""
    source = blanked(pl.Series(places.rows.cumsum() - places.rows), ~places.rows)
    return pl.DataFrame(
        [
            pl.Series("sample", [fit.sample] * intervals.height, pl.String),
            *intervals,
            pl.Series("n_probes", counts).gather(source).fill_null(0),
            *(column.gather(source) for column in results),
            pl.Series("undetermined", undetermined).gather(source).fill_null(False),
        ]
    )


def _short(chrom: pl.Expr) -> pl.Expr:
    return chrom.str.replace("(?i)^chr", "")


def _band_names(intervals: pl.DataFrame, bands: pl.DataFrame) -> pl.Series:
    """Names such as ``17q12`` or ``9p21.3-p21.2``; null off the banded chromosomes."""
    names = distinct(bands["chrom"])
    bands = bands.with_columns(number=chromosome_numbers(bands["chrom"], names, None))
    bands = bands.sort("number", "start")
    number = chromosome_numbers(intervals["chrom"], names, None)
    # One axis for the whole genome, on which no chromosome reaches the next.
    limit = int(bands["end"].to_numpy().max()) + 1
    own = bands["number"].to_numpy()
    starts, ends = (own * limit + bands[edge].to_numpy() for edge in ("start", "end"))
    low, high = (number * limit + intervals[e].to_numpy().clip(0, limit) for e in ("start", "end"))
    first, last = np.searchsorted(ends, low), np.searchsorted(starts, high, side="right") - 1
    band = pl.col("band").str.extract("([pq].*)")
    text = bands.select(band, full=_short(pl.col("chrom")) + band)
    outside = first > last
    first, last = first.clip(0, bands.height - 1), last.clip(0)
    onward = blanked("-" + text["band"][last], first == last).fill_null("")
    return blanked((text["full"][first] + onward).alias("band"), outside)
