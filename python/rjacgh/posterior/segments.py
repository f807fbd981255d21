"""The posterior as one table of segments."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh.draws import Draws, Floats
from rjacgh.layout import VALUE_RANGE, Layout
from rjacgh.posterior.probes import CALLS, NORMAL, Marginals, average

#: The least change of level that splits a gain or a loss.
MIN_STEP = 0.15
_Z95 = 1.959964


def own_values(layout: Layout, draws: Draws) -> tuple[Floats, Floats]:
    """Each probe's value, and the precision that it adds to the mean of a stretch of probes.

    Outliers and missing probes add none, and correlated neighbours add less.
    """
    observed = ~np.isnan(layout.values)
    centre = np.median(layout.values[observed])
    values = np.where(observed, layout.values, centre).clip(*np.add(VALUE_RANGE, centre))
    precisions = observed * (1 - draws.outliers) / average(draws, draws.sds) ** 2
    if layout.weights is not None:
        precisions *= layout.weights
    if "correlation" in draws.scalar_names:
        correlation = draws.trace("correlation").mean()
        precisions *= (1 - correlation) / (1 + correlation)
    return values, precisions


def segment_table(sample: str, layout: Layout, draws: Draws, found: Marginals) -> pl.DataFrame:
    """Segments that cover every probe of the layout once, without overlap."""
    forced = np.ones(len(found.call), np.bool_)
    forced[1:] = found.call[1:] != found.call[:-1]
    forced[layout.offsets[:-1]] = True
    values, precisions = own_values(layout, draws)
    starts = _core.segment_starts(
        forced, found.call != NORMAL, found.level, values, precisions, MIN_STEP
    )
    first = _at_new_positions(starts, layout)
    counts = np.diff(first, append=len(forced))
    chromosome = layout.chromosome_of(first)

    def mean(per_probe: Floats) -> Floats:
        return np.asarray(np.add.reduceat(per_probe, first) / counts)

    # The posterior level stands in where a segment's probes are all missing or outliers.
    trace = 1e-6
    precision = mean(precisions) + trace
    level = (mean(values * precisions) + trace * mean(found.level)) / precision
    margin = np.minimum(_Z95 / np.sqrt(precision * counts), VALUE_RANGE[1])
    start, end = layout.start[first], np.maximum.reduceat(layout.end, first)
    followed = np.flatnonzero(chromosome[1:] == chromosome[:-1])
    end[followed] = np.minimum(end[followed], start[followed + 1] - 1)
    probabilities = np.array([mean(found.p_loss), mean(found.p_normal), mean(found.p_gain)])
    return pl.DataFrame(
        {
            "sample": [sample] * len(first),
            "chrom": pl.Series(layout.chroms).gather(pl.Series(chromosome)),
            "start": start,
            "end": end,
            "n_probes": counts,
            "call": CALLS.gather(pl.Series(_likeliest(probabilities))),
            **dict(zip(("p_loss", "p_normal", "p_gain"), probabilities, strict=True)),
            "mean": level,
            "mean_low": level - margin,
            "mean_high": level + margin,
        }
    )


def _likeliest(probabilities: Floats) -> NDArray[np.intp]:
    """The row with the largest probability in each column; normal wins a tie."""
    normal = probabilities[NORMAL] >= probabilities.max(axis=0)
    return np.where(normal, NORMAL, probabilities.argmax(axis=0))


def _at_new_positions(first: NDArray[np.uint32], layout: Layout) -> NDArray[np.int64]:
    """Move each boundary back to the first probe at its position, so that segments are disjoint."""
    is_new = np.ones(len(layout.start), np.bool_)
    is_new[1:] = layout.start[1:] != layout.start[:-1]
    is_new[layout.offsets[:-1]] = True
    if is_new[first].all():
        return first.astype(np.int64)
    new = np.flatnonzero(is_new)
    return np.unique(new[np.searchsorted(new, first, side="right") - 1])
