"""Model averaging: what all the draws together say of each probe."""

import numpy as np
import polars as pl

from rjacgh._util.frames import blanked, spread_over
from rjacgh.posterior import Posterior, call_names
from rjacgh.posterior.alleles import probe_columns
from rjacgh.prepare import Reason

_REASON_NAMES = [reason.name.lower() for reason in Reason if reason]
_REASONS = pl.Series("set_aside", [None, *_REASON_NAMES], pl.Enum(_REASON_NAMES))


def probe_table(fit: Posterior) -> pl.DataFrame:
    """The input's rows with their results; null where there is no evidence."""
    signal, found, outliers = fit.signal, fit.marginals, fit.draws.outliers.astype(np.float64)
    side = (signal.values > found.level).astype(np.int8) - (signal.values < found.level)
    call, undetermined = call_names(found.call), np.zeros(len(signal.rows), np.bool_)
    if fit.undetermined is not None:
        call, undetermined[signal.rows] = blanked(call, fit.undetermined), fit.undetermined
    results = [
        pl.Series("p_loss", found.p_loss),
        pl.Series("p_normal", found.p_normal),
        pl.Series("p_gain", found.p_gain),
        pl.Series("p_outlier", outliers),
        call,
        pl.Series("mean", found.level),
        pl.Series("outlier_sign", side * (outliers > 0.5)),
    ]
    reasons = _REASONS[signal.reasons]
    wave = np.full(len(outliers), np.nan) if fit.draws.wave is None else fit.draws.wave
    waves = spread_over([pl.Series("wave", wave.astype(np.float64), nan_to_null=True)], signal.rows)
    marks = [pl.Series("undetermined", undetermined), reasons, *waves]
    given = signal.table.get_columns()
    results = spread_over([*results, *probe_columns(fit)], signal.rows)
    return pl.DataFrame([*given[:5], *results, *given[5:], *marks])
