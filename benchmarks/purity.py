"""Purity, ploidy and the copies of each allele: errors and CPU time, beside ASCAT on the same data.

python benchmarks/purity.py [SET...] [--seed N] [--count N] [--ascat]
"""

import argparse
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import hard_tumours
import polars as pl
import sets

import rjacgh

c = pl.col
HARD = (*hard_tumours.TROUBLES, "mixed")
DILUTIONS = {f"arrays_{dilution}": dilution for dilution in (0.5, 0.7, 1.0)}
SETS = ("exomes", "no_normal", "normals", *DILUTIONS, *HARD, "real")
TRUTH = ("major", "minor", "subclonal", "purity", "ploidy", "doubled", "patient")
#: For arrays, ASCAT gets the best of these compressions.
GAMMAS = ("1", "0.75", "0.55")
PATIENTS = ("prostate_A12", "breast_dcis", "breast_chemo")


def samples(name: str, seed: int, count: int) -> Iterator[pl.DataFrame]:
    if name in HARD:
        return (hard_tumours.tumour(seed, number, name) for number in range(count))
    if name in DILUTIONS:
        recipe = sets.script("diluted")
        pool = pl.read_csv(recipe.POOL, separator="\t", null_values="NA", infer_schema_length=None)
        return (recipe.genome(pool, seed, i, DILUTIONS[name]) for i in range(1 + (count - 1) // 25))
    recipe, purities = sets.script("karyotypes"), [0.0] * (name == "normals")
    hidden = ["baf", "normal_ref", "normal_alt"] * (name == "no_normal")
    return (recipe.patient(seed, number, purities).drop(hidden) for number in range(count))


def ours(sample: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, object]]:
    given = sample.drop(TRUTH, strict=False)
    began = time.process_time()
    fit = rjacgh.fit(given, threads=1)
    probes = fit.probes()
    seconds, summary = time.process_time() - began, fit.summary()
    calls = probes.select("sample", c("chrom").cast(int), "major", "minor", pos="start")
    calls = calls.with_columns(purity=summary["purity"], ploidy=summary["ploidy"])
    covered = summary["purity_low"] <= sample["purity"][0] <= summary["purity_high"]
    kept = {name: summary[name] for name in ("sample", "purity", "p_solution", "p_tumour")}
    return calls, kept | {"covered": covered, "seconds": seconds}


def ascat(table: pl.DataFrame, gamma: str) -> tuple[pl.DataFrame, float]:
    """Its calls, and its CPU seconds a sample without reading or writing."""
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given"), Path(folder, "found")
        table = table.select("sample", "chrom", "pos", "log2", "baf")
        table.write_csv(given, separator="\t", null_value="NA")
        command = ["Rscript", sets.SHARED / "bench/allele_peers.R", "ascat", given, found]
        options = {"env": os.environ | {"GAMMA": gamma}, "capture_output": True, "check": True}
        seconds = float(subprocess.run(command, **options).stderr.split()[-1])
        return sets.script("score_alleles").read(str(found)), seconds


def simulated(name: str, seed: int, count: int, with_ascat: bool) -> None:
    tables = list(samples(name, seed, count))
    calls, rows = zip(*map(ours, tables), strict=True)
    truth = pl.concat(tables, how="diagonal_relaxed")
    calls, summary = pl.concat(calls), pl.DataFrame(rows)
    if name == "normals":
        print(
            f"{name:11}p_tumour over 0.9: {(summary['p_tumour'] > 0.9).sum()} of {count}; "
            f"highest {summary['p_tumour'].max():.2f}; highest purity {summary['purity'].max():.2f}"
        )
        return

    def errors(calls: pl.DataFrame, seconds: float) -> tuple[pl.DataFrame, str]:
        each = sets.script("score_alleles").by_sample(truth, calls)
        text = (
            f"wrong states {each['wrong'].mean():6.2%}  wrong LOH {each['wrong_loh'].mean():5.2%}"
        )
        # A dilution is a share of DNA, not of cells.
        text += f"  unsolved {1 - each['solved'].mean():5.1%}" * (name not in DILUTIONS)
        return each, f"{text}  {seconds:.3f} s"

    each, text = errors(calls, summary["seconds"].mean())
    if name not in DILUTIONS:
        sure = each.join(summary, on="sample").filter(c("p_solution") >= 0.9)
        text += f"  right at 0.9: {sure['solved'].sum()} of {sure.height}"
        text += f"  90% intervals cover {summary['covered'].mean():.0%}"
    print(f"{name:11}{text}")
    if with_ascat and "baf" in truth:
        tried = (errors(*ascat(truth, gamma)) for gamma in GAMMAS[: 3 if name in DILUTIONS else 1])
        print(f"{'  ASCAT':11}{min(tried, key=lambda each: each[0]['wrong'].mean())[1]}")


def real() -> None:
    """The probability of the solutions within 0.06 and 0.3 of the published one."""
    data, published = sets.SHARED / "data", {"sequenza": (0.89, 1.9)}
    files = [data / "alleles/sequenza_exome.tsv.gz"]
    for patient in PATIENTS:
        files.append(data / f"patients/hatchet_{patient}.tsv.gz")
        path = data / f"patients/hatchet_{patient}.published_purity.tsv.gz"
        for row in pl.read_csv(path, separator="\t", null_values="NA").iter_rows(named=True):
            published[row["sample"]] = (row["purity"], row["ploidy"] or 2)
    for sample in (each for file in files for each in rjacgh.read(file).partition_by("sample")):
        found, (purity, ploidy) = rjacgh.fit(sample).solutions(), published[sample["sample"][0]]
        near = ((c("purity") - purity).abs() <= 0.06) & ((c("ploidy") - ploidy).abs() <= 0.3)
        first = found.row(0, named=True)
        print(
            f"{first['sample']:11}published {purity:.2f} / {ploidy:.2f} at "
            f"{found.filter(near)['probability'].sum():.3f}; first {first['purity']:.2f} / "
            f"{first['ploidy']:.2f} at {first['probability']:.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sets", nargs="*", help=", ".join(SETS))
    parser.add_argument("--seed", type=int, default=2007)
    parser.add_argument("--count", type=int, default=100, help="samples; a 25th as many arrays")
    parser.add_argument("--ascat", action="store_true")
    args = parser.parse_args()
    if unknown := set(args.sets) - set(SETS):
        parser.error(f"no set is called {', '.join(unknown)}")
    logging.disable(logging.WARNING)
    for name in args.sets or SETS:
        real() if name == "real" else simulated(name, args.seed, args.count, args.ascat)


if __name__ == "__main__":
    main()
