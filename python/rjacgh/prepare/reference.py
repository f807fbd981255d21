"""What a reference says of each bin. `rjacgh.references` learns it."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints, Record, Singles, stored
from rjacgh.errors import InputError
from rjacgh.prepare.bins import find_rows

#: A sample may lack this share of the bins of its chromosomes, as an array lacks failed probes.
_MOST_ABSENT = 0.2


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Expectation(Record):
    """All that a saved reference holds."""

    #: The bins in genome order: ``chrom start end``, then any of ``target gc rmask map``.
    table: pl.DataFrame
    #: The log2 of each bin's relative depth, or its ratio; NaN for a masked bin.
    mean: Singles = stored(np.float32)
    #: Of a typical sample about what the others predict.
    variance: Singles = stored(np.float32)
    #: The variance to add in any sample, however quiet, where stretches of bins vary as one.
    erratic: Singles = stored(np.float32)
    #: One after another, each at the size that it has in a typical sample.
    components: Singles = stored(np.float32)
    #: The reads of all samples together, if they gave counts or depths.
    reads: Singles | None = stored(np.float32, optional=True)
    #: Whether ``mean`` is a depth, which is then that of two copies of X and one of Y.
    is_depth: bool
    #: False if no sample had a Y, whose depth is then a guess that only tells a sample's sex.
    knows_y: bool
    #: The rows of `Reference.summary`.
    samples: list[dict[str, Any]]
    #: By the `fingerprint` of each sample, the share of its own noise that the reference leaves.
    members: dict[str, float]
    #: Changes with anything that a fit depends on.
    digest: str
    #: The software that built it.
    versions: dict[str, str]


def fingerprint(values: Floats) -> str:
    """Tells a sample by its values, whatever its name and the order of its rows."""
    return hashlib.sha256(np.sort(values[~np.isnan(values)]).tobytes()).hexdigest()[:16]


def rows_in(bins: pl.DataFrame, table: pl.DataFrame, whose: str = "the reference") -> Ints:
    """The row of ``bins`` for each row of one sample's table, or an error if they are others."""
    rows, sample = find_rows(table, bins), table["sample"][0]
    advice = "Count all samples in the same bins, of the same genome build."
    if (rows < 0).any():
        first = table.row(int(rows.argmin()), named=True)
        raise InputError(
            f"Sample {sample!r}: {np.count_nonzero(rows < 0):,} of its {len(rows):,} bins are not "
            f"in {whose}, such as {first['chrom']}:{first['start']}-{first['end']}. {advice}"
        )
    if len(rows) < (1 - _MOST_ABSENT) * bins.height:
        chrom = bins["chrom"].to_numpy()
        there = np.count_nonzero(np.isin(chrom, list(set(chrom[rows]))))
        if len(rows) < (1 - _MOST_ABSENT) * there:
            raise InputError(
                f"Sample {sample!r} has only {len(rows):,} of the {there:,} bins that {whose} has "
                f"on its chromosomes. {advice} CNVkit's antitarget file belongs beside its target "
                "file."
            )
    return rows
