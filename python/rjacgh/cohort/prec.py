"""pREC-A and pREC-S, the common regions of Rueda and Díaz-Uriarte (2009)."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats, Indices
from rjacgh._util.checks import real
from rjacgh.cohort.frequency import loci_of
from rjacgh.data.grid import Grid
from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit

Weights = Mapping[str, float] | Iterable[float] | None


def prec_a(
    grid: Grid, fits: Iterable[Fit], alteration: str, p: float, shares: Floats
) -> pl.DataFrame:
    found = [_stretches(grid, fit, alteration) for fit in fits]
    first, after, weights = (np.concatenate(column) for column in zip(*found, strict=True))
    weights *= np.repeat(shares, [len(own[0]) for own in found])
    first, after, probability = _core.probable_runs(first, after, weights, p, False)
    return _table(grid, first, after, alteration).with_columns(probability=pl.Series(probability))


def prec_s(
    grid: Grid, fits: Mapping[str, Fit], alteration: str, p: float, min_samples: int
) -> pl.DataFrame:
    runs = [
        _core.probable_runs(*_stretches(grid, fit, alteration), p, True) for fit in fits.values()
    ]
    first, after, _ = (np.concatenate(column) for column in zip(*runs, strict=True))
    owner = np.repeat(np.arange(len(runs), dtype=np.uint32), [len(own[0]) for own in runs])
    first, after, counts, members = _core.shared_runs(first, after, owner, min_samples)
    names = pl.Series("samples", list(fits)).gather(members).to_frame()
    region = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
    grouped = names.group_by(pl.Series("region", region).set_sorted(), maintain_order=True)
    return _table(grid, first, after, alteration).with_columns(
        grouped.agg("samples")["samples"], n_samples=pl.Series(counts, dtype=pl.Int64)
    )[["chrom", "start", "end", "alteration", "n_probes", "n_samples", "samples"]]


def shares_of(weights: Weights, names: list[str]) -> Floats:
    """Each sample's weight, scaled to add up to 1."""
    if weights is None:
        weights = [1] * len(names)
    elif hasattr(weights, "items"):
        by_name = dict(weights.items())
        if odd := sorted(by_name.keys() ^ set(names), key=str):
            raise InputError(f"weights and the cohort do not both have {listed(odd)}.")
        weights = [by_name[name] for name in names]
    shares = np.array([real("A weight", weight, 0, 1e300) for weight in weights])
    if len(shares) != len(names) or not shares.any():
        raise InputError(f"weights needs {len(names)} numbers, one per sample and not all 0.")
    return np.asarray(shares / shares.sum())


def _stretches(grid: Grid, fit: Fit, alteration: str) -> tuple[Indices, Indices, Floats]:
    """Weighted runs of loci: a run's probability is the weight of those that contain it."""
    first, after = loci_of(grid, fit)
    holes = np.flatnonzero(first[1:] != after[:-1]) + 1
    breaks = np.union1d(fit.signal.offsets, holes).astype(np.uint32)
    starts, ends, weights = _core.distinct_stretches(
        fit.draws, getattr(fit.interpretation, alteration), breaks
    )
    return first[starts].astype(np.uint32), after[ends - 1].astype(np.uint32), weights


def _table(grid: Grid, first: Indices, after: Indices, alteration: str) -> pl.DataFrame:
    return grid.table(first, after).with_columns(
        alteration=pl.lit(alteration), n_probes=pl.Series(after - first, dtype=pl.Int64)
    )
