"""CPU time of every public feature at three sizes, ranked by its gap to a baseline.

python benchmarks/features.py [--probes N] [--samples N] [--only REGEX]

The baseline of a reader is twice a bare polars.read_csv of its file. That of anything after the
fit is the default fit of the same sample or cohort, and that of another model is the default one
with as many sweeps. That of building a reference is a fit of each normal. A command's baseline also
has Python's start with numpy and polars.

"gap" is the time over the baseline, at the worse of the two larger sizes; over 1 is a miss.
"growth" is the time at the largest size over ten times that at the one before; 1 is linear.
The small size comes first, so its times include the import of any extra.
"""

import argparse
import contextlib
import copy
import io
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from formats import bins, inputs

import rjacgh
from rjacgh import plots
from rjacgh.report import write_report
from rjacgh.writers import FORMATS

#: A feature's name, the work, and the CPU seconds of its baseline.
Case = tuple[str, Callable[[], object], float]
SMALL_PROBES, SMALL_SAMPLES, COHORT_PROBES = 2000, 5, 10_000
NORMALS = 12
SHORT_RUN = {"burn_in": 20, "draws": 20}


def cpu_now() -> float:
    used = os.times()
    return time.process_time() + used.children_user + used.children_system


def seconds(action: Callable[[], object]) -> float:
    """The least CPU time, with that of child processes, of up to three runs within a second."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        start = cpu_now()
        action()
        times.append(cpu_now() - start)
    return min(times)


def python(*words: str) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *words], check=True, stdout=subprocess.DEVNULL)


def afresh(run: Callable[[], object]) -> None:
    """`call` would reuse the fits of the run before."""
    shutil.rmtree("called", ignore_errors=True)
    run()


def commands(lines: list[str], baseline: float, of: str) -> Iterator[Case]:
    start = seconds(python("-c", "import numpy, polars"))
    for line in lines:
        run = python("-m", "rjacgh", *line.split(), "-q")
        yield f"rjacgh {line} ({of})", partial(afresh, run), start + baseline


def drawn(draw: Callable[..., plt.Figure], subject: object, *args: object) -> None:
    figure = draw(subject, *args)
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def annotation(table: pl.DataFrame) -> None:
    """Write a gene for every 50 probes, and two bands for each chromosome."""
    genes = table.gather_every(50).select("chrom", "start", end=pl.col("end") + 20_000)
    genes.with_columns(name=pl.format("G{}", pl.row_index())).write_csv("genes.csv")
    ends = table.group_by("chrom").agg(pl.col("end").max())
    half = pl.col("end") // 2
    arms = [
        ends.select("chrom", start=pl.lit(1, pl.Int64), end=half, band=pl.lit("p11")),
        ends.select("chrom", start=half + 1, end="end", band=pl.lit("q11")),
    ]
    pl.concat(arms).with_columns(stain=pl.lit("gneg")).write_csv("bands.csv")


def sample_cases(n_probes: int) -> Iterator[Case]:
    table = bins(n_probes)
    annotation(table)
    for name, content in inputs(table):
        Path(name).write_bytes(content)
        bare = seconds(partial(pl.read_csv, name, separator="\t"))
        yield f"read {name}", partial(rjacgh.read, name), 2 * bare

    short = seconds(partial(rjacgh.fit, table, **SHORT_RUN))
    for option in ({"model": "paper"}, {"model": "cran"}, {"scope": "chromosome"}):
        yield f"fit {option}", partial(rjacgh.fit, table, **SHORT_RUN, **option), short

    start = cpu_now()
    fit = rjacgh.fit(table)
    fitting = cpu_now() - start
    fit.save("one.rjacgh")
    plain = "probes segments states models diagnostics summary breakpoints calls single_clones"
    uses = {name: methodcaller(name) for name in [*plain.split(), "fraction_altered", "to_arviz"]}
    uses |= {
        "repr": repr,
        "regions": methodcaller("regions", "genes.csv"),
        "arms": methodcaller("arms", "bands.csv"),
        "relabel": lambda fit: fit.relabel(min_shift=0.2, purity=0.6, ploidy=2).segments(),
        "save": methodcaller("save", "saved.rjacgh"),
        "load": lambda _: rjacgh.load("one.rjacgh"),
        "report": partial(write_report, path="report.html"),
    }
    formats = (name for name in FORMATS if name != "ascat")  # That one needs alleles.
    uses |= {f"write {name}": methodcaller("write", f"as_{name}", format=name) for name in formats}
    for draw in (plots.profile, plots.models, plots.states, plots.staying, plots.traces):
        uses[f"plot {draw.__name__}"] = partial(drawn, draw)
    for name, use in uses.items():
        # A copy has none of the cached summaries, as after loading.
        yield f"Fit {name}", lambda use=use: use(copy.copy(fit)), fitting
    lines = ["export one.rjacgh -o x.seg", "regions one.rjacgh genes.csv", "report one.rjacgh"]
    yield from commands(["call long.tsv -o called", *lines], fitting, "sample")


def cohort_cases(n_samples: int) -> Iterator[Case]:
    names = [f"s{i}" for i in range(n_samples)]
    table = bins(COHORT_PROBES).drop("log2")
    tumours = (rjacgh.simulate_tumour(COHORT_PROBES, seed=i)["log2"] for i in range(n_samples))
    wide = table.with_columns(**dict(zip(names, tumours, strict=True)))
    annotation(table)
    rng, genes = np.random.default_rng(1), pl.read_csv("genes.csv")
    pl.DataFrame({"sample": names, "age": rng.random(n_samples)}).write_csv("ages.csv")
    genes.with_columns(**{name: rng.random(len(genes)) for name in names}).write_csv("rna.csv")

    start = cpu_now()
    rjacgh.fit_cohort(wide, out="cohort")
    fitting = cpu_now() - start
    uses = {name: methodcaller(name) for name in ("summary", "segments", "frequency", "recurrent")}
    uses |= {
        "regions": methodcaller("regions", "genes.csv"),
        "prec_a": methodcaller("prec_a", "gain", p=0.2),
        "prec_s": methodcaller("prec_s", "gain"),
        "matrix": methodcaller("matrix"),
        "subgroups": methodcaller("subgroups"),
        "associate": methodcaller("associate", "ages.csv"),
        "cis": methodcaller("cis", "rna.csv"),
        "trans": methodcaller("trans", "rna.csv", genes.head(10)),
        "write seg": methodcaller("write", "cohort.seg"),
        "report": partial(write_report, path="report.html"),
        "plot sharing": lambda cohort: drawn(plots.sharing, cohort, cohort.prec_s("gain")),
    }
    for draw in (plots.frequency, plots.recurrent, plots.heatmap):
        uses[f"plot {draw.__name__}"] = partial(drawn, draw)
    for name, use in uses.items():
        yield f"Cohort {name}", lambda use=use: use(rjacgh.load("cohort")), fitting
    plain = ("recurrent", "frequency", "prec", "subgroups", "matrix", "report")
    lines = [f"{name} cohort" for name in plain]
    lines += ["associate cohort ages.csv", "expression cohort rna.csv"]
    yield from commands([f"{line} -o result" for line in lines], fitting, "cohort")


def reference_cases(n_probes: int) -> Iterator[Case]:
    rng, table = np.random.default_rng(1), bins(n_probes)
    levels = table["log2"].rolling_median(25, min_samples=1).round(1).to_numpy()
    gc, batch = rng.normal(0.42, 0.04, n_probes), rng.normal(0, 0.05, n_probes)
    depth, place = rng.lognormal(5, 0.3, n_probes), table.drop("log2").with_columns(gc=gc.round(3))
    Path("normals").mkdir()
    for name in ["tumour", *(f"normals/N{i}" for i in range(NORMALS))]:
        bias = np.exp(rng.normal(3, 1) * (gc - 0.42) + rng.normal() * batch)
        counts = rng.poisson(depth * bias * 2 ** (levels * (name == "tumour")))
        place.with_columns(count=counts).write_csv(f"{name}.tsv", separator="\t")

    fitting = seconds(partial(rjacgh.fit, table))
    yield "build_reference", partial(rjacgh.build_reference, "normals"), NORMALS * fitting
    reference, tumour = rjacgh.build_reference("normals"), rjacgh.read("tumour.tsv")
    reference.save("panel.rjref")
    yield "Reference save", partial(reference.save, "saved.rjref"), fitting
    yield "Reference load", partial(rjacgh.load, "panel.rjref"), fitting
    yield "fit with a reference", partial(rjacgh.fit, tumour, reference=reference), fitting
    yield "read with a normal", partial(rjacgh.read, "tumour.tsv", normal="normals/N0.tsv"), fitting
    yield from commands(["reference normals -o built.rjref"], NORMALS * fitting, "counts")
    yield from commands(["call tumour.tsv --reference panel.rjref -o called"], fitting, "counts")


def main() -> None:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=raw)
    parser.add_argument("--probes", type=int, default=100_000, help="of the large sample")
    parser.add_argument("--samples", type=int, default=20, help="of the large cohort")
    parser.add_argument("--only", default="", metavar="REGEX", help="the features to time")
    args = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    plt.switch_backend("Agg")
    found: dict[str, list[tuple[float, float]]] = {}
    for cases, small, large in (
        (sample_cases, SMALL_PROBES, args.probes),
        (reference_cases, SMALL_PROBES, args.probes),
        (cohort_cases, SMALL_SAMPLES, args.samples),
    ):
        for size in (small, large, 10 * large):
            print(f"{cases.__name__}({size:,})", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                for name, action, baseline in cases(size):
                    if re.search(args.only, name):
                        found.setdefault(name, []).append((seconds(action), baseline))

    print(f"Samples: {SMALL_PROBES:,}, {args.probes:,} and {10 * args.probes:,} probes.")
    print(f"Cohorts: {SMALL_SAMPLES}, {args.samples} and {10 * args.samples} × {COHORT_PROBES:,}.")
    print(f"{'CPU seconds':56}   small   large    ×10  baseline    gap growth")
    gaps = {name: max(took / base for took, base in runs[1:]) for name, runs in found.items()}
    for name in sorted(gaps, key=gaps.__getitem__, reverse=True):
        (small, _), (large, _), (largest, baseline) = found[name]
        times = "".join(f"{each:8.3f}" for each in (small, large, largest, baseline))
        print(f"{name:56}{times}{gaps[name]:8.2f}{largest / large / 10:7.2f}")


if __name__ == "__main__":
    main()
