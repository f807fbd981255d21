"""Reruns the simulation study of Rueda & Díaz-Uriarte (2007), and prints its tables as Markdown.

    python benchmarks/study.py [--profiles 500] [--bench ../shared/bench]

The paper's own 500 profiles are not available. These are re-simulated by the published recipe
(Willenbrock & Fridlyand 2005), with 0, 10, 25, 50 or 65% of the probes removed in gaps.
"""

import argparse
import shutil
import time
import warnings
from pathlib import Path

import peers
import polars as pl
import sets

import rjacgh

MODELS = ("robust", "paper", "cran")
KEY = ["sample", "chrom", "start"]
RECORDED = {
    "limit": "Told the true model",
    "dnacopy": "DNAcopy",
    "dnacopy_mergelevels": "DNAcopy + mergeLevels",
    "acgh_hmm": "aCGH HMM + mergeLevels",
    "biohmm": "BioHMM + mergeLevels",
    "glad": "GLAD",
    "r_rjacgh": "R RJaCGH",
}
_CALL, _TRUTH = pl.col("call"), pl.col("truth")
#: As in the paper, each is a share of one profile's probes, and is then averaged over profiles.
MEASURES = {
    "correct": (_CALL == _TRUTH).mean(),
    "false discovery rate": (_CALL != _TRUTH).filter(_CALL != 0).mean(),
    "sensitivity": (_CALL == _TRUTH).filter(_TRUTH != 0).mean(),
    "specificity": (_CALL == 0).filter(_TRUTH == 0).mean(),
}


def read(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path, separator="\t", infer_schema_length=None)
    return table.rename({"pos": "start"}, strict=False).cast({"chrom": pl.String})


def fit_all(probes: pl.DataFrame, model: str) -> pl.DataFrame:
    """Our probabilities at the default settings, with each profile's CPU ``seconds``."""
    tables = []
    for profile in probes.rename({"start": "pos"}).partition_by("sample"):
        began = time.process_time()
        with warnings.catch_warnings(action="ignore", category=rjacgh.ConvergenceWarning):
            fit = rjacgh.fit(profile, model=model, threads=1, progress=False)
        table = fit.probes().select(*KEY, "p_loss", "p_gain")
        seconds = time.process_time() - began
        tables.append(table.with_columns(seconds=seconds, converged=fit.draws.converged))
    return pl.concat(tables)


def score(truth: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    """A row for each profile that has calls, with the measures in percent."""
    loss, gain = pl.col("p_loss"), pl.col("p_gain")
    call = pl.concat_list(loss, 1 - loss - gain, gain).list.arg_max().cast(pl.Int64) - 1
    extras = [name for name in ("seconds", "converged") if name in calls.columns]
    rows = truth.join(calls.select(*KEY, *extras, call=call), on=KEY, validate="1:1")
    measures = {name: 100 * measure for name, measure in MEASURES.items()}
    return rows.group_by("sample").agg(pl.first("gaps", "noise", *extras), **measures)


def show(title: str, table: pl.DataFrame) -> None:
    def cell(value: object) -> str:
        return f"{value:.2f}" if isinstance(value, float) else "" if value is None else str(value)

    print(f"\n### {title}\n")
    for row in [table.columns, ["---"] * table.width, *table.rows()]:
        print("|", " | ".join(map(cell, row)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--profiles", type=int, default=500)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--bench", type=Path, default=sets.SHARED / "bench")
    args = parser.parse_args()
    if not (args.bench / "tumours.tsv.gz").is_file():
        parser.error(f"{args.bench} has no tumours.tsv.gz; name its folder with --bench")

    truth = read(args.bench / "tumours.tsv.gz")
    truth = truth.filter(pl.col("sample").rank("dense") <= args.profiles)
    band = ((pl.col("noise") - 0.1) / 0.025).floor().clip(0, 3).cast(pl.Int64)
    bands = dict(enumerate(["0.100-0.125", "0.125-0.150", "0.150-0.175", "0.175-0.200"]))
    truth = truth.with_columns(gaps="missing", noise=band.replace_strict(bands))
    probes = truth.select(*KEY, "log2")

    scores = {f"rjacgh {model}": score(truth, fit_all(probes, model)) for model in args.models}
    if shutil.which("Rscript"):
        scores["DNAcopy"] = score(truth, peers.dnacopy(probes))
    for stem, name in RECORDED.items():
        calls = read(args.bench / "peers" / f"tumours.{stem}.tsv.gz")
        scores[f"{name} (recorded)"] = score(truth, calls.select(*KEY, "p_loss", "p_gain"))
    tables = [table.with_columns(method=pl.lit(name)) for name, table in scores.items()]
    every = pl.concat(tables, how="diagonal")

    print("The profiles are re-simulated by the published recipe; they are not the paper's own.")
    overall = every.group_by("method", maintain_order=True).agg(
        pl.len().alias("profiles"),
        (100 - pl.mean("correct")).alias("wrong"),
        pl.mean(*MEASURES),
        pl.mean("seconds").alias("CPU s"),
        pl.mean("converged") * 100,
    )
    show("All profiles, in percent", overall)
    for by, what in (("gaps", "percent of probes removed"), ("noise", "sd of the noise")):
        for measure in MEASURES:
            wide = every.pivot(by, index="method", values=measure, aggregate_function="mean")
            order = [str(level) for level in every[by].unique().sort()]
            show(f"{measure.capitalize()} (%), by {what}", wide.select("method", *order))


if __name__ == "__main__":
    main()
