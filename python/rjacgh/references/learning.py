"""From the samples' log2 depths to what they share: a mean, components and a variance per bin.

Each round predicts every sample from the others, finds its events in what is left, and learns the
rest anew. The first round takes out long events alone, so that the components get their chance to
explain the short ones.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Ints, Mask, Singles
from rjacgh.prepare import differences, noise
from rjacgh.prepare.bins import Bins
from rjacgh.references import components, events, variants

_ROUNDS = 3
#: A bin's variance leans on that of bins like it as if on at most this many more samples.
_MOST_PRIOR = 20
#: Bins are sorted this many at a time, which bounds the memory that it takes.
_CHUNK = 8192


class Learned(NamedTuple):
    mean: Singles
    components: Singles
    #: Of a typical sample that was left out.
    variance: Floats
    #: What is to be added to that where stretches of bins vary as one.
    erratic: Singles
    #: For each sample: its sd when left out, relative to the median sample's,
    noise: Floats
    #: and the share of its bins that is in long events.
    altered: Floats
    #: As in `components.Shared`.
    shrinkage: Floats


def learn(values: Singles, bins: Bins, autosomal: Mask) -> Learned:
    """From a row for each sample, centred in each kind of bin, which it overwrites."""
    mean = np.nan_to_num(medians(values))
    if len(values) == 1:
        return Learned(
            mean, values[:0], np.ones(len(mean)), 0 * mean, np.ones(1), np.zeros(1), np.ones(1)
        )
    some, terms = differences.some_runs(autosomal), bins.noise_terms(2 ** mean.astype(float))
    expected = np.broadcast_to(mean, values.shape)
    jumpiness = _variance(values, expected, terms, bins, of_jumps=True)
    unexplained = _remove_covariates(values, mean, jumpiness, bins, some)
    expected = expected.copy()
    variance, shared, explained = jumpiness, None, mean - unexplained
    for number in range(_ROUNDS):
        steps = events.segment(values, expected, variance, bins.offsets)
        shift = events.normal_level(steps, mean - explained, bins.offsets)
        if shared and number == 1:
            jumpiness = _variance(values, expected, terms, bins, of_jumps=True)
            found = variants.remove(values, expected, shared.predictor, jumpiness, bins.chromosome)
            shift[found], variance[found] = 0, jumpiness[found]
        expected += shift
        steps = events.segment(values, expected, variance, bins.offsets)
        altered, erratic = events.clean(values, expected, steps, variance, short=number > 0)
        cleaned = expected
        shared = components.find(cleaned, variance, bins.chromosome, some)
        if number == 0:
            events.restore(values, cleaned, shared.predictor, some)
        expected, mean = shared.predictor @ cleaned, shared.basis[0] @ cleaned
        variance = _variance(cleaned, expected, terms, bins, gaps=values, scales=shared.noise)
    assert shared
    patterns = shared.basis[1:] @ cleaned
    altered *= events.unexplained(values, cleaned, patterns, some)
    return Learned(
        mean, patterns, variance, erratic, np.sqrt(shared.noise), altered, shared.shrinkage
    )


def medians(values: Singles) -> Singles:
    """Of each column, without its missing values; NaN if it has no other."""
    found = np.empty(values.shape[1], np.float32)
    for first in range(0, len(found), _CHUNK):
        ordered = np.sort(values[:, first : first + _CHUNK].T.copy())
        count, rows = (~np.isnan(ordered)).sum(axis=1), np.arange(len(ordered))
        found[first + rows] = (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2
    return found


def _remove_covariates(
    values: Singles, mean: Singles, variance: Floats, bins: Bins, some: Ints
) -> Singles:
    """Take out each sample's own effects. Returns what the covariates leave of the mean."""

    def effects(design: Singles, rows: Iterable[Singles], variance: Floats) -> Singles:
        prior = np.full(len(design), differences.SPLINE_SD)
        fits = differences.regress(design, rows, variance, bins.chromosome, prior, some)
        return np.array([fit.coefficients for fit in fits], np.float32)

    design = bins.splines(mean.astype(float))
    own = effects(design, (row - mean for row in values), variance)
    for row, coefficients in zip(values, own - np.median(own, axis=0), strict=True):
        row -= coefficients @ design
    design, rough = bins.splines(), noise.scaled(np.ones(len(mean)), mean.astype(float), bins.kinds)
    return np.asarray(mean - effects(design, [mean], rough)[0] @ design)


def _variance(
    values: Singles,
    expected: Singles,
    terms: list[Floats],
    bins: Bins,
    *,
    of_jumps: bool = False,
    gaps: Singles | None = None,
    scales: Floats | None = None,
) -> Floats:
    """Each bin's variance, drawn towards that of bins like it.

    Events do not raise that ``of_jumps``, which is taken from the nearer of a bin's neighbours.
    """
    sums, counts = np.zeros((2, values.shape[1]), np.float32)
    for i, (row, prediction) in enumerate(zip(values, expected, strict=True)):
        residuals = row - prediction
        if of_jumps:
            residuals = np.diff(residuals, prepend=np.float32("nan")).clip(-2, 2) / 2**0.5
        known = ~np.isnan(residuals if gaps is None else gaps[i])
        np.add(sums, residuals**2 / (1 if scales is None else float(scales[i])), sums, where=known)
        counts += known
    with np.errstate(invalid="ignore"):
        squares = (sums / counts).astype(float)
    if of_jumps:
        squares = np.fmin(squares, np.append(squares[1:], np.nan))
    trend, own = noise.explained(squares, terms, bins.kinds), (counts - 1).clip(0)
    # The trend counts as more samples the less the bins differ from it, beyond chance.
    some = np.flatnonzero((own > 0) & (squares > 0))
    logs, chance = np.log(squares[some] / trend[some]), 2 / own[some]
    excess = float(logs.var() - chance.mean()) if len(some) else 0
    prior = 2 / max(excess, 2 / _MOST_PRIOR)
    return np.asarray((own * np.nan_to_num(squares) + prior * trend) / (own + prior))
