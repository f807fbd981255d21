"""How often samples are flagged, and how often sex is read wrongly or left open.

python benchmarks/doubts.py [flags sex]
"""

import logging
import sys
import warnings
from collections import Counter

import numpy as np
import polars as pl
import sets

import rjacgh
from rjacgh.prepare import prepare

BAC_COHORTS = ("snijders", "colorectal", "horlings_breast", "lymphoma", "wilting", "veltman")
CHROM = np.repeat([*map(str, range(1, 11)), "X", "Y"], [200] * 11 + [30])


def flags() -> None:
    for name in BAC_COHORTS:
        fits = rjacgh.fit_cohort(sets.SHARED / f"data/real/{name}.tsv.gz", threads=1).values()
        kinds = Counter(flag for fit in fits for flag in fit.flags)
        print(
            f"{name}: {sum(bool(fit.flags) for fit in fits)} of {len(fits)} flagged {dict(kinds)}"
        )


def tumour(rng: np.random.Generator, bins: bool) -> tuple[pl.DataFrame, str, str, float]:
    """Copies over a background, which is not how `sex_model` describes a sample.

    Also returns the two sexes, and the level that X would have if it were unaltered.
    """
    male, male_reference = rng.random(2) < 0.5
    normal, reference = (np.array([2.0 - m, 1.0 * m]) for m in (male, male_reference))
    changes = [
        rng.choice([0, 1, -1], p=[0.75, 0.25, 0] if male else [0.65, 0.1, 0.25]),
        male * rng.choice([0, 1, -1], p=[0.6, 0.05, 0.35]),
    ]
    copies = normal + rng.uniform(0.3, 1) * np.array(changes)
    background = rng.uniform(0.01, 0.05) if bins else rng.uniform(0.2, 1.5)
    log2 = rng.normal(0, 0.12, len(CHROM)) + rng.normal(0, 0.04) * (CHROM == "X")
    log2[CHROM == "X"] += np.log2((copies[0] + background) / (reference[0] + background))
    own, other = background * rng.lognormal(0, 0.5, (2, 30)) * rng.lognormal(0, 0.2, (2, 1))
    log2[CHROM == "Y"] += np.log2((copies[1] + own) / (reference[1] + other))
    start = np.arange(len(CHROM)) * 100_000 + 1
    table = pl.DataFrame({"chrom": CHROM, "start": start, "end": start + 99_999 * bins})
    return (
        table.select(pl.lit("s").alias("sample"), pl.all(), log2=pl.Series(log2)),
        "male" if male else "female",
        "male" if male_reference else "female",
        float(np.log2((normal[0] + background) / (reference[0] + background))),
    )


def sex(count: int = 2000) -> None:
    """X is wrong if it is settled, and over 0.2 from where an unaltered one would be."""
    for bins, given in ((b, g) for b in (False, True) for g in (False, True)):
        rng, found = np.random.default_rng(1), Counter[str]()
        for _ in range(count):
            probes, own, other, shift = tumour(rng, bins)
            settings = rjacgh.Settings(sex=own, reference_sex=other) if given else rjacgh.Settings()
            notes = prepare(probes, settings).notes
            settled = notes["x_status"] != "undetermined"
            found["X open"] += not settled
            found["X wrong"] += settled and abs(notes.get("x_shift", 0) - shift) > 0.2
            found["sex named"] += notes["sex"] is not None
            found["sex wrong"] += notes["sex"] not in (None, own)
        shares = ", ".join(f"{what} {n / count:.1%}" for what, n in found.items())
        print(f"{'bins' if bins else 'arrays'}, sexes {'given' if given else 'unknown'}: {shares}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", rjacgh.ConvergenceWarning)
    for part in sys.argv[1:] or ("flags", "sex"):
        {"flags": flags, "sex": sex}[part]()
