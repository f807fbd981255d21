"""Adjustments to the log2 ratios before sampling."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.settings import Settings


def prepare(
    table: pl.DataFrame, offsets: NDArray[np.int64], settings: Settings
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The table, with a column ``adjusted`` if any value changes, and notes on what was done."""
    return table, {}
