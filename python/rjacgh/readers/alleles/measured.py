"""What a file of SNPs holds, before its rows are checked and its samples are paired."""

from typing import NamedTuple

import polars as pl

#: The columns of one sample, by name: any of `data.alleles.COLUMNS`, and ``count`` for a depth that
#: is not the sum of ``ref`` and ``alt``. ``alt_base`` and `BASES` serve to match it with a normal.
Columns = dict[str, pl.Series]
#: The reads of each base, from a file that does not say which two are the alleles.
BASES = ("A", "C", "G", "T")


class Measured(NamedTuple):
    #: The columns of each sample, for every row. The name "" stands for the file's.
    samples: dict[str, Columns]
    #: The sample that the file gives as the normal.
    normal: str | None = None
    #: Whether the samples are numbered, and so should take the file's name.
    numbered: bool = False
