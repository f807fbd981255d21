"""Where things lie in the folder of a run, and the file name of each sample."""

import hashlib
import re
import sys
import unicodedata
from pathlib import Path

import numpy as np
import polars as pl

from rjacgh._util.atomic import starts_like
from rjacgh.store import SUFFIX

FITS = "fits"
#: Fits of earlier runs whose samples the latest run does not have.
EARLIER = "earlier"
LOCK = ".rjacgh-lock"
REPORT = "report.html"
SUMMARY = "summary.tsv"
#: In the order in which they appear: with the summary there, the rest is whole.
TABLES = ("probes.tsv", "segments.tsv", SUMMARY)

_UNSAFE = re.compile(r"[^\w.+,() -]|^[. -]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_MOST_BYTES = 150
_REPORT = re.compile(rb'(?s)<!doctype html>.*href="data:,">\s*<title>Copy number of ')
_TABLE = re.compile(rb"sample\t(status\t(model|file)\t|chrom\tstart\tend\t.*\tp_loss\tp_normal\t)")


def file_names(sample: str) -> list[str]:
    """The names that a sample's fit may have, best first. No other sample has the last one."""
    stem = _UNSAFE.sub("_", sample).encode()[:_MOST_BYTES].decode(errors="ignore")
    encoding = sys.getfilesystemencoding()
    stem = stem.encode(encoding, errors="replace").decode(encoding).replace("?", "_")
    if _WINDOWS_DEVICE.match(stem):
        stem = f"_{stem}"
    digest = hashlib.sha256(sample.encode()).hexdigest()[:16]
    return [stem + SUFFIX] * (stem == sample) + [f"{stem}~{digest}{SUFFIX}"]


def earlier_name(probes: pl.DataFrame) -> str:
    """The name for a fit in `EARLIER`. No fit of another sample or other values has it."""
    digest = hashlib.sha256(probes["start"].to_numpy().tobytes())
    digest.update(np.nan_to_num(probes["log2"].to_numpy()).tobytes())
    stem = file_names(probes["sample"][0])[-1].removesuffix(SUFFIX)
    return f"{stem}-{digest.hexdigest()[:8]}{SUFFIX}"


def is_report(path: Path) -> bool:
    """Whether a file starts as the reports of every release do."""
    return starts_like(path, _REPORT)


def is_table(path: Path) -> bool:
    """Whether a file starts as one of the `TABLES` does."""
    return starts_like(path, _TABLE)


def folded(file: str) -> str:
    """Equal for names that macOS or Windows takes as one."""
    return unicodedata.normalize("NFKC", file).upper().casefold()
