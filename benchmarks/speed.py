"""CPU time of a default fit with its probes table, beside DNAcopy's in the same run.

python benchmarks/speed.py [tumours bac wavy spiked dense million threads command around] [--seed N]
"""

import argparse
import contextlib
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import peers
import polars as pl
import sets
from timing import BARE_START, RJACGH, measure

import rjacgh
from rjacgh import _core
from rjacgh.cli import main

_MEMORY = """
import sys, polars, rjacgh
rjacgh.fit(polars.read_ipc(sys.argv[1]), threads=2).probes()
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def compare(label: str, probes: pl.DataFrame, second_seed: bool = False) -> None:
    """One row: means over the samples of ``probes``."""
    samples = probes.partition_by("sample")
    began = time.process_time()
    fits = [rjacgh.fit(sample, threads=1) for sample in samples]
    tables = [fit.probes() for fit in fits]
    ours = (time.process_time() - began) / len(samples)
    theirs = peers.dnacopy(probes).group_by("sample").first()["seconds"].to_numpy().mean()
    work = sum(fit.draws.sweeps[0] * fit.draws.n_chains * fit.table.height for fit in fits)
    row = (
        f"{label:28}{probes.height // len(samples):>10,} probes  rjacgh {ours:7.4f} s  "
        f"DNAcopy {theirs:7.4f} s  {theirs / ours:5.1f}x  "
        f"{1e9 * ours * len(samples) / work:5.1f} ns a probe and sweep  "
        f"converged {sum(fit.draws.converged for fit in fits)}/{len(fits)}"
    )
    if second_seed:
        first, second = tables[0], rjacgh.fit(samples[0], seed=2).probes()
        change = sum((first[name] - second[name]).abs() for name in ("p_loss", "p_gain"))
        same = (first["call"] == second["call"]).mean()
        row += f"  seeds: {same:.2%} agree, Δp {change.mean():.4f}"
    print(row, flush=True)


def million(seed: int) -> None:
    probes = sets.spiked(seed, 1, 13).drop("truth")
    compare("spiked, a million", probes)
    with tempfile.TemporaryDirectory() as folder:
        probes.write_ipc(path := Path(folder, "probes"))
        peak = int(subprocess.check_output([sys.executable, "-c", _MEMORY, path]))
    print(f"peak memory of the whole process, on two threads: {peak / 1024:.0f} MB")


def threads(seed: int) -> None:
    large, cohort = sets.spiked(seed, 1, 13), sets.tumours(seed, 200)
    jobs = {
        "a million probes": lambda n: rjacgh.fit(large, threads=n).probes(),
        "200 tumours": lambda n: rjacgh.fit_cohort(cohort, threads=n),
    }
    for label, job in jobs.items():
        best = {1: float("inf"), 2: float("inf")}
        for n in (1, 2) * 3:
            began = time.perf_counter()
            job(n)
            best[n] = min(best[n], time.perf_counter() - began)
        one, two = best.values()
        print(f"{label}: {one:.2f} s on one thread, {two:.2f} s on two, {one / two:.2f}x")


def command(seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sets.tumours(seed, 1).write_csv(path := Path(folder, "probes.tsv"), separator="\t")
        bare = min(measure(*BARE_START) for _ in range(7))
        call = min(measure(*RJACGH, "call", path, "-o", f"{folder}/{i}") for i in range(7))
    print(
        f"rjacgh call: {call.wall:.3f} s ({call.cpu:.3f} s CPU); "
        f"importing numpy and polars: {bare.wall:.3f} s ({bare.cpu:.3f} s CPU)"
    )


def around(seed: int) -> None:
    """What a fit costs outside its sampler, and `call` beside its fits: the least of three runs."""
    inside, sample = [0.0], _core.sample_robust

    def timed(job: object) -> object:
        began = time.process_time()
        draws = sample(job)
        inside[0] += time.process_time() - began
        return draws

    def costs(action: Callable[[], object], count: int) -> Iterator[tuple[float, float]]:
        """Milliseconds for each sample, outside the sampler and in all."""
        for _ in range(3):
            inside[0], began = 0.0, time.process_time()
            with mock.patch.object(_core, "sample_robust", timed):
                action()
            whole = time.process_time() - began
            yield 1000 * (whole - inside[0]) / count, 1000 * whole / count

    def fits(label: str, table: pl.DataFrame) -> float:
        each = table.select("sample", "chrom", "start", "log2").partition_by("sample")
        runs = costs(lambda: [len(rjacgh.fit(s, threads=1).probes()) for s in each], len(each))
        outside, whole = min(runs)
        print(f"{label}, {table.height // len(each):,} probes: {outside:.2f} of {whole:.1f} ms")
        return whole

    fits("spiked", sets.spiked(seed, 2))
    fits("Snijders", sets.snijders())
    fitting = fits("simulated tumours", tumours := sets.tumours(seed, 60))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for (name,), probes in tumours.group_by("sample"):
            probes["chrom", "start", "log2"].write_csv(f"{name}.tsv", separator="\t")
        words = ["call", *map(str, Path().glob("*.tsv")), "-q", "--threads", "1", "-o"]
        outside, whole = min(costs(lambda: main([*words, tempfile.mkdtemp(dir=".")]), 60))
    print(f"call on those: {outside:.1f} of {whole:.1f} ms, {whole / fitting:.2f} times the fits")


def dense(_seed: int) -> None:
    for name in sets.DENSE:
        for sample in sets.real(name).partition_by("sample"):
            compare(f"{name[:12]} {sample['sample'][0]}", sample, second_seed=True)


def bac(_seed: int) -> None:
    compare("snijders", sets.snijders())
    for name in ("colorectal", "horlings_breast", "lymphoma", "wilting"):
        compare(name, sets.real(name))


def wavy(seed: int) -> None:
    for noise in ("wgs", "panel", "exome", "pink", "smooth"):
        compare(noise, sets.wavy(noise, seed, 6))


PARTS = {
    "tumours": lambda seed: compare("simulated tumours", sets.tumours(seed, 200)),
    "bac": bac,
    "wavy": wavy,
    "spiked": lambda seed: compare("spiked", sets.spiked(seed, 3)),
    "dense": dense,
    "million": million,
    "threads": threads,
    "command": command,
    "around": around,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=31)
    options = parser.parse_args()
    logging.disable()
    rjacgh.fit(rjacgh.simulate_tumour(500)).probes()  # Imports are not part of a fit.
    for part in options.parts:
        PARTS[part](options.seed)
