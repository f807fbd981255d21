"""The bytes of version 1: a JSON header and plain arrays, between a version and a checksum.

8 bytes   ``\\x89RJACGH\\n``
4 bytes   the format's version; all numbers are little-endian
4 bytes   the length of the header
header    JSON; its ``arrays`` lists the name, type and length of each array
arrays    one after another, each padded with zeros to a multiple of 8 bytes
4 bytes   the CRC-32 of all that comes before
"""

import json
import struct
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rjacgh.errors import InputError
from rjacgh.store.container import MAX_BYTES, ensure

MAX_PROBES = 100_000_000
MAX_HEADER_BYTES = 64 * 2**20
MAGIC = b"\x89RJACGH\n"
_START = struct.Struct("<8sII")
_TYPES = ("|u1", "<u2", "<u4", "<i8", "<f4", "<f8")

Arrays = Mapping[str, NDArray[Any]]


def read_header(stream: BinaryIO) -> tuple[dict[str, Any], int]:
    """The header, which is not yet known to be intact, and the checksum so far."""
    start = stream.read(_START.size)
    ensure(len(start) == _START.size, "it is cut short")
    _, version, length = _START.unpack(start)
    ensure(version == 1 and length <= MAX_HEADER_BYTES, "its first bytes are wrong")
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
