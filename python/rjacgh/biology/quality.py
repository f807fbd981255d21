"""Noise, waviness and outliers: whether a sample can be trusted."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rjacgh.biology.levels import noise, spread
from rjacgh.layout import run_lengths
from rjacgh.posterior.probes import NORMAL
from rjacgh.queries.posterior import outlier_probabilities

if TYPE_CHECKING:
    from rjacgh.result import Fit

#: Averaging this many neighbours leaves the waves and little of the noise.
_BLOCK = 10
#: A one-copy change at half purity is a step of 0.3 to 0.4; dense data can average more noise.
_MAX_NOISE, _MAX_DENSE_NOISE, _DENSE = 0.4, 0.8, 20_000
_MAX_WAVINESS = 0.12
_MAX_OUTLIERS = 0.1
#: A call on fewer probes, and with a smaller shift, may be the crest of a wave.
_WAVE_PROBES, _WAVE_SHIFT = 50, 0.35


def quality(fit: "Fit") -> dict[str, Any]:
    """The summary's columns on quality."""
    observed = ~np.isnan(fit.layout.values)
    values = fit.layout.values[observed]
    sd, outliers = noise(values), float(outlier_probabilities(fit)[observed].mean())
    levels = np.where(_is_event(fit), fit.marginals.level, fit.labels.baseline)[observed]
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


def _is_event(fit: "Fit") -> NDArray[np.bool_]:
    """The probes whose level is not put down to waves. The few short true events barely count."""
    call, level = fit.marginals.call, fit.marginals.level
    long = run_lengths(call) >= _WAVE_PROBES
    return np.asarray((call != NORMAL) & (long | (abs(level - fit.labels.baseline) > _WAVE_SHIFT)))
