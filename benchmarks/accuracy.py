"""Wrong calls and calibration with default settings, beside peers run on the same data.

python benchmarks/accuracy.py [tumours snijders spiked impure] [--seed N] [--peers dnacopy cnvkit]
"""

import argparse
import logging
import time

import peers
import polars as pl
import sets

import rjacgh

SETS = {
    "tumours": lambda seed: sets.tumours(seed, 500),
    "snijders": lambda _seed: sets.snijders(),
    "spiked": lambda seed: sets.spiked(seed, 6),
    "impure": lambda seed: sets.impure(seed, 200),
}


def ours(probes: pl.DataFrame) -> pl.DataFrame:
    tables = []
    for sample in probes.partition_by("sample"):
        began = time.process_time()
        table = rjacgh.fit(sample, threads=1).probes()
        tables.append(table.with_columns(seconds=time.process_time() - began))
    return pl.concat(tables)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seed", type=int, default=2007)
    parser.add_argument("--peers", nargs="*", default=["dnacopy", "cnvkit"])
    options = parser.parse_args()
    logging.disable()
    methods = {"rjacgh": ours} | {name: getattr(peers, name) for name in options.peers}
    for name in options.sets:
        truth = SETS[name](options.seed)
        for method, run in methods.items():
            calls = run(truth.select("sample", "chrom", "start", "log2"))
            seconds = calls.group_by("sample").first()["seconds"].mean()
            scores = (f"{key}={value}" for key, value in sets.score(truth, calls).items())
            print(f"{name:9}{method:8}", *scores, f"seconds={seconds:.4f}", flush=True)
