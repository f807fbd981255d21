"""The bytes of a fit file: a zip archive of JSON documents and flat ``.npy`` arrays.

Nothing is compressed, so the size of a file bounds the memory that reading it takes. A zip's own
checksums leave out its directory, so its comment holds, in hex, the CRC-32 of all bytes before it.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rjacgh.errors import InputError

VERSION = 2
MAX_BYTES = 32 * 2**30
HEADER = "fit.json"
_ZIP = b"PK\x03\x04"
_CHECKSUM_BYTES = 8
_CHUNK_BYTES = 2**20


class NewerFormatError(InputError):
    """The file comes from a later release."""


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
    return _open(stream)[1]


def unpack(stream: BinaryIO) -> dict[str, Any]:
    """The members of an intact file."""
    archive, header = _open(stream)
    ensure(_checksum(stream) == archive.comment, "its checksum is wrong")
    others = (name for name in archive.namelist() if name != HEADER)
    return {HEADER: header} | {name: _member(name, archive.read(name)) for name in others}


def ensure(holds: object, fault: str) -> None:
    """Refuse a damaged file."""
    if not holds:
        raise damaged(fault)


def damaged(fault: str) -> InputError:
    return InputError(f"is damaged: {fault}. Copy it again, or fit the sample again.")


def _open(stream: BinaryIO) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    foreign = InputError("is not a fit saved by rjacgh. Fits come from `rjacgh call` or Fit.save.")
    if not _ZIP.startswith(stream.read(len(_ZIP))):
        raise foreign
    if (size := stream.seek(0, io.SEEK_END)) > MAX_BYTES:
        raise InputError(f"is past the limit of {MAX_BYTES >> 30} GiB.")
    ensure(zipfile.is_zipfile(stream), "it is cut short")
    archive = zipfile.ZipFile(stream)
    if HEADER not in archive.namelist():
        raise foreign
    entries = archive.infolist()
    ensure(
        all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
        and sum(max(entry.file_size, entry.compress_size) for entry in entries) < size,
        "its members are compressed, or claim more bytes than it has",
    )
    header = json.loads(archive.read(HEADER))
    if header["version"] > VERSION:
        raise NewerFormatError(
            f"has format version {header['version']}, and this release reads up to {VERSION}. "
            "Upgrade to a newer rjacgh."
        )
    ensure(header["version"] == VERSION, "its version is wrong")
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
    start = io.BytesIO(content)
    np.lib.format.read_magic(start)
    shape, _, dtype = np.lib.format.read_array_header_1_0(start)
    ensure(len(shape) == 1 and dtype.kind in "biuf", "it has a bad array")
    return np.frombuffer(content, dtype, offset=start.tell()).reshape(shape)


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    """Integers take the narrowest type that holds them."""
    if array.dtype.kind in "iu" and array.min(initial=0) >= 0:
        top = array.max(initial=0)
        return array.astype(np.min_scalar_type(top) if top < 2**32 else np.int64, copy=False)
    return array
