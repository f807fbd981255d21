"""Time and memory of `rjacgh call` on large samples, large cohorts and Dask, on Linux.

    python benchmarks/scale.py [--fraction 0.01] [start probes samples table dask]

Each run is a process of its own that reads files and writes a results folder. Wall times mean
something only on an idle machine.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from timing import BARE_START, RJACGH, Cost, measure

GENOMES = 100_000


def call(source: Path, *options: object) -> Cost:
    out = source.with_name("out")
    cost = measure(*RJACGH, "call", source, "-o", out, "--quiet", *options)
    disk = sum(path.stat().st_size for path in out.rglob("*"))
    shutil.rmtree(out)
    return cost._replace(disk=disk)


def _write(folder: Path, samples: int, probes: int, one_file: bool) -> None:
    import rjacgh

    for i in range(samples):
        table = rjacgh.simulate_tumour(probes, seed=i, sample=f"s{i}").drop("copies")
        with (folder / f"{0 if one_file else i}.tsv").open("ab") as stream:
            header = not stream.tell()
            table.write_csv(stream, separator="\t", float_precision=4, include_header=header)


def simulate(home: Path, samples: int, probes: int, one_file: bool = False) -> Path:
    """A folder of inputs. Another process makes them, since children inherit our peak memory."""
    shutil.rmtree(folder := home / "inputs", ignore_errors=True)
    folder.mkdir()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_write, folder, samples, probes, one_file).result()
    return folder


def estimate(cost: Cost, samples: int, probes: int) -> str:
    times = GENOMES / samples
    hours, terabytes = cost.cpu * times / 3600, cost.disk * times / 1e12
    return f"{GENOMES:,} genomes of {probes:,} probes: {hours:,.1f} core-hours, {terabytes:.2f} TB"


def start(home: Path, _: float) -> Iterator[str]:
    source = simulate(home, 1, 2000) / "0.tsv"
    pairs = [(measure(*BARE_START), call(source)) for _ in range(7)]
    bare, whole = (min(costs) for costs in zip(*pairs, strict=True))
    yield f"import numpy, polars      {bare}"
    yield f"call, 2,000 probes        {whole}"
    yield f"  {whole.wall - bare.wall:.3f} s more (target: 0.15), {whole.cpu - bare.cpu:.3f} s CPU"


def probes(home: Path, fraction: float) -> Iterator[str]:
    sizes, costs = [int(size * fraction) for size in (1e6, 1e7)], []
    for size in sizes:
        costs.append(call(simulate(home, 1, size)))
        yield f"{size:>10,} probes         {costs[-1]}"
    yield f"  {costs[1].cpu / costs[0].cpu / 10:.2f}x linear (targets: 1.3x, and 4,000 MB)"
    yield f"  {estimate(costs[0], 1, sizes[0])}"


def samples(home: Path, fraction: float) -> Iterator[str]:
    counts, costs = [max(int(count * fraction), 1) for count in (500, 5000)], []
    for count in counts:
        costs.append(call(simulate(home, count, 2000)))
        yield f"{count:>6,} files of 2,000     {costs[-1]}"
    yield f"  {costs[1].megabytes / costs[0].megabytes:.2f}x the memory (target: flat)"
    yield f"  {estimate(costs[1], counts[1], 2000)}"


def table(home: Path, fraction: float) -> Iterator[str]:
    count = max(int(500 * fraction), 1)
    source = simulate(home, count, 2000, one_file=True) / "0.tsv"
    only_fit = "import sys, rjacgh; rjacgh.fit_cohort(sys.argv[1])"
    fits, whole = measure(sys.executable, "-W", "ignore", "-c", only_fit, source), call(source)
    yield f"{count:>6,} in a table, fits   {fits}"
    yield f"{count:>6,} in a table, call   {whole}"
    yield f"  {whole.cpu / fits.cpu:.2f}x the CPU time of the fits alone"


def dask(home: Path, fraction: float) -> Iterator[str]:
    from distributed import LocalCluster

    count, size, walls = max(int(100 * fraction), 4), 100_000, []
    folder = simulate(home, count, size)
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster:  # fmt: skip
            walls.append(call(folder, "--scheduler", cluster.scheduler_address).wall)
        yield f"{count:>6,} files of {size:,} on {workers} Dask worker(s): {walls[-1]:.2f} s wall"
    yield f"  {walls[0] / walls[1]:.2f}x faster (target: 1.7x)"
    yield f"  the same without Dask   {(local := call(folder))}"
    yield f"  {estimate(local, count, size)}"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, probes, samples, table, dask)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help=" ".join(parts))
    parser.add_argument("--fraction", type=float, default=1.0, help="of the full sizes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.parts:
            for text in parts[name](Path(scratch), args.fraction):
                print(text, flush=True)
