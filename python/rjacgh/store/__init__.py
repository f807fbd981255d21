"""Saves and loads a `Fit`: one versioned, checksummed file, which holds data and no code."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from rjacgh.atomic import replacing
from rjacgh.draws import Draws
from rjacgh.errors import InputError
from rjacgh.result import Fit
from rjacgh.settings import Settings
from rjacgh.store import container, tables
from rjacgh.store.checks import check

SUFFIX = ".rjacgh"
_DRAW_ARRAYS = {
    "run_offsets": np.uint64,
    "run_ends": np.uint32,
    "run_states": np.uint32,
    "state_offsets": np.uint32,
    "levels": np.float64,
    "sds": np.float64,
    "transition": np.float64,
    "scalars": np.float64,
    "outliers": np.float32,
}


def save(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Write a fit atomically. Equal fits give equal bytes."""
    with replacing(path) as partial, partial.open("wb") as stream:
        stream.writelines(encode(fit))


def load(path: str | os.PathLike[str]) -> Fit:
    """Read a fit, and check all of it."""
    with _reading(path) as stream:
        return decode(stream)


def peek(path: Path) -> tuple[str, Settings]:
    """A fit's sample and settings, from its first bytes alone."""
    with _reading(path) as stream:
        header, _ = container.read_header(stream)
        return str(header["sample"]), Settings.of(header["settings"])


def encode(fit: Fit) -> Iterator[bytes | memoryview]:
    """The pieces of a fit's file."""
    draws = dict(vars(fit.draws))
    arrays = tables.to_arrays(fit.table) | {name: draws.pop(name) for name in _DRAW_ARRAYS}
    header = {
        "sample": fit.sample,
        "settings": dataclasses.asdict(fit.settings),
        "versions": fit.versions,
        "notes": fit.notes,
        "draws": draws,
    }
    return container.pack(header, arrays)


def decode(stream: BinaryIO) -> Fit:
    """The inverse of `encode`."""
    header, arrays = container.unpack(stream)
    fields: dict[str, Any] = {
        name: arrays[name].astype(kind, casting="safe", copy=False)
        for name, kind in _DRAW_ARRAYS.items()
    }
    fit = Fit(
        tables.from_arrays(arrays),
        Settings.of(header["settings"]),
        Draws(**fields, **header["draws"]),
        header["notes"],
        header["versions"],
    )
    check(fit)
    return fit


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file, and turn whatever its content causes into an error that names it."""
    try:
        with Path(path).expanduser().open("rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}.") from None
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except (
        ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError,
        pl.exceptions.PolarsError,
    ) as error:  # fmt: skip
        raise InputError(f"{path}: {container.damaged('its header is wrong')}") from error
