"""What ``"paper"`` and ``"cran"`` need beside the sampler: scaled distances and the tail rule."""

import itertools
import math
import warnings
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rjacgh import _core
from rjacgh._engine import Job
from rjacgh.draws import Draws, Floats
from rjacgh.errors import RjacghWarning
from rjacgh.layout import VALUE_RANGE, Layout
from rjacgh.settings import Settings

K_MAX = 6
#: The sd that the band of normal values assumes where the values are constant.
USUAL_SD = 0.25

_erfc = np.vectorize(math.erfc, otypes=[np.float64])


@dataclass(frozen=True)
class DistanceScale:
    """Turns distances in bases, as in `Layout.gaps`, into x = (distance − offset) / span."""

    offset: float
    span: float

    def __call__(self, bases: ArrayLike) -> Floats:
        return np.clip((np.asarray(bases, np.float64) - self.offset) / self.span, 0.0, 1.0)

    @classmethod
    def of(cls, gaps: Floats, settings: Settings) -> "DistanceScale":
        """The scale for these distances between neighbours."""
        # Between midpoints, the paper counts the bases that lie strictly between two probes.
        offset = float(settings.distance == "midpoints")
        if settings.max_distance is not None:
            return cls(offset, settings.max_distance)
        largest = float(gaps.max(initial=0)) - offset
        if largest <= 0:
            return cls(offset, 1.0)
        # On a nearly regular grid every x would be near 1, and neighbours independent. So a median
        # x above 1/2 is moved down to 1 − x. That is continuous, and gives equal gaps x = 0.
        median = float(np.quantile(gaps, 0.5, method="lower")) - offset
        return cls(offset + max(2 * median - largest, 0), largest)


def parts(layout: Layout, settings: Settings) -> list[slice]:
    """The probes of each stretch that has parameters of its own."""
    offsets = layout.offsets.tolist()
    borders = offsets if settings.scope == "chromosome" else [0, offsets[-1]]
    return [slice(*pair) for pair in itertools.pairwise(borders)]


def distance_scales(layout: Layout, settings: Settings) -> list[DistanceScale]:
    """The scale of each part."""
    inner = np.ones(len(layout.gaps), np.bool_)
    inner[layout.offsets[:-1]] = False
    return [
        DistanceScale.of(layout.gaps[part][inner[part]], settings)
        for part in parts(layout, settings)
    ]


def scaled_gaps(layout: Layout, settings: Settings) -> Floats:
    """x for the step into each probe; 1 where a chromosome starts."""
    scales = zip(distance_scales(layout, settings), parts(layout, settings), strict=True)
    x = np.concatenate([scale(layout.gaps[part]) for scale, part in scales])
    x[layout.offsets[:-1]] = 1
    return x


def limits(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value that is fitted as it is."""
    median = float(np.nanmedian(values))
    return median + VALUE_RANGE[0], median + VALUE_RANGE[1]


def limited(values: Floats) -> Floats:
    """The values as they are fitted."""
    return np.clip(values, *limits(values))


def sample(job: Job) -> dict[str, Any]:
    """Run the chains, and return the fields of a `Draws`."""
    layout, settings = job.layout, job.settings
    x = scaled_gaps(layout, settings)
    steps = np.delete(x, layout.offsets[:-1])
    if settings.max_distance is not None and 2 * (steps > 0.9).sum() > steps.size:
        warnings.warn(
            f"max_distance is {settings.max_distance:g}, so most neighbours count as independent "
            "and each probe is called alone. Give a distance well above the usual gap.",
            RjacghWarning,
            stacklevel=5,
        )
    scaled = SimpleNamespace(**vars(layout) | {"values": limited(layout.values), "gaps": x})
    k = settings.priors.k or (1.0,) * (settings.k_max or K_MAX)
    return _core.sample_paper(
        SimpleNamespace(**vars(job) | {"layout": scaled}), k, limits(layout.values)
    )


def tail_labels(draws: Draws, layout: Layout, settings: Settings) -> tuple[Floats, Floats]:
    """R's rule: the shares of a state's density below and above the band of normal values.

    As in R, a state has one label in all the draws with k states, from its posterior medians.
    """
    loss, gain = np.empty((2, len(draws.levels)))
    firsts = draws.state_offsets[:-1].reshape(draws.n_draws, -1)
    # One absurd value would otherwise widen the band until it hid every alteration.
    ordinary = layout.values == limited(layout.values)
    for part, counts, first in zip(parts(layout, settings), draws.k.T, firsts.T, strict=True):
        values = layout.values[part][ordinary[part]]
        sd = float(values.std(ddof=1)) if values.size and np.ptp(values) > 1e-6 else USUAL_SD
        for k in np.unique(counts):
            rows = first[counts == k][:, None] + np.arange(k)
            means = np.median(draws.levels[rows], axis=0)
            variances = np.median(draws.sds[rows] ** 2, axis=0)
            loss[rows], _, gain[rows] = tail_shares(means, variances, sd, settings).T
    return loss, gain


def tail_shares(means: Floats, variances: Floats, sd: float, settings: Settings) -> Floats:
    """A row of loss, normal and gain for each state, given the sd of the values."""
    shift, band = means - settings.normal_reference, settings.window * sd
    loss, gain = (_erfc((band + side * shift) / np.sqrt(2 * variances)) / 2 for side in (1, -1))
    shares = np.column_stack([loss, 1 - loss - gain, gain])
    return np.eye(3)[shares.argmax(axis=1)] if settings.single_state else shares
