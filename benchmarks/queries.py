"""Whether one sample's answers are honest, and how fast they come.

    python benchmarks/queries.py ../shared/bench/tumours.py [--profiles 500] [--seed 1]

The first argument is the script that simulates tumours with known copy numbers.
"""

import argparse
import runpy
import time

import numpy as np
import polars as pl

import rjacgh


def calibration_error(probability, happened):
    """The expected gap between stated probability and observed frequency, in ten bins."""
    bins = np.minimum((probability * 10).astype(int), 9)
    return np.abs(np.bincount(bins, probability - happened)).sum() / len(bins)


def matched_breakpoints(found, probes, reach=10):
    """Pair reported with true breakpoints of the same direction, nearest first and one to one.

    A pair is at most ``reach`` probes apart, or else the interval holds the truth. Returns, for
    each reported breakpoint, whether it has a partner and whether its interval holds it.
    """
    chrom, pos, copies = (probes[name].to_numpy() for name in ("chrom", "pos", "copies"))
    steps = np.diff(copies) * (np.diff(chrom) == 0)
    gaps, pairs = np.flatnonzero(steps), []
    for i, row in enumerate(found.iter_rows(named=True)):
        own = np.flatnonzero((chrom == int(row["chrom"])) & (pos <= row["pos"]))[-1]
        for gap in gaps[(chrom[gaps] == chrom[own]) & (steps[gaps] * row["step"] > 0)]:
            inside = row["start"] <= pos[gap] and pos[gap + 1] <= row["end"]
            if inside or abs(gap - own) <= reach:
                pairs.append((abs(gap - own), i, gap, inside))
    real, covered, used = np.zeros(found.height, bool), np.zeros(found.height, bool), set()
    for _, i, gap, inside in sorted(pairs):
        if not real[i] and gap not in used:
            real[i], covered[i] = True, inside
            used.add(gap)
    return found.select("probability", real=real, covered=covered), len(gaps)


def genes_with_truth(probes, rng, count=200):
    """Intervals of one to eight probes, with what is true of each."""
    chrom, pos, copies = (probes[name].to_numpy() for name in ("chrom", "pos", "copies"))
    rows = []
    for first, size in zip(
        rng.integers(len(pos), size=count), rng.integers(1, 9, count), strict=True
    ):
        span = np.arange(first, min(first + size, len(pos)))
        span = span[chrom[span] == chrom[first]]
        loss, gain = copies[span] < 2, copies[span] > 2
        facts = (loss.all(), loss.any(), gain.all(), gain.any(), np.ptp(copies[span]) > 0)
        rows.append((str(chrom[first]), int(pos[first]), int(pos[span[-1]]), *map(bool, facts)))
    names = ["chrom", "start", "end", "all_loss", "any_loss", "all_gain", "any_gain", "breakpoint"]
    return pl.DataFrame(rows, schema=names, orient="row")


def honesty(profile, count, seed):
    rng = np.random.default_rng(seed)
    breaks, genes, hidden, calls, true_breaks = [], [], [], [], 0
    copies = []
    for number in range(count):
        whole = profile(seed, number)
        # Held-out probes stand for genes that no probe covers.
        held = pl.Series(rng.random(whole.height) < 0.02)
        probes, unseen = whole.filter(~held), whole.filter(held)
        fit = rjacgh.fit(probes.select("chrom", "pos", "log2"), threads=1)
        matched, total = matched_breakpoints(fit.breakpoints(min_probability=0.05), probes)
        breaks.append(matched)
        true_breaks += total
        truth = genes_with_truth(probes, rng)
        genes.append(truth.hstack(fit.regions(truth).select("^p_.*$")))
        found = fit.regions(unseen.select("chrom", "pos")).select("p_all_loss", "p_all_gain")
        hidden.append(found.with_columns(unseen["truth"]))
        call = fit.calls(fdr=0.05)["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1})
        calls.append(pl.DataFrame([call, probes["truth"]]))
        stated = {"purity": probes["purity"][0], "ploidy": round(probes["copies"].mean(), 1)}
        segments = fit.relabel(**stated).segments()
        by_probe = segments[np.repeat(np.arange(segments.height), segments["n_probes"])]
        copies.append(
            by_probe.select("p_copy_number", right=pl.col.copy_number == probes["copies"])
        )
    copies = pl.concat(copies)
    breaks, genes, hidden = pl.concat(breaks), pl.concat(genes), pl.concat(hidden)

    reported = breaks.filter(pl.col("probability") >= 0.5)
    detected = reported.filter("real")
    pairs = {
        "breakpoints from 0.5": (reported["probability"], reported["real"]),
        "breakpoints from 0.05": (breaks["probability"], breaks["real"]),
        "copy numbers": (copies["p_copy_number"], copies["right"]),
    }
    for name in ("all_loss", "any_loss", "all_gain", "any_gain", "breakpoint"):
        pairs[f"genes, p_{name}"] = genes[f"p_{name}"], genes[name]
    for name, sign in (("loss", -1), ("gain", 1)):
        pairs[f"no probe, {name}"] = hidden[f"p_all_{name}"], hidden["truth"] == sign
    wrong = (pl.col("call") != pl.col("truth")).filter(pl.col("call") != 0).mean()
    return {
        "true breakpoints detected": detected.height / true_breaks,
        "of those, inside the 90% interval": detected["covered"].mean(),
        **{
            f"calibration error: {name}": calibration_error(p.to_numpy(), happened.to_numpy())
            for name, (p, happened) in pairs.items()
        },
        "probes with the right copy number": copies["right"].mean(),
        "realised FDR at 0.05": np.mean([table.select(wrong).item() or 0 for table in calls]),
    }


def speed(seed, n_probes=1_000_000, n_genes=20_000):
    probes = rjacgh.simulate_tumour(n_probes, seed=seed)
    fit, rng = rjacgh.fit(probes, seed=seed), np.random.default_rng(seed)
    genes = probes.sample(n_genes, seed=seed, shuffle=True).select(
        "chrom", start=pl.col("start") + rng.integers(3000, size=n_genes)
    )
    # About the lengths of human genes: a median of 25 kb, from under 1 kb to over 1 Mb.
    genes = genes.with_columns(end=genes["start"] + rng.lognormal(10.1, 1.5, n_genes).astype(int))
    print(f"CPU seconds with {n_probes:,} probes and {fit.draws.n_draws} draws")
    for name, ask in {
        f"regions, {n_genes:,} genes": lambda: fit.regions(genes),
        "breakpoints": fit.breakpoints,
        "calls": fit.calls,
        "single_clones": fit.single_clones,
        "fraction_altered": fit.fraction_altered,
    }.items():
        start = time.process_time()
        ask()
        print(f"  {name:40} {time.process_time() - start:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("simulator", help="the path of tumours.py")
    parser.add_argument("--profiles", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    figures = honesty(runpy.run_path(args.simulator)["profile"], args.profiles, args.seed)
    for name, figure in figures.items():
        print(f"{name:42} {figure:.4f}")
    speed(args.seed)
