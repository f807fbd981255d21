"""Chromosomes laid end to end on one axis. Needs no plotting library."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints
from rjacgh.data.genome import chromosome_order
from rjacgh.data.intervals import chromosome_numbers
from rjacgh.prepare import Signal


@dataclass(frozen=True, eq=False)
class GenomeAxis:
    """Position ``p`` of chromosome ``chroms[i]`` lies at ``borders[i] + p``."""

    chroms: list[str]
    #: Where each chromosome starts, then where the last one ends.
    borders: Ints

    @classmethod
    def of_table(cls, table: pl.DataFrame) -> "GenomeAxis":
        """An axis with room for every row of a table with ``chrom`` and ``end``."""
        lengths = dict(table.group_by("chrom").agg(pl.col("end").max()).iter_rows())
        chroms = chromosome_order(lengths)
        return cls(chroms, np.cumsum([0, *(lengths[name] + 1 for name in chroms)]))

    @classmethod
    def of_signal(cls, signal: Signal) -> "GenomeAxis":
        lengths = np.maximum.reduceat(signal.end, signal.offsets[:-1]) + 1
        return cls(signal.chroms, np.cumsum([0, *lengths]))

    @property
    def labels(self) -> list[str]:
        """The names without ``chr``, which there is no room for."""
        return [name.removeprefix("chr") or name for name in self.chroms]

    def probe_places(self, signal: Signal) -> Ints:
        """Where each probe starts, on the axis of its own signal; never decreasing."""
        return np.repeat(self.borders[:-1], np.diff(signal.offsets)) + signal.start

    def find(self, names: list[str]) -> dict[str, int]:
        """The index in ``chroms`` of those names that are here, however they are spelt."""
        found = chromosome_numbers(pl.Series(names), self.chroms, None).tolist()
        return {name: index for name, index in zip(names, found, strict=True) if index >= 0}

    def place(self, table: pl.DataFrame) -> pl.DataFrame:
        """The rows whose chromosome is here, with its ``index``, and ``left`` and ``right``."""
        found = self.find(table["chrom"].unique().to_list())
        index = pl.col("chrom").replace_strict(found, default=None, return_dtype=pl.UInt32)
        table = table.with_columns(index=index).drop_nulls("index")
        origin, limit = (pl.Series(self.borders).gather(table["index"] + i) for i in (0, 1))
        table = table.with_columns(left=origin + pl.col("start"), right=origin + pl.col("end"))
        inside = table.with_columns(right=pl.min_horizontal("right", limit))
        return inside.filter(pl.col("left") <= pl.col("right"))
