"""The biological columns of a fit's tables."""

from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from rjacgh.result import Fit


def annotate_probes(probes: pl.DataFrame, fit: "Fit") -> pl.DataFrame:
    return probes


def annotate_segments(segments: pl.DataFrame, fit: "Fit") -> pl.DataFrame:
    return segments


def annotate_summary(row: dict[str, Any], fit: "Fit") -> dict[str, Any]:
    return row
