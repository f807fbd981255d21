"""The baseline, threshold and labels that version 1 gave to its draws. Frozen.

The reasons for these numbers are in the manual of release 0.1.0, under "From draws to calls".
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from rjacgh._util.arrays import Floats, Mask
from rjacgh.store.container import ensure

#: The level and the share of each.
Peaks = list[tuple[float, float]]

_erfc = np.vectorize(math.erfc, otypes=[np.float64])


class _Draws:
    def __init__(self, arrays: dict[str, Any], signal: dict[str, Any]) -> None:
        self.values, self.weights = signal["values"], signal["weights"]
        self.offsets, self.levels, self.sds = signal["offsets"], arrays["levels"], arrays["sds"]
        self.n_draws = len(arrays["run_offsets"]) - 1
        self.state_offsets = arrays["state_offsets"].astype(np.int64)
        self.k = np.diff(self.state_offsets).reshape(self.n_draws, -1)
        self.ends, self.states = arrays["run_ends"].astype(np.int64), arrays["run_states"]
        ensure(
            self.ends.max() == len(self.values)
            and self.k.min() >= 1
            and self.k.sum() == len(self.levels),
            "its draws are not those of its table",
        )
        self.starts = np.roll(self.ends, 1) % len(self.values)
        self.chromosome = np.searchsorted(self.offsets, self.starts, side="right") - 1

    def values_on(self, chosen: Mask) -> Floats:
        return np.asarray(
            self.values[np.repeat(chosen, np.diff(self.offsets)) & ~np.isnan(self.values)]
        )


def interpretation_of(
    arrays: dict[str, Any], signal: dict[str, Any], settings: dict[str, Any]
) -> tuple[dict[str, Any], float | None]:
    """The fields of the interpretation, and the default model's default threshold."""
    draws, autosomal = _Draws(arrays, signal), np.array([not kind for kind in signal["kinds"]])
    chosen, given = autosomal | ~autosomal.any(), settings["min_shift"]
    furthest = np.inf if autosomal.sum() >= 5 else max(given or 0, 0.15)
    (level, share), peaks = _baseline(draws, chosen, furthest)
    baseline = level if settings["baseline"] is None else settings["baseline"]
    default = _threshold(draws, baseline) if settings["model"] == "robust" else None
    min_shift = (default or 0.15) if given is None else given
    rivals = [
        other for other, held in peaks if abs(other - level) > min_shift and held > 0.75 * share
    ]
    purity, is_cran = settings["purity"], settings["model"] == "cran"
    diploid = settings["normal_reference"] if is_cran else baseline
    if settings["ploidy"] is not None and settings["baseline"] is None:
        diploid, apparent = _diploid(draws.values_on(chosen), peaks, settings["ploidy"], purity)
        purity, rivals = purity and apparent, []
    if is_cran:
        loss, gain = _tails(draws, settings)
    else:
        shift = draws.levels - (_own_baselines(draws) if settings["relative"] else diploid)
        loss, gain = (shift < -min_shift) * 1.0, (shift > min_shift) * 1.0
    fields = {
        "baseline": settings["normal_reference"] if is_cran else diploid,
        "ambiguous": bool(rivals) and settings["baseline"] is None and not is_cran,
        "min_shift": min_shift,
        "diploid": diploid,
        "purity": purity,
        "loss": loss,
        "gain": gain,
    }
    return fields, default


def _baseline(draws: _Draws, chosen: Mask, furthest: float) -> tuple[tuple[float, float], Peaks]:
    """The normal peak of the smoothed levels, within ``furthest`` of 0; and all the peaks."""
    centre, cell = float(np.median(draws.values_on(chosen))), 0.065 / 8
    held = (draws.ends - draws.starts) * chosen[draws.chromosome]
    place = (draws.levels[draws.states] - centre) / cell + 512
    inside = (place >= 32) & (place < 991)
    (fraction, whole), held = np.modf(place[inside]), held[inside] / held.sum()
    shares = np.bincount(whole.astype(int), (1 - fraction) * held, 1024)
    shares += np.bincount(whole.astype(int) + 1, fraction * held, 1024)
    smooth = np.convolve(shares, np.exp(-0.5 * (np.arange(-32, 33) / 8) ** 2), "same")
    left, share, right = smooth[:-2], smooth[1:-1], smooth[2:]
    vertex = 0.5 * (left - right) / (left - 2 * share + right)
    modes = np.flatnonzero((share >= 0.05) & (share > left) & (share >= right))
    peaks = [(float(centre + (i + 1 + vertex[i] - 512) * cell), float(share[i])) for i in modes]
    allowed = [peak for peak in peaks if abs(peak[0]) <= furthest]
    fallback = (centre if furthest == np.inf else 0.0, 0.0)
    return min(allowed, key=lambda peak: abs(peak[0] - centre), default=fallback), peaks


def _own_baselines(draws: _Draws) -> Floats:
    parts = np.arange(draws.k.shape[1])
    own = [_baseline(draws, parts == part, np.inf)[0][0] for part in parts]
    return np.repeat(np.tile(own, draws.n_draws), draws.k.ravel())


def _threshold(draws: _Draws, baseline: float) -> float:
    size, levels = len(draws.values), draws.levels[draws.states]
    steps = np.bincount(draws.starts, levels, size + 1) - np.bincount(draws.ends, levels)
    fitted = steps[:-1].cumsum() / draws.n_draws
    faint = ((abs(fitted - baseline) >= 0.06) & (abs(fitted - baseline) < 0.15)).mean()
    changes = len(draws.ends) / draws.n_draws - (len(draws.offsets) - 1)
    residuals = (draws.values - fitted) * (1 if draws.weights is None else np.sqrt(draws.weights))
    residuals = residuals[~np.isnan(residuals)].clip(-2, 2)
    n, bound = len(residuals), 3.5 * np.sqrt((residuals**2).mean())
    if not 0.04 <= faint < 0.2 or changes > size / 60 or n < 500 or bound < 1e-3:
        return 0.15
    residuals = residuals.clip(-bound, bound)
    totals, wavy = np.append(0, residuals.cumsum()), 0.0
    for window in (window for window in (4, 32, 256) if 40 * window <= n):
        ratio = ((totals[window:] - totals[:-window]) ** 2).mean() / window / (residuals**2).mean()
        excess = (ratio - 1) / math.sqrt(2 * (2 * window - 1) * (window - 1) / (3 * window * n))
        wavy = max(wavy, float(excess) - 1)
        if wavy >= 1 or (window == 4 and excess < -4):
            return 0.15
    return 0.06 + 0.09 * wavy


def _diploid(
    values: Floats, peaks: Peaks, ploidy: float, stated: float | None
) -> tuple[float, float]:
    """The level of two copies, and the purity."""
    size = min(max(len(values) // 1000, 9), len(values))
    medians = np.median(values[: len(values) // size * size].reshape(-1, size), axis=1)
    mean_ratio = np.exp2(medians.clip(-30, np.median(medians) + 3)).mean()
    purity = (stated or 1) * np.linspace(1, 0.3 if stated else 0.15, 86)[:, None]
    error = np.linspace(-2.5, 2.5, 101)
    diploid = np.log2(mean_ratio / (purity * (ploidy + 0.2 * error).clip(0.25) / 2 + 1 - purity))
    cost = error**2 - 2 * np.log2(purity)
    for level, share in peaks:
        copies = (2 + 2 * (np.exp2(level - diploid) - 1) / purity).round().clip(0)
        expected = np.log2(np.maximum(purity * copies / 2 + 1 - purity, 2**-3))
        cost += 10 * share * np.log1p(((level - diploid - expected) / 0.03) ** 2 / 2)
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    if stated and (
        cost[0].min() < cost.min() + 4
        or abs(diploid[0, cost[0].argmin()] - diploid[row, column]) < 0.12
    ):
        row, column = np.intp(0), cost[0].argmin()
    best = float(diploid[row, column])
    near = [level for level, _ in peaks if abs(level - best) < 0.06]
    return min(near, key=lambda level: abs(level - best), default=best), float(purity[row, 0])


def _tails(draws: _Draws, settings: dict[str, Any]) -> Floats:
    """The loss and gain of each state, by the R package's rule."""
    labels, centre = np.empty((2, len(draws.levels))), np.nanmedian(draws.values)
    firsts = draws.state_offsets[:-1].reshape(draws.k.shape)
    borders = draws.offsets if settings["scope"] == "chromosome" else [0, len(draws.values)]
    for (low, high), counts, first in zip(pairwise(borders), draws.k.T, firsts.T, strict=True):
        values = draws.values[low:high]
        values = values[(values >= centre - 5) & (values <= centre + 10)]
        sd = values.std(ddof=1) if values.size and np.ptp(values) > 1e-6 else 0.25
        for k in np.unique(counts):
            rows = first[counts == k][:, None] + np.arange(k)
            shift = np.median(draws.levels[rows], axis=0) - settings["normal_reference"]
            width = np.sqrt(2 * np.median(draws.sds[rows] ** 2, axis=0))
            loss, gain = (_erfc((settings["window"] * sd + s * shift) / width) / 2 for s in (1, -1))
            shares = np.column_stack([loss, 1 - loss - gain, gain])
            if settings["single_state"]:
                shares = np.eye(3)[shares.argmax(axis=1)]
            labels[0, rows], _, labels[1, rows] = shares.T
    return labels
