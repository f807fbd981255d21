"""Noise, waviness and outliers: whether a sample can be trusted."""

from typing import Any

import numpy as np

from rjacgh._core import noise, spread
from rjacgh._util.arrays import Mask, run_lengths
from rjacgh.posterior import NORMAL, Posterior

#: Averaging this many neighbours leaves the waves and little of the noise.
_BLOCK = 10
#: A one-copy change at half purity is a step of 0.3 to 0.4.
_MAX_NOISE = 0.4
#: From `_DENSE` probes on, an event has enough of them to average twice that noise.
_MAX_DENSE_NOISE = 0.8
_DENSE = 20_000
_MAX_WAVINESS = 0.12
_MAX_OUTLIERS = 0.1
#: A call on fewer probes may be the crest of a wave, unless it is higher than `_WAVE_SHIFT`.
_WAVE_PROBES = 50
_WAVE_SHIFT = 0.35


def quality(fit: Posterior) -> dict[str, Any]:
    """The summary's columns on quality."""
    observed = ~np.isnan(fit.signal.values)
    values = fit.signal.values[observed]
    sd, outliers = noise(values), float(fit.model.outliers(fit.draws)[observed].mean())
    levels = np.where(_is_event(fit), fit.marginals.level, fit.interpretation.baseline)[observed]
    residuals = (values - levels)[: len(values) // _BLOCK * _BLOCK]
    means = residuals.clip(-4 * sd - 0.5, 4 * sd + 0.5).reshape(-1, _BLOCK).mean(axis=1)
    waviness = max(spread(means) ** 2 - sd**2 / _BLOCK, 0) ** 0.5
    measures = {
        "noise": (sd, _MAX_DENSE_NOISE if len(values) >= _DENSE else _MAX_NOISE),
        "waviness": (waviness, _MAX_WAVINESS),
        "outlier_share": (outliers, _MAX_OUTLIERS),
    }
    faults = [
        f"{name} {value:.2f} is over {limit:g}"
        for name, (value, limit) in measures.items()
        if value > limit
    ]
    return {
        **{name: value for name, (value, _) in measures.items()},
        "quality": "poor" if faults else "ok",
        "quality_reason": "; ".join(faults) or None,
    }


def _is_event(fit: Posterior) -> Mask:
    """The probes whose level is not put down to waves. The few short true events barely count."""
    call, level = fit.marginals.call, fit.marginals.level
    long = run_lengths(call) >= _WAVE_PROBES
    high = abs(level - fit.interpretation.baseline) > _WAVE_SHIFT
    return np.asarray((call != NORMAL) & (long | high))
