"""What the patient's sex means for each segment, for formats that count from the reference."""

from typing import cast

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints
from rjacgh.posterior import Posterior
from rjacgh.posterior.copies import normal_copies
from rjacgh.writers.common import Answers


def copies(fit: Answers, segments: pl.DataFrame) -> Ints:
    """The copies of each segment in normal cells."""
    posterior = cast("Posterior", fit)
    return normal_copies(posterior, _middle_probes(posterior, segments))


def shifts(fit: Answers, segments: pl.DataFrame) -> Floats:
    """What was taken off each segment's values because the reference is of another sex."""
    found = np.zeros(segments.height)
    if "adjusted" not in fit.table:
        return found
    posterior = cast("Posterior", fit)
    signal, middle = posterior.signal, _middle_probes(posterior, segments)
    taken = signal.table["log2"].to_numpy()[signal.rows] - signal.values
    for name, kinds in (("x", "XZ"), ("y", "YW")):
        own = signal.on(*kinds)
        if posterior.notes.get(f"{name}_status") == "adjusted" and own[middle].any():
            # Fits of format 1 have no note of Y's shift.
            found[own[middle]] = posterior.notes.get(f"{name}_shift") or np.nanmedian(taken[own])
    return found


def _middle_probes(fit: Posterior, segments: pl.DataFrame) -> Ints:
    signal, probes = fit.signal, np.zeros(segments.height, np.int64)
    start, end = segments["start"].to_numpy(), segments["end"].to_numpy()
    for chrom, low, high in zip(signal.chroms, signal.offsets, signal.offsets[1:], strict=False):
        rows = (segments["chrom"] == chrom).to_numpy()
        first, last = np.searchsorted(signal.start[low:high], [start[rows], end[rows] + 1])
        probes[rows] = np.minimum(low + (first + last) // 2, high - 1)
    return probes
