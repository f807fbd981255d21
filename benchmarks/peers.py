"""Runs the peers on a probes table, and returns their levels and CPU time."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

#: A peer's level outside this range counts as a call.
NORMAL = (float(np.log2(0.9)), float(np.log2(1.1)))

_DNACOPY = """
suppressMessages(library(DNAcopy))
files <- commandArgs(TRUE)
probes <- read.delim(files[1], colClasses = c("character", "integer", "numeric", "numeric"))
set.seed(1)
level <- seconds <- numeric(nrow(probes))
for (rows in split(seq_len(nrow(probes)), probes$sample)) {
  cna <- suppressWarnings(CNA(probes$log2[rows], probes$chrom[rows], probes$start[rows]))
  time <- system.time(found <- segment(smooth.CNA(cna), verbose = 0), gcFirst = FALSE)
  level[rows] <- rep(found$output$seg.mean, found$output$num.mark)
  seconds[rows] <- time[["user.self"]] + time[["sys.self"]]
}
write.table(data.frame(level, seconds), files[2], sep = "\t", row.names = FALSE)
"""

_CNVKIT = """
import logging, sys, time
import pandas as pd
from cnvlib import segmentation
from cnvlib.cnary import CopyNumArray

logging.disable()
probes = pd.read_csv(sys.argv[1], sep="\\t", dtype={"sample": str, "chrom": str})
for _, rows in probes.groupby("sample"):
    bins = rows.rename(columns={"chrom": "chromosome"}).drop(columns="sample")
    bins = CopyNumArray(bins.assign(end=rows.start + 1, gene="-", weight=1.0, depth=1.0))
    began = time.process_time()
    found = segmentation.do_segmentation(bins, sys.argv[3]).data
    probes.loc[rows.index, "seconds"] = time.process_time() - began
    for chrom, inside in rows.groupby("chrom"):
        own = found[found.chromosome == chrom]
        index = (own.start.searchsorted(inside.start, "right") - 1).clip(0)
        probes.loc[inside.index, "level"] = own.log2.to_numpy()[index]
probes[["level", "seconds"]].to_csv(sys.argv[2], sep="\\t", index=False)
"""


def dnacopy(probes: pl.DataFrame) -> pl.DataFrame:
    """``smooth.CNA`` and ``segment`` at their defaults."""
    return _run(probes, ["Rscript"], _DNACOPY)


def cnvkit(probes: pl.DataFrame, method: str = "haar") -> pl.DataFrame:
    """CNVkit's segmentation, with equal weights, in the Python that runs ``cnvkit.py``."""
    script = Path(shutil.which("cnvkit.py") or "cnvkit.py").resolve()
    return _run(probes, [str(script.with_name("python"))], _CNVKIT, method)


def _run(probes: pl.DataFrame, program: list[str], script: str, *options: str) -> pl.DataFrame:
    """The probes that have values, with the peer's calls and each sample's CPU ``seconds``."""
    number = pl.col("chrom").rank("dense")
    probes = probes.drop_nulls("log2").sort("sample", number, "start", maintain_order=True)
    with tempfile.TemporaryDirectory() as folder:
        code, given, found = (Path(folder, name) for name in ("script", "given", "found"))
        code.write_text(script)
        table = probes.select("sample", number, "start", "log2")
        table.write_csv(given, separator="\t")
        subprocess.run([*program, code, given, found, *options], check=True)
        result = pl.read_csv(found, separator="\t", infer_schema=False).cast(pl.Float64)
    return probes.hstack(result).with_columns(
        p_loss=(pl.col("level") < NORMAL[0]).cast(pl.Float64),
        p_gain=(pl.col("level") > NORMAL[1]).cast(pl.Float64),
    )
