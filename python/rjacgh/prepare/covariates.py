"""Regress GC content and other covariates out of ratios, without flattening real events."""

from typing import Any

import numpy as np
import polars as pl

from rjacgh._core import noise
from rjacgh._util.arrays import Floats, Ints, Mask, run_numbers
from rjacgh.errors import InputError
from rjacgh.prepare import differences
from rjacgh.prepare.noise import LEAST_VARIANCE

#: Ten for each coefficient of one covariate.
_MIN_PROBES = 30


def adjust(
    values: Floats, table: pl.DataFrame, offsets: Ints, usable: Mask, named: tuple[str, ...]
) -> tuple[Floats, dict[str, Any]]:
    """The values without the effect of the covariates, as the usable ones show it; and notes."""
    names = [name for name in dict.fromkeys(("gc", *named)) if name in table]
    if not names:
        return values, {}
    if "adjusted" in names:
        raise InputError("'adjusted' cannot be a covariate; copy it under another name.")
    columns = [table[name].to_numpy() for name in names]
    if names[0] == "gc" and np.nan_to_num(columns[0]).sum() > 0:
        # Tracks give -1 for unknown GC content, which is otherwise never negative.
        columns[0] = np.where(columns[0] == -1, np.nan, columns[0])
    bias = effect(values, columns, usable, offsets)
    if bias is None:
        return values, notes(names, np.zeros(1))
    return values - bias, notes(names, bias[usable])


def notes(names: list[str], bias: Floats) -> dict[str, Any]:
    return {"covariates": ",".join(names), "covariate_sd": float(bias.std())}


def effect(values: Floats, covariates: list[Floats], usable: Mask, offsets: Ints) -> Floats | None:
    """Each probe's bias, a spline in each covariate with median 0; None if none is evident."""
    design = differences.splines(covariates, [np.ones_like(usable)])
    some = differences.some_runs(usable & design.any(axis=0))
    if len(some) < _MIN_PROBES:
        return None
    chromosome = run_numbers(offsets)
    variance = np.full(len(values), max(noise(values[some]) ** 2, LEAST_VARIANCE))
    prior = np.full(len(design), differences.SPLINE_SD)
    ((coefficients, information, sd),) = differences.regress(
        design, [values], variance, chromosome, prior, some
    )
    # Chi-squared about four sds above its mean, since pairs that share a probe are correlated.
    if coefficients @ information @ coefficients / sd**2 < len(design) + 6 * len(design) ** 0.5:
        return None
    bias = differences.combined(coefficients, design).astype(float)
    return np.asarray(bias - np.median(bias[some]))
