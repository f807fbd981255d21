"""Our own tables, unchanged, as Parquet or as an R data frame; and fits as R objects."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import polars as pl

from rjacgh._util.atomic import replacing
from rjacgh.posterior import Posterior
from rjacgh.writers.common import Answers, Export
from rjacgh.writers.rds import write_rds

_SCHEMA_VERSION = "1"
_ROWS_IN_MEMORY = 2_000_000


def write_parquet(fits: Iterable[Answers], export: Export) -> list[Path]:
    """Large cohorts pass through temporary files, so that memory does not grow with them."""
    metadata = {
        "rjacgh.table": export.table,
        "rjacgh.schema_version": _SCHEMA_VERSION,
        "rjacgh.coordinates": "1-based, closed",
        "rjacgh.build": export.build or "unknown",
    }
    with (
        replacing(export.path, export.force) as partial,
        partial.open("wb") as stream,
        tempfile.TemporaryDirectory() as folder,
    ):
        spilled: list[pl.LazyFrame] = []
        held, rows = list[pl.DataFrame](), 0
        for table in _tables(fits, export.table):
            if rows > _ROWS_IN_MEMORY:
                part = Path(folder) / f"{len(spilled)}.parquet"
                pl.concat(held, how="diagonal_relaxed").write_parquet(part, compression="lz4")
                spilled.append(pl.scan_parquet(part))
                held, rows = [], 0
            held.append(table)
            rows += table.height
        parts = [*spilled, pl.concat(held, how="diagonal_relaxed").lazy()]
        pl.concat(parts, how="diagonal_relaxed").sink_parquet(stream, metadata=metadata)
    return [export.path]


def write_data_frame(fits: Iterable[Answers], export: Export) -> list[Path]:
    """One data frame, which R will hold in memory just as this does."""
    table = pl.concat(_tables(fits, export.table), how="diagonal_relaxed")
    write_rds(table, export.path, export.force)
    return [export.path]


def write_r_package_object(fits: Iterable[Answers], export: Export) -> list[Path]:
    """An object of the R package's class ``RJaCGH``."""
    from rjacgh.writers.r_object import write_r_object

    return write_r_object(cast("list[Posterior]", list(fits)), export.path, force=export.force)


def _tables(fits: Iterable[Answers], table: str) -> Iterator[pl.DataFrame]:
    for fit in fits:
        rows = fit.segments() if table == "segments" else fit.probes()
        yield rows.cast({pl.Enum: pl.String, pl.Categorical: pl.String})
