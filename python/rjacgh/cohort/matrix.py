"""Samples × regions: the mean of a value over each region's probes, on average and by draw."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints
from rjacgh._util.checks import choice
from rjacgh.data.genome import chromosome_key
from rjacgh.data.grid import chromosomes, key_in
from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit
from rjacgh.readers.intervals import read_intervals
from rjacgh.writers.common import of_one_build

VALUES = ("shift", "call", "p_gain", "p_loss")
#: Fewer draws are taken to keep to this many numbers, which is 400 MB.
_MAX_NUMBERS = 100_000_000
#: Fewer would say little of the spread among draws.
_MIN_DRAWS = 8

log = logging.getLogger(__name__)


def keyed(intervals: Any) -> pl.DataFrame:
    """Intervals as ``name chrom start end key``, where the key matches any spelling."""
    table = read_intervals(intervals)
    keys = {name: chromosome_key(name) for name in table["chrom"].unique()}
    return table.with_columns(key=pl.col("chrom").replace_strict(keys, return_dtype=pl.String))


def region_values(
    fits: Mapping[str, Fit], regions: pl.DataFrame, value: str, draws: int
) -> NDArray[np.float32]:
    """By region, layer and sample: the posterior mean, then evenly spaced draws.

    A region without probes takes the nearest one. NaN means that a sample has no evidence.
    """
    value = choice("value", value, VALUES)
    if not fits or regions.is_empty():
        raise InputError("There are no regions." if fits else "The cohort has no fits.")
    draws = min(draws, max(_MAX_NUMBERS // (regions.height * len(fits)), _MIN_DRAWS))
    groups = regions.with_row_index().partition_by("key", as_dict=True)
    by_key = {
        str(key): tuple(part[name].to_numpy() for name in ("index", "start", "end"))
        for (key,), part in groups.items()
    }
    found = np.empty((regions.height, 1 + draws, len(fits)), np.float32)
    for column, fit in enumerate(of_one_build(fits.values())):
        first, after = _probes_of(fit, by_key, regions.height)
        edges, where = np.unique([first, after], return_inverse=True)
        per_state = _per_row(fit, value)
        chosen = np.linspace(0, fit.draws.n_draws - 1, draws).astype(np.uint32)
        by_draw = _core.sums_before(fit.draws, per_state, chosen, edges.astype(np.uint32))
        mean = np.append(0, fit.draws.average(per_state).cumsum())[edges]
        sums = np.append(mean, by_draw).reshape(-1, len(edges)).T[where.reshape(2, -1)]
        size = np.where(after > first, after - first, np.nan)
        # Rounded, so that equal values stay equal whatever came before them in the sums.
        found[:, :, column] = ((sums[1] - sums[0]) / size[:, None]).round(6) + 0.0
    void = np.isnan(found[:, 0]).all(axis=1)
    if void.all():
        raise InputError(
            f"No sample has a probe in or near any region ({listed(regions['name'], 3)}). "
            "Check the chromosomes and the genome build."
        )
    if void.any():
        names = listed(regions["name"].gather(np.flatnonzero(void)))
        log.warning("No sample has a probe in or near %s; their results are empty.", names)
    return found


def matrix(fits: Mapping[str, Fit], regions: pl.DataFrame, value: str) -> pl.DataFrame:
    means = region_values(fits, regions, value, 0)[:, 0].astype(np.float64).round(6)
    taken = {"sample": 1}
    columns = [pl.Series("sample", list(fits))]
    for name, values in zip(regions["name"], means, strict=True):
        unique = name
        while unique in taken:
            taken[name] += 1
            unique = f"{name}_{taken[name]}"
        taken[unique] = 1
        columns.append(pl.Series(unique, values, nan_to_null=True))
    return pl.DataFrame(columns)


def _per_row(fit: Fit, value: str) -> Floats:
    loss, gain = fit.interpretation.loss, fit.interpretation.gain
    if value == "shift":
        return fit.draws.row_levels - fit.interpretation.baseline
    return {"call": gain - loss, "p_gain": gain, "p_loss": loss}[value]


def _probes_of(fit: Fit, by_key: dict[str, tuple[Ints, ...]], n: int) -> tuple[Ints, Ints]:
    """For each region, its first probe in the fit's signal and the one after its last."""
    rows, own = np.zeros((2, n), np.int64), chromosomes(fit.table, fit.settings.build)
    for key, (index, start, end) in by_key.items():
        if (found := own.get(key_in(own, key))) is None:
            continue
        first = np.searchsorted(np.maximum.accumulate(found.end), start)
        after = np.searchsorted(found.start, end, side="right")
        if (empty := after <= first).any():
            nearest = found.probe_at((start[empty] + end[empty]) // 2)
            first[empty], after[empty] = np.maximum(nearest, 0), nearest + 1
        rows[:, index] = found.rows.start + np.stack([first, after])
    kept_before = np.append(0, fit.signal.rows.cumsum())
    first, after = kept_before[rows[0]], kept_before[rows[1]]
    if fit.undetermined is not None:
        after = np.where(fit.undetermined.take(first, mode="clip"), first, after)
    return first, after
