"""What to draw of a long curve or a fit. Needs no plotting library."""

import numpy as np
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Ints
from rjacgh.fitting.result import Fit
from rjacgh.posterior import Marginals
from rjacgh.posterior.interpretation import CALLS

#: The names of the codes in the ``call`` of `as_shown`.
SHOWN_CALLS = (*CALLS, "undetermined")


def as_shown(fit: Fit) -> Marginals:
    """The marginals, without a call or probabilities where sex may explain the shift."""
    found, undetermined = fit.marginals, fit.undetermined
    if undetermined is None:
        return found
    return found._replace(
        p_loss=found.p_loss * ~undetermined,
        p_gain=found.p_gain * ~undetermined,
        call=np.where(undetermined, np.uint8(len(CALLS)), found.call),
    )


def outline(x: Ints, curves: list[Floats], bins: int) -> NDArray[np.intp]:
    """The points that draw these curves unchanged at a width of ``bins`` pixels.

    They are the first, last, lowest and highest of each pixel, so no spike is lost.
    """
    if len(x) <= 4 * bins:
        return np.arange(len(x))
    firsts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], bins, endpoint=False)))
    counts = np.diff(firsts, append=len(x))
    kept = [firsts, firsts + counts - 1]
    for curve in curves:
        for extreme in (np.minimum, np.maximum):
            hits = np.flatnonzero(curve == np.repeat(extreme.reduceat(curve, firsts), counts))
            kept.append(hits[np.searchsorted(hits, firsts)])
    return np.unique(np.concatenate(kept))


def value_limits(values: Floats, level: Floats, baseline: float) -> tuple[float, float]:
    """A vertical range that holds the levels and all but the most extreme probes.

    A short deletion far below the rest is cut off, since it would flatten everything else.
    """
    seen = values[~np.isnan(values)]
    low, high = np.quantile(seen, [0.002, 0.998]) if seen.size else (baseline, baseline)
    low = min(max(low, level.min() - 1), level.min(), baseline - 0.5)
    low = max(low, min(baseline - 2.5, np.quantile(level, 0.05) - 0.5))
    high = max(min(high, level.max() + 1), level.max(), baseline + 0.5)
    margin = 0.08 * (high - low)
    return float(low - margin), float(high + margin)
