"""The bytes of a fit or a reference: a zip archive of JSON documents and flat ``.npy`` arrays.

Nothing is compressed, so the size of a file bounds the memory that reading it takes. A zip's own
checksums leave out its directory, so its comment holds, in hex, the CRC-32 of all bytes before it.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.atomic import replacing
from rjacgh.errors import InputError

VERSION = 2
MAX_BYTES = 32 * 2**30
HEADER = "fit.json"
_ZIP = b"PK\x03\x04"
#: Where a zip has the name of its first member.
_NAME_AT = 30
_CHECKSUM_BYTES = 8
_CHUNK_BYTES = 2**20
#: An array's magic string, version, and two bytes for the length of its header.
_NPY_PREFIX = 10


class NewerFormatError(InputError):
    """The file comes from a later release."""


class Kind(NamedTuple):
    """What a file holds, which the name of its header tells."""

    header: str
    version: int
    #: What to say of any other file.
    foreign: str


FIT = Kind(
    HEADER, VERSION, "is not a fit saved by rjacgh. Fits come from `rjacgh call` or Fit.save."
)


def write(
    members: Mapping[str, Any],
    path: str | os.PathLike[str],
    force: bool,
    is_own: Callable[[Path], bool],
) -> None:
    """Write a file atomically, as `replacing` does."""
    with replacing(path, force, is_own) as partial, partial.open("w+b") as stream:
        pack(members, stream)


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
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
        raise InputError(f"{path}: {damaged('its contents are wrong')}") from error


def is_of(kind: Kind, stream: BinaryIO) -> bool:
    """Whether a file starts as one of this kind does, even if it is damaged further on."""
    start = stream.read(_NAME_AT + len(kind.header))
    return start.startswith(_ZIP) and start[_NAME_AT:] == kind.header.encode()


def pack(members: Mapping[str, Any], stream: BinaryIO) -> None:
    """Write members by name, to a file that can be read back. Equal members give equal bytes."""
    with zipfile.ZipFile(stream, "w") as archive:
        archive.comment = bytes(_CHECKSUM_BYTES)
        for name, member in members.items():
            content = io.BytesIO()
            if name.endswith(".npy"):
                np.save(content, _narrow(member), allow_pickle=False)
            else:
                content.write(json.dumps(member).encode())
            archive.writestr(zipfile.ZipInfo(name), content.getvalue())
    stream.write(_checksum(stream))


def read_header(stream: BinaryIO) -> dict[str, Any]:
    """The header of a file whose other members are not yet known to be intact."""
    return _open(stream, FIT)[1]


def unpack(stream: BinaryIO, kind: Kind = FIT) -> dict[str, Any]:
    """The members of an intact file."""
    archive, header = _open(stream, kind)
    ensure(_checksum(stream) == archive.comment, "its checksum is wrong")
    others = (name for name in archive.namelist() if name != kind.header)
    return {kind.header: header} | {name: _member(name, archive.read(name)) for name in others}


def ensure(holds: object, fault: str) -> None:
    """Refuse a damaged file."""
    if not holds:
        raise damaged(fault)


def damaged(fault: str) -> InputError:
    return InputError(f"is damaged: {fault}. Copy it again, or make it anew.")


def _open(stream: BinaryIO, kind: Kind) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    foreign = InputError(kind.foreign)
    if not _ZIP.startswith(stream.read(len(_ZIP))):
        raise foreign
    if (size := stream.seek(0, io.SEEK_END)) > MAX_BYTES:
        raise InputError(f"is past the limit of {MAX_BYTES >> 30} GiB.")
    ensure(zipfile.is_zipfile(stream), "it is cut short")
    archive = zipfile.ZipFile(stream)
    if kind.header not in archive.namelist():
        raise foreign
    entries = archive.infolist()
    ensure(
        all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
        and sum(max(entry.file_size, entry.compress_size) for entry in entries) < size,
        "its members are compressed, or claim more bytes than it has",
    )
    header = json.loads(archive.read(kind.header))
    if header["version"] > kind.version:
        raise NewerFormatError(
            f"has format version {header['version']}, and this release reads up to "
            f"{kind.version}. Upgrade to a newer rjacgh."
        )
    ensure(header["version"] == kind.version, "its version is wrong")
    ensure(len(archive.comment) == _CHECKSUM_BYTES, "it is cut short")
    return archive, header


def _checksum(stream: BinaryIO) -> bytes:
    """That of the bytes before the comment, at which it leaves the stream."""
    size, checksum = stream.seek(-_CHECKSUM_BYTES, io.SEEK_END), 0
    for done in range(stream.seek(0), size, _CHUNK_BYTES):
        checksum = zlib.crc32(stream.read(min(_CHUNK_BYTES, size - done)), checksum)
    return b"%08x" % checksum


def _member(name: str, content: bytes) -> Any:
    if not name.endswith(".npy"):
        return json.loads(content)
    # numpy's own reader would copy the array, into as much memory as its header claims.
    start = _NPY_PREFIX + int.from_bytes(content[_NPY_PREFIX - 2 : _NPY_PREFIX], "little")
    shape, dtype = _layout(content[:start])
    return np.frombuffer(content, dtype, offset=start).reshape(shape)


@lru_cache(maxsize=64)
def _layout(header: bytes) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Parsing is slow, and the arrays of a cohort have few layouts."""
    stream = io.BytesIO(header)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    ensure(len(shape) == 1 and dtype.kind in "biuf", "it has a bad array")
    return shape, dtype


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    """Integers take the narrowest type that holds them."""
    if array.dtype.kind in "iu" and array.min(initial=0) >= 0:
        top = array.max(initial=0)
        return array.astype(np.min_scalar_type(top) if top < 2**32 else np.int64, copy=False)
    return array
