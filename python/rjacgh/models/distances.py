"""The paper's scaled distances, from 0 to 1. The export to R needs them for any model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rjacgh._util.arrays import Floats
from rjacgh.models.base import Model
from rjacgh.settings import Settings


@dataclass(frozen=True)
class DistanceScale:
    """Turns distances in bases, as in `Signal.gaps`, into x = (distance − offset) / span."""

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


def distance_scales(model: Model) -> list[DistanceScale]:
    """The scale of each part."""
    gaps = model.signal.gaps
    inner = np.ones(len(gaps), np.bool_)
    inner[model.signal.offsets[:-1]] = False
    return [DistanceScale.of(gaps[part][inner[part]], model.settings) for part in model.parts]


def scaled_gaps(model: Model) -> Floats:
    """x for the step into each probe; 1 where a chromosome starts."""
    scales = zip(distance_scales(model), model.parts, strict=True)
    x = np.concatenate([scale(model.signal.gaps[part]) for scale, part in scales])
    x[model.signal.offsets[:-1]] = 1
    return x
