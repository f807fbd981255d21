"""Several samples of one patient: faint tumours, private events, real series, and the cost.

    python benchmarks/patients.py [PART...] [--seed N] [--count N]

faint     Simulated exomes with 60, 10, 3, 1 and 0% tumour, with alleles and from ratios alone.
private   A copy more or less of 20 Mb in a sample of 50%, beside ones of 40 or 60, 10 and 0%.
doubling  A second sample of the same tumour, of one that doubled since, or of an unrelated one.
real      Breast tumours under chemotherapy, against HATCHet's purities.
plasma    A real plasma sample, thinned and made up with normal counts that share its biases.
scale     CPU time against fitting apart, and the memory of 20 samples of 100,000 probes.
"""

import argparse
import logging
import resource
import time
import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl
import sets

import rjacgh

c = pl.col
SIMULATOR = sets.script("karyotypes")
CHROM, N = SIMULATOR.CHROM, SIMULATOR.CHROM.size
PRIVATE = 20 * SIMULATOR.SITES_PER_MB


def faint(seed: int, count: int) -> pl.DataFrame:
    rows = []
    for number in range(count):
        table = SIMULATOR.patient(seed, number, [0.6, 0.1, 0.03, 0.01, 0.0])
        for alleles in (None, False):
            for name, fit in rjacgh.fit_patient(table, alleles=alleles).items():
                truth, found = table.filter(sample=name), fit.probes()
                row = fit.summary() | {"alleles": alleles is None, "truth": truth["purity"][0]}
                if alleles is None and row["truth"]:
                    same = (found["major"] == truth["major"]) & (found["minor"] == truth["minor"])
                    row["wrong"] = 1 - same.mean()
                rows.append(row)
    return (
        pl.DataFrame(rows, infer_schema_length=None)
        .group_by("alleles", "truth", maintain_order=True)
        .agg(
            wrong_states=c("wrong").mean(),
            detected=(c("p_tumour") > 0.9).mean(),
            median_error=(c("purity") - c("truth")).abs().median(),
            covered=c("truth").is_between(c("purity_low"), c("purity_high")).mean(),
        )
    )


def trunk_of(rng: np.random.Generator) -> np.ndarray:
    return SIMULATOR.mutate(rng, np.ones((2, N), int), int(8 * 9 ** rng.random()), 0.6)


def exomes(rng: np.random.Generator, tumours: list[tuple[np.ndarray, float]]) -> pl.DataFrame:
    """A sample for each karyotype and purity. All have the same waves, besides their own."""
    side, heterozygous = rng.integers(2, size=N), pl.Series(rng.random(N) < 0.45)
    common, lean, tables = SIMULATOR.pink(rng, N), rng.normal(0, 0.02, N), []
    for number, (copies, purity) in enumerate(tumours):
        mixed = purity * copies + 1 - purity
        waves = 2 ** (rng.uniform(0.02, 0.06) * common + 0.03 * SIMULATOR.pink(rng, N))
        depth = 1 + rng.poisson(80 * waves * mixed.sum(0) / mixed.sum(0).mean())
        alt = rng.binomial(depth, (mixed[side, np.arange(N)] / mixed.sum(0) + lean).clip(0, 1))
        table = pl.DataFrame({
            "sample": f"s{number}", "chrom": CHROM, "log2": np.log2(depth / 80),
            "pos": 1 + (np.arange(N) - SIMULATOR.EDGES[CHROM - 1]) * 10**6 // 7,
            "ref": depth - alt, "alt": alt,
        })  # fmt: skip
        tables.append(table.with_columns(pl.when(heterozygous).then(c("ref", "alt"))))
    return pl.concat(tables)


def private(seed: int, count: int) -> pl.DataFrame:
    rows = []
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        trunk, other, doubled = trunk_of(rng), (0.4, 0.6)[number % 2], number % 3 == 2
        trunk = SIMULATOR.mutate(rng, 2 * trunk, 20, 0.75) if doubled else trunk
        usual = np.append(0, ((trunk != 1 + doubled).any(0) | np.diff(CHROM, prepend=0)).cumsum())
        first = rng.choice(np.flatnonzero(usual[PRIVATE:] == usual[:-PRIVATE]))
        changed = trunk.copy()
        changed[0, first : first + PRIVATE] += rng.choice([-1, 1])
        table = exomes(rng, [(changed, 0.5), (trunk, other), (trunk, 0.1), (trunk, 0)])
        for alleles in (None, False):
            patient = rjacgh.fit_patient(table, alleles=alleles)
            fits = [rjacgh.fit(table, sample="s0", alleles=alleles), *patient.values()]
            inside = fits[0].probes()[first : first + PRIVATE]
            region = f"{inside['chrom'][0]}:{inside['start'][0]}-{inside['end'][-1]}"
            found = pl.concat(fit.regions(region) for fit in fits)
            if alleles is None:
                has = (found["major"] + found["minor"] == changed[:, first].sum()).to_list()
            else:
                has = (
                    found["call"] == ("gain" if changed.sum() > trunk.sum() else "loss")
                ).to_list()
            pairs = patient.select(["s0", "s1"]).differences(patient.bins(200))
            rows.append({
                "alleles": alleles is None, "doubled": doubled, "alone": has[0], "together": has[1],
                "in_clear": has[2], "in_faint": has[3], "in_normal": has[4],
                "genome_differs": (pairs["p_differ"] > 0.5).mean(),
                "normal_detected": patient["s3"].summary()["p_tumour"] > 0.9,
            })  # fmt: skip
    return pl.DataFrame(rows).group_by("alleles", "doubled", maintain_order=True).mean()


def doubling(seed: int, count: int) -> pl.DataFrame:
    rows = []
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        trunk = trunk_of(rng)
        seconds = {
            "evolved": SIMULATOR.mutate(rng, trunk, 10, 0.6),
            "doubled": SIMULATOR.mutate(rng, 2 * trunk, 25, 0.75),
            "unrelated": trunk_of(rng),
        }
        for kind, second in seconds.items():
            first, later = rjacgh.fit_patient(exomes(rng, [(trunk, 0.8), (second, 0.4)])).values()
            one, row = first.summary(), later.summary()
            rows.append({
                "second": kind, "related": (row["p_related"] or one["p_related"] or 0) > 0.5,
                "first_doubled": one["p_doubled"] > 0.5, "second_doubled": row["p_doubled"] > 0.5,
                "purity_within_0.05": abs(row["purity"] - 0.4) <= 0.05,
            })  # fmt: skip
    return pl.DataFrame(rows).group_by("second", maintain_order=True).mean()


def real(*_: int) -> pl.DataFrame:
    path = sets.SHARED / "data/patients/hatchet_breast_chemo"
    published = pl.read_csv(f"{path}.published_purity.tsv.gz", separator="\t")
    found = rjacgh.fit_cohort(f"{path}.tsv.gz").summary()
    found = found.select("sample", "purity", "purity_low", "purity_high", "p_tumour", "p_doubled")
    return published.select("sample", published="purity").join(found, on="sample")


def plasma(seed: int, count: int) -> pl.DataFrame:
    """Normal counts are those that the real ones would be without their fitted levels."""
    tracks = sets.SHARED / "data/tracks/track_hg19_1000kb.tsv.gz"
    whole = rjacgh.read(sets.SHARED / "data/formats/MBC_315.ctDNA.reads.wig", sample="whole")
    probes = rjacgh.fit(whole, tracks=tracks).probes()
    whole, counts = probes[whole.columns], probes["count"].fill_null(0).to_numpy()
    noise = (c("log2") - c("mean") - c("wave")).fill_null(0)
    normal = counts / np.exp2(probes.select(c("mean").fill_null(0) + noise).to_series().to_numpy())
    rng, rows = np.random.default_rng(seed), []
    for share in (0.2, 0.1, 0.05, 0) * count:
        made_up = rng.poisson((1 - share) * normal * counts.sum() / normal.sum())
        thinned = rng.binomial(counts.astype(int), share) + made_up
        table = whole.with_columns(sample=pl.lit("thinned"), count=pl.Series(thinned, dtype=float))
        lead, row = rjacgh.fit_patient([whole, table], tracks=tracks).summary().rows(named=True)
        rows.append((share, row["p_tumour"], row["purity"] / lead["purity"], lead["purity"]))
    table = pl.DataFrame(rows, ["share", "p_tumour", "size", "undiluted"], orient="row")
    return table.group_by("share", maintain_order=True).agg(
        over_0_99=(c("p_tumour") > 0.99).mean(),
        over_0_9=(c("p_tumour") > 0.9).mean(),
        least=c("size").min(),
        most=c("size").max(),
        undiluted=c("undiluted").mean(),
    )


def series(seed: int) -> Iterator[tuple[str, pl.DataFrame]]:
    for samples, probes in ((5, 2000), (20, 2000), (5, 100_000), (20, 100_000)):
        rng, purities = np.random.default_rng(seed), 0.7 * 0.8 ** np.arange(samples)
        sites = np.arange(probes) * N // probes
        copies = trunk_of(rng).sum(0)[sites]
        columns = {
            f"s{i}": np.log2(p * copies / 2 + 1 - p) + rng.normal(0, 0.15, probes)
            for i, p in enumerate(purities)
        }
        place = {"chrom": CHROM[sites], "pos": np.arange(probes) * (3 * 10**9 // probes)}
        yield f"{samples} of {probes:,} ratios", pl.DataFrame(place | columns)
    for samples in (5, 20):
        table = SIMULATOR.patient(seed, 0, [*0.7 * 0.8 ** np.arange(samples)])
        yield f"{samples} exomes with alleles", table.drop("patient")


def scale(seed: int, _: int) -> pl.DataFrame:
    rows = []
    for name, table in series(seed):
        seconds = []
        for fit in (rjacgh.fit_cohort, rjacgh.fit_patient) * 2:
            before = time.process_time()
            fit(table, threads=1).summary()
            seconds.append(time.process_time() - before)
        apart, together = min(seconds[::2]), min(seconds[1::2])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        rows.append((name, apart, together, together / apart, peak))
    return pl.DataFrame(rows, ["samples", "apart", "together", "ratio", "peak_mb"], orient="row")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, faint, private, doubling, real, plasma)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=2007)
    parser.add_argument("--count", type=int, default=50)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=4):
        for name in args.parts:
            print(name, parts[name](args.seed, args.count), sep="\n")
