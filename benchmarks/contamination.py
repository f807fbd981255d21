"""How often simulated tumours are found to be contaminated, by the true share of another person.

python benchmarks/contamination.py [SEED [TUMOURS]]

Each has 20,000 sites, 10 to 500 segments, a purity from 0.2 to 1, and 25 to 200 reads at a site.
"""

import logging
import sys

import numpy as np
import polars as pl

from rjacgh import InputError, Settings
from rjacgh.data.probes import to_probes
from rjacgh.prepare import prepare

SITES = 20_000
SHARES = (0, 0.03, 0.07, 0.12, 0.25, 0.5, 1)
STATES = np.array([(1, 1), (1, 1), (1, 1), (1, 0), (1, 0), (2, 0), (2, 1), (2, 2), (3, 1), (4, 1)])
COUNTS, NORMAL = ["ref", "alt"], ["normal_ref", "normal_alt"]
INPUTS = {
    "with a normal": lambda t: t.drop("baf"),
    "heterozygous sites": lambda t: t.filter(genotype=1).drop("baf"),
    "counts alone": lambda t: t.drop("baf", *NORMAL),
    "frequencies alone": lambda t: t.drop(*COUNTS, *NORMAL),
}


def tumour(rng: np.random.Generator, foreign: float) -> pl.DataFrame:
    cuts = np.sort(rng.integers(SITES, size=int(10 * 50 ** rng.random())))
    states = STATES[rng.integers(len(STATES), size=len(cuts) + 1)]
    purity = min(rng.uniform(0.2, 1.1), 1)
    copies = purity * states[np.searchsorted(cuts, np.arange(SITES))] + 1 - purity
    genotype, other = rng.binomial(2, rng.beta(0.8, 1.2, SITES), (2, SITES))
    total, one = copies.sum(axis=1), copies[np.arange(SITES), rng.integers(2, size=SITES)]
    own = (1 - foreign) / total.mean()
    alt = own * np.where(genotype == 1, one, total * genotype / 2) + foreign * other / 2
    depth = 25 * 8 ** rng.random() * rng.lognormal(0, 0.45, SITES)

    def reads(share: np.ndarray) -> list[np.ndarray]:
        n, share = rng.poisson(depth), share.clip(0.002, 0.998)
        k = rng.binomial(n, rng.beta(0.94 * 200 * share, 200 * (1 - share)))
        return [n - k, k]

    counts = [*reads(alt / (own * total + foreign)), *reads(genotype / 2)]
    table = pl.DataFrame(dict(zip(COUNTS + NORMAL, counts, strict=True)))
    return table.with_columns(
        pos=150_000 * np.arange(1, SITES + 1),
        log2=np.log2(own * total + foreign) + rng.normal(0, 0.2, SITES),
        baf=pl.col("alt") / (pl.col("ref") + pl.col("alt")),
        genotype=genotype,
    )


def main(seed: int = 1, tumours: int = 100) -> None:
    logging.disable(logging.WARNING)
    rng, rows = np.random.default_rng(seed), []
    for foreign in np.repeat(SHARES, tumours):
        table = tumour(rng, foreign)
        for name, form in INPUTS.items():
            try:
                found = prepare(to_probes(form(table)), Settings()).alleles
                rows.append((name, foreign, found.contaminated, found.contamination, False))
            except InputError:
                rows.append((name, foreign, False, None, True))
    results = pl.DataFrame(rows, ["input", "share", "flagged", "estimate", "refused"], orient="row")
    means = results.group_by("input", "share", maintain_order=True).agg(
        pl.mean("flagged"), pl.median("estimate"), pl.mean("refused")
    )
    print(means.sort("input", "share").write_csv(separator="\t", float_precision=2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
