"""The genes and bands of a report. All its samples share them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from rjacgh.cohort import Cohort
from rjacgh.data.intervals import arms_of, band_names, chromosome_numbers, short_name
from rjacgh.data.probes import distinct
from rjacgh.plots.axis import GenomeAxis
from rjacgh.readers.intervals import read_cytobands, read_intervals
from rjacgh.report.cancer_genes import is_target
from rjacgh.report.packing import pack, plain


@dataclass(frozen=True, eq=False)
class Annotation:
    """Either table may be None."""

    #: ``row name chrom start end band known``.
    genes: pl.DataFrame | None
    bands: pl.DataFrame | None

    @classmethod
    def of(cls, cohort: Cohort, genes: Any, cytobands: Any) -> "Annotation":
        bands = None if cytobands is None else read_cytobands(cytobands)
        table = cohort.named_genes if genes is None else read_intervals(genes)
        if table is None or table.is_empty():
            return cls(None, bands)
        band = pl.lit(None, pl.String) if bands is None else band_names(table, bands)
        table = table.with_columns(band=band, known=is_target(pl.col("name")))
        return cls(table.with_row_index("row"), bands)

    @cached_property
    def arms(self) -> pl.DataFrame | None:
        return None if self.bands is None else arms_of(self.bands)

    def places(self, table: pl.DataFrame) -> pl.Series:
        """Each row's bands, or else its position in Mb."""
        start, end = ((pl.col(side) / 1e6).round(1) for side in ("start", "end"))
        span = pl.concat_str(
            start, pl.when(end > start).then(end), separator="-", ignore_nulls=True
        )
        place = pl.format("{}:{} Mb", "chrom", span)
        if self.bands is not None:
            place = pl.coalesce(band_names(table, self.bands), place)
        return table.select(place=place).to_series()

    def packed(self) -> str:
        tables = {}
        if self.genes is not None:
            tables["genes"] = plain(self.genes.drop("row"))
        if self.bands is not None:
            name = short_name(pl.col("chrom")) + pl.col("band").str.extract("([pq].*)")
            tables["bands"] = plain(self.bands.with_columns(name=name.fill_null(pl.col("band"))))
        return pack(tables, {})

    def axis_document(self, axis: GenomeAxis, build: str | None = None) -> dict[str, Any]:
        """An axis, and where it has the chromosomes that the annotation names."""
        tables = [table["chrom"] for table in (self.genes, self.bands) if table is not None]
        names = [name for chrom in tables for name in distinct(chrom)]
        numbers = chromosome_numbers(pl.Series(names, dtype=pl.String), axis.chroms, build)
        return {
            "chroms": axis.chroms,
            "labels": axis.labels,
            "borders": axis.borders.tolist(),
            "spellings": [
                (name, i) for name, i in zip(names, numbers.tolist(), strict=True) if i >= 0
            ],
        }
