"""False discoveries, power and speed of the cohort analyses.

python benchmarks/cohort.py [null] [planted] [scale] [--cohorts N]

Fitting tens of thousands of samples would take hours. So `null` and `planted` fit a pool of
tumours once and draw their cohorts from it, and `scale` does so with a pool of eight. Each use of
a fit puts its chromosomes, which have equal sizes, in a new order and reverses some. That keeps
whatever the sampler does at chromosome ends. r_package.py times pREC against R.
"""

import argparse
import dataclasses
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from timing import RJACGH, measure

import rjacgh
from rjacgh import Cohort, Fit

CHROMOSOMES = 20
LEVELS = np.log2(0.6 * np.array([0, 1, 2, 3, 4, 10]) / 2 + 0.4)
SHARES = [0.01, 0.13, 0.7, 0.11, 0.04, 0.01]
RUN_ARRAYS = ("run_states", "run_levels", "run_means", "run_errors")


def profile(kind: str, size: int, rng: np.random.Generator) -> np.ndarray:
    """True log2 ratios, by chromosome and probe, with no preferred place."""
    n = CHROMOSOMES * size
    if kind == "flat":
        return np.zeros((CHROMOSOMES, size))
    if kind == "segments":
        starts = np.union1d(np.arange(0, n, size), rng.integers(n, size=60))
        levels = rng.choice(LEVELS, len(starts), p=SHARES)
        return np.repeat(levels, np.diff(starts, append=n)).reshape(-1, size)
    arms = rng.choice(LEVELS[1:4], (CHROMOSOMES, 2), p=[0.12, 0.76, 0.12])
    levels = np.repeat(arms, size // 2)
    for start in rng.integers(n, size=8):
        levels[start : start + rng.integers(2, size // 5)] += rng.choice([-0.5, 0.5])
    return levels.reshape(-1, size)


def probes(levels: np.ndarray, rng: np.random.Generator, name: str = "tumour") -> pl.DataFrame:
    chrom, probe = np.indices(levels.shape).reshape(2, -1) + 1
    pos = probe * (140_000_000 // levels.shape[1])
    log2 = levels.ravel() + rng.normal(0, 0.15, levels.size)
    return pl.DataFrame({"sample": name, "chrom": chrom, "pos": pos, "log2": log2})


def fitted(levels: np.ndarray, rng: np.random.Generator) -> Fit:
    return rjacgh.fit(probes(levels, rng), seed=int(rng.integers(2**32)), threads=1)


def rearranged(fit: Fit, rng: np.random.Generator) -> Fit:
    """The same posterior with its chromosomes shuffled, and each reversed at random."""
    draws, size = fit.draws, fit.table.height // CHROMOSOMES
    target, reverse = rng.permutation(CHROMOSOMES), rng.random(CHROMOSOMES) < 0.5
    starts, ends = draws.run_starts.astype(np.int64), draws.run_ends.astype(np.int64)
    chrom = starts // size
    within = np.where(reverse[chrom], (chrom + 1) * size - starts, ends - chrom * size)
    ends = target[chrom] * size + within
    draw = np.repeat(np.arange(draws.n_draws), np.diff(draws.run_offsets).astype(np.int64))
    order = np.argsort(draw * (fit.table.height + 1) + ends, kind="stable")
    runs = {name: getattr(draws, name)[order] for name in RUN_ARRAYS}
    moved = dataclasses.replace(draws, run_ends=ends[order].astype(np.uint32), **runs)
    # Labels are by row: the states, and then the runs.
    meaning, rows = (
        fit.interpretation,
        np.append(np.arange(len(draws.levels)), draws.run_rows[order]),
    )
    meaning = dataclasses.replace(meaning, loss=meaning.loss[rows], gain=meaning.gain[rows])
    return dataclasses.replace(fit, draws=moved, interpretation=meaning)


def drawn(pool: list[Fit], n: int, rng: np.random.Generator) -> list[Fit]:
    return [rearranged(pool[i], rng) for i in rng.choice(len(pool), n, replace=False)]


def named(fits: list[Fit]) -> Cohort:
    return Cohort({f"s{i}": fit for i, fit in enumerate(fits)})


def null(cohorts: int) -> None:
    rng = np.random.default_rng(1)
    for kind in ("segments", "arms", "flat"):
        pool = [fitted(profile(kind, 100, rng), rng) for _ in range(150)]
        for n, repeats in ((30, cohorts), (100, cohorts // 4)):
            found = [named(drawn(pool, n, rng)).recurrent(seed=i) for i in range(repeats)]
            alarms = sum(not table.is_empty() for table in found)
            print(f"null, {kind}, {n} samples: a region in {alarms} of {repeats} cohorts")


def planted(cohorts: int) -> None:
    rng = np.random.default_rng(2)
    pool = [fitted(profile("segments", 100, rng), rng) for _ in range(120)]
    errors = []
    for _ in range(cohorts // 10):
        chrom, first, carriers = rng.integers(CHROMOSOMES), rng.integers(91), []
        for _ in range(20):
            levels = profile("segments", 100, rng)
            window = levels[chrom, first : first + 10]
            window[:] = np.log2(np.maximum(2**window, 1) + 0.3)  # One more copy.
            carriers.append(fitted(levels, rng))
        found = named(carriers + drawn(pool, 80, rng)).recurrent()
        hits = found.filter(alteration="gain", chrom=str(chrom + 1))
        bounds = hits.select("start", "end").to_numpy() // 1_400_000 - [first + 1, first + 10]
        errors.append(int(abs(bounds).max(axis=1).min(initial=99)))
    right = sum(error <= 2 for error in errors)
    print(f"planted: bounds within 2 probes in {right} of {len(errors)}; worst {max(errors)}")


def scale(_: int) -> None:
    rng = np.random.default_rng(4)
    pool = [fitted(profile("segments", 4000, rng), rng) for _ in range(8)]
    with tempfile.TemporaryDirectory() as folder:
        for i in range(500):
            fit = rearranged(pool[i % len(pool)], rng)
            table = fit.table.with_columns(sample=pl.lit(f"s{i}"))
            fit = dataclasses.replace(fit, signal=dataclasses.replace(fit.signal, table=table))
            fit.save(Path(folder) / "fits" / f"s{i}.rjacgh")
        cost = measure(*RJACGH, "recurrent", folder, "-o", f"{folder}/r.tsv")
    print(f"rjacgh recurrent, 500 saved fits x 80,000 probes: {cost}")


def main() -> None:
    parts = {part.__name__: part for part in (scale, null, planted)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--cohorts", type=int, default=200)
    args = parser.parse_args()
    warnings.simplefilter("ignore", rjacgh.ConvergenceWarning)
    for name in args.parts or parts:
        parts[name](args.cohorts)


if __name__ == "__main__":
    main()
