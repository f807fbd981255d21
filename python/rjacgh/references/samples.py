"""The samples of a reference, gathered into one matrix on the same bins."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints, Singles
from rjacgh.data import depths
from rjacgh.data.probes import as_frame, by_sample, to_probes
from rjacgh.data.samples import find_columns, in_parts
from rjacgh.errors import InputError, listed
from rjacgh.prepare import counts
from rjacgh.prepare.bins import find_rows
from rjacgh.prepare.chromosomes import Genome, arrange
from rjacgh.prepare.empty import off_target
from rjacgh.prepare.reference import fingerprint, rows_in
from rjacgh.readers.folders import expand
from rjacgh.settings import Settings

MAX_SAMPLES = 2000
#: Sums of smaller values stay finite in single precision.
_LARGEST = 1e30
#: The share of its bins that a sample may have beyond those of the samples before it.
_MOST_NEW = 0.2


class Samples(NamedTuple):
    names: list[str]
    fingerprints: list[str]
    #: In genome order: ``chrom start end``, and what describes them.
    genome: Genome
    #: A row for each sample; NaN where it has no value.
    values: Singles
    #: Whether they are counts or depths, and not logs.
    is_counts: bool


def gather(data: Any, read_options: Mapping[str, Any], settings: Settings) -> Samples:
    """Read a few samples at a time, and keep only their values."""
    if "normal" in read_options:
        raise InputError("A reference is learned from the samples' own counts. Leave out normal.")
    inputs = list(data) if isinstance(data, list | tuple | Iterator) else [data]
    found = _Gathered()
    for source in expand(map(_source, inputs), raw=True):
        if isinstance(source, Path):
            found.add(counts.read(source, **read_options, _spill=found.add))
            continue
        columns = find_columns(source, {})[1]
        for part in in_parts(columns, source.height):
            found.add(to_probes(source.drop(set(columns.values()) - set(part.values()))))
    return found.samples(settings)


def _source(given: Any) -> Path | pl.DataFrame:
    if isinstance(given, str | os.PathLike):
        return Path(given).expanduser()
    frame = as_frame(given)
    return to_probes(given) if frame is None else frame


class _Gathered:
    def __init__(self) -> None:
        self._bins = pl.DataFrame()
        self._values: dict[str, Singles] = {}
        self._fingerprints: list[str] = []
        #: The samples that have "count", and those that have "log2": surely, and probably.
        self._guesses: dict[str, list[str]] = {}
        self._scales: dict[str, list[str]] = {}

    def add(self, probes: pl.DataFrame) -> None:
        for name, table in by_sample(probes):
            if name in self._values:
                raise InputError(f"Two samples are called {name!r}. Give each its own name.")
            if len(self._values) == MAX_SAMPLES:
                raise InputError(f"A reference takes at most {MAX_SAMPLES:,} samples. Choose some.")
            table = counts.measured(table, may_be_counts=False)
            rows, is_logs = self._rows(table), "log2" in table
            values = table["log2"].to_numpy() if is_logs else counts.checked(table, "count")
            scale, is_sure = depths.scale_of(values) if is_logs else ("count", True)
            (self._scales if is_sure else self._guesses).setdefault(scale, []).append(name)
            self._fingerprints.append(fingerprint(values))
            if "weight" in table:
                values = np.where(table["weight"].to_numpy() == 0, np.nan, values)
            self._values[name] = np.full(self._bins.height, np.nan, np.float32)
            self._values[name][rows] = values.clip(-_LARGEST, _LARGEST)

    def samples(self, settings: Settings) -> Samples:
        if not self._values:
            raise InputError("There are no samples. Give files, a folder or a table.")
        if len(self._scales) > 1:
            raise InputError(
                f"{listed(self._scales['count'], 3)} seem to be counts or depths, and "
                f"{listed(self._scales['log2'], 3)} logs. Give all samples on one scale."
            )
        bins = self._bins.drop("target") if self._bins["target"].min() == 1 else self._bins
        genome = arrange(bins.with_row_index("row"), settings)
        order, names = genome.table.drop_in_place("row").to_numpy(), list(self._values)
        matrix = np.empty((len(names), bins.height), np.float32)
        for row, name in zip(matrix, names, strict=True):
            own = self._values.pop(name)
            row[:] = np.pad(own, (0, len(row) - len(own)), constant_values=np.nan)[order]
        scales = self._scales or self._guesses
        return Samples(
            names,
            self._fingerprints,
            genome,
            matrix,
            max(scales, key=lambda s: len(scales[s])) == "count",
        )

    def _rows(self, table: pl.DataFrame) -> Ints:
        """Where a sample's bins are among all. An array may add probes that the others lacked."""
        if not self._values:
            self._bins = _bins(table)
        rows = find_rows(table, self._bins)
        if 0 < (rows < 0).mean() <= _MOST_NEW:
            self._bins = pl.concat([self._bins, _bins(table.filter(rows < 0))], how="diagonal")
        if (rows < 0).any() or len(rows) < self._bins.height:
            return rows_in(self._bins, table, f"sample {next(iter(self._values))!r}")
        return rows


def _bins(table: pl.DataFrame) -> pl.DataFrame:
    kept = [table[name] for name in ("chrom", "start", "end", *depths.SHARES) if name in table]
    return pl.DataFrame([*kept, pl.Series("target", ~off_target(table), pl.Float64)])
