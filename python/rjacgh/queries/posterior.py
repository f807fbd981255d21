"""What the queries share: the labelled paths, and how much genome each probe stands for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rjacgh.draws import Draws, Floats
from rjacgh.layout import Layout
from rjacgh.posterior.probes import average

if TYPE_CHECKING:
    from rjacgh.result import Fit

#: A smaller change of level follows a wave in the noise, and is no breakpoint.
MIN_STEP = 0.1
#: In a model without outliers, a probe this many sds from its level counts as one.
_OUTLIER_SDS = 4.0
#: A probe stands for at most this many bases on either side, unless all gaps are that wide.
_MAX_REACH = 1.5e6


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The paths with the meaning of each state, as the extension takes them."""

    draws: Draws
    levels: Floats
    loss: Floats
    gain: Floats
    offsets: NDArray[np.uint32]
    min_step: float

    @classmethod
    def of(cls, fit: "Fit", min_step: float | None = None) -> "Posterior":
        draws, labels = fit.draws, fit.labels
        if min_step is None:
            min_step = min(MIN_STEP, labels.min_shift)
        return cls(draws, draws.levels, labels.loss, labels.gain, fit.layout.offsets, min_step)


def outlier_probabilities(fit: "Fit") -> Floats:
    """For each probe of the layout, the probability that it is an outlier, under any model."""
    if fit.settings.model == "robust":
        return fit.draws.outliers.astype(np.float64)
    residuals = np.abs(fit.layout.values - fit.marginals.level)
    return np.asarray(residuals > _OUTLIER_SDS * average(fit.draws, fit.draws.sds), np.float64)


def covered_bases(layout: Layout) -> Floats:
    """The bases that each probe stands for: half of the way to each neighbour."""
    gaps = layout.gaps[layout.gaps > 0]
    typical = float(np.median(gaps[:: 1 + len(gaps) // 10_000])) if len(gaps) else 1.0
    halves = np.append(layout.gaps / 2, 0).clip(0.5, max(_MAX_REACH, 2 * typical))
    halves[layout.offsets] = max(typical / 2, 0.5)
    return np.asarray(halves[:-1] + halves[1:])


def running_total(sizes: NDArray[np.generic]) -> Floats:
    """For each probe, and for the end, the sum of the sizes before it."""
    total = np.zeros(len(sizes) + 1)
    np.cumsum(sizes, out=total[1:])
    return total
