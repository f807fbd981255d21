"""Regress out GC content and other covariates, without flattening real events.

The curve is fitted to differences between nearby probes. Copy number cancels in those, so an
event that happens to be rich in GC does not pass for an effect of GC.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._core import spread
from rjacgh._util.arrays import Floats, Ints, Mask
from rjacgh.errors import InputError
from rjacgh.settings import Settings

#: A covariate that changes slowly needs pairs further apart, of which more span a breakpoint.
_LAGS = (1, 2, 4, 8, 16, 32)
#: Stop widening the pairs once the curve's error is this share of the noise.
_PRECISE = 0.1
#: The effect of GC rises and then falls, and not symmetrically.
_DEGREE = 3
#: Of each coefficient, in log2: wide for a real effect, but tames a covariate that barely varies.
_PRIOR_SD = 0.3
#: More pairs would only cost time.
_MAX_PAIRS = 50_000
#: Ten for each coefficient of one covariate.
_MIN_PROBES = 30
#: Tukey's constant, for 95% efficiency under Gaussian noise.
_BISQUARE = 4.685


def adjust(
    values: Floats, table: pl.DataFrame, offsets: Ints, usable: Mask, settings: Settings
) -> tuple[Floats, dict[str, Any]]:
    """The values without the effect of the covariates, as the usable ones show it; and notes."""
    names = [name for name in dict.fromkeys(("gc", *settings.covariates)) if name in table]
    if not names:
        return values, {}
    if "adjusted" in names:
        raise InputError("'adjusted' cannot be a covariate; copy it under another name.")
    columns = [table[name].to_numpy() for name in names]
    if names[0] == "gc" and np.nan_to_num(columns[0]).sum() > 0:
        # Tracks give -1 for unknown GC content, which is otherwise never negative.
        columns[0] = np.where(columns[0] == -1, np.nan, columns[0])
    bias = effect(values, columns, usable, offsets)
    sd = 0.0 if bias is None else float(bias[usable].std())
    notes = {"covariates": ",".join(names), "covariate_sd": sd}
    return values if bias is None else values - bias, notes


def effect(values: Floats, covariates: list[Floats], usable: Mask, offsets: Ints) -> Floats | None:
    """Each probe's bias, a cubic in each covariate with median 0; None if none is evident."""
    scores = [score for score in map(_standardised, covariates) if score is not None]
    probes = np.flatnonzero(usable & ~np.isnan(sum(scores)))
    if not scores or len(probes) < _MIN_PROBES:
        return None
    chromosome = np.searchsorted(offsets, probes, side="right")
    stride = 1 + len(probes) // _MAX_PAIRS
    scatter = np.cov(_basis(scores, probes[::stride]), rowvar=False)
    fitted = None
    for lag in _LAGS:
        pairs = np.flatnonzero(chromosome[lag:] == chromosome[:-lag])[::stride]
        if len(pairs) < _MIN_PROBES:
            break
        left, right = probes[pairs], probes[pairs + lag]
        design = _basis(scores, right) - _basis(scores, left)
        fitted = coefficients, covariance, sd = _regress(design, values[right] - values[left])
        if np.sum(scatter * covariance) < (_PRECISE * sd) ** 2 / 2:
            break
    # Chi-squared about four sds above its mean, since pairs that share a probe are correlated.
    if fitted is None or coefficients @ np.linalg.solve(covariance, coefficients) < (
        len(coefficients) + 6 * len(coefficients) ** 0.5
    ):
        return None
    bias = np.zeros(len(values))
    for score, terms in zip(scores, coefficients.reshape(-1, _DEGREE), strict=True):
        bias += np.polyval([*terms[::-1], 0], np.nan_to_num(score))
    return np.asarray(bias - np.median(bias[probes[::stride]]))


def _standardised(covariate: Floats) -> Floats | None:
    """Scores with sd 1, whose extremes are drawn in; None if the covariate does not vary."""
    known = covariate[~np.isnan(covariate)]
    if not len(known):
        return None
    known = known[:: 1 + len(known) // _MAX_PAIRS]
    low, middle, high = np.quantile(known, [0.001, 0.5, 0.999])
    if low == high:
        return None
    return np.asarray((covariate.clip(low, high) - middle) / known.clip(low, high).std())


def _basis(scores: list[Floats], probes: NDArray[np.intp]) -> Floats:
    powers = [np.vander(score[probes], _DEGREE + 1, increasing=True)[:, 1:] for score in scores]
    return np.hstack(powers)


def _regress(design: Floats, differences: Floats) -> tuple[Floats, Floats, float]:
    """Ridge regression with Tukey's weights: coefficients, their covariance and the residual sd.

    The weights drop pairs that hold an outlier, an empty bin or a clear breakpoint.
    """
    residuals = differences
    for _ in range(8):
        sd = max(spread(residuals), 1e-3)
        weighted = design.T * (1 - (residuals / (_BISQUARE * sd)) ** 2).clip(0) ** 2 / sd**2
        # einsum stays on this thread, where a matrix product would start BLAS's pool.
        information = np.einsum("it,tj->ij", weighted, design)
        covariance = np.linalg.inv(information + np.eye(len(information)) / _PRIOR_SD**2)
        coefficients = covariance @ np.einsum("it,t->i", weighted, differences)
        residuals = differences - np.einsum("tj,j->t", design, coefficients)
    return coefficients, covariance, sd
