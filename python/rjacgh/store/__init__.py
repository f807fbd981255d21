"""Saves and loads a `Posterior`: one versioned, checksummed file, which holds data and no code.

Each field of the signal, its alleles, the draws and the interpretation is saved under its own name:
as an array if it is declared with `stored`, and otherwise in the header. Loading decides nothing
anew.
"""

import dataclasses
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import polars as pl

from rjacgh._util.atomic import replacing
from rjacgh.errors import InputError
from rjacgh.models import Draws
from rjacgh.posterior import Interpretation, Posterior
from rjacgh.prepare import Signal
from rjacgh.prepare.alleles.record import Alleles
from rjacgh.settings import Settings
from rjacgh.store import container, tables, version1
from rjacgh.store.checks import check

SUFFIX = ".rjacgh"
_RECORDS: dict[str, Any] = {"signal": Signal, "draws": Draws, "interpretation": Interpretation}


def save(fit: Posterior, path: str | os.PathLike[str], force: bool = False) -> None:
    """Write a fit atomically, over no file but a fit of its sample. Equal fits give equal bytes."""

    def is_own(old: Path) -> bool:
        try:
            return peek(old)[0] == fit.sample
        except InputError:
            return False

    with replacing(path, force, is_own) as partial, partial.open("w+b") as stream:
        container.pack(_encode(fit), stream)


def load(path: str | os.PathLike[str]) -> Posterior:
    """Read a fit of any version, and check all of it."""
    with _reading(path) as stream:
        reader = version1 if version1.recognises(stream) else container
        return _decode(reader.unpack(stream))


def peek(path: Path) -> tuple[str, Settings]:
    """A fit's sample and settings, from its header alone."""
    with _reading(path) as stream:
        header = (version1 if version1.recognises(stream) else container).read_header(stream)
        return str(header["sample"]), Settings.of(header["settings"])


def _encode(fit: Posterior) -> dict[str, Any]:
    header: dict[str, Any] = {
        "version": container.VERSION,
        "sample": fit.sample,
        "settings": dataclasses.asdict(fit.settings),
        "versions": fit.versions,
    }
    members = {container.HEADER: header, **tables.to_members(fit.table)}
    records = {part: getattr(fit, part) for part in _RECORDS} | {"alleles": fit.signal.alleles}
    for part, record in records.items():
        for field in dataclasses.fields(record) if record else ():
            value = getattr(record, field.name)
            if not field.metadata and field.name not in ("table", "alleles"):
                header.setdefault(part, {})[field.name] = value
            elif field.metadata and value is not None:
                members[f"{part}/{field.name}.npy"] = value
    return members


def _decode(members: Mapping[str, Any]) -> Posterior:
    header = members[container.HEADER]

    def record(part: str, kind: Any) -> Any:
        arrays = {
            field.name: array.astype(field.metadata["dtype"], casting="safe", copy=False)
            for field in dataclasses.fields(kind)
            if (array := members.get(f"{part}/{field.name}.npy")) is not None
        }
        return kind(**header[part], **arrays)

    header["signal"]["table"] = tables.from_members(members)
    header["signal"]["alleles"] = record("alleles", Alleles) if "alleles" in header else None
    records = {part: record(part, kind) for part, kind in _RECORDS.items()}
    settings = Settings.of(header["settings"])
    check(fit := Posterior(settings=settings, versions=header["versions"], **records))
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
        ArithmeticError, AttributeError, LookupError, RuntimeError, SyntaxError, TokenError,
        TypeError, ValueError, EOFError, zipfile.BadZipFile, pl.exceptions.PolarsError,
    ) as error:  # fmt: skip
        raise InputError(f"{path}: {container.damaged('its contents are wrong')}") from error
