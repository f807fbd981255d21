"""Regression on differences between nearby bins.

Copy number cancels in those, so an event that resembles a covariate or a component does not pass
for one, and keeps its height.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Mask, Singles
from rjacgh.prepare.noise import steps

#: A covariate that changes slowly needs pairs further apart, of which more span a breakpoint.
_LAGS = (1, 8, 64)
#: More bins would only cost time.
MAX_BINS = 40_000
_RUN = 400
#: The quantiles at which a spline bends. The effect of GC is steepest in its tails.
_KNOTS = (0.002, 0.03, 0.15, 0.4, 0.6, 0.85, 0.97, 0.998)
_FEW_KNOTS = (0.005, 0.15, 0.5, 0.85, 0.995)
#: With fewer bins, the outer pieces would each rest on a handful of them.
_MANY_BINS = 5000
#: Of the rise of one piece, in log2: wide for a real effect, but tames one that few bins show.
SPLINE_SD = 0.5
#: A difference of this many sds counts half, so that outliers and breakpoints barely count.
_HALF_WEIGHT = 3
#: A breakpoint must show as if the noise were this many times larger. Waves then make none.
_CLEAR = 2
_ITERATIONS = 4
_LEAST_SD = 1e-3


class Regression(NamedTuple):
    coefficients: Floats
    #: Their precision, if ``sd`` is 1.
    information: Floats
    #: Of the residuals, in units of the given variance.
    sd: float


def splines(covariates: Iterable[Floats], kinds: list[Mask]) -> Singles:
    """Rows that span a broken line in each covariate, and a level, for each kind of bin.

    Each row has mean 0 in its kind, which is also its value where the covariate is unknown.
    """
    rows = [kind.astype(np.float32) for kind in kinds[1:]]
    for covariate in covariates:
        for kind in kinds:
            known = (kind & ~np.isnan(covariate)).astype(np.float32)
            some = covariate[known > 0]
            if not len(some := some[:: 1 + len(some) // MAX_BINS]):
                continue
            shares = _KNOTS if len(some) >= _MANY_BINS else _FEW_KNOTS
            knots = np.unique(np.sort(some)[(np.array(shares) * len(some)).astype(int)])
            filled = np.nan_to_num(covariate - knots[0]).astype(np.float32)
            for low, high in pairwise((knots - knots[0]).tolist()):
                centre = float((some - knots[0]).clip(low, high).mean())
                rows.append((filled.clip(low, high) - centre) * known / (high - low))
    return np.array(rows, np.float32).reshape(len(rows), len(kinds[0]))


def some_runs(usable: Mask) -> Ints:
    """At most about `MAX_BINS` of the usable bins, in runs that are spread evenly."""
    bins = np.flatnonzero(usable)
    every = 1 + len(bins) // MAX_BINS
    return bins.compress(np.arange(len(bins)) // _RUN % every == 0)


def pair_weights(variance: Floats, chromosome: Ints, lag: int) -> Singles:
    """The precision of each difference between bins ``lag`` apart; 0 between chromosomes."""
    together = chromosome[lag:] == chromosome[:-lag]
    return np.asarray(together / (variance[lag:] + variance[:-lag]), np.float32)


def regress(
    design: Singles,
    values: Iterable[Floats | Singles],
    variance: Floats,
    chromosome: Ints,
    prior_sd: Floats,
    bins: Ints,
) -> Iterator[Regression]:
    """Robust ridge regression of each of ``values``, which may hold NaN, on the rows of ``design``.

    It looks at these ``bins`` alone. A first fit shows the breakpoints, and the second leaves out
    the pairs that span one.
    """
    design, variance, chromosome = design.take(bins, axis=1), variance[bins], chromosome[bins]
    weights = {lag: pair_weights(len(_LAGS) * variance, chromosome, lag) for lag in _LAGS}
    pulls, ridge = np.zeros_like(design), prior_sd**-2.0
    for lag, weight in weights.items():
        _add_pulls(pulls, (design[:, lag:] - design[:, :-lag]) * weight, lag)
    everywhere = _products(pulls, design) + np.diag(ridge)
    offsets = np.flatnonzero(np.diff(chromosome, prepend=-1, append=-1))
    for row in values:
        own = row[bins].astype(np.float32)
        first = _climb(
            design, own, weights, ridge, Regression(np.zeros_like(ridge), everywhere, 1.0)
        )
        precision = (1 / (variance * (_CLEAR * first.sd) ** 2)).astype(np.float32)
        lengths, _ = steps(own - combined(first.coefficients, design), precision, offsets)
        step, information = np.repeat(np.arange(len(lengths)), lengths), everywhere
        within = dict(weights)
        for lag, weight in weights.items():
            within[lag] = weight * (step[lag:] == step[:-lag])
            pairs = np.flatnonzero(within[lag] < weight)
            across = design[:, pairs + lag] - design[:, pairs]
            information = information - _products(across * weight[pairs], across)
        yield _climb(design, own, within, ridge, first._replace(information=information))


def _climb(
    design: Singles, values: Singles, weights: dict[int, Singles], ridge: Floats, start: Regression
) -> Regression:
    """Each step uses the information of least squares, which bounds that of the robust loss."""
    (coefficients, information, sd), covariance = start, np.linalg.inv(start.information)
    for _ in range(_ITERATIONS):
        residuals, pull = values - combined(coefficients, design), np.zeros_like(values)
        for lag, weight in weights.items():
            difference = residuals[lag:] - residuals[:-lag]
            squares = difference**2 * weight * len(_LAGS)
            if lag == 1:
                some = squares[:: 1 + len(squares) // 4000]
                sd = max(_core.spread(np.sqrt(some[some > 0], dtype=float)), _LEAST_SD)
            difference *= weight / (1 + squares / (_HALF_WEIGHT * sd) ** 2)
            difference[np.isnan(difference)] = 0
            _add_pulls(pull, difference, lag)
        slope = _products(pull[None], design)[0] - coefficients * ridge
        coefficients = coefficients + np.einsum("jk,k->j", covariance, slope)
    return Regression(coefficients, information, sd)


def combined(coefficients: Floats, design: Singles) -> Singles:
    """The sum of the rows, each times its coefficient, without BLAS and its threads."""
    return np.asarray(np.einsum("j,jt->t", coefficients.astype(np.float32), design))


def _add_pulls(pulls: Singles, weighted: Singles, lag: int) -> None:
    pulls[..., lag:] += weighted
    pulls[..., :-lag] -= weighted


def _products(left: Singles, right: Singles) -> Floats:
    if not left.size:
        return np.zeros((len(left), len(right)))
    flat = _core.products(np.ascontiguousarray(left), np.ascontiguousarray(right))
    return flat.reshape(len(left), len(right))
