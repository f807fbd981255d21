"""Numbers that stand for a missing value, such as -999."""

import logging
import re

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats

log = logging.getLogger(__name__)

#: The log2 of the least positive doubles, which QDNAseq and others give a bin without reads.
_LOGS_OF_NOTHING = (-1022, -1074)
_NINES = re.compile(r"9+(\.9+)?")
#: No code is nearer to 0 than this, so most data need only their range looked at.
_LEAST = 9


def codes_in(values: Floats) -> list[float]:
    """The values that are codes, and neither ratios nor empty bins.

    Those are whole numbers from -99 down; sizes that no log has; and nines, such as -9 or 99.99,
    if they stand apart from all other values.
    """
    if not len(far := values[abs(values) >= _LEAST / 2]):
        return []
    far, counts = np.unique(far, return_counts=True)
    sure = (far <= -99) & (far == far.round()) & ~np.isin(far, _LOGS_OF_NOTHING)
    sure |= (far < 2 * _LOGS_OF_NOTHING[0]) | (far > 1e15)
    codes: list[float] = far[sure].tolist()
    # Nines lie just under a power of ten.
    for i in np.flatnonzero(~sure & (np.log10(abs(far)) % 1 > 0.95)):
        if (counts[i] > 1 or abs(far[i]) >= 99) and _NINES.fullmatch(f"{abs(far[i]):.7g}"):
            near = (far / far[i] > 0.5) & (far / far[i] < 2)
            if np.count_nonzero(near & ~sure) == 1:
                codes.append(float(far[i]))
    return codes


def without_codes(probes: pl.DataFrame, source: str) -> pl.DataFrame:
    """The probes table with nulls for the codes in ``log2``."""
    column = probes["log2"]
    if all(end is None or abs(end) < _LEAST for end in (column.min(), column.max())):  # type: ignore[arg-type, operator]
        return probes
    values = column.to_numpy()
    if not (codes := codes_in(values)):
        return probes
    is_code = np.isin(values, codes)
    said = " or ".join(f"{code:g}" for code in codes[:5])
    log.warning("%s: %d values of %s are missing values", source, is_code.sum(), said)
    blanked = column.clone().scatter(np.flatnonzero(is_code), None)
    return pl.DataFrame([blanked if each.name == "log2" else each for each in probes])
