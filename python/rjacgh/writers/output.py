"""Output files: written whole or not at all, and compressed where the name ends in ``.gz``."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from rjacgh._util.atomic import replacing

_BGZF_BLOCK = 0xFF00
_BGZF_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"


def save(path: Path, chunks: Iterable[bytes], force: bool = False) -> None:
    """Write the chunks as they come."""
    with replacing(path, force) as partial, partial.open("wb") as stream:
        stream.writelines(_bgzf(chunks) if path.suffix.lower() == ".gz" else chunks)


def _bgzf(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Gzip in blocks (SAM specification, section 4.1), which tabix can index."""
    rest = b""
    for chunk in chunks:
        rest += chunk
        whole = len(rest) - len(rest) % _BGZF_BLOCK
        yield from (_block(rest[i : i + _BGZF_BLOCK]) for i in range(0, whole, _BGZF_BLOCK))
        rest = rest[whole:]
    if rest:
        yield _block(rest)
    yield _block(b"")


def _block(data: bytes) -> bytes:
    packed = zlib.compress(data, level=1, wbits=-15)
    size, tail = struct.pack("<H", len(packed) + 25), (zlib.crc32(data), len(data))
    return _BGZF_HEADER + size + packed + struct.pack("<II", *tail)
