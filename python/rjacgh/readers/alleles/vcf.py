"""VCF: each sample's reads at single-base sites, and which sample is the normal.

Neither FILTER nor GT is used. Somatic callers fail the germline sites, and give them any genotype.
"""

import io
import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Mask, Singles
from rjacgh.errors import InputError, listed
from rjacgh.readers import text
from rjacgh.readers.alleles.measured import Measured
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

_FIXED_COLUMNS = 9
#: How Mutect2, MuTect 1 and the VCF standard name the normal.
_NAMED_NORMAL = re.compile(
    r"^##normal_sample=(.+?)\s*$|\bnormal_sample_name=([^\s\"]+)|^##PEDIGREE=.*\bOriginal=([^,>\s]+)",
    re.M,
)
_NORMAL_NAME = re.compile(r"(?i)normal|germline|blood|(^|[-_.])n\d?$")
#: In germline sites, a normal has the alt allele, and about half have more of it than of the other.
#: Among somatic ones, fewer than this share do either.
_LEAST_GERMLINE_SHARE = 0.15
#: This many germline sites are of use, whatever else there is.
_ENOUGH_GERMLINE = 2000
#: Fewer sites cannot be judged.
_LEAST_SITES = 10


def parse(data: bytes, blank: Table) -> tuple[Table, Measured]:
    """The positions as a table, and the reads."""
    header, names, start = _header(data)
    found = _core.vcf_sites(data, start, header.count("\n") + 1, len(names))
    reads = found["reads"].reshape(-1, len(names), 2)
    if np.isnan(reads).all():
        raise InputError(
            "is a VCF file with no counts of reads at single-base sites, in AD or the like. If it "
            "holds segments or calls, give the probes or bins that they were made from."
        )
    if skipped := found["n_records"] - len(reads):
        log.info("%s: passed over %d records that are not single-base sites", blank.source, skipped)
    normal = _named_normal(header, names)
    if len(names) == 2:
        normal = _mutect_normal(found["mutect_normal"].reshape(-1, 2), reads, names) or normal
    _check_germline(reads, None if normal is None else names.index(normal), header)
    chrom = pl.Series("chrom", found["chroms"]).gather(found["run"])
    base = pl.Series([chr(code) for code in range(128)]).gather(found["alt"].astype(np.uint32))
    samples = {
        name: {
            "ref": pl.Series(reads[:, i, 0].astype(np.float64), nan_to_null=True),
            "alt": pl.Series(reads[:, i, 1].astype(np.float64), nan_to_null=True),
            "alt_base": base,
        }
        for i, name in enumerate(names)
    }
    table = replace(blank, frame=pl.DataFrame([chrom, pl.Series("pos", found["pos"])]))
    return table, Measured(samples, normal)


def _header(data: bytes) -> tuple[str, list[str], int]:
    """Its text, the samples, and the byte at which the records start."""
    stream = io.BytesIO(data)
    stream.seek(data.find(b"\n#CHROM") + 1)
    fields = stream.readline().decode(errors="replace").strip().split("\t")
    if fields[0] != "#CHROM":
        raise InputError("is a VCF file without the tab-separated line '#CHROM POS ...'.")
    if not (names := fields[_FIXED_COLUMNS:]):
        raise InputError("is a VCF file with no samples, and so with no counts of their reads.")
    if len(set(names)) < len(names) or "" in names:
        raise InputError(f"its samples {listed(names)} need distinct names. Rename them.")
    text.check_decoded(names)
    return data[: stream.tell()].decode(errors="replace"), names, stream.tell()


def _named_normal(header: str, names: Sequence[str]) -> str | None:
    """The order of the columns says nothing. Among many samples, nor does a name."""
    stated = {match[match.lastindex or 0] for match in _NAMED_NORMAL.finditer(header)} & set(names)
    if not stated and len(names) == 2:
        stated = set(filter(_NORMAL_NAME.search, names))
    return stated.pop() if len(stated) == 1 and len(names) > 1 else None


def _mutect_normal(marked: Mask, reads: Singles, names: Sequence[str]) -> str | None:
    """MuTect 1 orders its columns anyhow, so files that were joined differ from row to row."""
    if 2 * np.count_nonzero(marked[:, 0] != marked[:, 1]) <= len(marked):
        return None
    named = [i for i, name in enumerate(names) if _NORMAL_NAME.search(name)]
    normal = named[0] if len(named) == 1 else int(marked.sum(axis=0).argmax())
    swapped = marked[:, 1 - normal] & ~marked[:, normal]
    reads[swapped] = reads[swapped, ::-1]
    return names[normal]


def _check_germline(reads: Singles, normal: int | None, header: str) -> None:
    with np.errstate(invalid="ignore"):
        share = reads[..., 1] / (reads[..., 0] + reads[..., 1])
    variant = (share >= 0.1) & (reads[..., 1] >= 2)
    if normal is None:
        germline, why = variant & (share > 0.5), "have more alt reads than ref reads"
    else:
        variant[:, normal] = False
        germline, why = variant & (share[:, [normal]] >= 0.2), "have the alt allele in the normal"
    n, total = np.count_nonzero(germline), np.count_nonzero(variant)
    if total >= _LEAST_SITES and n < min(_LEAST_GERMLINE_SHARE * total, _ENOUGH_GERMLINE):
        why = f"only {n:,} of its {total:,} variants {why}"
    elif normal is None and "--genotype-germline-sites false" in header:
        why = "Mutect2 was run so as to skip known germline sites"
    else:
        return
    raise InputError(
        f"lists somatic sites alone: {why}. Copy number shows at the germline's heterozygous "
        "sites. Give a germline caller's VCF, allele counts at known SNPs, or that of Mutect2 "
        "with --genotype-germline-sites, unfiltered."
    )
