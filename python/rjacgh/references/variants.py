"""Common germline variants, told by their whole numbers of copies.

Carriers may be most of a batch, and the components would then take the variant for an effect of
the batch. So each variant is genotyped first, from levels that no component has touched.
"""

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Singles

#: A variant spans bins whose neighbours correlate at least this well across the samples,
_CORRELATION = 0.5
#: and at most about this many. What is longer has enough bins to be found as any event is.
_MOST_BINS = 64
#: Under this level there is no copy, and the values say nothing of the bin.
_NO_COPIES = -2.0
#: The levels of a deletion and of a duplication; the most carriers that a population has; the
#: quantiles that may be normal; and a handicap, since a deletion also fits as its opposite.
_KINDS = (
    (np.array([0, -1.0]), 0.7, (0.5, 0.85), 1.0),
    (np.log2([1, 1.5, 2]), 0.4, (0.5, 0.15), 1.5),
)
#: Genotypes must leave at most this share of the squares that the components leave without them,
_MOST_LEFT = 0.4
#: fit to within this share of a copy's level,
_MOST_SD = 0.2
#: and gain this many variances for each carrier.
_LEAST_GAIN = 16


def remove(
    values: Singles, expected: Singles, predictor: Singles, variance: Floats, chromosome: Ints
) -> Ints:
    """Take the carriers' levels out of ``values``, and mend ``expected``. Returns the bins."""
    bins, firsts = _candidates(values, expected, chromosome)
    if not len(bins):
        return bins
    own, precision = values[:, bins], 1 / variance[bins]
    seen = np.where(np.isnan(own), expected[:, bins], own)
    total = np.add.reduceat(precision, firsts)
    centred = (seen - np.median(seen, axis=0)).clip(-4, 4)
    shifts = _genotypes(np.add.reduceat(centred * precision, firsts, 1) / total, predictor, total)
    shifts = np.repeat(shifts, np.diff(firsts, append=len(bins)), axis=1)
    found = (shifts != 0).any(axis=0)
    bins, own = bins.compress(found), (own - shifts).astype(np.float32)[:, found]
    known = ~np.isnan(own)
    filled = np.where(known, own, np.nansum(own, axis=0) / known.sum(axis=0).clip(1))
    values[:, bins], expected[:, bins] = own, predictor @ filled
    return bins


def _candidates(values: Singles, expected: Singles, chromosome: Ints) -> tuple[Ints, Ints]:
    """The bins of the runs that vary together, and where among them each run starts."""
    squares, products = np.zeros(len(chromosome)), np.zeros(len(chromosome) - 1)
    for row, prediction in zip(values, expected, strict=True):
        residuals = np.nan_to_num((row - prediction).clip(-1.5, 1.5), copy=False)
        squares += residuals**2
        products += residuals[1:] * residuals[:-1]
    linked = products > _CORRELATION * (squares[1:] + squares[:-1]) / 2
    linked &= chromosome[1:] == chromosome[:-1]
    # Noise breaks a long event into short runs, but there the bins around vary together too.
    around = np.convolve(products, np.ones(2 * _MOST_BINS + 1))[_MOST_BINS:-_MOST_BINS]
    run = np.cumsum(np.diff(linked, prepend=False))
    linked &= (np.bincount(run, around) < 0.9 * _MOST_BINS * np.bincount(run, products))[run]
    follows = np.append(False, linked)
    bins = np.flatnonzero(follows | np.append(linked, False))
    return bins, np.flatnonzero(~follows[bins])


def _genotypes(means: Floats, predictor: Singles, precision: Floats) -> Floats:
    """For each sample and run, the level of its copies; NaN for none, and 0 if it is no variant."""
    without = ((means - predictor @ means) ** 2).sum(axis=0)
    best, least = np.zeros_like(means), np.full(len(precision), np.inf)
    for levels, most_carriers, quantiles, handicap in _KINDS:
        for quantile in quantiles:
            normal = np.quantile(means, quantile, axis=0)
            for _ in range(5):
                nearest = np.abs((means - normal)[..., None] - levels).argmin(axis=2)
                gone = means - normal < _NO_COPIES
                cleaned = np.where(gone, normal, means - levels[nearest])
                normal = np.asarray(predictor @ cleaned)
            left, carriers = ((cleaned - normal) ** 2).sum(axis=0), (nearest > 0) & ~gone
            fits = (
                (left < np.minimum(_MOST_LEFT * without, (_MOST_SD * levels[1]) ** 2 * len(means)))
                & ((without - left) * precision > _LEAST_GAIN * (1 + carriers.sum(axis=0)))
                & ((carriers | gone).sum(axis=0) > 1)
                & (carriers.mean(axis=0) <= most_carriers)
                & (handicap * left < least)
            )
            best[:, fits] = np.where(gone, np.nan, levels[nearest])[:, fits]
            least[fits] = handicap * left[fits]
    return best
