"""Save fits in the current format, for every later release to open.

    python tests/store/make_fixture.py

Run it when a new version of the format is released, and never replace a released one's file.
"""

import gzip
import json
from pathlib import Path

import numpy as np
import polars as pl

import rjacgh

rng = np.random.default_rng(1)
chrom = np.repeat(["chr1", "chr2", "chr3", "chrX"], 30)
log2 = np.repeat([0, 0.6, 0, 0, -0.8, 0, 0, 0], 15) + rng.normal(0, 0.1, 120)
log2[5] = np.nan
start = np.tile(np.arange(30) * 1_000_000 + 5_000_001, 4)
table = {
    "chrom": chrom,
    "start": start,
    "end": start + 59,
    "log2": log2.round(3),
    "probe": [f"p{i}" for i in range(120)],
    "weight": rng.uniform(0.8, 1.2, 120).round(2),
}
fits = [rjacgh.fit(table, sample="café 1", sex="female", purity=0.9, chains=2, draws=50)]

# A tumour with alleles, and a faint sample of the same patient.
copies = np.repeat([(1, 1), (2, 1), (1, 1), (1, 0), (2, 0), (1, 1)], 50, axis=0)
sides, pair = rng.integers(2, size=300), []
for name, purity in (("tumour", 0.6), ("plasma", 0.1)):
    mixed = 1 + purity * (copies - 1)
    alt = rng.binomial(200, mixed[np.arange(300), sides] / mixed.sum(1))
    log2 = (np.log2(mixed.mean(1)) + rng.normal(0, 0.1, 300)).round(3)
    places = {"chrom": np.arange(300) // 50 + 1, "pos": np.arange(300) % 50 * 2_000_000 + 1}
    counts = {"ref": 200 - alt, "alt": alt, "normal_ref": 50, "normal_alt": 50}
    pair.append(pl.DataFrame({"sample": name, **places, "log2": log2, **counts}))
fits += rjacgh.fit_patient(pl.concat(pair), patient="P1", chains=2, draws=50).values()

folder = Path(__file__).with_name("released") / rjacgh.__version__
folder.mkdir(exist_ok=True)
for fit, name in zip(fits, ("ratios", "tumour", "plasma"), strict=True):
    fit.save(folder / f"{name}.rjacgh")
    probes = fit.probes().write_csv(separator="\t", null_value="NA", float_precision=6)
    (folder / f"{name}.probes.tsv.gz").write_bytes(gzip.compress(probes.encode(), mtime=0))
    (folder / f"{name}.summary.json").write_text(json.dumps(fit.summary(), indent=1) + "\n")
