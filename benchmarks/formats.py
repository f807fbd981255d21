"""CPU time to read a million rows, beside a bare polars.read_csv, and to export their fit.

python benchmarks/formats.py [--rows N] [--only read|write]
"""

import argparse
import copy
import gzip
import logging
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import cpu_seconds

import rjacgh
from rjacgh.writers import FORMATS


def bins(rows: int) -> pl.DataFrame:
    """1 kb bins on 22 chromosomes, with 200 stretches of which a third are altered."""
    rng = np.random.default_rng(1)
    row, per_chromosome = np.arange(rows), -(-rows // 22)
    level = rng.choice([-0.5, 0, 0, 0, 0, 0.4], 200)[row * 200 // rows]
    start = row % per_chromosome * 1000
    return pl.DataFrame(
        {
            "chrom": "chr" + pl.Series(row // per_chromosome + 1).cast(pl.String),
            "start": start + 1,
            "end": start + 1000,
            "log2": (level + rng.normal(0, 0.25, rows)).round(5),
        }
    )


def inputs(table: pl.DataFrame) -> Iterator[tuple[str, bytes]]:
    """The table in each of several formats."""

    def tsv(frame: pl.DataFrame, header: bool = True) -> bytes:
        return frame.write_csv(separator="\t", include_header=header).encode()

    y, ratio, before = pl.col("log2"), (2 ** pl.col("log2")).round(5), pl.col("start") - 1
    name = pl.format("rs{}", pl.row_index())
    long = tsv(table.select(pl.lit("tumour").alias("sample"), pl.all()))
    yield "long.tsv", long
    yield "long.tsv.gz", gzip.compress(long, 6)
    yield "wide.tsv", tsv(table.select("chrom", "start", "end", a=y, b=-y, c=y))
    cnr = table.select(chromosome="chrom", start=before, end="end", gene=pl.lit("-"), log2=y)
    yield "bins.cnr", tsv(cnr.with_columns(depth=ratio, weight=0.9))
    yield "bins.bedgraph", tsv(table.with_columns(before), header=False)
    values = tsv(table.select(y), header=False)
    yield "fixed.wig", b"fixedStep chrom=1 start=1 step=1000 span=1000\n" + values
    freec = table.select(Chromosome="chrom", Start="start", Ratio=ratio, MedianRatio=1.01)
    yield "freec_ratio.txt", tsv(freec.with_columns(CopyNumber=2))
    signal = {"Name": name, "Chr": "chrom", "Position": "start", "A.Log R Ratio": y}
    yield "penncnv.txt", tsv(table.select(**signal, **{"A.B Allele Freq": pl.lit(0.5)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["read", "write"])
    args = parser.parse_args()
    logging.disable()
    table = bins(args.rows)
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs(table) if args.only != "write" else ():
            (path := Path(folder, name)).write_bytes(content)
            bare = partial(pl.read_csv, path, separator="\t")
            ours, theirs = cpu_seconds(partial(rjacgh.read, path), bare)
            print(f"read  {name:20} {ours:6.3f} s  polars {theirs:6.3f} s  {ours / theirs:4.2f}x")
        if args.only == "read":
            return
        fit = rjacgh.fit(table)
        exports = [(name, "segments") for name in FORMATS if name not in ("r-object", "ascat")]
        for name, what in exports + [(name, "probes") for name in ("bedgraph", "parquet", "rds")]:
            # A copy has none of the cached summaries, as after loading.
            def export(name: str = name, what: str = what) -> None:
                copy.copy(fit).write(Path(folder, "out"), format=name, table=what)

            print(f"write {name + ' ' + what:20} {cpu_seconds(export, repeats=3)[0]:6.3f} s")


if __name__ == "__main__":
    main()
