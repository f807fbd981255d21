"""What a sample's ratios say of its dilution, and of whether its tumour is the lead's.

A sample is taken as a share *a* of the lead's DNA and 1 − a of normal DNA. Where the lead has the
ratio r to its mean, the sample then has 1 + a(r − 1). That holds at any purity and ploidy.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints
from rjacgh.patient.profile import Profile, nearest_probes

_Terms = NDArray[np.complex128]

#: Both samples are averaged in up to this many blocks, and are not compared on fewer than the next.
_MOST_BLOCKS, _LEAST_BLOCKS = 1024, 24
#: A block with less than this share of the typical weight, in either sample, is left out.
_LIGHTEST = 0.1
#: The noise has a variance of its own in each octave of frequencies, down to so many terms.
_LEAST_TERMS = 12
#: A block this many sds from the line is taken for a private event, and has no pull.
_PRIVATE_SDS = 4.0
#: Slopes of real normals on real tumours scatter this much more than Gaussian waves would give.
_NOT_GAUSSIAN = 1.2
_ROUNDS = 6
#: Background keeps a ratio above this.
_BACKGROUND = 0.03
#: Steps between blocks this far apart show shared breakpoints.
_LAG = 2


class Regression(NamedTuple):
    """The dilution, with its standard error."""

    estimate: float
    error: float
    #: The log2 of the mean ratio, in the sample and in the lead.
    centre: float
    lead_centre: float
    #: The sd of the lead's fitted ratios, and of the sample's.
    lead_spread: float
    spread: float
    #: The mean of the correlation of those, and of that of their steps.
    likeness: float

    def level_of(self, lead_level: Floats | float, dilution: Floats | float) -> Floats:
        """The sample's level where the lead has this one."""
        return self.centre + np.log2(diluted(np.exp2(lead_level - self.lead_centre), dilution))


def diluted(ratios: Floats, dilution: Floats | float) -> Floats:
    """The sample's ratios to its mean, given the lead's."""
    return np.maximum(1 + dilution * (ratios - 1), _BACKGROUND)


def regress(sample: Profile, lead: Profile) -> Regression | None:
    """A robust regression on the lead's levels, under noise with power at every scale.

    What the lead's levels leave unexplained is a covariate. It takes up the waves that both share.
    """
    means = _block_means(sample, lead)
    if means.shape[1] < _LEAST_BLOCKS:
        return None
    centres = np.exp2(means).mean(axis=1)
    seen, fitted, lead_seen, lead_fitted = np.exp2(means) / centres[:, None]
    if (lead_spread := float(lead_fitted.std())) < 1e-4:
        return None
    design = np.fft.rfft([lead_fitted, lead_seen - lead_fitted])[:, 1:]
    bands = np.log2(1 + np.arange(design.shape[1]) / _LEAST_TERMS).astype(np.intp)
    bands = bands.clip(0, bands[-_LEAST_TERMS // 2] - (bands[-_LEAST_TERMS // 2] > 0))
    working, estimate = seen, 0.0
    for _ in range(_ROUNDS):
        estimate, error, shared = _weighted_fit(np.fft.rfft(working)[1:], design, bands, estimate)
        terms = np.append(working.sum(), estimate * design[0] + shared * design[1])
        line = np.fft.irfft(terms, len(seen))
        working = _pseudo_values(seen, line)
    # The lead's levels hold some of its waves, which the covariate then lacks.
    leak = abs(shared[: 3 * _LEAST_TERMS].mean()) * (np.log(2) * lead.waviness / lead_spread) ** 2
    steps = (each[_LAG:] - each[:-_LAG] for each in (fitted, lead_fitted))
    return Regression(
        estimate=estimate / line.mean(),
        error=float(np.hypot(_NOT_GAUSSIAN * error, leak / 2)),
        centre=float(np.log2(centres[0] * line.mean())),
        lead_centre=float(np.log2(centres[3])),
        lead_spread=lead_spread,
        spread=float(fitted.std()),
        likeness=(_correlation(fitted, lead_fitted) + _correlation(*steps)) / 2,
    )


def _block_means(sample: Profile, lead: Profile) -> Floats:
    """Rows of the sample's values and levels, then of the lead's, in blocks of equal precision."""
    there, covered = nearest_probes(sample.signal, lead.signal)
    here, reached = nearest_probes(lead.signal, sample.signal)
    own = sample.precisions * sample.breadth * lead.breadth.take(there, mode="clip") * covered
    other = lead.precisions * lead.breadth * sample.breadth.take(here, mode="clip") * reached
    count = min(_MOST_BLOCKS, *(int(np.count_nonzero(each)) // 2 for each in (own, other)))
    if not count:
        return np.zeros((4, 0))
    blocks = ((own.cumsum() - own / 2) * (count / own.sum())).astype(np.intp).clip(0, count - 1)
    rows, kept = [], np.ones(count, np.bool_)
    for each, weights, block in (
        (sample, own, blocks),
        (lead, other, blocks.take(here, mode="clip")),
    ):
        totals = np.bincount(block, weights, count)
        kept &= totals > _LIGHTEST * np.median(totals)
        values = each.values - each.fit.marginals.level + each.level
        sums = (np.bincount(block, weights * column, count) for column in (values, each.level))
        rows += [column / np.maximum(totals, 1e-300) for column in sums]
    return np.array(rows)[:, kept]


def _weighted_fit(
    seen: _Terms, design: _Terms, bands: Ints, before: float
) -> tuple[float, float, Floats]:
    """From Fourier terms: the slope, its error, and each term's coefficient of the covariate."""

    def dot(a: _Terms, b: _Terms) -> Floats:
        return np.asarray(np.bincount(bands, (a * b.conj()).real), np.float64)

    profile, covariate = design
    size = dot(covariate, covariate) + 1e-12
    on_seen, on_profile = dot(seen, covariate) / size, dot(profile, covariate) / size
    y, x = seen - on_seen[bands] * covariate, profile - on_profile[bands] * covariate
    yy, xy, xx, terms = dot(y, y), dot(x, y), dot(x, x), 2 * np.bincount(bands) - 2
    for _ in range(3):
        weights = terms / np.maximum(yy - 2 * before * xy + before**2 * xx, 1e-9)
        before = float(weights @ xy / (weights @ xx))
    return before, float((weights @ xx) ** -0.5), (on_seen - before * on_profile)[bands]


def _pseudo_values(seen: Floats, line: Floats) -> Floats:
    """Values whose least squares are a step of Tukey's biweight, with its standard error."""
    residuals = seen - line
    scale = _PRIVATE_SDS * 1.4826 * np.median(abs(residuals)) + 1e-9
    squares = np.minimum((residuals / scale) ** 2, 1)
    slope = max(((1 - squares) * (1 - 5 * squares)).mean(), 0.5)
    return np.asarray(line + residuals * (1 - squares) ** 2 / slope)


def _correlation(a: Floats, b: Floats) -> float:
    return float(np.mean((a - a.mean()) * (b - b.mean())) / (a.std() * b.std() + 1e-12))
