"""Adjustments to the log2 ratios before sampling."""

import logging
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.biology import covariates, sex
from rjacgh.errors import InputError
from rjacgh.genome import sex_chromosomes
from rjacgh.settings import Settings

log = logging.getLogger(__name__)


def prepare(
    table: pl.DataFrame, offsets: NDArray[np.int64], settings: Settings
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The table, with a column ``adjusted`` if any value changes, and notes on what was done."""
    chrom = table["chrom"]
    chroms = [chrom[row] for row in offsets[:-1].tolist()]
    kinds = sex_chromosomes(chroms, settings.build)
    names = [name for name in dict.fromkeys(("gc", *settings.covariates)) if name in table]
    if not kinds and not names:
        return table, {}
    if "adjusted" in names:
        raise InputError("'adjusted' cannot be a covariate; copy it under another name.")
    values = given = table["log2"].to_numpy()
    usable = ~np.isnan(given)
    if "weight" in table:
        usable &= table["weight"].to_numpy() != 0
    rows = {
        kind: np.repeat([kinds.get(name) == kind for name in chroms], np.diff(offsets))
        for kind in "XY"
    }
    notes: dict[str, Any] = {}
    if names:
        columns = [table[name].to_numpy() for name in names]
        if names[0] == "gc" and np.nan_to_num(columns[0]).sum() > 0:
            # Tracks give -1 for unknown GC content, which is otherwise never negative.
            columns[0] = np.where(columns[0] == -1, np.nan, columns[0])
        bias = covariates.effect(values, columns, usable & ~rows["Y"], offsets)
        notes = {"covariates": ",".join(names), "covariate_sd": 0.0}
        if bias is not None:
            values, notes["covariate_sd"] = values - bias, float(bias[usable].std())
    if kinds and usable.any():
        values, found = sex.adjust(values, table, rows, usable, settings)
        notes |= found
        if found.get("x_status") == "undetermined":
            log.warning(
                "sample %r: all of X is shifted by %+.2f, and Y does not tell a difference "
                "in sex from an alteration. X is undetermined; give sex and reference_sex.",
                table["sample"][0], found["x_shift"],
            )  # fmt: skip
    if np.array_equal(values, given, equal_nan=True):
        return table, notes
    return table.hstack([pl.Series("adjusted", values, nan_to_null=True)]), notes
