"""Tab-separated text: the one writer of every table."""

import io
import re
from collections.abc import Collection

import polars as pl

from rjacgh._util.frames import run_heads

_DECIMALS = 8
#: How a spreadsheet's formulas start. Such text, and text with a leading apostrophe, gets one.
_FORMULA = re.compile(r"^([=@']|[-+].)")
#: Up to here, Python's search takes less time than starting that of polars.
_FEW_ROWS = 5000


def encode(frame: pl.DataFrame, *, header: bool = False, bare: bool = False) -> bytes:
    """The rows as text, with cells quoted where need be and empty where missing.

    ``bare`` is for genome tools, which would take a quote as part of a name, and expect NA.
    """
    buffer = io.BytesIO()
    frame.write_csv(
        buffer,
        separator="\t",
        include_header=header,
        quote_style="never" if bare else None,
        null_value="NA" if bare else None,
    )
    return buffer.getvalue()


def tidy(frame: pl.DataFrame, exact: Collection[str] = ("log2",)) -> pl.DataFrame:
    """The table for a spreadsheet: with no formula, and rounded but for the ``exact`` columns."""
    columns = []
    for column in frame:
        if column.dtype == pl.Float64 and column.name not in exact:
            rounded = column.to_numpy().round(_DECIMALS) + 0.0
            column = pl.Series(column.name, rounded, nan_to_null=True)
        elif column.dtype == pl.String and _has_formula(column):
            column = column.str.replace(_FORMULA.pattern, "'${1}")
        columns.append(column.alias(f"'{column.name}") if _FORMULA.match(column.name) else column)
    return pl.DataFrame(columns)


def _has_formula(column: pl.Series) -> bool:
    heads = run_heads(column)[1]
    if len(heads) > _FEW_ROWS:
        return heads.str.contains(_FORMULA.pattern).any()
    return any(map(_FORMULA.match, filter(None, heads.to_list())))
