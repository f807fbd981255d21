"""Wrong calls and calibration with default settings, beside peers run on the same data.

python benchmarks/accuracy.py [SET...] [--seed N] [--peers dnacopy cnvkit]
"""

import argparse
import logging
import time
from functools import partial

import numpy as np
import peers
import polars as pl
import sets

import rjacgh

USUAL_SEED = 2007
REGIMES = {
    "waves": 6, "flat_waves": 4, "impure": 10, "patchy_noise": 10, "subclones": 10, "short": 10,
    "low_counts": 3,
}  # fmt: skip
NOISES = ("wgs", "panel", "exome", "pink", "smooth")


def regime(name: str, seed: int) -> pl.DataFrame:
    return sets.regime(name, 1 if seed == USUAL_SEED else seed, REGIMES[name])


SETS = {
    "tumours": lambda seed: sets.tumours(seed, 500),
    "faint_tumours": lambda seed: sets.impure(seed, 200),
    "snijders": lambda _seed: sets.snijders(),
    "spiked": lambda seed: sets.spiked(seed, 6),
    **{noise: partial(sets.wavy, noise, count=6) for noise in NOISES},
    **{f"flat_{noise}": partial(sets.wavy, noise, count=6, events=0) for noise in NOISES[3:]},
    **{name: partial(regime, name) for name in REGIMES},
}


def ours(probes: pl.DataFrame, **options: float) -> pl.DataFrame:
    tables = []
    for sample in probes.partition_by("sample"):
        began = time.process_time()
        table = rjacgh.fit(sample, threads=1, **options).probes()
        tables.append(table.with_columns(seconds=time.process_time() - began))
    return pl.concat(tables)


def honesty(noise: str, seed: int) -> None:
    """The realised false discovery rate, the cover of intervals, and breakpoints without events."""
    false, segments, regions, breakpoints = [], [], [], []
    flats = sets.wavy(noise, seed, 6, 0).partition_by("sample")
    for sample, flat in zip(sets.wavy(noise, seed, 6).partition_by("sample"), flats, strict=True):
        fit, level = rjacgh.fit(sample.drop("truth")), (sample["log2"] - flat["log2"]).to_numpy()
        call = fit.calls(fdr=0.05)["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1})
        false += (call != sample["truth"]).filter(call != 0).to_list()
        windows = sample.group_by(pl.int_range(pl.len()) // 20, maintain_order=True).agg(
            pl.first("chrom", "start"), end=pl.last("start")
        )
        asked = fit.regions(windows.select("chrom", "start", "end"))
        for held, table in ((segments, fit.segments()), (regions, asked)):
            counts = table["n_probes"].to_numpy()
            true = np.add.reduceat(level, counts.cumsum() - counts) / counts
            held += ((table["mean_low"] <= true) & (table["mean_high"] >= true)).to_list()
        breakpoints.append(rjacgh.fit(flat.drop("truth")).breakpoints(min_probability=0.9).height)
    print(
        f"{noise:14}false calls at 5%: {np.mean(false):.1%}; 95% intervals cover "
        f"{np.mean(segments):.0%} of segments and {np.mean(regions):.0%} of regions; "
        f"{np.mean(breakpoints):.1f} sure breakpoints without events"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seed", type=int, default=USUAL_SEED)
    parser.add_argument("--peers", nargs="*", default=["dnacopy"])
    options = parser.parse_args()
    logging.disable()
    for name in options.sets:
        truth = SETS[name](options.seed)
        # The truth of this set is defined by that threshold.
        methods = {"rjacgh": partial(ours, min_shift=0.15) if name == "subclones" else ours}
        for method, run in (
            methods | {peer: getattr(peers, peer) for peer in options.peers}
        ).items():
            calls = run(truth.select("sample", "chrom", "start", "log2"))
            seconds = calls.group_by("sample").first()["seconds"].mean()
            scores = (f"{key}={value}" for key, value in sets.score(truth, calls).items())
            print(f"{name:14}{method:8}", *scores, f"seconds={seconds:.4f}", flush=True)
        if name in NOISES[3:]:
            honesty(name, options.seed)
