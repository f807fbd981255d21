"""Noise, waves and outliers: whether a sample can be trusted."""

from typing import Any

import numpy as np

from rjacgh._core import noise
from rjacgh.data.probes import EMPTY_BELOW
from rjacgh.posterior import Posterior

#: A one-copy change at half purity is a step of 0.3 to 0.4.
_MAX_NOISE = 0.4
#: From `_DENSE` probes on, an event has enough of them to average twice that noise.
_MAX_DENSE_NOISE = 0.8
_DENSE = 20_000
#: The threshold stops following the waves at 0.2, so from here it is within two of their sds.
_MAX_WAVINESS = 0.1
_MAX_OUTLIERS = 0.1
#: The expected share of wrong calls.
_MAX_DOUBT = 0.15


def quality(fit: Posterior) -> dict[str, Any]:
    """The summary's columns on quality. Only the default model estimates the waves."""
    draws, found, values = fit.draws, fit.marginals, fit.signal.values
    outliers = fit.model.outliers(draws)
    if not values.min() >= EMPTY_BELOW:  # Some are missing or empty.
        outliers, values = outliers[~np.isnan(values)], values[values >= EMPTY_BELOW]
    waviness = float(draws.trace("waviness").mean()) if "waviness" in draws.scalar_names else None
    surest = np.maximum(found.p_loss, found.p_gain)
    np.maximum(surest, found.p_normal, out=surest)
    # With karyotypes, the doubt is mostly which solution holds, and that has a flag of its own.
    # Beside a lead, it is whether a faint tumour is there.
    is_excused = fit.interpretation.karyotypes or (fit.member and fit.member.lead)
    measures = {
        "noise": (noise(values), _MAX_DENSE_NOISE if len(values) >= _DENSE else _MAX_NOISE),
        "waviness": (waviness, _MAX_WAVINESS),
        "outlier_share": (float(outliers.sum()) / len(outliers), _MAX_OUTLIERS),
        "expected_errors": (1 - float(surest.sum()) / len(surest), 1 if is_excused else _MAX_DOUBT),
    }
    faults = [
        f"{name} {value:.2f} is over {limit:g}"
        for name, (value, limit) in measures.items()
        if value is not None and value > limit
    ]
    return {
        **{name: value for name, (value, _) in measures.items()},
        "quality": "poor" if faults else "ok",
        "quality_reason": "; ".join(faults) or None,
    }
