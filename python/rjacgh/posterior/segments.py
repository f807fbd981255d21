"""The posterior as one table of segments."""

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Z95, Floats, Indices, Ints
from rjacgh._util.frames import blanked
from rjacgh.models import Draws
from rjacgh.models.base import VALUE_RANGE
from rjacgh.posterior import NORMAL, Posterior, call_names, likeliest
from rjacgh.posterior.copies import copy_numbers, events
from rjacgh.prepare import Signal

#: The least change of level that splits a gain or a loss.
MIN_STEP = 0.15


def own_values(signal: Signal, draws: Draws) -> tuple[Floats, Floats]:
    """Each probe's value, and the precision that it adds to the mean of a stretch of probes.

    Outliers and missing probes add none, and correlated neighbours add less.
    """
    observed = ~np.isnan(signal.values)
    centre = np.median(signal.values[observed])
    values = np.where(observed, signal.values, centre).clip(*np.add(VALUE_RANGE, centre))
    precisions = observed * (1 - draws.outliers) / draws.average(draws.sds) ** 2
    if signal.weights is not None:
        precisions *= signal.weights
    precisions /= draws.variance_inflation
    return values, precisions


def segment_table(fit: Posterior) -> pl.DataFrame:
    """Segments that cover every probe of the signal once, without overlap."""
    signal, draws, found = fit.signal, fit.draws, fit.marginals
    forced = np.ones(len(found.call), np.bool_)
    forced[1:] = found.call[1:] != found.call[:-1]
    forced[signal.offsets[:-1]] = True
    values, precisions = own_values(signal, draws)
    starts = _core.segment_starts(
        forced, found.call != NORMAL, found.level, values, precisions, MIN_STEP
    )
    first = _at_new_positions(starts, signal)
    counts = np.diff(first, append=len(forced))
    chromosome, middle = signal.chromosome_of(first), first + counts // 2

    def mean(per_probe: Floats) -> Floats:
        return np.asarray(np.add.reduceat(per_probe, first) / counts)

    # The posterior level stands in where a segment's probes are all missing or outliers.
    trace = 1e-6
    precision = mean(precisions) + trace
    level = (mean(values * precisions) + trace * mean(found.level)) / precision
    margin = np.minimum(Z95 / np.sqrt(precision * counts), VALUE_RANGE[1])
    start, end = signal.start[first], np.maximum.reduceat(signal.end, first)
    followed = np.flatnonzero(chromosome[1:] == chromosome[:-1])
    end[followed] = np.minimum(end[followed], start[followed + 1] - 1)
    probabilities = np.array([mean(found.p_loss), mean(found.p_normal), mean(found.p_gain)])
    undetermined = np.zeros(len(first), np.bool_)
    if fit.undetermined is not None:
        undetermined = 2 * np.add.reduceat(fit.undetermined, first, dtype=np.int64) >= counts
    call = np.where(undetermined, NORMAL, likeliest(*probabilities[::2]))
    return pl.DataFrame(
        {
            "sample": [fit.sample] * len(first),
            "chrom": pl.Series(signal.chroms).gather(pl.Series(chromosome)),
            "start": start,
            "end": end,
            "n_probes": counts,
            "call": blanked(call_names(call), undetermined),
            **dict(zip(("p_loss", "p_normal", "p_gain"), probabilities, strict=True)),
            "mean": level,
            "mean_low": level - margin,
            "mean_high": level + margin,
            "event": events(fit, middle, level, margin, call),
            **{each.name: each for each in copy_numbers(fit, middle, level, margin / Z95)},
            "undetermined": undetermined,
        }
    )


def _at_new_positions(first: Indices, signal: Signal) -> Ints:
    """Move each boundary back to the first probe at its position, so that segments are disjoint."""
    is_new = np.ones(len(signal.start), np.bool_)
    is_new[1:] = signal.start[1:] != signal.start[:-1]
    is_new[signal.offsets[:-1]] = True
    if is_new[first].all():
        return first.astype(np.int64)
    new = np.flatnonzero(is_new)
    return np.unique(new[np.searchsorted(new, first, side="right") - 1])
