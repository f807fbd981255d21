"""The paths of a fit in the two forms that R keeps: shares of states, and lines of runs."""

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Mask
from rjacgh.posterior import Posterior
from rjacgh.writers.r_object.slots import Slots


def runs_of(fit: Posterior, parts: list[dict[int, Slots]], kept: Mask) -> pl.DataFrame:
    """``chrom draw k slot first last origin``: runs over the kept probes of the signal.

    A run covers ``first:last``, and its chromosome begins at ``origin``. All count from 0.
    """
    draws = fit.draws
    size, slot = np.zeros((2, len(draws.levels)), np.int32)
    for part in parts:
        for k, slots in part.items():
            size[slots.rows], slot[slots.rows] = k, slots.slot
    counts = np.diff(draws.run_offsets).astype(np.intp)
    first = draws.run_starts
    chrom, place = fit.signal.chromosome_of(first), np.concatenate([[0], kept.cumsum()])
    columns = {
        "chrom": chrom,
        "draw": np.repeat(np.arange(draws.n_draws), counts),
        "k": size[draws.run_states],
        "slot": slot[draws.run_states],
        "first": place[first],
        "last": place[draws.run_ends],
        "origin": place[fit.signal.offsets][chrom],
    }
    return pl.DataFrame(columns).filter(pl.col("first") < pl.col("last"))


def occupancy(runs: pl.DataFrame, k: int) -> Floats:
    """By probe of these runs and slot: the share of the draws with ``k`` slots that are there."""
    runs = runs.filter(pl.col("k") == k)
    first, last, slot = (runs[name].to_numpy() for name in ("first", "last", "slot"))
    low, cells = first.min(), (last.max() - first.min() + 1) * k
    steps = np.bincount((first - low) * k + slot, minlength=cells)
    steps -= np.bincount((last - low) * k + slot, minlength=cells)
    return np.asarray(steps.reshape(-1, k)[:-1].cumsum(axis=0) / runs["draw"].n_unique())


def path_lines(runs: pl.DataFrame, n_draws: int) -> list[list[str]]:
    """For each chromosome, a line per distinct path: k, four counts, then ``state last`` pairs.

    R weighs a path by the first count times the third, over the second times the fourth. The two
    that cancel are written as 1, so that the products do not overflow (defect D11).
    """
    run = pl.struct("chrom", "draw", "slot")
    pair = pl.format("{} {}", pl.col("slot") + 1, pl.col("last") - pl.col("origin"))
    line = pl.format("{} {} 1 1 {} {}\n", "k", "len", pl.lit(n_draws), "path")
    by_chromosome = (
        runs.filter(run.ne_missing(run.shift(-1)))
        .group_by("chrom", "draw", "k")
        .agg(path=pair.str.join(" "))
        .group_by("chrom", "k", "path")
        .len()
        .sort("chrom", "k", "path")
        .group_by("chrom", maintain_order=True)
        .agg(line=line)
    )
    return by_chromosome["line"].to_list()
