"""R's serialisation format, version 2 ("R Internals", section 1.8), written without R."""

import os
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rjacgh.data.cells import as_series
from rjacgh.errors import InputError
from rjacgh.writers.output import save

_SYMBOL, _PAIR, _CHAR, _NULL = 1, 2, 9, 254
_LOGICAL, _INTEGER, _REAL, _STRING, _LIST = 10, 13, 14, 16, 19
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 1 << 15
_NA_INTEGER = -(2**31)
_NA_REAL = 0x7FF00000000007A2
_VERSIONS = (2, 0x040200, 0x020300)  # Of the format, of a writer, and of the oldest R to read it.


@dataclass(frozen=True)
class Attributed:
    """A value with R attributes, such as ``class``, ``levels`` or ``dimnames``."""

    value: Any
    attributes: Mapping[str, Any]


def write_rds(obj: Any, path: str | os.PathLike[str], force: bool = False) -> None:
    """Write an object for R's ``readRDS``.

    A polars frame becomes a data frame, a dict a named list, a list a list, an array or a column a
    vector or matrix, and None ``NULL``. Nulls become ``NA``, and integers past 32 bits doubles.
    The file is compressed only if its name ends in ``.gz``.
    """
    save(Path(path), _file(obj), force)


def _file(obj: Any) -> Iterator[bytes]:
    yield b"X\n" + _ints(*_VERSIONS)
    yield from _item(obj)


def _ints(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)


def _item(obj: Any) -> Iterator[bytes]:
    attributes: dict[str, Any] = {}
    if isinstance(obj, Attributed):
        obj, attributes = obj.value, dict(obj.attributes)
    if obj is None:
        yield _ints(_NULL)
        return
    if isinstance(obj, pl.DataFrame):
        rows = pl.Series([None, -obj.height] if obj.height else [], dtype=pl.Int32)
        attributes = {"class": "data.frame", "row.names": rows}
        obj = obj.to_dict()
    if isinstance(obj, Mapping):
        attributes = {"names": pl.Series(list(map(str, obj)), dtype=pl.String), **attributes}
        obj = list(obj.values())
    if isinstance(obj, np.ndarray) and obj.ndim > 1:
        attributes, obj = {"dim": pl.Series(obj.shape), **attributes}, obj.ravel(order="F")
    flags = _HAS_ATTRIBUTES * bool(attributes) | _IS_OBJECT * ("class" in attributes)
    if isinstance(obj, list | tuple):
        yield _ints(_LIST | flags, len(obj))
        for each in obj:
            yield from _item(each)
    else:
        if not isinstance(obj, pl.Series | np.ndarray | np.generic | str | int | float):
            raise InputError(f"{type(obj).__name__} has no counterpart in R.")
        column = obj if isinstance(obj, pl.Series) else as_series("", np.atleast_1d(obj))
        kind, payload = _vector(column)
        yield _ints(kind | flags, len(column))
        yield payload
    for name, value in attributes.items():
        yield _ints(_PAIR | _HAS_TAG, _SYMBOL) + _characters(name)
        yield from _item(value)
    if attributes:
        yield _ints(_NULL)


def _vector(column: pl.Series) -> tuple[int, bytes]:
    if column.dtype.is_nested():
        return _LIST, b"".join(chunk for cell in column for chunk in _item(cell))
    is_logical = column.dtype in (pl.Boolean, pl.Null)
    if is_logical or (column.dtype.is_integer() and (column.cast(pl.Float64).abs() < 2**31).all()):
        integers = column.cast(pl.Int32).fill_null(_NA_INTEGER).to_numpy()
        return _LOGICAL if is_logical else _INTEGER, integers.astype(">i4").tobytes()
    if column.dtype.is_numeric():
        reals = column.cast(pl.Float64).to_numpy().astype(">f8")
        reals.view(">u8")[column.is_null().to_numpy()] = _NA_REAL
        return _REAL, reals.tobytes()
    return _STRING, _strings(column.cast(pl.String))


def _strings(column: pl.Series) -> bytes:
    """Each string after its flags and length; R marks ASCII for itself as it reads."""
    if len(column) < 1000:
        return b"".join(map(_characters, column))
    lengths = column.str.len_bytes().cast(pl.Int32).fill_null(-1).to_numpy()
    heads = np.empty((len(column), 2), ">i4")
    heads[:, 0], heads[:, 1] = np.where(lengths < 0, _CHAR, _CHAR | _UTF8), lengths
    runs = np.full((len(column), 2), heads.itemsize * 2)
    runs[:, 1] = lengths.clip(0)
    is_text = np.repeat(np.tile([False, True], len(column)), runs.ravel())
    joined = np.empty(len(is_text), np.uint8)
    joined[is_text] = np.frombuffer(column.str.join("").item().encode(), np.uint8)
    joined[~is_text] = heads.view(np.uint8).ravel()
    return joined.tobytes()


def _characters(text: str | None) -> bytes:
    if text is None:
        return _ints(_CHAR, -1)
    encoded = text.encode()
    return _ints(_CHAR | _UTF8, len(encoded)) + encoded
