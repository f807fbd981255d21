"""Writes the simulated files that the manual's examples use, into the current folder.

Most show one tumour, that of `rjacgh demo`, as different assays would see it.
"""

from pathlib import Path

import numpy as np
import polars as pl

import rjacgh
from rjacgh.data.example import PURITY, example_tumour

rng = np.random.default_rng(1)
tumour = example_tumour().with_columns(copies=pl.col("major") + pl.col("minor"))


def write(table: pl.DataFrame, name: str, title: str = "") -> None:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(title + table.write_csv(separator="\t", float_precision=4), "utf-8")


def ratio(bins: pl.DataFrame, purity: float) -> np.ndarray:
    return purity * bins["copies"].to_numpy() / 2 + 1 - purity


def gc(bins: pl.DataFrame) -> np.ndarray:
    megabase = bins["start"].to_numpy() // 1_000_000
    return 0.42 + 0.04 * np.sin(megabase / 7) + 0.02 * np.sin(megabase * 2.4)


def panel() -> None:
    bins = tumour.select(
        chromosome="chrom", start=pl.col("start") - 1, end="end", gene=pl.col("gene").fill_null("-")
    )
    write(bins.with_columns(depth=150.0, log2=tumour["log2"], weight=1.0), "tumour.cnr")
    capture, batch = rng.lognormal(6, 0.3, bins.height), rng.normal(0, 0.05, bins.height)
    for name, purity in {"tumour": PURITY, **{f"normals/N{i}": 0.0 for i in range(8)}}.items():
        bias = np.exp(rng.normal(5, 1.5) * (gc(tumour) - 0.42) + rng.normal() * batch)
        depth = rng.poisson(capture * bias * ratio(tumour, purity)) / 1.2
        write(bins.with_columns(depth=depth, log2=np.log2(depth)), f"{name}.targetcoverage.cnn")
    genes = bins.filter(pl.col("gene") != "-").group_by("chromosome", "gene", maintain_order=True)
    spans = genes.agg(pl.min("start"), pl.max("end")).select("chromosome", "start", "end", "gene")
    spans.write_csv("genes.bed", separator="\t", include_header=False)


def pair() -> None:
    sites = tumour.select(
        pl.col("chrom").alias("#CHROM"), POS="start", ID=pl.lit("."), REF=pl.lit("A"),
        ALT=pl.lit("G"), QUAL=pl.lit("."), FILTER=pl.lit("."), INFO=pl.lit("."),
        FORMAT=pl.lit("AD"), tumour=pl.format("{},{}", "ref", "alt"),
        normal=pl.format("{},{}", "normal_ref", "normal_alt"),
    )  # fmt: skip
    depths = '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Allelic depths">'
    write(sites, "pair.vcf", f"##fileformat=VCFv4.2\n{depths}\n")


def arrays() -> None:
    probes = tumour.with_row_index("name").with_columns(name=pl.format("snp{}", "name"))
    write(probes.select("chrom", pos="start", log2="log2"), "array.tsv")
    write(probes.select(Name="name", Chr="chrom", Position="start"), "positions.tsv")
    report = probes.select(
        pl.col("name").alias("SNP Name"),
        pl.lit("tumour").alias("Sample ID"),
        (pl.col("alt") / (pl.col("ref") + pl.col("alt"))).alias("B Allele Freq"),
        pl.col("log2").alias("Log R Ratio"),
    )
    write(report, "FinalReport.txt", "[Header]\n[Data]\n")


def plasma() -> None:
    start = pl.col("start") // 1_000_000 * 1_000_000 + 1
    bins = tumour.group_by("chrom", start, maintain_order=True).agg(pl.median("copies"))
    places = bins.select("chrom", "start", end=pl.col("start") + 999_999)
    write(places.with_columns(gc=gc(bins)), "gc.tsv")
    for name, purity in {"plasma": 0.3, "follow-up": 0.04}.items():
        expected = 1500 * np.exp(3 * (gc(bins) - 0.42)) * ratio(bins, purity)
        write(places.with_columns(count=rng.poisson(expected)), f"{name}.tsv")


def cohort() -> None:
    """Every other tumour is ER-positive and gains MYC, whose expression follows its copies."""
    names, positive = [f"T{i + 1}" for i in range(40)], np.arange(40) % 2
    wide = rjacgh.simulate_tumour(2000).select("chrom", pos="start")
    gain = 0.5 * ((wide["chrom"] == "chr8") & wide["pos"].is_between(120e6, 135e6)).to_numpy()
    for i, name in enumerate(names):
        log2 = rjacgh.simulate_tumour(2000, seed=i)["log2"] + positive[i] * gain
        wide = wide.with_columns(log2.alias(name))
    write(wide, "tumours.tsv")
    for name in names[:4]:
        write(wide.select("chrom", "pos", log2=name), f"ratios/{name}.tsv")
    status = np.where(positive, "positive", "negative")
    write(pl.DataFrame({"sample": names, "ER": status}), "phenotypes.tsv")
    myc, egfr = rng.normal([8 + 2 * wide[names].to_numpy()[gain > 0].mean(0), np.full(40, 6)], 0.5)
    write(pl.DataFrame({"sample": names, "MYC": myc, "EGFR": egfr}), "expression.tsv")


for assay in (panel, pair, arrays, plasma, cohort):
    assay()
