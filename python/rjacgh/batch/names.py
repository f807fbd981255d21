"""Where things lie in the folder of a run, and the file name of each sample."""

import hashlib
import re
import unicodedata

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


def file_names(sample: str) -> list[str]:
    """The names that a sample's fit may have, best first. No other sample has the last one."""
    stem = _UNSAFE.sub("_", sample).encode()[:_MOST_BYTES].decode(errors="ignore")
    if _WINDOWS_DEVICE.match(stem):
        stem = f"_{stem}"
    digest = hashlib.sha256(sample.encode()).hexdigest()[:16]
    return [stem + SUFFIX] * (stem == sample) + [f"{stem}~{digest}{SUFFIX}"]


def folded(file: str) -> str:
    """Equal for names that macOS or Windows takes as one."""
    return unicodedata.normalize("NFKC", file).upper().casefold()
