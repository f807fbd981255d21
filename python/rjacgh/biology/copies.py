"""From log2 ratios to copy numbers, given the tumour's purity and ploidy.

With purity p, c copies where normal cells have n give a ratio of (pc + n(1 − p))/n to the level
of an unaltered genome.
"""

import numpy as np
from numpy.typing import NDArray

from rjacgh.biology.levels import POOL, block_medians
from rjacgh.draws import Floats
from rjacgh.layout import Layout
from rjacgh.settings import Settings

#: The last column of a posterior stands for this many copies or more.
MAX_LISTED = 8
_COPIES = np.arange(201)
#: Background keeps a log2 ratio from meaning anything below this.
_FLOOR = -3.0
#: How far a level strays from its copy number's, however many probes it has: a constant, and a
#: share of the level. Waves, subclones and the error of the purity all add to it.
_STRAY = (0.03, 0.05)
_DEGREES_OF_FREEDOM = 4
#: A stated ploidy is an estimate, and often a rounded one.
_PLOIDY_SD = 0.2
#: In units of the squared error of the ploidy: the weight of the levels' fit, and how much better
#: it must be to overrule a stated purity.
_MISFIT_COST, _OVERRULE_COST = 10, 4


def diploid_level(peaks: list[tuple[float, float]], layout: Layout, settings: Settings) -> float:
    """The log2 ratio of two copies, given that the autosomes have ``ploidy`` on average."""
    return ladder(peaks, layout, settings)[0]


def ladder(
    peaks: list[tuple[float, float]], layout: Layout, settings: Settings
) -> tuple[float, float]:
    """The diploid level and the purity that put the common levels nearest to whole copy numbers.

    An array's background compresses ratios as normal cells do. So a stated purity gives way to a
    lower one, but only if that fits far better and also names another level as diploid.
    """
    assert settings.ploidy is not None
    counted = np.repeat(layout.autosomal | ~layout.autosomal.any(), np.diff(layout.offsets))
    medians = block_medians(layout.values[counted & ~np.isnan(layout.values)], 1000, 9)
    mean_ratio = np.exp2(medians.clip(-30, np.median(medians) + 3)).mean()
    purity = (settings.purity or 1) * np.linspace(1, 0.3 if settings.purity else 0.15, 86)[:, None]
    error = np.linspace(-2.5, 2.5, 101)
    ploidy = (settings.ploidy + _PLOIDY_SD * error).clip(0.25)
    diploid = np.log2(mean_ratio / (purity * ploidy / 2 + 1 - purity))
    # A low purity fits any level, so each halving of it costs as a misfit does.
    cost = error**2 - 2 * np.log2(purity)
    for level, share in peaks:
        copies = (2 + 2 * (np.exp2(level - diploid) - 1) / purity).round().clip(0)
        misfit = (level - diploid - _expected(copies, purity, 2)) / _STRAY[0]
        cost += _MISFIT_COST * share * np.log1p(misfit**2 / 2)
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    if settings.purity and (
        cost[0].min() < cost.min() + _OVERRULE_COST
        or abs(diploid[0, cost[0].argmin()] - diploid[row, column]) < 2 * POOL
    ):
        row, column = np.intp(0), cost[0].argmin()
    best = float(diploid[row, column])
    near = [level for level, _ in peaks if abs(level - best) < POOL]
    return min(near, key=lambda level: abs(level - best), default=best), float(purity[row, 0])


def posterior(
    shifts: Floats, errors: Floats, normal: NDArray[np.integer], purity: float, ploidy: float
) -> Floats:
    """P(0, 1, … copies) for levels with these standard errors, over ``normal`` copies' level."""
    shifts = shifts.clip(_FLOOR)[:, None]
    expected = _expected(_COPIES, purity, normal[:, None])
    variance = errors[:, None] ** 2 + _STRAY[0] ** 2 + (_STRAY[1] * shifts) ** 2
    misfit = (shifts - expected) ** 2 / variance / _DEGREES_OF_FREEDOM
    prior = (1 + np.abs(_COPIES - ploidy * normal[:, None] / 2)) ** -2.0
    weights = prior * (1 + misfit) ** (-(_DEGREES_OF_FREEDOM + 1) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def limits(normal: NDArray[np.integer], purity: float, ploidy: float) -> tuple[Floats, Floats]:
    """The shifts beyond which no copy is left, and from which there are over twice ``ploidy``."""
    least = np.floor(round(ploidy) * normal) + 1

    def between(copies: Floats | int) -> Floats:
        return (_expected(copies - 1, purity, normal) + _expected(copies, purity, normal)) / 2

    return between(1), between(np.maximum(least, 5))


def _expected(
    copies: Floats | NDArray[np.integer] | int,
    purity: Floats | float,
    normal: NDArray[np.integer] | int,
) -> Floats:
    return np.asarray(np.log2(np.maximum(purity * copies / normal + 1 - purity, 2**_FLOOR)))
