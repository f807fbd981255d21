"""Rough levels and noise, from the values alone, for decisions that precede the sampler."""

import numpy as np

from rjacgh.draws import Floats

#: Levels this close count as one.
POOL = 0.06
_MAX_VALUES = 200_000
_SD_PER_MAD = 1.4826


def spread(deviations: Floats) -> float:
    """The robust sd of deviations about 0."""
    sizes = np.abs(deviations[:: 1 + len(deviations) // _MAX_VALUES])
    return _SD_PER_MAD * float(np.median(sizes)) if len(sizes) else 0.0


def noise(values: Floats) -> float:
    """The robust sd of the differences between neighbours, over √2. NaN is not allowed."""
    return spread(np.diff(values)) / 2**0.5


def block_medians(values: Floats, blocks: int, least: int = 5) -> Floats:
    """The medians of up to twice ``blocks`` stretches of at least ``least`` values, or of all."""
    size = min(max(len(values) // blocks, least), len(values))
    rows = np.sort(values[: len(values) // size * size].reshape(-1, size), axis=1)
    return np.asarray((rows[:, (size - 1) // 2] + rows[:, size // 2]) / 2)


def common_level(medians: Floats, target: float, share: float, pool: float = POOL) -> float | None:
    """Of the levels that hold ``share`` of the medians, the one nearest to ``target``."""
    ordered = np.sort(medians)
    held = np.searchsorted(ordered, ordered + pool, "right")
    held -= np.searchsorted(ordered, ordered - pool)
    common = ordered[held >= share * len(ordered)]
    if not len(common):
        return None
    level = common[np.abs(common - target).argmin()]
    for _ in range(12):  # Climb to the peak.
        level = ordered[np.abs(ordered - level) <= pool].mean()
    return float(level)
