"""Tracks of GC content, repeats and mappability: from WIG, bedGraph or a table, or from FASTA."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from rjacgh.data import cells, columns, depths, probes
from rjacgh.data.columns import PLACE_ROLES
from rjacgh.errors import InputError, listed
from rjacgh.readers import files
from rjacgh.readers.formats import recognise

_FASTA = re.compile(r"(?i)\.(fa|fasta|fna|fas)(\.b?gz)?$")
_NAMED = {
    "gc": re.compile(r"(?<![a-z])gc(?![a-z])"),
    "map": re.compile(r"(?<![a-z])(u?map(?![a-z])|mapp?ab)"),
    "rmask": re.compile(r"rmask|rmsk|repeat"),
}
#: Most of a genome can be mapped, and next to none has this share of G and C.
_MOST_GC = 0.7
_CHUNK = 2**24


def is_fasta(path: files.Source) -> bool:
    return bool(_FASTA.search(str(path)))


def read_track(source: files.Source | pl.DataFrame) -> pl.DataFrame:
    """``chrom start end``, then any of ``gc rmask map``, from 0 to 1 and null where unknown."""
    if isinstance(source, pl.DataFrame):
        return _shares(source, "", False)
    table = files.largest(files.open_tables(source))
    with table.locating_errors():
        form = recognise(table)
        return _shares(form.prepare(table).frame, table.file, bool(form.zero_based(table)))


def _shares(frame: pl.DataFrame, file: str, zero_based: bool) -> pl.DataFrame:
    roles = columns.find_roles(frame.columns)
    found = depths.descriptions(frame) | {"gc": roles.get("gc", "")}
    found = {kind: name for kind, name in found.items() if name and kind in depths.SHARES}
    values = [name for name in frame.columns if columns.is_value(name)]
    if not (found or values) or not columns.has_places(roles):
        raise InputError(
            "a track needs the columns chrom, start and end, and gc, map or rmask; but it has "
            f"{listed(frame.columns)}. WIG, bedGraph and a genome's FASTA will do too."
        )
    place = {role: roles[role] for role in PLACE_ROLES if role in roles}
    shares = []
    for kind, name in (found or {"": values[0]}).items():
        track = probes.assemble(frame, place | {"log2": name}, {}, with_alleles=False)
        share = depths.as_shares(track["log2"].to_numpy())
        if (share > 1.001).any() or np.isnan(share).all():
            raise InputError("a track holds shares, from 0 to 1 or in percent, but this does not.")
        shares.append(pl.Series(kind or _kind(file, share), share, nan_to_null=True))
    start, end = track["start"] + int(zero_based), track["end"]
    if (start == end).all():  # WIG without a span, or a table of positions.
        end = end + max(int(np.median(start.diff().fill_null(1).to_numpy())) - 1, 0)
    return pl.DataFrame([cells.text(track["chrom"]), start, end, *shares])


def _kind(file: str, shares: np.ndarray) -> str:
    """What a track without a header holds, by its file's name or else by its values."""
    named = [kind for kind, pattern in _NAMED.items() if pattern.search(file.lower())]
    if len(named) == 1:
        return named[0]
    return "map" if np.nanquantile(shares, 0.75) > _MOST_GC else "gc"


def sequences(path: files.Source) -> Iterator[tuple[str, bytes]]:
    """The name and the bases of each record of a FASTA file, which is read a part at a time."""
    file = Path(path).expanduser()
    name, parts = None, list[bytes]()
    try:
        with gzip.open(file) if file.suffix.lower().endswith("gz") else file.open("rb") as stream:
            while chunk := stream.read(_CHUNK) + stream.readline():
                rest, *records = chunk.split(b">")
                if name is None and rest.strip():
                    raise InputError(f"{path}: is not FASTA, whose first line starts with '>'.")
                parts.append(rest.translate(None, b"\r\n "))
                for record in records:
                    if name is not None:
                        yield name, b"".join(parts)
                    header, _, bases = record.partition(b"\n")
                    name = [*header.decode(errors="replace").split(), ""][0]
                    parts = [bases.translate(None, b"\r\n ")]
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}.") from None
    if name is not None:
        yield name, b"".join(parts)
