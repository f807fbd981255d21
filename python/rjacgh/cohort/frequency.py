"""Where each fit lies on the cohort's grid, and how often each locus is altered."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints
from rjacgh.data.grid import Grid
from rjacgh.fitting.result import Fit

ALTERATIONS = ("gain", "loss")


def loci_of(grid: Grid, fit: Fit) -> tuple[Ints, Ints]:
    """For each probe of the fit's signal, its first locus and the one after its last.

    A probe whose call is undetermined has none.
    """
    first, after = (side[fit.signal.rows] for side in grid.bounds(fit.table, fit.settings.build))
    return first, after if fit.undetermined is None else np.where(fit.undetermined, first, after)


def cover(grid: Grid, fit: Fit) -> tuple[Ints, Ints]:
    """The rising loci on which a fit has evidence, and its probe for each."""
    first, after = loci_of(grid, fit)
    order = np.argsort(first, kind="stable")  # Spellings can differ in their order.
    counts = (after - first)[order]
    loci = np.arange(counts.sum()) + np.repeat(after[order] - counts.cumsum(), counts)
    return loci, np.repeat(order, counts)


def frequency(grid: Grid, fits: Iterable[Fit]) -> pl.DataFrame:
    """The mean probability of loss and of gain at each locus."""
    count, loss, gain = np.zeros(len(grid), np.int64), np.zeros(len(grid)), np.zeros(len(grid))
    for fit in fits:
        loci, probes = cover(grid, fit)
        count[loci] += 1
        loss[loci] += fit.marginals.p_loss[probes]
        gain[loci] += fit.marginals.p_gain[probes]
    seen = np.flatnonzero(count)
    return grid.table(seen, seen + 1).with_columns(
        n_samples=pl.Series(count[seen]),
        loss=pl.Series(loss[seen] / count[seen]),
        gain=pl.Series(gain[seen] / count[seen]),
    )
