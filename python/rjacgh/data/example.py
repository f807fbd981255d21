"""The demo's tumour. Its genes lie where real ones do, and all else is made up."""

import numpy as np
import polars as pl

from rjacgh._util.arrays import Ints
from rjacgh.data.genome import CENTROMERES, CHROMOSOME_LENGTHS

SAMPLE, BUILD, PURITY = "simulated_tumour", "hg38", 0.62
#: RefSeq's spans on hg38, widened to whole kb.
_GENES = """
    ARID1A 1:26696-26783 MDM4 1:204516-204559 MYCN 2:15940-15948 MSH2 2:47403-47484
    VHL 3:10141-10154 BAP1 3:52401-52411 PIK3CA 3:179148-179241 PDGFRA 4:54229-54299
    TERT 5:1253-1296 APC 5:112707-112847 ESR1 6:151690-152104 EGFR 7:55019-55212
    MET 7:116672-116799 FGFR1 8:38411-38469 MYC 8:127735-127743 CDKN2A 9:21967-21996
    PTEN 10:87863-87972 FGFR2 10:121478-121599 CCND1 11:69641-69655 ATM 11:108222-108370
    KRAS 12:25205-25251 CDK4 12:57747-57753 MDM2 12:68809-68851 BRCA2 13:32315-32400
    RB1 13:48303-48482 AKT1 14:104769-104796 CDH1 16:68737-68836 TP53 17:7668-7688
    NF1 17:31094-31378 ERBB2 17:39688-39729 BRCA1 17:43044-43126 SMAD4 18:51030-51086
    STK11 19:1205-1229 CCNE1 19:29811-29825 AURKA 20:56369-56393 NF2 22:29603-29699
"""
#: The chromosome, the first and last Mb, and the major and minor copies. Later rows cover earlier.
_EVENTS = (
    ("1", 123, 250, 2, 1), ("3", 0, 72, 1, 0), ("5", 0, 48, 2, 1), ("6", 84, 171, 1, 0),
    ("8", 0, 34, 1, 0), ("8", 45, 146, 3, 1), ("9", 0, 44, 1, 0), ("9", 20.5, 23.5, 0, 0),
    ("11", 68.5, 71.5, 7, 1), ("11", 96, 136, 1, 0), ("13", 0, 115, 1, 0), ("16", 37, 91, 1, 0),
    ("17", 0, 25, 2, 0), ("17", 38.7, 40.9, 15, 1), ("20", 28, 65, 2, 1),
)  # fmt: skip
_BACKBONE_STEP, _BINS_PER_GENE, _BIN = 300_000, 12, 120
_NOISE, _DEPTH, _HETEROZYGOUS = 0.12, 150, 0.35
#: The sd of each wave, and its length in bins.
_WAVES = ((0.03, 20), (0.06, 120))


def example_tumour() -> pl.DataFrame:
    """A gene panel with a backbone of SNPs, in a tumour and its normal.

    The true copies of the tumour cells are in the columns ``major`` and ``minor``.
    """
    rng, bins = np.random.default_rng(1), _bins()
    n, chrom, megabase = bins.height, bins["chrom"].to_numpy(), bins["start"].to_numpy() / 1e6
    copies = np.ones((n, 2), np.int64)
    for name, first, last, *state in _EVENTS:
        copies[(chrom == name) & (first <= megabase) & (megabase < last)] = state
    mixed = PURITY * copies + 1 - PURITY
    log2 = np.log2(mixed.mean(1)) + rng.normal(0, _NOISE, n)
    for sd, length in _WAVES:
        window = np.hanning(length)
        log2 += np.convolve(rng.normal(0, sd, n), window / np.linalg.norm(window), "same")
    side, is_heterozygous = rng.integers(2, size=n), rng.random(n) < _HETEROZYGOUS
    counts: dict[str, Ints] = {}
    for prefix, cells in (("", mixed), ("normal_", np.ones((n, 2)))):
        depth = rng.poisson(_DEPTH * cells.mean(1))
        share = np.where(is_heterozygous, cells[np.arange(n), side] / cells.sum(1), side)
        alt = rng.binomial(depth, share.clip(0.002, 0.998))
        counts |= {f"{prefix}ref": depth - alt, f"{prefix}alt": alt}
    return bins.select(
        sample=pl.lit(SAMPLE), chrom="chr" + pl.col("chrom"), start="start",
        end=pl.col("start") + _BIN - 1, gene="gene", log2=(log2 - np.median(log2)).round(4),
        **counts, major=copies[:, 0], minor=copies[:, 1],
    )  # fmt: skip


def _bins() -> pl.DataFrame:
    """``chrom start gene``, in genome order."""
    rows: list[tuple[str, int, str | None]] = []
    for chrom, (before, after) in CENTROMERES[BUILD].items():
        starts = range(_BACKBONE_STEP, CHROMOSOME_LENGTHS[BUILD][chrom] - _BIN, _BACKBONE_STEP)
        # The short arms of acrocentric chromosomes are repeats, which no panel targets.
        first = 0 if chrom not in ("13", "14", "15", "21", "22") else after
        rows += [(chrom, at, None) for at in starts if at > first and not before < at < after]
    words = _GENES.split()
    for gene, place in zip(words[::2], words[1::2], strict=True):
        chrom, start, end = place.replace("-", ":").split(":")
        exons = np.linspace(1000 * int(start), 1000 * int(end) - _BIN, _BINS_PER_GENE)
        rows += [(chrom, int(at), gene) for at in exons]
    rows.sort(key=lambda row: (int(row[0]), row[1]))
    return pl.DataFrame(
        rows, {"chrom": pl.String, "start": pl.Int64, "gene": pl.String}, orient="row"
    )
