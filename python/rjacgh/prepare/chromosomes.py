"""One sample's rows in genome order, and which of them are on sex chromosomes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from rjacgh._util.arrays import Mask, run_numbers
from rjacgh.data.genome import chromosome_key, is_human, sex_chromosomes
from rjacgh.data.probes import Runs, in_genome_order
from rjacgh.settings import Settings


class Genome(NamedTuple):
    table: pl.DataFrame
    runs: Runs
    #: "X", "Y", "Z" or "W" for the chromosomes that are one.
    kinds: dict[str, str]
    #: The rows of X or Z, and those of Y or W.
    on_x: Mask
    on_y: Mask
    #: The rows of X that the input calls ``XY``.
    labelled: Mask
    #: The stated build, or "human" if the chromosomes' lengths are, or None.
    build: str | None

    @property
    def autosomal(self) -> Mask:
        return ~(self.on_x | self.on_y)

    @property
    def is_zw(self) -> bool:
        return bool({"Z", "W"} & set(self.kinds.values()))


def arrange(probes: pl.DataFrame, settings: Settings) -> Genome:
    """Put one sample's probes in order, with Illumina's ``XY`` as a part of X."""
    genome = _genome(*in_genome_order(probes), settings)
    named = {kind: name for name, kind in genome.kinds.items()}
    if not (shared := named.get("XY")):
        return genome
    own = named.get("X", shared[:-1] if chromosome_key(shared) == "XY" else "X")
    offsets, names = genome.runs
    run = run_numbers(offsets)
    chrom = pl.Series("chrom", [own if name == shared else name for name in names])[run]
    marks = (genome.table["chrom"] == shared).alias("labelled XY")
    columns = (chrom if column.name == "chrom" else column for column in genome.table)
    table, runs = in_genome_order(pl.DataFrame([*columns, marks]))
    labelled = table.drop_in_place(marks.name).to_numpy()
    return _genome(table, runs, settings)._replace(labelled=labelled)


def identify(
    table: pl.DataFrame, runs: Runs, settings: Settings
) -> tuple[dict[str, str], str | None]:
    """`Genome.kinds` and `Genome.build`, of a table in genome order."""
    offsets, names = runs
    ends = table["end"].to_numpy()[offsets[1:] - 1].tolist()
    return _identify(tuple(names), tuple(ends), settings.build, settings.sex_chromosomes)


@lru_cache(maxsize=1)  # A cohort's samples mostly share their probes.
def _identify(
    names: tuple[str, ...], ends: tuple[int, ...], build: str | None, stated: str | None
) -> tuple[dict[str, str], str | None]:
    build = build or ("human" if is_human(dict(zip(names, ends, strict=True))) else None)
    return sex_chromosomes(names, build is not None, stated), build


def _genome(table: pl.DataFrame, runs: Runs, settings: Settings) -> Genome:
    kinds, build = identify(table, runs, settings)
    (offsets, names), (on_x, on_y, labelled) = runs, np.zeros((3, table.height), np.bool_)
    for name, kind in kinds.items():
        first = names.index(name)
        rows = slice(*offsets[first : first + 2])
        on_x[rows], on_y[rows] = kind in ("X", "Z"), kind in ("Y", "W")
    return Genome(table, runs, kinds, on_x, on_y, labelled, build)
