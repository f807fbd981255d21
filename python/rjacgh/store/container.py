"""The bytes of a fit file: a JSON header and plain arrays, between a version and a checksum.

    8 bytes   ``\\x89RJACGH\\n``
    4 bytes   the format's version; all numbers are little-endian
    4 bytes   the length of the header
    header    JSON; its ``arrays`` lists the name, type and length of each array
    arrays    one after another, each padded with zeros to a multiple of 8 bytes
    4 bytes   the CRC-32 of all that comes before

Nothing is compressed, so the size of a file bounds the memory that reading it takes.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rjacgh.errors import InputError
from rjacgh.probes import MAX_PROBES

VERSION = 1
MAX_BYTES = 32 * 2**30
MAX_HEADER_BYTES = 64 * 2**20
_MAGIC = b"\x89RJACGH\n"
_START = struct.Struct("<8sII")
_TYPES = ("|u1", "<u2", "<u4", "<i8", "<f4", "<f8")

Arrays = Mapping[str, NDArray[Any]]


class NewerFormatError(InputError):
    """The file comes from a later release."""


def pack(header: Mapping[str, Any], arrays: Arrays) -> Iterator[bytes | memoryview]:
    """The pieces of a file. Integers take the narrowest type that holds them."""
    stored = {name: _narrow(array) for name, array in arrays.items()}
    index = [[name, array.dtype.str, len(array)] for name, array in stored.items()]
    text = json.dumps({**header, "arrays": index}, default=lambda value: value.tolist()).encode()
    text += b" " * (-len(text) % 8)
    pieces: list[bytes | memoryview] = [_START.pack(_MAGIC, VERSION, len(text)), text]
    for array in stored.values():
        pieces += [array.data, bytes(-array.nbytes % 8)]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield checksum.to_bytes(4, "little")


def read_header(stream: BinaryIO) -> tuple[dict[str, Any], int]:
    """The header, which is not yet known to be intact, and the checksum so far."""
    start = stream.read(_START.size)
    if not _MAGIC.startswith(start[: len(_MAGIC)]):
        raise InputError("is not a fit saved by rjacgh. Fits come from `rjacgh call` or Fit.save.")
    ensure(len(start) == _START.size, "it is cut short")
    _, version, length = _START.unpack(start)
    if version > VERSION:
        raise NewerFormatError(
            f"has format version {version}, and this release reads up to {VERSION}. "
            "Upgrade to a newer rjacgh."
        )
    ensure(version == VERSION and length <= MAX_HEADER_BYTES, "its first bytes are wrong")
    text = stream.read(length)
    ensure(len(text) == length, "it is cut short")
    return json.loads(text), zlib.crc32(start + text)


def unpack(stream: BinaryIO) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays of an intact file."""
    header, checksum = read_header(stream)
    index, begin = header.pop("arrays"), stream.tell()
    ensure(all(t in _TYPES and type(n) is int and n >= 0 for _, t, n in index), "a bad array")
    sizes = [-(-np.dtype(kind).itemsize * length // 8) * 8 for _, kind, length in index]
    if sum(sizes) > MAX_BYTES:
        raise InputError(f"claims more than the limit of {MAX_BYTES >> 30} GiB.")
    if any(name.startswith("column:") and length > MAX_PROBES for name, _, length in index):
        raise InputError(f"claims more than the limit of {MAX_PROBES:,} probes.")
    spare = stream.seek(0, 2) - (begin + sum(sizes) + 4)
    ensure(spare == 0, "it is cut short" if spare < 0 else "it is longer than its header says")
    stream.seek(begin)
    arrays = {}
    for (name, kind, length), size in zip(index, sizes, strict=True):
        data = stream.read(size)
        checksum = zlib.crc32(data, checksum)
        arrays[name] = np.frombuffer(data, kind, length)
    ensure(stream.read() == checksum.to_bytes(4, "little"), "its checksum is wrong")
    return header, arrays


def ensure(holds: object, fault: str) -> None:
    """Refuse a damaged file."""
    if not holds:
        raise damaged(fault)


def damaged(fault: str) -> InputError:
    return InputError(f"is damaged: {fault}. Copy it again, or fit the sample again.")


def _narrow(array: NDArray[Any]) -> NDArray[Any]:
    kind = array.dtype
    if kind.kind in "iu":
        small = array.min(initial=0) >= 0 and (top := array.max(initial=0)) < 2**32
        kind = np.min_scalar_type(top) if small else np.dtype(np.int64)
    return np.ascontiguousarray(array, kind.newbyteorder("<"))
