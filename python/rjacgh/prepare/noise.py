"""How the noise differs from bin to bin."""

import numpy as np

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Mask, Singles

#: The log-likelihood that a change of level must gain, which white noise next to never does.
STEP_PRICE = 10.0
#: Keeps the weights of values without noise finite.
LEAST_VARIANCE = 1e-6
#: A square counts as at most this many variances.
_MOST = 12
_MAX_BINS = 10_000
_ITERATIONS = 20
#: Updates converge to any power under 2, and faster to a higher one.
_STRIDE = 1.7


def steps(values: Singles, precision: Singles, offsets: Ints) -> tuple[Ints, Singles]:
    """The lengths and levels of a step function through the values, which may hold NaN."""
    missing = np.isnan(values)
    if missing.any():
        values, precision = (np.where(missing, np.float32(0), x) for x in (values, precision))
    return _core.steps(values, precision, offsets.tolist(), STEP_PRICE)


def scaled(variance: Floats, values: Floats, kinds: list[Mask]) -> Floats:
    """Relative variances, scaled in each kind of bin to the differences between neighbours."""
    result = np.ones(len(values))
    for kind in kinds:
        own = kind & ~np.isnan(values)
        relative = variance[own]
        sd = _core.spread(np.diff(values[own]) / np.sqrt(relative[1:] + relative[:-1]))
        result[kind] = variance[kind] * sd**2
    return result.clip(LEAST_VARIANCE)


def explained(squares: Floats, terms: list[Floats], kinds: list[Mask]) -> Floats:
    """The sum of a constant and of ``terms``, with shares of 0 or more, that best fits squares.

    Each kind of bin has its own shares. The updates are those of maximum likelihood.
    """
    result = np.ones(len(squares))
    for kind in kinds:
        bins = np.flatnonzero(kind & ~np.isnan(squares))
        if not len(bins := bins[:: 1 + len(bins) // _MAX_BINS]):
            continue
        every = np.array([np.ones(np.count_nonzero(kind)), *(term[kind] for term in terms)])
        design = np.array([np.ones(len(bins)), *(term[bins] for term in terms)])
        seen = squares[bins].clip(LEAST_VARIANCE)
        shares = np.median(seen) / (design.mean(axis=1) + LEAST_VARIANCE)
        for _ in range(_ITERATIONS):
            inverse = 1 / np.einsum("j,jt->t", shares, design)
            excess = np.einsum("jt,t->j", design, np.minimum(seen * inverse, _MOST) * inverse)
            shares *= (excess / (np.einsum("jt,t->j", design, inverse) + LEAST_VARIANCE)) ** _STRIDE
        result[kind] = np.einsum("j,jt->t", shares, every)
    return result.clip(LEAST_VARIANCE)
