"""The GC content, repeats and mappability of a sample's bins, from tracks on any other bins."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints
from rjacgh._util.fork import require_threads
from rjacgh._util.frames import take, with_columns
from rjacgh.data.genome import chromosome_key, matching_keys
from rjacgh.data.probes import as_frame, chromosome_runs, in_genome_order
from rjacgh.errors import InputError, listed
from rjacgh.readers.tracks import is_fasta, read_track, sequences

#: A bin that reaches further into a gap of the assembly has no known GC content.
_MOST_UNKNOWN = 0.1
#: Threads that fit samples on the same bins read a genome once between them.
_LOCK = threading.Lock()


class Tracks:
    """Some tracks, read at once but for FASTA. Remembers what they gave for the last bins."""

    def __init__(self, given: Any) -> None:
        require_threads()
        several = isinstance(given, list | tuple)
        self._tracks = [_opened(each) for each in (given if several else [given])]
        self._last: tuple[list[pl.Series], list[pl.Series]] | None = None

    def describe(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table in genome order, with the tracks' columns. The later of two tracks wins."""
        place = [table[name] for name in ("chrom", "start", "end")]
        with _LOCK:
            if not (self._last and all(map(pl.Series.equals, self._last[0], place))):
                self._last = place, [c for track in self._tracks for c in _columns(*track, table)]
            found = self._last[1]
        return with_columns(table, *found)


def _opened(source: Any) -> tuple[str, Path | dict[str, pl.DataFrame]]:
    """Its name for messages, and a FASTA file or the rows of each chromosome."""
    if not isinstance(source, str | os.PathLike):
        if (frame := as_frame(source)) is None:
            raise InputError(f"A track is a file or a frame, not {type(source).__name__}.")
        name, track = "The track", read_track(frame)
    elif is_fasta(source):
        if not (path := Path(source).expanduser().absolute()).is_file():
            raise InputError(f"{source}: there is no such file.")
        return str(source), path
    else:
        name, track = str(source), read_track(source)
    track = in_genome_order(track)[0]
    return name, {key: take(track, np.arange(r.start, r.stop)) for key, r in _chromosomes(track)}


def _chromosomes(table: pl.DataFrame) -> Iterator[tuple[str, slice]]:
    offsets, names = chromosome_runs(table["chrom"])
    keys = matching_keys(names)
    return ((keys[name], slice(*offsets[i : i + 2])) for i, name in enumerate(names))


def _columns(
    name: str, track: Path | dict[str, pl.DataFrame], table: pl.DataFrame
) -> list[pl.Series]:
    rows, found = dict(_chromosomes(table)), dict[str, Floats]()
    start, end = table["start"].to_numpy() - 1, table["end"].to_numpy()
    parts: Any = sequences(track) if isinstance(track, Path) else track.items()
    for chrom, part in parts:
        if own := rows.get(chromosome_key(chrom)):
            measure = _of_bases if isinstance(part, bytes) else _overlapping
            for kind, shares in measure(part, start[own], end[own]).items():
                found.setdefault(kind, np.full(table.height, np.nan))[own] = shares
    if not found or any(2 * np.count_nonzero(each > 0) < len(each) for each in _needed(found)):
        raise InputError(
            f"{name}: has no value for most of the bins, which lie on "
            f"{listed(rows, 5)}. Give a track of the same genome build."
        )
    return [pl.Series(kind, shares, nan_to_null=True) for kind, shares in found.items()]


def _needed(found: dict[str, Floats]) -> list[Floats]:
    """Most bins may well have no repeats."""
    return [shares for kind, shares in found.items() if kind != "rmask"]


def _overlapping(track: pl.DataFrame, start: Ints, end: Ints) -> dict[str, Floats]:
    """The mean of each column over each bin. Tracks of repeats and mappability leave out zeros."""
    edges = track["start"].to_numpy() - 1, track["end"].to_numpy()

    def total(values: Floats) -> Floats:
        sums = np.zeros(len(start))
        # A row adds its value for each base past its start, and takes it off again past its end.
        for edge, sign in zip(edges, (1, -1), strict=True):
            order = np.argsort(edge, kind="stable")
            slope, moment = (np.append(0, x[order].cumsum()) for x in (values, values * edge))
            for at, side in ((end, sign), (start, -sign)):
                before = np.searchsorted(edge[order], at)
                sums += side * (slope[before] * at - moment[before])
        return sums

    covered, found = total(np.ones(track.height)), {}
    for column in track.get_columns()[3:]:
        values = column.to_numpy()
        known = total(~np.isnan(values) * 1.0)
        bases = known if column.name == "gc" else known + (end - start - covered).clip(0)
        is_known = (known >= (1 - _MOST_UNKNOWN) * covered) & (bases > 0)
        mean = (total(np.nan_to_num(values)) / bases.clip(1)).clip(0, 1).round(4)
        found[column.name] = np.where(is_known, mean, np.nan)
    return found


def _of_bases(bases: bytes, start: Ints, end: Ints) -> dict[str, Floats]:
    """Repeats are in lower case."""

    def count(letters: bytes) -> Floats:
        flags = np.frombuffer(bases.translate(bytes(c in letters for c in range(256))), np.bool_)
        spans = zip(start.clip(0).tolist(), end.tolist(), strict=True)
        return np.array([np.count_nonzero(flags[low:high]) for low, high in spans], float)

    known = count(b"ACGTacgt")
    known[known < (1 - _MOST_UNKNOWN) * (end - start)] = np.nan
    return {"gc": count(b"GCgc") / known, "rmask": count(b"acgt") / known}
