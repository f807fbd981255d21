"""Save a fit in the current format, for every later release to open.

    python tests/store/make_fixture.py

Run it when a new version of the format is released, and never replace a released one's file.
"""

import json
from pathlib import Path

import numpy as np

import rjacgh
from rjacgh.store.container import VERSION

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
fit = rjacgh.fit(table, sample="café 1", sex="female", purity=0.9, chains=2, draws=50)
path = Path(__file__).with_name(f"version-{VERSION}.rjacgh")
fit.save(path)
answers = fit.probes().select("chrom", "start", "probe", "log2", "call", "p_gain", "mean")
path.with_suffix(".json").write_text(json.dumps(answers.to_dict(as_series=False)) + "\n")
