"""Columns of cells, as people type and save them, turned into text, numbers and positions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
import polars as pl

from rjacgh._util.arrays import Mask
from rjacgh._util.fork import require_threads
from rjacgh.errors import InputError

#: Cells that stand for a missing value, in lower case.
MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "<na>", ".", "-", "--", "---"),
    *("#n/a", "#na", "#num!", "#div/0!", "#value!", "nd", "n.d.", "missing", "n. def."),
)
#: Among labels, these say that something is absent or negative, and not that it is unknown.
_NEGATIVE = ("-", "--", "---", "none")
#: Far past the longest known chromosome, and exact as a float.
MAX_POSITION = 10**15
#: Fractions in positions that all stay below this are kb or Mb, not base pairs to be rounded.
LEAST_BASE_PAIRS = 300_000
_UNIT_ADVICE = "positions are whole base pairs; convert them, or read with unit='kb' or unit='Mb'"
#: A number, or a decimal with something around it: ``(0.5)``, ``0.5-``, ``0.5 dB``.
_MEANT_AS_NUMBER = r"^[-+−]?[\d.,]*\d([eE][-+]?\d+)?$|^\W?\d*\.\d+\D{1,5}$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(,\d{3})+$"


class CellError(InputError):
    """A cell cannot be used. ``row`` counts from 0, and lets a reader add the line of its file."""

    row = 0


def as_series(name: str, values: Any) -> pl.Series:
    """A polars, pandas or numpy column, or a list, as a polars column."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, np.ma.MaskedArray):
        return as_series(name, values.data).scatter(
            np.flatnonzero(np.ma.getmaskarray(values)), None
        )
    if hasattr(values, "isna"):  # pandas, whose own conversion to polars needs pyarrow
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiub"
        values = values.to_numpy() if plain else values.to_numpy(dtype=object, na_value=None)
    array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    if array.ndim != 1:
        raise InputError(f"'{name}' must have one value per row, but has shape {array.shape}.")
    if array.dtype.kind in "fiub":
        return pl.Series(name, array.astype(array.dtype.newbyteorder("="), copy=False))
    cells = array.tolist()
    for dtype in (None, pl.Float64):
        with suppress(TypeError, OverflowError, ValueError):
            if (series := pl.Series(name, cells, dtype)).dtype != pl.Object:
                return series
    # Mixed types: the cells are judged as text.
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)


def text(column: pl.Series) -> pl.Series:
    """The column as strings; whole numbers held as floats lose their ``.0``."""
    if column.dtype == pl.String:
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"column '{column.name}' holds {column.dtype}, not text or numbers.")
    if column.dtype.is_float():
        array = column.to_numpy()
        column = pl.Series(column.name, array, nan_to_null=True)
        if np.all(np.isnan(array) | ((array == array.round()) & (abs(array) < MAX_POSITION))):
            column = column.cast(pl.Int64)
    return column.cast(pl.String)


def nulls(column: pl.Series) -> Mask:
    """Which cells are null."""
    return column.is_null().to_numpy()


def trimmed(column: pl.Series, missing: Sequence[str] = MISSING) -> pl.Series:
    """The column as strings without padding, with null for each spelling of a missing value."""
    require_threads()
    cells = text(column).str.strip_chars()
    lower = cells.str.to_lowercase()
    # Some locales spell out NaN after it, in brackets.
    return cells.set(lower.is_in(missing) | lower.str.starts_with("nan ("), None)


def labels(column: pl.Series) -> pl.Series:
    """`trimmed`, but ``-`` and ``None`` are labels like any other, unless the rest are numbers."""
    cells = trimmed(column)
    if cells.count() and is_numeric(cells):
        return cells
    return trimmed(column, [word for word in MISSING if word not in _NEGATIVE])


def numbers(column: pl.Series) -> pl.Series:
    """The column as Float64, or an error that names the first row with something else."""
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return column.cast(pl.Float64)
    cells = trimmed(column)
    parsed = cells.cast(pl.Float64, strict=False)
    if parsed.null_count() == cells.null_count():
        return parsed
    commas = cells.str.contains(",", literal=True)
    if commas.any() and not cells.str.contains(".", literal=True).any():
        if cells.filter(commas).str.contains(_GROUPED).all():
            refuse(column, commas, "a comma may mark decimals or thousands here; use a point")
        cells = cells.str.replace(",", ".", literal=True)
    parsed = cells.str.replace_all("−", "-", literal=True).cast(pl.Float64, strict=False)
    if parsed.null_count() > cells.null_count():
        bad = parsed.is_null() & cells.is_not_null()
        refuse(column, bad, "that is not a number; correct it, or write NA if it is missing")
    return parsed


def check_ungrouped(counts: pl.Series) -> None:
    """Refuse counts that are whole below a thousand, and written like ``1.602`` from there on."""
    values = counts.to_numpy()
    if (values >= 1000).any():
        return
    is_fraction = values > np.floor(values)
    fractions, whole = values[is_fraction], values[~is_fraction & (values > 0)]
    # Depths with three decimals are whole once in a thousand, and then no larger than the others.
    if (
        len(fractions)
        and fractions.min() > 1
        and len(whole) >= max(3, len(fractions) / 50)
        and (fractions == fractions.round(3)).all()
        and (fractions != fractions.round(2)).any()
        and 2 * np.median(fractions) < np.median(whole)
    ):
        refuse(counts, pl.Series(is_fraction), "a point seems to mark thousands here; remove it")


def is_numeric(column: pl.Series) -> bool:
    """Whether the column is one of numbers, perhaps with some mistakes, and not of labels."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric() or column.dtype == pl.Null
    cells = trimmed(column.drop_nulls().gather_every(1 + len(column) // 1000)).drop_nulls()
    return 2 * cells.str.contains(_MEANT_AS_NUMBER).sum() >= len(cells)


def positions(column: pl.Series, unit: int = 1) -> pl.Series:
    """The column in whole base pairs, for cells that count in ``unit`` base pairs."""
    values = column if column.dtype.is_numeric() else _ungrouped(column, unit)
    if values.dtype != pl.Int64 or unit != 1:
        values = pl.Series(values.cast(pl.Float64).to_numpy() * unit, nan_to_null=True)
    low: Any = values.min()
    high: Any = values.max()
    if low is not None and (low < 0 or high > MAX_POSITION):
        bad = (values < 0) | (values > MAX_POSITION)
        refuse(column, bad, f"a position must lie between 0 and {MAX_POSITION:.0e}")
    if values.dtype == pl.Int64:
        return values
    if unit == 1 and high is not None and high < LEAST_BASE_PAIRS:
        fractions = values * 2 % 1 != 0  # Midpoints end in .5.
        if fractions.any():
            refuse(column, fractions, _UNIT_ADVICE)
    return (values + 0.5).cast(pl.Int64)


def _ungrouped(column: pl.Series, unit: int) -> pl.Series:
    """Positions written like ``1,200,000``, ``1.200.000``, ``1 200 000`` or ``1,2E+06``."""
    cells = trimmed(column)
    short = cells.str.contains(r"^\d([.,]\d{1,3})?E\+\d+$")
    if (repeats := short & (cells == cells.shift())).sum() > max(len(cells) / 20, 2):
        advice = "a spreadsheet has rounded the positions; save them with all their digits"
        refuse(column, repeats, advice)
    marks = r"\s'’_"
    if unit == 1 or cells.str.contains(r",.*[,.]").any():
        marks += ","
    if cells.str.contains(r"\..*\.").any():
        marks += "."
    elif unit == 1 and (dotted := cells.str.contains(r"^[1-9]\d{0,2}\.\d{3}$")).any():
        refuse(column, dotted, f"a point may mark decimals or thousands here; {_UNIT_ADVICE}")
    grouped = cells.str.contains(rf"^\d{{1,3}}([{marks}]\d{{3}})+([.,]\d{{1,2}})?$")
    plain = cells.str.replace_all(rf"[{marks}](\d{{3}})", "$1")
    return numbers(plain.zip_with(grouped.fill_null(False), cells))


def refuse(column: pl.Series, bad: pl.Series, reason: str) -> NoReturn:
    """Raise an error about the first of the ``bad`` rows. Rows count from 1, below the header."""
    rows = bad.arg_true()
    more = f" (and in {len(rows) - 1:,} more rows)" if len(rows) > 1 else ""
    cell = "nothing" if column[rows[0]] is None else repr(column[rows[0]])[:60]
    error = CellError(f"column '{column.name}' has {cell} in row {rows[0] + 1}{more}: {reason}.")
    error.row = rows[0]
    raise error
